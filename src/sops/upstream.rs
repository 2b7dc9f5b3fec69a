//! Decrypts documents to which `kpt pkg get` may have added its annotation.
//!
//! kpt adds that to every resource of a package, encrypted or not, and the MAC does not cover it. It only tells
//! `kpt pkg update` which upstream resource this one came from, so a file that verifies without it is intact.

use super::decrypt::{self, Unverified};
use super::metadata::Metadata;
use super::reveal::Revealer;
use super::syntax::Syntax;
use crate::base::diagnostic::Result;
use crate::yaml::Node;

const ANNOTATION: &str = "internal.kpt.dev/upstream-identifier";

pub(super) fn decrypt(
    documents: &[Node],
    syntax: Syntax,
    metadata: &Metadata,
    revealer: &Revealer,
) -> Result<Unverified> {
    // After a `sops edit`, the MAC covers the annotation like any other value.
    let as_stored = decrypt::decrypt(documents, syntax, metadata, revealer);
    let is_annotated = |document: &Node| document.at(&["metadata", "annotations", ANNOTATION]).is_some();
    if as_stored.as_ref().is_ok_and(|plaintext| plaintext.matches_mac) || !documents.iter().any(is_annotated)
    {
        return as_stored;
    }
    let mut documents = documents.to_vec();
    let annotations: Vec<Option<Node>> = documents.iter_mut().map(take_annotation).collect();
    match decrypt::decrypt(&documents, syntax, metadata, revealer) {
        Ok(mut plaintext) if plaintext.matches_mac || as_stored.is_err() => {
            for (document, annotation) in plaintext.documents.iter_mut().zip(annotations) {
                if let Some(annotation) = annotation {
                    document.slot("metadata").slot("annotations").set(ANNOTATION, annotation);
                }
            }
            Ok(plaintext)
        }
        _ => as_stored,
    }
}

fn take_annotation(document: &mut Node) -> Option<Node> {
    document.get_mut("metadata")?.get_mut("annotations")?.remove(ANNOTATION)
}
