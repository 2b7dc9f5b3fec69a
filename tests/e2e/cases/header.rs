//! Parses the part of a case before its first file. A slip there must not turn a check off unnoticed.

use regex::Regex;

tests! {
    prose_and_directives_are_told_apart: [],
    a_misspelt_directive_is_refused: [],
    an_unknown_way_is_refused: [],
    a_malformed_expectation_is_refused: [],
    a_second_value_for_a_single_directive_is_refused: [],
}

const SINGLE_DIRECTIVES: [&str; 6] = ["build", "flags", "env", "expect", "ways", "secret-key"];
const REPEATABLE_DIRECTIVES: [&str; 4] = ["encrypt", "then", "resave", "finally"];

/// A way to render a tree with unsops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Build,
    Folder,
    Function,
    Kpt,
    Pipe,
    Plugin,
}

impl Way {
    const ALL: [Self; 6] = [Self::Build, Self::Folder, Self::Function, Self::Kpt, Self::Pipe, Self::Plugin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Folder => "folder",
            Self::Function => "function",
            Self::Kpt => "kpt",
            Self::Pipe => "pipe",
            Self::Plugin => "plugin",
        }
    }

    fn parse(word: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|way| way.name() == word);
        known.ok_or_else(|| format!("`{word}` is no way; use {}", Self::ALL.map(Self::name).join(", ")))
    }
}

#[derive(Debug, PartialEq)]
pub enum Expectation {
    /// The output equals the reference.
    Same,
    /// Every way fails, with each of these words on stderr.
    Error(Vec<String>),
}

impl Expectation {
    fn parse(value: &str) -> Result<Self, String> {
        let words: Vec<String> = value.split_whitespace().map(str::to_owned).collect();
        match words.as_slice() {
            [only] if only == "same" => Ok(Self::Same),
            [first, rest @ ..] if first == "error" && !rest.is_empty() => Ok(Self::Error(rest.to_vec())),
            _ => Err(format!("`expect: {value}` is neither `same` nor `error WORD...`")),
        }
    }
}

#[derive(Debug)]
pub struct Header {
    directives: Vec<(String, String)>,
    pub ways: Vec<Way>,
    pub expectation: Expectation,
}

impl Header {
    /// Prose ends at the first blank line, or at the first line that starts with a word and a colon.
    pub fn parse(text: &str) -> Result<Self, String> {
        let word_and_colon = Regex::new(r"^\s*[\w-]+\s*:").unwrap();
        let is_prose = |line: &&str| !line.trim().is_empty() && !word_and_colon.is_match(line);
        let mut header = Self {
            directives: Vec::new(),
            ways: vec![Way::Function, Way::Build],
            expectation: Expectation::Same,
        };
        for line in text.lines().skip_while(is_prose).filter(|line| !line.trim().is_empty()) {
            header.add_directive(line)?;
        }
        Ok(header)
    }

    fn add_directive(&mut self, line: &str) -> Result<(), String> {
        let (name, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.trim();
        if !SINGLE_DIRECTIVES.contains(&name) && !REPEATABLE_DIRECTIVES.contains(&name) {
            return Err(format!("`{line}` is no directive; tests/cases/README.md lists them"));
        }
        if value.is_empty() {
            return Err(format!("`{name}:` has no value"));
        }
        if SINGLE_DIRECTIVES.contains(&name) && self.all(name).next().is_some() {
            return Err(format!("`{name}:` is given twice"));
        }
        match name {
            "ways" => self.ways = value.split_whitespace().map(Way::parse).collect::<Result<_, _>>()?,
            "expect" => self.expectation = Expectation::parse(value)?,
            _ => {}
        }
        self.directives.push((name.to_owned(), value.to_owned()));
        Ok(())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.directives.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn one<'a>(&'a self, name: &'a str, default: &'a str) -> &'a str {
        self.all(name).next().unwrap_or(default)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.directives.iter().any(|(_, value)| value.contains(text))
    }
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let fault = Header::parse(text).expect_err(text);
    assert!(fault.contains(reason), "{text:?} gave: {fault}");
}

fn prose_and_directives_are_told_apart() {
    let text = "Two files: both encrypted.\n`files:` is prose.\n\nways: kpt pipe\nexpect: error a.yaml MAC\nencrypt: a.yaml\nencrypt: b.env\n";
    let header = Header::parse(text).unwrap();
    assert_eq!(header.ways, [Way::Kpt, Way::Pipe]);
    assert_eq!(header.expectation, Expectation::Error(vec!["a.yaml".to_owned(), "MAC".to_owned()]));
    assert_eq!(header.all("encrypt").collect::<Vec<_>>(), ["a.yaml", "b.env"]);

    let header = Header::parse("Prose.\n\nexpect: same\n").unwrap();
    assert_eq!((header.ways, header.expectation), (vec![Way::Function, Way::Build], Expectation::Same));
}

fn a_misspelt_directive_is_refused() {
    for line in ["encrpyt: a.yaml", "Expect: error MAC", " encrypt: a.yaml", "encrypt : a.yaml"] {
        assert_refused(&format!("Prose.\n\n{line}\n"), "is no directive");
        assert_refused(&format!("Prose.\n{line}\n"), "is no directive");
    }
    assert_refused("Prose.\n\nencrypt a.yaml\n", "is no directive");
    assert_refused("Prose.\n\nencrypt: a.yaml\n-- a.yaml -\n", "is no directive");
    assert_refused("Prose.\n\nencrypt:\n", "has no value");
}

fn an_unknown_way_is_refused() {
    assert_refused("ways: function biuld\n", "`biuld` is no way");
    assert_refused("ways: function, build\n", "`function,` is no way");
    assert_refused("ways:\n", "has no value");
}

fn a_malformed_expectation_is_refused() {
    for value in ["smae", "error", "eror MAC", "same MAC", "Error MAC"] {
        assert_refused(&format!("expect: {value}\n"), "neither `same` nor `error WORD...`");
    }
}

fn a_second_value_for_a_single_directive_is_refused() {
    assert_refused("expect: error MAC\nexpect: same\n", "given twice");
}
