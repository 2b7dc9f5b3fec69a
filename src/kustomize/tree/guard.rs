//! Recognises the guards that make a build fail when kustomize has skipped the function.
//!
//! Without `--enable-exec`, kustomize passes over an exec function, says nothing and exits with 0.
//!
//! Under `transformers`, the guard is a built-in patch that follows the config and deletes a marker. Only the function
//! adds that marker, so without it the patch has no target, and kustomize's error quotes the advice in the marker's
//! name. The marker has no `apiVersion`, which spares kustomize the parsing of its schema.
//!
//! Under `generators`, a function that is skipped leaves its own config as its output. There the guard is an annotation
//! on the config that kustomize refuses on anything generated, again with the advice in its error.

use super::built_in::is_built_in;
use super::function::{Function, Listing};
use crate::krm::{Resource, annotation};
use crate::kustomize::patch::DIRECTIVE;
use crate::yaml::{self, Node};

const MARKER_KIND: &str = "UnsopsDidNotRun";
const ADVICE: &str = "pass --enable-exec";

/// The marker that `config` deletes, if that config is a guard.
pub fn marker_of(config: &Node) -> Option<Node> {
    if !is_built_in(config) || config.kind() != "PatchTransformer" || config.get("target").is_some() {
        return None;
    }
    let text = config.text_at(&["patch"]).filter(|text| text.contains(MARKER_KIND))?;
    let [mut marker] = <[Node; 1]>::try_from(yaml::parse(text).ok()?).ok()?;
    let deletes = marker.remove(DIRECTIVE)?.text() == Some("delete");
    marker.annotate(annotation::LOCAL_CONFIG, "true");
    (deletes && marker.kind() == MARKER_KIND).then_some(marker)
}

impl Function {
    /// Whether a build fails if kustomize skips this function.
    pub fn is_guarded(&self) -> bool {
        match self.listing {
            Listing::Generators => {
                self.config.annotation(annotation::NEEDS_HASH).is_some_and(|value| value.contains(' '))
            }
            Listing::Transformers | Listing::Validators => self.marker.is_some(),
        }
    }

    /// Tells the user how to give this function a guard.
    pub fn guard_advice(&self) -> String {
        match self.listing {
            Listing::Generators => format!(
                "add this to the config's annotations:\n  {}: \"unsops did not run: {ADVICE}\"",
                annotation::NEEDS_HASH
            ),
            Listing::Transformers | Listing::Validators => format!(
                "add this after the config:\n  ---\n  apiVersion: builtin\n  kind: PatchTransformer\n  metadata:\n    \
                 name: decrypt-guard\n  patch: \"{{kind: {MARKER_KIND}, metadata: {{name: {ADVICE}}}, $patch: delete}}\""
            ),
        }
    }
}
