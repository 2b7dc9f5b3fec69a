//! The promise, case by case: each tree under `tests/cases` must render as `sops decrypt` plus
//! `kustomize build` renders it. `tests/cases/README.md` describes the format.

mod failure;
mod header;
pub mod wrapper;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use libtest_mimic::Trial;
use regex::Regex;

use self::failure::kustomize_message;
use self::header::{Expectation, Header, Way};
use crate::support::{
    FUNCTION, GUARD, Outcome, PLUGIN_CONFIG, Sandbox, function_config, project, snapshot, test,
};

const REFERENCE_ONLY: &str = "plain/";
/// A render takes about a second. One that takes this long has hung.
const RENDER_TIME_LIMIT: Duration = Duration::from_secs(120);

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
    let mut trials = header::tests();
    trials.extend(failure::tests());
    for (path, case) in written.chain(samples) {
        let name = format!("cases::{}", path.display());
        trials.push(match case {
            Ok(case) => test(name, &case.tools(), move || case.run()),
            // A malformed case fails even where its tools are missing.
            Err(fault) => Trial::test(name, move || Err(fault.into())),
        });
    }
    trials
}

/// What a case demands of one way of rendering.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    MustRender,
    /// kustomize may stop on ciphertext before unsops runs. If it does not, the way must render.
    KustomizeMayStop,
}

struct Case {
    header: Header,
    files: BTreeMap<String, Vec<u8>>,
}

impl Case {
    fn parse(text: &str) -> Result<Self, String> {
        let mut header = String::new();
        let mut files = BTreeMap::<String, Vec<u8>>::new();
        let mut file = None;
        for line in text.split_inclusive('\n') {
            if let Some(name) = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
                file = Some(files.entry(name.to_owned()).or_default());
            } else if let Some(file) = &mut file {
                file.extend(line.bytes());
            } else {
                header += line;
            }
        }
        Ok(Self { header: Header::parse(&header)?, files })
    }

    /// The sample goes into a Secret as a whole file, so the name's hash shows any byte that differs.
    fn of_sample(name: &str, flags: &str, content: Vec<u8>) -> Result<Self, String> {
        let mut case = Self::parse(&format!(
            "encrypt: {name} {}\n-- kustomization.yaml --\nsecretGenerator:\n- name: sample\n  files: [{name}]\n",
            shell_words::join(flags.split_whitespace())
        ))?;
        case.files.insert(name.to_owned(), content);
        Ok(case)
    }

    fn mentions(&self, text: &str) -> bool {
        self.header.mentions(text)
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

    /// The ways to try. The function and the plugin are tried on every tree, and so is the tree as a folder.
    fn ways(&self) -> BTreeMap<Way, Demand> {
        let mut ways: BTreeMap<_, _> =
            self.header.ways.iter().map(|way| (*way, Demand::MustRender)).collect();
        let top = format!("{}/kustomization.yaml", self.header.one("build", "."));
        if !self.configures_function() && self.files.contains_key(top.trim_start_matches("./")) {
            let demand = *ways.entry(Way::Function).or_insert(Demand::KustomizeMayStop);
            ways.entry(Way::Plugin).or_insert(demand);
            // `buildMetadata` counts only in the top kustomization, and there the wrapper takes the tree's place.
            if ways.contains_key(&Way::Build)
                && self.header.expectation == Expectation::Same
                && !self.mentions("buildMetadata")
            {
                ways.insert(Way::Folder, Demand::MustRender);
            }
        }
        ways
    }

    fn run(&self) {
        let mut sandbox =
            if self.mentions("$PGP") { Sandbox::new().with_pgp("future-default") } else { Sandbox::new() };
        sandbox.set("KUSTOMIZE_PLUGIN_HOME", sandbox.outside("plugins").display().to_string());
        sandbox.sh("unsops install --ksops").ok();
        self.write_encrypted_tree(&sandbox);
        match &self.header.expectation {
            Expectation::Same => self.assert_same_as_reference(&mut sandbox),
            Expectation::Error(words) => {
                let words: Vec<&str> = words.iter().map(String::as_str).collect();
                for way in self.ways().into_keys() {
                    self.render(way, &mut sandbox).refused(&words);
                }
            }
        }
    }

    fn assert_same_as_reference(&self, sandbox: &mut Sandbox) {
        let expected = self.render_reference(sandbox);
        for (way, demand) in self.ways() {
            let outcome = self.render(way, sandbox).leaks_nothing();
            if demand == Demand::KustomizeMayStop && !outcome.succeeded() {
                self.assert_kustomize_stopped_first(&outcome, sandbox);
            } else {
                let actual = comparable(way, &outcome.ok(), sandbox);
                assert_eq!(actual, comparable(way, &expected, sandbox), "{way:?}");
                if way == Way::Build {
                    self.assert_encrypted_output_holds(&expected, sandbox);
                }
            }
        }
    }

    fn assert_encrypted_output_holds(&self, expected: &str, sandbox: &Sandbox) {
        sandbox.write("../rules.yaml", format!("creation_rules: [{{age: {}}}]", sandbox.var("AGE_A")));
        let (env, arguments) = (self.header.one("env", ""), self.kustomize_arguments());
        let outcome = sandbox
            .sh(&format!("SOPS_CONFIG=../rules.yaml {env} unsops build {arguments} --encrypt -o ../out"));
        if let Some(object) = self.header.all("secret-key").next() {
            outcome.refused(&[object, "a key of this map may come from a secret"]);
        } else {
            outcome.ok();
            crate::encrypt::assert_holds(sandbox, "../out", expected);
        }
    }

    fn assert_kustomize_stopped_first(&self, outcome: &Outcome, sandbox: &mut Sandbox) {
        let message = kustomize_message(outcome);
        assert!(message.is_some(), "this failure is not kustomize's own, on ciphertext: {outcome:#?}");
        // The tree under `work` has no function, so unsops has no part in this failure.
        sandbox.dir = sandbox.outside("work");
        let alone = sandbox.sh(&format!("kustomize build {}", self.kustomize_arguments()));
        assert_eq!(kustomize_message(&alone), message, "{alone:?}");
    }

    fn kustomize_arguments(&self) -> String {
        format!("{} {}", self.header.one("flags", ""), self.header.one("build", "."))
    }

    /// The files to encrypt, each with its flags for sops.
    fn encrypted_files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.header.all("encrypt").map(|line| line.split_once(' ').unwrap_or((line, "")))
    }

    fn run_steps(&self, directive: &str, sandbox: &Sandbox) {
        for step in self.header.all(directive) {
            sandbox.sh(step).ok();
        }
    }

    /// Writes the encrypted tree, and the copy from which the reference is made.
    fn write_encrypted_tree(&self, sandbox: &Sandbox) {
        for (name, content) in &self.files {
            if !name.starts_with(REFERENCE_ONLY) {
                write_with_keys(sandbox, name, content);
            }
        }
        for (name, flags) in self.encrypted_files() {
            sandbox.encrypt_in_place(name, flags).ok();
        }
        self.run_steps("then", sandbox);
        sandbox.sh("cp -RP . ../plain").ok();
        self.run_steps("resave", sandbox);
        self.run_steps("finally", sandbox);
    }

    /// Returns what `sops decrypt` plus `kustomize build` gives.
    fn render_reference(&self, sandbox: &mut Sandbox) -> String {
        sandbox.dir = sandbox.outside("plain");
        for (name, flags) in self.encrypted_files() {
            sandbox.sh(&format!("sops decrypt --in-place {} {name}", type_flags(flags))).ok();
        }
        for (name, content) in &self.files {
            if let Some(name) = name.strip_prefix(REFERENCE_ONLY) {
                write_with_keys(sandbox, name, content);
            }
        }
        self.run_steps("finally", sandbox);
        sandbox.sh(&format!("kustomize build {}", self.kustomize_arguments())).ok()
    }

    fn render(&self, way: Way, sandbox: &mut Sandbox) -> Outcome {
        let (target, env) = (self.header.one("build", "."), self.header.one("env", ""));
        let arguments = self.kustomize_arguments();
        sandbox.dir = sandbox.outside("work");
        sandbox.sh(&format!("cp -RP . ../{}", way.name())).ok();
        sandbox.dir = sandbox.outside(way.name());
        if matches!(way, Way::Function | Way::Plugin) && !self.configures_function() {
            sandbox.write(
                format!("{target}/functions.yaml"),
                if way == Way::Plugin { PLUGIN_CONFIG.to_owned() } else { function_config("") + GUARD },
            );
            sandbox.sh(&format!("cd {target}; kustomize edit add transformer functions.yaml")).ok();
        }
        let script = match way {
            Way::Function => format!("{env} {FUNCTION} {arguments}"),
            Way::Plugin => format!("{env} kustomize build --enable-alpha-plugins {arguments}"),
            Way::Folder => {
                let wrapper = wrapper::write(sandbox, target);
                format!("{env} {FUNCTION} {} {wrapper}", self.header.one("flags", ""))
            }
            Way::Build => format!("{env} unsops build {arguments}"),
            Way::Pipe => format!("kustomize build {arguments} | {env} unsops"),
            Way::Kpt => format!(
                "if kpt fn render --allow-exec {target}; then exit 9; fi; {env} kpt fn render --allow-exec -o unwrap {target}"
            ),
        };
        let before = snapshot(&sandbox.dir);
        let outcome = sandbox.sh_within(RENDER_TIME_LIMIT, &script);
        assert!(snapshot(&sandbox.dir) == before, "{way:?} changed the tree");
        outcome
    }
}

/// Writes a file, with the sandbox's keys in place of markers such as `@AGE_A@`.
fn write_with_keys(sandbox: &Sandbox, name: &str, content: &[u8]) {
    let markers = regex::bytes::Regex::new(r"@(AGE_\w+|PGP)@").unwrap();
    let key = |found: &regex::bytes::Captures| sandbox.var(str::from_utf8(&found[1]).unwrap()).to_owned();
    sandbox.write(name, markers.replace_all(content, key));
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
fn comparable(way: Way, stream: &str, sandbox: &Sandbox) -> String {
    if !matches!(way, Way::Pipe | Way::Kpt) {
        return stream.to_owned();
    }
    sandbox.write("../layout/all.yaml", stream);
    sandbox.write("../layout/kustomization.yaml", "resources: [all.yaml]");
    let stream = sandbox.sh("kustomize build ../layout").ok();
    if way == Way::Pipe {
        Regex::new(r"-[245-9bcdfghkmt]{10}\b").unwrap().replace_all(&stream, "").into_owned()
    } else {
        stream
    }
}
