//! Our patches against kustomize's own.

use serde_json::{Value, json};

use super::workloads::Generator;
use super::{one_in, rounds};
use crate::support::{
    BINARY, FAIL_PROBES, FUNCTION, KUSTOMIZES, Outcome, Sandbox, diff, find_tool, function_config,
};

tests! {
    our_patches_give_what_kustomizes_give: ["kustomize"],
    we_join_lists_in_the_same_kinds_as_kustomize: ["kustomize"],
    the_small_schema_merges_as_the_built_in_one: ["kustomize", "kubectl", "kustomize-5.4"],
    a_schema_of_the_tree_or_another_kustomize_gets_no_small_schema: ["kustomize"],
    a_type_named_in_a_comment_is_honoured_however_it_is_encrypted: ["kustomize", "sops"],
    a_patch_changes_nothing_that_a_function_sees_or_kustomize_rejects: ["kustomize"],
}

/// One kustomize run takes this many examples.
const BATCH: usize = 10;

struct Example {
    name: String,
    resource: Value,
    patch: Value,
    has_target: bool,
}

/// Block YAML that quotes only what needs it, as people write it: kustomize's merge depends on quotes.
fn block(value: &Value, indent: usize) -> String {
    let pad = " ".repeat(indent);
    match value {
        Value::Object(map) if !map.is_empty() => {
            map.iter().map(|(key, child)| format!("\n{pad}{key}:{}", block(child, indent + 2))).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(|item| format!("\n{pad}-{}", block(item, indent + 2))).collect()
        }
        Value::String(text)
            if text.starts_with(char::is_alphabetic) && text != "true" && !text.contains('\n') =>
        {
            format!(" {text}")
        }
        other => format!(" {other}"),
    }
}

/// Returns the `resources` and the `patches` of a kustomization.
fn write_examples(sandbox: &Sandbox, examples: &[Example]) -> (String, String) {
    let mut entries = Vec::new();
    for Example { name, resource, patch, has_target } in examples {
        sandbox.write(format!("{name}.yaml"), block(resource, 0) + "\n");
        sandbox.write(format!("{name}-patch.yaml"), block(patch, 0) + "\n");
        entries.push(json!({ "path": format!("{name}-patch.yaml"), "target": has_target.then(|| json!({ "name": name })) }));
    }
    let resources = format!(
        "resources: {}\n",
        examples.iter().map(|example| format!("{}.yaml", example.name)).collect::<Value>()
    );
    (resources, format!("patches: {}\n", Value::from(entries)))
}

/// The reference; then kustomize's merge with the small schema; then ours under `transformers:` and `generators:`.
fn render(sandbox: &Sandbox, examples: &[Example]) -> [Outcome; 4] {
    let (resources, patches) = write_examples(sandbox, examples);
    let ways = [
        (FUNCTION, format!("{resources}{patches}"), String::new()),
        ("unsops build", format!("{resources}{patches}"), String::new()),
        (FUNCTION, format!("{resources}transformers: [functions.yaml]"), patches.clone()),
        (FUNCTION, "generators: [functions.yaml]".to_owned(), resources + &patches),
    ];
    ways.map(|(command, kustomization, fields)| {
        sandbox.write("kustomization.yaml", kustomization);
        sandbox.write("functions.yaml", function_config(&fields));
        sandbox.sh(command)
    })
}

/// How many examples gave output, and a description of each on which we differ.
fn compare(sandbox: &Sandbox, examples: &[Example]) -> (usize, Vec<String>) {
    let [reference, ours @ ..] = render(sandbox, examples);
    // Where a misplaced `$patch` item makes kustomize print rubbish, we refuse.
    let is_excused = |ours: &Outcome| examples.len() == 1 && ours.stderr.contains("kustomize garbles");
    let differing =
        ours.iter().find(|ours| (ours.status, &ours.stdout) != (reference.status, &reference.stdout));
    match (examples, differing) {
        (_, None) if reference.succeeded() => (examples.len(), Vec::new()),
        ([_], None) => (0, Vec::new()),
        (_, Some(ours)) if is_excused(ours) => (0, Vec::new()),
        ([Example { name, resource, patch, .. }], Some(ours)) => {
            let shown = format!(
                "{name}\n{resource}\n{patch}\n{}{}{}",
                diff(&reference.stdout, &ours.stdout),
                reference.stderr,
                ours.stderr
            );
            (0, vec![shown])
        }
        _ => {
            let (left, right) = examples.split_at(examples.len() / 2);
            let (left, right) = (compare(sandbox, left), compare(sandbox, right));
            (left.0 + right.0, [left.1, right.1].concat())
        }
    }
}

fn assert_all_agree(examples: &[Example], at_least: usize) {
    let sandbox = Sandbox::new();
    let (counts, differences): (Vec<_>, Vec<_>) =
        examples.chunks(BATCH).map(|batch| compare(&sandbox, batch)).unzip();
    let mut differences = differences.concat();
    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} differ; the shortest:\n{}",
        differences.len(),
        differences[..differences.len().min(6)].join("\n")
    );
    assert!(counts.iter().sum::<usize>() >= at_least, "too few examples gave output: {counts:?}");
}

fn our_patches_give_what_kustomizes_give() {
    let example = |(seed, mut rng): (u64, fastrand::Rng)| {
        let (name, shape, is_json6902, has_target) =
            (format!("seed-{seed}"), rng.u8(..7), one_in(&mut rng, 6), one_in(&mut rng, 4));
        let mut generator = Generator { rng, is_patch: false };
        let resource = generator.resource(shape, &name);
        generator.is_patch = !is_json6902;
        let patch =
            if is_json6902 { generator.operations(&resource) } else { generator.resource(shape, &name) };
        Example { name, resource, patch, has_target: has_target || is_json6902 }
    };
    assert_all_agree(&rounds(560).map(example).collect::<Vec<_>>(), 500);
}

/// A resource of any kind, with one item in each list that is merged in some kind, and in some that never are.
fn with_every_list(api_version: &str, kind: &str, name: &str, item: &str) -> Value {
    let by = |key: &str| json!([{ key: item }]);
    // Both sides have the first item. It stays one item only if the second key is no merge key.
    let by_two =
        |first: &str, second: &str| json!([{ first: "same", second: item }, { first: item, second: "x" }]);
    let metadata = json!({ "name": name, "finalizers": [item], "ownerReferences": by("uid"), "managedFields": by("name") });
    let container = json!({
        "name": "same", "args": [item], "env": by("name"), "envFrom": by("name"), "volumeMounts": by("mountPath"),
        "volumeDevices": by("devicePath"), "ports": by_two("containerPort", "protocol"),
    });
    let containers = json!([container, { "name": item }]);
    let volume = json!({ "name": "same", "ephemeral": { "volumeClaimTemplate": { "metadata": metadata } } });
    let mut spec = json!({
        "containers": containers, "initContainers": containers, "ephemeralContainers": containers,
        "volumes": [volume, { "name": item }], "hostAliases": by("ip"), "imagePullSecrets": by("name"),
        "topologySpreadConstraints": by_two("topologyKey", "whenUnsatisfiable"), "tolerations": by("key"),
    });
    let template = json!({ "metadata": metadata, "spec": spec });
    spec["template"] = template.clone();
    spec["jobTemplate"] = json!({ "metadata": metadata, "spec": { "template": template } });
    spec["ports"] = by_two("port", "protocol");
    spec["drivers"] = by("name");
    spec["podCIDRs"] = json!([item]);
    json!({
        "apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "template": template,
        "status": { "conditions": by("type"), "addresses": by("type"), "podIPs": by("ip") },
        "secrets": by("name"), "imagePullSecrets": by("name"), "webhooks": by("name"), "conditions": by("type"),
    })
}

/// An example for each kind that we know as built in, and for some that are too new or too old for that.
fn example_of_each_kind() -> Vec<Example> {
    let source = std::fs::read_to_string(crate::support::project("src/kustomize/patch/schema.rs")).unwrap();
    let rows = regex::Regex::new(r#"\(\s*"([\w./]*v\d\w*)",\s*"([\w ]+)",?\s*\)"#).unwrap();
    let listed = rows.captures_iter(&source).flat_map(|row| {
        row.get(2).unwrap().as_str().split(' ').map(move |kind| (row.get(1).unwrap().as_str(), kind))
    });
    let others = [
        ("autoscaling/v2", "HorizontalPodAutoscaler"),
        ("storage.k8s.io/v1", "CSIStorageCapacity"),
        ("extensions/v1beta1", "Deployment"),
    ];
    let example = |(index, (api_version, kind)): (usize, (&str, &str))| {
        let name = format!("kind-{index}");
        let [resource, patch] = ["old", "new"].map(|item| with_every_list(api_version, kind, &name, item));
        Example { resource, patch, name, has_target: false }
    };
    listed.chain(others).enumerate().map(example).collect()
}

fn we_join_lists_in_the_same_kinds_as_kustomize() {
    let examples = example_of_each_kind();
    assert_all_agree(&examples, examples.len().max(80));
}

/// A line for a script that stands in for kustomize. After it, a build fails if it loads the small schema.
const SPOIL_SMALL_SCHEMA: &str =
    r#"test -e "$2/.unsops-openapi.json" && echo '[' > "$2/.unsops-openapi.json""#;

fn the_small_schema_merges_as_the_built_in_one() {
    let sandbox = Sandbox::new();
    let (resources, patches) = write_examples(&sandbox, &example_of_each_kind());
    sandbox.write("kustomization.yaml", resources + &patches);
    for (program, subcommand) in KUSTOMIZES {
        let real = find_tool(program).unwrap().display().to_string();
        let expected = sandbox.sh(&format!("{real} {subcommand} .")).ok();
        let build_with = |script: String| {
            let name = program.trim_end_matches("-5.4");
            sandbox.write(format!("{program}-only/{name}"), format!("#!/bin/sh\n{script}"));
            sandbox.sh(&format!("chmod +x {program}-only/*; PATH=$PWD/{program}-only {BINARY} build ."))
        };
        let built = build_with(format!("exec {real} \"$@\"")).ok();
        assert!(built == expected, "{}", diff(&expected, &built));
        let spoiled = build_with(format!("{SPOIL_SMALL_SCHEMA}\nexec {real} \"$@\""));
        assert_ne!(spoiled.status, Some(0), "{program} has not got the small schema");
    }
}

fn a_schema_of_the_tree_or_another_kustomize_gets_no_small_schema() {
    let sandbox = Sandbox::new();
    let (resources, patches) = write_examples(&sandbox, &example_of_each_kind()[..1]);
    sandbox.write("empty.json", "{}");
    sandbox.write("top/kustomization.yaml", "resources: [../base]");
    sandbox.write("kustomization.yaml", format!("{resources}{patches}"));
    let built_in = sandbox.sh("kustomize build .").ok();
    sandbox.sh("mkdir base; cp *.yaml *.json base; echo 'openapi: {path: empty.json}' >> base/kustomization.yaml").ok();
    let expected = sandbox.sh("kustomize build top").ok();
    assert_ne!(expected, built_in);
    assert_eq!(sandbox.sh("unsops build top").ok(), expected);

    let real = find_tool("kustomize").unwrap().display().to_string();
    let script = format!("{FAIL_PROBES}\n{SPOIL_SMALL_SCHEMA}\nexec {real} \"$@\"");
    sandbox.program("kustomize", &script);
    assert_eq!(sandbox.sh("unsops build .").ok(), built_in);
}

fn a_type_named_in_a_comment_is_honoured_however_it_is_encrypted() {
    let app = |comment: &str, container: &str| {
        format!(
            "apiVersion: example.com/v1\nkind: App\nmetadata:\n  name: a\nspec:\n  {comment}\n  pod:\n    \
             containers:\n    - name: {container}\n"
        )
    };
    let typed = app(r##"# {"$ref":"#/definitions/io.k8s.api.core.v1.PodSpec"}"##, "first");
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "resources: [app.yaml]\npatches: [{path: patch.yaml}]");
    sandbox.write("app.yaml", &typed);
    sandbox.write("patch.yaml", app("", "second"));
    let expected = sandbox.sh("kustomize build .").ok();
    assert!(expected.contains("first") && expected.contains("second"));
    assert_eq!(sandbox.sh("unsops build .").ok(), expected);
    for flags in ["--encrypted-regex '^spec$'", "--input-type binary --output-type binary"] {
        sandbox.encrypt("app.yaml", &typed, flags);
        assert_eq!(sandbox.sh("unsops build .").ok(), expected, "{flags}");
    }
}

fn a_patch_changes_nothing_that_a_function_sees_or_kustomize_rejects() {
    let sandbox = Sandbox::new();
    let (resources, patches) = write_examples(&sandbox, &example_of_each_kind()[..1]);
    sandbox.write("kustomization.yaml", format!("---\n# A comment.\n---\n{resources}{patches}"));
    for command in ["kustomize build .", "unsops build ."] {
        assert!(sandbox.sh(command).stderr.contains("is empty"), "{command}");
    }

    let seen = "$(test -f kustomization.yaml && cksum < kustomization.yaml) $(echo .*.json)";
    let output =
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: seen}}, data: {{seen: '{seen}'}}}}");
    sandbox.program("look", &format!("cat > /dev/null; echo \"{output}\""));
    sandbox.write(
        "look.yaml",
        function_config("").replace("unsops/v1", "example.com/v1").replace("path: unsops", "path: look"),
    );
    sandbox.write("kustomization.yaml", format!("{resources}{patches}\ngenerators: [look.yaml]"));
    let [ours, plain] = ["unsops", "kustomize"]
        .map(|program| sandbox.sh(&format!("{program} build --enable-alpha-plugins --enable-exec .")).ok());
    assert_eq!(ours, plain);
}
