//! Holds the file that is being checked.

use std::path::Path;

use crate::sops::creation_rules::CreationRule;

/// What each check is told about a file, whether it is encrypted or not.
pub struct Subject<'a> {
    pub path: &'a Path,
    /// What messages call the file.
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// `None` if the file is not text.
    pub text: Option<&'a str>,
    pub rule: Option<&'a CreationRule>,
    /// What a suggested command must set `SOPS_CONFIG` to, if anything.
    pub sops_config: Option<String>,
}
