//! Defines the flags of `unsops trace`, and runs it.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::front_end::{ClusterRequest, FrontEndFlags};
use super::kustomize_flags::KustomizeFlags;
use super::progress::show_rendering;
use super::streams::{write_stderr, write_stdout};
use crate::cluster::FrontEnd;
use crate::commands::trace::{self, Question};
use crate::commands::{Context, Request};
use crate::review::trace::print;

#[derive(Debug, Args)]
#[command(mut_group("front_end", |group| group.conflicts_with("KustomizeFlags")))]
pub struct TraceArguments {
    /// What `unsops build` takes, or else what `unsops flux` or `unsops argocd` takes
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Follow one file or value exactly, also where it is hashed or cut; KEY is a field's path, or its last part
    #[arg(long, value_name = "FILE[:KEY]")]
    secret: Option<String>,
    /// List the encrypted files that nothing renders, and the values that nothing reads or mentions
    #[arg(long, conflicts_with_all = ["secret", "names"])]
    unused: bool,
    /// How to print the trace
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    kustomize: KustomizeFlags,
    #[command(flatten)]
    front_end: FrontEndFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// A tree, for people
    Text,
    /// For programs
    Json,
}

impl TraceArguments {
    pub fn run(self, context: &Context) -> Result<()> {
        match self.front_end.to_request(context)? {
            Some(ClusterRequest::Flux(request)) => self.trace(&request, context),
            Some(ClusterRequest::ArgoCd(request)) => self.trace(&request, context),
            None => self
                .trace(&Request::plain(self.front_end.render.to_options(&self.kustomize, context)), context),
        }
    }

    fn trace(&self, request: &Request<impl FrontEnd>, context: &Context) -> Result<()> {
        let question = match &self.secret {
            Some(text) => file_and_key(text),
            None if self.unused => Question::Unused,
            None => Question::Everything,
        };
        let (trace, faults) =
            show_rendering(&context.progress, || trace::run(request, &self.path, &question, context))?;
        let output = match self.format {
            Format::Text => print::text(&trace),
            Format::Json => print::json(&trace),
        };
        // Silence would leave a person in doubt whether anything was looked at.
        if output.is_empty() && io::stderr().is_terminal() {
            write_stderr(if self.unused {
                "unsops: nothing is unused\n"
            } else {
                "unsops: this render reads no encrypted file\n"
            });
        }
        write_stdout(output.as_bytes())?;
        Ok(faults.or_ok(())?)
    }
}

/// A file's name and a key may both hold a colon, so the first split that names a file counts.
fn file_and_key(text: &str) -> Question {
    let mut splits =
        text.match_indices(':').map(|(at, _)| (&text[..at], Some(&text[at + 1..]))).chain([(text, None)]);
    let (file, key) = splits
        .clone()
        .find(|(file, _)| Path::new(file).is_file())
        .or_else(|| splits.next())
        .unwrap_or_default();
    Question::Secret { file: file.into(), key: key.map(str::to_owned) }
}
