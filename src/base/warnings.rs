//! Collects what a job has to say beside its output: warnings, and the lines of `--verbose`.

use std::sync::Mutex;

use super::diagnostic::{Code, Report};
use super::parallel::lock;

/// The default drops the lines of `--verbose`.
#[derive(Debug, Default)]
pub struct Warnings {
    keeps_details: bool,
    entries: Mutex<Report>,
}

impl Warnings {
    pub fn verbose() -> Self {
        Self { keeps_details: true, ..Self::default() }
    }

    pub fn is_verbose(&self) -> bool {
        self.keeps_details
    }

    pub fn add(&self, warnings: impl Into<Report>) {
        let wanted =
            warnings.into().into_iter().filter(|warning| self.keeps_details || warning.code != Code::Detail);
        lock(&self.entries).add(wanted.collect::<Report>());
    }

    /// All that was added so far, each once.
    pub fn report(&self) -> Report {
        lock(&self.entries).clone().without_repeats()
    }
}
