//! Describes the process that started the function. Hosts tell a function little, so their command line helps.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::render::{Flags, Kustomize};

/// The default stands for a parent of which nothing could be learnt.
#[derive(Debug, Default)]
pub struct Parent {
    /// The arguments, without the program's name.
    pub arguments: Vec<OsString>,
    pub build: Option<HostBuild>,
}

/// The `kustomize build` or `kubectl kustomize` that has started the function, perhaps through a wrapper.
#[derive(Debug)]
pub struct HostBuild {
    pub kustomize: Kustomize,
    pub flags: Flags,
    /// The real path of the folder that it builds, or the address of a remote one.
    pub target: PathBuf,
    /// Whether its flags switch the sorting of the output off.
    pub keeps_order: bool,
}

/// The commands of kpt and kustomize that run a function on a package.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FnCommand {
    /// `kpt fn render`.
    Render,
    /// `kpt fn eval`, or `kustomize fn run`.
    Eval,
}

impl Parent {
    pub(super) fn fn_command(&self) -> Option<FnCommand> {
        match self.arguments.iter().skip_while(|word| *word != "fn").nth(1)?.to_str()? {
            "render" => Some(FnCommand::Render),
            "eval" | "run" => Some(FnCommand::Eval),
            _ => None,
        }
    }
}
