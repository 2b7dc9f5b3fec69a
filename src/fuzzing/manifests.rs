//! The targets for YAML, the files of sops, and what kustomize does with those.

use std::sync::Arc;

use crate::base::diagnostic::Result;
use crate::base::environment::Environment;
use crate::base::go_regex;
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::commands::{Context, check, filter};
use crate::krm::{NameIndex, Resource, Selector, Target};
use crate::kustomize::generate::{Generator, Inputs, Kind, SecretFrom};
use crate::kustomize::patch::{Patch, PatchOptions};
use crate::kustomize::plaintext;
use crate::process::Supervisor;
use crate::render::config::Config;
use crate::sops::{EncryptedFile, Mode, Syntax};
use crate::yaml::{self, Layout, Node};

/// The YAML parser, go-yaml's typing, and the emitter in both layouts.
pub fn yaml_survives_being_written(text: &str) {
    let mut documents = Syntax::Yaml.parse(text).unwrap_or_default();
    documents.push(Node::map([(text, Node::list([Node::string(text)]))]));
    for document in documents.iter().filter(|document| document.is_map()) {
        yaml::emit(document, Layout::Sops { indent: 4 });
        let written = yaml::emit(document, Layout::Kustomize);
        let read = yaml::parse(written.expose());
        assert!(
            read.is_ok_and(|read| matches!(&read[..], [read] if document.has_same_data(read))),
            "{:?}",
            written.expose()
        );
    }
}

/// The JSON, dotenv and INI parsers and printers, and the flat form of the metadata.
pub fn each_syntax_reads_what_it_prints(text: &str) {
    for syntax in [Syntax::Json, Syntax::Dotenv, Syntax::Ini] {
        let _ = syntax.parse(syntax.print(&syntax.parse(text).unwrap_or_default()).expose());
    }
    let document = [Node::map([("key", Node::string(text))])];
    let printed = Syntax::Json.print(&document);
    assert_eq!(serde_json::from_str::<serde_json::Value>(printed.expose()).unwrap()["key"], text);
    assert!(Syntax::Json.parse(printed.expose()).unwrap()[0].has_same_data(&document[0]));
}

/// Format detection, tokens, metadata, selection rules and substitution. No key is needed to reach them.
pub fn files_and_streams_are_redacted_or_refused(input: &[u8]) {
    let loader = Loader::new("/".into(), None).unwrap();
    let supervisor = Supervisor::new(Environment::default(), None);
    let context = Context::new(Environment::default(), supervisor, loader, Mode::Redacted, None);
    if let Ok(Some(file)) = EncryptedFile::parse("input", input) {
        let _ = context.opener(None).open(&Arc::new(file)).map(|opened| {
            (
                opened.bytes(),
                opened.doubt(),
                opened.dotenv(),
                plaintext::manifests(&opened, &context.warnings),
            )
        });
    }
    let text = String::from_utf8_lossy(input);
    if let Ok(documents) = yaml::parse(&text) {
        check::rendered(&documents);
        let _ = filter::run(&text, documents, &context);
    }
}

/// Gives the same bytes for every path.
struct FixedInputs<'a>(&'a [u8]);

impl Inputs for FixedInputs<'_> {
    fn file(&self, _: &str, _: &str) -> SecretBytes {
        self.0.into()
    }

    fn env(&self, _: &str) -> Result<SecretBytes> {
        Ok(self.0.into())
    }

    fn shows_key(&self, _: &str, _: &str) -> bool {
        false
    }
}

/// kustomize's and KSOPS's dialects of dotenv.
pub fn generators_read_any_dotenv(input: &[u8]) {
    let fields = yaml::parse("{name: a, envs: [a], files: [b], binaryFiles: [c]}").unwrap().remove(0);
    let generator: Generator = yaml::deserialize_lenient(&fields).unwrap();
    let secret_from: SecretFrom = yaml::deserialize_lenient(&fields).unwrap();
    let generated = [
        generator.generate(Kind::ConfigMap, &FixedInputs(input)),
        secret_from.generate(&FixedInputs(input), &Warnings::default()),
    ];
    for resource in generated.into_iter().flatten() {
        assert!(
            resource
                .has_same_data(&yaml::parse(yaml::emit(&resource, Layout::Kustomize).expose()).unwrap()[0])
        );
    }
}

/// Configs, label selectors, Go's patterns, strategic merge and JSON6902.
pub fn patches_and_their_targets(text: &str) {
    let line = text.lines().next().unwrap_or_default();
    go_regex::compile(&line.chars().take(40).collect::<String>());
    let _ = Selector::new(&Target { label_selector: line.to_owned(), ..Target::default() });
    let mut documents = yaml::parse(text).unwrap_or_default();
    documents.iter_mut().for_each(Node::resolve_merge_keys);
    let Some((resource, patches)) = documents.split_first() else { return };
    let _ = (Config::read(resource), resource.ids());
    for target in [None, Some(Selector::default())] {
        let patch = Patch { documents: patches.to_vec(), target, options: PatchOptions::default() };
        let _ = patch.apply(&mut [&mut resource.clone()], &mut NameIndex::of([resource]));
    }
}
