//! Finds where the files of a part define its objects, so that a message can point there.

use std::collections::HashMap;

use super::inputs::Files;
use super::unit::Place;
use crate::base::loader::Loader;
use crate::krm::{Resource, resources_in};
use crate::kustomize::plaintext;

/// The places of each `Kind/name`, as the files spell it.
#[derive(Default)]
pub struct Definitions(HashMap<String, Vec<Place>>);

impl Definitions {
    pub fn in_files(files: &Files, loader: &Loader) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for path in files.keys().map(|path| loader.in_export(path).unwrap_or(path.clone())) {
            let documents =
                loader.read(&path).and_then(|bytes| plaintext::parse_manifests(&bytes)).unwrap_or_default();
            for object in documents.iter().flat_map(resources_in) {
                let place = Place { file: loader.name(&path), line: object.line };
                places.entry(object.title().unwrap_or_default()).or_default().push(place);
            }
        }
        Self(places)
    }

    pub fn of(&self, title: &str) -> &[Place] {
        self.0.get(title).map_or(&[], Vec::as_slice)
    }

    /// As [`Self::of`], for an object whose name may have got a prefix or a suffix. The longest name that fits counts.
    pub fn of_renamed(&self, kind: &str, name: &str) -> Option<&Place> {
        let words: Vec<&str> = name.splitn(16, '-').collect();
        let parts = (1..=words.len()).rev().flat_map(|length| words.windows(length));
        parts.into_iter().find_map(|part| self.of(&format!("{kind}/{}", part.join("-"))).first())
    }
}
