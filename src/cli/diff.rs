//! Defines the flags of `unsops diff`, and runs it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use clap::{Args, ValueEnum};

use super::front_end::{ClusterRequest, FrontEndFlags};
use super::kustomize_flags::KustomizeFlags;
use super::progress::show_rendering;
use super::streams::write_stdout;
use super::{DIFFERENT, DONE, REFUSED};
use crate::cluster::FrontEnd;
use crate::commands::{Context, Request, diff};
use crate::review::diff::{Diff, print};

#[derive(Debug, Args)]
#[command(mut_group("front_end", |group| group.conflicts_with("KustomizeFlags")))]
// The report is printed in any case.
#[command(mut_arg("keep_going", |flag| flag.hide(true)))]
pub struct DiffArguments {
    /// What `unsops build` takes, or else what `unsops flux` or `unsops argocd` takes; several give one report
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare with the newest commit that this revision and HEAD have in common
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    base: String,
    /// How to print the difference
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Exit with 3 if there is a difference, and never with 0 if there is a gap; builds unchanged parts too
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    kustomize: KustomizeFlags,
    #[command(flatten)]
    front_end: FrontEndFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// For people, in colour on a terminal
    Text,
    /// For a comment on a pull request
    Markdown,
    /// For programs
    Json,
}

impl DiffArguments {
    pub fn run(self, context: &Context) -> Result<u8> {
        let diff = match self.front_end.to_request(context)? {
            Some(ClusterRequest::Flux(request)) => self.compare(&request, context)?,
            Some(ClusterRequest::ArgoCd(request)) => self.compare(&request, context)?,
            None => self.compare(
                &Request::plain(self.front_end.render.to_options(&self.kustomize, context)),
                context,
            )?,
        };
        let output = match self.format {
            Format::Text => print::text(&diff, AutoStream::choice(&io::stdout()) != ColorChoice::Never),
            Format::Markdown => print::markdown(&diff),
            Format::Json => print::json(&diff),
        };
        write_stdout(output.as_bytes())?;

        let is_different = !diff.entries.is_empty();
        // With any gap, nobody can tell that there is no difference.
        let faults = if self.exit_code && !is_different {
            diff.faults_of_all_gaps()
        } else {
            diff.faults_of_touched_gaps()
        };
        let status = if self.exit_code && is_different { DIFFERENT } else { DONE };
        // The report has all messages. They go to stderr too, unless the same person would read them twice.
        if matches!(self.format, Format::Text) && io::stdout().is_terminal() {
            return Ok(if faults.is_empty() { status } else { REFUSED });
        }
        context.warnings.add(diff.warnings);
        Ok(faults.or_ok(status)?)
    }

    fn compare(&self, request: &Request<impl FrontEnd>, context: &Context) -> Result<Diff> {
        Ok(show_rendering(&context.progress, || {
            diff::run(request, &self.paths, &self.base, self.exit_code, context)
        })?)
    }
}
