//! The reader and the writers, against the real sops and kustomize.

use fastrand::Rng;
use regex::Regex;

use super::{documents, pick, rounds};
use crate::support::{FUNCTION, Sandbox, VALUES_ONLY, diff, function_config, secret};

tests! {
    yaml_decrypts_to_what_sops_prints: ["sops"],
    json_decrypts_to_what_sops_prints: ["sops"],
    dotenv_decrypts_to_what_sops_prints: ["sops"],
    ini_decrypts_to_what_sops_prints: ["sops"],
    binary_decrypts_to_what_sops_prints: ["sops"],
    kustomize_reads_back_any_string_that_we_write: ["sops", "kustomize"],
    a_changed_token_or_covered_value_is_refused: ["sops"],
}

fn same_as_sops(name: &str, count: u64, generate: impl Fn(&mut Rng, bool) -> Vec<u8>) {
    let sandbox = Sandbox::new();
    let (mut tried, mut compared, mut differences) = (0, 0, Vec::new());
    for (seed, mut rng) in rounds(count) {
        let flags = pick(
            &mut rng,
            &["", "", "--encrypted-regex ^secret", "--unencrypted-regex '^k[12]' --mac-only-encrypted"],
        );
        let content = generate(&mut rng, flags.is_empty());
        sandbox.write(name, &content);
        tried += 1;
        // sops refuses some of these, or cannot read its own output.
        let reference = sandbox
            .encrypt_in_place(name, flags)
            .succeeded()
            .then(|| sandbox.sh(&format!("sops decrypt {name}")));
        let Some(reference) =
            reference.filter(|reference| reference.succeeded() && reference.stderr.is_empty())
        else {
            continue;
        };
        compared += 1;
        let ours = sandbox.sh(&format!("unsops exec -- cat {name}"));
        if ours.raw != reference.raw {
            differences.push(format!(
                "seed {seed} {flags}\n{}{}{}",
                String::from_utf8_lossy(&content),
                diff(&reference.stdout, &ours.stdout),
                ours.stderr
            ));
        }
    }
    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} of {compared} differ; the shortest:\n{}",
        differences.len(),
        differences[..differences.len().min(12)].join("\n")
    );
    assert!(compared * 2 > tried, "sops took only {compared} of {tried}");
}

fn yaml_decrypts_to_what_sops_prints() {
    same_as_sops("file.yaml", 100, |rng, all_encrypted| documents::yaml(rng, all_encrypted).into());
}

fn json_decrypts_to_what_sops_prints() {
    same_as_sops("file.json", 40, |rng, _| documents::json(rng, 0).into());
}

fn dotenv_decrypts_to_what_sops_prints() {
    same_as_sops("file.env", 40, |rng, _| documents::dotenv(rng).into());
}

fn ini_decrypts_to_what_sops_prints() {
    same_as_sops("file.ini", 40, |rng, _| documents::ini(rng).into());
}

fn binary_decrypts_to_what_sops_prints() {
    same_as_sops("file.bin", 20, |rng, _| (0..rng.usize(1..300)).map(|_| rng.u8(..)).collect());
}

/// The strings go in as JSON, so that no YAML writer but ours has shaped them.
fn kustomize_reads_back_any_string_that_we_write() {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "resources: [strings.json]\ntransformers: [functions.yaml]");
    sandbox.write("functions.yaml", function_config(""));
    sandbox.write("../plain/kustomization.yaml", "resources: [strings.json]");
    for (seed, mut rng) in rounds(4) {
        // kustomize itself cannot print DEL.
        let mut string = || documents::quoted(&documents::string(&mut rng, true).replace('\u{7f}', ""));
        let values: Vec<String> =
            (0..300).map(|index| format!(r#""k{index}": [{}, {{"a": {}}}]"#, string(), string())).collect();
        let resource = format!(
            r#"{{"apiVersion": "example.com/v1", "kind": "Strings", "metadata": {{"name": "a"}}, "data": {{{}}}}}"#,
            values.join(", ")
        );
        sandbox.write("../plain/strings.json", &resource);
        sandbox.encrypt("strings.json", &resource, VALUES_ONLY);
        let (ours, reference) = (sandbox.sh(FUNCTION).ok(), sandbox.sh("kustomize build ../plain").ok());
        assert_eq!(
            ours.lines().zip(reference.lines()).find(|(ours, reference)| ours != reference),
            None,
            "seed {seed}"
        );
        assert_eq!(ours.len(), reference.len(), "seed {seed}");
    }
}

fn a_changed_token_or_covered_value_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("secret.yaml", secret("database") + "  port: 5432\n  hosts: [a, b]\n", VALUES_ONLY);
    let original = sandbox.read("secret.yaml");
    assert!(sandbox.sh("unsops exec -- cat secret.yaml").ok().contains("pw-database"));
    let fields = Regex::new(r"(?:data|iv|tag):([^,\n]+),|(?:kind|name|apiVersion): (\w+)").unwrap();
    let spans: Vec<_> =
        fields.captures_iter(&original).map(|found| found.get(1).or(found.get(2)).unwrap().range()).collect();
    for (_, mut rng) in rounds(150) {
        let span = rng.choice(spans.iter().cloned()).unwrap();
        let mut changed = original.clone().into_bytes();
        let byte = &mut changed[rng.usize(span)];
        *byte = std::iter::repeat_with(|| rng.alphanumeric() as u8).find(|other| other != byte).unwrap();
        sandbox.write("secret.yaml", changed);
        sandbox.sh("unsops exec -- cat secret.yaml").refused(&["secret.yaml", "fix:"]);
    }
}
