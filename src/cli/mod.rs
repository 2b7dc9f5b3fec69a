//! The edge of the program: arguments, variables, streams and exit status.

mod argocd;
mod argocd_plugin;
mod arguments;
mod check;
mod cluster;
mod diff;
mod findings;
mod flux;
mod front_end;
mod function;
mod helm_flags;
mod inner;
mod invocation;
mod kustomize_flags;
mod man;
mod merge;
mod output_flags;
mod parent;
mod progress;
mod render_flags;
mod settings;
mod streams;
mod trace;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};
use rustix::process::{Resource, Rlimit, setrlimit};
use signal_hook::consts::SIGINT;

use self::arguments::{Arguments, Command};
use self::invocation::{Invocation, Role};
use self::settings::GlobalFlags;
use self::streams::{write_stderr, write_stdout};
use crate::base::diagnostic::Report;
use crate::base::loader::Loader;
use crate::base::warnings::Warnings;
use crate::commands::install::Install;
use crate::commands::{self, Context, Request, build, exec};
use crate::process;
use crate::render::config;
use crate::sops::Mode;

const DONE: u8 = 0;
const REFUSED: u8 = 1;
const WRONG_USAGE: u8 = 2;
const DIFFERENT: u8 = 3;

/// Runs unsops with this process's arguments, environment and streams.
pub fn main() -> ExitCode {
    ExitCode::from(dispatch(&Invocation::read()).unwrap_or_else(|error| report(&error)))
}

fn keep_plaintext_out_of_crashes() {
    // Children inherit the limit, which matters since kustomize and Helm hold plaintext too.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // Linux ignores the limit when it pipes core dumps to a collector.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    // The usual message of a panic can quote the string that the panic was about.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        write_stderr(format_args!("unsops: error: panicked at {place}; this is a bug, please report it\n"));
    }));
}

/// Prints `error`, and returns the exit status for it.
fn report(error: &anyhow::Error) -> u8 {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        let _ = usage.print();
        return if usage.use_stderr() { WRONG_USAGE } else { DONE };
    }
    match error.downcast_ref::<Report>() {
        Some(faults) => write_stderr(faults),
        None => write_stderr(format_args!("unsops: error: {error:#}\n")),
    }
    REFUSED
}

fn dispatch(invocation: &Invocation) -> Result<u8> {
    let role = invocation.role();
    // The holder's `/proc/PID/fd` must stay open to the user's other processes.
    if !matches!(role, Role::Holder) {
        keep_plaintext_out_of_crashes();
    }
    // kustomize dies with the renderer that started it, and then nobody would answer this process or feed its pipes.
    if invocation.channel.is_some() && !matches!(role, Role::Holder) {
        process::die_with_parent(rustix::process::Signal::KILL);
    }
    match role {
        Role::Tether => {
            bail!("the program cannot be run: {}", process::become_program(invocation.arguments()))
        }
        Role::Holder => Ok(process::hold_files(std::io::stdout()).map(|()| DONE)?),
        Role::Helm => {
            let helm = exec::next_helm(&invocation.environment, &invocation.supervisor)?;
            run_exec(
                helm.into(),
                invocation.arguments(),
                exec::Caller::HelmLink,
                &GlobalFlags::from_variables()?,
                invocation,
            )
        }
        Role::Docker => bail!("a container function is not run unless you pass `--enable-alpha-plugins`"),
        Role::InnerGit(channel) => inner::git(channel, invocation).map(|()| DONE),
        Role::InnerHelm(channel) => inner::helm(channel, invocation).map(|()| DONE),
        Role::Plugin(config) => with_context(invocation, &GlobalFlags::from_variables()?, |context| {
            function::plugin(config, invocation, context).map(|()| DONE)
        }),
        // A function is started often and without arguments, and setting up the whole parser shows in its time.
        Role::Unsops if invocation.arguments().is_empty() => {
            run(None, &GlobalFlags::from_variables()?, invocation)
        }
        Role::Unsops => {
            let Arguments { command, global_flags } = Arguments::try_parse_from(&invocation.words)?;
            run(command, &global_flags, invocation)
        }
    }
}

fn run(command: Option<Command>, global_flags: &GlobalFlags, invocation: &Invocation) -> Result<u8> {
    match command {
        None if io::stdin().is_terminal() => {
            print(Arguments::command().render_help().to_string())?;
            Ok(WRONG_USAGE)
        }
        None => with_context(invocation, global_flags, |context| {
            function::stdin_to_stdout(invocation, context).map(|()| DONE)
        }),
        Some(Command::Build { dir, output, render, flags }) => {
            with_context(invocation, global_flags, |context| {
                let options = render.to_options(&flags, context);
                match output.folder(context.mode)? {
                    Some(out) => Ok(commands::cluster::write(&Request::plain(options), &dir, out, context)
                        .map(|()| DONE)?),
                    None => print(build::run(&dir, &options, context)?.expose()),
                }
            })
        }
        Some(Command::Diff(arguments)) => {
            with_context(invocation, global_flags, |context| arguments.run(context))
        }
        Some(Command::Flux(arguments)) => {
            with_context(invocation, global_flags, |context| arguments.run(context).map(|()| DONE))
        }
        Some(Command::Argocd(arguments)) => {
            with_context(invocation, global_flags, |context| arguments.run(context).map(|()| DONE))
        }
        Some(Command::Exec { program, arguments }) => {
            run_exec(program, &arguments, exec::Caller::Exec, global_flags, invocation)
        }
        Some(Command::Check(arguments)) => {
            with_context(invocation, global_flags, |context| arguments.run(context))
        }
        Some(Command::Trace(arguments)) => {
            with_context(invocation, global_flags, |context| arguments.run(context).map(|()| DONE))
        }
        Some(Command::Merge(arguments)) => {
            with_context(invocation, global_flags, |context| arguments.run(context).map(|()| DONE))
        }
        Some(Command::ArgocdPlugin) => {
            with_context(invocation, global_flags, |context| print(argocd_plugin::run(context)?.expose()))
        }
        Some(Command::Install { dir, ksops, with_kustomize, git }) => {
            let install = Install {
                program: invocation.supervisor.own_program()?,
                environment: &invocation.environment,
                ksops: ksops || invocation.program_name() == "ksops",
                with_kustomize,
            };
            print(match dir {
                Some(dir) => install.copy(&dir)?,
                None if git => install.add_to_git(&invocation.supervisor)?,
                None => install.link()?,
            })
        }
        Some(Command::Schema) => print(config::schema()),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "unsops", &mut script);
            print(script)
        }
        Some(Command::Man { dir }) => Ok(man::write(&dir).map(|()| DONE)?),
    }
}

fn print(output: impl AsRef<[u8]>) -> Result<u8> {
    write_stdout(output.as_ref()).map(|()| DONE)
}

/// Runs a job, and then shows its warnings, whether the job worked or not.
fn with_context<T>(
    invocation: &Invocation,
    global_flags: &GlobalFlags,
    job: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let Invocation { environment, supervisor, .. } = invocation;
    let settings = global_flags.settings(environment)?;
    let loader = Loader::new(invocation::working_dir()?, environment.path("UNSOPS_ROOT").as_deref())?;
    let mode = if settings.redact { Mode::Redacted } else { Mode::Plaintext };
    let mut context = Context::new(environment.clone(), supervisor.clone(), loader, mode, settings.mac);
    if settings.verbose {
        context.warnings = Warnings::verbose();
    }
    let outcome = progress::show_decryption(&context.cache.progress, || job(&context));
    write_stderr(context.warnings.report());
    outcome
}

/// Decrypts first and shows the warnings, and only then starts the command, which may run for long.
fn run_exec(
    program: OsString,
    arguments: &[OsString],
    caller: exec::Caller,
    global_flags: &GlobalFlags,
    invocation: &Invocation,
) -> Result<u8> {
    let words = [&[program], arguments].concat();
    let prepared =
        with_context(invocation, global_flags, |context| Ok(exec::prepare(&words, caller, context)?))?;
    let status = prepared.run(&invocation.supervisor)?;
    if status.signal() == Some(SIGINT) {
        // After Ctrl-C, a shell stops its script only if the program has died of the signal.
        signal_hook::low_level::emulate_default_handler(SIGINT)?;
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(REFUSED))
}
