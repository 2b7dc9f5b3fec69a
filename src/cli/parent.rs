//! Reads what the process that started this one is doing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::helm_flags::HelmFlags;
use super::kustomize_flags::KustomizeFlags;
use crate::commands::function::{HostBuild, Parent};
use crate::render::Kustomize;

/// How far up the search for kustomize goes.
const MAX_ANCESTORS: usize = 8;

/// A running process, as the system shows it.
struct Process {
    /// The arguments, without the program's name.
    arguments: Vec<OsString>,
    program: Option<PathBuf>,
    working_dir: Option<PathBuf>,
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
    let Some(parent) = rustix::process::getppid().and_then(|id| Process::read(id.as_raw_pid())) else {
        return Parent::default();
    };
    let arguments = parent.arguments.clone();
    // A config may name a script that starts unsops. kustomize has started that script in the function's own folder,
    // so the search ends at the first process that works elsewhere.
    let ancestors = std::iter::successors(Some(parent), |process| {
        Process::read(process.parent_id).filter(|_| process.working_dir.as_deref() == Some(working_dir))
    });
    Parent { build: ancestors.take(MAX_ANCESTORS).find_map(|process| process.build()), arguments }
}

impl Process {
    #[cfg(not(target_vendor = "apple"))]
    fn read(id: i32) -> Option<Self> {
        use std::os::unix::ffi::OsStringExt;

        let line = std::fs::read(format!("/proc/{id}/cmdline")).ok()?;
        let words = line.strip_suffix(&[0])?.split(|byte| *byte == 0).skip(1);
        let [program, working_dir] =
            ["exe", "cwd"].map(|link| std::fs::read_link(format!("/proc/{id}/{link}")).ok());
        let status = std::fs::read(format!("/proc/{id}/status")).ok()?;
        let parent_id = String::from_utf8_lossy(&status)
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())?;
        Some(Self {
            parent_id,
            arguments: words.map(|word| OsString::from_vec(word.to_vec())).collect(),
            program,
            working_dir,
        })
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
        Some(Self { arguments: process.cmd().get(1..)?.to_vec(), program, working_dir, parent_id })
    }

    /// The build that this process is running, if it is kustomize or kubectl and each of its flags is known.
    fn build(&self) -> Option<HostBuild> {
        let (program, working_dir) = (self.program.clone()?, self.working_dir.as_ref()?);
        // A program may have its version in its name, as Argo CD's `kustomize_5_4` has.
        let subcommand = match program.file_name()?.to_str()? {
            name if name.starts_with("kustomize") => "build",
            name if name.starts_with("kubectl") => "kustomize",
            _ => return None,
        };
        let words = self.arguments.iter().skip_while(|word| *word != subcommand);
        let BuildArguments { dir, flags: given, helm, .. } = BuildArguments::try_parse_from(words).ok()?;
        let mut flags = given.to_flags(&helm);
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
            keeps_order: given.keeps_order(),
        })
    }
}
