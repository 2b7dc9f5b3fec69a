//! Names the annotations that unsops reads or writes.
//!
//! A host is the program that runs unsops as a function: kustomize or kpt.

/// Where `kubectl apply` keeps a copy of the whole object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Marks a resource as the config of a function. kustomize still accepts the two older spellings.
pub const FUNCTIONS: [&str; 3] =
    ["config.kubernetes.io/function", "config.k8s.io/function", "config.kubernetes.io/container"];

/// kustomize puts this on every item that it gives a transformer.
pub const KUSTOMIZE_ID: &str = "kustomize.config.k8s.io/id";
/// On a generator's output, this asks kustomize to add a hash suffix to the name.
pub const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
/// On a generator's output, this asks kustomize to merge into or replace an existing resource.
pub const BEHAVIOR: &str = "kustomize.config.k8s.io/behavior";
/// On a transformer's output, this asks kustomize to add a hash suffix to the name.
pub const NEEDS_HASH_SUFFIX: &str = "internal.config.kubernetes.io/needsHashSuffix";

/// kustomize puts this on a resource that one of its generators has made, or has merged into.
pub const GENERATOR_BEHAVIOR: &str = "internal.config.kubernetes.io/generatorBehavior";
/// Marks a resource that is never printed or applied.
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// kustomize records a resource's earlier ids in this annotation and the next two, as parallel
/// comma-separated lists.
pub const PREVIOUS_KINDS: &str = "internal.config.kubernetes.io/previousKinds";
pub const PREVIOUS_NAMES: &str = "internal.config.kubernetes.io/previousNames";
pub const PREVIOUS_NAMESPACES: &str = "internal.config.kubernetes.io/previousNamespaces";

/// Names the file that an item came from and will be written back to. The second spelling is older.
pub const PATHS: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
/// Lets the host match each item of a function's output to its input. The second spelling is older.
pub const IDS: [&str; 2] = ["internal.config.kubernetes.io/id", "config.k8s.io/id"];
/// Says which document of its file an item is. The second spelling is older.
pub const INDEXES: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
/// Says whether the item's file indents its lists.
pub const LIST_STYLE: &str = "internal.config.kubernetes.io/seqindent";
/// Names the folder of the kpt package that an item belongs to.
pub const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";

/// A resource passes through untouched if either of these is set to `disabled`.
pub const OPT_OUTS: [&str; 2] = ["unsops/decrypt", "kustomize.toolkit.fluxcd.io/decrypt"];
/// Marks a resource that holds placeholders instead of its secrets.
pub const REDACTED: &str = "unsops/redacted";

/// `buildMetadata` in the top kustomization puts these on every resource.
pub const BUILD_METADATA: [&str; 2] =
    ["config.kubernetes.io/origin", "alpha.config.kubernetes.io/transformations"];

/// Whether `name` is an annotation that a host adds to keep track of a resource.
pub fn is_hosts(name: &str) -> bool {
    name.starts_with("internal.config.kubernetes.io/") || is_for_one_call(name)
}

/// Whether `name` is an annotation that a host adds for one call of a function, and takes away after it.
pub fn is_for_one_call(name: &str) -> bool {
    let others = [KUSTOMIZE_ID, "internal.config.kubernetes.io/annotations-migration-resource-id"];
    [IDS, PATHS, INDEXES, others].as_flattened().contains(&name)
}
