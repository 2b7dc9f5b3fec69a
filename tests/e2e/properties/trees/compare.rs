//! Renders a tree in each way, and compares the output with that of `sops decrypt` plus `kustomize build`.

use std::time::Duration;

use super::encryption::decryption_flags;
use super::tree::Tree;
use crate::cases::wrapper;
use crate::support::{FUNCTION, GUARD, Outcome, PLUGIN_CONFIG, Sandbox, diff, function_config};

const PLUGIN: &str = "kustomize build --enable-alpha-plugins";
/// A render takes about a second. One that takes this long has hung.
const RENDER_TIME_LIMIT: Duration = Duration::from_secs(120);
/// These are the start of every secret, the same in base64, and the mark of a Rust panic.
const NEVER_ON_STDERR: [&str; 3] = ["pw-", "cHct", "panicked"];

/// How far kustomize gets on the ciphertext.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Function,
    StopsFirst,
}

pub struct Fault {
    pub way: &'static str,
    pub detail: String,
}

pub struct Comparison {
    pub reach: Reach,
    pub faults: Vec<Fault>,
}

/// Fails with kustomize's message if plain kustomize rejects the decrypted tree.
pub fn compare(tree: &Tree) -> Result<Comparison, String> {
    let mut sandbox = Sandbox::new();
    sandbox.set("KUSTOMIZE_PLUGIN_HOME", sandbox.outside("plugins").display().to_string());
    write_encrypted_and_decrypted(tree, &sandbox);
    let reference = sandbox.sh(&format!("kustomize build ../plain/{}", tree.top));
    if !reference.succeeded() {
        return Err(reference.stderr);
    }
    sandbox.sh("unsops install; cp -R . ../function; cp -R . ../plugin").ok();
    let render = |sandbox: &Sandbox, command: &str, target: &str| {
        sandbox.sh_within(RENDER_TIME_LIMIT, &format!("{command} {target}"))
    };
    let mut outcomes = vec![("build", render(&sandbox, "unsops build", &tree.top))];
    let mut reach = Reach::Function;
    for (way, command, config) in
        [("function", FUNCTION, function_config("") + GUARD), ("plugin", PLUGIN, PLUGIN_CONFIG.to_owned())]
    {
        sandbox.dir = sandbox.outside(way);
        tree.add_function(&sandbox, &config);
        let outcome = render(&sandbox, command, &tree.top);
        if kustomize_stopped_first(&outcome, &sandbox) {
            reach = Reach::StopsFirst;
        } else {
            outcomes.push((way, outcome));
        }
    }
    if reach == Reach::StopsFirst {
        sandbox.dir = sandbox.outside("work");
        outcomes.push(("folder", render(&sandbox, FUNCTION, wrapper::write(&sandbox, &tree.top))));
    }
    let fault = |(way, outcome): (&'static str, Outcome)| {
        Some(Fault { way, detail: describe_fault(&outcome, &reference.stdout)? })
    };
    Ok(Comparison { reach, faults: outcomes.into_iter().filter_map(fault).collect() })
}

/// Writes the encrypted tree into the working folder, and what sops decrypts it to into `../plain`.
fn write_encrypted_and_decrypted(tree: &Tree, sandbox: &Sandbox) {
    tree.write(sandbox);
    let (mut encrypt, mut decrypt) = (String::new(), String::new());
    for (path, flags) in tree.encrypted_files() {
        encrypt += &format!("sops encrypt --in-place --age $AGE_A {flags} {path}\n");
        decrypt += &format!("sops decrypt --in-place {} ../plain/{path}\n", decryption_flags(flags));
    }
    let outcome = sandbox.sh(&format!("{encrypt}cp -R . ../plain\n{decrypt}"));
    assert!(outcome.succeeded(), "sops failed: {}\n{tree}", outcome.stderr);
}

/// Whether the failure is kustomize's own, from before unsops ran.
///
/// Random trees draw too many of kustomize's messages to list. So the command runs again with a stand-in for
/// unsops, and must fail in the same way without starting it. Its message may then quote values that
/// start with `pw-`, but only those that were never encrypted.
fn kustomize_stopped_first(outcome: &Outcome, sandbox: &Sandbox) -> bool {
    // kustomize exits with 1 on an error, and Go exits with 2 on a panic.
    if !matches!(outcome.status, Some(1 | 2))
        || !outcome.stdout.is_empty()
        || outcome.stderr.contains("unsops: ")
    {
        return false;
    }
    let started = sandbox.outside("started");
    sandbox.program("stand-in", &format!("touch {}; exit 1", started.display()));
    let script = format!(
        "mkdir -p {folder}/bin {folder}/unsops/v1/decrypt
        ln -sf {program} {folder}/bin/unsops
        ln -sf {program} {folder}/unsops/v1/decrypt/Decrypt
        KUSTOMIZE_PLUGIN_HOME={folder} PATH={folder}/bin:$PATH {command}",
        folder = sandbox.outside("stand-in").display(),
        program = sandbox.outside("bin/stand-in").display(),
        command = outcome.command
    );
    let again = sandbox.sh_within(RENDER_TIME_LIMIT, &script);
    // A panic's later lines hold addresses, which change from run to run.
    let is_same_failure =
        again.status == outcome.status && again.stderr.lines().next() == outcome.stderr.lines().next();
    is_same_failure && !started.exists()
}

fn describe_fault(outcome: &Outcome, expected: &str) -> Option<String> {
    if NEVER_ON_STDERR.iter().any(|mark| outcome.stderr.contains(mark)) {
        Some(format!("a secret or a panic reached stderr:\n{}", outcome.stderr))
    } else if !outcome.succeeded() {
        Some(format!("exit status {:?}:\n{}", outcome.status, outcome.stderr))
    } else if outcome.stdout != expected {
        Some(format!("the output differs:\n{}", diff(expected, &outcome.stdout)))
    } else {
        None
    }
}
