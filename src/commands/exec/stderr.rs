//! Copies the command's stderr to ours, masked and without a delay that a person would notice.

use std::cell::LazyCell;
use std::io::{self, Read, Write};
use std::process::{ChildStderr, ExitStatus};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::served::Served;
use crate::process::Child;
use crate::secrecy::mask::MaskedStream;

/// After this much silence, an unfinished line is taken for a prompt, and is shown.
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// A process that the command left running may hold its stderr open for ever, so copying ends this long after the exit.
const GRACE: Duration = Duration::from_secs(2);
/// One read of this size empties any pipe.
const BUFFER_BYTES: usize = 1 << 20;

/// Once the words `hold_from` have come, they and all that follows are returned instead of being copied.
pub fn copy_until_exit(
    mut child: Child,
    served: &Served,
    hold_from: Option<&str>,
) -> io::Result<(ExitStatus, Vec<u8>)> {
    let stderr = child.take_stderr().ok_or(io::ErrorKind::BrokenPipe)?;
    let exited_at = OnceLock::new();
    let mut holder = Holder { start: hold_from.map(str::as_bytes), held: Vec::new() };
    let status = thread::scope(|scope| {
        // If our stderr is closed, the copy ends, and so the command finds its own stderr closed.
        thread::Builder::new().spawn_scoped(scope, || copy(stderr, served, &mut holder, &exited_at))?;
        let status = child.wait();
        exited_at.get_or_init(Instant::now);
        status
    })?;
    Ok((status, holder.held))
}

struct Holder<'a> {
    start: Option<&'a [u8]>,
    /// The text from `start` on, or the last few bytes if they could be the first of `start`.
    held: Vec<u8>,
}

impl Holder<'_> {
    /// Takes the next piece of text, and returns what need not be held.
    fn pass(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(piece);
        let Some(start) = self.start else { return std::mem::take(&mut self.held) };
        let may_start_at =
            |at: &usize| self.held[*at..].iter().zip(start).all(|(held, wanted)| held == wanted);
        let count = (0..self.held.len()).find(may_start_at).unwrap_or(self.held.len());
        self.held.drain(..count).collect()
    }
}

fn copy(
    mut from: ChildStderr,
    served: &Served,
    holder: &mut Holder<'_>,
    exited_at: &OnceLock<Instant>,
) -> io::Result<()> {
    // Making the mask takes time, and most commands say nothing.
    let mask = LazyCell::new(|| served.mask());
    let (mut stream, mut buffer) = (None, vec![0; BUFFER_BYTES]);
    loop {
        // A slow reader of our stderr can use up the grace, so one more read follows it.
        let is_last_read = exited_at.get().is_some_and(|exit| exit.elapsed() > GRACE);
        let is_readable =
            rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&from, PollFlags::IN)], Some(&PAUSE)))? > 0;
        if is_readable {
            let count = from.read(&mut buffer)?;
            if count == 0 {
                break;
            }
            let passed = holder.pass(&buffer[..count]);
            if !passed.is_empty() {
                io::stderr()
                    .write_all(&stream.get_or_insert_with(|| MaskedStream::new(&mask)).push(&passed))?;
            }
        } else if let Some(stream) = &mut stream {
            io::stderr().write_all(&stream.pause())?;
        }
        if is_last_read {
            break;
        }
    }
    io::stderr().write_all(&stream.map(MaskedStream::finish).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_held_wherever_the_pieces_are_cut() {
        let text = b"Err\nEError: pw\nmore";
        for cut in 0..text.len() {
            let mut holder = Holder { start: Some(b"Error: "), held: Vec::new() };
            let passed = [holder.pass(&text[..cut]), holder.pass(&text[cut..])].concat();
            assert_eq!((&passed[..], &holder.held[..]), (&b"Err\nE"[..], &b"Error: pw\nmore"[..]));
        }
    }
}
