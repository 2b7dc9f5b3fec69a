//! Says how a command is to render a cluster.

use crate::cluster::{NamePattern, PlainBuild};
use crate::render::Options;

pub struct Request<F> {
    pub front_end: F,
    /// The units that `--name` asks for. An empty list stands for all.
    pub names: Vec<NamePattern>,
    /// The units whose gaps `--skip` accepts.
    pub skips: Vec<NamePattern>,
    /// Whether the units that did render are used, though there are gaps.
    pub keep_going: bool,
    /// Whether messages are shown whole, though they may hold plaintext.
    pub unmask: bool,
}

impl Request<PlainBuild> {
    pub fn plain(options: Options) -> Self {
        Self {
            names: Vec::new(),
            skips: Vec::new(),
            keep_going: false,
            unmask: options.unmask,
            front_end: PlainBuild(options),
        }
    }
}
