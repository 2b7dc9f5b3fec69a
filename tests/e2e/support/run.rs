//! Finished commands, and ones that run beside a test.

use std::net::TcpListener;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub raw: Vec<u8>,
}

impl Outcome {
    pub fn of(command: &str, output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            command: command.to_owned(),
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            raw: output.stdout,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// Every secret in the tests starts with `pw-`, which is `cHct` in base64.
    #[track_caller]
    pub fn leaks_nothing(self) -> Self {
        assert!(
            !["pw-", "cHct", "panicked"].iter().any(|mark| self.stderr.contains(mark)),
            "`{}` leaked:\n{}",
            self.command,
            self.stderr
        );
        self
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(
            self.succeeded(),
            "`{}` gave {:?}:\n{}{:.2000}",
            self.command,
            self.status,
            self.stderr,
            self.stdout
        );
        self.leaks_nothing().stdout
    }

    /// The stderr of a command that must exit with 1, print no resource, and say each of `words`.
    #[track_caller]
    pub fn refused(self, words: &[&str]) -> String {
        assert_eq!(
            self.status,
            Some(1),
            "`{}` was not refused:\n{}{:.2000}",
            self.command,
            self.stderr,
            self.stdout
        );
        assert!(
            self.stdout.is_empty() || self.stdout.contains("\nitems: []\n"),
            "`{}` printed:\n{:.2000}",
            self.command,
            self.stdout
        );
        for word in words {
            assert!(
                self.stderr.to_lowercase().contains(&word.to_lowercase()),
                "`{}` did not say `{word}`:\n{}",
                self.command,
                self.stderr
            );
        }
        self.leaks_nothing().stderr
    }
}

/// A process that is ended when the test is.
pub struct Server(pub Child);

impl Server {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
