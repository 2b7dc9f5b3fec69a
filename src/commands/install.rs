//! `unsops install`: makes this program a plugin of kustomize or a merge driver of git, or copies it for a container.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::environment::Environment;
use crate::base::text::shell_word;
use crate::git::merge;
use crate::process::Supervisor;
use crate::render::{DECRYPT_PLUGIN, KSOPS_PLUGIN, plugin_home};

pub struct Install<'a> {
    /// The path of the running program.
    pub program: &'a Path,
    pub environment: &'a Environment,
    /// Whether unsops is to stand in for KSOPS too.
    pub ksops: bool,
    pub with_kustomize: bool,
}

impl Install<'_> {
    /// Links the program as a plugin, and returns a report of what was done.
    pub fn link(&self) -> Result<String> {
        let home = plugin_home(self.environment)
            .context("there is no plugin folder; set HOME or KUSTOMIZE_PLUGIN_HOME")?;
        let program = self.program.canonicalize().context("this program cannot find itself")?;
        let mut report = link_plugin(&program, &home.join(DECRYPT_PLUGIN))?;
        if self.ksops {
            report += &link_plugin(&program, &home.join(KSOPS_PLUGIN))?;
            report += &format!(
                "for configs with `path: ksops`, also link {} as `ksops` on your PATH\n",
                program.display()
            );
        }
        Ok(report)
    }

    /// Copies the program into `folder`, for an init container that has no shell. Returns a report of what was done.
    pub fn copy(&self, folder: &Path) -> Result<String> {
        let mut copies = vec![(self.program.to_owned(), "unsops")];
        if self.ksops {
            copies.push((self.program.to_owned(), "ksops"));
        }
        if self.with_kustomize {
            let kustomize = self
                .kustomize()
                .context("`--with-kustomize` needs `kustomize` on PATH or beside this program")?;
            copies.push((kustomize, "kustomize"));
        }
        let mut report = String::new();
        for (source, name) in copies {
            let target = folder.join(name);
            replace(&target, |new| {
                fs::copy(&source, new)?;
                fs::set_permissions(new, Permissions::from_mode(0o755))
            })?;
            report += &format!("copied {}\n", target.display());
        }
        Ok(report)
    }

    /// Makes the program a merge driver of the clone that the working folder is in. Returns a report of what was done.
    pub fn add_to_git(&self, supervisor: &Supervisor) -> Result<String> {
        let program = self.program.canonicalize().context("this program cannot find itself")?;
        // The bare name goes on working after an upgrade has moved the program.
        let is_on_path = self
            .environment
            .programs("unsops")
            .next()
            .is_some_and(|found| found.canonicalize().is_ok_and(|found| found == program));
        let word = if is_on_path { "unsops".to_owned() } else { shell_word(&program.to_string_lossy()) };
        merge::set_up_driver(&word, Path::new("."), supervisor)?;
        Ok(format!(
            "# This clone now has the merge driver. Add this line to .gitattributes, with a pattern for your encrypted files:\n\
             *.sops.* merge={}\n",
            merge::DRIVER
        ))
    }

    fn kustomize(&self) -> Option<PathBuf> {
        let beside = Some(self.program.with_file_name("kustomize")).filter(|path| path.is_file());
        self.environment.programs("kustomize").next().or(beside)
    }
}

fn link_plugin(program: &Path, link: &Path) -> Result<String> {
    let mut report = String::new();
    if link.is_file() && !link.is_symlink() {
        if link.canonicalize().is_ok_and(|there| there == program) {
            return Ok(report);
        }
        // A real file there is the user's KSOPS, and the way back to it should stay open.
        let backup = link.with_extension("bak");
        fs::rename(link, &backup).with_context(|| format!("{} cannot be moved aside", link.display()))?;
        report += &format!("kept the earlier program as {}\n", backup.display());
    }
    replace(link, |new| symlink(program, new))?;
    Ok(report + &format!("linked {}\n", link.display()))
}

/// Makes the new file beside `target` and renames it, so that a program which is running is not written over.
fn replace(target: &Path, make: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<()> {
    let new = target.with_extension(format!("new-{}", std::process::id()));
    let outcome = fs::create_dir_all(target.parent().unwrap_or(target))
        .and_then(|()| make(&new))
        .and_then(|()| fs::rename(&new, target));
    outcome.with_context(|| format!("{} cannot be written", target.display()))
}
