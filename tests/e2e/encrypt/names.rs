//! Names that would tell of a secret: hash suffixes, and the folders of Kustomizations.

use super::{VALUES_RULE, WRITE, assert_no_secret, source, with_rule};
use crate::flux::{DECRYPTION, config_map, kustomization, parse, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY, project, snapshot};

tests! {
    a_hash_suffix_is_the_twins: ["sops", "kustomize"],
    a_suffix_changes_exactly_when_its_values_do: ["sops", "kustomize"],
    a_secret_name_gets_a_folder_that_depends_on_no_other: ["sops", "kustomize"],
    a_folder_from_the_first_release_opens_and_is_brought_up_to_date: ["kustomize"],
}

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n\
                   spec: {containers: [{name: web, envFrom: [{secretRef: {name: door}}]}]}";

fn with_generator(field: &str) -> Sandbox {
    let top = format!("resources: [pod.yaml]\nsecretGenerator: [{{name: door, {field}: [pin.env]}}]");
    with_rule(VALUES_RULE, &[("app/kustomization.yaml", &top), ("app/pod.yaml", POD)])
}

/// The name of the generated Secret in what `command` prints. The Pod must refer to it.
#[track_caller]
fn generated_name(sandbox: &Sandbox, command: &str) -> String {
    let objects = parse(&sandbox.sh(command).ok());
    let pod = objects.iter().find(|object| object["kind"] == "Pod").unwrap();
    let name = &pod["spec"]["containers"][0]["envFrom"][0]["secretRef"]["name"];
    assert!(objects.iter().any(|object| object["metadata"]["name"] == *name), "{objects:?}");
    name.as_str().unwrap().to_owned()
}

fn a_hash_suffix_is_the_twins() {
    let sandbox = with_generator("envs");
    source(&sandbox, "app/pin.env", "PIN=pw-4711\n", "");
    sandbox.sh(WRITE).ok();
    let name = generated_name(&sandbox, "unsops build out");
    assert_eq!(name, generated_name(&sandbox, "unsops build app --redact"));
    assert!(sandbox.read("out/v1_pod_web.yaml").contains(&name));

    // This Secret has nothing to encrypt, so no earlier file could keep a random suffix.
    source(&sandbox, "app/pin.env", "PIN=\n", "");
    sandbox.sh(WRITE).ok();
    assert_eq!(generated_name(&sandbox, "unsops build out"), generated_name(&sandbox, "unsops build app"));
}

fn a_suffix_changes_exactly_when_its_values_do() {
    for (field, is_encrypted) in [("envs", true), ("envs", false), ("files", true), ("files", false)] {
        let (sandbox, mut names) = (with_generator(field), Vec::new());
        for pin in ["pw-1", "pw-1", "pw-2", "pw-2", "pw-3"] {
            sandbox.write("app/pin.env", format!("PIN={pin}\n"));
            if is_encrypted {
                source(&sandbox, "app/pin.env", &format!("PIN={pin}\n"), "");
            }
            sandbox.sh(WRITE).ok();
            let real = generated_name(&sandbox, "unsops build app");
            assert_eq!(sandbox.sh(&format!("grep -r {real} out; find out -name '*{real}*'")).stdout, "");
            names.push(generated_name(&sandbox, "unsops build out"));
        }
        let stayed: Vec<bool> = names.windows(2).map(|pair| pair[0] == pair[1]).collect();
        assert_eq!(stayed, [true, false, true, false], "{field} {is_encrypted}: {names:?}");
        assert_ne!(names[0], names[4]);
        sandbox.write("app/pin.env", "PIN=pw-4\n");
        sandbox.sh(&format!("rm -r out; {WRITE}")).ok();
        assert!(!names.contains(&generated_name(&sandbox, "unsops build out")));
    }
}

fn a_secret_name_gets_a_folder_that_depends_on_no_other() {
    let tenants =
        kustomization("tenants", &format!("{DECRYPTION}\n{}", variables_from("Secret", "variables")));
    let tenant = |name: &str| kustomization(&format!("'${{{name}}}'"), &format!("path: ./{name}"));
    let sandbox =
        with_rule(VALUES_RULE, &[("cluster/tenants.yaml", &tenants), ("tenants/b.yaml", &tenant("B"))]);
    source(&sandbox, "cluster/variables.yaml", &secret("variables", "{A: pw-one, B: pw-two}"), VALUES_ONLY);
    sandbox.write("A/map.yaml", config_map("of-a", "{}"));
    sandbox.write("B/map.yaml", config_map("of-b", "{}"));
    let write = "unsops flux cluster --encrypt -o out";
    let folder_of_b = sandbox.sh(&format!("{write}; ls -d out/hidden*")).ok();

    sandbox.write("tenants/a.yaml", tenant("A"));
    assert_eq!(sandbox.sh(&format!("{write}; dirname out/*/*of-b*")).ok(), folder_of_b);
    let before = snapshot(&sandbox.dir.join("out"));
    sandbox.sh(&format!("{write} --name pw-two; {write} --name pw-one")).ok();
    assert!(snapshot(&sandbox.dir.join("out")) == before);
    assert_no_secret(&sandbox, "out");
}

fn a_folder_from_the_first_release_opens_and_is_brought_up_to_date() {
    let mut sandbox = with_rule(VALUES_RULE, &[]);
    sandbox.set("SOPS_AGE_KEY_FILE", project("examples/demo-age-key.txt").display().to_string());
    sandbox.sh(&format!("cp -R '{}/.' .", project("tests/stored/544aedd").display())).ok();
    let rendered = sandbox.sh("unsops flux cluster").ok();
    assert_eq!(parse(&sandbox.sh("unsops build out").ok()), parse(&rendered));

    let real = generated_name(&sandbox, "unsops build out");
    sandbox.sh("unsops flux cluster --encrypt -o out").ok();
    let name = generated_name(&sandbox, "unsops build out");
    assert_ne!(name, real);
    assert_eq!(parse(&sandbox.sh("unsops build out").ok()), parse(&rendered.replace(&real, &name)));
    assert_eq!(
        sandbox.sh(&format!("grep -r {real} out; find out -name hidden -o -name '*{real}*'")).stdout,
        ""
    );
}
