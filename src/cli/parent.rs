//! Reads what the process that started this one is doing.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::helm_flags::HelmFlags;
use super::kustomize_flags::KustomizeFlags;
use crate::commands::function::{FnCommand, HostBuild, HostRender, Parent};
use crate::render::Kustomize;

/// How far up the search for kustomize or kpt goes.
const MAX_ANCESTORS: usize = 8;

/// A running process, as the system shows it.
struct Process {
    /// The arguments, without the program's name.
    arguments: Vec<OsString>,
    program: Option<PathBuf>,
    working_dir: Option<PathBuf>,
    /// Each is `NAME=VALUE`.
    variables: Option<Vec<OsString>>,
    parent_id: i32,
}

/// The words of `kustomize build`, from the subcommand on.
#[derive(Parser)]
#[command(args_override_self = true)]
struct BuildArguments {
    #[arg(default_value = ".")]
    dir: PathBuf,
    #[command(flatten)]
    flags: KustomizeFlags,
    #[command(flatten)]
    helm: HelmFlags,
    #[arg(long = "output", short = 'o')]
    _output: Option<PathBuf>,
}

pub fn read(working_dir: &Path) -> Parent {
    let mut parent = Parent::default();
    let first = rustix::process::getppid().and_then(|id| Process::read(id.as_raw_pid()));
    // A config may name a script that starts unsops. kustomize has started that script in the function's own folder,
    // so kustomize cannot be above a process that works elsewhere.
    let mut may_be_kustomize = true;
    let ancestors = std::iter::successors(first, |process| Process::read(process.parent_id));
    for (depth, process) in ancestors.take(MAX_ANCESTORS).enumerate() {
        if depth == 0 {
            parent.arguments.clone_from(&process.arguments);
        }
        if may_be_kustomize {
            parent.build = process.build();
            may_be_kustomize = process.working_dir.as_deref() == Some(working_dir);
        }
        if parent.build.is_some() || process.name().is_some_and(|name| name.starts_with("kpt")) {
            parent.render = process.render();
            break;
        }
    }
    parent
}

impl Process {
    #[cfg(not(target_vendor = "apple"))]
    fn read(id: i32) -> Option<Self> {
        fn words(path: String) -> Option<Vec<OsString>> {
            let bytes = std::fs::read(path).ok()?;
            let words = bytes.strip_suffix(&[0])?.split(|byte| *byte == 0);
            Some(words.map(|word| OsStr::from_bytes(word).to_owned()).collect())
        }

        let arguments = words(format!("/proc/{id}/cmdline"))?.split_off(1);
        let variables = words(format!("/proc/{id}/environ"));
        let [program, working_dir] =
            ["exe", "cwd"].map(|link| std::fs::read_link(format!("/proc/{id}/{link}")).ok());
        let status = std::fs::read(format!("/proc/{id}/status")).ok()?;
        let parent_id = String::from_utf8_lossy(&status)
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())?;
        Some(Self { arguments, program, working_dir, variables, parent_id })
    }

    #[cfg(target_vendor = "apple")]
    fn read(id: i32) -> Option<Self> {
        use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

        let (id, mut system) = (Pid::from_u32(id.try_into().ok()?), System::new());
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[id]),
            false,
            ProcessRefreshKind::everything(),
        );
        let process = system.process(id)?;
        let [program, working_dir] = [process.exe(), process.cwd()].map(|path| path.map(PathBuf::from));
        let parent_id = process.parent()?.as_u32().try_into().ok()?;
        let variables = Some(process.environ().to_vec());
        Some(Self { arguments: process.cmd().get(1..)?.to_vec(), program, working_dir, variables, parent_id })
    }

    fn name(&self) -> Option<&str> {
        self.program.as_ref()?.file_name()?.to_str()
    }

    /// The render that this process is running, if its command is `fn render`.
    fn render(self) -> Option<HostRender> {
        if FnCommand::of(&self.arguments) != Some(FnCommand::Render) {
            return None;
        }
        let mut variables = Vec::new();
        for variable in self.variables? {
            let mut parts = variable.as_bytes().splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
            variables.extend(parts.next().map(OsString::from).zip(parts.next().map(OsString::from)));
        }
        Some(HostRender {
            program: self.program?,
            working_dir: self.working_dir?,
            arguments: self.arguments,
            variables,
        })
    }

    /// The build that this process is running, if it is kustomize or kubectl and each of its flags is known.
    fn build(&self) -> Option<HostBuild> {
        let (program, working_dir) = (self.program.clone()?, self.working_dir.as_ref()?);
        // A program may have its version in its name, as Argo CD's `kustomize_5_4` has.
        let subcommand = match self.name()? {
            name if name.starts_with("kustomize") => "build",
            name if name.starts_with("kubectl") => "kustomize",
            _ => return None,
        };
        let words = self.arguments.iter().skip_while(|word| *word != subcommand);
        let BuildArguments { dir, flags: typed, helm, .. } = BuildArguments::try_parse_from(words).ok()?;
        let mut flags = typed.to_flags(&helm);
        // A bare name is looked for on PATH. Any other path starts at the host's folder, which is not the function's.
        if let Some(helm) = flags.helm_command.as_mut().filter(|helm| helm.as_encoded_bytes().contains(&b'/'))
        {
            *helm = working_dir.join(&helm).into();
        }
        let target = working_dir.join(&dir).canonicalize().unwrap_or(dir);
        let is_build = self.arguments.iter().any(|word| word == subcommand);
        is_build.then(|| HostBuild {
            kustomize: Kustomize { program, subcommand },
            flags,
            target,
            keeps_order: typed.keeps_order(),
        })
    }
}
