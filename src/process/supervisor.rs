//! Tracks the children and temporary folders of the whole process, so that a signal leaves none behind.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::Signals;

use super::signals::{self, Witness};
use crate::base::environment::Environment;
use crate::base::parallel::lock;

/// What happens to a child when unsops gets a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnSignal {
    /// The child is stopped, and unsops cleans up and dies of the signal.
    Stop,
    /// The child gets the signal and decides. It may have work to undo, and may need its files for that.
    Forward,
}

/// A handle to the one supervisor, which `cli` makes. Clones share their state.
#[derive(Clone, Debug)]
pub struct Supervisor(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    environment: Environment,
    own_program: Option<PathBuf>,
    supervised: Mutex<Supervised>,
    /// Changes to a folder hold this for reading. The clean-up after a signal holds it for writing until the
    /// process dies, so that no thread can add a file to a folder while it is being removed.
    running: RwLock<()>,
    signal_thread: OnceLock<Result<(), io::ErrorKind>>,
}

#[derive(Debug, Default)]
pub(super) struct Supervised {
    pub children: HashMap<Pid, OnSignal>,
    pub folders: HashSet<PathBuf>,
    /// Runs beside a child that has [`OnSignal::Forward`].
    pub witness: Option<Witness>,
}

impl Supervisor {
    /// `own_program` is the path of the running unsops, if the system can tell it.
    pub fn new(environment: Environment, own_program: Option<PathBuf>) -> Self {
        Self(Arc::new(Shared { environment, own_program, ..Shared::default() }))
    }

    pub fn own_program(&self) -> io::Result<&Path> {
        self.0.own_program.as_deref().ok_or_else(|| io::Error::other("this program cannot find itself"))
    }

    pub(super) fn environment(&self) -> &Environment {
        &self.0.environment
    }

    /// Locks the list of children and folders.
    pub(super) fn supervised(&self) -> MutexGuard<'_, Supervised> {
        lock(&self.0.supervised)
    }

    /// Runs `work`, and lets a signal end the process only afterwards.
    pub fn without_interruption<T>(&self, work: impl FnOnce() -> T) -> T {
        // If no signal can be caught, the work is still worth doing.
        let _ = self.watch_signals();
        let _running = self.delay_clean_up();
        work()
    }

    /// Holds off the clean-up after a signal for as long as the guard lives.
    pub(super) fn delay_clean_up(&self) -> RwLockReadGuard<'_, ()> {
        self.0.running.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts the signal thread if it is not running yet. A run with no child and no folder never needs it.
    pub(super) fn watch_signals(&self) -> io::Result<()> {
        let start = || {
            let mut signals = Signals::new(signals::to_catch())?;
            let supervisor = self.clone();
            thread::Builder::new()
                .spawn(move || signals.forever().for_each(|signal| supervisor.handle(signal)))
        };
        let started = self.0.signal_thread.get_or_init(|| start().map(drop).map_err(|error| error.kind()));
        started.map_err(io::Error::from)
    }

    fn handle(&self, signal: i32) {
        let _stopping = self.0.running.write();
        let mut supervised = self.supervised();
        let deciding = supervised.children.iter().find(|(_, on_signal)| **on_signal == OnSignal::Forward);
        if let (Some((&child, _)), Some(signal)) = (deciding, Signal::from_named_raw(signal)) {
            let witness = std::mem::replace(&mut supervised.witness, Witness::start());
            if !witness.is_some_and(|witness| witness.end_and_check(signal.as_raw())) {
                let _ = kill_process(child, signal);
            }
            return;
        }
        for &child in supervised.children.keys() {
            // A shell starts background jobs with SIGINT ignored, so the signal that arrived might not stop it.
            let _ = kill_process(child, Signal::TERM);
        }
        for folder in &supervised.folders {
            let _ = fs::remove_dir_all(folder);
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}
