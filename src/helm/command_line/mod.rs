//! Splits a command line into flags and values: Helm's by Helm's own grammar, and any other by common custom.

pub mod lists;
mod render;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::sops::Syntax;

/// The flags whose values are lists or assignments. These are read in the same way for every program.
const LIST_FLAGS: &str = "values filename from-file set set-file set-json set-literal set-string";
/// Helm's other flags that take the next word as their value. Any flag that is in neither list stands alone.
const HELM_VALUE_FLAGS: &str = "api-versions burst-limit ca-file cert-file color colour content-cache description \
    history-max key-file keyring kube-apiserver kube-as-group kube-as-user kube-ca-file kube-context \
    kube-tls-server-name kube-token kube-version kubeconfig labels name-template namespace output output-dir password \
    post-renderer post-renderer-args qps registry-config repo repository-cache repository-config show-only timeout \
    username version";
const HELM_SHORT_VALUE_FLAGS: [(u8, &str); 6] = [
    (b'a', "api-versions"),
    (b'f', "values"),
    (b'l', "labels"),
    (b'n', "namespace"),
    (b'o', "output"),
    (b's', "show-only"),
];
/// Helm's own commands, with their aliases. Any other command is a plugin's.
const HELM_COMMANDS: &str = "completion create del delete dep dependencies dependency env fetch get help hist history \
    inspect install lint list ls package plugin pull push registry repo rollback search show status template test un \
    uninstall upgrade verify version";
/// The one plugin that is known to read values and charts as Helm does.
const DIFF_PLUGIN: &str = "diff";
/// Before the command, Helm takes the word after any other flag for that flag's value.
const HELM_GLOBAL_SWITCHES: [&str; 2] = ["debug", "kube-insecure-skip-tls-verify"];

#[derive(Clone)]
pub struct CommandLine {
    /// The program comes first.
    pub words: Vec<Word>,
    /// The position of the word that names Helm. It need not be the first, as in `timeout 60 helm`.
    pub helm: Option<usize>,
}

#[derive(Clone)]
pub struct Word {
    /// The flag that the value is attached to, as in `--values=` or `-if`.
    prefix: Vec<u8>,
    pub value: Vec<u8>,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Program,
    Positional,
    /// A flag with no value in this word. It has its long name, if that is known.
    Flag(String),
    /// The value of the flag with this long name.
    ValueOf(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grammar {
    Helm,
    Common,
}

impl CommandLine {
    pub fn parse(command: &[OsString]) -> Self {
        let helm = command.iter().position(|word| is_helm(word));
        let (before, from_helm) = command.split_at(helm.unwrap_or(command.len()));
        let mut words = parse_command(before, Grammar::Common);
        words.extend(parse_command(from_helm, Grammar::Helm));
        Self { words, helm }
    }

    pub fn texts(&self) -> Vec<OsString> {
        self.words.iter().map(Word::text).collect()
    }

    /// Helm's arguments, each with its position in the whole line.
    fn helm_words(&self) -> impl Iterator<Item = (usize, &Word)> {
        self.words.iter().enumerate().skip(self.helm.map_or(self.words.len(), |helm| helm + 1))
    }

    /// The words that may name files to decrypt. A plugin such as `helm secrets` wants its files as they are.
    pub fn words_to_decrypt(&self) -> &[Word] {
        match (self.helm, self.helm_command()) {
            (Some(helm), Some(command)) if !is_known_command(&self.words[command].value) => {
                &self.words[..helm]
            }
            _ => &self.words,
        }
    }

    /// The position of Helm's command, or of a plugin's name.
    fn helm_command(&self) -> Option<usize> {
        for (position, word) in self.helm_words().filter(|(_, word)| word.role == Role::Positional) {
            let follows_value_flag = matches!(&self.words[position - 1].role,
                Role::Flag(name) if !HELM_GLOBAL_SWITCHES.contains(&name.as_str()));
            if is_known_command(&word.value) || !follows_value_flag {
                return Some(position);
            }
        }
        None
    }

    pub fn helm_program(&self) -> Option<&OsStr> {
        Some(OsStr::from_bytes(&self.words[self.helm?].value))
    }

    /// Those of Helm's flags that `names` lists, each as one word.
    fn helm_flags(&self, names: &[&str]) -> Vec<OsString> {
        let mut flags = Vec::new();
        for (_, word) in self.helm_words() {
            match &word.role {
                Role::ValueOf(name) if names.contains(&name.as_str()) => {
                    flags.push(OsString::from_vec([b"--", name.as_bytes(), b"=", &word.value].concat()));
                }
                Role::Flag(name) if names.contains(&name.as_str()) && !Grammar::Helm.takes_value(name) => {
                    flags.push(word.text());
                }
                _ => {}
            }
        }
        flags
    }
}

impl Word {
    fn text(&self) -> OsString {
        OsString::from_vec([&self.prefix[..], &self.value].concat())
    }

    /// Whether this word has the short flag `letter`, alone or joined with others as in `-gf`.
    fn has_short_flag(&self, letter: u8) -> bool {
        !self.prefix.starts_with(b"--") && self.prefix.contains(&letter)
    }

    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.value))
    }
}

/// Whether `word` names Helm, as `helm`, `/opt/bin/helm3` and `helm-linux-amd64` do, and `helmfile` does not.
fn is_helm(word: &OsStr) -> bool {
    let (path, text) = (Path::new(word), word.as_bytes());
    let suffix = path.file_name().and_then(|name| name.to_str()?.strip_prefix("helm"));
    let has_helms_name = suffix.is_some_and(|suffix| !suffix.starts_with(char::is_alphabetic));
    let is_assignment = text.contains(&b'=');
    // A name without a folder is looked up on PATH, so what lies here under that name says nothing.
    let is_data = text.contains(&b'/') && which::which(path).is_err();
    has_helms_name && !is_assignment && !is_data && Syntax::of_name(&word.to_string_lossy()).is_none()
}

fn is_known_command(word: &[u8]) -> bool {
    HELM_COMMANDS.split(' ').chain([DIFF_PLUGIN]).any(|command| command.as_bytes() == word)
}

fn parse_command(command: &[OsString], grammar: Grammar) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut are_flags_over = false;
    for text in command.iter().map(|word| word.as_bytes()) {
        let (attached_at, role) = match words.last().map(|previous| &previous.role) {
            None => (0, Role::Program),
            Some(Role::Flag(name)) if grammar.takes_value(name) => (0, Role::ValueOf(name.clone())),
            _ if are_flags_over || text.len() < 2 || !text.starts_with(b"-") => (0, Role::Positional),
            _ => grammar.parse_flag(text),
        };
        are_flags_over |= grammar == Grammar::Helm && text == b"--" && matches!(role, Role::Flag(_));
        let (prefix, value) = text.split_at(attached_at);
        words.push(Word { prefix: prefix.to_vec(), value: value.to_vec(), role });
    }
    words
}

impl Grammar {
    fn takes_value(self, name: &str) -> bool {
        let is_in = |list: &str| list.split(' ').any(|flag| flag == name);
        is_in(LIST_FLAGS) || (self == Self::Helm && is_in(HELM_VALUE_FLAGS))
    }

    /// Returns where the value in the flag `text` starts, and the word's role.
    fn parse_flag(self, text: &[u8]) -> (usize, Role) {
        if let Some((at, name)) = self.short_value_flag(text) {
            return match text[at + 1..] {
                [] => (text.len(), Role::Flag(name.to_owned())),
                [b'=', _, ..] => (at + 2, Role::ValueOf(name.to_owned())),
                _ => (at + 1, Role::ValueOf(name.to_owned())),
            };
        }
        let name =
            |flag: &[u8]| String::from_utf8_lossy(flag.strip_prefix(b"--").unwrap_or(flag)).into_owned();
        match memchr::memchr(b'=', text) {
            Some(at) => (at + 1, Role::ValueOf(name(&text[..at]))),
            None => (text.len(), Role::Flag(name(text))),
        }
    }

    /// The position and long name of a short flag that takes a value. Helm lets it follow others, as in `-if`.
    fn short_value_flag(self, text: &[u8]) -> Option<(usize, &'static str)> {
        match self {
            Self::Common => text.starts_with(b"-f").then_some((1, "values")),
            Self::Helm => {
                let mut letters =
                    text.iter().enumerate().skip(1).take_while(|(_, byte)| byte.is_ascii_alphabetic());
                letters.find_map(|(at, letter)| {
                    let (_, name) = HELM_SHORT_VALUE_FLAGS.iter().find(|(short, _)| short == letter)?;
                    Some((at, *name))
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CommandLine {
        CommandLine::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn helm_has_joined_short_flags_and_an_end_of_flags() {
        let line =
            parse("timeout 9 helm3 upgrade -if a -gfb -f=c --values=d -n -f x --description -f y -- -f z");
        assert_eq!(line.helm_flags(&["values"]), ["--values=a", "--values=b", "--values=c", "--values=d"]);
        let positionals = line.helm_words().filter(|(_, word)| word.role == Role::Positional);
        assert_eq!(
            positionals.map(|(_, word)| word.text()).collect::<Vec<_>>(),
            ["upgrade", "x", "y", "-f", "z"]
        );
    }

    #[test]
    fn helm_is_known_by_its_name_alone() {
        assert_eq!(parse("env A=/opt/helm helm-linux-amd64 version").helm, Some(2));
        assert_eq!(parse("cat helm-values.yaml ./helm").helm, None);
    }

    #[test]
    fn only_a_plugins_words_are_left_alone() {
        for (command, count) in [
            ("helm secrets decrypt a", 0),
            ("env a helm --debug -n x secrets upgrade -f a", 2),
            ("helm --debug secrets template a", 0),
            ("helm --new value upgrade a", 5),
            ("helm diff upgrade a", 4),
        ] {
            assert_eq!(parse(command).words_to_decrypt().len(), count, "{command}");
        }
    }

    #[test]
    fn other_programs_have_no_joined_short_flags() {
        let line = parse("helmfile -config=a -n --values=b");
        let values: Vec<_> = line.words.iter().map(Word::path).collect();
        assert_eq!(values, ["helmfile", "a", "", "b"].map(Path::new));
        assert_eq!(line.helm, None);
    }
}
