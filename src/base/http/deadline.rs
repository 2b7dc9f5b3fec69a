//! Limits the time that fetching one source or chart may take.

use std::time::{Duration, Instant};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;

const VARIABLE: &str = "UNSOPS_FETCH_TIMEOUT";
const DEFAULT_SECONDS: u32 = 300;

#[derive(Clone, Copy)]
pub struct Deadline {
    start: Instant,
    seconds: u32,
}

impl Deadline {
    pub fn from_now(environment: &Environment) -> Result<Self> {
        let seconds = environment.var(VARIABLE).map_or(Some(DEFAULT_SECONDS), |text| text.parse().ok());
        let Some(seconds @ 1..) = seconds else {
            return Diagnostic::error(Code::System, format!("{VARIABLE} is not a whole number of seconds"))
                .fix(format!("set it to one such as {DEFAULT_SECONDS}, or unset it"))
                .refuse();
        };
        Ok(Self { start: Instant::now(), seconds })
    }

    pub fn left(self) -> Duration {
        Duration::from_secs(self.seconds.into()).saturating_sub(self.start.elapsed())
    }

    /// The reason for a fetch that has passed this deadline.
    pub fn reason(self) -> String {
        format!("it took longer than {} s; {VARIABLE} sets the seconds to wait", self.seconds)
    }
}
