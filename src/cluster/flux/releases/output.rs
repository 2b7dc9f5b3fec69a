//! Splits the output of `helm template` by how Helm installs each part of it.

use crate::base::diagnostic::Result;
use crate::helm::template::objects_in;
use crate::krm::{Resource, scope};
use crate::yaml::{self, Node};

const HOOK: &str = "helm.sh/hook";
/// The events of a hook that only `helm test` runs.
const TEST_EVENTS: [&str; 2] = ["test", "test-success"];

#[derive(Default)]
pub struct Output<'a> {
    /// The definitions in the chart's `crds` folders. helm-controller ignores any other object there.
    pub crds: Vec<Node>,
    pub manifests: Vec<Document<'a>>,
    pub hooks: Vec<Document<'a>>,
}

/// Holds the text too, since kustomize and the API server read a bare word such as `on` differently.
pub struct Document<'a> {
    pub text: &'a str,
    pub objects: Vec<Node>,
}

impl<'a> Output<'a> {
    pub fn split(text: &'a str) -> Result<Self> {
        let (mut output, mut is_in_crds) = (Self::default(), false);
        for text in yaml::split_documents(text) {
            // Helm names a file under `crds` only before the first of its documents.
            if let Some(source) = text.lines().take(2).find_map(|line| line.strip_prefix("# Source: ")) {
                let mut folders = source.split('/').skip(1).step_by(2);
                is_in_crds = folders.find(|folder| *folder != "charts") == Some("crds");
            }
            let objects = objects_in(text)?;
            let Some(first) = objects.first() else { continue };
            match first.annotation(HOOK) {
                _ if is_in_crds => output.crds.extend(objects.into_iter().filter(scope::is_crd)),
                None => output.manifests.push(Document { text, objects }),
                Some(events) if are_all_tests(events) => {}
                Some(_) => output.hooks.push(Document { text, objects }),
            }
        }
        Ok(output)
    }
}

fn are_all_tests(events: &str) -> bool {
    events.split(',').all(|event| TEST_EVENTS.contains(&&*event.trim().to_lowercase()))
}
