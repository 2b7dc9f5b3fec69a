//! Copies the command's stderr to ours, masked and without a delay that a person would notice.

use std::cell::LazyCell;
use std::io::{self, Read, Write};
use std::process::{ChildStderr, ExitStatus};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::inputs::Served;
use crate::process::Child;
use crate::secrecy::mask::MaskedStream;

/// After this much silence, an unfinished line is taken for a prompt, and is shown.
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// A process that the command left running may hold its stderr open for ever, so copying ends this long after the exit.
const GRACE: Duration = Duration::from_secs(2);
/// One read of this size empties any pipe.
const BUFFER_BYTES: usize = 1 << 20;

pub fn copy_until_exit(mut child: Child, served: &Served) -> io::Result<ExitStatus> {
    let stderr = child.take_stderr().ok_or(io::ErrorKind::BrokenPipe)?;
    let exited_at = OnceLock::new();
    thread::scope(|scope| {
        // If our stderr is closed, the copy ends, and so the command finds its own stderr closed.
        thread::Builder::new().spawn_scoped(scope, || copy(stderr, served, &exited_at))?;
        let status = child.wait();
        exited_at.get_or_init(Instant::now);
        status
    })
}

fn copy(mut from: ChildStderr, served: &Served, exited_at: &OnceLock<Instant>) -> io::Result<()> {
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
            let stream = stream.get_or_insert_with(|| MaskedStream::new(&mask));
            io::stderr().write_all(&stream.push(&buffer[..count]))?;
        } else if let Some(stream) = &mut stream {
            io::stderr().write_all(&stream.pause())?;
        }
        if is_last_read {
            break;
        }
    }
    io::stderr().write_all(&stream.map(MaskedStream::finish).unwrap_or_default())
}
