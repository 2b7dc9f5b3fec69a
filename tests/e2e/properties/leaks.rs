//! Plants secrets as values, as map keys and in names, and changes them with variables, replacements, Helm functions,
//! Applications and a kpt mutator. None may show in a diff, an output file, a file's name, a package or stderr, in any form.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use fastrand::Rng;
use regex::Regex;
use sha2::{Digest, Sha256};

use super::{pick, rounds};
use crate::argocd::{URL, application};
use crate::diff::commit;
use crate::flux::releases::{release, write_chart};
use crate::flux::{DECRYPTION, checkout, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY, snapshot};

tests! {
    no_secret_shows_in_any_form: ["kustomize", "sops", "helm", "kpt"],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Value,
    Name,
    Key,
    /// An error of Helm, and one about a Kustomization's path.
    Message,
}

const PLACES: [Place; 4] = [Place::Value, Place::Name, Place::Key, Place::Message];
/// The shortest part of a secret that counts as a leak. Each change below keeps at least this much of it together.
const CUT: usize = 8;

/// Sixteen letters, so that a secret is a valid name and key too.
fn word(rng: &mut Rng) -> String {
    (0..16).map(|_| rng.lowercase()).collect()
}

/// The forms in which a secret might show, in lower case.
fn telltales(secret: &str) -> Vec<String> {
    let mut forms: Vec<String> =
        (0..=secret.len() - CUT).map(|start| secret[start..start + CUT].to_owned()).collect();
    // Base64 repeats every three bytes, so one of these fits whatever text comes before the secret.
    forms.extend((0..3).map(|start| STANDARD_NO_PAD.encode(&secret[start..start + 9]).to_lowercase()));
    forms.push(Sha256::digest(secret)[..5].iter().map(|byte| format!("{byte:02x}")).collect());
    forms
}

/// An object that has `text` in `place`.
fn carrier(name: &str, place: Place, text: &str) -> String {
    match place {
        Place::Name => config_map(&format!("\"{name}-{text}\""), "{a: b}"),
        Place::Key => config_map(name, &format!("{{\"{text}\": b, open: c}}")),
        Place::Value | Place::Message => config_map(name, &format!("{{a: \"x-{text}\", open: c}}")),
    }
}

struct Round {
    sandbox: Sandbox,
    place: Place,
    telltales: Vec<String>,
    /// All that was printed or written, each with where it came from.
    seen: Vec<(String, String)>,
}

impl Round {
    fn plant(&mut self, rng: &mut Rng) -> String {
        let secret = word(rng);
        self.telltales.extend(telltales(&secret));
        secret
    }

    fn write_cluster(&self, rng: &mut Rng) {
        let (sandbox, place) = (&self.sandbox, self.place);
        sandbox.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", sandbox.var("AGE_A")));
        let spec = format!("{DECRYPTION}\n{}", variables_from("Secret", "variables"));
        sandbox.write("root.yaml", kustomization("app", &spec) + &kustomization("settings", DECRYPTION));

        let variable = pick(rng, &["${V}", "${V^^}", "${V:3}", "${V:2:10}"]);
        let function = pick(
            rng,
            &["", "| upper", "| substr 3 14", "| sha256sum | trunc 20", "| printf \"ab%s\" | b64enc"],
        );
        let template = format!("{{{{ .Values.word {function} }}}}");
        let mut resources = carrier("variable", place, variable)
            + &release("web", "valuesFrom: [{kind: Secret, name: values}]");
        let mut printer = carrier("helm", place, &template);
        let mut target = "data.a";
        match place {
            Place::Name => {
                target = "metadata.name";
                resources += &kustomization(
                    "\"tenant-${V}\"",
                    "path: ./tenant\nnamePrefix: ${V:1}-\npostBuild: {substitute: {A: b}}",
                );
            }
            Place::Message => {
                printer += &format!("{{{{ fail (.Values.word {function}) }}}}");
                resources += &kustomization("tenant", &format!("path: ./{variable}"));
            }
            Place::Value | Place::Key => {}
        }
        sandbox.write("app/resources.yaml", resources + &config_map("replaced", "{a: unset}"));
        sandbox.write("tenant/map.yaml", config_map("map", "{a: 'x${UNSET}'}"));
        write_chart(sandbox, "chart", "c", "1.0.0");
        sandbox.write("chart/templates/printer.yaml", printer);
        let top = format!(
            "resources: [resources.yaml, source.yaml]
secretGenerator:
- {{name: values, namespace: flux-system, files: [values.yaml], options: {{disableNameSuffixHash: true}}}}
- {{name: hashed, namespace: flux-system, files: [values.yaml]}}
replacements:
- source: {{name: source, fieldPath: stringData.word}}
  targets: [{{select: {{name: replaced}}, fieldPaths: [{target}]}}]"
        );
        sandbox.write("app/kustomization.yaml", top);
    }

    /// A chart puts the secret values into an Application, which hands them on as values, as a parameter and as a prefix.
    fn write_applications(&self, rng: &mut Rng) {
        let sandbox = &self.sandbox;
        sandbox
            .write("argocd.yaml", application("apps", "path: apps, helm: {valueFiles: [/app/values.yaml]}"));
        write_chart(sandbox, "apps", "c", "1.0.0");
        let word =
            format!("{{{{ .Values.word {} }}}}", pick(rng, &["", "| substr 3 14", "| sha256sum | trunc 20"]));
        let mut children =
            application("values", &format!("path: chart, helm: {{valuesObject: {{word: x{word} }} }}"))
                + &application(
                    "parameter",
                    &format!("path: chart, helm: {{parameters: [{{name: word, value: x{word} }}] }}"),
                );
        children += &match self.place {
            Place::Name => application(
                &format!("\"tenant-{word}\""),
                &format!("path: prefixed, kustomize: {{namePrefix: x{word}- }}"),
            ),
            Place::Message => application("tenant", &format!("path: x{word} ")),
            Place::Value | Place::Key => String::new(),
        };
        sandbox.write("apps/templates/printer.yaml", children);
        sandbox.write("prefixed/kustomization.yaml", "configMapGenerator: [{name: map}]");
    }

    fn write_secrets(&mut self, rng: &mut Rng) {
        let [variable, source, value] = [(); 3].map(|()| self.plant(rng));
        for (path, content, selection) in [
            ("settings/variables.yaml", secret("variables", &format!("{{V: {variable}}}")), VALUES_ONLY),
            ("app/source.yaml", secret("source", &format!("{{word: {source}}}")), VALUES_ONLY),
            ("app/values.yaml", format!("word: {value}"), ""),
        ] {
            self.sandbox.write(path, content);
            self.sandbox
                .sh(&format!("sops --config /dev/null {selection} --encrypt -i --age $AGE_A {path}"))
                .ok();
        }
        // This also shows that the secrets arrive, and gives the suffix that kustomize makes of them.
        let rendered = self.sandbox.sh("unsops flux root.yaml --helm --keep-going");
        assert!(rendered.stdout.contains(&source), "{rendered:?}");
        let suffix =
            Regex::new(r"hashed-(\w{10})").unwrap().captures(&rendered.stdout).unwrap()[1].to_owned();
        self.telltales.push(suffix);
        self.seen.push(("the stderr of flux".to_owned(), rendered.stderr));
    }

    fn write_package(&mut self, rng: &mut Rng) {
        let (planted, sandbox) = (self.plant(rng), &self.sandbox);
        let pipeline = "[{exec: unsops}, {exec: mutate}, {exec: unsops, configMap: {kind: Encrypt}}]";
        sandbox.write("package/Kptfile", format!("apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {{name: p}}\npipeline: {{mutators: {pipeline}}}"));
        sandbox.write("package/db.yaml", secret("db", &format!("\n  word: {planted}")));
        sandbox
            .sh(&format!("sops --config /dev/null --encrypt -i --age $AGE_A {VALUES_ONLY} package/db.yaml"))
            .ok();
        sandbox.write("package/map.yaml", carrier("map", self.place, "SLOT"));
        let change =
            pick(rng, &["cat", "tr a-z A-Z", "cut -c 3-13", "sha256sum | cut -c 1-20", "base64 | tr -d =/+"]);
        let script = format!(
            r#"input=$(cat); word=$(sed -n 's/^ *word: //p' <<< "$input" | tr -d '\n' | {change}); echo "${{input//SLOT/$word}}""#
        );
        sandbox.program("mutate", &script);
    }

    /// Returns whether the command succeeded.
    fn run(&mut self, command: &str) -> bool {
        let outcome = self.sandbox.sh(command);
        assert!(matches!(outcome.status, Some(0 | 1)), "{outcome:?}");
        self.seen.push((command.to_owned(), format!("{}\n{}", outcome.stdout, outcome.stderr)));
        outcome.succeeded()
    }

    fn read_files(&mut self, folder: &str) {
        let folder = self.sandbox.dir.join(folder);
        for (path, content) in if folder.exists() { snapshot(&folder) } else { Default::default() } {
            let path = path.display().to_string();
            self.seen.push((path.clone(), format!("{path}\n{}", String::from_utf8_lossy(&content))));
        }
    }
}

fn no_secret_shows_in_any_form() {
    for ((seed, mut rng), place) in rounds(8).zip(PLACES.into_iter().cycle()) {
        let mut round = Round { sandbox: checkout(&[]), place, telltales: Vec::new(), seen: Vec::new() };
        round.write_cluster(&mut rng);
        round.write_applications(&mut rng);
        round.write_secrets(&mut rng);
        commit(&round.sandbox);
        round.write_secrets(&mut rng);

        let renders = place != Place::Message;
        assert_eq!(
            round.run("unsops diff --flux root.yaml --helm --keep-going"),
            renders,
            "seed {seed}: {:?}",
            round.seen.last()
        );
        // A secret key cannot be encrypted, so it is refused.
        let is_written = round.run("unsops flux root.yaml --helm --encrypt -o out --keep-going");
        assert_eq!(is_written, renders && place != Place::Key, "seed {seed}: {:?}", round.seen.last());
        round.run("unsops flux root.yaml --helm --verbose > /dev/null");
        round.run("unsops exec -- helm template web chart -f app/values.yaml > /dev/null");
        round.read_files("out");

        let argocd = format!("argocd.yaml --keep-going --source {URL}=.");
        assert_eq!(
            round.run(&format!("unsops diff --argocd {argocd}")),
            renders,
            "seed {seed}: {:?}",
            round.seen.last()
        );
        let is_written = round.run(&format!("unsops argocd {argocd} --encrypt -o applied"));
        assert_eq!(is_written, renders && place != Place::Key, "seed {seed}: {:?}", round.seen.last());
        round.run(&format!("unsops argocd {argocd} --verbose > /dev/null"));
        round.read_files("applied");

        round.write_package(&mut rng);
        round.run("kpt fn render --allow-exec package");
        round.read_files("package");

        for (origin, text) in &round.seen {
            let lower_case = text.to_lowercase();
            let leak = round.telltales.iter().find(|telltale| lower_case.contains(*telltale));
            assert!(leak.is_none(), "seed {seed}, {place:?}: {origin} shows {leak:?}:\n{text}");
        }
    }
}
