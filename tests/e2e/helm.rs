//! What the real Helm reads under `unsops exec`: values in every spelling, local charts, and helm-secrets's addresses.

use crate::support::mock::{Mock, Reply};
use crate::support::{LINUX, Sandbox, VALUES_ONLY, secret};

tests! {
    every_spelling_of_values_equals_helm_on_plaintext: ["sops", "helm", LINUX],
    a_chart_is_decrypted_wherever_helm_reads_it: ["sops", "helm", LINUX],
    addresses_of_helm_secrets_are_read: ["sops", "helm", "git"],
    prefixes_of_helm_secrets_are_read: ["sops", "helm"],
    values_on_the_web_are_decrypted: ["sops", "helm"],
    the_link_keeps_addresses_inside_the_checkout: ["sops", "helm", "git"],
    outside_git_the_link_keeps_addresses_inside_the_chart: ["sops", "helm", LINUX],
    a_plugin_gets_its_arguments_as_they_are: ["sops", "helm"],
    the_sentence_about_a_missing_dependency_stays_whole: ["sops", "helm"],
    an_address_names_a_key_only_where_the_environment_allows: ["sops", "helm", "age-keygen"],
    an_address_can_name_a_pgp_key: ["sops", "helm", "gpg"],
}

/// Makes `charts/c`, which prints all its values.
pub fn with_chart() -> Sandbox {
    let mut sandbox = Sandbox::new();
    // Nothing listens on port 1. Helm would otherwise look for a cluster on port 8080.
    sandbox.set("HELM_KUBEAPISERVER", "http://127.0.0.1:1");
    sandbox.write("charts/c/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    sandbox.write("charts/c/values.yaml", "{}\n");
    sandbox.write("charts/c/templates/t.yaml", config_map("x", "toJson .Values"));
    sandbox
}

pub fn config_map(name: &str, expression: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  v: {{{{ {expression} | quote }}}}\n"
    )
}

/// Compares each command under `exec` with the same one in a copy of the sandbox that sops has decrypted.
fn assert_same_as_on_plaintext(sandbox: &Sandbox, commands: &[&str]) {
    sandbox.sh("cp -r . ../plain; grep -rlZ AES256_GCM ../plain | xargs -0 -n 1 sops decrypt -i").ok();
    for command in commands {
        let expected = sandbox.sh(&format!("cd ../plain; {command}")).ok();
        assert!(expected.contains("pw-"), "{command}");
        assert_eq!(
            sandbox.sh(&command.replacen("helm", "unsops exec -- helm", 1)).ok(),
            expected,
            "{command}"
        );
    }
    assert!(sandbox.tmp_is_empty());
}

fn every_spelling_of_values_equals_helm_on_plaintext() {
    let sandbox = with_chart();
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "");
    sandbox.encrypt("b,c.yaml", "b: pw-beta\n", "");
    sandbox.write("plain.yaml", "a: open\nc: open\n");
    assert_same_as_on_plaintext(
        &sandbox,
        &[
            "helm template charts/c -gf a.yaml",
            "helm -n a.yaml template charts/c -gfa.yaml",
            r#"helm template x charts/c --values 'plain.yaml,"b,c.yaml",a.yaml'"#,
            r"helm template x charts/c --set-file 'l={a.yaml,plain.yaml},m\,n=b\,c.yaml'",
            "helm template x charts/c -f - < a.yaml",
            "cat a.yaml | helm template x charts/c --set-file s=-",
            "cat plain.yaml | helm template x charts/c -f - -f a.yaml",
            "helm template x charts/c -f <(cat plain.yaml) -f <(cat a.yaml)",
        ],
    );
}

fn a_chart_is_decrypted_wherever_helm_reads_it() {
    let sandbox = with_chart();
    sandbox.encrypt("charts/c/values.yaml", "own: pw-own\n", "");
    sandbox.encrypt("charts/c/templates/s.yaml", secret("db"), VALUES_ONLY);
    sandbox.encrypt("charts/c/files/f.yaml", "file: pw-file\n", "");
    sandbox.write("charts/c/templates/f.yaml", config_map("f", ".Files.Get \"files/f.yaml\""));
    sandbox.write("charts/c/charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n");
    sandbox.encrypt("charts/c/charts/sub/values.yaml", "public: false\n", "");
    sandbox.write("charts/c/charts/sub/templates/t.yaml", config_map("s", "ternary 1 0 .Values.public"));
    assert_same_as_on_plaintext(
        &sandbox,
        &[
            "helm template x charts/c",
            "cd charts; helm template c --namespace n ./c --dependency-update",
            "helm install x charts/c --dry-run=client | sed -n '/^MANIFEST/,$p'",
        ],
    );
    let from_folder = sandbox.sh("unsops exec -- helm template x charts/c").ok();
    sandbox.sh("unsops exec -- helm package charts/c; ! tar -xzOf c-1.0.0.tgz | grep pw-").ok();
    assert_eq!(sandbox.sh("unsops exec -- env A=1 helm template x c-1.0.0.tgz").ok(), from_folder);
}

fn addresses_of_helm_secrets_are_read() {
    let sandbox = with_chart();
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "");
    sandbox.write("plain.yaml", "p: open\n");
    sandbox.sh("git init -q; ln -s unsops ../bin/helm").ok();
    let expected = sandbox.sh("helm template x charts/c -f a.yaml,plain.yaml").ok();
    assert!(expected.contains("pw-alpha"));
    let addresses = "-f 'secrets://?a.yaml,secrets://?missing.yaml' --values secrets://plain.yaml";
    assert_eq!(sandbox.sh(&format!("helm template x charts/c {addresses}")).ok(), expected);
    for (address, word) in [
        ("secrets://missing.yaml", "no such file"),
        ("secrets+literal://pw-value", "`secrets+literal://` is not supported"),
        ("secrets+age-import-kubernetes://ns/name#key?a.yaml", "not supported"),
        ("secrets+age-import://a.yaml", "KEY?FILE"),
        ("secrets://s3://bucket/a.yaml", "cannot download from `s3://`"),
        ("secrets://vals!a.yaml", "the backend `vals`"),
        ("secrets://../age.txt", "outside UNSOPS_ROOT"),
    ] {
        sandbox.sh(&format!("UNSOPS_ROOT=. helm template x charts/c -f '{address}'")).refused(&[word]);
    }
}

fn prefixes_of_helm_secrets_are_read() {
    let mut sandbox = with_chart();
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "");
    sandbox.write("plain!.yaml", "p: open\n");
    let helm = "unsops exec -- helm template x charts/c";
    let expected = sandbox.sh(&format!("{helm} -f a.yaml -f plain!.yaml")).ok();
    for files in [
        "?a.yaml,?plain!.yaml,?missing.yaml",
        "sops!a.yaml,sops!plain!.yaml,?sops!missing.yaml",
        "secrets://sops!a.yaml,secrets://?sops!plain!.yaml",
        "secrets+age-import://?sops!../age.txt?a.yaml,plain!.yaml",
    ] {
        assert_eq!(sandbox.sh(&format!("{helm} -f '{files}'")).ok(), expected, "{files}");
    }
    assert!(sandbox.sh(&format!("{helm} --set-file 'k=?missing,l=sops!a.yaml'")).ok().contains("pw-alpha"));

    let with_missing = format!("{helm} -f a.yaml,missing.yaml -f plain!.yaml -f secrets://missing.yaml");
    sandbox.sh(&with_missing).refused(&["missing.yaml"]);
    sandbox.set("HELM_SECRETS_IGNORE_MISSING_VALUES", "true");
    assert_eq!(sandbox.sh(&with_missing).ok(), expected);
}

fn values_on_the_web_are_decrypted() {
    let sandbox = with_chart();
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "");
    sandbox.write("plain.yaml", "p: open\n");
    let folder = sandbox.dir.clone();
    let server = Mock::start(move |request| match std::fs::read(folder.join(&request.path[1..])) {
        Ok(bytes) => Reply::file(bytes, "text/plain"),
        Err(_) if request.path == "/private" => (403, "").into(),
        Err(_) => (404, "").into(),
    });
    let helm = |flags: &str| {
        sandbox.sh(&format!("WEB={}; unsops exec -- helm template x charts/c {flags}", server.url))
    };
    let expected = helm("-f a.yaml,plain.yaml --set-file k=a.yaml").ok();
    assert_eq!(helm("-f $WEB/a.yaml,$WEB/plain.yaml --set-file k=$WEB/a.yaml").ok(), expected);
    assert_eq!(helm("-f secrets://$WEB/a.yaml,?$WEB/none,plain.yaml --set-file k=a.yaml").ok(), expected);
    helm("-f ${WEB/:\\/\\//://me:pw-login@}/none").refused(&["/none", "404"]);
    helm("-f ?$WEB/private").refused(&["403"]);

    sandbox.sh("ln -s unsops ../bin/helm").ok();
    let as_link =
        |file: &str| sandbox.sh(&format!("helm template x charts/c -f secrets://{}/{file}", server.url));
    assert!(as_link("a.yaml").ok().contains("pw-alpha"));
    as_link("plain.yaml").refused(&["not encrypted"]);
}

fn the_link_keeps_addresses_inside_the_checkout() {
    let sandbox = with_chart();
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "");
    sandbox.encrypt("../other/b.yaml", "b: pw-beta\n", "");
    sandbox
        .sh("git init -q; ln -s unsops ../bin/helm; cd charts/c; ln -s ../../../other link; mkdir secrets:")
        .ok();
    // This is how Argo CD calls Helm.
    let helm = |flags: &str| sandbox.sh(&format!("cd charts/c; helm template . --name-template x {flags}"));
    assert!(helm("-f secrets://../../a.yaml -f secrets://?none.yaml").ok().contains("pw-alpha"));
    assert!(helm("-f $PWD/../../../other/b.yaml").ok().contains("pw-beta"));
    for flags in [
        "--set-file k=secrets://$SOPS_AGE_KEY_FILE",
        "--set-file k=SECRETS://$SOPS_AGE_KEY_FILE",
        "--set-file k=sops!secrets://$SOPS_AGE_KEY_FILE",
        "--set-file k=secrets:/../../../../age.txt",
        "-f secrets://../../../other/b.yaml",
        "-f secrets://?../../../other/none.yaml",
        "-f secrets://link/b.yaml",
        "-f secrets+age-import://key?link/b.yaml",
        "-f $PWD/link/b.yaml -f secrets://../../a.yaml,$PWD/link/b.yaml",
    ] {
        helm(flags).refused(&["outside the git checkout", "UNSOPS_ROOT"]);
    }
    let widened = sandbox.sh("UNSOPS_ROOT=.. helm template x charts/c -f secrets://../other/b.yaml");
    assert!(widened.ok().contains("pw-beta"));

    sandbox
        .sh("rm charts/c/link; touch .gitmodules; echo 'gitdir: ../.git/modules/charts' > charts/.git")
        .ok();
    assert!(helm("-f secrets://../../a.yaml").ok().contains("pw-alpha"));
}

fn outside_git_the_link_keeps_addresses_inside_the_chart() {
    let sandbox = with_chart();
    sandbox.encrypt("charts/c/own.yaml", "a: pw-own\n", "");
    sandbox.sh("ln -s unsops ../bin/helm; cp charts/c/own.yaml charts/beside.yaml").ok();
    assert!(sandbox.sh("cd charts/c; helm template x . -f secrets://own.yaml").ok().contains("pw-own"));
    sandbox
        .sh("helm template x charts/c -f secrets://charts/beside.yaml")
        .refused(&["outside the chart's folder"]);
}

fn a_plugin_gets_its_arguments_as_they_are() {
    let sandbox = with_chart();
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "");
    for name in ["secrets", "diff"] {
        let manifest = format!("name: {name}\nversion: 1.0.0\ncommand: last-file\n");
        sandbox.write(format!("../plugins/{name}/plugin.yaml"), manifest);
    }
    sandbox.program("last-file", r#"cat "${@: -1}""#);
    sandbox.sh("ln -s unsops ../bin/helm").ok();
    let helm = |arguments: &str| sandbox.sh(&format!("HELM_PLUGINS=../plugins helm {arguments}")).ok();
    assert_eq!(helm("secrets decrypt a.yaml"), sandbox.read("a.yaml"));
    assert_eq!(helm("-n x secrets upgrade x charts/c -f a.yaml"), sandbox.read("a.yaml"));
    assert_eq!(helm("diff upgrade x charts/c -f a.yaml"), "a: pw-alpha\n");
}

fn the_sentence_about_a_missing_dependency_stays_whole() {
    let sandbox = with_chart();
    let sentence = "found in Chart.yaml, but missing in charts/ directory";
    let dependency = "dependencies: [{name: web, version: 1.0.0, repository: 'file://../web'}]\n";
    sandbox.write("charts/c/Chart.yaml", sandbox.read("charts/c/Chart.yaml") + dependency);
    sandbox.encrypt("a.yaml", "# kept in the vault\na: but\nb: /the/missing/directory\n", "");
    let command = "unsops exec -- helm template x charts/c -f a.yaml";
    sandbox.sh(command).refused(&[sentence]);
    sandbox.sh("cp a.yaml charts/c/values.yaml").ok();
    sandbox.sh(command).refused(&[sentence]);
}

fn an_address_names_a_key_only_where_the_environment_allows() {
    let sandbox = with_chart();
    sandbox
        .sh("mkdir ../keys ../other; age-keygen -o ../keys/team.txt; ln -s ../keys/team.txt ../other/link")
        .ok();
    sandbox.encrypt("team.yaml", "a: pw-team\n", "--age $(age-keygen -y ../keys/team.txt)");
    sandbox.encrypt("usual.yaml", "a: pw-usual\n", "");
    let run = |variables: &str, key_and_file: &str| {
        sandbox.sh(&format!(
            "{variables} unsops exec -- helm template x charts/c -f 'secrets+age-import://{key_and_file}'"
        ))
    };
    for variables in [
        "",
        "UNSOPS_ROOT=. UNSOPS_KEY_DIRS=/none:../keys",
        "UNSOPS_ROOT=. HELM_SECRETS_KEY_LOCATION_PREFIX=../keys/",
    ] {
        assert!(run(variables, "../keys/team.txt?team.yaml").ok().contains("pw-team"));
    }
    run("UNSOPS_ROOT=.", "../keys/team.txt?team.yaml").refused(&["no key", "UNSOPS_KEY_DIRS"]);
    for key in ["../other/link", "../other/../keys/team.txt"] {
        run("UNSOPS_ROOT=. UNSOPS_KEY_DIRS=../other", &format!("{key}?team.yaml")).refused(&["no key"]);
    }
    assert!(run("UNSOPS_ROOT=.", "../keys/team.txt?usual.yaml").ok().contains("pw-usual"));

    sandbox.sh("cp team.yaml charts/c").ok();
    let in_the_chart = run("", "../keys/team.txt?charts/c/team.yaml");
    assert!(in_the_chart.succeeded() && in_the_chart.stderr.is_empty(), "{}", in_the_chart.stderr);

    sandbox.sh("ln -s unsops ../bin/helm").ok();
    let as_link = "helm template x charts/c -f 'secrets+age-import://../keys/team.txt?charts/c/team.yaml'";
    sandbox.sh(as_link).refused(&["no key", "UNSOPS_KEY_DIRS"]);
    assert!(sandbox.sh(&format!("UNSOPS_KEY_DIRS=../keys {as_link}")).ok().contains("pw-team"));
}

fn an_address_can_name_a_pgp_key() {
    let sandbox = with_chart().with_pgp("default");
    sandbox.encrypt("a.yaml", "a: pw-alpha\n", "--pgp $PGP");
    sandbox.sh("gpg --export-secret-keys --armor > ../key.asc").ok();
    let command =
        "GNUPGHOME=/none unsops exec -- helm template x charts/c -f 'secrets+gpg-import://../key.asc?a.yaml'";
    assert!(sandbox.sh(command).ok().contains("pw-alpha"));
}
