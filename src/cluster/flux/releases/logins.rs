//! Tells which logins a change under review may use.
//!
//! A pull request can add a chart repository at any address, and name any Secret as its login. So a login goes only
//! where the base revision sends it too.

use std::collections::HashSet;

use crate::cluster::Name;
use crate::cluster::flux::spec::objects::Objects;
use crate::yaml::Node;

/// The fields of a repository's spec that decide which login is sent, where to, and how safely.
const FIELDS: [&[&str]; 4] = [&["url"], &["secretRef", "name"], &["passCredentials"], &["insecure"]];

#[derive(Default)]
pub struct Logins(HashSet<Login>);

#[derive(PartialEq, Eq, Hash)]
struct Login {
    namespace: String,
    fields: [String; 4],
}

impl Logins {
    pub fn of(objects: &Objects) -> Self {
        Self(objects.all().filter_map(|object| Login::of(object)).collect())
    }

    /// Whether `repository` has one of these logins, or none at all.
    pub fn allow(&self, repository: &Node) -> bool {
        Login::of(repository).is_none_or(|login| self.0.contains(&login))
    }
}

impl Login {
    /// A variable can put a password into the address, and that is a login too.
    fn of(repository: &Node) -> Option<Self> {
        let spec = repository.get("spec")?;
        let fields =
            FIELDS.map(|keys| spec.text_at(keys).unwrap_or_default().trim_end_matches('/').to_owned());
        let [address, secret, ..] = &fields;
        (address.contains('@') || !secret.is_empty())
            .then(|| Self { namespace: Name::of(repository).namespace, fields: fields.clone() })
    }
}
