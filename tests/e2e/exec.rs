//! `unsops exec`, and the link named `helm`.

use crate::examples::examples;
use crate::support::Sandbox;

tests! {
    every_form_of_file_argument_is_served: ["sops"],
    streams_and_status_pass_through: ["sops"],
    one_bad_file_means_the_command_never_runs: ["sops"],
    a_signal_goes_to_the_command: ["sops"],
    a_link_named_helm_serves_the_next_helm: ["helm"],
}

fn with_values() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.yaml", "key: pw-alpha\n", "");
    sandbox.encrypt("dir/b.yaml", "key: pw-beta\n", "");
    sandbox.write("plain.yaml", "key: open\n");
    sandbox
}

fn every_form_of_file_argument_is_served() {
    let sandbox = with_values();
    let arguments = "a.yaml -f plain.yaml,dir/b.yaml --values=a.yaml -fa.yaml --set-file x=a.yaml,y=plain.yaml --set-file=z=$PWD/a.yaml --set v=a.yaml --set-string a.yaml";
    let seen = sandbox
        .sh(&format!("unsops exec -- echo {arguments} | sed -E \"s|$TMPDIR/unsops-[^/]*/[0-9]/|PIPE/|g\""))
        .ok();
    let expected = "PIPE/a.yaml -f plain.yaml,PIPE/b.yaml --values=PIPE/a.yaml -fPIPE/a.yaml --set-file x=PIPE/a.yaml,y=plain.yaml --set-file=z=PIPE/a.yaml --set v=a.yaml --set-string a.yaml\n";
    assert_eq!(seen, expected);
    assert_eq!(
        sandbox.sh("unsops exec -- cat a.yaml plain.yaml a.yaml").ok(),
        "key: pw-alpha\nkey: open\nkey: pw-alpha\n"
    );
    assert!(sandbox.tmp_is_empty());
}

fn streams_and_status_pass_through() {
    let sandbox = with_values();
    let outcome =
        sandbox.sh("echo input | unsops exec -- sh -c 'cat; echo $1: $(cat $1) >&2; exit 7' - a.yaml");
    assert_eq!(
        (outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()),
        (Some(7), "input\n", "a.yaml: key: ***\n")
    );
    assert_eq!(sandbox.sh("unsops exec -- sh -c 'exit 5' - plain.yaml").status, Some(5));
    sandbox.sh("unsops exec -- no-such-program a.yaml").refused(&["no-such-program"]);
    assert!(sandbox.tmp_is_empty());
}

fn one_bad_file_means_the_command_never_runs() {
    let sandbox = with_values();
    sandbox.encrypt("theirs.yaml", "key: pw-theirs\n", "--age $AGE_STRANGER");
    sandbox.sh("unsops exec -- sh -c 'touch ran' - a.yaml theirs.yaml").refused(&["theirs.yaml", "no key"]);
    assert!(!sandbox.dir.join("ran").exists());
}

fn a_signal_goes_to_the_command() {
    let sandbox = with_values();
    sandbox.program(
        "patient",
        "trap 'cat $1; exit 3' TERM; kill -TERM $PPID; for _ in {1..600}; do sleep 0.1; done",
    );
    let outcome = sandbox.sh("unsops exec -- patient a.yaml");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(3), "key: pw-alpha\n"));
    assert!(sandbox.tmp_is_empty());
}

fn a_link_named_helm_serves_the_next_helm() {
    let sandbox = examples();
    sandbox.sh("ln -s unsops ../bin/helm").ok();
    assert!(sandbox.sh("helm version --short").ok().starts_with('v'));
    let output = sandbox.sh("cd helm-values; HOME=/nonexistent helm template shop charts/shop --values $PWD/secrets.prod.sops.yaml").ok();
    assert!(output.contains("token: ZGVtby1wcm9kLXRva2Vu"), "{output}");
    sandbox.sh("PATH=../bin helm version").refused(&["no other `helm`"]);
}
