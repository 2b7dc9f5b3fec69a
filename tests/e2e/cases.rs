//! The promise, case by case: each tree under `tests/cases` must render as `sops decrypt` plus
//! `kustomize build` renders it. `tests/cases/README.md` describes the format.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use regex::Regex;

use crate::support::{FUNCTION, Outcome, PLUGIN_CONFIG, Sandbox, function_config, project, snapshot, test};

const DIRECTIVES: [&str; 9] =
    ["build", "encrypt", "then", "resave", "finally", "flags", "env", "expect", "ways"];
const REFERENCE_ONLY: &str = "plain/";

pub fn tests() -> Vec<Trial> {
    let files = snapshot(&project("tests/cases"));
    let written = files.iter().filter(|(path, _)| path.extension().is_some_and(|suffix| suffix == "case"));
    let written =
        written.map(|(path, text)| (path.with_extension(""), Case::parse(str::from_utf8(text).unwrap())));
    let table = fs::read_to_string(project("tests/cases/formats/flags.tsv")).unwrap();
    let samples = table.lines().map(|row| row.split_once('\t').unwrap()).map(|(name, flags)| {
        let path = Path::new("formats").join(name);
        let case = Case::of_sample(name, flags, files[&path].clone());
        (path, case)
    });
    written
        .chain(samples)
        .map(|(name, case)| test(format!("cases::{}", name.display()), &case.tools(), move || case.run()))
        .collect()
}

#[derive(Default)]
struct Case {
    directives: Vec<(String, String)>,
    files: BTreeMap<String, Vec<u8>>,
}

impl Case {
    fn parse(text: &str) -> Self {
        let mut case = Self::default();
        let mut file = None;
        for line in text.split_inclusive('\n') {
            if let Some(name) = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
                file = Some(case.files.entry(name.to_owned()).or_default());
            } else if let Some(file) = &mut file {
                file.extend(line.bytes());
            } else if let Some((name, value)) =
                line.split_once(':').filter(|(name, _)| DIRECTIVES.contains(name))
            {
                case.directives.push((name.to_owned(), value.trim().to_owned()));
            }
        }
        case
    }

    /// The sample goes into a Secret as a whole file, so the name's hash shows any byte that differs.
    fn of_sample(name: &str, flags: &str, content: Vec<u8>) -> Self {
        let mut case = Self::parse(&format!(
            "encrypt: {name} {}\n-- kustomization.yaml --\nsecretGenerator:\n- name: sample\n  files: [{name}]\n",
            shell_words::join(flags.split_whitespace())
        ));
        case.files.insert(name.to_owned(), content);
        case
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.directives.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn one<'a>(&'a self, name: &'a str, default: &'a str) -> &'a str {
        self.all(name).next().unwrap_or(default)
    }

    fn mentions(&self, text: &str) -> bool {
        self.directives.iter().any(|(_, value)| value.contains(text))
            || self.files.values().any(|file| String::from_utf8_lossy(file).contains(text))
    }

    fn tools(&self) -> Vec<&'static str> {
        let optional = [
            ("enable-helm", "helm"),
            ("kpt.dev", "kpt"),
            ("$PGP", "gpg"),
            ("git ", "git"),
            ("perl ", "perl"),
            ("iconv ", "iconv"),
        ];
        let needed = optional.into_iter().filter(|(sign, _)| self.mentions(sign)).map(|(_, tool)| tool);
        ["sops", "kustomize"].into_iter().chain(needed).collect()
    }

    fn configures_function(&self) -> bool {
        self.mentions("apiVersion: unsops/") || self.mentions("apiVersion: viaduct.ai/")
    }

    /// Each way, and whether it may refuse. The function is tried on every tree, and must never be wrong.
    fn ways(&self) -> BTreeMap<&str, bool> {
        let mut ways: BTreeMap<&str, bool> =
            self.one("ways", "function build").split(' ').map(|way| (way, false)).collect();
        let top = format!("{}/kustomization.yaml", self.one("build", "."));
        if !self.configures_function() && self.files.contains_key(top.trim_start_matches("./")) {
            let may_refuse = *ways.entry("function").or_insert(true);
            ways.insert("plugin", may_refuse);
        }
        ways
    }

    fn run(&self) {
        let mut sandbox =
            if self.mentions("$PGP") { Sandbox::new().with_pgp("future-default") } else { Sandbox::new() };
        sandbox.set("KUSTOMIZE_PLUGIN_HOME", sandbox.outside("plugins").display().to_string());
        sandbox.sh("unsops install --ksops").ok();
        let expected = self.lay_out(&mut sandbox);
        for (way, may_refuse) in self.ways() {
            let outcome = self.render(way, &mut sandbox).leaks_nothing();
            match &expected {
                None => drop(outcome.refused(&self.one("expect", "").split(' ').skip(1).collect::<Vec<_>>())),
                Some(_) if may_refuse && !outcome.succeeded() => assert_eq!(outcome.stdout, ""),
                Some(expected) => assert_eq!(
                    comparable(way, &outcome.ok(), &sandbox),
                    comparable(way, expected, &sandbox),
                    "{way}"
                ),
            }
        }
    }

    /// Writes the encrypted tree, and returns the reference output unless a refusal is expected.
    fn lay_out(&self, sandbox: &mut Sandbox) -> Option<String> {
        let write = |sandbox: &Sandbox, name: &str, content: &[u8]| {
            let marks = regex::bytes::Regex::new(r"@(AGE_\w+|PGP)@").unwrap();
            sandbox.write(
                name,
                marks.replace_all(content, |found: &regex::bytes::Captures| {
                    sandbox.var(str::from_utf8(&found[1]).unwrap()).to_owned()
                }),
            );
        };
        let steps = |sandbox: &Sandbox, name| self.all(name).for_each(|step| drop(sandbox.sh(step).ok()));
        let encrypted: Vec<_> =
            self.all("encrypt").map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        self.files
            .iter()
            .filter(|(name, _)| !name.starts_with(REFERENCE_ONLY))
            .for_each(|(name, content)| write(sandbox, name, content));
        encrypted.iter().for_each(|(name, flags)| drop(sandbox.encrypt_in_place(name, flags).ok()));
        steps(sandbox, "then");
        sandbox.sh("cp -RP . ../plain").ok();
        steps(sandbox, "resave");
        steps(sandbox, "finally");
        if self.one("expect", "same") != "same" {
            return None;
        }
        sandbox.dir = sandbox.outside("plain");
        for (name, flags) in encrypted {
            sandbox.sh(&format!("sops decrypt --in-place {} {name}", type_flags(flags))).ok();
        }
        self.files.iter().for_each(|(name, content)| {
            name.strip_prefix(REFERENCE_ONLY).into_iter().for_each(|name| write(sandbox, name, content))
        });
        steps(sandbox, "finally");
        Some(
            sandbox.sh(&format!("kustomize build {} {}", self.one("flags", ""), self.one("build", "."))).ok(),
        )
    }

    fn render(&self, way: &str, sandbox: &mut Sandbox) -> Outcome {
        let (target, env) = (self.one("build", "."), self.one("env", ""));
        let arguments = format!("{} {target}", self.one("flags", ""));
        sandbox.dir = sandbox.outside("work");
        sandbox.sh(&format!("cp -RP . ../{way}")).ok();
        sandbox.dir = sandbox.outside(way);
        if matches!(way, "function" | "plugin") && !self.configures_function() {
            sandbox.write(
                format!("{target}/functions.yaml"),
                if way == "plugin" { PLUGIN_CONFIG.to_owned() } else { function_config("") },
            );
            sandbox.sh(&format!("cd {target}; kustomize edit add transformer functions.yaml")).ok();
        }
        let before = snapshot(&sandbox.dir);
        let outcome = sandbox.sh(&match way {
            "function" => format!("{env} {FUNCTION} {arguments}"),
            "plugin" => format!("{env} kustomize build --enable-alpha-plugins {arguments}"),
            "build" => format!("{env} unsops build {arguments}"),
            "pipe" => format!("kustomize build {arguments} | {env} unsops"),
            _ => format!("if kpt fn render --allow-exec {target}; then exit 9; fi; {env} kpt fn render --allow-exec -o unwrap {target}"),
        });
        assert!(snapshot(&sandbox.dir) == before, "{way} changed the tree");
        outcome
    }
}

/// The flags that read back what `sops encrypt FLAGS` wrote.
fn type_flags(flags: &str) -> String {
    let given = |flag: &str| flags.split(' ').skip_while(|word| *word != flag).nth(1);
    let (input, output) = (given("--input-type"), given("--output-type"));
    output.or(input).map_or_else(String::new, |written| {
        format!("--input-type {written} --output-type {}", input.unwrap_or(written))
    })
}

/// The pipe and kpt have their own layout, and the pipe comes after the hash suffixes.
fn comparable(way: &str, stream: &str, sandbox: &Sandbox) -> String {
    if !matches!(way, "pipe" | "kpt") {
        return stream.to_owned();
    }
    sandbox.write("../layout/all.yaml", stream);
    sandbox.write("../layout/kustomization.yaml", "resources: [all.yaml]");
    let stream = sandbox.sh("kustomize build ../layout").ok();
    if way == "pipe" {
        Regex::new(r"-[245-9bcdfghkmt]{10}\b").unwrap().replace_all(&stream, "").into_owned()
    } else {
        stream
    }
}
