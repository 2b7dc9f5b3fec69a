//! Finds the files that a command line names, decrypts them, and points the command line at the plaintext.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::boundary::Boundary;
use super::scheme::{self, KeyFile};
use super::source::{self, Input, Use};
use crate::base::diagnostic::{Report, Result};
use crate::commands::context::Context;
use crate::helm::chart::DecryptedChart;
use crate::helm::command_line::lists::Syntax;
use crate::helm::command_line::{CommandLine, Role, Word};
use crate::kustomize::plaintext;
use crate::process::{ServedFiles, Supervisor};
use crate::secrecy::mask::Mask;
use crate::sops::keys::Keyring;
use crate::sops::{DecryptCache, Decrypted, EncryptedFile, Opener};

/// The files that the command cannot read as they are.
#[derive(Default)]
pub struct Inputs {
    files: Vec<Input>,
    /// In the order of the command line.
    mentions: Vec<Mention>,
    opened: Vec<Arc<Decrypted>>,
    /// Holds a key that an address names, if any does. It opens the chart too.
    pub named_key: Option<DecryptCache>,
}

/// A place in the command line that names one of the files.
struct Mention {
    word: usize,
    range: Range<usize>,
    syntax: Syntax,
    file: usize,
}

/// A file that has been read, and is still to be decrypted with the key that its address names, if any.
struct Pending {
    file: usize,
    encrypted: Arc<EncryptedFile>,
    used_as: Use,
}

impl Inputs {
    /// Addresses must stay inside `boundary`, if there is one.
    pub fn read(line: &CommandLine, boundary: Option<&Boundary>, context: &Context) -> Result<Self> {
        let (mut inputs, mut faults) = (Self::default(), Report::default());
        let mut pending: BTreeMap<Option<KeyFile>, Vec<Pending>> = BTreeMap::new();
        let mut known: HashMap<(Vec<u8>, Use, bool), Option<usize>> = HashMap::new();
        for (position, word) in line.words_to_decrypt().iter().enumerate() {
            let is_helms = line.helm.is_some_and(|helm| helm < position);
            let Some((syntax, used_as)) = (if is_helms { helm_use(word) } else { common_use(word) }) else {
                continue;
            };
            let items = syntax.items(&word.value);
            // Argo CD checks no part of a value that starts like a URL, as in `secrets://a.yaml,../../key`.
            let boundary = boundary.filter(|_| items.iter().any(|item| scheme::is_url(&item.path)));
            for item in items {
                let file = *known.entry((item.path, used_as, boundary.is_some())).or_insert_with_key(
                    |(path, ..)| {
                        let (input, key) =
                            faults.collect(source::read(path, used_as, boundary, context))??;
                        let file = inputs.files.len();
                        if let Some(encrypted) =
                            faults.collect(EncryptedFile::parse(&input.name, input.content.expose()))?
                        {
                            pending.entry(key).or_default().push(Pending {
                                file,
                                encrypted: encrypted.into(),
                                used_as,
                            });
                        }
                        inputs.files.push(input);
                        Some(file)
                    },
                );
                if let Some(file) = file {
                    inputs.mentions.push(Mention { word: position, range: item.range, syntax, file });
                }
            }
        }
        for (key, files) in pending {
            faults.collect(inputs.decrypt(&files, key, context));
        }
        faults.or_ok(inputs)
    }

    fn decrypt(&mut self, files: &[Pending], key: Option<KeyFile>, context: &Context) -> Result<()> {
        let own_cache = key.map(|KeyFile { variable, path }| {
            DecryptCache::new(Keyring::new(&context.environment.with(variable, path), &context.supervisor))
        });
        let opener = Opener { cache: own_cache.as_ref().unwrap_or(&context.cache), ..context.opener(None) };
        let encrypted: Vec<_> = files.iter().map(|pending| Arc::clone(&pending.encrypted)).collect();
        for (pending, source) in files.iter().zip(opener.open_all(&encrypted)?) {
            self.files[pending.file].content = match pending.used_as {
                Use::HelmValues => plaintext::helm_values(&source),
                Use::HelmFile | Use::Unknown => source.bytes(),
            };
            self.opened.push(source);
        }
        self.named_key = self.named_key.take().or(own_cache);
        Ok(())
    }

    /// The chart that `word`, at `position` in the command line, names.
    pub fn of_chart(position: usize, word: &Word, name: String, chart: DecryptedChart) -> Self {
        Self {
            files: vec![Input { name, content: chart.archive }],
            mentions: vec![Mention {
                word: position,
                range: 0..word.value.len(),
                syntax: Syntax::Single,
                file: 0,
            }],
            opened: chart.opened,
            named_key: None,
        }
    }

    /// Gives each file a path, which lasts as long as `served`, and writes those paths into `line`.
    pub fn serve(self, line: &mut CommandLine, served: &mut Served, supervisor: &Supervisor) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        served.names.extend(self.files.iter().map(|input| input.name.clone()));
        let file_name = |name: &str| OsString::from(Path::new(name).file_name().unwrap_or("chart".as_ref()));
        let files = self.files.into_iter().map(|input| (file_name(&input.name), input.content));
        let files = ServedFiles::new(supervisor, files.collect())?;
        // From the last to the first, so that the ranges of earlier mentions stay right.
        for Mention { word, range, syntax, file } in self.mentions.into_iter().rev() {
            line.words[word].value.splice(range, syntax.quote(files.paths()[file].as_os_str().as_bytes()));
        }
        served.files.push(files);
        served.opened.extend(self.opened);
        Ok(())
    }
}

/// The files that the command is given, which can be read until this is dropped.
#[derive(Default)]
pub struct Served {
    files: Vec<ServedFiles>,
    names: Vec<String>,
    opened: Vec<Arc<Decrypted>>,
}

impl Served {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The mask for what a reader of these files says on stderr.
    pub fn mask(&self) -> Mask {
        let paths = self.files.iter().flat_map(ServedFiles::paths).map(|path| path.display().to_string());
        Mask::new(&self.opened, paths.zip(self.names.iter().cloned()).collect(), self.names.clone())
    }
}

/// How a word of Helm's holds paths, if it can hold any.
fn helm_use(word: &Word) -> Option<(Syntax, Use)> {
    match &word.role {
        Role::ValueOf(flag) if flag == "values" => Some((Syntax::Csv, Use::HelmValues)),
        Role::ValueOf(flag) if flag == "set-file" => Some((Syntax::Assignments, Use::HelmFile)),
        _ => common_use(word),
    }
}

/// How a word of any program's holds paths, if it can hold any.
fn common_use(word: &Word) -> Option<(Syntax, Use)> {
    let syntax = match &word.role {
        Role::Program | Role::Flag(_) => return None,
        Role::Positional => Syntax::Single,
        Role::ValueOf(flag) => match flag.as_str() {
            "set" | "set-json" | "set-literal" | "set-string" => return None,
            "values" | "filename" if !word.path().exists() => Syntax::Csv,
            "set-file" | "from-file" if !word.path().exists() => Syntax::Assignments,
            _ => Syntax::Single,
        },
    };
    Some((syntax, Use::Unknown))
}
