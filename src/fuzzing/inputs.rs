//! The targets for what Flux, Helm and git give. A zero byte separates the parts of an input.

use std::io::Write;
use std::path::Component;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::base::secret::SecretBytes;
use crate::base::tarball;
use crate::cluster::flux::envsubst;
use crate::git::refs::{Refs, Revision};
use crate::git::repository::{Entry, split_content};
use crate::helm::chart::{self, ChartFile};
use crate::helm::values::set::{self, Typing};
use crate::sops::Syntax;
use crate::sops::merge::{Merger, Side, Versions};
use crate::yaml::Node;

/// The first line is the value of `V`.
pub fn variables_expand_or_are_refused(text: &str) {
    let (value, text) = text.split_once('\n').unwrap_or(("", text));
    let value_of = |name: &str| (name == "V").then_some(value.as_bytes());
    let _ = envsubst::expand(text, &value_of);
    let escaped = text.replace('$', "$$");
    assert!(
        envsubst::expand(&escaped, &value_of)
            .is_ok_and(|same| same.text.expose() == text && same.uses.is_empty())
    );
}

pub fn assignments_can_be_read_back(text: &str) {
    for item in set::items(text.as_bytes()).unwrap_or_default() {
        assert!(text.as_bytes().get(item.range).is_some_and(|written| written.len() >= item.text.len()));
    }
    let mut values = Node::empty_map();
    for assignment in set::parse(text, Typing::Guessed).unwrap_or_default() {
        if assignment.apply(&mut values).is_some() && !assignment.ends_early {
            let found = assignment.path.iter().try_fold(&values, |node, step| step.follow(node));
            assert!(found.is_some_and(|found| found.has_same_data(&assignment.value)));
        }
    }
}

/// Listings of files, the contents of files, and refs. The first line also serves as the revision to look for.
pub fn what_git_prints_names_nothing_outside(input: &[u8]) {
    for entry in input.split(|byte| *byte == 0).filter_map(Entry::parse) {
        assert!(
            entry.path.components().all(|step| matches!(step, Component::Normal(name) if name != ".git"))
        );
        assert!(entry.path.file_name().is_some());
    }
    let text = String::from_utf8_lossy(input);
    let first_line = text.lines().next().unwrap_or_default();
    if let Ok(size) = first_line.parse() {
        assert!(split_content(input, size).is_none_or(|(content, _)| content.len() as u64 == size));
    }
    let refs = Refs::parse(&text);
    for revision in [Revision::Any, Revision::Commit, Revision::Range, Revision::Ref]
        .map(|kind| kind(first_line.to_owned()))
    {
        // A commit becomes the name of a folder in the cache.
        assert!(
            refs.find(&revision)
                .is_none_or(|(_, commit)| commit.bytes().all(|byte| byte.is_ascii_hexdigit()))
        );
    }
}

/// The input is taken as a tar file, and as paths and contents in turn. Few changes pass the checksums of the first.
pub fn archives_unpack_or_are_refused(input: &[u8]) {
    let mut zipped = GzEncoder::new(Vec::new(), Compression::none());
    zipped.write_all(input).unwrap();
    let parts: Vec<&[u8]> = input.split(|byte| *byte == 0).collect();
    for archive in [input.into(), zipped.finish().unwrap().into(), packed(&parts)] {
        for (path, _) in tarball::files(archive.expose()).unwrap_or_default() {
            assert!(path.components().all(|step| matches!(step, Component::Normal(_))));
        }
        let Ok(files) = chart::unpack("chart", archive.expose()) else { continue };
        files.iter().for_each(|file| _ = file.split_path());
        if let Ok(again) =
            chart::pack("chart", &files).and_then(|packed| chart::unpack("chart", packed.expose()))
        {
            assert!(
                files
                    .iter()
                    .map(|file| file.content.expose())
                    .eq(again.iter().map(|file| file.content.expose()))
            );
        }
    }
}

/// A path that ends with `.tgz` gets the rest of `parts`, as an archive of their own.
fn packed(mut parts: &[&[u8]]) -> SecretBytes {
    let mut files = Vec::new();
    while let [path, rest @ ..] = parts {
        let content;
        (content, parts) = match rest {
            [text, rest @ ..] if !path.ends_with(b".tgz") => ((*text).into(), rest),
            _ => (packed(rest), &[][..]),
        };
        files.push(ChartFile {
            path: String::from_utf8_lossy(path).into_owned().into(),
            name: String::new(),
            content,
        });
    }
    chart::pack("chart", &files).unwrap_or_default()
}

/// The input is the plaintext of the base, ours and theirs.
pub fn a_merge_keeps_the_only_edit(text: &str) {
    let mut parts = text.split('\0');
    let [base, ours, theirs] = [(); 3].map(|()| {
        let mut documents = Syntax::Yaml.parse(parts.next().unwrap_or_default()).unwrap_or_default();
        documents.retain(Node::is_map);
        documents
    });
    let merge = |ours: &[Node], theirs: &[Node], side| {
        let mut merger = Merger::new(side);
        (Node::list(merger.documents(Versions { base: &base, ours, theirs })), merger.conflicts)
    };
    let edited = Node::list(ours.clone());
    for (merged, conflicts) in [
        merge(&ours, &base, Side::Theirs),
        merge(&base, &ours, Side::Ours),
        merge(&ours, &ours, Side::Neither),
    ] {
        assert!(conflicts.is_empty() && merged.has_same_data(&edited));
    }
    let [(merged, conflicts), (other, _)] =
        [Side::Ours, Side::Theirs].map(|side| merge(&ours, &theirs, side));
    assert!(!conflicts.is_empty() || merged.has_same_data(&other));
    assert_eq!(conflicts.is_empty(), merge(&theirs, &ours, Side::Ours).1.is_empty());
    Syntax::Yaml.print(merged.items());
}
