//! Chooses the commit that a source names, from a list of a repository's refs.

use std::collections::BTreeMap;
use std::fmt;

use crate::base::versions::{self, Range};

pub const BRANCHES: &str = "refs/heads/";
pub const TAGS: &str = "refs/tags/";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Revision {
    Commit(String),
    /// The whole name of a ref, such as `refs/heads/main`.
    Ref(String),
    /// The tag with the highest version in this range.
    Range(String),
    /// `HEAD`, a branch, a tag, a range or a commit, whichever this turns out to be.
    Any(String),
}

/// The commit of each ref.
#[derive(Default)]
pub struct Refs(pub BTreeMap<String, String>);

impl Refs {
    /// Reads what `git ls-remote` or `git show-ref --dereference` has printed.
    pub fn parse(listing: &str) -> Self {
        let lines =
            listing.lines().filter_map(|line| line.split_once([' ', '\t'])).filter(|(id, _)| is_id(id));
        // The commit of an annotated tag comes after the tag's own id, and replaces it.
        Self(lines.map(|(id, name)| (name.trim_end_matches("^{}").to_owned(), id.to_owned())).collect())
    }

    /// What to ask a server for, and the commit that it stands for.
    pub fn find<'a>(&'a self, revision: &'a Revision) -> Option<(&'a String, &'a String)> {
        match revision {
            Revision::Commit(id) => is_id(id).then_some((id, id)),
            Revision::Ref(name) => self.0.get_key_value(name),
            Revision::Range(range) => self.highest(range),
            Revision::Any(id) if is_id(id) => Some((id, id)),
            Revision::Any(name) => revision.range().and_then(|range| self.highest(range)).or_else(|| {
                ["", BRANCHES, TAGS]
                    .iter()
                    .find_map(|prefix| self.0.get_key_value(&format!("{prefix}{name}")))
            }),
        }
    }

    fn highest(&self, range: &str) -> Option<(&String, &String)> {
        Range::parse(range)?.highest(&self.0, |(name, _)| versions::parse(name.strip_prefix(TAGS)?))
    }
}

impl Revision {
    /// The range of versions that this names, if it does.
    pub fn range(&self) -> Option<&str> {
        match self {
            Self::Range(range) => Some(range),
            Self::Any(text) if Range::is_written_as_one(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Commit(text) | Self::Ref(text) | Self::Range(text) | Self::Any(text)) = self;
        f.write_str(text)
    }
}

/// Whether `text` is a whole SHA-1 or SHA-256, and so is safe as the name of a folder.
fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
