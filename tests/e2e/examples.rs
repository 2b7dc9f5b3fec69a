//! What the repository itself ships: every example, the top config and the schema.

use std::fs;

use crate::flux::{checkout, judge};
use crate::support::{
    FUNCTION, Sandbox, Server, VALUES_ONLY, free_port, project, repository, snapshot, wait_until,
};

tests! {
    every_example_has_a_test: [],
    the_resource_list_needs_only_rust: [],
    the_checked_in_schema_is_current: [],
    check_is_silent_on_the_examples: [],
    kustomize_trees_render_as_their_plaintext_does: ["sops", "kustomize"],
    configs_render_through_the_function_and_build: ["kustomize"],
    helm_values_render_through_build_and_exec: ["kustomize", "helm"],
    the_flux_cluster_renders_as_the_manual_shows: ["sops", "kustomize", "helm", "flux"],
    the_kpt_package_renders: ["kpt"],
    a_package_renders_in_place_twice: ["kpt", "sops"],
    forty_apps_render_as_the_plain_tree_does: ["sops", "kustomize"],
    an_api_server_accepts_decrypted_and_redacted_output: ["sops", "kustomize", "helm", "kpt", "kubectl", "kube-apiserver", "etcd", "openssl"],
}

/// A copy of `examples/`, with its key.
pub fn examples() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -R '{}' ..", project("examples").display())).ok();
    sandbox.dir = sandbox.outside("examples");
    sandbox.set("SOPS_AGE_KEY_FILE", sandbox.dir.join("demo-age-key.txt").display().to_string());
    sandbox
}

fn every_example_has_a_test() {
    let source = include_str!("examples.rs");
    for folder in fs::read_dir(project("examples")).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
        assert!(source.contains(folder.file_name().to_str().unwrap()), "{:?}", folder.file_name());
    }
}

fn the_resource_list_needs_only_rust() {
    let output = examples().sh("UNSOPS_MAC=require unsops < resource-list.yaml").ok();
    assert!(
        output.contains("password: demo-db-password")
            && output.contains("apiKey: demo-api-key")
            && !output.contains("sops:"),
        "{output}"
    );
}

fn the_checked_in_schema_is_current() {
    let schema = Sandbox::new().sh("unsops schema").ok();
    assert!(schema.contains("disableNameSuffixHash"));
    assert_eq!(
        schema,
        fs::read_to_string(project("docs/decrypt.schema.json")).unwrap(),
        "run `unsops schema > docs/decrypt.schema.json`"
    );
}

fn check_is_silent_on_the_examples() {
    let sandbox = examples();
    for example in [
        "argocd-apps",
        "base-and-patch",
        "flux-cluster",
        "helmrelease",
        "helm-values",
        "generators",
        "own-generators",
        "kpt-package",
        "kpt-in-place",
        "ksops",
        "resource-list.yaml",
    ] {
        assert_eq!(sandbox.sh(&format!("unsops check --verify {example} 2>&1")).ok(), "", "{example}");
    }
}

fn kustomize_trees_render_as_their_plaintext_does() {
    let sandbox = examples();
    let to_plain =
        "cp -R . ../plain; cd ../plain; find . -name '?*.sops.*' | xargs -n 1 sops decrypt --in-place";
    sandbox
        .sh(&format!("{to_plain}; find . -name kustomization.yaml | xargs sed -i.bak '/^transformers:/,$d'"))
        .ok();
    for tree in ["base-and-patch/prod", "helmrelease/cluster", "generators"] {
        let expected = sandbox.sh(&format!("kustomize build ../plain/{tree}")).ok();
        assert_eq!(sandbox.sh(&format!("{FUNCTION} {tree}")).ok(), expected);
        assert_eq!(sandbox.sh(&format!("unsops build {tree}")).ok(), expected);
    }
}

fn configs_render_through_the_function_and_build() {
    let sandbox = examples();
    let output = sandbox.sh(&format!("{FUNCTION} own-generators")).ok();
    assert!(
        output.contains("token: demo-webhook-token")
            && output.contains("QUEUE_PASSWORD: ZGVtby1xdWV1ZS1wYXNzd29yZA=="),
        "{output}"
    );
    assert_eq!(sandbox.sh("unsops build own-generators").ok(), output);
    let output = sandbox.sh("unsops build ksops").ok();
    assert!(
        output.contains("API_TOKEN: demo-api-token") && output.contains("password: demo-db-password"),
        "{output}"
    );
}

fn helm_values_render_through_build_and_exec() {
    let sandbox = examples();
    let exec = "cd helm-values; unsops exec -- helm template shop charts/shop --set user=shop -f secrets.sops.yaml -f secrets.prod.sops.yaml";
    for output in [sandbox.sh("unsops build --enable-helm helm-values").ok(), sandbox.sh(exec).ok()] {
        for line in
            ["user: c2hvcA==", "password: ZGVtby1zaGFyZWQtcGFzc3dvcmQ=", "token: ZGVtby1wcm9kLXRva2Vu"]
        {
            assert!(output.contains(line), "{output}");
        }
    }
}

fn the_flux_cluster_renders_as_the_manual_shows() {
    let mut sandbox = checkout(&[]);
    sandbox.sh(&format!("cp -R '{}' .", project("examples").display())).ok();
    sandbox.set("SOPS_AGE_KEY_FILE", sandbox.dir.join("examples/demo-age-key.txt").display().to_string());
    let manual = fs::read_to_string(project("docs/flux.md")).unwrap();
    let transcripts: Vec<&str> = manual.split("```console\n$ ").skip(1).collect();
    assert_eq!(transcripts.len(), 3);
    for transcript in transcripts {
        let (command, shown) = transcript.split("```").next().unwrap().split_once('\n').unwrap();
        let output = sandbox.sh(command).ok();
        assert!(shown.split("...\n").all(|part| output.contains(part)), "{command}:\n{output}");
    }
    // The judge decrypts every file that holds ciphertext, and not all of the other examples are SOPS files.
    sandbox
        .sh("find examples -mindepth 1 -maxdepth 1 ! -name flux-cluster ! -name '*.txt' | xargs rm -r")
        .ok();
    assert_eq!(judge::agreed(&sandbox, "examples/flux-cluster/cluster").len(), 6);
}

fn the_kpt_package_renders() {
    let output = examples().sh("kpt fn render --allow-exec -o unwrap kpt-package").ok();
    for line in [
        "value: demo-license-key",
        "token: demo-registry-token",
        "QUEUE_PASSWORD: ZGVtby1xdWV1ZS1wYXNzd29yZA==",
    ] {
        assert!(output.contains(line), "{output}");
    }
    assert_eq!(output.matches("kind: Deployment").count(), 1);
}

fn a_package_renders_in_place_twice() {
    let sandbox = examples();
    sandbox.sh("kpt fn render --allow-exec kpt-in-place").ok();
    let first = snapshot(&sandbox.dir.join("kpt-in-place"));
    assert!(first.values().all(|content| !String::from_utf8_lossy(content).contains("demo-")));
    let secret = sandbox.sh("sops decrypt kpt-in-place/database.sops.yaml").ok();
    for line in
        ["stage: prod", "# Ask the database team before you change this.", "password: demo-db-password"]
    {
        assert!(secret.contains(line), "{secret}");
    }
    sandbox.sh("kpt fn render --allow-exec kpt-in-place; unsops check --verify --strict kpt-in-place").ok();
    assert!(snapshot(&sandbox.dir.join("kpt-in-place")) == first);
}

fn forty_apps_render_as_the_plain_tree_does() {
    let mut sandbox = Sandbox::new();
    repository::write(&sandbox, 40);
    let expected = sandbox.sh("kustomize build plain/prod").ok();
    assert_eq!(sandbox.sh(&format!("{FUNCTION} encrypted/function")).ok(), expected);
    assert_eq!(sandbox.sh("unsops build encrypted/prod").ok(), expected);

    sandbox.unset("SOPS_AGE_KEY_FILE");
    let redacted = sandbox.sh("unsops build --redact encrypted/prod").ok();
    assert_eq!(sandbox.sh(&format!("UNSOPS_REDACT=1 {FUNCTION} encrypted/function")).ok(), redacted);
    sandbox.sh("unsops build --redact encrypted/prod | unsops check -").ok();
    let names = regex::Regex::new(r"(?m)^kind: (\w+)|^  name: (app\d+(?:-env)?)").unwrap();
    let resources = |stream: &str| {
        let parts: Vec<_> = names
            .captures_iter(stream)
            .map(|found| found.get(1).or(found.get(2)).unwrap().as_str().to_owned())
            .collect();
        parts.chunks(2).map(<[String]>::to_vec).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(resources(&redacted), resources(&expected));
    assert_eq!((resources(&redacted).len(), redacted.matches("unsops/redacted").count()), (160, 80));
}

fn an_api_server_accepts_decrypted_and_redacted_output() {
    let sandbox = examples();
    let [client, peer, api] = [(); 3].map(|()| format!("127.0.0.1:{}", free_port()));
    sandbox.sh("mkdir ../api; cd ../api; openssl genrsa -out sa.key 2048 2>&1; echo token,admin,1,system:masters > tokens").ok();
    let start = |line: String| {
        let words: Vec<&str> = line.split_whitespace().collect();
        Server::start(sandbox.command(words[0]).args(&words[1..]).current_dir(sandbox.outside("api")))
    };
    let _etcd = start(format!(
        "etcd --listen-client-urls http://{client} --advertise-client-urls http://{client} --listen-peer-urls http://{peer}
         --initial-advertise-peer-urls http://{peer} --initial-cluster default=http://{peer}"
    ));
    let _api = start(format!(
        "kube-apiserver --etcd-servers http://{client} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {}
         --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens --service-cluster-ip-range 10.0.0.0/24
         --service-account-issuer https://127.0.0.1 --service-account-key-file sa.key --service-account-signing-key-file sa.key",
        api.trim_start_matches("127.0.0.1:")
    ));
    let kubectl = format!(
        "kubectl --server https://{api} --certificate-authority ../api/certs/apiserver.crt --token token"
    );
    wait_until("the API server is ready", || {
        sandbox.sh(&format!("{kubectl} get namespace default")).succeeded()
    });

    // The API server parses a registry Secret, so its placeholder must be JSON.
    let registry = "apiVersion: v1\nkind: Secret\nmetadata: {name: pull}\ntype: kubernetes.io/dockerconfigjson\ndata: {.dockerconfigjson: e30=}";
    sandbox.write("registry/kustomization.yaml", "resources: [pull.yaml]\nsecretGenerator: [{name: b, type: kubernetes.io/dockerconfigjson, files: [.dockerconfigjson]}]");
    sandbox.sh("rm .sops.yaml").ok();
    let recipient = "--age $(sed -n 's/^# public key: //p' demo-age-key.txt)";
    sandbox.encrypt("registry/pull.yaml", registry, &format!("{VALUES_ONLY} {recipient}"));
    sandbox.encrypt("registry/.dockerconfigjson", "{}", recipient);

    let trees = ["base-and-patch/prod", "generators", "own-generators", "ksops", "helm-values", "registry"];
    let kpt = "kpt fn render --allow-exec -o unwrap kpt-package > ../all.yaml; echo 'resources: [all.yaml]' > ../kustomization.yaml; kustomize build ..";
    for render in
        trees.map(|tree| format!("unsops build --enable-helm {tree}")).into_iter().chain([kpt.to_owned()])
    {
        for redact in [0, 1] {
            let accepted = sandbox.sh(&format!("export UNSOPS_REDACT={redact}; {render} | {kubectl} apply --dry-run=server --validate=strict -f -")).ok();
            assert!(accepted.contains("secret/"), "{render}: {accepted}");
        }
    }
    assert!(
        !sandbox.sh(&format!("kustomize build registry | {kubectl} apply --dry-run=server -f -")).succeeded(),
        "ciphertext was accepted"
    );
}
