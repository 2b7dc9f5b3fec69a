//! Serves named pipes that give their bytes to one reader after another. What passes through a pipe touches no disk.
//!
//! A writer that waits for a reader needs a thread and a descriptor, and a tree can have thousands of pipes. So one
//! thread tries the pipes in turn instead: opening a pipe without blocking succeeds only if a reader is waiting.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use super::folder::{TempFolder, unusable};
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;

/// Pipes are mostly read in the order in which they were added, so each round first tries this many that follow
/// the last one read.
const LIKELY_PER_ROUND: usize = 3;
/// Each round also tries some of all the pipes, so that any reader is found before long: enough to get through them in
/// this time, but at most [`MAX_OTHERS_PER_ROUND`] more than a longer pause adds.
const SEARCH_TIME: Duration = Duration::from_millis(2);
const MAX_OTHERS_PER_ROUND: usize = 8;
/// The pause between two rounds is this part of the time since the last read, within the two limits. So the search
/// costs little while kustomize computes, and adds little to a wait.
const PAUSE_DIVISOR: u32 = 8;
const MIN_PAUSE: Duration = Duration::from_micros(50);
const MAX_PAUSE: Duration = Duration::from_millis(5);

/// Makes a pipe. A reader that comes before the pipe is served just waits.
#[cfg(not(target_vendor = "apple"))]
pub fn make_pipe(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::mkfifoat(rustix::fs::CWD, path, Mode::RUSR | Mode::WUSR)?)
}

/// rustix has no `mkfifoat` for Apple's systems.
#[cfg(target_vendor = "apple")]
pub fn make_pipe(path: &Path) -> io::Result<()> {
    Ok(nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRUSR | nix::sys::stat::Mode::S_IWUSR)?)
}

/// Serves pipes until it is dropped, which wipes their contents.
pub struct Pipes {
    /// The server stops when this is dropped.
    sender: Option<Sender<Pipe>>,
    server: Option<JoinHandle<()>>,
}

struct Pipe {
    path: PathBuf,
    content: SecretBytes,
}

impl Pipes {
    /// Starts to serve pipes in `folder`.
    pub fn start(folder: &TempFolder) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let server =
            Server { folder: folder.clone(), pipes: Vec::new(), writers: Vec::new(), likely: 0, other: 0 };
        let server =
            thread::Builder::new().spawn(move || server.run(&receiver)).map_err(|error| unusable(&error))?;
        Ok(Self { sender: Some(sender), server: Some(server) })
    }

    /// Gives `content` to each reader of the pipe at `path`, which [`make_pipe`] made.
    pub fn serve(&self, path: PathBuf, content: SecretBytes) {
        if let Some(sender) = &self.sender {
            let _ = sender.send(Pipe { path, content });
        }
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        self.sender = None;
        if let Some(server) = self.server.take() {
            let _ = server.join();
        }
    }
}

struct Server {
    folder: TempFolder,
    pipes: Vec<Pipe>,
    writers: Vec<Writer>,
    /// The index of the pipe after the one that was read last.
    likely: usize,
    /// The index at which the search through all pipes goes on.
    other: usize,
}

/// A pipe that a reader has opened, and not yet got all of.
struct Writer {
    file: File,
    pipe: usize,
    written: usize,
}

impl Server {
    fn run(mut self, new_pipes: &Receiver<Pipe>) {
        let (mut last_change, mut pause) = (Instant::now(), MIN_PAUSE);
        loop {
            // Rarer rounds are larger.
            let most = MAX_OTHERS_PER_ROUND + pause.div_duration_f32(MIN_PAUSE) as usize;
            let share = (self.pipes.len() as f32 * pause.div_duration_f32(SEARCH_TIME)).ceil() as usize;
            if self.find_reader(share.min(most)) {
                last_change = Instant::now();
            }
            let pipes = &self.pipes;
            self.writers.retain_mut(|writer| writer.write_some(pipes[writer.pipe].content.expose()));

            pause = (last_change.elapsed() / PAUSE_DIVISOR).clamp(MIN_PAUSE, MAX_PAUSE);
            let timeout = if self.writers.is_empty() {
                pause
            } else {
                self.wait_until_writable(pause);
                Duration::ZERO
            };
            match new_pipes.recv_timeout(timeout) {
                Ok(pipe) => {
                    self.pipes.push(pipe);
                    self.pipes.extend(new_pipes.try_iter());
                    last_change = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn wait_until_writable(&self, at_most: Duration) {
        let mut files: Vec<_> =
            self.writers.iter().map(|writer| PollFd::new(&writer.file, PollFlags::OUT)).collect();
        let _ = poll(&mut files, Timespec::try_from(at_most).ok().as_ref());
    }

    /// Tries the likely pipes and `others` more, and says whether one of them had a reader.
    fn find_reader(&mut self, others: usize) -> bool {
        let count = self.pipes.len();
        let (likely, other) = (self.likely, self.other);
        self.other = (other + others).checked_rem(count).unwrap_or(0);
        let candidates =
            (likely..likely + LIKELY_PER_ROUND.min(count)).chain(other..other + others.min(count));
        for index in candidates.map(|index| index % count) {
            let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            if let Ok(descriptor) = rustix::fs::open(&self.pipes[index].path, flags, Mode::empty()) {
                self.renew(&self.pipes[index].path);
                self.writers.push(Writer { file: descriptor.into(), pipe: index, written: 0 });
                self.likely = index + 1;
                return true;
            }
        }
        false
    }

    /// Puts a fresh pipe at `path`, so that the next reader cannot get the rest of this reader's bytes.
    fn renew(&self, path: &Path) {
        let spare = self.folder.path().join("spare-pipe");
        if self.folder.change(|| make_pipe(&spare).and_then(|()| fs::rename(&spare, path))).is_err() {
            // The next reader must fail, rather than wait for ever.
            let _ = fs::remove_file(path);
        }
    }
}

impl Writer {
    /// Writes as much of `content` as fits, and says whether more is to be written later.
    fn write_some(&mut self, content: &[u8]) -> bool {
        while self.written < content.len() {
            match self.file.write(&content[self.written..]) {
                Ok(count) => self.written += count,
                // Any other error means that the reader has stopped early.
                Err(error) => {
                    return matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted);
                }
            }
        }
        false
    }
}
