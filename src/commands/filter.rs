//! `unsops` in a pipe: decrypts a stream of YAML whose source files are not at hand.

use std::cell::LazyCell;
use std::sync::Arc;

use super::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::secret::SecretString;
use crate::krm::Resource;
use crate::kustomize::redact;
use crate::render::substitute::{Stream, substitute};
use crate::sops::{Decrypted, EncryptedFile, METADATA_KEY, Opener, Syntax};
use crate::yaml::{self, Entry, Layout, Node};

/// Refuses an encrypted file that is not YAML or JSON data, since reading it as YAML gives a false error or result.
pub fn refuse_other_formats(input: &[u8]) -> Result<()> {
    let Some(text) = files::decode(input) else { return Ok(()) };
    let parse = || EncryptedFile::parse("stdin", input);
    let what = match Syntax::of_content(&text) {
        Syntax::Dotenv if parse()?.is_some() => "a dotenv file that sops encrypted",
        Syntax::Ini if parse()?.is_some() => "an INI file that sops encrypted",
        Syntax::Json if parse().is_ok_and(|file| file.is_some_and(|file| file.is_envelope())) => {
            "a file that sops encrypted as one value, as it does a binary file"
        }
        _ => return Ok(()),
    };
    Diagnostic::error(
        Code::Unsupported,
        format!("this is {what}, and unsops reads only YAML or JSON on stdin"),
    )
    .file("stdin")
    .fix("to print its plaintext, run `unsops exec -- cat FILE`")
    .refuse()
}

/// Decrypts `documents`, which were parsed from `text`. A document without ciphertext is copied verbatim.
pub fn run(text: &str, mut documents: Vec<Node>, context: &Context) -> Result<SecretString> {
    documents.retain(|document| !document.is_null());
    let opener = context.opener(None);
    let sources = Vec::from_iter(open_json_file(text, opener));
    // JSON that is no manifest is a file of settings, and whatever reads it next expects JSON.
    if let ([source], [document]) = (&sources[..], &documents[..])
        && document.get("kind").is_none()
    {
        return Ok(Syntax::Json.print(source.documents()));
    }
    let left_out = redact::leave_out_unnamed(&mut documents, &[], opener);
    let lines = LazyCell::new(|| text.lines().collect::<Vec<_>>());
    let is_from_kustomize =
        |resource: &Node| has_sorted_keys(resource) && has_unindented_lists(resource, &lines);
    let changed = substitute(&mut documents, &sources, Stream::Pipe(&is_from_kustomize), opener)?;

    // YAML also ends a line at a lone CR or a separator, so line numbers would not match the pieces of such a text.
    if text.contains(yaml::SEPARATORS) || text.split('\r').skip(1).any(|after| !after.starts_with('\n')) {
        return Ok(yaml::emit_stream(&documents, Layout::Kustomize));
    }
    let mut changed_lines: Vec<usize> = changed
        .iter()
        .map(|&index| &documents[index])
        .chain(&left_out)
        .map(|document| document.line as usize)
        .collect();
    changed_lines.sort_unstable();
    let (mut changed_lines, mut documents) = (changed_lines.as_slice(), documents.as_slice());
    let (mut output, mut end_line) = (String::with_capacity(text.len()), 1);
    for piece in yaml::split_documents(text) {
        // A document belongs to the piece of text in which it starts.
        end_line += piece.lines().count();
        let (of_piece, changes);
        (of_piece, documents) =
            documents.split_at(documents.partition_point(|document| (document.line as usize) < end_line));
        (changes, changed_lines) =
            changed_lines.split_at(changed_lines.partition_point(|line| *line < end_line));
        if changes.is_empty() {
            output.push_str(piece);
        } else if !of_piece.is_empty() {
            let marker = if piece.starts_with("---") { "---\n" } else { "" };
            output.extend([marker, yaml::emit_stream(of_piece, Layout::Kustomize).expose()]);
        }
    }
    Ok(output.into())
}

/// Opens `text` if it is an intact JSON file. If it is not, substitution tries each value and reports the faults.
fn open_json_file(text: &str, opener: Opener<'_>) -> Option<Arc<Decrypted>> {
    if Syntax::of_content(&files::decode(text.as_bytes())?) != Syntax::Json {
        return None;
    }
    let file = EncryptedFile::parse_except("stdin", text.as_bytes(), &Node::is_opted_out).ok()??;
    opener.open(&Arc::new(file)).ok()
}

/// kustomize sorts all keys. It orders digits and signs in a way of its own, so only letters are compared here.
fn has_sorted_keys(node: &Node) -> bool {
    let is_in_order = |[first, second]: &[Entry; 2]| {
        let difference = first.key.text().chars().zip(second.key.text().chars()).find(|(a, b)| a != b);
        !difference.is_some_and(|(a, b)| a.is_alphabetic() && b.is_alphabetic() && a > b)
    };
    node.entries().array_windows().all(is_in_order) && node.children().all(has_sorted_keys)
}

/// kustomize puts a list's dashes right below its key, and sops never does. Each `sops` block has a list of master keys.
fn has_unindented_lists(resource: &Node, lines: &[&str]) -> bool {
    let line_of = |node: &Node| lines.get((node.line as usize).checked_sub(1)?).copied();
    let fields = resource.get(METADATA_KEY).into_iter().flat_map(Node::children);
    let mut lists = fields.filter_map(|list| line_of(list).zip(line_of(list.items().first()?)));
    lists.any(|(key, item)| item.find("- ") == Some(key.len() - key.trim_start().len()))
}
