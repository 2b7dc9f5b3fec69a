//! Runs a child under the supervisor, and collects what it prints.

use std::io::{self, Write};
use std::process::{self, ChildStderr, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::signals::Witness;
use super::supervisor::{OnSignal, Supervisor};
use crate::base::files::{MAX_FILE_BYTES, MAX_STREAM_BYTES, read_capped};
use crate::base::secret::SecretBytes;

const POLL_PAUSE: Duration = Duration::from_millis(10);

/// What a finished child printed. Either stream may hold plaintext or a key.
pub struct Output {
    pub status: ExitStatus,
    pub stdout: SecretBytes,
    pub stderr: SecretBytes,
}

/// A running child. Dropping it kills the child if it has not finished.
pub struct Child {
    process: process::Child,
    supervisor: Supervisor,
}

impl Supervisor {
    pub fn spawn(&self, command: &mut Command, on_signal: OnSignal) -> io::Result<Child> {
        self.watch_signals()?;
        let _running = self.delay_clean_up();
        if on_signal == OnSignal::Forward {
            self.supervised().witness = Witness::start();
        }
        let process = command.spawn()?;
        self.supervised().children.insert(Pid::from_child(&process), on_signal);
        Ok(Child { process, supervisor: self.clone() })
    }

    /// Starts `command` with all three streams piped, for [`Child::output`].
    pub fn spawn_piped(&self, command: &mut Command) -> io::Result<Child> {
        self.spawn(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()),
            OnSignal::Stop,
        )
    }

    /// Runs `command` to its end, with `input` on its stdin.
    pub fn output(&self, command: &mut Command, input: &[u8]) -> io::Result<Output> {
        self.spawn_piped(command)?.output(input)
    }
}

impl Child {
    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.process.stderr.take()
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        if !self.supervisor.supervised().children.contains_key(&self.id()) {
            return self.process.wait();
        }
        // Once a child is reaped, its id can be given to another process. So the supervisor must forget the
        // id after the child has exited, but before it is reaped.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let exited = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(self.id()), options));
        let mut supervised = self.supervisor.supervised();
        if supervised.children.remove(&self.id()) == Some(OnSignal::Forward) {
            supervised.witness = None;
        }
        drop(supervised);
        exited?;
        self.process.wait()
    }

    /// Feeds `input` to a child from [`Supervisor::spawn_piped`], and waits for it.
    pub fn output(mut self, input: &[u8]) -> io::Result<Output> {
        let process = &mut self.process;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        // Each stream has a thread, or the child could block on the one that is not being served.
        thread::scope(move |scope| {
            if input.is_empty() {
                drop(stdin);
            } else {
                // A child that stops reading early says why in its exit status.
                thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input))?;
            }
            let stderr =
                thread::Builder::new().spawn_scoped(scope, || read_capped(stderr, MAX_FILE_BYTES))?;
            let stdout = read_capped(stdout, MAX_STREAM_BYTES)?.into();
            let status = self.wait()?;
            let stderr = stderr.join().map_err(|_| io::ErrorKind::Other)??.into();
            Ok(Output { status, stdout, stderr })
        })
    }

    /// As [`Self::output`] with no input, but this kills the child and returns `None` once `must_stop` says so.
    pub fn output_unless(mut self, must_stop: impl Fn() -> bool) -> io::Result<Option<Output>> {
        drop(self.process.stdin.take());
        let (Some(stdout), Some(stderr)) = (self.process.stdout.take(), self.process.stderr.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        // Nothing waits for these threads, since a child of the child may keep a stream open after the kill.
        let stdout = thread::Builder::new().spawn(|| read_capped(stdout, MAX_FILE_BYTES))?;
        let stderr = thread::Builder::new().spawn(|| read_capped(stderr, MAX_FILE_BYTES))?;
        while !stdout.is_finished() || !stderr.is_finished() {
            if must_stop() {
                return Ok(None);
            }
            thread::sleep(POLL_PAUSE);
        }
        let [stdout, stderr] =
            [stdout, stderr].map(|reader| reader.join().map_err(|_| io::ErrorKind::Other)?);
        let (stdout, stderr) = (stdout?.into(), stderr?.into());
        Ok(Some(Output { status: self.wait()?, stdout, stderr }))
    }

    pub(super) fn id(&self) -> Pid {
        Pid::from_child(&self.process)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.wait();
    }
}
