//! Runs kustomize once on a mirror.

use std::path::Path;
use std::sync::Arc;
use std::{io, thread};

use super::config::ListedConfigs;
use super::job::{Goal, Job};
use super::mirror::{self, Mirror, Plan, Schema};
use super::options::Kustomize;
use super::server::Server;
use super::small_schema;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::parallel;
use crate::kustomize::tree::EncryptedFiles;
use crate::process::{Channel, Child, KeepOpen, Message, Output};
use crate::sops::Decrypted;
use crate::yaml::Node;

/// A run of kustomize that has ended, well or badly.
pub struct Finished {
    pub output: Output,
    /// The files that kustomize and Helm were given in plaintext.
    pub opened: Vec<Arc<Decrypted>>,
    /// The resources that the goal asked for, if it asked for a transformer's input and the run came that far.
    pub captured: Option<Vec<Node>>,
    /// Each temporary path that kustomize may mention, and what the user knows it by.
    renames: Vec<(String, String)>,
}

impl Finished {
    pub fn has_reached(&self, goal: &Goal) -> bool {
        match goal {
            Goal::Output | Goal::OutputAfterLastStep => self.output.status.success(),
            Goal::InputOf(_) | Goal::InputOfLastStep => self.captured.is_some(),
        }
    }

    /// What kustomize said on stderr, with the user's paths in it. This may hold plaintext.
    pub fn message(&self) -> String {
        let said = String::from_utf8_lossy(self.output.stderr.expose().trim_ascii_end()).into_owned();
        self.renames.iter().fold(said, |said, (temporary, known)| said.replace(temporary, known))
    }
}

/// Runs kustomize on the job's tree, with `encrypted` decrypted and every other file as it is.
pub fn kustomize(job: &Job<'_>, encrypted: &EncryptedFiles, configs: &ListedConfigs) -> Result<Finished> {
    let kustomize = job.kustomize()?;
    if let Some(export) = job.tree.loader.export().filter(|_| job.tree.has_other_functions()) {
        export.write_deferred()?;
    }
    let build = |schema| build(job, &kustomize, schema, encrypted, configs);
    if small_schema::is_wanted_for(job.tree) && !job.abilities.lacks_known_schema(&kustomize) {
        // The probe takes half as long as a small build, and nearly always passes. So the build does not wait for it.
        let probe = || job.abilities.has_known_schema(&kustomize, job.supervisor);
        if let (finished, true) = parallel::join(|| build(Schema::Small), probe) {
            return finished;
        }
    }
    build(Schema::AsWritten)
}

fn build(
    job: &Job<'_>,
    kustomize: &Kustomize,
    schema: Schema,
    encrypted: &EncryptedFiles,
    configs: &ListedConfigs,
) -> Result<Finished> {
    let mirror = Mirror::new(job.supervisor)?;
    let plan = Plan::new(job, encrypted, mirror.tree(), schema)?;
    let mut server = Server::new(job, &mirror, plan, encrypted, job.opener_for(configs.mac()))?;
    let (channel, keep_open) = Channel::create(mirror.folder())?;
    // kustomize starts first, and waits at each pipe. So it does its own work while unsops decrypts the files.
    let child = start(job, kustomize, &mirror, &mirror.tree().path(&job.tree.top().folder), &channel)?;
    let ((), from_configs) = Report::both(server.decrypt_files(), configs.open(job.opener, job.options.mac))?;
    server.opened.extend(from_configs);

    let output = serve_until_exit(child, channel, keep_open, |request| server.answer(&request));
    let renames = server.renames();
    // If a step that kustomize asked for failed, the fault of that step says more than kustomize's message does.
    let Server { faults, opened, captured, .. } = server;
    faults.or_ok(Finished { output: output?, opened, captured, renames })
}

pub(super) fn start(
    job: &Job<'_>,
    kustomize: &Kustomize,
    mirror: &Mirror,
    target: &Path,
    channel: &Channel,
) -> Result<Child> {
    let cannot_start = |error| cannot_run(error).in_file(&kustomize.program.display().to_string());
    let mut command = job.supervisor.command(&kustomize.program).map_err(cannot_start)?;
    command.arg(kustomize.subcommand).arg(target).args(job.options.flags.arguments());
    // kustomize clones into this folder, which is writable and is cleaned up whatever happens.
    command.env("TMPDIR", mirror.folder().path());
    if job.environment.var("GOGC").is_none() {
        // Go's collector would compete with the threads that decrypt. This costs about a third more memory.
        command.env("GOGC", "400");
    }
    mirror::set_up_programs(job, mirror, channel.path(), &mut command)?;
    job.supervisor.spawn_piped(&mut command).map_err(cannot_start)
}

pub(super) fn serve_until_exit(
    child: Child,
    channel: Channel,
    keep_open: KeepOpen,
    answer: impl FnMut(Message) -> Message,
) -> Result<Output> {
    let output = thread::scope(|scope| {
        let waiter = thread::Builder::new().spawn_scoped(scope, move || {
            let _until_kustomize_ends = keep_open;
            child.output(&[])
        })?;
        channel.serve(answer);
        waiter.join().map_err(|_| io::ErrorKind::Other)?
    });
    output.map_err(cannot_run)
}

pub(super) fn cannot_run(error: io::Error) -> Report {
    Diagnostic::error(Code::System, format!("kustomize could not be run, or its output read: {error}"))
        .fix("check that `kustomize version` works, or render less at once")
        .into()
}
