//! Writes man pages from the text of `--help`.

use std::fs;
use std::path::Path;

use clap::CommandFactory;

use super::arguments::Arguments;
use crate::base::diagnostic::{Code, Diagnostic, Result};

pub fn write(folder: &Path) -> Result<()> {
    let written =
        fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Arguments::command(), folder));
    written.map_err(|error| {
        Diagnostic::error(Code::System, format!("the man pages cannot be written: {error}"))
            .file(folder.display().to_string())
            .fix("name a folder that this user may write to")
            .into()
    })
}
