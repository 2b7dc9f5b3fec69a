//! `cargo bench`: unsops beside sops and kustomize, as ratios within one run.
//!
//! It prints a Markdown table. `cargo bench -- trees`, `growth` or `services` runs one part.

mod measure;
#[allow(dead_code, unused_imports, unused_macros, reason = "the tests use the rest")]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;

use std::time::Duration;

use measure::{Job, medians};
use support::mock::{Mock, transit};
use support::{FUNCTION, Sandbox, VALUES_ONLY, function_config, repository, secret, snapshot};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if arguments.first().is_some_and(|first| first == measure::WEIGH) {
        return measure::weigh(&arguments[1..]);
    }
    println!("| what | against | measured | ratio | target |\n|---|---|---|---|---|");
    for (name, part) in [("trees", trees as fn()), ("growth", growth), ("services", services)] {
        if arguments.is_empty() || arguments.iter().any(|argument| argument == name) {
            part();
        }
    }
}

enum Target {
    AtMost(f64),
    FasterBy(f64),
}

fn row(what: &str, against: &str, [ours, theirs]: [f64; 2], (unit, scale): (&str, f64), target: Target) {
    let (ratio, wanted, is_met) = match target {
        Target::AtMost(most) => {
            (format!("{:.2}×", ours / theirs), format!("at most {most}×"), ours / theirs <= most)
        }
        Target::FasterBy(least) => {
            (format!("{:.0}× faster", theirs / ours), format!("at least {least}×"), theirs / ours >= least)
        }
    };
    let (ours, theirs, verdict) = (ours * scale, theirs * scale, if is_met { "" } else { ", MISSED" });
    println!("| {what} | {against} | {ours:.1} / {theirs:.1} {unit} | {ratio} | {wanted}{verdict} |");
}

const MS: (&str, f64) = ("ms", 1e3);
const MB: (&str, f64) = ("MB", 1e-6);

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

fn trees() {
    for (apps, rounds) in [(40, 31), (200, 7)] {
        let sandbox = repository_with_capture(apps);
        repository::with_function(&sandbox, "cat", "cat");
        let job = |line: &str| Job::new(&sandbox, line);
        let (plain, build, function) = (
            job("kustomize build plain/prod"),
            job("unsops build encrypted/prod"),
            job(&format!("{FUNCTION} encrypted/function")),
        );
        let expected = sandbox.sh(&plain.line).ok();
        assert!([&build, &function].iter().all(|ours| sandbox.sh(&ours.line).ok() == expected));

        row(
            &format!("`unsops build`, {apps} apps"),
            "`kustomize build` on plaintext",
            medians(rounds, [&build, &plain]),
            MS,
            Target::AtMost(1.1),
        );
        let times = medians(rounds, [&function, &job(&format!("{FUNCTION} encrypted/cat"))]);
        row(
            &format!("kustomize with the function, {apps} apps"),
            "the same with `cat`",
            times,
            MS,
            Target::AtMost(1.0),
        );
        let each =
            job("bash -ec 'for file in encrypted/{apps/*,prod}/*.sops.*; do sops decrypt $file; done'");
        let times = [medians(21, [&function_alone(&sandbox)])[0], medians(1, [&each])[0]];
        row(
            &format!("the function alone, {apps} apps"),
            "`sops decrypt` on each file",
            times,
            MS,
            Target::FasterBy(100.0),
        );

        if apps == 40 {
            let small = "encrypted/apps/app0/secret.sops.yaml";
            let times = medians(
                51,
                [&Job { stdin: Some(small), ..job("unsops") }, &job(&format!("sops decrypt {small}"))],
            );
            row("one small Secret through the pipe", "one `sops decrypt`", times, MS, Target::FasterBy(10.0));
        } else {
            let files = ["apps", "prod"]
                .into_iter()
                .flat_map(|folder| snapshot(&sandbox.dir.join("encrypted").join(folder)));
            let sources: usize = files
                .filter(|(path, _)| path.to_string_lossy().contains(".sops."))
                .map(|(_, bytes)| bytes.len())
                .sum();
            let sizes = [
                function_alone(&sandbox).peak_bytes(),
                (sandbox.read("captured.yaml").len() + sources) as f64,
            ];
            row(
                "the function's peak memory, 200 apps",
                "its input and encrypted sources",
                sizes,
                MB,
                Target::AtMost(15.0),
            );
        }
    }
}

fn growth() {
    let compare = |what: &str, against: &str, large: &Job<'_>, small: &Job<'_>| {
        row(&format!("time, {what}"), against, medians(11, [large, small]), MS, Target::AtMost(12.0));
        row(
            &format!("memory, {what}"),
            against,
            [large.peak_bytes(), small.peak_bytes()],
            MB,
            Target::AtMost(12.0),
        );
    };
    let (large, small) = (repository_with_capture(200), repository_with_capture(20));
    compare("the function at 200 apps", "20 apps", &function_alone(&large), &function_alone(&small));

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
    compare("20,000 values in a file", "2,000 values", &pipe("many.yaml"), &pipe("few.yaml"));
    compare("a value of 10 MiB", "1 MiB", &pipe("long.yaml"), &pipe("short.yaml"));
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
        sandbox.write(format!("{count}-function/functions.yaml"), function_config(""));
    }
    for (what, command, suffix) in
        [("`unsops build`", "unsops build", ""), ("kustomize with the function", FUNCTION, "-function")]
    {
        let [many, one] = [200, 1].map(|count| Job::new(&sandbox, format!("{command} {count}{suffix}")));
        row(
            &format!("{what}, 200 files, 100 ms a call"),
            "one file",
            medians(3, [&many, &one]),
            MS,
            Target::AtMost(20.0),
        );
    }
}
