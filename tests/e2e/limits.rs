//! Hostile input, each under a cap on memory and processor time. It must be refused, quickly and by name.

use crate::support::{LINUX, Sandbox, VALUES_ONLY, function_config, secret};

tests! {
    aliases_that_multiply_or_form_a_cycle: [LINUX],
    deep_nesting_and_long_paths: [LINUX],
    an_endless_stream_and_a_huge_file: [LINUX],
    a_device_or_pipe_as_a_source: [LINUX],
    cycles_of_kustomizations_and_links: [LINUX],
    expansion_in_patches_and_ksops_dotenv: ["sops", LINUX],
    a_closed_stdout_is_a_quiet_exit: ["sops"],
    core_dumps_are_off: ["sops", LINUX],
}

const CAPS: &str = "ulimit -v 1500000 -t 60;";

/// With a kustomize that fails the test if it is reached.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program("kustomize", "cat $2/kustomization.yaml > /dev/null; echo panicked >&2");
    sandbox
}

/// Refused on stdin, as an encrypted source, and as a kustomization.
fn refused_everywhere(text: &str, word: &str) {
    let sandbox = sandbox();
    sandbox.write(
        "input.yaml",
        format!("{text}\n---\nkey: ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]\nsops: {{}}\n"),
    );
    sandbox.write("tree/kustomization.yaml", text);
    for command in [
        "unsops < input.yaml",
        "unsops exec -- cat input.yaml",
        "unsops build .",
        "unsops build tree",
        "unsops check input.yaml >&2",
    ] {
        sandbox.sh(&format!("{CAPS} {command}")).refused(&[word, "fix:"]);
    }
}

fn aliases_that_multiply_or_form_a_cycle() {
    let levels = |count: usize| {
        (1..count)
            .map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)))
            .collect::<String>()
    };
    refused_everywhere(&format!("a: 1\n---\na0: &a0 x\n{}", levels(12)), "aliases");
    refused_everywhere(&format!("---\na0: &a0 x\n{}", levels(6)).repeat(50), "aliases");
    refused_everywhere(&format!("a0: &a0 {}\n{}", "x".repeat(1 << 20), levels(5)), "aliases");
    refused_everywhere("a: 1\n---\na: &a [*a]", "cycle");
}

fn deep_nesting_and_long_paths() {
    refused_everywhere(&"[".repeat(100_000), "200 levels");
    refused_everywhere(&"- ".repeat(100_000), "200 levels");
    refused_everywhere(&format!("? {}\n: [{}]", "k".repeat(1 << 20), "a,".repeat(2000)), "paths");
}

fn an_endless_stream_and_a_huge_file() {
    let sandbox = sandbox();
    sandbox.sh(&format!("{CAPS} unsops < /dev/zero")).refused(&["stdin", "256 MiB"]);
    sandbox.sh(&format!("{CAPS} unsops check - < /dev/zero >&2")).refused(&["stdin", "256 MiB"]);
    sandbox.sh(&format!("truncate -s 65M huge.yaml; {CAPS} unsops build")).refused(&["huge.yaml", "64 MiB"]);
    sandbox.write(
        "lines.env",
        format!("{}sops_mac=ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]", "a=\n".repeat(8_000_001)),
    );
    sandbox.sh(&format!("{CAPS} unsops exec -- cat lines.env")).refused(&["lines.env", "8,000,000"]);
}

fn a_device_or_pipe_as_a_source() {
    let sandbox = sandbox();
    sandbox.sh("mkfifo pipe; ln -s /dev/zero zero").ok();
    for source in ["pipe", "zero", "/dev/zero"] {
        for kustomization in
            [format!("resources: [{source}]"), format!("generators: ['{{kind: ksops, files: [{source}]}}']")]
        {
            sandbox.write("kustomization.yaml", kustomization);
            sandbox
                .sh(&format!("{CAPS} unsops build --load-restrictor LoadRestrictionsNone"))
                .refused(&["not a regular file"]);
        }
    }
    sandbox.sh(&format!("{CAPS} unsops check; unsops exec -- true pipe zero")).ok();
}

fn cycles_of_kustomizations_and_links() {
    let sandbox = sandbox();
    sandbox.write("a/kustomization.yaml", "resources: [../b]");
    sandbox.write("b/kustomization.yaml", "components: [link]");
    sandbox.write("c/kustomization.yaml", "resources: [loop.yaml]");
    sandbox.sh("ln -s ../a b/link; ln -s loop.yaml c/loop.yaml").ok();
    sandbox.sh(&format!("{CAPS} unsops build a")).refused(&["cycle"]);
    sandbox.sh(&format!("{CAPS} unsops build c")).refused(&["loop.yaml", "symbolic links"]);
    // Each level names the next twice, so a walk without memory would take 2^60 steps.
    (0..60).for_each(|level| {
        sandbox.write(
            format!("d{level}/kustomization.yaml"),
            format!("resources: [../d{0}, ../d{0}/.]", level + 1),
        )
    });
    sandbox.sh(&format!("{CAPS} unsops build d0")).refused(&["d60", "no such file"]);
    sandbox.sh(&format!("{CAPS} unsops check")).ok();
}

fn expansion_in_patches_and_ksops_dotenv() {
    let sandbox = sandbox();
    sandbox.write("db.yaml", secret("db"));
    let copies: Vec<String> =
        (0..60).map(|index| format!("{{op: copy, from: /stringData, path: /stringData/k{index}}}")).collect();
    sandbox.write(
        "config.yaml",
        function_config(&format!(
            "resources: [db.yaml]\npatches: [{{target: {{}}, patch: '[{}]'}}]",
            copies.join(", ")
        )),
    );
    sandbox
        .sh(&format!("{CAPS} KUSTOMIZE_PLUGIN_CONFIG_ROOT=. unsops config.yaml"))
        .refused(&["limits of size"]);
    sandbox.encrypt("a.env", format!("A=pw-a\n{}", "A=$A$A\n".repeat(60)), "");
    sandbox.write("config.yaml", "kind: ksops\nsecretFrom: [{metadata: {name: a}, envs: [a.env]}]");
    sandbox
        .sh(&format!("{CAPS} KUSTOMIZE_PLUGIN_CONFIG_ROOT=. unsops config.yaml"))
        .refused(&["a.env", "1 MiB"]);
}

fn a_closed_stdout_is_a_quiet_exit() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db") + &format!("  large: {}\n", "x".repeat(1 << 20)), VALUES_ONLY);
    let outcome = sandbox.sh("unsops < db.yaml | head -c 10");
    assert_eq!(
        (outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()),
        (Some(0), "apiVersion", "")
    );
}

fn core_dumps_are_off() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), "");
    let limits = sandbox.sh("ulimit -Sc $(ulimit -Hc); unsops exec -- sh -c 'grep core /proc/$PPID/limits /proc/self/limits -h' - db.yaml").ok();
    assert_eq!(limits.split_whitespace().filter(|word| *word == "0").count(), 4, "{limits}");
}
