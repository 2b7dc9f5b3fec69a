//! Gives an Application's objects what Argo CD adds before it applies them: its tracking, and their namespace.

use std::collections::HashMap;
use std::sync::Arc;

use super::fault;
use super::installation::{self, Installation, LABEL_KEY, TRACKING_METHOD};
use super::spec::definition::namespace_of;
use crate::base::diagnostic::{Report, Result, Severity};
use crate::base::wording::{named, wording};
use crate::krm::scope::{ClusterWideKinds, is_crd};
use crate::krm::{Resource, annotation};
use crate::secrecy::pieces::holds_placeholder;
use crate::sops::Mode;
use crate::yaml::Node;

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
pub const INSTANCE_LABEL: &str = "app.kubernetes.io/instance";
/// Argo CD puts this label into the templates of pods too.
const LEGACY_LABEL: &str = "applications.argoproj.io/app-name";
const MAX_LABEL_BYTES: usize = 63;

pub struct Controller<'a> {
    pub installation: &'a Installation,
    pub instance_name: &'a str,
    /// The namespace of the Application's destination, which may be empty.
    pub namespace: &'a str,
    pub cluster_wide: &'a ClusterWideKinds,
    pub mode: Mode,
}

impl Controller<'_> {
    /// Returns the objects as they are applied, and a warning for each that is there twice.
    pub fn apply(&self, rendered: &[Arc<Node>]) -> Result<(Vec<Arc<Node>>, Report)> {
        let (mut objects, mut faults) = (Vec::new(), Report::default());
        for mut object in
            rendered.iter().filter(|object| !is_empty_list(object)).map(|object| (**object).clone())
        {
            if !is_crd(&object) {
                faults.collect(
                    self.track(&mut object)
                        .map_err(|faults| faults.map(|fault| fault.resource(object.title()))),
                );
            }
            self.set_namespace(&mut object);
            if self.mode != Mode::Plaintext
                && object.any_scalar(&mut |scalar| holds_placeholder(scalar.text()))
            {
                object.annotate(annotation::REDACTED, "true");
            }
            object.sort_keys();
            objects.push(Arc::new(object));
        }
        faults.or_ok(without_repeats(&objects))
    }

    fn track(&self, object: &mut Node) -> Result<()> {
        let method = self.installation.config_entry(TRACKING_METHOD);
        if method == Some("label") {
            return self.label(object, self.instance_name);
        }
        let (gvk, namespace) = (object.gvk(), namespace_of(object).unwrap_or(self.namespace));
        let id = format!("{}:{}/{}:{namespace}/{}", self.instance_name, gvk.group, gvk.kind, object.name());
        let annotations = strings_in(object, "annotations")?;
        annotations.set(TRACKING_ID, Node::string(id));
        match self.installation.config_entry(installation::INSTALLATION_ID) {
            Some(id) => annotations.set(INSTALLATION_ID, Node::string(id)),
            None => _ = annotations.remove(INSTALLATION_ID),
        }
        if method == Some("annotation+label") {
            let cut = self.instance_name.get(..MAX_LABEL_BYTES).unwrap_or(self.instance_name);
            self.label(object, cut.trim_end_matches(|last: char| !last.is_ascii_alphanumeric()))?;
        }
        Ok(())
    }

    fn label(&self, object: &mut Node, value: &str) -> Result<()> {
        let key = self.installation.config_entry(LABEL_KEY).unwrap_or(INSTANCE_LABEL);
        if key == LEGACY_LABEL {
            let cause = wording("unsops does not imitate the tracking label {}", [named(key)]);
            return fault::unsupported(cause)
                .fix("set another `application.instanceLabelKey` in argocd-cm")
                .refuse();
        }
        strings_in(object, "labels")?.set(key, Node::string(value));
        Ok(())
    }

    fn set_namespace(&self, object: &mut Node) {
        let namespace = if self.cluster_wide.include(object) {
            ""
        } else {
            namespace_of(object).unwrap_or(self.namespace)
        };
        match namespace.to_owned() {
            none if none.is_empty() => {
                _ = object.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"))
            }
            namespace => object.slot("metadata").set("namespace", Node::string(namespace)),
        }
    }
}

/// The `labels` or `annotations` of `object`.
fn strings_in<'a>(object: &'a mut Node, field: &'static str) -> Result<&'a mut Node> {
    let map = object.slot("metadata").slot(field);
    let is_string = |value: &Node| value.as_scalar().is_some_and(|scalar| scalar.is_string());
    let cause = match map.entries().iter().find(|entry| !is_string(&entry.node)) {
        Some(entry) => wording(
            "{} under `{}` is not a string, and Argo CD refuses that",
            [named(entry.key.text()), field.into()],
        ),
        None if map.is_map() || map.is_null() => return Ok(map),
        None => wording("`{}` is not a map", [field.into()]),
    };
    fault::error(cause).fix("write `key: \"value\"`, with the quotes").refuse()
}

fn is_empty_list(object: &Node) -> bool {
    object.get("items").is_some_and(Node::is_null)
        && object.get("spec").is_none()
        && object.get("status").is_none()
}

/// Of two objects with one name, Argo CD applies the last.
fn without_repeats(objects: &[Arc<Node>]) -> (Vec<Arc<Node>>, Report) {
    let identity = |object: &Node| {
        (
            object.gvk().group,
            object.kind().to_owned(),
            namespace_of(object).map(str::to_owned),
            object.name().to_owned(),
        )
    };
    let last: HashMap<_, usize> = objects.iter().map(|object| identity(object)).zip(0..).collect();
    let (mut kept, mut warnings) = (Vec::new(), Report::default());
    for (position, object) in objects.iter().enumerate() {
        // An object with a `generateName` has no name yet.
        if object.name().is_empty() || last.get(&identity(object)) == Some(&position) {
            kept.push(Arc::clone(object));
        } else {
            let warning =
                fault::error("the Application has this more than once, and only the last is applied");
            warnings
                .add(warning.severity(Severity::Warning).resource(object.title()).fix("remove the others"));
        }
    }
    (kept, warnings.without_repeats())
}
