//! Tells whether a workload's pods get a changed Secret or ConfigMap without anyone's help.

use super::uses::{Way, pod_spec_path};
use crate::base::go_regex;
use crate::krm::Resource;
use crate::yaml::Node;

const RELOADER: &str = "reloader.stakater.com";
const TRUE_IN_GO: [&str; 6] = ["1", "t", "T", "true", "True", "TRUE"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restart {
    /// The change gives its pods a new template, as a hash suffix or a checksum does.
    ByNewTemplate,
    ByReloader,
    OnNextRun,
    /// Someone has to restart it.
    Manual,
}

impl Restart {
    /// `workload` reads `holder` in `way`, and was `earlier` before the change.
    ///
    /// Returns `None` if it is no workload, or needs `holder` only to pull images or to attach a volume.
    pub fn of(workload: &Node, earlier: Option<&Node>, holder: &Node, way: Way) -> Option<Self> {
        let spec_path =
            pod_spec_path(workload).filter(|_| !matches!(way, Way::PullSecret | Way::StorageLogin))?;
        let template = &spec_path[..spec_path.len() - 1];
        let has_same_template = |earlier: &Node| {
            earlier.at(template).zip(workload.at(template)).is_some_and(|(old, new)| old.has_same_data(new))
        };
        let is_held = workload.text_at(&["spec", "updateStrategy", "type"]) == Some("OnDelete")
            || workload.text_at(&["spec", "paused"]) == Some("true");
        Some(match (workload.kind(), earlier) {
            (_, None) => Self::ByNewTemplate,
            ("CronJob", _) => Self::OnNextRun,
            ("Pod" | "Job" | "ReplicaSet" | "ReplicationController", _) => Self::Manual,
            _ if is_held => Self::Manual,
            (_, Some(earlier)) if !has_same_template(earlier) => Self::ByNewTemplate,
            ("Deployment" | "DaemonSet" | "StatefulSet" | "Rollout" | "DeploymentConfig", _)
                if asks_reloader(workload, workload.at(template), holder) =>
            {
                Self::ByReloader
            }
            _ => Self::Manual,
        })
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::ByNewTemplate => "gets new pods",
            Self::ByReloader => "is restarted by Reloader",
            Self::OnNextRun => "gets it on its next run",
            Self::Manual => "will not restart by itself",
        }
    }
}

/// Whether the annotations of `workload`, or of its pod `template`, have Stakater's Reloader watch `holder`.
fn asks_reloader(workload: &Node, template: Option<&Node>, holder: &Node) -> bool {
    let kind = holder.kind().to_lowercase();
    let names = [
        format!("{kind}.{RELOADER}/reload"),
        format!("{RELOADER}/search"),
        format!("{RELOADER}/auto"),
        format!("{kind}.{RELOADER}/auto"),
    ];
    // The template's annotations count only if the workload has none of these.
    let has_own = names.iter().any(|name| workload.annotation(name).is_some());
    let annotated = template.filter(|_| !has_own).unwrap_or(workload);
    let [patterns, search, auto, auto_for_kind] =
        names.map(|name| annotated.annotation(&name).unwrap_or_default());

    let excluded = workload.annotation(&format!("{kind}s.exclude.{RELOADER}/reload")).unwrap_or_default();
    let is_excluded = holder.annotation(&format!("{RELOADER}/ignore")) == Some("true")
        || excluded.split(',').any(|name| name.trim() == holder.name());
    let is_listed = patterns.split(',').any(|pattern| {
        go_regex::compile(&format!("^{}$", pattern.trim()))
            .is_some_and(|pattern| pattern.is_match(holder.name()))
    });
    let is_found = search == "true" && holder.annotation(&format!("{RELOADER}/match")) == Some("true");
    let is_automatic = [auto, auto_for_kind].iter().any(|value| TRUE_IN_GO.contains(value));
    !is_excluded && (is_listed || is_found || is_automatic)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn only_a_new_template_or_reloader_restarts_a_workload() {
        let parse = |text: &str| yaml::parse(text).unwrap().remove(0);
        let holder = parse("{kind: Secret, metadata: {name: db}}");
        let workload = |kind: &str, annotations: &str, image: &str| {
            parse(&format!(
                "{{kind: {kind}, metadata: {{annotations: {{{annotations}}}}}, spec: {{template: {{spec: {{containers: [{image}]}}}}}}}}"
            ))
        };
        for (kind, annotations, image, expected) in [
            ("Deployment", "", "old", Restart::Manual),
            ("Deployment", "", "new", Restart::ByNewTemplate),
            ("Job", "", "new", Restart::Manual),
            ("Deployment", "reloader.stakater.com/auto: 'true'", "old", Restart::ByReloader),
            ("Deployment", "configmap.reloader.stakater.com/auto: 'true'", "old", Restart::Manual),
            ("StatefulSet", "secret.reloader.stakater.com/reload: 'api, db'", "old", Restart::ByReloader),
            ("StatefulSet", "secret.reloader.stakater.com/reload: api", "old", Restart::Manual),
            ("StatefulSet", "secret.reloader.stakater.com/reload: 'd.*'", "old", Restart::ByReloader),
            ("DaemonSet", "reloader.stakater.com/auto: 'True'", "old", Restart::ByReloader),
            ("Service", "reloader.stakater.com/auto: 'true'", "old", Restart::Manual),
            ("Deployment", "reloader.stakater.com/search: 'true'", "old", Restart::Manual),
        ] {
            let found = Restart::of(
                &workload(kind, annotations, image),
                Some(&workload(kind, annotations, "old")),
                &holder,
                Way::Env,
            );
            assert_eq!(found.map(Restart::words), Some(expected.words()), "{kind} {annotations}");
        }
    }

    #[test]
    fn the_annotations_of_a_workload_outrank_those_of_its_pods() {
        let annotated = |annotations: &str| {
            yaml::parse(&format!("{{kind: Secret, metadata: {{name: db, annotations: {{{annotations}}}}}}}"))
                .unwrap()
                .remove(0)
        };
        let template = annotated("reloader.stakater.com/auto: 'true'");
        for (annotations, expected) in [
            ("", true),
            ("configmap.reloader.stakater.com/auto: 'false'", true),
            ("reloader.stakater.com/auto: 'false'", false),
            ("secrets.exclude.reloader.stakater.com/reload: db", false),
        ] {
            assert_eq!(
                asks_reloader(&annotated(annotations), Some(&template), &annotated("")),
                expected,
                "{annotations}"
            );
        }
    }
}
