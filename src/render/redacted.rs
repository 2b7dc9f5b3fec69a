//! Annotates the resources in kustomize's output that hold a placeholder.
//!
//! A last step inside the build can do the same, but that starts one more program, and rules out a batch. So this puts
//! each annotation into the printed text, on the line where kustomize would have printed it.

use std::sync::Arc;

use crate::base::secret::SecretBytes;
use crate::krm::{Resource, annotation};
use crate::kustomize::{redact, scan};
use crate::sops::Decrypted;
use crate::yaml::{self, Node};

/// `output` is made from `sources`. Returns `None` if it takes a last step: for ciphertext, or for an unusual layout.
pub fn annotated(output: &SecretBytes, sources: &[Arc<Decrypted>]) -> Option<SecretBytes> {
    if scan::may_hold_ciphertext(output.expose()) {
        return None;
    }
    if !sources.iter().any(|source| source.has_placeholders()) {
        return Some(output.clone());
    }
    let texts = yaml::split_documents(str::from_utf8(output.expose()).ok()?);
    let printed: Vec<Node> = texts
        .iter()
        .map(|text| Some(yaml::parse(text).ok()?.pop().unwrap_or_else(Node::null)))
        .collect::<Option<_>>()?;
    let mut wanted = printed.clone();
    redact::annotate_output(&mut wanted, sources);
    let mut annotated = String::new();
    for ((text, printed), wanted) in texts.into_iter().zip(&printed).zip(&wanted) {
        if printed.annotation(annotation::REDACTED) == wanted.annotation(annotation::REDACTED) {
            annotated += text;
        } else {
            let is_right = |text: &String| {
                yaml::parse(text).is_ok_and(|read| matches!(&read[..], [read] if read.has_same_data(wanted)))
            };
            annotated += &with_annotation(text, printed.get("metadata")?).filter(is_right)?;
        }
    }
    Some(annotated.into_bytes().into())
}

/// `text` is a resource with this `metadata`, as kustomize prints it.
fn with_annotation(text: &str, metadata: &Node) -> Option<String> {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let start = lines.iter().position(|line| *line == "metadata:\n")? + 1;
    let (heading, entry) = (
        place_of_key("annotations", metadata, &lines[start..], 2) + start,
        format!("    {}: \"true\"\n", annotation::REDACTED),
    );
    match metadata.get("annotations") {
        Some(others) => lines.insert(
            heading + 1 + place_of_key(annotation::REDACTED, others, lines.get(heading + 1..)?, 4),
            &entry,
        ),
        None => _ = lines.splice(heading..heading, ["  annotations:\n", &entry]),
    }
    Some(lines.concat())
}

/// The position of the line where `key` is or belongs. The `lines` begin with the sorted entries of `map`.
fn place_of_key(key: &str, map: &Node, lines: &[&str], indent: usize) -> usize {
    let depth = |line: &str| line.find(|letter| !matches!(letter, ' ' | '\n')).unwrap_or(usize::MAX);
    let end = lines.iter().position(|line| depth(line) < indent).unwrap_or(lines.len());
    // A list's items are indented no further than its key, and neither is the value of a very long key.
    let mut starts = (0..end).filter(|position| {
        depth(lines[*position]) == indent
            && !matches!(lines[*position].get(indent..indent + 2), Some("- " | ": "))
    });
    starts.nth(map.entries().iter().take_while(|entry| entry.key.text() < key).count()).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_annotation_goes_where_kustomize_would_print_it() {
        // `@` marks the annotation's line, and `+` a line that comes with it.
        for expected in [
            "kind: A|metadata:|+  annotations:|@|  name: a|spec: {}",
            "metadata:|  annotations:|    a: b|@|  name: a",
            "metadata:|  annotations:|    a: long|      text|@|    z: b|  name: a",
            "metadata:|  annotations:|    ? a|    : b|    c: d|@|  name: a",
            "metadata:|  aliases:|  - a|+  annotations:|@|  name: a",
            "data:|  metadata: a|metadata:|  annotations:|@|    z: b",
        ] {
            let lines = || expected.split('|');
            let text: String =
                lines().filter(|line| !line.starts_with(['@', '+'])).flat_map(|line| [line, "\n"]).collect();
            let expected: String = lines().flat_map(|line| [line.trim_start_matches('+'), "\n"]).collect();
            let metadata = yaml::parse(&text).unwrap()[0].get("metadata").unwrap().clone();
            assert_eq!(
                with_annotation(&text, &metadata).unwrap(),
                expected.replace('@', "    unsops/redacted: \"true\"")
            );
        }
    }
}
