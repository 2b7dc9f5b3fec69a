//! Which of a chart's encrypted files are decrypted: those that the release needs, and no others.

use crate::helm::{config_map, with_chart};
use crate::support::api_server::ApiServer;
use crate::support::{FUNCTION, LINUX, Sandbox, function_config};

tests! {
    a_file_is_needed_however_a_template_reads_it: ["sops", "helm", LINUX],
    a_template_that_prints_every_file_needs_them_all: ["sops", "helm", LINUX],
    printing_the_context_needs_every_file_and_is_pointed_out: ["sops", "helm", LINUX],
    texts_for_tpl_are_followed_up_to_a_limit: ["sops", "helm", LINUX],
    the_probe_has_the_name_of_the_release: ["sops", "helm", LINUX],
    each_way_of_rendering_refuses_a_file_that_is_read_and_has_no_key: ["sops", "helm", "kustomize", LINUX],
    a_subchart_reads_its_files_only_if_it_is_enabled: ["sops", "helm", LINUX],
    a_faulty_chart_gets_helms_own_message: ["sops", "helm", LINUX],
    a_release_is_stopped_if_its_probe_fails: ["sops", "helm", LINUX],
    a_release_is_stopped_if_it_reads_more_once_its_crds_exist: ["sops", "helm", LINUX],
    a_cluster_stores_only_what_the_release_reads: ["sops", "helm", "kubectl", "kube-apiserver", "etcd", "openssl", LINUX],
}

const TEMPLATE: &str = "helm template x charts/c";
/// A test for a script in Helm's place: whether its chart is a probe, whose archive is not compressed.
const IS_PROBE: &str = r#"grep -qsF '"end-;"' -- "$@""#;

/// The chart has `dev.yaml`, which our key opens, and `prod.yaml`, which is encrypted to `prod_key`.
fn with_stages(prod_key: &str) -> Sandbox {
    let sandbox = with_chart();
    for (stage, key) in [("dev", "$AGE_A"), ("prod", prod_key)] {
        let content = format!("password: pw-{stage}\n");
        sandbox.write(format!("../plain/charts/c/{stage}.yaml"), &content);
        sandbox.encrypt(&format!("charts/c/{stage}.yaml"), content, &format!("--age {key}"));
    }
    sandbox
}

/// Writes a template that runs `actions` and shows what they print.
fn write_template(sandbox: &Sandbox, actions: &str) {
    let template = config_map("x", r#"include "shown" ."#);
    sandbox.write(
        "charts/c/templates/t.yaml",
        format!("{{{{ define \"shown\" }}}}{actions}{{{{ end }}}}\n{template}"),
    );
}

#[track_caller]
fn assert_same_as_on_plaintext(sandbox: &Sandbox, flags: &str) {
    let expected = sandbox.sh(&format!("cp -r charts ../copy; cp ../plain/charts/c/* ../copy/c; helm template x ../copy/c {flags}; rm -r ../copy"));
    let outcome = sandbox.sh(&format!("unsops exec -- {TEMPLATE} {flags}"));
    assert_eq!(outcome.stderr, "", "{}", sandbox.read("charts/c/templates/t.yaml"));
    assert_eq!(outcome.ok(), expected.ok());
}

fn a_file_is_needed_however_a_template_reads_it() {
    let sandbox = with_stages("$AGE_STRANGER");
    let read_by_stage = r#"{{ .Files.Get (printf "%s.yaml" .Values.stage) }}"#;
    sandbox.write(
        "charts/c/values.yaml",
        format!("text: '{read_by_stage}'\nouter: '{{{{ tpl .Values.text . }}}}'\n"),
    );
    sandbox.write("charts/c/plain.conf", read_by_stage);
    sandbox.write(
        "charts/c/templates/_helpers.tpl",
        r#"{{ define "by-key" }}{{ .files.Get .name }}{{ end }}{{ define "by-list" }}{{ (first .).Files.Get (last .) }}{{ end }}"#,
    );
    for actions in [
        read_by_stage,
        r#"{{ if eq .Values.stage "prod" }}{{ .Files.Get "prod.yaml" }}{{ else }}{{ $.Files.Get "dev.yaml" }}{{ end }}"#,
        r#"{{ if eq (.Files.Get (print .Values.stage ".yaml") | fromYaml).password "pw-dev" }}yes{{ end }}"#,
        r#"{{- print .Values.stage ".yaml" | .Files.GetBytes | toString | sha256sum -}}"#,
        r#"{{ range $line := .Files.Lines (print .Values.stage ".yaml") }}{{ $line }}{{ end }}"#,
        r#"{{ (.Files.Glob (print .Values.stage ".*")).AsSecrets }}"#,
        r#"{{ range $path, $_ := .Files.Glob "*" }}{{ if hasPrefix $.Values.stage $path }}{{ $.Files.Get $path }}{{ end }}{{ end }}"#,
        r#"{{ range $path, $bytes := .Files.Glob (print .Values.stage "*") }}{{ toString $bytes }}{{ end }}"#,
        r#"{{ range $path, $_ := .Files.Glob (print .Values.stage "*") }}{{ if 1 }}{{ end }}{{ toString . }}{{ end }}"#,
        r#"{{ $files := .Files }}{{ range list .Values.stage }}{{ $files.Get (print . ".yaml") }}{{ end }}"#,
        r#"{{ include "by-key" (dict "files" .Files "name" (print .Values.stage ".yaml")) }}"#,
        r#"{{ include "by-list" (list . (print .Values.stage ".yaml")) }}"#,
        r#"{{ range $p, $_ := .Files.Glob "*" }}{{ if hasPrefix $.Values.stage $p }}{{ with $.Files.Get $p }}{{ . }}{{ end }}{{ end }}{{ end }}"#,
        r#"{{ $f := .Files }}{{ range $p, $b := $f.Glob "*" }}{{ $p }}{{ if hasPrefix $.Values.stage $p }}{{ len $b }}{{ end }}{{ end }}"#,
        r#"{{ range $p, $_ := .Files }}{{ $p }}{{ end }}{{ with .Files }}{{ .Get (print $.Values.stage ".yaml") }}{{ end }}"#,
        r#"{{ if and .Files (.Files.Glob "*") }}{{ index .Files (print .Values.stage ".yaml") | toString }}{{ end }}"#,
        r#"{{ $_ := set . "stage" .Values.stage }}{{ include "by-key" (dict "files" (index . "Files") "name" (print .stage ".yaml")) }}"#,
        r#"{{ $_ := set .Values "f" (.Files.Glob (print .Values.stage "*")) }}{{ tpl "{{ .Values.f | toJson }}" . }}"#,
        r#"{{ .Values.none }}{{ .Values.none | default 1.5 }}{{ (.Files.Glob (print .Values.stage "*")).AsConfig }}"#,
        r#"{{ tpl .Values.outer . }}"#,
        r#"{{ $ | tpl (.Files.Get "plain.conf") }}"#,
    ] {
        write_template(&sandbox, actions);
        assert_same_as_on_plaintext(&sandbox, "--set stage=dev");
        sandbox
            .sh(&format!("unsops exec -- {TEMPLATE} --set stage=prod"))
            .refused(&["charts/c/prod.yaml", "no key"]);
    }
}

fn a_template_that_prints_every_file_needs_them_all() {
    let sandbox = with_stages("$AGE_A");
    for actions in [
        "{{ range $name, $bytes := .Files }}{{ toString $bytes }}{{ end }}",
        "{{ .Files.AsConfig }}",
        "{{ with .Files }}{{ .AsSecrets | sha256sum }}{{ end }}",
    ] {
        write_template(&sandbox, actions);
        assert_same_as_on_plaintext(&sandbox, "");
    }
}

fn printing_the_context_needs_every_file_and_is_pointed_out() {
    let sandbox = with_stages("$AGE_A");
    for actions in [
        r#"{{ $root := . }}{{ toYaml $root | contains (b64enc "password: pw-prod\n") }}"#,
        r#"{{ printf "%s" . | contains "pw-prod" }}"#,
        r#"{{ tpl "{{ dict `a` . | toJson | contains `cGFzc3dvcmQ6IHB3LXByb2QK` }}" . }}"#,
    ] {
        write_template(&sandbox, actions);
        let outcome = sandbox.sh(&format!("unsops exec -- {TEMPLATE}"));
        assert!(outcome.stderr.contains("charts/c/templates/t.yaml:6"), "{}", outcome.stderr);
        assert!(outcome.ok().contains(r#"v: "true""#), "{actions}");
    }
}

fn texts_for_tpl_are_followed_up_to_a_limit() {
    let sandbox = with_stages("$AGE_STRANGER");
    write_template(
        &sandbox,
        r#"{{ range until 200 }}{{ tpl (print . " lookup {{ .Release.Name }}") $ }}{{ end }}"#,
    );
    assert_same_as_on_plaintext(&sandbox, "");
    write_template(&sandbox, r#"{{ tpl (print (randAlpha 20) "{{ . | len }}") $ }}"#);
    sandbox.sh(&format!("unsops exec -- {TEMPLATE}")).refused(&["templates/t.yaml:6", "random part"]);
}

fn the_probe_has_the_name_of_the_release() {
    let sandbox = with_stages("$AGE_STRANGER");
    write_template(&sandbox, r#"{{ .Files.Get (print (trunc 3 .Release.Name) ".yaml") }}"#);
    sandbox.sh("mv charts/c charts/dev").ok();
    // unsops cannot know that `--new` has a value.
    sandbox.program("helm-new", r#"exec helm $(sed 's/--new true//' <<< "$*")"#);
    for arguments in
        ["dev --new true charts/dev", "-g charts/dev", "--new true charts/dev --name-template dev"]
    {
        let output =
            sandbox.sh(&format!("unsops exec -- helm-new install {arguments} --dry-run=client")).ok();
        assert!(output.contains("pw-dev"), "{arguments}");
    }
}

fn each_way_of_rendering_refuses_a_file_that_is_read_and_has_no_key() {
    let sandbox = with_stages("$AGE_STRANGER");
    sandbox.write("functions.yaml", function_config(""));
    let charts = "helmCharts: [{name: c, releaseName: x, valuesFile: stage.yaml}]\n";
    let function = format!("{FUNCTION} --enable-helm");
    for (command, transformers) in [
        ("unsops exec -- helm template x charts/c -f stage.yaml", ""),
        ("unsops exec -- helm install x charts/c -f stage.yaml --dry-run=client", ""),
        ("unsops build --enable-helm", ""),
        (&function, "transformers: [functions.yaml]\n"),
    ] {
        sandbox.write("kustomization.yaml", format!("{charts}{transformers}"));
        write_template(&sandbox, r#"{{ .Files.Get (print .Values.stage ".yaml") | len }}"#);
        sandbox.encrypt("stage.yaml", "stage: dev\n", "");
        let outcome = sandbox.sh(command);
        assert_eq!(outcome.stderr, "", "{command}");
        assert!(outcome.ok().contains(r#"v: "17""#), "{command}");
        sandbox.encrypt("stage.yaml", "stage: prod\n", "");
        sandbox.sh(command).refused(&["charts/c/prod.yaml", "no key"]);
    }
    sandbox.sh("mv charts/c/prod.yaml charts/c/templates").ok();
    sandbox.sh(&format!("unsops exec -- {TEMPLATE}")).refused(&["charts/c/templates/prod.yaml", "no key"]);
}

fn a_subchart_reads_its_files_only_if_it_is_enabled() {
    let sandbox = with_stages("$AGE_STRANGER");
    let dependency = "dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]\n";
    sandbox.write("charts/c/Chart.yaml", sandbox.read("charts/c/Chart.yaml") + dependency);
    sandbox.write("charts/c/charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n");
    sandbox.write("charts/c/charts/sub/templates/t.yaml", config_map("s", ".Files.Get .Values.file"));
    sandbox.sh("cp charts/c/{dev,prod}.yaml charts/c/charts/sub").ok();
    let helm = |values: &str| sandbox.sh(&format!("unsops exec -- {TEMPLATE} --set {values}"));
    assert!(helm("sub.file=dev.yaml").ok().contains("pw-dev"));
    helm("sub.file=prod.yaml").refused(&["charts/c/charts/sub/prod.yaml", "no key"]);
    helm("sub.file=prod.yaml,sub.enabled=false").ok();
}

fn a_faulty_chart_gets_helms_own_message() {
    let sandbox = with_stages("$AGE_STRANGER");
    write_template(&sandbox, r#"{{ .Files.Get (required "name a stage" .Values.stage) }}"#);
    let expected = sandbox.sh(TEMPLATE).refused(&["name a stage"]);
    assert_eq!(sandbox.sh(&format!("unsops exec -- {TEMPLATE}")).refused(&[]), expected);
}

fn a_release_is_stopped_if_its_probe_fails() {
    let sandbox = with_stages("$AGE_A");
    write_template(&sandbox, r#"{{ .Files.Get "dev.yaml" }}"#);
    sandbox.program("helm-flaky", &format!(r#"{IS_PROBE} || exec helm "$@""#));
    sandbox.sh("unsops exec -- helm-flaky template x charts/c").refused(&["cannot tell which"]);
}

fn a_release_is_stopped_if_it_reads_more_once_its_crds_exist() {
    let sandbox = with_stages("$AGE_STRANGER");
    sandbox.write("charts/c/crds/a.yaml", "kind: CustomResourceDefinition\n");
    write_template(
        &sandbox,
        r#"{{ if .Capabilities.APIVersions.Has "example.com/v1" }}{{ .Files.Get "dev.yaml" }}{{ end }}"#,
    );
    assert_same_as_on_plaintext(&sandbox, "--include-crds");
    assert_same_as_on_plaintext(&sandbox, "--api-versions example.com/v1");
    // As in a first install, only the real run sees the new API.
    sandbox.program(
        "helm-1",
        &format!(r#"[[ $1 = template ]] && ! {IS_PROBE} && set -- "$@" -a example.com/v1; exec helm "$@""#),
    );
    sandbox.sh("unsops exec -- helm-1 template x charts/c").refused(&["cannot tell which", "try again"]);
}

fn a_cluster_stores_only_what_the_release_reads() {
    let mut sandbox = with_stages("$AGE_A");
    let server = ApiServer::start(&sandbox);
    sandbox.unset("HELM_KUBEAPISERVER");
    sandbox.set("KUBECONFIG", &server.kubeconfig);
    // Runs Helm, and returns the passwords among the files of the chart that it has stored.
    let stored = |arguments: &str| {
        sandbox.sh(&format!("unsops exec -- helm {arguments}")).ok();
        let latest =
            "kubectl get secret -l owner=helm,status=deployed -o jsonpath='{.items[0].data.release}'";
        let release = sandbox.sh(&format!("{latest} | base64 -d | base64 -d | gunzip")).ok();
        let release: serde_json::Value = serde_json::from_str(&release).unwrap();
        let files = release["chart"]["files"].as_array().unwrap().iter();
        let texts = files.map(|file| sandbox.sh(&format!("echo {} | base64 -d", file["data"])).ok());
        texts.filter(|text| text.starts_with("password: pw-")).collect::<String>().replace("password: ", "")
    };
    assert_eq!(stored("install x charts/c -f charts/c/dev.yaml"), "");
    assert!(sandbox.sh("kubectl get configmap x -o yaml").ok().contains("pw-dev"));

    write_template(&sandbox, r#"{{ .Files.Get (print (.Values.stage | default "prod") ".yaml") }}"#);
    assert_eq!(stored("upgrade x charts/c --set stage=dev"), "pw-dev\n");
    // With no values, Helm takes those of the last release.
    assert_eq!(stored("upgrade x charts/c -f secrets://?none.yaml"), "pw-dev\n");
    assert_eq!(stored("upgrade x charts/c --reuse-values --set other=1"), "pw-dev\n");

    for condition in [".Release.IsUpgrade", r#"lookup "v1" "Namespace" "" "default""#] {
        let actions =
            format!(r#"{{{{ .Files.Get (ternary "prod.yaml" "dev.yaml" (empty ({condition}))) }}}}"#);
        write_template(&sandbox, &actions);
        assert_eq!(stored("upgrade x charts/c --set other=1"), "pw-dev\n", "{condition}");
    }
}
