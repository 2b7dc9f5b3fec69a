//! Writes man pages from the text of `--help`.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::arguments::Arguments;
use crate::base::diagnostic::{Code, Diagnostic, Result};

pub fn write(folder: &Path) -> Result<()> {
    let mut unsops = Arguments::command().disable_help_subcommand(true);
    unsops.build();
    let mut commands = unsops.get_subcommands().chain([&unsops]);
    let written = fs::create_dir_all(folder)
        .and_then(|()| commands.try_for_each(|command| write_page(command.clone(), folder)));
    written.map_err(|error| {
        Diagnostic::error(Code::System, format!("the man pages cannot be written: {error}"))
            .file(folder.display().to_string())
            .fix("name a folder that this user may write to")
            .into()
    })
}

fn write_page(mut command: Command, folder: &Path) -> io::Result<()> {
    // Each closing paragraph of the help starts with a heading, and becomes a section.
    let mut closing = Roff::new();
    for line in command.get_after_help().map(ToString::to_string).unwrap_or_default().lines() {
        match line.strip_suffix(':') {
            Some(heading) => closing.control("SH", [heading.to_uppercase().as_str()]).control("nf", []),
            None => closing.text([roman(line)]),
        };
    }
    if !command.has_subcommands() {
        closing.control("SH", ["SEE ALSO"]).text([bold("unsops"), roman("(1)")]);
    }
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let page = Man::new(command.override_usage(usage).after_help(None::<&str>))
        .source(concat!("unsops ", env!("CARGO_PKG_VERSION")));
    let mut file = File::create(folder.join(page.get_filename()))?;
    page.render(&mut file)?;
    closing.to_writer(&mut file)
}
