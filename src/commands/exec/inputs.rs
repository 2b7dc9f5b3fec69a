//! Finds and reads the files that a command line names, as far as the command cannot read them as they are.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::boundary::Boundary;
use super::source::{self, Input, Use};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::commands::context::Context;
use crate::helm::address::{self, KeyFile};
use crate::helm::command_line::lists::Syntax;
use crate::helm::command_line::{CommandLine, Role, Word};
use crate::sops::keys::Keyring;
use crate::sops::{DecryptCache, EncryptedFile};

pub struct Inputs {
    pub line: CommandLine,
    pub files: Vec<File>,
    /// In the order of the command line.
    pub mentions: Vec<Mention>,
    /// For each key that an address names, the cache that opens files with it.
    pub named_keys: BTreeMap<KeyFile, DecryptCache>,
}

pub struct File {
    pub input: Input,
    /// `None` for a plain file.
    pub encrypted: Option<Arc<EncryptedFile>>,
    pub used_as: Use,
    pub key: Option<KeyFile>,
}

/// A place in the command line that names one of the files.
pub struct Mention {
    pub word: usize,
    pub range: Range<usize>,
    pub syntax: Syntax,
    pub file: usize,
}

/// What a word asks for. Equal requests share one file, since a stream can be read only once.
#[derive(PartialEq, Eq, Hash)]
struct Request {
    text: Vec<u8>,
    used_as: Use,
    /// Whether the file must lie inside the boundary.
    is_confined: bool,
}

impl Inputs {
    /// Addresses must stay inside `boundary`, if there is one.
    pub fn read(line: CommandLine, boundary: Option<&Boundary>, context: &Context) -> Result<Self> {
        let mut inputs = Self { line, files: Vec::new(), mentions: Vec::new(), named_keys: BTreeMap::new() };
        let mut faults = Report::default();
        let mut known: HashMap<Request, Option<usize>> = HashMap::new();
        for position in 0..inputs.line.words_to_decrypt().len() {
            let word = &inputs.line.words[position];
            let is_helms = inputs.line.helm.is_some_and(|helm| helm < position);
            let Some((syntax, used_as)) = (if is_helms { helm_use(word) } else { common_use(word) }) else {
                continue;
            };
            let Some(items) = syntax.items(&word.value) else {
                let cause = "the value of `--set-file` cannot be read";
                faults.add(Diagnostic::error(Code::Syntax, cause).fix("write it as `KEY=FILE`"));
                continue;
            };
            // Argo CD checks no part of a value that starts like a URL, as in `secrets://a.yaml,../../key`.
            let is_confined =
                boundary.is_some() && items.iter().any(|item| address::may_pass_for_url(&item.text));
            for item in items {
                let request = Request { text: item.text, used_as, is_confined };
                let file = known.entry(request).or_insert_with_key(|request| {
                    faults.collect(inputs.add(request, boundary, context)).flatten()
                });
                if let Some(file) = *file {
                    inputs.mentions.push(Mention { word: position, range: item.range, syntax, file });
                }
            }
        }
        faults.or_ok(inputs)
    }

    /// Reads a file, and returns its position among the files. Returns `None` if the command can read it by itself.
    fn add(
        &mut self,
        request: &Request,
        boundary: Option<&Boundary>,
        context: &Context,
    ) -> Result<Option<usize>> {
        let boundary = boundary.filter(|_| request.is_confined);
        let Some((input, key)) = source::read(&request.text, request.used_as, boundary, context)? else {
            return Ok(None);
        };
        let encrypted = EncryptedFile::parse(&input.name, input.content.expose())?.map(Arc::new);
        if let Some(key) =
            key.as_ref().filter(|key| encrypted.is_some() && !self.named_keys.contains_key(key))
        {
            let keyring =
                Keyring::new(&context.environment.with(key.variable, key.path.clone()), &context.supervisor);
            self.named_keys.insert(key.clone(), DecryptCache::new(keyring));
        }
        self.files.push(File { input, encrypted, used_as: request.used_as, key });
        Ok(Some(self.files.len() - 1))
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
            "set-file" if Syntax::Assignments.items(&word.value).is_some() => Syntax::Assignments,
            "from-file" if !word.path().exists() => Syntax::OptionalKeys,
            _ => Syntax::Single,
        },
    };
    Some((syntax, Use::Unknown))
}
