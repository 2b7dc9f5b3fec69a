//! Runs the package's pipeline a second time with placeholders, to give `Encrypt` its twin.
//!
//! The second run is the host's own command, in the host's folder and environment, so it can do no more than the first.
//! Its result goes to stdout, never into the package. In that run `Decrypt` gives placeholders, and `Encrypt` hands its
//! input back over a channel and then fails, so that no later function runs.
//!
//! Both functions find the channel in their host's environment and not in their own. So neither a wrapper nor a Kptfile
//! can hide or forge it, and an `Encrypt` that knows enough to start a twin also knows when it is part of one.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::{io, thread};

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::secret::SecretBytes;
use crate::commands::function::parent::{HostRender, Parent};
use crate::process::{self, Channel, Supervisor};
use crate::sops::Decrypted;

const CHANNEL_VARIABLE: &str = "UNSOPS_INTERNAL_KPT_TWIN";
/// The first part of a message from `Decrypt`. The MAC of each file that it has opened follows.
const OPENED: &[u8] = b"opened";
/// The first part of a message from `Encrypt`. The root of its package and its items follow.
const ITEMS: &[u8] = b"items";
/// The reply to the `Encrypt` whose items were wanted. Any other gets an empty reply, and goes on.
const STOP: &[u8] = b"stop";

/// Returns the items that the twin's `Encrypt` is given, as a YAML list. `sources` are what the real run has opened.
pub fn render<'a>(
    root: &Path,
    sources: impl Iterator<Item = &'a Arc<Decrypted>>,
    parent: &Parent,
    supervisor: &Supervisor,
) -> Result<SecretBytes> {
    let Some(host) = &parent.render else {
        return no_twin("no `kpt fn render` was found among the parents of this process")
            .fix("run kpt itself, with unsops as an `exec` function")
            .refuse();
    };
    let folder = supervisor.temp_folder()?;
    let (channel, keep_open) = Channel::create(&folder)?;
    let mut command = supervisor.command(&host.program).map_err(cannot_run)?;
    command.args(arguments(host, root)).current_dir(&host.working_dir);
    command.env_clear().envs(host.variables.iter().cloned()).env(CHANNEL_VARIABLE, channel.path());
    let child = supervisor.spawn_piped(&mut command).map_err(cannot_run)?;

    let mut unopened: HashSet<&[u8]> = sources.flat_map(|source| macs(source)).collect();
    let mut items = None;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, move || {
            let _until_kpt_ends = keep_open;
            child.output(&[])
        })?;
        channel.serve(|message| match &message[..] {
            [name, package, list]
                if name.expose() == ITEMS && package.expose() == root.as_os_str().as_bytes() =>
            {
                items = Some(list.clone());
                vec![STOP.into()]
            }
            [name, macs @ ..] if name.expose() == OPENED => {
                for mac in macs {
                    unopened.remove(mac.expose());
                }
                Vec::new()
            }
            _ => Vec::new(),
        });
        Ok(())
    })
    .map_err(cannot_run)?;

    let Some(items) = items else {
        return no_twin("the pipeline fails with placeholders for the secrets")
            .fix("to see why, render with UNSOPS_REDACT=1 and `-o unwrap`")
            .refuse();
    };
    // A `Decrypt` that cannot see its host has given plaintext again, and then every secret would pass for public.
    if !unopened.is_empty() {
        return no_twin("`Decrypt` has not put placeholders into every encrypted file")
            .fix("run the same unsops for `Decrypt` and `Encrypt`, as an `exec` function")
            .refuse();
    }
    Ok(items)
}

/// The host's arguments, with `root` as the package and with no output to files. Of a repeated flag, kpt takes the last.
fn arguments(host: &HostRender, root: &Path) -> Vec<OsString> {
    let mut arguments = host.arguments.clone();
    let start = arguments.iter().position(|word| word == "render").map_or(0, |position| position + 1);
    // The host may be rendering a parent of this package, whose other subpackages need not run again.
    let mut names_package = false;
    for word in &mut arguments[start..] {
        if host.working_dir.join(&word).canonicalize().is_ok_and(|path| root.starts_with(path)) {
            *word = root.into();
            names_package = true;
        }
    }
    arguments.extend((!names_package).then(|| root.into()));
    let end_of_flags = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments.splice(end_of_flags..end_of_flags, ["--output=stdout".into(), "--results-dir=".into()]);
    arguments
}

/// The way back to the `Encrypt` that has started this function's host as its twin.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    channel: &'a Path,
}

impl<'a> Caller<'a> {
    /// Returns `None` in a real run.
    pub fn of(parent: &'a Parent) -> Option<Self> {
        let variables = &parent.render.as_ref()?.variables;
        let (_, channel) = variables.iter().find(|(name, _)| name == CHANNEL_VARIABLE)?;
        Some(Self { channel: Path::new(channel) })
    }

    pub fn report_opened<'s>(self, sources: impl Iterator<Item = &'s Arc<Decrypted>>) -> Result<()> {
        self.call([OPENED].into_iter().chain(sources.flat_map(|source| macs(source))))?;
        Ok(())
    }

    /// Hands over the items of the package at `root`, and stops the run. If that is only a subpackage of the
    /// caller's, the run goes on.
    pub fn offer_items(self, root: &Path, list: &str) -> Result<()> {
        let reply = self.call([ITEMS, root.as_os_str().as_bytes(), list.as_bytes()])?;
        if !reply.iter().any(|part| part.expose() == STOP) {
            return Ok(());
        }
        Diagnostic::error(Code::Redacted, "the render with placeholders ends here").fix("nothing").refuse()
    }

    fn call<'p>(self, parts: impl IntoIterator<Item = &'p [u8]>) -> Result<process::Message> {
        let message: process::Message = parts.into_iter().map(SecretBytes::from).collect();
        process::call(self.channel, &message).map_err(|error| {
            Diagnostic::error(Code::System, format!("the unsops that started kpt cannot be reached: {error}"))
                .fix(format!("if no such unsops is running, unset {CHANNEL_VARIABLE}"))
                .into()
        })
    }
}

fn macs(source: &Decrypted) -> impl Iterator<Item = &[u8]> {
    source.file().metadata().map(|metadata| metadata.mac.as_bytes())
}

fn no_twin(cause: &str) -> Diagnostic {
    Diagnostic::error(
        Code::Redacted,
        format!("all that the pipeline adds or changes counts as secret, because {cause}"),
    )
}

fn cannot_run(error: io::Error) -> Report {
    no_twin(&format!("kpt could not be run again: {error}")).fix("check that `kpt version` works").into()
}
