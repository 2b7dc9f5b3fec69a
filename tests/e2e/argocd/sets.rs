//! ApplicationSets, written by hand and made at random. A real Argo CD is the judge.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::folders::write_both;
use super::judge::{Judge, cluster_secret, template, write_echo_chart};
use super::servers::Cluster;
use crate::properties::{one_in, pick, rounds};
use crate::support::Sandbox;

tests! {
    sets_generate_as_in_a_real_argo_cd: [
        "argocd", "redis-server", "redis-cli", "etcd", "kube-apiserver", "kubectl", "openssl", "git", "kustomize", "helm"
    ],
}

const PLAIN_TEMPLATES: [&str; 14] = [
    "{{id}}",
    "{{ env }}-x",
    "{{path}}",
    "{{path.basename}}",
    "{{path.basenameNormalized}}",
    "{{path[1]}}",
    "{{path.filename}}",
    "{{p.path}}",
    "{{db.size}}",
    "{{tags.0}}",
    "{{values.v}}",
    "{{name}} {{server}}",
    "{{metadata.labels.env}}",
    "{{}} {{unknown}}",
];

const GO_TEMPLATES: [&str; 18] = [
    r#"{{ with .db }}{{ print .size 1 }} {{ printf "%v|%q" . "a" }} {{ println .size "b" }}{{ end }}"#,
    r#"{{ int "010" }} {{ int "0x1f" }} {{ int "2.0" }} {{ int "0" }} {{ fromJson "a: 1" }} {{ get .absent "a" }}"#,
    "{{ .id }}",
    "{{ .env | default \"none\" | upper }}",
    "{{ with .path }}{{ .path }} {{ .basenameNormalized }} {{ index .segments 0 }} {{ .filename }}{{ end }}",
    "{{ with .p }}{{ .path.basename }}{{ end }}",
    "{{ .db }}",
    "{{ toJson .db }}",
    "{{ toYaml .tags | nindent 2 }}",
    "{{ range $index, $tag := .tags }}{{ $index }}={{ $tag }},{{ end }}",
    "{{ if hasKey . \"env\" }}has{{ else }}lacks{{ end }}",
    "{{ or .env .name \"neither\" }}",
    "{{ dig \"db\" \"size\" 1 . }}",
    "{{ with .values }}{{ .v }} [{{ index . \"missing\" }}]{{ end }}",
    "{{ with .metadata }}[{{ index .labels \"zone\" }}] {{ .annotations.owner }}{{ end }}",
    "{{ .nameNormalized }} {{ .project | quote }}",
    "{{ printf \"%v %s\" .id \"A b\" | normalize }} {{ slugify 8 \"Feature/a-long-name\" }}",
    "{{- eq (toString .env) \"prod\" | ternary \"yes\" \"no\" -}} ",
];

/// These are one test, so that they can share an Argo CD.
fn sets_generate_as_in_a_real_argo_cd() {
    let (cluster, sandbox) = (Cluster::start(), Sandbox::new());
    write_echo_chart(&sandbox, "echo");
    for (path, content) in [
        ("apps/shop/config.yaml", "id: shop\nenv: prod\ndb: {size: 1000000, on: true}\ntags: [a, 2.5]"),
        ("apps/My_Blog/config.yaml", "id: blog\nenv: dev\ndb: {size: 3}"),
        ("apps/shop/deep/config.yaml", "- {id: one}\n- {id: two, env: prod}"),
        ("apps/.hidden/config.json", r#"{"id": "hidden"}"#),
    ] {
        write_both(&sandbox, path, content);
    }
    let clusters = [
        cluster_secret("East_1", 1, &json!({ "env": "prod", "zone": "e" })),
        cluster_secret("west", 2, &json!({ "env": "dev" })),
    ];
    let judge = Judge::start(&cluster, "argocd", &sandbox, &json!({}), &clusters);
    crate::support::wait_until("Argo CD knows the clusters", || judge.knows_clusters(3));
    written_by_hand(&judge);
    let mut applications = 0;
    for (_, mut rng) in rounds(60) {
        applications += judge.same_set(&random_set(&mut rng)).unwrap_or(0);
    }
    assert!(applications > 60, "only {applications} Applications were compared");
}

fn written_by_hand(judge: &Judge<'_>) {
    let folder = "{{path.basenameNormalized}}";
    let list = "{list: {elements: [{id: a, env: prod}, {id: b, env: dev}]}}";
    let west = "{clusters: {selector: {matchLabels: {env: dev}}}}";
    for (count, name, fields) in [
        (Some(2), folder, "generators: [{git: {repoURL: REPO, directories: [{path: 'apps/**'}]}}]".to_owned()),
        (Some(1), folder, "generators: [{git: {repoURL: REPO, directories: [{path: apps/shop, exclude: true}, {path: 'apps/*'}]}}]".to_owned()),
        (Some(4), "{{id}}", "generators: [{git: {repoURL: REPO, files: [{path: 'apps/*/config.yaml'}]}}]".to_owned()),
        (Some(2), "{{id}}", "generators: [{git: {repoURL: REPO, files: [{path: apps}, {path: apps/shop, exclude: true}]}}]".to_owned()),
        (Some(3), "{{nameNormalized}}", "generators: [{clusters: {}}]".to_owned()),
        (Some(1), "{{nameNormalized}}", "generators: [{clusters: {selector: {matchLabels: {env: prod}}}}]".to_owned()),
        (Some(1), "n{{ len .clusters }}", "goTemplate: true, generators: [{clusters: {flatList: true}}]".to_owned()),
        (Some(1), "{{id}}", "generators: [{list: {elements: [], elementsYaml: '[{id: a}]'}}]".to_owned()),
        (Some(1), "{{id}}", "generators: [{list: {elements: [{id: a}], template: {metadata: {name: 'own-{{id}}'}, spec: {destination: {namespace: own}}}}}]".to_owned()),
        (Some(1), "{{id}}", "generators: [{matrix: {generators: [{list: {elements: [{dir: My_Blog}]}}, {git: {repoURL: REPO, files: [{path: 'apps/{{dir}}/*'}]}}]}}]".to_owned()),
        (Some(2), "{{id}}", format!("generators: [{{merge: {{mergeKeys: [id], generators: [{list}, {{list: {{elements: [{{id: b, env: new}}, {{id: c}}]}}}}]}}}}]")),
        (Some(2), "{{.id}}", format!("goTemplate: true, generators: [{list}], templatePatch: 'spec: {{project: other, destination: {{namespace: {{{{ .env }}}} }} }}'")),
        (None, "{{.id}}", format!("goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list}], templatePatch: '{{{{ .unknown }}}}'")),
        (None, "{{ .id ", format!("goTemplate: true, generators: [{list}]")),
        (Some(1), "{{.id}}-{{.values.x}}", "goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{id: a}]}}, {merge: {mergeKeys: [name], generators: [{clusters: {selector: {matchLabels: {env: dev}}, values: {x: '{{.name}}'}}}, {list: {elements: []}}]}}]}}]".to_owned()),
        (None, "{{ hasKey .metadata.labels \"env\" }}", format!("goTemplate: true, generators: [{west}]")),
        (None, "{{ dig \"metadata\" \"labels\" \"env\" \"a\" . }}", format!("goTemplate: true, generators: [{west}]")),
        (Some(1), "a{{ .metadata.labels.zone }}", format!("goTemplate: true, goTemplateOptions: [missingkey=zero], generators: [{west}]")),
        (Some(1), "a{{ range .clusters }}{{ index .metadata.labels \"zone\" }}{{ end }}", format!("goTemplate: true, generators: [{}]", west.replace("selector", "flatList: true, selector"))),
        (None, "same", format!("generators: [{list}]")),
        (None, "{{id}}", "generators: [{list: {elements: [{id: a, port: 80}]}}]".to_owned()),
        (None, "{{id}}", format!("generators: [{{matrix: {{generators: [{list}, {list}]}}}}]")),
        (None, "{{id}}", format!("generators: [{{matrix: {{generators: [{list}]}}}}]")),
    ] {
        let mut spec: Value = serde_yaml::from_str(&format!("{{{fields}}}")).unwrap();
        let values = if spec["goTemplate"] == true { json!({ "{{ .id }}": "{{ .env }}" }) } else { json!({ "all": PLAIN_TEMPLATES.join("|"), "{{id}}": 1 }) };
        spec["template"] = template(name, &values);
        assert_eq!(judge.same_set(&spec), count, "{fields}");
    }
}

fn random_set(rng: &mut Rng) -> Value {
    let uses_go = rng.bool();
    let (generator, name) = random_generator(rng, uses_go, 0);
    let texts: &[&str] = if uses_go { &GO_TEMPLATES } else { &PLAIN_TEMPLATES };
    let mut values: Map<String, Value> =
        (0..5).map(|index| (format!("k{index}"), json!(pick(rng, texts)))).collect();
    values.insert("nested".to_owned(), json!([{ "n": 1_000_000, "on": true, "text": pick(rng, texts) }]));
    let mut spec = json!({ "goTemplate": uses_go, "generators": [generator], "template": template(&name, &values.into()) });
    if one_in(rng, 8) {
        spec["goTemplateOptions"] = json!(["missingkey=error"]);
    }
    if uses_go && one_in(rng, 3) {
        spec["templatePatch"] = json!(
            "{{ if .db }}\nspec:\n  source:\n    helm:\n      valuesObject:\n        db: {{- toYaml .db | nindent 10 }}\n{{ end }}"
        );
    }
    spec
}

/// A generator, and a template for a name that tells its Applications apart.
fn random_generator(rng: &mut Rng, uses_go: bool, depth: usize) -> (Value, String) {
    let parameter =
        |name: &str| if uses_go { format!("{{{{ .{name} }}}}") } else { format!("{{{{{name}}}}}") };
    let values = json!({ "v": format!("v-{}", parameter(pick(rng, &["name", "id", "env"]))) });
    let (mut generator, name) = match rng.usize(..if depth < 2 { 6 } else { 4 }) {
        0 => (random_list(rng, uses_go), parameter("id")),
        1 => {
            let (prefix, name) =
                if rng.bool() { ("p", "p.path.basenameNormalized") } else { ("", "path.basenameNormalized") };
            let directories = json!([{ "path": pick(rng, &["apps/*", "apps/*/*", "*", "apps/[s]???"]) }, { "path": "*/My*", "exclude": rng.bool() }]);
            (
                json!({ "git": { "repoURL": "REPO", "directories": directories, "pathParamPrefix": prefix, "values": values } }),
                parameter(name),
            )
        }
        2 => {
            let files = json!([{ "path": pick(rng, &["apps/*/config.yaml", "apps/**/config.*", "*.json", "apps/shop/config.yaml"]) }]);
            (
                json!({ "git": { "repoURL": "REPO", "revision": "HEAD", "files": files, "values": values } }),
                parameter("id"),
            )
        }
        3 => {
            let selector = if rng.bool() { json!({}) } else { random_selector(rng) };
            (json!({ "clusters": { "selector": selector, "values": values } }), parameter("nameNormalized"))
        }
        4 => {
            let [(first, outer), (second, inner)] =
                [(); 2].map(|()| random_generator(rng, uses_go, depth + 1));
            (json!({ "matrix": { "generators": [first, second] } }), format!("{outer}-{inner}"))
        }
        _ => {
            let (first, name) = random_generator(rng, uses_go, depth + 1);
            (
                json!({ "merge": { "mergeKeys": ["id"], "generators": [first, random_list(rng, uses_go)] } }),
                name,
            )
        }
    };
    if one_in(rng, 4) {
        generator["selector"] = random_selector(rng);
    }
    (generator, name)
}

fn random_list(rng: &mut Rng, uses_go: bool) -> Value {
    let element = |id| {
        let mut element =
            json!({ "id": id, "env": pick(rng, &["prod", "dev", ""]), "values": { "v": "listed" } });
        if uses_go && rng.bool() {
            element["db"] = json!({ "size": rng.u32(..3_000_000), "name": null });
        }
        element
    };
    json!({ "list": { "elements": (["shop", "two"].map(element)) } })
}

fn random_selector(rng: &mut Rng) -> Value {
    match pick(rng, &["In", "NotIn", "Exists", "DoesNotExist", ""]) {
        "" => json!({ "matchLabels": { "env": "prod" } }),
        operator if operator.ends_with("In") => {
            json!({ "matchExpressions": [{ "key": "env", "operator": operator, "values": ["dev"] }] })
        }
        operator => {
            json!({ "matchExpressions": [{ "key": pick(rng, &["env", "db.size", "zone"]), "operator": operator }] })
        }
    }
}
