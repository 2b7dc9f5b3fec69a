//! Pairs each object with its twin and with its counterpart in the other revision, and compares those that differ.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::lines::{self, Reencrypted};
use super::model::{Entry, Subject};
use super::{files, hunks};
use crate::base::warnings::Warnings;
use crate::krm::{Resource, annotation, resources_in};
use crate::kustomize::plaintext;
use crate::secrecy::object::{Masked, Masker};
use crate::secrecy::twin::{self, Object, WithTwin, by_identity};
use crate::sops::Mode;
use crate::yaml::Node;

pub fn compare(old: &WithTwin, new: &WithTwin, mode: Mode, reencrypted: &Reencrypted) -> Vec<Entry> {
    let [old_objects, new_objects] =
        [old, new].map(|side| side.objects.iter().map(unmarked).collect::<Vec<_>>());
    let (old_view, new_view) = (View::of(old, &old_objects, mode), View::of(new, &new_objects, mode));
    let mut entries = Vec::new();
    for (old, new) in by_identity(&old_objects, &new_objects).finish() {
        if old.zip(new).is_some_and(|(old, new)| old.node.has_same_data(&new.node)) {
            continue;
        }
        let [old, new] = [(old, &old_view), (new, &new_view)].map(|(object, view)| Some(view.mask(object?)));
        let pair = (old.as_ref().map(|(masked, _)| masked), new.as_ref().map(|(masked, _)| masked));
        let (lines, presence) = (lines::compare(pair, reencrypted), (old.is_some(), new.is_some()));
        // A name that is secret in either revision stays hidden.
        let subjects = new.into_iter().chain(old).map(|(_, subject)| subject);
        let subject = subjects.min_by_key(|subject| subject.name.is_some()).unwrap_or_default();
        entries.extend(hunks::entry(subject, presence, &lines));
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
    masker: Masker<'a>,
    twins: HashMap<*const Object, Option<&'a Node>>,
    public_owners: HashSet<&'a String>,
    /// The decrypted manifests that the twin leaves out, each with the name of its file.
    left_out: Vec<(&'a str, Node)>,
}

impl<'a> View<'a> {
    fn of(side: &'a WithTwin, objects: &'a [Object], mode: Mode) -> Self {
        let twins =
            objects.iter().map(std::ptr::from_ref).zip(twin::of_objects(objects, &side.twin)).collect();
        let (mut stored_keys, mut left_out) = (HashSet::new(), Vec::new());
        for source in
            side.files.iter().filter(|source| mode == Mode::Plaintext && files::is_left_out(source.file()))
        {
            for resource in source.file().documents.iter().flat_map(resources_in) {
                resource.visit(&mut |path, _| {
                    stored_keys.insert(path.iter().filter_map(|step| step.key()).collect());
                });
            }
            let manifests = plaintext::manifests(source, &Warnings::default()).unwrap_or_default();
            left_out.extend(
                manifests.iter().flat_map(resources_in).map(|own| (&*source.file().name, own.clone())),
            );
        }
        let public_owners = side.twin.iter().filter_map(|twin| twin.owner.as_ref()).collect();
        Self {
            masker: Masker { stored_keys, has_plaintext: mode == Mode::Plaintext },
            twins,
            public_owners,
            left_out,
        }
    }

    fn mask(&self, object: &'a Object) -> (Masked, Subject) {
        let twin = self.twins.get(&std::ptr::from_ref(object)).copied().flatten();
        let masked = self.masker.mask(&object.node, twin);
        let text = |keys: &[&str]| keys.iter().try_fold(&masked, |node, key| node.get(key))?.text();
        let subject = Subject {
            kind: text(&["kind"]),
            namespace: text(&["metadata", "namespace"]),
            name: text(&["metadata", "name"]),
            kustomization: object.owner.clone().filter(|owner| self.public_owners.contains(owner)),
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
                let own = keys.and_then(|keys| object.at(&keys));
                same += usize::from(node.text().is_some() && own.and_then(Node::text) == node.text());
            });
            same
        };
        let candidates = self.left_out.iter().filter(|(_, manifest)| is_candidate(manifest));
        candidates.max_by_key(|(_, manifest)| likeness(manifest)).map(|(file, _)| (*file).to_owned())
    }
}
