//! Decides which values of a file are encrypted, from settings such as `encrypted_regex`.
//!
//! As in sops, only the rule decides. Whether a value looks like a token plays no part.

use std::cell::RefCell;
use std::rc::Rc;

use regex::Regex;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::go_regex;
use crate::yaml::{Node, Step};

/// The settings that can hold a rule. A file may use at most one of them.
pub const RULE_FIELDS: [&str; 6] = [
    "unencrypted_suffix",
    "encrypted_suffix",
    "unencrypted_regex",
    "encrypted_regex",
    "unencrypted_comment_regex",
    "encrypted_comment_regex",
];

/// The rule that sops applies when a file names none.
const DEFAULT_FIELD: &str = "unencrypted_suffix";
const DEFAULT_PATTERN: &str = "_unencrypted";

#[derive(Clone, Debug)]
pub struct Rule {
    /// One of [`RULE_FIELDS`], or `None` for sops's default.
    field: Option<&'static str>,
    pattern: String,
}

impl Rule {
    /// Reads the rule from a file's metadata, or from a creation rule of `.sops.yaml`.
    pub fn read(node: &Node) -> Result<Self> {
        let mut rule = Self { field: None, pattern: DEFAULT_PATTERN.to_owned() };
        for field in RULE_FIELDS {
            let Some(pattern) = node.text_at(&[field]).filter(|pattern| !pattern.is_empty()) else {
                continue;
            };
            if let Some(earlier) = rule.field {
                let cause = format!("the sops settings name both {earlier} and {field}");
                return Diagnostic::error(Code::DamagedMetadata, cause).fix("keep one of them").refuse();
            }
            rule = Self { field: Some(field), pattern: pattern.to_owned() };
        }
        Ok(rule)
    }

    /// The rule that encrypts all that stands below any of `keys`.
    pub fn of_keys<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        let keys: Vec<String> = keys.into_iter().map(regex::escape).collect();
        Self { field: Some("encrypted_regex"), pattern: format!("^({})$", keys.join("|")) }
    }

    /// A rule that encrypts all that either rule does, if this one is an `encrypted_regex` and `other` can be written as one.
    pub fn widened_by(&self, other: &Self) -> Option<Self> {
        let added = match other.setting() {
            ("encrypted_regex", pattern) => pattern.to_owned(),
            ("encrypted_suffix", suffix) => format!("{}$", regex::escape(suffix)),
            ("unencrypted_suffix", _) => ".*".to_owned(),
            _ => return None,
        };
        let pattern = format!("({})|({added})", self.pattern);
        (self.field == Some("encrypted_regex")).then_some(Self { field: self.field, pattern })
    }

    /// The field of a `sops` block that records this rule, and its value.
    pub fn setting(&self) -> (&str, &str) {
        (self.field.unwrap_or(DEFAULT_FIELD), &self.pattern)
    }

    /// The path of each scalar in `document` that the rule selects.
    pub fn selected_fields<'a>(&self, document: &'a Node) -> Vec<Vec<Step<'a>>> {
        let mut fields = Vec::new();
        self.visit(document, &mut |path, node, is_selected| {
            if is_selected && node.as_scalar().is_some() {
                fields.push(path.to_vec());
            }
        });
        fields
    }

    /// Calls `visitor` with each node of `document`, parents first, and with whether the rule selects that node.
    pub fn visit<'a>(&self, document: &'a Node, visitor: &mut impl FnMut(&[Step<'a>], &'a Node, bool)) {
        let matcher = self.matcher();
        // For each node on the way down, whether it or a node above it matches.
        let mut matched = Vec::new();
        document.visit(&mut |path, node| {
            matched.truncate(path.len());
            let is_matched = matched.last() == Some(&true)
                || path.last().is_some_and(|step| matcher.matches(step.key(), node));
            matched.push(is_matched);
            visitor(path, node, matcher.encrypts(is_matched));
        });
    }

    /// Whether the rule was written down, as opposed to being sops's default.
    pub fn is_recorded(&self) -> bool {
        self.field.is_some()
    }

    pub fn matcher(&self) -> Matcher<'_> {
        let field = self.field.unwrap_or(DEFAULT_FIELD);
        let pattern = if field.ends_with("suffix") {
            Pattern::Suffix(&self.pattern)
        } else {
            Pattern::Regex(compile_cached(&self.pattern))
        };
        Matcher {
            pattern,
            by_comment: field.contains("comment"),
            encrypts_matches: field.starts_with("encrypted"),
        }
    }

    /// Whether sops would encrypt any value in `node`.
    pub fn selects_any(&self, node: &Node) -> bool {
        self.matcher().selects_any(node)
    }
}

/// Compiles `pattern`, unless it is the one that this thread compiled last.
///
/// Most repositories use one pattern throughout, and compiling it costs more than decrypting a file.
fn compile_cached(pattern: &str) -> Option<Rc<Regex>> {
    struct Compiled {
        pattern: String,
        regex: Option<Rc<Regex>>,
    }
    thread_local!(static LAST: RefCell<Option<Compiled>> = const { RefCell::new(None) });

    LAST.with_borrow_mut(|last| match last {
        Some(compiled) if compiled.pattern == pattern => compiled.regex.clone(),
        _ => {
            let regex = go_regex::compile(pattern).map(Rc::new);
            *last = Some(Compiled { pattern: pattern.to_owned(), regex: regex.clone() });
            regex
        }
    })
}

enum Pattern<'a> {
    Suffix(&'a str),
    /// A regex that does not compile is `None`. As in sops, it matches nothing.
    Regex(Option<Rc<Regex>>),
}

impl Pattern<'_> {
    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Suffix(suffix) => text.ends_with(suffix),
            Self::Regex(Some(regex)) => regex.is_match(text),
            Self::Regex(None) => false,
        }
    }
}

/// A [`Rule`] that is ready to test nodes. Once a node matches, everything below it counts as matching too.
pub struct Matcher<'a> {
    pattern: Pattern<'a>,
    /// Whether the pattern is tested against a node's comments, and not against its key.
    pub by_comment: bool,
    /// Whether the matching values are the encrypted ones, or the ones left in clear.
    encrypts_matches: bool,
}

impl Matcher<'_> {
    /// Whether `node` itself matches. `key` is its key in a map, or `None` for a list item.
    pub fn matches(&self, key: Option<&str>, node: &Node) -> bool {
        if !self.by_comment {
            return key.is_some_and(|key| self.pattern.matches(key));
        }
        let Some(comments) = node.comments() else { return false };
        comments.above.iter().chain(&comments.beside).any(|comment| self.pattern.matches(comment.expose()))
    }

    /// Whether sops encrypts a value, given whether the value or any node above it `matched`.
    pub fn encrypts(&self, matched: bool) -> bool {
        matched == self.encrypts_matches
    }

    /// Whether sops would encrypt any value in `node`, given that neither it nor a node above it matches.
    fn selects_any(&self, node: &Node) -> bool {
        if node.as_scalar().is_some() {
            return !self.encrypts_matches && has_encryptable_value(node);
        }
        node.keyed_children().any(|(key, child)| {
            if self.matches(key, child) {
                self.encrypts_matches && has_encryptable_value(child)
            } else {
                self.selects_any(child)
            }
        })
    }
}

/// sops leaves nulls and empty strings as they are, whatever the rule says.
fn has_encryptable_value(node: &Node) -> bool {
    node.text().is_some_and(|text| !text.is_empty()) || node.children().any(has_encryptable_value)
}
