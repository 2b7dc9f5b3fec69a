//! Opens ciphertext whose file is not at hand, as in a bare stream, with the metadata that the stream still holds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::env_metadata::{ENV_FIELDS, env_metadata};
use super::index::Index;
use super::stream::{self, Stream};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::krm::{Resource, annotation};
use crate::kustomize::scan;
use crate::sops::{
    Decrypted, EncryptedFile, Integrity, METADATA_KEY, Mac, Metadata, Opener, Syntax, UnmatchedToken,
};
use crate::yaml::{Node, Step, field_name};

/// Opens the documents that reached the stream unchanged, and so still pass their MAC.
///
/// A document that fails is refused if it is as it was stored. Any other gets another try, value by value.
pub fn open_intact_documents(
    resources: &[&Node],
    index: &Index<'_>,
    stream: Stream<'_>,
    opener: Opener<'_>,
) -> Result<Vec<Arc<Decrypted>>> {
    // The documents of one file share its MAC.
    let mut group_of_mac = HashMap::new();
    let mut groups: Vec<Vec<Node>> = Vec::new();
    for resource in resources {
        let Some(mac) = index.metadata_block(resource).and_then(|block| block.text_at(&["mac"])) else {
            continue;
        };
        if index.has_mac(mac) {
            continue;
        }
        let group = *group_of_mac.entry(mac).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        let mut document = (*resource).clone();
        document.remove_annotations(annotation::is_hosts);
        groups[group].push(document);
    }
    let (mut files, mut must_verify) = (Vec::new(), Vec::new());
    for documents in groups {
        let name = documents.first().and_then(Node::title).unwrap_or_else(|| "stdin".to_owned());
        let is_as_stored = documents.iter().any(|document| stream.is_as_stored(document));
        if let Ok(Some(file)) = EncryptedFile::from_documents(&name, Syntax::Yaml, documents, &|_| false) {
            files.push(Arc::new(file));
            must_verify.push(is_as_stored);
        }
    }
    let (mut intact, mut faults) = (Vec::new(), Report::default());
    for (outcome, must_verify) in opener.open_each(&files).into_iter().zip(must_verify) {
        match outcome {
            Ok(source) => intact.push(source),
            Err(failure) if must_verify => faults.add(stream::edited_by_hand(failure)),
            Err(_) => {}
        }
    }
    faults.or_ok(intact)
}

/// Opens embedded files by their own metadata, and single tokens by their resource's. Refuses what is left.
pub fn open_the_rest(
    resources: &[&Node],
    index: &Index<'_>,
    opens_embedded_files: bool,
    opener: Opener<'_>,
) -> Result<Vec<Arc<Decrypted>>> {
    let mut search = Search { index, embedded_files: Vec::new(), faults: Report::default() };
    let holders: Vec<Holder<'_>> =
        resources.iter().filter_map(|resource| search.resource(resource)).collect();
    let Search { mut embedded_files, mut faults, .. } = search;
    embedded_files.retain(|_| opens_embedded_files);
    let mut opened = faults.collect(opener.open_all(&embedded_files)).unwrap_or_default();

    let metadata: Vec<_> =
        holders.iter().flat_map(|holder| holder.metadata.iter().flatten()).cloned().collect();
    opener.fetch_keys(&metadata);
    let (mut by_value, mut readable) = (Vec::new(), Vec::new());
    for holder in &holders {
        let outcome =
            holder.open(opener).map_err(|faults| faults.map(|fault| fault.resource(holder.resource.title())));
        if let Some(sources) = faults.collect(outcome) {
            by_value.extend(sources);
            readable.push(holder);
        }
    }
    // A copy of a token is explained by the original, in whichever resource that is.
    let tokens: HashSet<&str> =
        by_value.iter().flat_map(Decrypted::values).map(|pair| pair.token.as_str()).collect();
    for holder in readable {
        faults.add(holder.left_over(&tokens));
    }
    let unverified = by_value.iter().filter(|source| source.integrity() == Integrity::ValueByValue);
    faults.collect(report_unverified(unverified.map(|source| source.values().len()).sum(), &holders, opener));
    opened.extend(by_value.into_iter().map(Arc::new));
    faults.or_ok(opened)
}

fn report_unverified(count: usize, holders: &[Holder<'_>], opener: Opener<'_>) -> Result<()> {
    let ([first, others @ ..], 1..) = (holders, count) else { return Ok(()) };
    let first = first.resource.title().unwrap_or_else(|| "the input".to_owned());
    let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let cause = format!(
        "no MAC could be verified for {count} value(s) in {first}{others}: their files are not at hand, so only each \
         value's own tag and path vouch for it"
    );
    let fix = "render from local files with `unsops build`";
    if opener.mac == Mac::Require {
        return Diagnostic::error(Code::Unverified, cause)
            .fix(format!("{fix}, or set `mac` to `check`"))
            .refuse();
    }
    opener.warnings.add(Diagnostic::warning(Code::Unverified, cause).fix(fix));
    Ok(())
}

/// A resource that holds tokens which no source explains.
struct Holder<'a> {
    resource: &'a Node,
    /// Each token, after the name of the field that holds it.
    tokens: Vec<(String, UnmatchedToken<'a>)>,
    /// The metadata that the resource still carries.
    metadata: Vec<Result<Arc<EncryptedFile>>>,
}

struct Search<'a> {
    index: &'a Index<'a>,
    embedded_files: Vec<Arc<EncryptedFile>>,
    faults: Report,
}

impl Search<'_> {
    fn resource<'r>(&mut self, resource: &'r Node) -> Option<Holder<'r>> {
        let block = self.index.metadata_block(resource);
        let env_pairs = ENV_FIELDS.map(|field| (field, env_metadata(resource, field, self.index)));
        let is_metadata = |path: &[Step<'_>]| match path {
            [Step::Key(METADATA_KEY), ..] => block.is_some(),
            [Step::Key(field), Step::Key("sops_mac")] => {
                env_pairs.iter().any(|(name, pairs)| name == field && !pairs.is_empty())
            }
            _ => false,
        };
        let mut tokens = Vec::new();
        resource.visit(&mut |path, node| {
            let Some(text) = node.text().filter(|text| !is_metadata(path) && !self.index.has_value(text))
            else {
                return;
            };
            for text in self.unmatched_tokens(text, resource, path) {
                let keys = path.iter().filter_map(|step| step.key()).collect();
                tokens.push((field_name(path), UnmatchedToken { text, keys }));
            }
        });
        if tokens.is_empty() {
            return None;
        }
        let name = resource.title().unwrap_or_else(|| "stdin".to_owned());
        let read = |syntax, block: &Node| {
            Ok(Arc::new(EncryptedFile::from_metadata(&name, syntax, Metadata::read(block)?)))
        };
        // Any metadata gives a placeholder for any token, so dotenv, which takes fewer paths, must be tried first.
        let mut metadata = Vec::new();
        for (_, pairs) in env_pairs.iter().filter(|(_, pairs)| !pairs.is_empty()) {
            let pairs = pairs.iter().map(|(key, value)| (key.trim_start_matches("sops_"), value.as_str()));
            metadata.push(Metadata::unflatten(pairs).and_then(|block| read(Syntax::Dotenv, &block)));
        }
        metadata.extend(block.map(|block| read(Syntax::Yaml, block)));
        Some(Holder { resource, tokens, metadata })
    }

    /// The tokens in `text` that nothing explains. If `text` is a whole encrypted file, that is recorded instead.
    fn unmatched_tokens(&mut self, text: &str, resource: &Node, path: &[Step<'_>]) -> Vec<String> {
        let Some(payload) = scan::payload(text) else { return Vec::new() };
        let bytes = payload.bytes.expose();
        if self.index.file(bytes).is_some() {
            return Vec::new();
        }
        let mut tokens = scan::tokens_in(bytes);
        tokens.retain(|token| !self.index.explains(token));
        if tokens.is_empty() || !files::decode(bytes).is_some_and(|text| text.contains("lastmodified")) {
            return tokens;
        }
        let name = format!("{}: {}", resource.title().unwrap_or_default(), field_name(path));
        match EncryptedFile::parse(&name, bytes) {
            Ok(None) => return tokens,
            Ok(Some(file)) => self.embedded_files.push(Arc::new(file)),
            Err(faults) => self.faults.add(faults),
        }
        Vec::new()
    }
}

impl Holder<'_> {
    /// Opens as many of the tokens as the resource's own metadata can.
    fn open(&self, opener: Opener<'_>) -> Result<Vec<Decrypted>> {
        let mut closed: Vec<&UnmatchedToken<'_>> = self.tokens.iter().map(|(_, token)| token).collect();
        let mut opened = Vec::new();
        for metadata in &self.metadata {
            let source = opener.open_values(&metadata.clone()?, &closed)?;
            let tokens: HashSet<&str> = source.values().iter().map(|pair| pair.token.as_str()).collect();
            closed.retain(|token| !tokens.contains(token.text.as_str()));
            opened.push(source);
        }
        Ok(opened)
    }

    /// A fault for each field that holds a token which is not among `opened`.
    fn left_over(&self, opened: &HashSet<&str>) -> Report {
        let fault = if self.metadata.is_empty() {
            let cause = "this is ciphertext, but the sops metadata that holds its key is lost or cut off";
            Diagnostic::error(Code::Ciphertext, cause).fix(
                "restore the `sops` block from git; if kustomize dropped it, render from local files with `unsops build`",
            )
        } else {
            let cause = "this value does not decrypt with the sops metadata that is left: a merge has lost its data \
                         key, or it was moved or edited";
            Diagnostic::error(Code::Ciphertext, cause).fix("render from local files with `unsops build`")
        };
        let closed = self.tokens.iter().filter(|(_, token)| !opened.contains(token.text.as_str()));
        let faults = closed.map(|(field, _)| fault.clone().resource(self.resource.title()).field(field));
        faults.collect::<Report>().without_repeats()
    }
}
