//! Gathers a ResourceSet's inputs: its own, and those of the providers that it names.

use kube_core::SelectorExt;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::fields;
use crate::cluster::flux::spec::kinds::INPUT_PROVIDER;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::{Maker, Reference};
use crate::krm::{Resource, label_selector};
use crate::yaml::Node;

/// Flux Operator's limit.
const MAX_INPUTS: usize = 10_000;

/// The providers that `set` names or selects, in the order of their names.
pub fn providers(set: &Maker, objects: &Objects) -> Result<Vec<Reference>> {
    let (holder, mut found) = (&set.reference.name, Vec::new());
    for entry in set.object.get("spec").iter().flat_map(|spec| spec.items_at("inputsFrom")) {
        found.extend(
            entry.text_at(&["name"]).map(|name| Reference::new(INPUT_PROVIDER, holder.sibling(name))),
        );
        if let Some(written) = entry.get("selector").filter(|selector| !selector.is_null()) {
            let selector = label_selector(written, "spec.inputsFrom.selector")?;
            let all = objects.beside(INPUT_PROVIDER, holder);
            let selected = all.filter(|(_, provider)| selector.matches(&provider.metadata_map("labels")));
            found.extend(selected.map(|(reference, _)| reference.clone()));
        }
    }
    found.sort_by(|first, second| first.name.name.cmp(&second.name.name));
    found.dedup();
    Ok(found)
}

/// What `inputs` stands for in each round of the templates. A `Static` provider gets `static_id` as its `id`.
pub fn combined(
    set: &Maker,
    providers: &[Reference],
    objects: &Objects,
    static_id: &str,
) -> Result<Vec<Node>> {
    let own = set.object.get("spec").map_or(&[][..], |spec| spec.items_at("inputs"));
    let mut lists = vec![(set.object.name(), with_provider(own, &set.object))];
    for reference in providers {
        let provider = objects.get(reference).ok_or_else(|| objects.missing(reference))?;
        lists.push((provider.name(), with_provider(&exported(provider, reference, static_id)?, provider)));
    }
    let strategy = |key| set.object.text_at(&["spec", "inputStrategy", key]);
    match strategy("name") {
        None | Some("Flatten") => Ok(lists.into_iter().flat_map(|(_, inputs)| inputs).collect()),
        Some("Permute") => {
            lists.retain(|(_, inputs)| {
                !inputs.is_empty() || strategy("includeEmptyProviders") == Some("true")
            });
            permutations(&lists)
        }
        Some(other) => fault::error(wording("{} is not a strategy for inputs", [named(other)]))
            .fix("write `Flatten` or `Permute`")
            .refuse(),
    }
}

/// A provider from `--supply` has the inputs that it has found in the cluster.
fn exported(provider: &Node, reference: &Reference, static_id: &str) -> Result<Vec<Node>> {
    if let Some(exported) = provider.at(&["status", "exportedInputs"]) {
        return Ok(exported.items().to_vec());
    }
    fields::check_object(provider)?;
    if provider.text_at(&["spec", "type"]) != Some("Static") {
        return fault::error(wording(
            "its inputs come from {}, which asks a live service",
            [named(reference)],
        ))
        .fix("give that provider with its status, as in `--supply <(kubectl get rsip NAME -o yaml)`")
        .refuse();
    }
    let mut input = provider.at(&["spec", "defaultValues"]).cloned().unwrap_or_else(Node::empty_map);
    input.set("id", Node::string(static_id));
    Ok(vec![input])
}

fn with_provider(inputs: &[Node], provider: &Node) -> Vec<Node> {
    let identity = [
        ("apiVersion", provider.api_version()),
        ("kind", provider.kind()),
        ("name", provider.name()),
        ("namespace", provider.id().namespace),
    ];
    let mut inputs = inputs.to_vec();
    for input in &mut inputs {
        input.set("provider", Node::map(identity.map(|(key, text)| (key, Node::string(text)))));
    }
    inputs
}

/// Each way to take one input from every list. It holds those under the names of their providers, beside an `id`.
fn permutations(lists: &[(&str, Vec<Node>)]) -> Result<Vec<Node>> {
    let count = lists.iter().map(|(_, inputs)| inputs.len()).reduce(usize::saturating_mul).unwrap_or(0);
    if count > MAX_INPUTS {
        let cause = "the inputs pass the limit of 10,000 permutations";
        return Diagnostic::error(Code::Limit, cause).fix("split the ResourceSet").refuse();
    }
    let permutation = |number: usize| {
        let (mut chosen, mut labels, mut period) = (Node::empty_map(), Vec::new(), count);
        for (name, inputs) in lists {
            period /= inputs.len();
            let (key, index) = (as_key(name), number / period % inputs.len());
            chosen.set(&key, inputs[index].clone());
            labels.push(format!("{key}={index}"));
        }
        chosen.set("id", Node::string(adler2::adler32_slice(labels.join("/").as_bytes()).to_string()));
        chosen
    };
    Ok((0..count).map(permutation).collect())
}

/// An object's name as a template can write it after a dot.
fn as_key(name: &str) -> String {
    name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
