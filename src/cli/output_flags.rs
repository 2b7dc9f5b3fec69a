//! Defines the flags by which `build`, `flux` and `argocd` write a folder.

use std::path::PathBuf;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, Error};

use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::sops::Mode;

#[derive(Debug, Args)]
pub struct OutputFlags {
    /// Encrypt each secret in the output again, by the creation rules of .sops.yaml
    #[arg(long, requires = "output")]
    encrypt: bool,
    /// Write one file for each resource into this folder; needs --encrypt or --redact
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl OutputFlags {
    /// The folder to write, or `None` for stdout.
    pub fn folder(&self, mode: Mode) -> Result<Option<&PathBuf>> {
        match (&self.output, self.encrypt, mode) {
            (Some(_), false, Mode::Plaintext) => {
                let cause = "`-o` (`--output`) would write plaintext to disk, which unsops never does";
                let fix = "add `--encrypt` or `--redact`, or pipe the output on; \
                           to put it in a file is your own choice, so redirect it with `>`";
                Err(Report::from(Diagnostic::error(Code::Unsupported, cause).fix(fix)).into())
            }
            (_, true, Mode::Redacted) => Err(Error::raw(
                ErrorKind::ArgumentConflict,
                "`--encrypt` needs keys, and redaction reads none\n",
            )
            .into()),
            (output, ..) => Ok(output.as_ref()),
        }
    }
}
