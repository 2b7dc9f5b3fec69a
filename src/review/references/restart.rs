//! Tells whether a workload's pods get a changed Secret or ConfigMap without anyone's help.

use super::uses::{Way, pod_spec_path};
use crate::krm::Resource;
use crate::yaml::Node;

const RELOADER: &str = "reloader.stakater.com";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restart {
    /// The change gives its pods a new template, as a hash suffix or a checksum does.
    ByNewTemplate,
    ByReloader,
    OnNextRun,
    /// Someone has to restart it.
    Never,
}

impl Restart {
    /// `workload` reads `holder` in `way`, and was `earlier` before the change. Returns `None` if it runs no pod on that.
    pub fn of(workload: &Node, earlier: Option<&Node>, holder: &Node, way: Way) -> Option<Self> {
        let spec_path = pod_spec_path(workload).filter(|_| way != Way::PullSecret)?;
        let template = &spec_path[..spec_path.len() - 1];
        let has_same_template = |earlier: &Node| {
            earlier.at(template).zip(workload.at(template)).is_some_and(|(old, new)| old.has_same_data(new))
        };
        let waits_for_deletion = workload.text_at(&["spec", "updateStrategy", "type"]) == Some("OnDelete");
        Some(match (workload.kind(), earlier) {
            (_, None) => Self::ByNewTemplate,
            ("CronJob", _) => Self::OnNextRun,
            ("Pod" | "Job" | "ReplicaSet" | "ReplicationController", _) => Self::Never,
            _ if waits_for_deletion => Self::Never,
            (_, Some(earlier)) if !has_same_template(earlier) => Self::ByNewTemplate,
            _ if [Some(workload), workload.at(template)]
                .into_iter()
                .flatten()
                .any(|object| asks_reloader(object, holder)) =>
            {
                Self::ByReloader
            }
            _ => Self::Never,
        })
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::ByNewTemplate => "gets new pods",
            Self::ByReloader => "is restarted by Reloader",
            Self::OnNextRun => "gets it on its next run",
            Self::Never => "will not restart by itself",
        }
    }
}

/// Whether the annotations of `object` have Stakater's Reloader watch `holder`.
fn asks_reloader(object: &Node, holder: &Node) -> bool {
    let is_on = |object: &Node, name: String| object.annotation(&name) == Some("true");
    let of_kind = format!("{}.{RELOADER}", holder.kind().to_lowercase());
    let lists_it = |name: String| {
        object
            .annotation(&name)
            .is_some_and(|names| names.split(',').any(|name| name.trim() == holder.name()))
    };
    let is_excluded = is_on(holder, format!("{RELOADER}/ignore"))
        || lists_it(format!("{}s.exclude.{RELOADER}/reload", holder.kind().to_lowercase()));
    !is_excluded
        && (is_on(object, format!("{RELOADER}/auto"))
            || is_on(object, format!("{of_kind}/auto"))
            || lists_it(format!("{of_kind}/reload"))
            || (is_on(object, format!("{RELOADER}/search")) && is_on(holder, format!("{RELOADER}/match"))))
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
            ("Deployment", "", "old", Restart::Never),
            ("Deployment", "", "new", Restart::ByNewTemplate),
            ("Job", "", "new", Restart::Never),
            ("Deployment", "reloader.stakater.com/auto: 'true'", "old", Restart::ByReloader),
            ("Deployment", "configmap.reloader.stakater.com/auto: 'true'", "old", Restart::Never),
            ("StatefulSet", "secret.reloader.stakater.com/reload: 'api, db'", "old", Restart::ByReloader),
            ("StatefulSet", "secret.reloader.stakater.com/reload: api", "old", Restart::Never),
            ("Deployment", "reloader.stakater.com/search: 'true'", "old", Restart::Never),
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
}
