//! Holds the objects of a redacted render, and looks up where a placeholder is and what reads that place.

use std::collections::{HashMap, HashSet};

use super::model::{Effect, Place, Reader, Title};
use crate::cluster::{Cluster, Name, Part, Reference, Unit};
use crate::krm::Resource;
use crate::review::references::uses::{Use, Way};
use crate::review::references::{Readers, key_at};
use crate::secrecy::pieces::placeholders_within;
use crate::sops::placeholders_in;
use crate::yaml::{Node, Step, field_name};

pub struct Objects<'a> {
    pub(super) all: Vec<Object<'a>>,
    /// Whether a part of the cluster did not render.
    pub has_gap: bool,
    readers: Readers<'a>,
    by_placeholder: HashMap<String, Vec<Hit>>,
    /// The namespaces of the HelmReleases, unless those have been rendered.
    namespaces_of_charts: HashSet<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub unit: &'a Unit,
    pub part: &'a Part,
    pub node: &'a Node,
}

/// A field that depends on a value.
#[derive(Clone)]
pub struct Hit {
    /// The position of its object.
    object: usize,
    field: String,
    /// The key that this is the value of, in a Secret or a ConfigMap.
    key: Option<String>,
    effect: Effect,
}

impl Hit {
    /// `node` is the object at `position`.
    pub(super) fn new(position: usize, node: &Node, path: &[Step<'_>], effect: Effect) -> Self {
        Self { object: position, field: field_name(path), key: key_at(node, path).map(str::to_owned), effect }
    }
}

impl<'a> Objects<'a> {
    /// The objects of the selected parts, in their order.
    pub fn of(cluster: &'a Cluster) -> Self {
        let parts = cluster.placed_parts().filter(|(.., part)| part.is_selected);
        let all: Vec<Object<'a>> = parts
            .flat_map(|(_, unit, part)| part.objects().iter().map(move |node| Object { unit, part, node }))
            .collect();
        let mut by_placeholder = HashMap::<_, Vec<_>>::new();
        for (position, Object { node: object, .. }) in all.iter().enumerate() {
            object.visit(&mut |path, node| {
                let texts = path.last().and_then(|step| step.key()).into_iter().chain(node.text());
                for word in texts.flat_map(placeholders_within) {
                    by_placeholder.entry(word).or_default().push(Hit::new(
                        position,
                        object,
                        path,
                        Effect::Value,
                    ));
                }
            });
        }
        let has_run_helm = cluster.has_run_helm();
        let releases =
            all.iter().map(|object| object.node).filter(|node| !has_run_helm && node.kind() == "HelmRelease");
        Self {
            namespaces_of_charts: releases
                .map(|release| {
                    release.text_at(&["spec", "targetNamespace"]).unwrap_or(release.id().namespace)
                })
                .collect(),
            readers: Readers::among(all.iter().map(|object| (&*object.part.cluster, object.node)).collect()),
            all,
            has_gap: cluster.parts().any(Part::is_gap),
            by_placeholder,
        }
    }

    pub(super) fn holding(&self, placeholder: &str) -> &[Hit] {
        self.by_placeholder.get(placeholder).map_or(&[], Vec::as_slice)
    }

    /// `hits` are all the fields that depend on one value.
    pub(super) fn places(&self, hits: &[Hit]) -> Vec<Place> {
        let units = self.units_with(hits);
        let place = |hit: &Hit| {
            let reader = |(position, found): &(usize, Use<'_>)| Reader {
                object: self.title(*position),
                field: found.field.clone(),
                way: found.way.words(),
            };
            let mentions = hit.key.iter().flat_map(|_| self.readers.mentioning(hit.object));
            Place {
                object: self.title(hit.object),
                field: without_placeholders(&hit.field),
                effect: hit.effect,
                readers: self.readers_of(hit, &units).map(reader).collect(),
                mentions: mentions
                    .map(|(position, field)| (self.title(position), without_placeholders(field)))
                    .collect(),
            }
        };
        hits.iter().map(place).collect()
    }

    /// Whether a value with these `hits` gets further than a Secret or ConfigMap that nothing reads or mentions.
    pub(super) fn is_used(&self, hits: &[Hit]) -> bool {
        let units = self.units_with(hits);
        let hits = || hits.iter().filter(|hit| hit.effect != Effect::HashSuffix);
        // A variable or a replacement has read a value that turns up in objects of different names.
        let names: HashSet<&str> = hits().map(|hit| self.all[hit.object].node.name()).collect();
        names.len() > 1
            || hits().any(|hit| {
                hit.key.is_none()
                    || is_read_by_a_controller(self.all[hit.object].node)
                    || self.readers_of(hit, &units).next().is_some()
                    || !self.readers.mentioning(hit.object).is_empty()
            })
    }

    /// Whether one of `hits` is in an object that nothing names, in a namespace where a chart has not been rendered.
    pub(super) fn is_beside_an_unrendered_chart(&self, hits: &[Hit]) -> bool {
        hits.iter().any(|hit| {
            self.namespaces_of_charts.contains(self.all[hit.object].node.id().namespace)
                && self.readers.reading(hit.object, None).is_empty()
        })
    }

    /// A Kustomization gets all the variables of a Secret, so it counts only if it is among the `units` that have the value.
    fn readers_of<'s>(
        &'s self,
        hit: &Hit,
        units: &'s HashMap<&Name, HashSet<usize>>,
    ) -> impl Iterator<Item = &'s (usize, Use<'a>)> {
        let (holder, all) = (
            hit.object,
            hit.key.as_deref().map(|key| self.readers.reading(hit.object, Some(key))).unwrap_or_default(),
        );
        all.into_iter().filter(move |(position, found)| {
            let Object { part, node, .. } = self.all[*position];
            let has_value = |objects: &HashSet<usize>| objects.iter().any(|object| *object != holder);
            found.way != Way::SubstituteFrom
                || units.get(&Name::of(node, &part.cluster)).is_some_and(has_value)
        })
    }

    /// The positions of the objects that have `hits`, by the names of their units.
    fn units_with(&self, hits: &[Hit]) -> HashMap<&'a Name, HashSet<usize>> {
        let mut units = HashMap::<_, HashSet<_>>::new();
        for hit in hits {
            if let Some(name) = &self.all[hit.object].unit.name {
                units.entry(name).or_default().insert(hit.object);
            }
        }
        units
    }

    fn title(&self, position: usize) -> Title {
        let Object { unit, part, node } = self.all[position];
        Title {
            kind: without_placeholders(node.kind()),
            namespace: node.text_at(&["metadata", "namespace"]).map(without_placeholders),
            name: without_placeholders(node.name()),
            cluster: without_placeholders(&part.cluster),
            unit: unit.name.as_ref().map(|name| without_placeholders(&name.to_string())),
            maker: part.maker_name().map(|maker| without_placeholders(&Reference::to_string(maker))),
        }
    }
}

/// Such a Secret is found by its label, its type or a fixed name, so nothing has to name it.
fn is_read_by_a_controller(secret: &Node) -> bool {
    secret.text_at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]).is_some()
        || secret.text_at(&["metadata", "labels", "app.kubernetes.io/part-of"]) == Some("argocd")
        || secret.text_at(&["type"]) == Some("bootstrap.kubernetes.io/token")
}

fn without_placeholders(text: &str) -> String {
    placeholders_in(text).fold(text.to_owned(), |text, word| text.replace(word, "<secret>"))
}
