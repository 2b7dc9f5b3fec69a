//! Describes the process that started the function. Hosts tell a function little, so their command line helps.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::render::{Flags, Kustomize};

/// The default stands for a parent of which nothing could be learnt.
#[derive(Default)]
pub struct Parent {
    /// The arguments, without the program's name.
    pub arguments: Vec<OsString>,
    pub build: Option<HostBuild>,
    pub render: Option<HostRender>,
}

/// The `kpt fn render` that has started the function, perhaps through a wrapper.
pub struct HostRender {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub working_dir: PathBuf,
    /// The host's environment. The function's own may hold more, such as the credentials that a wrapper gets for it.
    pub variables: Vec<(OsString, OsString)>,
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

impl FnCommand {
    pub fn of(arguments: &[OsString]) -> Option<Self> {
        match arguments.iter().skip_while(|word| *word != "fn").nth(1)?.to_str()? {
            "render" => Some(Self::Render),
            "eval" | "run" => Some(Self::Eval),
            _ => None,
        }
    }
}

impl Parent {
    pub(super) fn fn_command(&self) -> Option<FnCommand> {
        FnCommand::of(&self.arguments)
    }
}
