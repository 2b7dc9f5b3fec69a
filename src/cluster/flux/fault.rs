//! Makes the diagnostics that say what Flux would refuse or mishandle.

use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::wording::Wording;

pub fn error(cause: impl Into<Wording>) -> Diagnostic {
    Diagnostic::worded(Code::Flux, cause)
}

pub fn warning(cause: impl Into<Wording>) -> Diagnostic {
    error(cause).severity(Severity::Warning)
}
