//! Keeps the generated values that an earlier run wrote, such as a chart's random password.
//!
//! A new password would lock its users out. The old one cannot be put into a release that has changed, since the chart
//! may have made other values from it, such as a checksum.

use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::wording::HIDDEN;
use crate::krm::Resource;
use crate::secrecy::generated;
use crate::secrecy::pieces::holds_placeholder;
use crate::secrecy::suffix::Renames;
use crate::secrecy::twin::{self, Object};
use crate::yaml::Node;

/// The objects of one release, if any of them has generated values.
pub struct Generating<'a> {
    /// The position of the first among its unit's objects.
    pub start: usize,
    /// Each object, with a placeholder for those values.
    pub masked: &'a [Arc<Node>],
}

/// The objects that an earlier run wrote into a folder.
pub struct EarlierObjects {
    pub objects: Vec<Object>,
    /// What messages call the file of each.
    pub files: Vec<String>,
}

impl Generating<'_> {
    /// Puts the release's earlier objects in the place of the new ones. `renames` have been applied to `objects`.
    pub fn keep_earlier(
        &self,
        objects: &mut [Object],
        twins: &[Object],
        renames: &Renames,
        earlier: &EarlierObjects,
    ) -> Result<()> {
        let range = self.start..self.start + self.masked.len();
        let with_unit =
            |(node, object): (&Arc<Node>, &Object)| Object { node: Arc::clone(node), ..object.clone() };
        let mut expected: Vec<Object> =
            self.masked.iter().zip(&objects[range.clone()]).map(with_unit).collect();
        renames.apply(&mut expected);
        let predecessors = predecessors(objects, self, earlier);

        let (mut places, mut is_unchanged) = (String::new(), true);
        let twins = twin::of_objects(objects, twins);
        for ((position, expected), predecessor) in range.clone().zip(&expected).zip(&predecessors) {
            let object = &objects[position].node;
            let Some(predecessor) = *predecessor else {
                is_unchanged = false;
                continue;
            };
            is_unchanged &=
                generated::masked(object, &earlier.objects[predecessor].node).has_same_data(&expected.node);
            for field in generated::fields(object, &expected.node) {
                places +=
                    &format!("\n  {}: {}", earlier.files[predecessor], public_field(field, twins[position]));
            }
        }
        // No generated value has been written yet, or the user has deleted the files that held them.
        if places.is_empty() {
            return Ok(());
        }
        if !is_unchanged {
            let cause = format!(
                "a release has changed, and writing it again would replace the values that its chart has generated:{places}"
            );
            let fix = "set these in the release's values, or delete their files to get new ones";
            return Diagnostic::error(Code::Unsupported, cause).fix(fix).refuse();
        }
        for (object, predecessor) in objects[range].iter_mut().zip(predecessors.into_iter().flatten()) {
            object.node = Arc::clone(&earlier.objects[predecessor].node);
        }
        Ok(())
    }
}

/// For each object of `release`, the position of the one that it replaces. A generated name is never the same, so such
/// an object replaces any of its kind that no other does.
fn predecessors(
    objects: &[Object],
    release: &Generating<'_>,
    earlier: &EarlierObjects,
) -> Vec<Option<usize>> {
    let has_generated_name = |object: &Object| {
        let masked = objects
            .element_offset(object)
            .and_then(|position| release.masked.get(position.checked_sub(release.start)?));
        // An earlier object is not among `objects`, and its name may have been generated as well.
        objects.element_offset(object).is_none()
            || masked.is_some_and(|masked| holds_placeholder(masked.name()))
    };
    let pairs = twin::by_identity(&earlier.objects, objects)
        .by_any(|object| has_generated_name(object).then(|| object.node.kind()))
        .finish();
    let of_release = pairs.into_iter().skip(release.start).take(release.masked.len());
    of_release.map(|(predecessor, _)| earlier.objects.element_offset(predecessor?)).collect()
}

/// A key may come from a secret, so a field is named only if the twin has it too.
fn public_field(field: String, twin: Option<&Node>) -> String {
    let mut is_public = false;
    twin.inspect(|twin| twin.visit(&mut |path, _| is_public |= crate::yaml::field_name(path) == field));
    if is_public { field } else { HIDDEN.to_owned() }
}
