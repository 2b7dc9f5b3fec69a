//! Objects that make other objects: ResourceSets, FluxInstances, charts, and operators that make Secrets.

use serde_json::json;

use super::releases::{release, values, with_release, write_chart};
use super::{
    DECRYPTION, app, checkout, config_map, find, kustomization, names, object, rendered,
    rendered_with_warning, secret, variables_from,
};
use crate::diff::{commit, set, shown};
use crate::support::{Sandbox, VALUES_ONLY, find_tool};

tests! {
    a_set_is_filled_for_each_input_and_followed: ["kustomize"],
    a_set_takes_inputs_from_providers_in_git: ["kustomize"],
    a_faulty_set_is_a_gap_and_shows_no_input: ["kustomize", "sops"],
    a_set_copies_objects_and_keeps_them_secret: ["kustomize", "sops"],
    an_instance_gives_the_root_its_name_and_spec: ["kustomize"],
    a_root_may_have_any_name: ["kustomize"],
    the_installed_version_decides_on_an_unset_variable: ["kustomize"],
    what_a_chart_makes_is_rendered_and_read: ["kustomize", "helm", "sops"],
    a_diff_renders_an_unchanged_release_only_for_what_it_makes: ["kustomize", "helm"],
    a_reflected_config_map_is_copied: ["kustomize"],
    a_multitenant_flux_refuses_a_foreign_source: ["kustomize"],
    an_operators_secret_gets_placeholders: ["kustomize", "helm"],
}

fn of_operator(kind: &str, name: &str, spec: &str) -> String {
    object("fluxcd.controlplane.io/v1", kind, name, spec)
}

/// The lines of a ResourceSet's spec that have it fill `manifests`.
fn template(manifests: &str) -> String {
    format!("resourcesTemplate: |\n  {}", manifests.replace('\n', "\n  "))
}

fn a_set_is_filled_for_each_input_and_followed() {
    let spec = "commonMetadata: {labels: {team: all}}
inputs: [{name: shop, replicas: 2}, {name: blog, replicas: 0}]
resources:
- {apiVersion: v1, kind: Namespace, metadata: {name: shared}}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: << inputs.name >>-settings
    namespace: flux-system
    annotations:
      fluxcd.controlplane.io/reconcile: << if inputs.replicas >>enabled<< else >>disabled<< end >>
  data:
    REPLICAS: << inputs.replicas | quote >>
    FROM: << inputs.provider.kind >>";
    let variables =
        "postBuild: {substituteFrom: [{kind: ConfigMap, name: << inputs.name >>-settings, optional: true}]}";
    let spec = format!("{spec}\n{}", template(&kustomization("<< inputs.name >>", variables)));
    let map = |name| config_map(name, "{a: 'x${REPLICAS:=none}'}");
    let sandbox = checkout(&[
        ("cluster/set.yaml", &of_operator("ResourceSet", "apps", &spec)),
        ("shop/a.yaml", &map("of-shop")),
        ("blog/a.yaml", &map("of-blog")),
    ]);
    let objects = rendered(&sandbox, "cluster");
    assert_eq!(names(&objects), ["apps", "shared", "shop-settings", "shop", "blog", "of-shop", "of-blog"]);
    assert_eq!(objects[2]["data"], json!({"REPLICAS": "2", "FROM": "ResourceSet"}));
    let labels = json!({
        "resourceset.fluxcd.controlplane.io/name": "apps",
        "resourceset.fluxcd.controlplane.io/namespace": "flux-system",
        "team": "all",
    });
    assert_eq!((&objects[1]["metadata"]["labels"], &objects[5]["data"]["a"]), (&labels, &json!("x2")));
    assert_eq!(rendered(&sandbox, "cluster --name shop"), objects[5..6]);

    commit(&sandbox);
    sandbox.write("cluster/set.yaml", sandbox.read("cluster/set.yaml").replace("replicas: 2", "replicas: 3"));
    let report = shown(&sandbox, "--flux cluster");
    let heading =
        "=== ConfigMap shop-settings (ResourceSet flux-system/apps, Kustomization flux-system/flux-system)";
    assert!(report.contains(heading) && report.contains("+   a: x3"), "{report}");
}

fn a_set_takes_inputs_from_providers_in_git() {
    let provider = |name: &str, spec: &str| {
        of_operator("ResourceSetInputProvider", name, spec).replace("{name:", "{labels: {kind: zone}, name:")
    };
    let zones = provider("west-1", "type: Static\ndefaultValues: {name: west}")
        + &provider("east", "type: Static\ndefaultValues: {name: east}");
    let sandbox = checkout(&[("cluster/zones.yaml", &zones)]);
    let with_set = |spec: &str, name: &str| {
        let spec =
            format!("inputs: [{{name: a}}, {{name: b}}]\n{spec}\n{}", template(&config_map(name, "{}")));
        sandbox.write("cluster/a.yaml", of_operator("ResourceSet", "my-set", &spec));
    };
    with_set("inputsFrom: [{selector: {matchLabels: {kind: zone}}}, {name: east}]", "<< inputs.name >>");
    assert_eq!(names(&rendered(&sandbox, "cluster"))[3..], ["a", "b", "east", "west"]);

    let permuted = "<< inputs.my_set.name >>-<< inputs.west_1.name >>-<< inputs.id >>";
    with_set("inputStrategy: {name: Permute}\ninputsFrom: [{name: west-1}]", permuted);
    let checksum = |text: &str| adler2::adler32_slice(text.as_bytes());
    let expected = [
        format!("a-west-{}", checksum("my_set=0/west_1=0")),
        format!("b-west-{}", checksum("my_set=1/west_1=0")),
    ];
    assert_eq!(names(&rendered(&sandbox, "cluster"))[3..], expected);

    for (spec, name, words) in [
        ("inputsFrom: [{name: east}]", "a<< get inputs \"id\" >>", "only the cluster knows"),
        ("inputsFrom: [{selector: {matchLabel: {a: b}}}]", "a", "selector.matchLabel`"),
        (
            "inputsFrom: [{selector: {matchExpressions: [{key: a, operator: in}]}}]",
            "a",
            "not a valid selector",
        ),
        ("steps: [{name: a, resources: []}]", "a", "both `steps`"),
        ("", "''", "or a name"),
    ] {
        with_set(spec, name);
        sandbox.sh("unsops flux cluster").refused(&[words]);
    }

    sandbox.write("cluster/zones.yaml", provider("pulls", "type: GitHubPullRequest"));
    with_set("inputsFrom: [{name: pulls}]", "<< inputs.name >>");
    sandbox.sh("unsops flux cluster").refused(&["ResourceSet/my-set", "live service", "--supply"]);
    sandbox.write(
        "../live.yaml",
        provider("pulls", "type: GitHubPullRequest") + "status: {exportedInputs: [{name: pr}]}",
    );
    assert_eq!(names(&rendered(&sandbox, "cluster --supply ../live.yaml"))[2..], ["a", "b", "pr"]);
}

fn a_faulty_set_is_a_gap_and_shows_no_input() {
    let sandbox = app(
        &format!("{DECRYPTION}\n{}", variables_from("Secret", "own")),
        &[("child/a.yaml", &config_map("of-child", "{}"))],
    );
    sandbox.encrypt("own.yaml", secret("own", "{A: 'pw-a'}"), VALUES_ONLY);
    let with_value = |value: &str| {
        let manifests =
            format!("{}{}", kustomization("child", ""), config_map("a", &format!("\n  a: {value}")));
        sandbox.write(
            "app/a.yaml",
            of_operator("ResourceSet", "s", &format!("inputs: [{{a: '${{A}}'}}]\n{}", template(&manifests))),
        );
    };
    with_value("fine");
    commit(&sandbox);
    for (value, words) in [
        ("<< inputs.b >>", "reads `b`"),
        ("<< inputs.a | htpasswd >>", "calls `htpasswd`"),
        ("<< inputs.a >>: b", "no longer valid YAML"),
        ("<< div 1 inputs.a >>", "does not take"),
    ] {
        with_value(value);
        for flags in ["", "--name child"] {
            sandbox
                .sh(&format!("unsops flux root.yaml --supply own.yaml {flags}"))
                .refused(&["ResourceSet/s", words]);
        }
    }
    let outcome = sandbox.sh("unsops diff --flux root.yaml --supply own.yaml").leaks_nothing();
    assert!(outcome.status == Some(1) && !outcome.stdout.contains("removed"), "{outcome:?}");
    assert_eq!(
        rendered_with_warning(
            &sandbox,
            "root.yaml --supply own.yaml --skip app",
            &["ResourceSet flux-system/s"]
        )
        .len(),
        1
    );
}

fn a_set_copies_objects_and_keeps_them_secret() {
    let copy = |kind: &str, name: &str| {
        let annotations = format!("{{fluxcd.controlplane.io/copyFrom: flux-system/{name}}}");
        format!(
            "- {{apiVersion: v1, kind: {kind}, metadata: {{name: copy-of-{name}, namespace: shop, annotations: {annotations}}}}}"
        )
    };
    let spec = format!("resources:\n{}\n{}", copy("ConfigMap", "info"), copy("Secret", "login"));
    let sandbox = checkout(&[(
        "cluster/a.yaml",
        &(of_operator("ResourceSet", "s", &spec) + &config_map("info", "{a: b}")),
    )]);
    sandbox.sh("unsops flux cluster").refused(&["`Secret flux-system/login`", "--supply"]);
    assert_eq!(find(&rendered(&sandbox, "cluster --redact"), "copy-of-info")["data"], json!({"a": "b"}));

    sandbox.encrypt("cluster/login.yaml", secret("login", "{token: pw-old}"), VALUES_ONLY);
    let objects = rendered(&sandbox, "cluster");
    assert_eq!(find(&objects, "copy-of-login")["stringData"], json!({"token": "pw-old"}));
    commit(&sandbox);
    set(&sandbox, "cluster/login.yaml", "stringData.token", "pw-new");
    for flags in ["", "--redact"] {
        let report = shown(&sandbox, &format!("--flux cluster {flags}"));
        assert!(
            report.contains("Secret shop/copy-of-login") && report.contains("token: <secret changed>"),
            "{report}"
        );
    }
}

fn an_instance_gives_the_root_its_name_and_spec() {
    let spec = "sync: {name: fleet, kind: OCIRepository, url: 'oci://registry.example/fleet', ref: latest, path: cluster}
kustomize:
  patches:
  - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller}, spec: {replicas: 2}}'
  - target: {kind: Kustomization}
    patch: '- {op: add, path: /spec/postBuild, value: {substitute: {A: patched}}}'
  - target: {kind: OCIRepository}
    patch: '- {op: add, path: /spec/ignore, value: ignored.yaml}'";
    let sandbox = checkout(&[
        ("cluster/a.yaml", &(of_operator("FluxInstance", "flux", spec) + &config_map("own", "{a: '${A}'}"))),
        ("cluster/b.yaml", &kustomization("app", "sourceRef: {kind: OCIRepository, name: fleet}")),
        ("app/a.yaml", &config_map("of-app", "{}")),
        ("app/ignored.yaml", &config_map("ignored", "{}")),
    ]);
    let objects = rendered(&sandbox, "cluster");
    assert_eq!(names(&objects), ["flux", "own", "app", "of-app"]);
    assert_eq!(objects[1]["data"]["a"], "patched");
    assert_eq!(objects[1]["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"], "fleet");
    assert_eq!(rendered(&sandbox, "cluster --name app"), objects[3..]);
}

fn a_root_may_have_any_name() {
    let root = kustomization(
        "root",
        "path: ./cluster\nsourceRef: {kind: GitRepository, name: fleet}\npostBuild: {substitute: {A: set}}",
    );
    let sandbox = checkout(&[("cluster/a.yaml", &(root + &config_map("own", "{a: '${A}'}")))]);
    for flags in ["", "--name root"] {
        let objects = rendered(&sandbox, &format!("cluster {flags}"));
        assert_eq!((names(&objects), &objects[1]["data"]["a"]), (vec!["root", "own"], &json!("set")));
    }
}

fn the_installed_version_decides_on_an_unset_variable() {
    let app = kustomization("app", "postBuild: {substitute: {A: a}}");
    let sandbox =
        checkout(&[("cluster/app.yaml", &app), ("app/a.yaml", &config_map("a", "{a: 'x${TYPO}'}"))]);
    let labelled = |version: &str| {
        let labels = format!("{{app.kubernetes.io/part-of: flux, app.kubernetes.io/version: {version}}}");
        format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: flux-system, labels: {labels}}}}}")
    };
    let instance = |spec: &str| of_operator("FluxInstance", "flux", spec);
    let gate_off = "kustomize: {patches: [{patch: '--feature-gates=StrictPostBuildSubstitutions=false'}]}";
    for (installation, is_strict) in [
        (labelled("v2.8.8"), false),
        (labelled("v2.10.0"), true),
        (instance("distribution: {version: 2.9.x}"), true),
        (instance("distribution: {version: 2.x}"), false),
        (instance("distribution: {version: '>=2.9.1'}"), true),
        (instance(&format!("distribution: {{version: 2.9.x}}\n{gate_off}")), false),
    ] {
        sandbox.write("cluster/flux.yaml", &installation);
        let outcome = sandbox.sh("unsops flux cluster");
        assert!(
            outcome.stderr.contains("`TYPO` is not set") && outcome.succeeded() != is_strict,
            "{installation}: {outcome:?}"
        );
    }
}

/// The release `web` makes a Kustomization, a release and a Secret. `reader` takes its variables from that Secret.
fn with_making_chart() -> Sandbox {
    let sandbox = with_release("");
    let made = kustomization("made", "")
        + &release(
            "inner",
            "chart: {spec: {chart: inner, sourceRef: {kind: GitRepository, name: flux-system}}}",
        );
    sandbox.write(
        "chart/templates/printer.yaml",
        made + &secret("generated", "{A: 'pw-{{ randAlpha 9 }}', B: '{{ .Values.b }}'}"),
    );
    write_chart(&sandbox, "inner", "inner", "1.0.0");
    sandbox.write("made/a.yaml", config_map("of-made", "{a: old}"));
    sandbox.write("reader/a.yaml", config_map("of-reader", "{a: '${A}', b: 'x${B}'}"));
    sandbox.write(
        "root.yaml",
        kustomization("reader", &variables_from("Secret", "generated")) + &sandbox.read("root.yaml"),
    );
    sandbox
}

fn what_a_chart_makes_is_rendered_and_read() {
    let sandbox = with_making_chart();
    sandbox.sh("unsops flux root.yaml").refused(&["`Secret flux-system/generated`"]);
    let objects = rendered(&sandbox, "root.yaml --helm");
    assert_eq!(names(&objects), ["of-reader", "web", "generated", "inner", "made", "inner-inner", "of-made"]);
    assert_eq!(objects[0]["data"]["a"], objects[2]["stringData"]["A"]);
    assert_eq!(rendered(&sandbox, "root.yaml --helm --name made"), objects[6..]);
    assert_eq!(names(&rendered(&sandbox, "root.yaml --helm --name reader")), ["of-reader"]);

    sandbox.write("root.yaml", kustomization("app", ""));
    let hidden = kustomization("made", "").replace("fluxcd.io/v1", "{{ print \"fluxcd\" \".io\" }}/v1");
    sandbox.write("chart/templates/printer.yaml", hidden);
    sandbox.sh("unsops flux root.yaml --helm").refused(&["HelmRelease/web", "spell out"]);
}

fn a_diff_renders_an_unchanged_release_only_for_what_it_makes() {
    let sandbox = with_making_chart();
    commit(&sandbox);
    let real = find_tool("helm").unwrap();
    sandbox.program("helm", &format!("echo \"$*\" >> $HOME/runs; exec {} \"$@\"", real.display()));
    assert_eq!(shown(&sandbox, "--flux root.yaml --helm"), "");
    assert_eq!(sandbox.sh("perl -nle 'print $1 if / -- (\\w+)/' ~/runs | xargs").ok(), "web\n");

    sandbox.write("made/a.yaml", config_map("of-made", "{a: new}"));
    let report = shown(&sandbox, "--flux root.yaml --helm");
    assert!(report.contains("-   a: old\n+   a: new") && report.ends_with("1 changed\n"), "{report}");
    sandbox.sh("git checkout -q .; sed -i.old 's#path: ./made#path: ./made\\n  namePrefix: new-#' chart/templates/printer.yaml; rm chart/templates/*.old").ok();
    assert!(shown(&sandbox, "--flux root.yaml --helm").contains("ConfigMap flux-system/new-of-made"));
}

fn an_operators_secret_gets_placeholders() {
    let sandbox = with_release("valuesFrom: [{kind: Secret, name: vars, valuesKey: A, targetPath: a}]");
    sandbox.write("app/map.yaml", config_map("map", "{a: 'x${A}', b: '${B:=default}'}"));
    sandbox.write(
        "root.yaml",
        kustomization("app", &variables_from("Secret", "vars")) + &kustomization("operators", ""),
    );
    let external = |spec: &str| object("external-secrets.io/v1", "ExternalSecret", "e", spec);
    let reflected = "{annotations: {reflector.v1.k8s.emberstack.com/reflection-allowed: 'true', \
                     reflector.v1.k8s.emberstack.com/reflection-auto-enabled: 'true', \
                     reflector.v1.k8s.emberstack.com/reflection-auto-namespaces: 'a, flux-.*'}, name:";
    let original = secret("vars", "{A: pw-a}")
        .replace("{name:", reflected)
        .replace("namespace: flux-system", "namespace: other");
    for maker in [
        external("target: {name: vars}\ndata: [{secretKey: A, remoteRef: {key: a}}]"),
        external(
            "target: {name: vars, template: {data: {A: '{{ .a }}'}}}\ndataFrom: [{extract: {key: all}}]",
        ),
        external("target: {name: vars}\ndataFrom: [{extract: {key: all}}]"),
        object(
            "external-secrets.io/v1",
            "ClusterExternalSecret",
            "vars",
            "namespaces: [flux-system]\nexternalSecretSpec: {data: [{secretKey: A}]}",
        ),
        object("bitnami.com/v1alpha1", "SealedSecret", "vars", "encryptedData: {A: AgB1}"),
        original.clone(),
    ] {
        sandbox.write("operators/a.yaml", &maker);
        let objects = rendered(&sandbox, "root.yaml --redact --helm --name app");
        let data = &find(&objects, "map")["data"];
        assert!(
            data["a"].as_str().unwrap().starts_with("xredacted") && data["b"] == "default",
            "{maker}: {data}"
        );
        assert!(values(&objects, "web-c")["a"].as_str().unwrap().starts_with("redacted"), "{maker}");
        sandbox.sh("unsops flux root.yaml").refused(&["`Secret flux-system/vars`", "--supply"]);
    }
    let optional = variables_from("Secret", "vars").replace("name: vars", "name: vars, optional: true");
    sandbox.write("optional.yaml", kustomization("app", &optional) + &kustomization("operators", ""));
    sandbox.sh("unsops flux optional.yaml").refused(&["which an operator makes", "--redact"]);
    sandbox.write("operators/a.yaml", original.replace("flux-.*", "flux"));
    sandbox.sh("unsops flux root.yaml --redact").refused(&["`Secret flux-system/vars`"]);
}

fn a_reflected_config_map_is_copied() {
    let empty = config_map("vars", "{}")
        .replace("{name:", "{annotations: {reflector.v1.k8s.emberstack.com/reflects: other/original}, name:");
    let sandbox = checkout(&[
        ("cluster/a.yaml", &(kustomization("app", &variables_from("ConfigMap", "vars")) + &empty)),
        ("app/a.yaml", &config_map("a", "{a: '${A}'}")),
    ]);
    sandbox.sh("unsops flux cluster").refused(&["`ConfigMap flux-system/vars`"]);
    sandbox.write("cluster/b.yaml", config_map("original", "{A: copied}").replace("flux-system", "other"));
    assert_eq!(find(&rendered(&sandbox, "cluster"), "a")["data"]["a"], "copied");
}

fn a_multitenant_flux_refuses_a_foreign_source() {
    let tenant =
        kustomization("app", "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}");
    let sandbox = checkout(&[
        ("cluster/a.yaml", &tenant.replace("app, namespace: flux-system", "app, namespace: tenant")),
        ("app/a.yaml", &config_map("a", "{}")),
    ]);
    assert_eq!(names(&rendered(&sandbox, "cluster")), ["app", "a"]);
    sandbox.write("cluster/b.yaml", of_operator("FluxInstance", "flux", "cluster: {multitenant: true}"));
    sandbox.sh("unsops flux cluster").refused(&["tenant/app", "another namespace"]);
}
