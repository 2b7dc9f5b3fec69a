//! Defines the flags of `unsops check`, and runs it.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, Error};

use super::findings::Format;
use super::front_end::{ClusterRequest, FrontEndFlags};
use super::progress::show_rendering;
use super::streams::{self, write_stderr, write_stdout};
use super::{DONE, REFUSED};
use crate::base::diagnostic::{self, Severity};
use crate::cluster::FrontEnd;
use crate::commands::check::{self, Checked, Findings, Request};
use crate::commands::{self, Context};
use crate::sops::Mode;

#[derive(Debug, Args)]
#[command(mut_group("RenderFlags", |group| group.requires("front_end")))]
pub struct CheckArguments {
    /// Folders or files, or `-` for rendered output on stdin; with --flux or --argocd, each is a cluster
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Use keys to verify every MAC as well
    #[arg(long)]
    verify: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Skip the files that match, written as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Report a recipient that was removed since this revision, if the data key is still the same
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    front_end: FrontEndFlags,
}

impl CheckArguments {
    pub fn run(self, context: &Context) -> Result<u8> {
        let Self { paths, verify, strict, exclude, since, format, front_end } = self;
        if verify && context.mode == Mode::Redacted {
            return Err(Error::raw(
                ErrorKind::ArgumentConflict,
                "`--verify` needs keys, and redaction reads none\n",
            )
            .into());
        }
        let request = Request { paths, excluded: exclude, verifies_macs: verify, since };
        let outcome = match front_end.to_request(context)? {
            Some(ClusterRequest::Flux(render)) => check_clusters(&request, &render, context),
            Some(ClusterRequest::ArgoCd(render)) => check_clusters(&request, &render, context),
            None if request.paths == [Path::new("-")] => check_stdin(),
            None => check::tree(&request, context).map(summarized),
        };
        let findings = outcome.unwrap_or_else(Findings::from);
        write_stdout(format.print(&findings, context).as_bytes())?;
        let fails = |severity| severity == Severity::Error || (strict && severity == Severity::Warning);
        Ok(if findings.severities().any(fails) { REFUSED } else { DONE })
    }
}

fn check_stdin() -> diagnostic::Result<Findings> {
    Ok(check::rendered(&streams::parse(&streams::read_stdin()?, "stdin")?).into())
}

fn check_clusters(
    request: &Request,
    render: &commands::Request<impl FrontEnd>,
    context: &Context,
) -> diagnostic::Result<Findings> {
    show_rendering(&context.progress, || check::clusters(request, render, context)).map(summarized)
}

fn summarized(Checked { findings, files, encrypted_files }: Checked) -> Findings {
    // Silence would leave a person in doubt whether anything was looked at.
    if io::stderr().is_terminal() && findings.severities().all(|severity| severity == Severity::Note) {
        let noun = if files == 1 { "file" } else { "files" };
        write_stderr(format_args!(
            "unsops: checked {files} {noun}, {encrypted_files} encrypted, and found no fault\n"
        ));
    }
    findings
}
