//! Defines the arguments of `unsops merge`, and runs it.

use std::path::PathBuf;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, Error, ValueEnum};

use crate::commands::{Context, merge};
use crate::git::merge::Markers;
use crate::sops::merge::{Side, Versions};

#[derive(Debug, Args)]
pub struct MergeArguments {
    /// A file that has a conflict; git itself passes BASE OURS THEIRS PATH
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take this side where both have changed one key, or the recipients
    #[arg(long, value_enum, value_name = "SIDE")]
    take: Option<Take>,
    #[arg(long, hide = true)]
    marker_size: Option<u16>,
    #[arg(long, hide = true, num_args = 3, allow_hyphen_values = true)]
    labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Take {
    Ours,
    Theirs,
    #[value(hide = true)]
    Neither,
}

impl MergeArguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let choice = self.take.map(|take| match take {
            Take::Ours => Side::Ours,
            Take::Theirs => Side::Theirs,
            Take::Neither => Side::Neither,
        });
        // An older git passes its placeholders on as they are.
        let labels = <[String; 3]>::try_from(self.labels).ok().filter(|labels| labels[0] != "%X");
        match &self.files[..] {
            [path] => Ok(merge::from_index(path, choice, context)?),
            [base, ours, theirs, path @ ..] if path.len() < 2 => {
                let (files, markers) = (
                    Versions { base, ours, theirs }.map(Clone::clone),
                    Markers { size: self.marker_size, labels },
                );
                Ok(merge::as_driver(&files, path.first().unwrap_or(ours), choice, &markers, context)?)
            }
            _ => Err(Error::raw(ErrorKind::WrongNumberOfValues, "name one file, or BASE OURS THEIRS PATH\n")
                .into()),
        }
    }
}
