//! Reads the master keys of a creation rule into the fields that sops would store for them.
//!
//! A rule lists keys either itself or in `key_groups`, and the two forms differ in many small ways. Only a rule has
//! `hc_vault_transit_uri` and takes a string for a list. Only a group has `merge` and `hc_vault`, and drops repeats.

use std::collections::HashSet;
use std::path::Path;

use regex::regex;

use super::types::{items, text};
use crate::base::files;
use crate::sops::keys::{KeyKind, WrappedKey, is_age_recipient};
use crate::yaml::{Node, Scalar};

/// What is wrong, as the end of a sentence about the rule. It quotes no entry, which could be a private key.
pub type Fault = String;

/// The rule's key groups. A rule without `key_groups` has one group, which is empty if the rule names no key.
pub fn of_rule(rule: &Node) -> Result<Vec<Vec<WrappedKey>>, Fault> {
    if items(rule, "key_groups").next().is_some() {
        return items(rule, "key_groups").map(of_group).collect();
    }
    let mut keys = Vec::new();
    for recipient in entries(rule, "age")? {
        keys.push(age(&recipient)?);
    }
    for fingerprint in entries(rule, "pgp")? {
        keys.push(pgp(&fingerprint)?);
    }
    for arn in entries(rule, "kms")? {
        keys.push(aws_with_joined_role(&arn, text(rule, "aws_profile"))?);
    }
    for resource_id in entries(rule, "gcp_kms")? {
        keys.push(gcp(&resource_id)?);
    }
    let key_ids = items(rule, "hckms").filter_map(Node::text).flat_map(|item| item.split(','));
    for key_id in key_ids.map(str::trim).filter(|key_id| !key_id.is_empty()) {
        keys.push(huawei(key_id)?);
    }
    for url in entries(rule, "azure_keyvault")? {
        keys.push(azure_from_url(url.trim())?);
    }
    for url in entries(rule, "hc_vault_transit_uri")?.iter().filter(|url| !url.is_empty()) {
        keys.push(vault(url)?);
    }
    Ok(vec![keys])
}

/// The comma-separated entries of a string or of a list of strings. Only those of a string are trimmed.
fn entries(rule: &Node, field: &str) -> Result<Vec<String>, Fault> {
    let Some(value) = rule.get(field).filter(|value| !value.is_null()) else { return Ok(Vec::new()) };
    let parts: Option<Vec<&str>> = match string(value) {
        Some(text) => Some(text.split(',').map(str::trim).filter(|part| !part.is_empty()).collect()),
        None if value.is_list() => value.items().iter().map(string).collect(),
        None => None,
    };
    let parts = parts.ok_or_else(|| format!("has a `{field}` that is no string and no list of strings"))?;
    Ok(split_at_commas(&parts.join(",")).map(str::to_owned).collect())
}

fn string(node: &Node) -> Option<&str> {
    node.as_scalar().filter(|scalar| scalar.is_string()).map(Scalar::text)
}

/// An empty text has no parts at all.
fn split_at_commas(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(move |_| !text.is_empty())
}

fn of_group(group: &Node) -> Result<Vec<WrappedKey>, Fault> {
    let mut keys = Vec::new();
    for merged in items(group, "merge") {
        keys.extend(of_group(merged)?);
    }
    for recipient in items(group, "age").filter_map(Node::text).flat_map(split_at_commas) {
        keys.push(age(recipient)?);
    }
    for fingerprint in items(group, "pgp").filter_map(Node::text) {
        keys.push(pgp(fingerprint)?);
    }
    for entry in items(group, "kms") {
        keys.push(aws_from_map(entry)?);
    }
    for entry in items(group, "gcp_kms") {
        keys.push(gcp(text(entry, "resource_id"))?);
    }
    for entry in items(group, "hckms") {
        keys.push(huawei(text(entry, "key_id"))?);
    }
    for entry in items(group, "azure_keyvault") {
        keys.push(azure(text(entry, "vaultUrl"), text(entry, "key"), text(entry, "version"))?);
    }
    for url in items(group, "hc_vault").filter_map(Node::text) {
        keys.push(vault(url)?);
    }
    let mut seen = HashSet::new();
    keys.retain(|key| seen.insert(key.identity()));
    Ok(keys)
}

fn age(recipient: &str) -> Result<WrappedKey, Fault> {
    let recipient = recipient.trim();
    if !is_age_recipient(recipient) {
        return Err("has an `age` entry that is not an age recipient or an SSH public key".to_owned());
    }
    Ok(WrappedKey::new(KeyKind::Age, &[("recipient", recipient)]))
}

fn pgp(fingerprint: &str) -> Result<WrappedKey, Fault> {
    let fingerprint = fingerprint.replace(' ', "");
    Ok(WrappedKey::new(KeyKind::Pgp, &[("fp", required(&fingerprint, "pgp")?)]))
}

/// Reads `ARN` or `ARN+ROLE`. A name in an ARN may hold a `+` too.
fn aws_with_joined_role(entry: &str, profile: &str) -> Result<WrappedKey, Fault> {
    let entry = entry.replace(' ', "");
    match entry.find("+arn:") {
        Some(plus) => aws(&entry[..plus], &entry[plus + 1..], profile),
        None => aws(&entry, "", profile),
    }
}

/// The `aws_profile` of the rule does not reach into its key groups.
fn aws_from_map(entry: &Node) -> Result<WrappedKey, Fault> {
    let mut key = aws(text(entry, "arn"), text(entry, "role"), text(entry, "aws_profile"))?;
    for pair in entry.get("context").map(Node::entries).unwrap_or_default() {
        let value = pair.node.text().ok_or("has a `context` entry without a value")?;
        key.context.insert(pair.key.text().to_owned(), value.to_owned());
    }
    Ok(key)
}

fn aws(arn: &str, role: &str, profile: &str) -> Result<WrappedKey, Fault> {
    let mut key = WrappedKey::new(KeyKind::Aws, &[("arn", required(arn, "kms")?), ("aws_profile", profile)]);
    if !role.is_empty() {
        key.fields.insert("role".to_owned(), role.to_owned());
    }
    Ok(key)
}

fn gcp(resource_id: &str) -> Result<WrappedKey, Fault> {
    let resource_id = resource_id.replace(' ', "");
    Ok(WrappedKey::new(KeyKind::Gcp, &[("resource_id", required(&resource_id, "gcp_kms")?)]))
}

fn huawei(key_id: &str) -> Result<WrappedKey, Fault> {
    match key_id.split_once(':') {
        Some((region, key)) if !region.trim().is_empty() && !key.trim().is_empty() => {
            Ok(WrappedKey::new(KeyKind::Huawei, &[("key_id", key_id)]))
        }
        _ => Err("has an `hckms` entry that is not REGION:KEY".to_owned()),
    }
}

fn azure_from_url(url: &str) -> Result<WrappedKey, Fault> {
    let parts = regex!("^(https://[^/]+)/keys/([^/]+)/?([^/]*)$").captures(url);
    let parts = parts.ok_or("has an `azure_keyvault` entry that is not https://VAULT/keys/NAME/VERSION")?;
    azure(&parts[1], &parts[2], &parts[3])
}

/// An empty `version` stands for the newest, which only the vault knows.
fn azure(vault_url: &str, name: &str, version: &str) -> Result<WrappedKey, Fault> {
    let vault_url = required(vault_url, "azure_keyvault")?;
    let name = required(name, "azure_keyvault")?;
    Ok(WrappedKey::new(KeyKind::Azure, &[("vault_url", vault_url), ("name", name), ("version", version)]))
}

fn vault(url: &str) -> Result<WrappedKey, Fault> {
    vault_from_url(url)
        .ok_or_else(|| "has a Vault key that is not https://HOST/v1/ENGINE/keys/NAME".to_owned())
}

/// sops takes the parts of the path by their position, so it reads neither the `1` of `v1` nor the word `keys`.
fn vault_from_url(url: &str) -> Option<WrappedKey> {
    let parts = regex!(r"^([A-Za-z][A-Za-z0-9+.-]*)://([^/?#\s]*)(/[^?#\r\n]*)$").captures(url)?;
    let [scheme, host, path] = parts.extract().1;
    let has_prefix = regex!("/[^/]+/v[0-9]+(/[^/]+){3}").is_match(path);
    if has_prefix || !regex!("/v[0-9]+(/[^/]+){3}").is_match(path) {
        return None;
    }
    let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
    let [_, engine @ .., _, name] = &segments[..] else { return None };
    let address = format!("{}://{host}", scheme.to_lowercase());
    let engine = files::clean(Path::new(engine.join("/").trim_start_matches('/')));
    let fields = [("vault_address", &*address), ("engine_path", engine.to_str()?), ("key_name", name)];
    Some(WrappedKey::new(KeyKind::Vault, &fields))
}

fn required<'a>(text: &'a str, field: &str) -> Result<&'a str, Fault> {
    if text.is_empty() { Err(format!("has a `{field}` entry that names no key")) } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    fn read(rule: &str) -> Result<Vec<String>, Fault> {
        let groups = of_rule(&yaml::parse(rule).unwrap()[0])?;
        Ok(groups.iter().flatten().map(|key| key.identity().to_string()).collect())
    }

    /// The real sops judges the other kinds of key in `tests/e2e/check/rules.rs`.
    #[test]
    fn the_keys_of_gcp_huawei_and_azure() {
        for (rule, keys) in [
            ("gcp_kms: ['a / b,c']", &["gcp_kms a/b", "gcp_kms c"][..]),
            ("hckms: [' eu:a ,', 'eu:b']", &["hckms eu:a", "hckms eu:b"]),
            (
                "azure_keyvault: 'https://v/keys/a, https://v/keys/b/7'",
                &["azure_kv https://v/keys/a/", "azure_kv https://v/keys/b/7"],
            ),
            (
                "key_groups: [{azure_keyvault: [{vaultUrl: 'https://v/', key: a, version: 07}]}]",
                &["azure_kv https://v//keys/a/07"],
            ),
        ] {
            assert_eq!(read(rule).unwrap(), keys, "{rule}");
        }
        for rule in ["hckms: [eu]", "azure_keyvault: http://v/keys/a", "azure_keyvault: https://v/keys/a/7/"]
        {
            assert!(read(rule).is_err(), "{rule}");
        }
    }
}
