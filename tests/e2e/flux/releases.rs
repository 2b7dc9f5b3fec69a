//! `--helm`: a HelmRelease's values and its name.

use serde_json::{Value, json};

use super::judge::assert_same_objects;
use super::{
    DECRYPTION, app, config_map, find, names, object, parse, rendered, rendered_with_messages, secret,
};
use crate::support::{LINUX, Sandbox, VALUES_ONLY};

tests! {
    a_release_equals_helm_on_its_merged_values: ["kustomize", "helm", "sops"],
    a_target_path_acts_as_helms_set: ["kustomize", "helm", LINUX],
    a_target_path_beats_only_some_inline_values: ["kustomize", "helm"],
    the_release_is_named_as_flux_names_it: ["kustomize", "helm"],
    faulty_values_are_named_and_never_shown: ["kustomize", "helm", "sops"],
    redaction_reaches_through_a_chart: ["kustomize", "helm", "sops"],
}

const LOCAL_CHART: &str =
    "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}";

/// A template that prints the chart's name and version, the release's name, and all the values.
pub const PRINTER: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: '{{ .Release.Name }}-{{ .Chart.Name }}', namespace: {{ .Release.Namespace }}}
data:
  version: {{ .Chart.Version }}
  values: {{ toJson .Values | quote }}
";

pub fn write_chart(sandbox: &Sandbox, folder: &str, name: &str, version: &str) {
    sandbox
        .write(format!("{folder}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: {version}\n"));
    sandbox.write(format!("{folder}/templates/printer.yaml"), PRINTER);
}

pub fn release(name: &str, spec: &str) -> String {
    let chart = if spec.starts_with("chart") { "" } else { LOCAL_CHART };
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &format!("{chart}\n{spec}"))
}

/// A checkout with the release `web` of the local chart `c`.
pub fn with_release(spec: &str) -> Sandbox {
    let sandbox = app(DECRYPTION, &[("app/release.yaml", &release("web", spec))]);
    write_chart(&sandbox, "chart", "c", "1.0.0");
    sandbox
}

/// The values that [`PRINTER`] printed into the object `name`.
#[track_caller]
pub fn values(objects: &[Value], name: &str) -> Value {
    serde_json::from_str(find(objects, name)["data"]["values"].as_str().unwrap()).unwrap()
}

fn a_release_equals_helm_on_its_merged_values() {
    let sandbox = with_release(
        "values: {inline: true, map: {c: inline}, gone: null}
valuesFrom:
- {kind: ConfigMap, name: first}
- {kind: Secret, name: second, valuesKey: own}
- {kind: Secret, name: second, valuesKey: absent, optional: true}
- {kind: Secret, name: absent, optional: true}",
    );
    let first = "{map: {a: first, b: first, c: first}, list: [1, 2], flag: yes, big: 12345678}";
    let second = "{map: {b: pw-second}, list: [3]}";
    sandbox.write("chart/values.yaml", "{default: kept, gone: default}");
    sandbox.write("app/first.yaml", config_map("first", &format!("{{values.yaml: '{first}'}}")));
    sandbox.encrypt("app/second.yaml", secret("second", &format!("{{own: '{second}'}}")), VALUES_ONLY);
    assert_eq!(names(&rendered(&sandbox, "root.yaml")), ["first", "web", "second"]);

    let files = format!(
        "-f <(echo '{first}') -f <(echo '{second}') -f <(echo '{{inline: true, map: {{c: inline}}, gone: null}}')"
    );
    let mut expected = parse(&sandbox.sh(&format!("helm template web chart -n flux-system {files}")).ok());
    expected[0]["metadata"]["labels"] =
        json!({"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "flux-system"});
    let objects = rendered(&sandbox, "root.yaml --helm");
    assert_same_objects(&expected, &objects[3..], "");
    assert_eq!(values(&objects, "web-c")["map"], json!({"a": "first", "b": "pw-second", "c": "inline"}));
    assert!(sandbox.tmp_is_empty());
}

fn a_target_path_acts_as_helms_set() {
    let sandbox = with_release("");
    let types = "  types: '{{ range .Values }}{{ typeOf . }} {{ . }} {{ end }}'\n";
    sandbox.write("chart/templates/printer.yaml", format!("{PRINTER}{types}"));
    for (path, value) in [
        ("a", "12345678"),
        ("a.b.c", "12345678"),
        ("a", "-5"),
        ("a[0]", "12345678"),
        ("a[1][0]", "12345678"),
        ("a", "007"),
        ("a", "1.5"),
        ("a", "TRUE"),
        ("a", "null"),
        ("a", ""),
        ("a", "two\nlines\n"),
        (r"a\.b", r"x\,y\\z=w"),
        ("a", "x,b.c=y"),
        ("a", "{x,true,}"),
        ("a[1].b[0][1]", "x"),
        ("a", "'12'"),
        ("a", "\"true\""),
        ("a", "x,"),
        ("a", "x,y"),
        ("a", "{x"),
        ("a", "x,a.b=y"),
        ("a[-1]", "x"),
        ("env[0].value", ""),
        ("env[0]", ""),
        ("a", "x,b[0][0]=1,b[0].c=y"),
        ("a", "x,b[0]=1,b[0][0]=y"),
        (&format!("{}b", "a.".repeat(30)), "x"),
        (&format!("{}b", "a.".repeat(31)), "x"),
        ("a[x]", "x"),
    ] {
        let entry = json!({"kind": "ConfigMap", "name": "own", "valuesKey": "key", "targetPath": path});
        sandbox.write("app/release.yaml", release("web", &format!("valuesFrom: [{entry}]")));
        sandbox.write("app/own.yaml", config_map("own", &json!({ "key": value }).to_string()));
        let (flag, bare) = match value.trim_matches(['\'', '"']) {
            bare if bare == value => ("--set", value),
            bare => ("--set-string", bare),
        };
        let assignment = shell_words::quote(&format!("{path}={bare}")).into_owned();
        let helm = sandbox.sh(&format!("helm template web chart {flag} {assignment}"));
        let own = sandbox.sh("unsops flux root.yaml --helm");
        if helm.succeeded() {
            assert_eq!(
                find(&parse(&own.ok()), "web-c")["data"],
                parse(&helm.stdout)[0]["data"],
                "{assignment}"
            );
        } else {
            own.refused(&["HelmRelease/web", &format!("`{path}`")]);
        }
    }
}

/// This follows helm-controller's source. Its manual says that a `targetPath` always wins.
fn a_target_path_beats_only_some_inline_values() {
    let entry =
        |path: &str| format!("- {{kind: ConfigMap, name: own, valuesKey: key, targetPath: {path}}}\n");
    for (entries, expected) in [
        (entry("top"), json!({"top": "inline", "map": {"a": "inline"}})),
        (entry("map.a"), json!({"top": "inline", "map": {"a": "x,y"}})),
        (entry("map.b") + &entry("map.a"), json!({"top": "inline", "map": {"a": "inline", "b": "x,y"}})),
    ] {
        let entries = entries.replace('}', ", literal: true}");
        let sandbox =
            with_release(&format!("values: {{top: inline, map: {{a: inline}}}}\nvaluesFrom:\n{entries}"));
        sandbox.write("app/own.yaml", config_map("own", "{key: 'x,y'}"));
        assert_eq!(values(&rendered(&sandbox, "root.yaml --helm"), "web-c"), expected, "{entries}");
    }
}

fn the_release_is_named_as_flux_names_it() {
    let sandbox = with_release("");
    let others =
        release("a", "targetNamespace: shop") + &release("b", "targetNamespace: shop\nreleaseName: own");
    sandbox.write("app/others.yaml", others + &release(&"x".repeat(54), ""));
    sandbox.write(
        "chart/templates/printer.yaml",
        format!("{PRINTER}  kube: {{{{ .Capabilities.KubeVersion }}}}\n"),
    );
    let objects = rendered(&sandbox, "root.yaml --helm --helm-kube-version 1.30.1");
    let hash = sandbox.sh(&format!("printf {} | shasum -a 256", "x".repeat(54))).ok();
    let shortened = format!("{}-{}-c", "x".repeat(40), &hash[..12]);
    assert_eq!(names(&objects)[4..], ["shop-a-c", "own-c", &shortened, "web-c"]);
    assert_eq!(objects[4]["metadata"]["namespace"], "shop");
    assert_eq!(objects[4]["data"]["kube"], "v1.30.1");
}

fn faulty_values_are_named_and_never_shown() {
    let sandbox = with_release("");
    let data = "{values.yaml: 'key: pw-key', broken: 'pw-a: [', comma: 'pw-a,b'}";
    sandbox.encrypt("app/own.yaml", secret("own", data), VALUES_ONLY);
    for (entry, word) in [
        ("name: absent", "--supply FILE"),
        ("name: own, valuesKey: absent", "has no key `absent`"),
        ("name: own, valuesKey: broken", "`broken` in `Secret flux-system/own` is not a YAML map"),
        ("name: own, valuesKey: comma, targetPath: a", "literal: true"),
    ] {
        sandbox
            .write("app/release.yaml", release("web", &format!("valuesFrom: [{{kind: Secret, {entry}}}]")));
        sandbox.sh("unsops flux root.yaml --helm").refused(&["app/release.yaml", "HelmRelease/web", word]);
    }

    sandbox.write("app/release.yaml", release("web", "valuesFrom: [{kind: Secret, name: own}]"));
    sandbox.write("chart/templates/fail.yaml", "{{ fail \"a public fault\" }}");
    sandbox.sh("unsops flux root.yaml --helm").refused(&["HelmRelease/web", "a public fault"]);
    sandbox.write("chart/templates/fail.yaml", "{{ with .Values.key }}{{ fail (upper .) }}{{ end }}");
    sandbox.sh("unsops flux root.yaml --helm").refused(&["HelmRelease/web", "--unmask"]);
    assert!(sandbox.sh("unsops flux root.yaml --helm --unmask").stderr.contains("PW-KEY"));
    sandbox.sh("unsops flux root.yaml --helm --helm-command gone").refused(&["`gone`", "install Helm"]);
}

fn redaction_reaches_through_a_chart() {
    let mut sandbox = with_release("valuesFrom: [{kind: Secret, name: own}]");
    let generator = "secretGenerator: [{name: own, namespace: flux-system, files: [values.yaml]}]";
    let options = "generatorOptions: {disableNameSuffixHash: true}";
    sandbox.write("app/kustomization.yaml", format!("resources: [release.yaml]\n{generator}\n{options}"));
    sandbox.encrypt("app/values.yaml", "db: {password: pw-db}\n", "");
    assert_eq!(values(&rendered(&sandbox, "root.yaml --helm"), "web-c")["db"]["password"], "pw-db");

    sandbox.unset("SOPS_AGE_KEY_FILE");
    let (objects, _) = rendered_with_messages(&sandbox, "root.yaml --helm --redact");
    assert!(values(&objects, "web-c")["db"]["password"].as_str().unwrap().starts_with("redacted"));
    assert_eq!(find(&objects, "web-c")["metadata"]["annotations"]["unsops/redacted"], "true");
}
