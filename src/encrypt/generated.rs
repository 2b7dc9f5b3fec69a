//! Keeps the generated values that an earlier run wrote, such as a chart's random password.
//!
//! A new password would lock its users out. The old one cannot be put into a release that has changed, since the chart
//! may have made other values from it, such as a checksum. A generated value may also depend on the release's inputs,
//! as a salted hash or a certificate does. So a *record* of those inputs is written beside the release's objects.

use std::ops::Range;
use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::wording::HIDDEN;
use crate::krm::{Resource, annotation};
use crate::kustomize::generate::hash_suffix;
use crate::secrecy::generated;
use crate::secrecy::pieces::holds_placeholder;
use crate::secrecy::suffix::Renames;
use crate::secrecy::twin::{self, Object};
use crate::sops::placeholder_word;
use crate::yaml::{Digest, Node, field_name};

const RECORD_KIND: &str = "GeneratedFrom";

/// The objects of one release, if any of them has generated values.
pub struct Generating<'a> {
    /// A name for the release that holds no secret.
    pub label: String,
    /// The position of the first object among those of its unit.
    pub start: usize,
    /// Each object, with a placeholder for those values.
    pub masked: &'a [Arc<Node>],
    /// Stands for the chart and its values.
    pub inputs: Digest,
}

/// The objects that an earlier run wrote into a folder.
#[derive(Default)]
pub struct EarlierObjects {
    pub objects: Vec<Object>,
    /// What messages call the file of each.
    pub files: Vec<String>,
}

impl Generating<'_> {
    /// The end of the name of the record's file, in whichever folder it is.
    pub fn record_file(&self) -> String {
        format!("_{}_{}.yaml", RECORD_KIND.to_lowercase(), self.record_name())
    }

    /// The record and its twin. kustomize leaves it out of a build. It takes the namespace of one of the `twins`,
    /// since the names of a folder's files depend on how many namespaces there are.
    pub fn record(&self, twins: &[Object]) -> [Object; 2] {
        let namespaces = twins.iter().filter_map(|twin| twin.node.text_at(&["metadata", "namespace"]));
        let namespace = namespaces.into_iter().find(|namespace| !holds_placeholder(namespace));
        let annotations = Node::map([(annotation::LOCAL_CONFIG, Node::string("true"))]);
        let metadata = [("name", Node::string(self.record_name())), ("annotations", annotations)];
        let metadata =
            Node::map(metadata.into_iter().chain(namespace.map(|name| ("namespace", Node::string(name)))));
        [self.digest(), placeholder_word("inputs")].map(|inputs| Object {
            unit: twins.first().and_then(|twin| twin.unit.clone()),
            ..Object::from(Arc::new(Node::map([
                ("apiVersion", Node::string("unsops/v1")),
                ("kind", Node::string(RECORD_KIND)),
                ("metadata", metadata.clone()),
                ("inputs", Node::string(inputs)),
            ])))
        })
    }

    /// Puts the release's earlier objects in the place of the new ones. `renames` have been applied to `objects`.
    pub fn keep_earlier(
        &self,
        objects: &mut [Object],
        twins: &mut [Object],
        renames: &Renames,
        earlier: &EarlierObjects,
    ) -> Result<()> {
        let with_unit =
            |(node, object): (&Arc<Node>, &Object)| Object { node: Arc::clone(node), ..object.clone() };
        let mut expected: Vec<Object> =
            self.masked.iter().zip(&objects[self.range()]).map(with_unit).collect();
        renames.apply(&mut expected);
        self.hide_in_twins(objects, &expected, twins);

        let (predecessors, twins) = (self.predecessors(objects, earlier), twin::of_objects(objects, twins));
        let (mut places, mut is_unchanged) = (String::new(), true);
        for ((position, expected), predecessor) in self.range().zip(&expected).zip(&predecessors) {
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
        let fix =
            "give the chart these values in the release's values, or delete their files to get new ones";
        if !is_unchanged {
            let cause = "a release has changed, and writing it again would replace the values that its chart has generated";
            return Diagnostic::error(Code::Unsupported, format!("{cause}:{places}")).fix(fix).refuse();
        }
        if let Some(record) = self.outdated_record(earlier) {
            let cause = "a release's chart or values have changed, and the values that it has generated may depend on that";
            let fix = format!("{fix}; if they are still right, delete {record}");
            return Diagnostic::error(Code::Unsupported, format!("{cause}:{places}")).fix(fix).refuse();
        }
        for (object, predecessor) in objects[self.range()].iter_mut().zip(predecessors.into_iter().flatten())
        {
            object.node = Arc::clone(&earlier.objects[predecessor].node);
        }
        Ok(())
    }

    fn range(&self) -> Range<usize> {
        self.start..self.start + self.masked.len()
    }

    fn record_name(&self) -> String {
        hash_suffix(&self.label)
    }

    fn digest(&self) -> String {
        base16ct::lower::encode_string(&self.inputs)
    }

    /// The file of the earlier record, if that is of other inputs.
    fn outdated_record<'e>(&self, earlier: &'e EarlierObjects) -> Option<&'e String> {
        let (name, mut records) = (self.record_name(), earlier.objects.iter().zip(&earlier.files));
        let (record, file) =
            records.find(|(object, _)| object.node.kind() == RECORD_KIND && object.node.name() == name)?;
        (record.node.text_at(&["inputs"]) != Some(&self.digest())).then_some(file)
    }

    /// A twin has the same time as the real render in some runs and not in others, and a file must not depend on that.
    fn hide_in_twins(&self, objects: &[Object], expected: &[Object], twins: &mut [Object]) {
        let found = twin::of_objects(objects, twins);
        let position_of = |node: &Node| twins.iter().position(|twin| std::ptr::eq(&*twin.node, node));
        let changed = self
            .range()
            .zip(expected)
            .filter(|(position, expected)| !objects[*position].node.has_same_data(&expected.node));
        let due: Vec<_> = changed
            .filter_map(|(position, expected)| Some((position_of(found[position]?)?, expected)))
            .collect();
        for (position, expected) in due {
            twins[position].node = Arc::new(generated::masked(&twins[position].node, &expected.node));
        }
    }

    /// For each object of the release, the position of the one that it replaces. A generated name is never the same, so
    /// such an object replaces any of its kind that no other does.
    fn predecessors(&self, objects: &[Object], earlier: &EarlierObjects) -> Vec<Option<usize>> {
        let may_have_generated_name = |object: &Object| match objects[self.range()].element_offset(object) {
            Some(position) => holds_placeholder(self.masked[position].name()),
            None => earlier.objects.element_offset(object).is_some(),
        };
        let pairs = twin::by_identity(&earlier.objects, objects)
            .by_any(|object| may_have_generated_name(object).then(|| object.node.kind()))
            .finish();
        pairs[self.range()]
            .iter()
            .map(|(predecessor, _)| earlier.objects.element_offset((*predecessor)?))
            .collect()
    }
}

/// A key may come from a secret, so a field is named only if the twin has it too.
fn public_field(field: String, twin: Option<&Node>) -> String {
    let mut is_public = false;
    twin.inspect(|twin| twin.visit(&mut |path, _| is_public |= field_name(path) == field));
    if is_public { field } else { HIDDEN.to_owned() }
}
