//! Reads one file of a plain folder as Argo CD does.
//!
//! These rules look only at what sops leaves readable, so they tell without a key whether a file is needed.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::sops::{Syntax, mentions_token};
use crate::yaml::{self, Node, Options};

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. Like Argo CD, this replaces bytes that do not fit.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn is_marked_to_skip(text: &str) -> bool {
    text.contains(SKIP_MARKER)
}

/// Whether Argo CD takes YAML for manifests. It passes over other YAML, such as Helm values, even if that is broken.
pub fn looks_like_manifests(text: &str) -> bool {
    ["apiVersion:", "kind:", "metadata:"].iter().all(|key| text.contains(key)) || starts_with_manifest(text)
}

/// Whether the first document that is not empty is a manifest. The text after it need not be valid.
pub fn starts_with_manifest(text: &str) -> bool {
    let pieces = json_values(text).unwrap_or_else(|| yaml::split_documents(text));
    for piece in pieces {
        match documents(piece) {
            Ok(documents) if documents.is_empty() => {}
            Ok(documents) => return is_manifest(&with_merged_keys(&documents[0])),
            // A document that is too large to read may well be a manifest.
            Err(faults) => return faults.iter().any(|fault| fault.code == Code::Limit),
        }
    }
    false
}

/// Refuses the text of a `.json` file unless it is a single value in strict JSON.
pub fn check_json(text: &str) -> Result<()> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else { return Ok(()) };
    Diagnostic::error(
        Code::Syntax,
        "Argo CD reads a `.json` file as exactly one JSON object, and this is not one",
    )
    .line(u32::try_from(error.line()).unwrap_or(0))
    .fix("correct the syntax; put several manifests into a `List`, or into a `.yaml` file")
    .refuse()
}

/// Parses `text`, all of which must be manifests. A `List` stays whole, since Argo CD opens it later.
///
/// Argo CD would refuse an object without a kind too, but its message would quote the object's plaintext.
pub fn parse(text: &str) -> Result<Vec<Node>> {
    let documents = documents(text)?;
    for document in documents.iter().map(with_merged_keys) {
        let mut objects = std::iter::once(&document).chain(document.items_at("items"));
        if let Some(object) = objects.find(|object| !is_manifest(object)) {
            let cause =
                "Argo CD takes this for a manifest, but it lacks a `kind` or has a malformed `apiVersion`";
            // JSON has no comments.
            let place = if json_values(text).is_some() { "a string value" } else { "the file" };
            return Diagnostic::error(Code::Syntax, cause)
                .line(object.line)
                .fix(format!(
                    "correct it, move the file to another folder, or write `{SKIP_MARKER}` in {place}"
                ))
                .refuse();
        }
    }
    Ok(documents)
}

/// A copy to look into. The output keeps each `<<`, since Argo CD and kustomize resolve it differently.
fn with_merged_keys(document: &Node) -> Node {
    let mut copy = document.clone();
    copy.resolve_merge_keys();
    copy
}

fn is_manifest(object: &Node) -> bool {
    let kind = object.get("kind").and_then(Node::as_scalar);
    let api_version = object.text_at(&["apiVersion"]).unwrap_or_default();
    // The base64 in a token can hold any number of slashes.
    let has_valid_version = api_version.matches('/').count() <= 1 || mentions_token(api_version.as_bytes());
    kind.is_some_and(|kind| kind.is_string() && !kind.text().is_empty()) && has_valid_version
}

/// The documents of `text` that are not empty.
fn documents(text: &str) -> Result<Vec<Node>> {
    let mut documents = match json_values(text) {
        Some(values) => Syntax::Json.parse(&values.join("\n---\n"))?,
        None if text.ends_with('\n') => yaml::parse_with(text, Options::AS_GO_READS)?,
        // Kubernetes reads line by line, so a block of text gains the line break that its file lacks.
        None => yaml::parse_with(&format!("{text}\n"), Options::AS_GO_READS)?,
    };
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// Splits `text` if it is JSON. Kubernetes reads objects that follow each other with no `---`, as `jq` prints them.
fn json_values(text: &str) -> Option<Vec<&str>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut values = Vec::new();
    let mut start = 0;
    while let Some(value) = stream.next() {
        value.ok()?;
        values.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(values)
}
