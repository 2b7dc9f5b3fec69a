//! Makes the diagnostics that say what Argo CD would refuse, or what unsops cannot do in its place.

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::wording::Wording;

const MAX_APPLICATIONS: usize = 10_000;

pub fn error(cause: impl Into<Wording>) -> Diagnostic {
    Diagnostic::worded(Code::ArgoCd, cause)
}

pub fn unsupported(cause: impl Into<Wording>) -> Diagnostic {
    Diagnostic::worded(Code::Unsupported, cause)
}

pub fn check_count(applications: usize) -> Result<()> {
    if applications <= MAX_APPLICATIONS {
        return Ok(());
    }
    Diagnostic::error(Code::Limit, "this passes the limit of 10,000 Applications")
        .fix("render fewer at once")
        .refuse()
}
