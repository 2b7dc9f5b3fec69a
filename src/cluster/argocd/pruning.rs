//! Tells when Argo CD leaves an object in the cluster though git no longer has it. Each reason follows the word "because".

use super::spec::definition::Definition;
use crate::cluster::Pruning;
use crate::krm::Resource;
use crate::yaml::Node;

/// Only an Application with this finalizer takes its objects with it. A suffix may say how.
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub fn of(definition: &Definition) -> Pruning {
    let policy = |path: &[&str]| definition.spec().get("syncPolicy")?.text_at(path);
    if definition.is_set() {
        let never_deletes = matches!(policy(&["applicationsSync"]), Some("create-only" | "create-update"));
        let why_removed_objects_stay = never_deletes.then_some("its ApplicationSet deletes no Application");
        return Pruning { why_removed_objects_stay, why_objects_outlive_unit: None };
    }
    let prunes =
        policy(&["automated", "prune"]) == Some("true") && policy(&["automated", "enabled"]) != Some("false");
    let finalizers = definition.object.at(&["metadata", "finalizers"]).map(Node::items).unwrap_or_default();
    let cascades = finalizers.iter().filter_map(Node::text).any(|finalizer| finalizer.starts_with(FINALIZER));
    Pruning {
        why_removed_objects_stay: (!prunes).then_some("its Application does not prune by itself"),
        why_objects_outlive_unit: (!cascades).then_some("its Application has no resources finalizer"),
    }
}

pub fn why_kept(object: &Node) -> Option<&'static str> {
    let mut options = object.annotation("argocd.argoproj.io/sync-options")?.split(',');
    options.any(|option| option.trim() == "Prune=false").then_some("of its sync option `Prune=false`")
}
