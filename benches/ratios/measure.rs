//! Times commands in turn, so that the machine's moods touch all of them alike.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

use crate::support::{BINARY, Sandbox, find_tool};

/// With this first argument, the benchmark runs the rest as a command and prints its peak memory.
pub const WEIGH: &str = "--weigh";

pub struct Job<'a> {
    pub sandbox: &'a Sandbox,
    pub folder: &'a str,
    pub line: String,
    pub stdin: Option<&'a str>,
}

impl<'a> Job<'a> {
    pub fn new(sandbox: &'a Sandbox, line: impl Into<String>) -> Self {
        Self { sandbox, folder: ".", line: line.into(), stdin: None }
    }

    fn command(&self, prefix: &[String]) -> Command {
        let words = [prefix, &shell_words::split(&self.line).unwrap()].concat();
        // Found beforehand, so that the search is not timed.
        let program = if words[0] == "unsops" { BINARY.into() } else { find_tool(&words[0]).unwrap() };
        let mut command = self.sandbox.command(program.to_str().unwrap());
        command.args(&words[1..]).current_dir(self.sandbox.dir.join(self.folder)).stderr(Stdio::inherit());
        // As most users have it.
        command.env_remove("TMPDIR");
        // unsops gives kustomize this setting, so each side of a ratio gets it.
        command.env("GOGC", "400");
        if let Some(path) = self.stdin {
            command.stdin(File::open(self.sandbox.dir.join(path)).unwrap());
        }
        command
    }

    fn seconds(&self) -> f64 {
        let mut command = self.command(&[]);
        let start = Instant::now();
        assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{} failed", self.line);
        start.elapsed().as_secs_f64()
    }

    pub fn peak_bytes(&self) -> f64 {
        let own = std::env::current_exe().unwrap().display().to_string();
        let printed = self.command(&[own, WEIGH.to_owned()]).output().unwrap().stdout;
        String::from_utf8(printed).unwrap().trim().parse().unwrap()
    }
}

/// The median seconds of each job over `rounds`, after one round to warm up.
pub fn medians<const N: usize>(rounds: usize, jobs: [&Job<'_>; N]) -> [f64; N] {
    let samples: Vec<[f64; N]> = (0..=rounds).map(|_| jobs.map(Job::seconds)).skip(1).collect();
    std::array::from_fn(|job| {
        let mut times: Vec<f64> = samples.iter().map(|round| round[job]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

/// A process of its own does this, since the system keeps one peak for all of a process's children.
pub fn weigh(words: &[String]) {
    assert!(Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status().unwrap().success());
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    println!("{}", getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() * unit);
}
