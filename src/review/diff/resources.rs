//! Pairs each object with its twin and with its counterpart in the other revision, and compares those that differ.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::lines::{self, Reencrypted};
use super::masked::Masked;
use super::model::{Entry, Subject};
use super::origins::{self, Secrets};
use super::readers::{self, Compared};
use super::{hunks, images};
use crate::base::warnings::Warnings;
use crate::base::wording::HIDDEN;
use crate::krm::{Resource, annotation, resources_in};
use crate::kustomize::{plaintext, redact};
use crate::review::references::{Readers, is_holder};
use crate::secrecy::object::Judge;
use crate::secrecy::pieces::holds_placeholder;
use crate::secrecy::twin::{self, Object, WithTwin, by_identity};
use crate::yaml::Node;

/// Unless the objects hold plaintext, they hold placeholders. `notes` has what to say of each old object if it is
/// removed, and of each new one if it is added.
pub fn compare(
    old: &WithTwin,
    new: &WithTwin,
    notes: [&[Option<String>]; 2],
    holds_plaintext: bool,
    reencrypted: &Reencrypted,
) -> Vec<Entry> {
    let old_objects: Vec<Object> = old.objects.iter().map(unmarked).collect();
    let new_objects: Vec<Object> = new.objects.iter().map(unmarked).collect();
    let old_view = View::of(old, &old_objects, holds_plaintext);
    let new_view = View::of(new, &new_objects, holds_plaintext);
    let (pairs, mut entries) = (by_identity(&old_objects, &new_objects).finish(), Vec::new());
    let with_twins = pairs.iter().filter_map(|(old, new)| {
        Some(Compared {
            object: (*new)?,
            twin: new_view.twin_of((*new)?)?,
            earlier: old.map(|old| &*old.node),
        })
    });
    let compared: Vec<Compared<'_>> = with_twins.collect();
    let positions: HashMap<*const Object, usize> =
        compared.iter().map(|compared| std::ptr::from_ref(compared.object)).zip(0..).collect();
    let index = LazyCell::new(|| {
        Readers::among(compared.iter().map(|compared| (&*compared.object.cluster, compared.twin)).collect())
    });
    let secrets = LazyCell::new(|| [old, new].map(Secrets::of));
    for &(old, new) in &pairs {
        if old.zip(new).is_some_and(|(old, new)| old.node.has_same_data(&new.node)) {
            continue;
        }
        let presence = (old.is_some(), new.is_some());
        let note = match (old, new) {
            (Some(removed), None) => {
                old_objects.element_offset(removed).and_then(|position| notes[0].get(position))
            }
            (None, Some(added)) => {
                new_objects.element_offset(added).and_then(|position| notes[1].get(position))
            }
            _ => None,
        };
        let twins = (old.and_then(|old| old_view.twin_of(old)), new.and_then(|new| new_view.twin_of(new)));
        let holder = new
            .filter(|new| old.is_some() && is_holder(&new.node))
            .and_then(|new| positions.get(&std::ptr::from_ref(new)));
        let (old, old_subject) = old.map(|object| old_view.mask(object)).unzip();
        let (new, new_subject) = new.map(|object| new_view.mask(object)).unzip();
        // A name that is secret in either revision stays hidden.
        let subject = new_subject.into_iter().chain(old_subject).min_by_key(|subject| subject.name.is_some());
        let lines = lines::compare((old.as_ref(), new.as_ref()), reencrypted);
        if let Some(entry) = hunks::entry(subject.unwrap_or_default(), presence, &lines) {
            let images = images::changed((old.as_ref(), new.as_ref()));
            let origins =
                if new.is_some() { origins::of(&entry, twins, secrets.each_ref()) } else { Vec::new() };
            let title = |object| Subject { maker: None, ..new_view.mask(object).1 }.title();
            let readers = holder
                .map(|holder| readers::of(&entry, *holder, &compared, &index, title))
                .unwrap_or_default();
            entries.push(Entry { note: note.cloned().flatten(), images, origins, readers, ..entry });
        }
    }
    entries
}

/// The mark of redaction is no part of what the user changed.
fn unmarked(object: &Object) -> Object {
    let mut object = object.clone();
    if object.node.annotation(annotation::REDACTED).is_some() {
        Arc::make_mut(&mut object.node).remove_annotations(|name| name == annotation::REDACTED);
    }
    object
}

/// All that it takes to mask the objects of one side.
struct View<'a> {
    side: &'a WithTwin,
    judge: Judge<'a>,
    twins: HashMap<*const Object, Option<&'a Node>>,
    /// The clusters and makers that the twin has too.
    public_labels: HashSet<&'a str>,
    /// The decrypted manifests that the twin leaves out, each with the name of its file.
    left_out: Vec<(&'a str, Node)>,
}

impl<'a> View<'a> {
    fn of(side: &'a WithTwin, objects: &'a [Object], holds_plaintext: bool) -> Self {
        let twins =
            objects.iter().map(std::ptr::from_ref).zip(twin::of_objects(objects, &side.twins)).collect();
        let mut left_out = Vec::new();
        for source in
            side.sources.iter().filter(|source| holds_plaintext && redact::leaves_out_any(source.file()))
        {
            let manifests = plaintext::manifests(source, &Warnings::default()).unwrap_or_default();
            left_out.extend(
                manifests
                    .iter()
                    .flat_map(resources_in)
                    .map(|manifest| (&*source.file().name, manifest.clone())),
            );
        }
        let judge = if holds_plaintext { Judge::of_plaintext(&side.sources) } else { Judge::of_redacted() };
        let labels = side.twins.iter().flat_map(|twin| twin.maker.iter().chain([&twin.cluster]));
        let public_labels = labels.map(String::as_str).filter(|label| !holds_placeholder(label)).collect();
        Self { side, judge, twins, public_labels, left_out }
    }

    fn twin_of(&self, object: &Object) -> Option<&'a Node> {
        self.twins.get(&std::ptr::from_ref(object)).copied().flatten()
    }

    fn mask(&self, object: &'a Object) -> (Masked, Subject) {
        let twin = self.twin_of(object);
        let masked = Masked::of(&self.judge.split(&object.node, twin));
        let text = |keys: &[&str]| keys.iter().try_fold(&masked, |node, key| node.get(key))?.text();
        let subject = Subject {
            kind: text(&["kind"]),
            namespace: text(&["metadata", "namespace"]),
            name: text(&["metadata", "name"]),
            cluster: match &*object.cluster {
                "" => None,
                cluster => {
                    Some(if self.public_labels.contains(cluster) { cluster } else { HIDDEN }.to_owned())
                }
            },
            maker: object.maker.clone().filter(|maker| self.public_labels.contains(&**maker)),
            unit: object.unit.clone().filter(|unit| !self.side.secret_units.contains(unit)),
            file: if twin.is_none() { self.file_of(&object.node) } else { None },
        };
        (masked, subject)
    }

    /// The file whose left-out manifest is most like `object`, which may since have been renamed and patched.
    fn file_of(&self, object: &Node) -> Option<String> {
        let is_candidate =
            |manifest: &Node| manifest.kind() == object.kind() && object.name().contains(manifest.name());
        let likeness = |manifest: &Node| {
            let mut same = 0;
            manifest.visit(&mut |path, node| {
                let keys: Option<Vec<&str>> = path.iter().map(|step| step.key()).collect();
                let in_object = keys.and_then(|keys| object.at(&keys));
                same += usize::from(node.text().is_some() && in_object.and_then(Node::text) == node.text());
            });
            same
        };
        let candidates = self.left_out.iter().filter(|(_, manifest)| is_candidate(manifest));
        candidates.max_by_key(|(_, manifest)| likeness(manifest)).map(|(file, _)| (*file).to_owned())
    }
}
