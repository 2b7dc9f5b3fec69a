//! What the tests share.

pub mod api_server;
pub mod mock;
pub mod repository;
mod run;
mod sandbox;

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
pub use run::{Outcome, Server, free_port, wait_until};
pub use sandbox::{Sandbox, secret, snapshot};

pub const BINARY: &str = env!("CARGO_BIN_EXE_unsops");
pub const VALUES_ONLY: &str = "--encrypted-regex '^(data|stringData)$'";
pub const FUNCTION: &str = "kustomize build --enable-alpha-plugins --enable-exec";
pub const PLUGIN_CONFIG: &str = "apiVersion: unsops/v1\nkind: Decrypt\nmetadata:\n  name: decrypt\n";
/// Follows a config under `transformers`.
pub const GUARD: &str = "---\napiVersion: builtin\nkind: PatchTransformer\nmetadata:\n  name: decrypt-guard\n\
    patch: \"{kind: UnsopsDidNotRun, metadata: {name: pass --enable-exec}, $patch: delete}\"\n";
/// Each kustomize that gets the small schema and batches in a test, with the command by which it builds.
pub const KUSTOMIZES: [(&str, &str); 3] =
    [("kustomize", "build"), ("kubectl", "kustomize"), ("kustomize-5.4", "build")];
/// A line for a script that stands in for kustomize. After it, unsops takes that for one with another schema.
pub const FAIL_PROBES: &str = "case $2 in */probe) exit 1; esac";
/// These two stand in a list of tools for what cannot be installed, so they are never required.
pub const LINUX: &str = "(Linux)";
pub const ROOT: &str = "(root)";
/// This stands in a list of tools for the right to trace unsops; see [`tracing_prefix`].
pub const TRACING: &str = "(root or user namespaces)";

pub fn function_config(fields: &str) -> String {
    format!(
        "{PLUGIN_CONFIG}  annotations:\n    config.kubernetes.io/function: 'exec: {{path: unsops}}'\n{fields}"
    )
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn diff(expected: &str, actual: &str) -> String {
    similar::TextDiff::from_lines(expected, actual).unified_diff().header("expected", "unsops").to_string()
}

pub fn find_tool(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// The words to put before `strace`, or `None` if this user cannot trace unsops.
///
/// unsops makes itself non-dumpable, so only root can read what it writes. Being root in the user namespace
/// in which unsops starts is enough.
pub fn tracing_prefix() -> Option<&'static str> {
    const UNSHARE: &str = "unshare --user --map-root-user";
    if rustix::process::geteuid().is_root() {
        return Some("");
    }
    let probe = Command::new("sh").args(["-c", &format!("{UNSHARE} true")]).output().ok()?;
    probe.status.success().then_some(UNSHARE)
}

/// A test that needs `tools` on PATH.
pub fn test(name: impl Into<String>, tools: &[&str], body: impl FnOnce() + Send + 'static) -> Trial {
    let is_there = |tool: &str| match tool {
        LINUX => cfg!(target_os = "linux"),
        ROOT => cfg!(target_os = "linux") && rustix::process::geteuid().is_root(),
        TRACING => tracing_prefix().is_some(),
        _ => find_tool(tool).is_some(),
    };
    let missing: Vec<&str> = tools.iter().copied().filter(|tool| !is_there(tool)).collect();
    if missing.is_empty() {
        return Trial::test(name, move || {
            body();
            Ok(())
        });
    }
    let is_required = std::env::var("UNSOPS_TEST_REQUIRE_TOOLS").is_ok_and(|value| value == "1")
        && !missing.iter().any(|tool| [LINUX, ROOT].contains(tool));
    let reason = format!("needs {}", missing.join(", "));
    Trial::test(name, {
        let reason = reason.clone();
        move || Err(reason.into())
    })
    .with_kind(reason)
    .with_ignored_flag(!is_required)
}

/// Lists a module's tests, each with the tools that it needs.
macro_rules! tests {
    ($($name:ident: [$($tool:expr),*]),* $(,)?) => {
        pub fn tests() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("e2e::");
            vec![$(crate::support::test(format!("{module}::{}", stringify!($name)), &[$($tool),*], $name)),*]
        }
    };
}
