//! Wraps a key for an age recipient of any type.

#![allow(deprecated, reason = "X25519 and SSH recipients are what nearly all SOPS files use")]

use std::slice;

use age::Recipient;

use super::prompt::Terminal;
use crate::sops::keys::Failure;
use crate::yaml::decode_base64;

/// Whether sops takes `text` for a recipient. It takes SSH keys of more sizes than [`wrap`] can use.
pub fn is_recipient(text: &str) -> bool {
    if text.starts_with("age1") {
        return text.parse::<age::x25519::Recipient>().is_ok()
            || text.parse::<age::pq::Recipient>().is_ok()
            || text.parse::<age::plugin::Recipient>().is_ok();
    }
    let mut words = text.split_whitespace();
    matches!(words.next(), Some("ssh-ed25519" | "ssh-rsa")) && words.next().and_then(decode_base64).is_some()
}

pub fn wrap(recipient: &str, bytes: &[u8]) -> Result<String, Failure> {
    if let Ok(native) = recipient.parse::<age::x25519::Recipient>() {
        wrap_for(&native, bytes)
    } else if let Ok(post_quantum) = recipient.parse::<age::pq::Recipient>() {
        wrap_for(&post_quantum, bytes)
    } else if let Ok(ssh) = recipient.parse::<age::ssh::Recipient>() {
        wrap_for(&ssh, bytes)
    } else if let Ok(tagged) = recipient.parse::<age::tag::Recipient>() {
        wrap_for(&tagged, bytes)
    } else if let Ok(tagged) = recipient.parse::<age::tagpq::Recipient>() {
        wrap_for(&tagged, bytes)
    } else if let Ok(of_plugin) = recipient.parse::<age::plugin::Recipient>() {
        let name = of_plugin.plugin();
        let plugin = age::plugin::RecipientPluginV1::new(name, slice::from_ref(&of_plugin), &[], Terminal);
        wrap_for(&plugin.map_err(|_| format!("`age-plugin-{name}` is not on PATH"))?, bytes)
    } else {
        Err("it is not an age recipient or an SSH public key".to_owned())
    }
}

fn wrap_for(recipient: &impl Recipient, bytes: &[u8]) -> Result<String, Failure> {
    age::encrypt_and_armor(recipient, bytes)
        .map_err(|_| "age, or its plugin, has refused the recipient".to_owned())
}
