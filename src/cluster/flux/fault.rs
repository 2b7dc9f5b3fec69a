//! Makes the diagnostics of [`Code::Flux`], whose wording is fixed apart from the names in them.
//!
//! Any name may have come from a secret variable. So each stands in backticks, by which [`hide_names`] finds it.

use std::fmt::Display;

use crate::base::diagnostic::{Code, Diagnostic};

pub const HIDDEN: &str = "***";

/// All that `cause` takes from the cluster must have passed through [`named`].
pub fn error(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Flux, cause)
}

/// As [`error`].
pub fn warning(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::warning(Code::Flux, cause)
}

pub fn named(name: impl Display) -> String {
    format!("`{}`", name.to_string().replace('`', "'"))
}

pub fn all_named(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(named).collect::<Vec<_>>().join(", ")
}

pub fn first_name(cause: &str) -> Option<&str> {
    cause.split('`').nth(1)
}

pub fn hide_names(cause: &str, is_public: impl Fn(&str) -> bool) -> String {
    let parts = cause.split('`').enumerate();
    let shown = parts.map(|(index, part)| if index % 2 == 0 || is_public(part) { part } else { HIDDEN });
    shown.collect::<Vec<_>>().join("`")
}
