//! The annotations that hosts and users speak through.

/// What makes a config a function's, then the older spellings that kustomize still runs.
pub const FUNCTIONS: [&str; 3] =
    ["config.kubernetes.io/function", "config.k8s.io/function", "config.kubernetes.io/container"];

/// kustomize puts this on every item that it gives a transformer.
pub const KUSTOMIZE_ID: &str = "kustomize.config.k8s.io/id";
/// These two are honoured in a generator's output.
pub const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
pub const BEHAVIOR: &str = "kustomize.config.k8s.io/behavior";
/// This one is honoured in a transformer's output.
pub const NEEDS_HASH_SUFFIX: &str = "internal.config.kubernetes.io/needsHashSuffix";

pub const PREVIOUS_KINDS: &str = "internal.config.kubernetes.io/previousKinds";
pub const PREVIOUS_NAMES: &str = "internal.config.kubernetes.io/previousNames";
pub const PREVIOUS_NAMESPACES: &str = "internal.config.kubernetes.io/previousNamespaces";

/// The file that an item came from and will be written back to, and the older twin of that annotation.
pub const PATHS: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
/// What ties a function's output to its input, and the older twin.
pub const IDS: [&str; 2] = ["internal.config.kubernetes.io/id", "config.k8s.io/id"];
pub const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";

/// Either, set to `disabled`, makes a resource pass through untouched.
pub const OPT_OUTS: [&str; 2] = ["unsops/decrypt", "kustomize.toolkit.fluxcd.io/decrypt"];
pub const REDACTED: &str = "unsops/redacted";

/// Whether a host added `name` for its own bookkeeping.
pub fn is_hosts(name: &str) -> bool {
    name.starts_with("internal.config.kubernetes.io/")
        || matches!(
            name,
            KUSTOMIZE_ID | "config.k8s.io/id" | "config.kubernetes.io/index" | "config.kubernetes.io/path"
        )
}
