//! Keeps the names in a message apart from its fixed words.
//!
//! In a cluster, any name may have come from a secret variable. A message that knows its names can be shown with just
//! those hidden.

use std::fmt::{self, Display};

/// What is shown in place of a secret.
pub const HIDDEN: &str = "***";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wording(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    /// Words from the source code, which cannot hold a secret.
    Fixed(&'static str),
    Count(usize),
    Name(String),
}

/// Puts one of `parts` in place of each `{}` in `template`.
pub fn wording<const N: usize>(template: &'static str, parts: [Wording; N]) -> Wording {
    let (mut whole, mut parts) = (Vec::new(), parts.into_iter());
    for words in template.split("{}") {
        whole.push(Part::Fixed(words));
        whole.extend(parts.next().unwrap_or_default().0);
    }
    Wording(whole)
}

pub fn named(name: impl Display) -> Wording {
    Wording(vec![Part::Name(name.to_string())])
}

pub fn all_named(names: impl IntoIterator<Item = impl Display>, separator: &'static str) -> Wording {
    let parts = names.into_iter().flat_map(|name| [Part::Fixed(separator), Part::Name(name.to_string())]);
    Wording(parts.skip(1).collect())
}

impl Wording {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Name(name) = part { Some(name.as_str()) } else { None })
    }

    /// The text, with a mark in place of each name that `is_public` does not accept.
    pub fn show(&self, is_public: impl Fn(&str) -> bool) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Fixed(words) => text += words,
                Part::Count(count) => text += &count.to_string(),
                Part::Name(name) => text += &format!("`{}`", if is_public(name) { name } else { HIDDEN }),
            }
        }
        text
    }
}

impl From<&'static str> for Wording {
    fn from(words: &'static str) -> Self {
        Self(vec![Part::Fixed(words)])
    }
}

impl From<usize> for Wording {
    fn from(count: usize) -> Self {
        Self(vec![Part::Count(count)])
    }
}

impl Display for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.show(|_| true))
    }
}
