//! Decrypts a command's inputs, serves them from memory, and points the command line at them.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::inputs::{File, Inputs, Mention};
use super::source::{Input, Use};
use crate::base::diagnostic::{Report, Result};
use crate::commands::context::Context;
use crate::helm::chart::{self, Probe};
use crate::helm::command_line::CommandLine;
use crate::helm::program::Helm;
use crate::kustomize::plaintext;
use crate::process::{ServedFiles, Supervisor};
use crate::secrecy::mask::Mask;
use crate::sops::{Decrypted, Mode, Opener};

/// A command line whose files can be read until this is dropped.
pub struct Served {
    pub line: CommandLine,
    pub opened: Vec<Arc<Decrypted>>,
    files: Vec<ServedFiles>,
    /// Each path that is served, and what messages call its file.
    names: Vec<(String, String)>,
}

impl Served {
    pub fn new(inputs: &Inputs, context: &Context) -> Result<Self> {
        let mut served =
            Self { line: inputs.line.clone(), opened: Vec::new(), files: Vec::new(), names: Vec::new() };
        let contents = served.open(inputs, context)?;
        let paths = served.serve(contents, &context.supervisor)?;
        // From the last to the first, so that the ranges of earlier mentions stay right.
        for Mention { word, range, syntax, file } in inputs.mentions.iter().rev() {
            served.line.words[*word]
                .value
                .splice(range.clone(), syntax.quote(paths[*file].as_os_str().as_bytes()));
        }
        if context.mode != Mode::Plaintext {
            served.line.skip_schema_validation();
        }
        // The chart comes last, since the values decide which of its files are needed. A named key opens it too.
        let cache = inputs.named_keys.values().next().unwrap_or(&context.cache);
        served.serve_chart(Opener { cache, ..context.opener(None) }, context)?;
        Ok(served)
    }

    /// Whether the command can read all of its inputs as they are.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The mask for what a reader of these files says on stderr.
    pub fn mask(&self) -> Mask {
        Mask::new(&self.opened, self.names.clone())
    }

    /// `message`, with each file's name in place of its temporary path.
    pub fn with_file_names(&self, message: &[u8]) -> String {
        let message = String::from_utf8_lossy(message).into_owned();
        self.names.iter().fold(message, |message, (path, name)| message.replace(path, name))
    }

    /// What the command is to read for each of the files.
    fn open(&mut self, inputs: &Inputs, context: &Context) -> Result<Vec<Input>> {
        let with_usual_keys = inputs.files.iter().filter(|file| file.key.is_none());
        context
            .opener(None)
            .fetch_keys(&with_usual_keys.filter_map(|file| file.encrypted.clone()).collect::<Vec<_>>());
        let (mut contents, mut faults) = (Vec::new(), Report::default());
        for file in &inputs.files {
            let mut content = file.input.content.clone();
            if let Some(encrypted) = &file.encrypted
                && let Some(source) = faults.collect(opener_for(file, inputs, context).open(encrypted))
            {
                content = if file.used_as == Use::HelmValues {
                    plaintext::helm_values(&source)
                } else {
                    source.bytes()
                };
                self.opened.push(source);
            }
            contents.push(Input { name: file.input.name.clone(), content });
        }
        faults.or_ok(contents)
    }

    fn serve_chart(&mut self, opener: Opener<'_>, context: &Context) -> Result<()> {
        let (line, Context { supervisor, loader, .. }) = (&self.line, context);
        let (Some(program), Some(position)) = (line.helm_program(), line.local_chart()) else {
            return Ok(());
        };
        let helm = Helm { program, supervisor };
        let path = line.words[position].path();
        if let Some(flags) = line.dependency_update() {
            chart::fetch_missing_dependencies(path, helm, &flags, loader)?;
        }
        let run_probe =
            |probe: &Probe<'_>| Helm::output_of_line(&line.for_probe(probe, position), supervisor);
        let Some(chart) = chart::decrypt(path, helm, loader, opener, &run_probe)? else { return Ok(()) };
        let paths =
            self.serve(vec![Input { name: loader.name(path), content: chart.archive }], supervisor)?;
        self.line.words[position].value = paths[0].as_os_str().as_bytes().to_vec();
        self.opened.extend(chart.opened);
        Ok(())
    }

    /// Returns the path of each of `inputs`.
    fn serve(&mut self, inputs: Vec<Input>, supervisor: &Supervisor) -> Result<Vec<PathBuf>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let names: Vec<String> = inputs.iter().map(|input| input.name.clone()).collect();
        let contents =
            inputs.into_iter().map(|input| (chart::file_name(&input.name).to_owned(), input.content));
        let files = ServedFiles::new(supervisor, contents.collect())?;
        let paths = files.paths().to_vec();
        self.names.extend(paths.iter().map(|path| path.display().to_string()).zip(names));
        self.files.push(files);
        Ok(paths)
    }
}

fn opener_for<'a>(file: &File, inputs: &'a Inputs, context: &'a Context) -> Opener<'a> {
    let cache = file.key.as_ref().and_then(|key| inputs.named_keys.get(key)).unwrap_or(&context.cache);
    // A twin differs only in what templates see. It needs its kubeconfig and its certificates as they are.
    let mode = if context.mode == Mode::Twin && file.used_as == Use::Unknown {
        Mode::Plaintext
    } else {
        context.mode
    };
    Opener { cache, mode, ..context.opener(None) }
}
