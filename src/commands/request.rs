//! Says which cluster a command is to render.

use std::path::PathBuf;

use crate::cluster::{NamePattern, PlainBuild};
use crate::render::Options;

pub struct Request<F> {
    pub front_end: F,
    pub path: PathBuf,
    /// The units that `--name` asks for. An empty list stands for all.
    pub names: Vec<NamePattern>,
    /// Whether the units that did render are used, though others have failed.
    pub keep_going: bool,
    /// Whether messages are shown whole, though they may hold plaintext.
    pub unmask: bool,
}

impl Request<PlainBuild> {
    pub fn plain(path: PathBuf, options: Options) -> Self {
        Self {
            path,
            names: Vec::new(),
            keep_going: false,
            unmask: options.unmask,
            front_end: PlainBuild(options),
        }
    }
}
