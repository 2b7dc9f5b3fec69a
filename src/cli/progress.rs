//! Shows on a terminal how far a slow job has come.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::progress::Progress;

const QUIET_FOR: Duration = Duration::from_secs(1);
const REDRAW_EVERY: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";
const BAR_WIDTH: usize = 24;

/// Runs `job`, and counts the files whenever one has been waiting for over a second.
pub fn show_decryption<T>(files: &Progress, job: impl FnOnce() -> T) -> T {
    let mut busy_since = Instant::now();
    let line = move || {
        let (done, total) = (files.done(), files.total());
        if done == total {
            busy_since = Instant::now();
        }
        (busy_since.elapsed() > QUIET_FOR).then(|| format!("decrypting, {done} of {total} files done"))
    };
    show(line, job)
}

/// Runs `job` with a bar. The total grows as further units are found.
pub fn show_rendering<T>(renders: &Progress, job: impl FnOnce() -> T) -> T {
    let line = || {
        let (done, total) = (renders.done(), renders.total());
        let filled = "#".repeat((BAR_WIDTH * done).checked_div(total)?);
        Some(format!("rendering [{filled:-<BAR_WIDTH$}] {done} of {total}"))
    };
    show(line, job)
}

fn show<T>(line: impl FnMut() -> Option<String> + Send, job: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return job();
    }
    let (job_is_running, job_has_ended) = mpsc::channel();
    thread::scope(|scope| {
        // Without a thread to spare, the job runs without a display.
        let _ = thread::Builder::new().spawn_scoped(scope, move || draw(line, &job_has_ended));
        let outcome = job();
        drop(job_is_running);
        outcome
    })
}

fn draw(mut line: impl FnMut() -> Option<String>, job_has_ended: &Receiver<()>) {
    let mut shown = None;
    while job_has_ended.recv_timeout(REDRAW_EVERY) == Err(RecvTimeoutError::Timeout) {
        let current = line();
        // The line is drawn only when it changes, or it would cover a passphrase prompt again and again.
        if current != shown {
            let text = current.as_ref().map(|text| format!("unsops: {text} ")).unwrap_or_default();
            let _ = write!(io::stderr(), "{CLEAR_LINE}{text}");
            shown = current;
        }
    }
    if shown.is_some() {
        let _ = write!(io::stderr(), "{CLEAR_LINE}");
    }
}
