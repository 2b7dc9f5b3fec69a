//! Keeps the host from restoring encrypted comments.
//!
//! The host copies the comments of each input item to the output item with the same id annotations. An item that has
//! lost those annotations is detached: the host takes it for a new one.

use std::collections::HashSet;
use std::sync::Arc;

use crate::krm::{Resource, annotation};
use crate::sops::{Decrypted, METADATA_KEY, Token};
use crate::yaml::Node;

/// sops stores a comment in a list as one more item. Once that is gone, the host would compare items that do not
/// belong together, and fail with the plaintext in its message.
pub fn detach_commented_lists(items: &mut [Node]) {
    let is_comment = |text: &str| Token::parse(text).is_some_and(|token| token.is_comment());
    detach(items, |item| item.any_scalar(&mut |scalar| is_comment(scalar.text())));
}

/// kpt prints comments, so it would put the encrypted ones into the output.
pub fn detach_commented_files(items: &mut [Node], sources: &[Arc<Decrypted>]) {
    let files = sources.iter().map(|source| source.file());
    let commented = files.filter(|file| memchr::memmem::find(&file.bytes, b"#ENC[").is_some());
    let macs: HashSet<&str> =
        commented.flat_map(|file| file.metadata()).map(|metadata| metadata.mac.as_str()).collect();
    detach(items, |item| item.text_at(&[METADATA_KEY, "mac"]).is_some_and(|mac| macs.contains(mac)));
}

fn detach(items: &mut [Node], is_commented: impl Fn(&Node) -> bool) {
    for item in items.iter_mut().filter(|item| !item.is_opted_out() && is_commented(item)) {
        item.remove_annotations(|name| annotation::IDS.contains(&name));
    }
}
