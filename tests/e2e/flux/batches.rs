//! Kustomizations that share a run of kustomize must give what each gives alone.

use super::judge::agreed;
use super::{DECRYPTION, checkout, kustomization, secret};
use crate::support::{FAIL_PROBES, KUSTOMIZES, Outcome, Sandbox, VALUES_ONLY, find_tool};

tests! {
    small_kustomizations_share_runs_of_kustomize: ["flux", "kustomize", "kubectl", "kustomize-5.4", "sops"],
    kustomizations_without_a_namespace_share_runs_too: ["kustomize", "kubectl", "kustomize-5.4"],
    no_name_reference_reaches_another_kustomization: ["kustomize", "kubectl", "kustomize-5.4"],
    what_would_upset_a_batch_changes_no_output_or_message: ["kustomize", "kubectl", "kustomize-5.4"],
}

/// With at most eight threads, the first two of this many are in one batch.
const APPS: usize = 16;

const POD: &str = "---\n{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: \
    [{name: main, image: web, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: db}}]}]}}\n";
const GENERATOR: &str = "configMapGenerator: [{name: settings, literals: [a=b]}]";

/// `root.yaml` has each app in a namespace of its own. Each folder has only a Pod.
fn cluster() -> Sandbox {
    let (sandbox, mut root) = (checkout(&[]), String::new());
    for app in (0..APPS).map(|index| format!("app{index:02}")) {
        root += &kustomization(&app, DECRYPTION);
        write_app(&sandbox, &app, POD, &format!("namespace: {app}"));
    }
    sandbox.write("root.yaml", root);
    sandbox
}

fn write_app(sandbox: &Sandbox, app: &str, resources: &str, fields: &str) {
    sandbox.write(format!("{app}/all.yaml"), resources);
    sandbox.write(format!("{app}/kustomization.yaml"), format!("resources: [all.yaml]\n{fields}\n"));
}

/// Renders the cluster, and counts the builds. The script for kustomize runs `first`, and then `build`.
fn render(sandbox: &Sandbox, flags: &str, first: &str, build: &str) -> (Outcome, usize) {
    let log = sandbox.outside("builds");
    sandbox.write(&log, "");
    let script =
        format!("{first}\n[[ $2 = */probe ]] || echo >> {}; shift; exec {build} \"$@\"", log.display());
    sandbox.program("kustomize", &script);
    (sandbox.sh(&format!("unsops flux --keep-going --verbose {flags} root.yaml")), sandbox.read(&log).len())
}

fn builds_if_same_as_alone(sandbox: &Sandbox) -> usize {
    builds_with("", sandbox)
}

/// Checks each kustomize against itself with probes that fail, so that it gets no batches. Returns the builds.
#[track_caller]
fn builds_with(flags: &str, sandbox: &Sandbox) -> usize {
    let mut most = 0;
    for (program, subcommand) in KUSTOMIZES {
        let build = format!("{} {subcommand}", find_tool(program).unwrap().display());
        let (alone, builds_alone) = render(sandbox, flags, FAIL_PROBES, &build);
        let (batched, builds) = render(sandbox, flags, "", &build);
        assert!(builds_alone >= APPS && alone.stdout.contains("namespace: app15"), "{}", alone.stderr);
        assert_eq!(
            (alone.status, alone.stdout, alone.stderr),
            (batched.status, batched.stdout, batched.stderr)
        );
        most = most.max(builds);
    }
    most
}

fn small_kustomizations_share_runs_of_kustomize() {
    let sandbox = cluster();
    let patch = "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: web}, \
        spec: {containers: [{name: side, image: side}]}}'}]";
    for (app, fields) in [("app00", GENERATOR), ("app01", patch), ("app02", "namePrefix: a-"), ("app03", "")]
    {
        write_app(
            &sandbox,
            app,
            &format!("{POD}{}", secret("db", "{text: \"a\\n---\\nb\"}")),
            &format!("namespace: {app}\n{fields}"),
        );
    }
    sandbox.encrypt("app03/all.yaml", secret("db", "{password: pw-batch}"), VALUES_ONLY);
    // Nothing is left of this one.
    write_app(
        &sandbox,
        "app04",
        POD,
        "namespace: app04\npatches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: web}, $patch: delete}'}]",
    );
    assert_eq!(agreed(&sandbox, "root.yaml").len(), APPS + 3);
    assert!(builds_if_same_as_alone(&sandbox) <= APPS / 2);

    sandbox.encrypt("app05/a.env", "A=pw-a", "");
    write_app(&sandbox, "app05", POD, "namespace: app05\nsecretGenerator: [{name: db, envs: [a.env]}]");
    assert!(builds_with("--redact", &sandbox) <= APPS / 2);
    assert_eq!(sandbox.sh("unsops flux --redact root.yaml").ok().matches("unsops/redacted").count(), 2);
}

fn kustomizations_without_a_namespace_share_runs_too() {
    let sandbox = cluster();
    for (index, fields) in
        [GENERATOR, "", "namePrefix: a-", GENERATOR].into_iter().cycle().take(APPS - 1).enumerate()
    {
        write_app(&sandbox, &format!("app{index:02}"), POD, fields);
    }
    assert!(builds_if_same_as_alone(&sandbox) <= APPS / 2);

    // The Pod refers to `settings`, which is both the old name of one ConfigMap and the name of another.
    write_app(
        &sandbox,
        "base",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
        "namePrefix: b-",
    );
    sandbox.write("app00/kustomization.yaml", "resources: [../base, all.yaml]");
    sandbox.write(
        "app00/all.yaml",
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: settings}}}}\n{POD}"),
    );
    builds_if_same_as_alone(&sandbox);
    for fields in [
        "configMapGenerator: [{name: settings, namespace: default, literals: [a=b]}]",
        "commonAnnotations: {a: unsops-lent-0, b: unsops-lent-1}",
    ] {
        write_app(&sandbox, "app01", POD, fields);
        builds_if_same_as_alone(&sandbox);
    }
}

/// In each case, one kustomization that lists both apps would change a name in the second.
fn no_name_reference_reaches_another_kustomization() {
    let object = |api_version: &str, kind: &str, rest: &str| {
        format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: x}}, {rest}}}")
    };
    let claim = object("v1", "PersistentVolumeClaim", "spec: {volumeName: x}");
    let binding = "subjects: [{kind: ServiceAccount, name: x, namespace: app00}]";
    let binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", binding);
    let moved = r#"patchesJson6902: [{target: {version: v1, kind: Pod, name: web},
        patch: '[{"op": "replace", "path": "/metadata/namespace", "value": "app00"}]'}]"#;
    let to_volume = r#"patches: [{target: {kind: ConfigMap},
        patch: '[{"op": "replace", "path": "/kind", "value": "PersistentVolume"}]'}]"#;
    let local = "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, annotations: {config.kubernetes.io/local-config: 'true'}}}";
    let renamed = "namespace: app00\nnamePrefix: a-";
    for (first, first_fields, second, second_fields) in [
        (
            object("v1", "Service", ""),
            format!("namespace: app00\n{GENERATOR}"),
            POD,
            "namespace: app00".to_owned(),
        ),
        (
            object("v1", "Service", ""),
            format!("namespace: app00\n{GENERATOR}"),
            POD,
            format!("namespace: app01\n{moved}"),
        ),
        (object("v1", "ServiceAccount", ""), renamed.to_owned(), &binding, "namespace: app01".to_owned()),
        (object("v1", "PersistentVolume", ""), renamed.to_owned(), &claim, "namespace: app01".to_owned()),
        (
            object("v1", "ConfigMap", ""),
            format!("{renamed}\n{to_volume}"),
            &claim,
            "namespace: app01".to_owned(),
        ),
        (local.to_owned(), format!("{renamed}\n{to_volume}"), &claim, "namespace: app01".to_owned()),
    ] {
        let sandbox = cluster();
        write_app(&sandbox, "app00", &format!("---\n{first}"), &first_fields);
        write_app(&sandbox, "app01", &format!("---\n{second}"), &second_fields);
        sandbox.write("kustomization.yaml", "resources: [app00, app01]\nsortOptions: {order: fifo}");
        let [together, alone] =
            [".", "app01"].map(|folder| sandbox.sh(&format!("kustomize build {folder}")).ok());
        assert!(!together.ends_with(&alone), "this case shows nothing:\n{together}");
        builds_if_same_as_alone(&sandbox);
    }
}

fn what_would_upset_a_batch_changes_no_output_or_message() {
    let end_mark = "---\n{apiVersion: unsops/v1, kind: EndOfTree, metadata: {name: tree-1}}";
    for (resources, fields) in [
        (POD, "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: missing}}'}]"),
        (POD, "sortOptions: {order: fifo, legacySortOptions: {orderFirst: [Pod]}}"),
        (POD, "buildMetadata: [originAnnotations]"),
        (end_mark, ""),
    ] {
        let sandbox = cluster();
        write_app(&sandbox, "app01", resources, &format!("namespace: app01\n{fields}"));
        builds_if_same_as_alone(&sandbox);
    }
}
