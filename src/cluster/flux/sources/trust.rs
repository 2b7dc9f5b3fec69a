//! Tells which addresses and logins a change under review may use.
//!
//! A pull request can add a source at any address, and name any Secret as its login. So a login goes only where the base
//! revision sends it too.

use std::collections::HashSet;

use super::remote::address_in;
use crate::cluster::Name;
use crate::cluster::flux::spec::objects::Objects;
use crate::yaml::Node;

/// The fields of a source's spec that decide which login is sent, where to, and how safely.
const FIELDS: [&[&str]; 4] = [&["url"], &["secretRef", "name"], &["passCredentials"], &["insecure"]];

/// What the base revision's sources have.
#[derive(Default)]
pub struct Trusted {
    logins: HashSet<LoginUse>,
    addresses: HashSet<String>,
}

/// Which login is sent to which address.
#[derive(PartialEq, Eq, Hash)]
struct LoginUse {
    namespace: String,
    fields: [String; 4],
}

impl Trusted {
    pub fn of(objects: &Objects) -> Self {
        let addresses =
            objects.all().filter_map(|object| object.get("spec")).map(|spec| address_in(spec).to_owned());
        Self {
            logins: objects.all().filter_map(|object| LoginUse::of(object)).collect(),
            addresses: addresses.collect(),
        }
    }

    /// Whether `source` has one of these logins, or none at all.
    pub fn allows_login_of(&self, source: &Node) -> bool {
        LoginUse::of(source).is_none_or(|login| self.logins.contains(&login))
    }

    pub fn has_address(&self, address: &str) -> bool {
        self.addresses.contains(address)
    }
}

impl LoginUse {
    /// A variable can put a password into the address, and that is a login too.
    fn of(source: &Node) -> Option<Self> {
        let spec = source.get("spec")?;
        let fields =
            FIELDS.map(|keys| spec.text_at(keys).unwrap_or_default().trim_end_matches('/').to_owned());
        let [address, secret, ..] = &fields;
        (address.contains('@') || !secret.is_empty())
            .then(|| Self { namespace: Name::of(source, "").namespace, fields: fields.clone() })
    }
}
