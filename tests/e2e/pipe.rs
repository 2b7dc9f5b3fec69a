//! The pipe, which has only the stream to go by.

use crate::support::{Sandbox, VALUES_ONLY, secret};

tests! {
    the_pipe_copies_plain_documents_verbatim: ["sops"],
    the_pipe_points_to_build_where_a_merge_lost_a_key: ["sops", "kustomize"],
    a_file_that_was_edited_by_hand_is_refused: ["sops"],
    what_kustomize_has_changed_is_opened_value_by_value: ["sops", "kustomize"],
    a_token_that_kustomize_may_have_acted_on_is_refused: ["sops", "kustomize"],
}

fn the_pipe_copies_plain_documents_verbatim() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    let (before, after) =
        ("# kept\nkind:    A   # too\nlist: [&a 1, *a]\n---\n---\n", "--- # last\r\n{\"kind\": 'B'}");
    sandbox.write("input.yaml", format!("{before}{}{after}", sandbox.read("db.yaml")));
    let outcome = sandbox.sh("unsops --mac require < input.yaml");
    assert_eq!(outcome.ok(), format!("{before}{}{after}", secret("db")));
    assert_eq!(sandbox.sh("unsops < /dev/null").ok(), "");
}

fn the_pipe_points_to_build_where_a_merge_lost_a_key() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("base.yaml", secret("db") + "  user: pw-user\n", VALUES_ONLY);
    sandbox.encrypt("patch.yaml", secret("db"), VALUES_ONLY);
    sandbox.write("kustomization.yaml", "resources: [base.yaml]\npatches: [{path: patch.yaml}]");
    sandbox.sh("kustomize build | unsops").refused(&["Secret/db", "stringData.user", "unsops build"]);
}

fn a_file_that_was_edited_by_hand_is_refused() {
    let sandbox = Sandbox::new();
    // These keys are in kustomize's order, so only the layout shows that kustomize has not printed them.
    let sorted = "apiVersion: v1\ndata:\n  a: pw-a\n  b: pw-b\nkind: Secret\nmetadata:\n  name: db\n";
    let json = r#"{"apiVersion": "v1", "data": {"a": "pw-a", "b": "pw-b"}, "kind": "Secret", "metadata": {"name": "db"}}"#;
    for (file, content, flags) in
        [("a.yaml", sorted, ""), ("b.yaml", sorted, "--indent 2"), ("c.json", json, "")]
    {
        sandbox.encrypt(file, content, &format!("{VALUES_ONLY} {flags}"));
        assert_eq!(sandbox.sh(&format!("unsops < {file}")).stderr, "");
        for edit in [r#"/^\s*"\?a"\?: /d"#, r#"s/: \("\?\)db/: \1other/"#, r#"s/$/\r/; s/Secret/ConfigMap/"#]
        {
            let pipe = format!("sed '{edit}' {file} | unsops");
            sandbox.sh(&pipe).refused(&["MAC mismatch", "unsops build", "--mac ignore"]);
            assert!(sandbox.sh(&format!("{pipe} --mac ignore")).ok().contains("pw-b"));
        }
    }
}

fn what_kustomize_has_changed_is_opened_value_by_value() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    sandbox.write("kustomization.yaml", "resources: [db.yaml]\nnamePrefix: prod-");
    let warned = sandbox.sh("kustomize build | unsops");
    assert!(warned.stdout.contains("pw-db") && warned.stderr.matches("warning").count() == 1, "{warned:?}");
    sandbox.sh("kustomize build | unsops --mac require").refused(&["no MAC", "Secret/prod-db"]);
    assert_eq!(sandbox.sh("kustomize build | unsops --mac ignore").stderr, "");
}

fn a_token_that_kustomize_may_have_acted_on_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "resources: [pod.yaml]\nimages: [{name: app, newTag: '2'}]");
    // The second has its keys sorted already, and so still passes its MAC.
    for container in ["{name: app, image: 'app:1'}", "{image: 'app:1', name: app}"] {
        let pod = format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: p}}\nspec: {{containers: [{container}]}}\n"
        );
        sandbox.encrypt("pod.yaml", pod, "--encrypted-regex '^image$'");
        assert!(sandbox.sh("unsops < pod.yaml").ok().contains("image: app:1"));
        sandbox.sh("kustomize build | unsops").refused(&[
            "spec.containers[0].image",
            "unsops build",
            "--mac ignore",
        ]);
        assert!(sandbox.sh("kustomize build | unsops --mac ignore").ok().contains("image: app:1"));
    }
    sandbox.encrypt("db.yaml", secret("db"), "");
    sandbox.write("kustomization.yaml", "resources: [db.yaml]");
    assert_eq!(sandbox.sh("kustomize build | unsops").ok(), secret("db"));
    sandbox.write("kustomization.yaml", "resources: [db.yaml]\ncommonAnnotations: {a: b}");
    sandbox.sh("kustomize build | unsops").refused(&["apiVersion", "may have acted"]);
}
