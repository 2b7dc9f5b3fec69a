//! Runs one generator of a set, with those that it combines.

use std::collections::HashMap;

use kube_core::SelectorExt;

use super::filler::Filler;
use super::parameters::{Parameters, parse_list_of_maps};
use super::{clusters, git};
use crate::base::diagnostic::Result;
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault::{self, check_count};
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::spec::fields;
use crate::krm::label_selector;
use crate::yaml::{Digest, Node};

/// A `matrix` or `merge` may hold another one, but that may hold no third.
const MAX_COMBINING_DEPTH: usize = 1;
const LIVE_GENERATORS: [&str; 4] = ["clusterDecisionResource", "plugin", "pullRequest", "scmProvider"];

pub struct Generators<'a, 'r> {
    pub filler: &'a Filler,
    pub reader: &'a mut Reader<'r>,
}

impl Generators<'_, '_> {
    /// `depth` is the number of generators that hold this one.
    pub fn run(&mut self, generator: &Node, depth: usize) -> Result<Vec<Parameters>> {
        let mut all = match kind_of(generator)? {
            ("list", settings) => self.list(settings)?,
            ("git", settings) => git::generate(settings, self.filler, self.reader)?,
            ("clusters", settings) => clusters::generate(settings, self.filler, self.reader)?,
            _ if depth > MAX_COMBINING_DEPTH => {
                return fault::error("a `matrix` or `merge` is nested three deep, and Argo CD takes two")
                    .fix("split the set")
                    .refuse();
            }
            ("matrix", settings) => self.matrix(settings, depth + 1)?,
            (_, settings) => self.merge(settings, depth + 1)?,
        };
        check_count(all.len())?;
        if let Some(written) = generator.get("selector").filter(|selector| !selector.is_null()) {
            let selector = label_selector(written, "spec.generators.selector")?;
            all.retain(|parameters| selector.matches(&parameters.flattened()));
        }
        Ok(all)
    }

    fn list(&self, settings: &Node) -> Result<Vec<Parameters>> {
        let refusal = |cause, fix| fault::error(cause).field("spec.generators.list").fix(fix);
        let mut all = Vec::new();
        for element in settings.items_at("elements") {
            let parameters = Parameters::new(element.clone());
            if !element.is_map() {
                return refusal("an element is not a map", "write `key: value`").refuse();
            } else if self.filler.uses_go() {
                all.push(parameters);
            } else if has_only_strings(element) {
                all.push(Parameters::of_strings(parameters.flattened()));
            } else {
                return refusal(
                    "an element has a value that is not a string",
                    "put it in quotes, or set `goTemplate: true`",
                )
                .refuse();
            }
        }
        let elements = parse_list_of_maps(settings.text_at(&["elementsYaml"]).unwrap_or_default());
        let elements = elements
            .ok_or_else(|| refusal("`elementsYaml` is not a YAML list of maps", "correct its syntax"))?;
        all.extend(elements.into_iter().map(Parameters::new));
        Ok(all)
    }

    fn matrix(&mut self, settings: &Node, depth: usize) -> Result<Vec<Parameters>> {
        let [first, second] = settings.items_at("generators") else {
            return fault::error("a `matrix` needs exactly two generators")
                .fix("for a third, nest another `matrix` in it")
                .refuse();
        };
        let mut all = Vec::new();
        for outer in self.run(first, depth)? {
            for inner in self.run(&self.filled(second, &outer)?, depth)? {
                all.push(if self.filler.uses_go() {
                    inner.overridden_by(&outer)
                } else {
                    joined(&outer, &inner)?
                });
            }
            check_count(all.len())?;
        }
        Ok(all)
    }

    /// The second `generator` of a matrix, with the `parameters` of the first in it.
    fn filled(&self, generator: &Node, parameters: &Parameters) -> Result<Node> {
        if parameters.is_empty() {
            return Ok(generator.clone());
        }
        // Argo CD applies the selector as it is written.
        let mut template = generator.clone();
        let selector = template.remove("selector");
        let mut filled = self.filled_but_for_values(template, parameters)?;
        filled.set("selector", selector.unwrap_or_else(Node::null));
        Ok(filled)
    }

    /// Each generator fills its `values` itself, however deep it is nested.
    fn filled_but_for_values(&self, mut generator: Node, parameters: &Parameters) -> Result<Node> {
        let kind = kind_of(&generator)?.0.to_owned();
        let [values, nested] = ["values", "generators"].map(|key| generator.slot(&kind).remove(key));
        let mut filled = self.filler.fill(&generator, parameters)?;
        if let Some(values) = values {
            filled.slot(&kind).set("values", values);
        }
        if let Some(nested) = nested {
            let each =
                nested.items().iter().map(|inner| self.filled_but_for_values(inner.clone(), parameters));
            filled.slot(&kind).set("generators", Node::list(each.collect::<Result<Vec<_>>>()?));
        }
        Ok(filled)
    }

    fn merge(&mut self, settings: &Node, depth: usize) -> Result<Vec<Parameters>> {
        let (generators @ [first, _, ..], keys @ [_, ..]) =
            (settings.items_at("generators"), settings.items_at("mergeKeys"))
        else {
            return fault::error("a `merge` needs `mergeKeys`, and two or more generators")
                .fix("add what it lacks")
                .refuse();
        };
        let mut all = self.run(first, depth)?;
        let positions = by_keys(&all, keys)?;
        for generator in &generators[1..] {
            let overrides = self.run(generator, depth)?;
            for (key, position) in by_keys(&overrides, keys)? {
                if let Some(base) = positions.get(&key) {
                    all[*base] = all[*base].overridden_by(&overrides[position]);
                }
            }
        }
        Ok(all)
    }
}

/// The key that says what kind `generator` is, and the settings under it.
fn kind_of(generator: &Node) -> Result<(&str, &Node)> {
    let entries =
        generator.entries().iter().filter(|entry| entry.key.text() != "selector" && !entry.node.is_null());
    let kinds: Vec<(&str, &Node)> = entries.map(|entry| (entry.key.text(), &entry.node)).collect();
    if let Some((kind, _)) = kinds.iter().find(|(kind, _)| LIVE_GENERATORS.contains(kind)) {
        return fault::unsupported(wording("its generator {} asks a live service", [named(kind)]))
            .fix("pipe `argocd appset generate FILE -o yaml` into `unsops argocd -`, or go without the set by `--skip NAME`")
            .refuse();
    }
    fields::check(generator, "spec.generators", &fields::GENERATOR)?;
    match kinds[..] {
        [only] => Ok(only),
        _ => fault::error("an item of `generators` does not hold exactly one generator")
            .fix("give each an item of its own, and write one without settings as `clusters: {}`")
            .refuse(),
    }
}

/// Without `goTemplate`, only `values` may be a map.
fn has_only_strings(element: &Node) -> bool {
    let is_string = |node: &Node| node.as_scalar().is_some_and(|scalar| scalar.is_string());
    element.keyed_children().all(|(key, value)| match key {
        Some("values") => value.is_map() && value.children().all(is_string),
        _ => is_string(value),
    })
}

/// Without `goTemplate`, the two generators of a matrix must agree on each parameter that both have.
fn joined(first: &Parameters, second: &Parameters) -> Result<Parameters> {
    let mut all = first.flattened();
    for (key, value) in second.flattened() {
        if *all.entry(key.clone()).or_insert_with(|| value.clone()) != value {
            return fault::error(wording(
                "the two generators of a `matrix` give {} different values",
                [named(key)],
            ))
            .fix("rename one; a git generator takes a `pathParamPrefix`")
            .refuse();
        }
    }
    Ok(Parameters::of_strings(all))
}

/// The position of each of `all`, by its values for `keys`.
fn by_keys(all: &[Parameters], keys: &[Node]) -> Result<HashMap<Digest, usize>> {
    let mut positions = HashMap::new();
    for (position, parameters) in all.iter().enumerate() {
        let value = |key: &Node| {
            parameters.values().get(key.text().unwrap_or_default()).cloned().unwrap_or_else(Node::null)
        };
        if positions.insert(Node::list(keys.iter().map(value)).digest(), position).is_some() {
            return fault::error(
                "a generator of a `merge` gives two sets of parameters with the same `mergeKeys`",
            )
            .fix("add a key that tells them apart; with `goTemplate`, a key cannot be nested")
            .refuse();
        }
    }
    Ok(positions)
}
