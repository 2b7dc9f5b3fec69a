//! `cargo bench`: unsops beside sops, kustomize and Flux, as ratios within one run.
//!
//! It prints a Markdown table. `cargo bench -- builds`, `function`, `clusters`, `reviews`, `argocd`, `growth` or `services` runs one part.

mod applications;
mod cluster;
mod measure;
mod nested;
#[allow(dead_code, unused_imports, unused_macros, reason = "the tests use the rest")]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;

use std::time::Duration;

use measure::{Job, medians};
use support::mock::{Mock, transit};
use support::{FUNCTION, GUARD, Sandbox, VALUES_ONLY, function_config, repository, secret};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if arguments.first().is_some_and(|first| first == measure::WEIGH) {
        return measure::weigh(&arguments[1..]);
    }
    println!("| what | against | measured | ratio | at most |\n|---|---|---|---|---|");
    for (name, part) in [
        ("builds", builds as fn()),
        ("function", function),
        ("clusters", clusters),
        ("reviews", reviews),
        ("argocd", argocd),
        ("growth", growth),
        ("services", services),
    ] {
        if arguments.is_empty() || arguments.iter().any(|argument| argument == name) {
            part();
        }
    }
}

/// Prints a line of the table. A ratio above `most` is marked.
fn row(what: &str, against: &str, [ours, theirs]: [f64; 2], (unit, scale): (&str, f64), most: f64) {
    let ratio = ours / theirs;
    let digits = if ratio < 0.1 { 4 } else { 2 };
    let verdict = if ratio <= most { "" } else { ", MISSED" };
    let (ours, theirs) = (ours * scale, theirs * scale);
    println!("| {what} | {against} | {ours:.1} / {theirs:.1} {unit} | {ratio:.digits$} | {most}{verdict} |");
}

const MS: (&str, f64) = ("ms", 1e3);
const MB: (&str, f64) = ("MB", 1e-6);

/// Has kustomize look inside a secret value, so that the function must replay the build.
const REPLACEMENT: &str = "replacements:
- source: {kind: Secret, name: app0, fieldPath: stringData.key0, options: {delimiter: '-', index: 0}}
  targets: [{select: {kind: Service, name: app0}, fieldPaths: [spec.selector.app]}]
";

/// A repository, and the `ResourceList` that kustomize gives its function.
fn repository_with_capture(apps: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    repository::write(&sandbox, apps);
    sandbox.program("capture", "exec tee ../../captured.yaml");
    repository::with_function(&sandbox, "capture", "capture");
    sandbox.sh(&format!("{FUNCTION} encrypted/capture")).ok();
    sandbox
}

fn function_alone(sandbox: &Sandbox) -> Job<'_> {
    Job { folder: "encrypted/function", stdin: Some("captured.yaml"), ..Job::new(sandbox, "unsops") }
}

fn builds() {
    for (apps, program, rounds, most) in [
        (4, "kustomize", 41, 0.35),
        (40, "kustomize", 41, 0.75),
        (200, "kustomize", 11, 1.05),
        (4, "kustomize-5.4", 41, 0.5),
    ] {
        let sandbox = Sandbox::new();
        repository::write(&sandbox, apps);
        sandbox.sh(&format!("ln -s $(command -v {program}) $(dirname $(command -v unsops))/kustomize")).ok();
        let ours = Job::new(&sandbox, "unsops build encrypted/prod");
        let plain = Job::new(&sandbox, format!("{program} build plain/prod"));
        assert!(sandbox.sh(&ours.line).ok() == sandbox.sh(&plain.line).ok());
        let times = medians(rounds, [&ours, &plain]);
        row(
            &format!("`unsops build`, {apps} apps"),
            &format!("`{program} build` on plaintext"),
            times,
            MS,
            most,
        );
    }
}

fn function() {
    let sandbox = repository_with_capture(40);
    let job = |line: &str| Job::new(&sandbox, line);
    repository::with_function(&sandbox, "cat", "cat");
    let builds = ["function", "cat"].map(|folder| job(&format!("{FUNCTION} encrypted/{folder}")));

    let each = job("bash -ec 'for file in encrypted/{apps/*,prod}/*.sops.*; do sops decrypt $file; done'");
    let times = [medians(41, [&function_alone(&sandbox)])[0], medians(3, [&each])[0]];
    row("the function alone, 40 apps", "`sops decrypt` on each file", times, MS, 0.01);
    let small = "encrypted/apps/app0/secret.sops.yaml";
    let times =
        medians(51, [&Job { stdin: Some(small), ..job("unsops") }, &job(&format!("sops decrypt {small}"))]);
    row("one small Secret through the pipe", "one `sops decrypt`", times, MS, 0.1);

    repository::with_function(&sandbox, "unguarded", "unsops");
    sandbox.write("encrypted/unguarded/functions.yaml", function_config(""));
    let unguarded = job(&format!("{FUNCTION} encrypted/unguarded"));
    row(
        "kustomize with the function, 40 apps",
        "the same with no guard",
        medians(21, [&builds[0], &unguarded]),
        MS,
        1.05,
    );

    for (way, addition, most) in [("substituted", "", 1.05), ("replayed", REPLACEMENT, 1.6)] {
        for folder in ["plain/prod", "encrypted/function", "encrypted/cat"] {
            let path = format!("{folder}/kustomization.yaml");
            sandbox.write(&path, sandbox.read(&path) + addition);
        }
        let verbose = sandbox.sh(&format!("UNSOPS_VERBOSE=1 {}", builds[0].line));
        assert!(
            verbose.stderr.contains(way) && verbose.ok() == sandbox.sh("kustomize build plain/prod").ok()
        );
        let what = format!("kustomize with the function, 40 apps, {way}");
        row(&what, "the same with `cat`", medians(15, builds.each_ref()), MS, most);
    }
}

const FLUX: &str = "unsops flux encrypted/clusters/prod";
const DIFF: &str = "unsops diff --flux encrypted/clusters/prod";

fn clusters() {
    let cluster = |apps: usize, depth: usize| {
        let sandbox = Sandbox::new();
        cluster::write(&sandbox, apps, depth);
        sandbox
    };
    let large = cluster(100, 0);
    let flux_build = "flux build kustomization flux-system --path plain/clusters/prod --kustomization-file root.yaml \
        --dry-run --recursive --local-sources GitRepository/flux-system/flux-system=plain";
    for line in [FLUX, flux_build] {
        assert_eq!(large.sh(line).ok().matches("imagePullPolicy: Always\n").count(), 100);
    }
    assert!(large.sh(DIFF).ok().ends_with("1 changed\n"));
    let times = medians(21, [FLUX, flux_build].map(|line| Job::new(&large, line)).each_ref());
    row("`unsops flux`, 100 apps", "`flux build --recursive` on plaintext", times, MS, 0.65);

    let sizes = [
        ("100 apps", large, "10 apps", cluster(10, 0)),
        ("4 apps under 30 overlays", cluster(4, 30), "3 overlays", cluster(4, 3)),
    ];
    for (large_name, large, small_name, small) in &sizes {
        for (name, line) in [
            ("flux", FLUX),
            ("diff --flux", DIFF),
            ("flux --encrypt", &format!("{FLUX} --encrypt -o rendered")),
            ("check", "unsops check encrypted"),
            ("trace --flux", "unsops trace --flux encrypted/clusters/prod"),
        ] {
            let jobs = [large, small].map(|sandbox| Job::new(sandbox, line));
            compare(&format!("`{name}`, {large_name}"), small_name, 3, jobs.each_ref());
        }
    }
    let (_, large, _, small) = &sizes[0];
    let jobs = [large, small].map(|sandbox| {
        sandbox.sh(r"perl -pi -e 's/^metadata:\n/metadata:\n  annotations: {a: b}\n/' encrypted/apps/*/{workload,ingress}.yaml").ok();
        sandbox.sh(r#"ls encrypted/apps/*/*.sops.yaml | xargs -P 4 -I FILE sops set FILE '["stringData"]["key0"]' '"pw-new"'"#).ok();
        Job::new(sandbox, DIFF)
    });
    assert!(large.sh(DIFF).ok().ends_with("400 changed\n"));
    compare("`diff --flux`, every resource of 100 apps changed", "10 apps", 3, jobs.each_ref());
}

fn reviews() {
    let sandbox = nested::write(70);
    let lines = [FLUX.to_owned(), format!("{FLUX} --redact"), format!("{DIFF} --redact"), DIFF.to_owned()];
    assert!(lines[2..].iter().all(|line| sandbox.sh(line).ok().ends_with("\n1 changed\n")));
    let [flux, redacted, keyless, diff] = medians(15, lines.map(|line| Job::new(&sandbox, line)).each_ref());
    row("`flux --redact`, 70 nested apps", "`flux`", [redacted, flux], MS, 1.1);
    row("`diff --flux --redact`, one of them changed", "`flux`", [keyless, flux], MS, 0.5);
    row("the same with keys", "`flux`", [diff, flux], MS, 0.5);

    let sandbox = nested::write(50);
    let lines = [format!("{DIFF} --helm"), format!("{FLUX} --helm")];
    assert!(sandbox.sh(&lines[0]).ok().ends_with("\n2 changed\n"));
    let times = medians(7, lines.map(|line| Job::new(&sandbox, line)).each_ref());
    row("`diff --flux --helm`, one of 50 releases changed", "`flux --helm`", times, MS, 0.3);
}

fn argocd() {
    const ARGOCD: &str = "unsops argocd encrypted/set.yaml";
    const EACH: &str = "bash -ec 'ls -d plain/apps/* | xargs -P 2 -n 1 kustomize build'";
    let [small, without_namespaces] =
        [true, false].map(|sets_namespaces| applications::write(100, sets_namespaces));
    for (what, sandbox) in
        [("100 Applications", &small), ("100 whose kustomizations set no namespace", &without_namespaces)]
    {
        for line in [ARGOCD, EACH] {
            assert_eq!(sandbox.sh(line).ok().matches("key0: pw-base").count(), 100);
        }
        let times = medians(11, [ARGOCD, EACH].map(|line| Job::new(sandbox, line)).each_ref());
        row(
            &format!("`unsops argocd`, {what}"),
            "`kustomize build` on each one's plaintext, two at once",
            times,
            MS,
            0.6,
        );
    }
    let large = applications::write(1000, true);
    let jobs = [&large, &small].map(|sandbox| Job::new(sandbox, ARGOCD));
    compare("`argocd`, 1,000 Applications", "100", 3, jobs.each_ref());
}

/// The first job has ten times the input of the second.
fn compare(what: &str, against: &str, rounds: usize, jobs: [&Job<'_>; 2]) {
    row(&format!("time, {what}"), against, medians(rounds, jobs), MS, 12.0);
    row(&format!("memory, {what}"), against, jobs.map(Job::peak_bytes), MB, 12.0);
}

fn growth() {
    let (large, small) = (repository_with_capture(200), repository_with_capture(20));
    compare("the function at 200 apps", "20 apps", 11, [&function_alone(&large), &function_alone(&small)]);

    let values =
        |count: usize| (0..count).map(|index| format!("  key{index}: pw-{index}\n")).collect::<String>();
    let value = |bytes: usize| format!("  large: {}\n", "x".repeat(bytes));
    for (name, data) in [
        ("many.yaml", values(20_000)),
        ("few.yaml", values(2_000)),
        ("long.yaml", value(10 << 20)),
        ("short.yaml", value(1 << 20)),
    ] {
        small.encrypt(name, secret("a") + &data, VALUES_ONLY);
    }
    let pipe = |name| Job { stdin: Some(name), ..Job::new(&small, "unsops") };
    compare("20,000 values in a file", "2,000 values", 11, [&pipe("many.yaml"), &pipe("few.yaml")]);
    compare("a value of 10 MiB", "1 MiB", 11, [&pipe("long.yaml"), &pipe("short.yaml")]);

    let [many, few] = ["many", "few"].map(|base| {
        let edit = |side: &str, key: &str| format!(r#"cp {base}.yaml {base}-{side}.yaml; sops set {base}-{side}.yaml '["stringData"]["{key}"]' '"pw"'"#);
        small.sh(&format!("{}; {}", edit("ours", "key0"), edit("theirs", "key1"))).ok();
        // The result takes the place of ours, and each further round merges their edit into it again.
        Job::new(&small, format!("unsops merge {base}.yaml {base}-ours.yaml {base}-theirs.yaml"))
    });
    compare("`merge`, 20,000 values", "2,000 values", 7, [&many, &few]);

    small.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", small.var("AGE_A")));
    for (folder, bytes) in [("large", 8_000_000), ("small", 800_000)] {
        small.write(format!("{folder}/secret.yaml"), secret("a") + &value(bytes));
        small.sh(&format!("sops --encrypt -i {VALUES_ONLY} {folder}/secret.yaml")).ok();
    }
    let [large, tenth] = ["large", "small"]
        .map(|folder| Job::new(&small, format!("unsops build {folder} --encrypt -o {folder}-out")));
    compare("`--encrypt`, a secret of 8 MB", "800 kB", 3, [&large, &tenth]);
    let peaks = [&large, &Job::new(&small, "unsops build large")].map(Job::peak_bytes);
    row("memory, `--encrypt`, a secret of 8 MB", "`unsops build`", peaks, MB, 3.0);
}

fn services() {
    let vault = Mock::start(|request| {
        std::thread::sleep(Duration::from_millis(if request.path.contains("/decrypt/") { 100 } else { 0 }));
        transit(request)
    });
    let mut sandbox = Sandbox::new();
    sandbox.set("VAULT_ADDR", &vault.url);
    sandbox.set("VAULT_TOKEN", "dummy");
    for count in [200, 1] {
        let names: Vec<String> = (0..count).map(|index| format!("s{index}.yaml")).collect();
        for name in &names {
            sandbox.encrypt(
                &format!("{count}/{name}"),
                secret(name),
                &format!("{VALUES_ONLY} --hc-vault-transit $VAULT_ADDR/v1/transit/keys/k"),
            );
        }
        sandbox.write(format!("{count}/kustomization.yaml"), format!("resources: [{}]", names.join(", ")));
        sandbox.write(
            format!("{count}-function/kustomization.yaml"),
            format!("resources: [../{count}]\ntransformers: [functions.yaml]"),
        );
        sandbox.write(format!("{count}-function/functions.yaml"), function_config(GUARD));
    }
    for (what, command, suffix) in
        [("`unsops build`", "unsops build", ""), ("kustomize with the function", FUNCTION, "-function")]
    {
        let [many, one] = [200, 1].map(|count| Job::new(&sandbox, format!("{command} {count}{suffix}")));
        row(&format!("{what}, 200 files, 100 ms a call"), "one file", medians(3, [&many, &one]), MS, 20.0);
    }
}
