//! Finds exactly the fields that depend on some values, by rendering again with other placeholders for just those.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::model::Effect;
use super::objects::{Hit, Objects};
use crate::cluster::{Cluster, FrontEnd, Part, PartId, Render, Run, Selection, Status};
use crate::kustomize::generate::hash_suffixes_in;
use crate::review::diff::parts::Index;
use crate::secrecy::generated;
use crate::secrecy::pieces::holds_placeholder;
use crate::secrecy::twin::{self, Object};
use crate::sops::Variation;
use crate::yaml::{Node, Step, field_name};

/// Gives the fields that change with any of these tokens.
pub type Probe<'a> = dyn Fn(&[&str]) -> Vec<Hit> + 'a;

/// The redacted render that a probe is compared with, and all that it takes to repeat it.
pub struct Prober<'a, 'r, F: FrontEnd + 'r> {
    pub front_end: &'a F,
    pub revision: &'a F::Revision<'r>,
    pub run: Run<'a>,
    pub selection: &'a Selection,
    pub cluster: &'a Cluster,
    pub objects: &'a Objects<'a>,
}

impl<F: FrontEnd> Prober<'_, '_, F> {
    pub fn hits(&self, tokens: &[&str]) -> Vec<Hit> {
        let tokens = tokens.iter().map(|token| (*token).to_owned()).collect();
        let cache = &self.run.cache.fork(Some(Variation::OfTokens(Arc::new(tokens))));
        let run = Run { cache, renderer: &self.run.renderer.with_cache(cache), ..self.run };
        let mut varied = Render::start(self.front_end, self.revision, run, self.selection);

        let usual = Index::of(self.cluster);
        let is_same_release = |usual: &Part, part: &Part| {
            matches!(part.status, Status::Ready) && usual.inputs.settings == part.inputs.settings
        };
        for position in positions(&varied.cluster, &usual, is_same_release) {
            varied.cluster.part_mut(position).into_iter().for_each(|part| part.is_selected = false);
        }
        varied.render_releases();
        let may_have_generated = |usual: &Part, part: &Part| {
            part.may_generate && part.is_selected && !generated::are_equal(usual.objects(), part.objects())
        };
        varied.find_generated(&positions(&varied.cluster, &usual, may_have_generated));

        let (others, mut hits, mut start) = (Index::of(&varied.cluster), Vec::new(), 0);
        for objects in self.objects.all.chunk_by(|first, second| std::ptr::eq(first.part, second.part)) {
            let (part, other) = (objects[0].part, others.part(objects[0].unit, objects[0].part));
            if !other.is_some_and(|other| matches!(other.status, Status::Ready)) {
                hits.extend(in_part(part, other.unwrap_or(&Part::default()), start));
            }
            start += objects.len();
        }
        hits
    }
}

/// The parts of `cluster` that pass `test` together with their counterparts among the `usual` ones.
fn positions(cluster: &Cluster, usual: &Index<'_>, test: impl Fn(&Part, &Part) -> bool) -> Vec<PartId> {
    let passing = cluster
        .placed_parts()
        .filter(|(_, unit, part)| usual.part(unit, part).is_some_and(|usual| test(usual, part)));
    passing.map(|(position, ..)| position).collect()
}

/// Where the objects of `part` differ from those of the `varied` one. Their positions begin at `start`.
fn in_part(part: &Part, varied: &Part, start: usize) -> Vec<Hit> {
    let as_objects = |nodes: &[Arc<Node>]| nodes.iter().cloned().map(Object::from).collect::<Vec<_>>();
    let (objects, others) = (as_objects(part.objects()), as_objects(varied.objects()));
    let masked: HashMap<*const Node, &Arc<Node>> =
        varied.objects().iter().map(Arc::as_ptr).zip(varied.objects_to_compare()).collect();
    let mut hits = Vec::new();
    for ((position, Object { node, .. }), other) in
        (start..).zip(&objects).zip(twin::of_objects(&objects, &others))
    {
        let made_up =
            other.and_then(|other| Some(generated::fields(other, masked.get(&std::ptr::from_ref(other))?)));
        let made_up: HashSet<String> = made_up.into_iter().flatten().collect();
        differences(node, other, &mut Vec::new(), &mut |path, effect| {
            hits.push(Hit::new(
                position,
                node,
                path,
                if made_up.contains(&field_name(path)) { Effect::Generated } else { effect },
            ));
        });
    }
    // An object that only the probe has can be told only by the part that it is in.
    if others.len() > objects.len() {
        hits.extend(objects.first().map(|first| Hit::new(start, &first.node, &[], Effect::Neighbours)));
    }
    hits
}

fn differences<'a>(
    node: &'a Node,
    other: Option<&'a Node>,
    path: &mut Vec<Step<'a>>,
    found: &mut impl FnMut(&[Step<'a>], Effect),
) {
    let Some(other) = other else { return found(path, Effect::Value) };
    let mut below = |step, node, other| {
        path.push(step);
        differences(node, other, path, found);
        path.pop();
    };
    if node.is_map() && other.is_map() {
        let mut others: HashMap<_, _> = other.keyed_children().collect();
        for entry in node.entries() {
            below(Step::Key(entry.key.text()), &entry.node, others.remove(&Some(entry.key.text())));
        }
        // A key with a placeholder in it stands for one that has been named above.
        let added = other.entries().iter().filter(|entry| {
            others.contains_key(&Some(entry.key.text())) && !holds_placeholder(entry.key.text())
        });
        added.for_each(|entry| below(Step::Key(entry.key.text()), &entry.node, None));
    } else if node.is_list() && other.is_list() && node.items().len() == other.items().len() {
        node.items()
            .iter()
            .zip(other.items())
            .enumerate()
            .for_each(|(index, (item, other))| below(Step::Index(index), item, Some(other)));
    } else if !node.has_same_data(other) {
        let stem = |node: &Node| {
            node.text().map(|text| {
                hash_suffixes_in(text).fold(text.to_owned(), |text, suffix| text.replace(suffix, ""))
            })
        };
        found(
            path,
            if stem(node).is_some() && stem(node) == stem(other) {
                Effect::HashSuffix
            } else {
                Effect::Value
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn each_field_that_a_probe_changes_is_found() {
        for (usual, varied, expected) in [
            ("{a: 1, l: [x, y]}", "{l: [x, y], a: 1}", ""),
            ("{a: 1, l: [x, y]}", "{a: 2, l: [x, z]}", "a l[1]"),
            ("{l: [x]}", "{l: [x, y]}", "l"),
            ("{m: {a: 1}}", "{m: {b: 1}}", "m.a m.b"),
            ("{name: db-t8676ch8ht}", "{name: db-g2h9cfb7km}", "name#"),
        ] {
            let ([usual, other], mut found) =
                ([usual, varied].map(|text| yaml::parse(text).unwrap().remove(0)), Vec::new());
            differences(&usual, Some(&other), &mut Vec::new(), &mut |path, effect| {
                found.push(field_name(path) + if effect == Effect::HashSuffix { "#" } else { "" });
            });
            assert_eq!(found.join(" "), expected, "{varied}");
        }
    }
}
