//! Holds one set of parameters, which gives one Application.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::helm::values::merge;
use crate::template::{Data, Step, print_as_go};
use crate::yaml::{self, Integers, Node, Options};

pub struct Parameters {
    /// A map. Without `goTemplate` it is flat, and its keys have dots.
    values: Node,
    /// The paths of the maps in it that can hold only strings in Go.
    string_maps: Vec<Vec<Step>>,
    data: OnceCell<Data>,
}

impl Parameters {
    pub fn new(values: Node) -> Self {
        Self { values, string_maps: Vec::new(), data: OnceCell::new() }
    }

    pub fn of_strings(values: BTreeMap<String, String>) -> Self {
        Self::new(Node::map(values.into_iter().map(|(key, value)| (key, Node::string(value)))))
    }

    /// One set of parameters, which has `all` in a list under `key`.
    pub fn listed_under(key: &'static str, all: &[Self]) -> Self {
        let paths = all.iter().enumerate().flat_map(|(index, item)| {
            item.string_maps
                .iter()
                .map(move |path| [&[Step::Key(key), Step::Index(index)], &path[..]].concat())
        });
        let list = Node::list(all.iter().map(|item| item.values.clone()));
        Self { string_maps: paths.collect(), ..Self::new(Node::map([(key, list)])) }
    }

    pub fn values(&self) -> &Node {
        &self.values
    }

    pub fn is_empty(&self) -> bool {
        self.values.entries().is_empty()
    }

    pub fn data(&self) -> &Data {
        self.data.get_or_init(|| Data::from_json(&self.values, &self.string_maps))
    }

    /// These parameters with a map of `strings` at `path`. If they `are_nested`, an empty map is left out. Otherwise each
    /// string gets a key of its own.
    pub fn with_strings(
        mut self,
        path: &'static [&'static str],
        strings: BTreeMap<String, String>,
        are_nested: bool,
    ) -> Self {
        if !are_nested {
            strings.into_iter().for_each(|(key, text)| {
                self.values.set(&format!("{}.{key}", path.join(".")), Node::string(text))
            });
        } else if !strings.is_empty() {
            *path.iter().fold(&mut self.values, |map, key| map.slot(key)) = Self::of_strings(strings).values;
            self.string_maps.push(path.iter().copied().map(Step::Key).collect());
        }
        Self { data: OnceCell::new(), ..self }
    }

    /// These parameters with those of `winner`. Maps are merged key by key.
    pub fn overridden_by(&self, winner: &Self) -> Self {
        let mut values = self.values.clone();
        merge(&mut values, &winner.values);
        Self { string_maps: [&self.string_maps[..], &winner.string_maps].concat(), ..Self::new(values) }
    }

    /// Each value as text, under the keys and indexes that lead to it, joined by dots.
    pub fn flattened(&self) -> BTreeMap<String, String> {
        let mut flat = BTreeMap::new();
        flatten(&self.values, "", &mut flat);
        flat
    }
}

fn flatten(node: &Node, prefix: &str, flat: &mut BTreeMap<String, String>) {
    for (index, (key, child)) in node.keyed_children().enumerate() {
        let name = key.map_or_else(|| format!("{prefix}{index}"), |key| format!("{prefix}{key}"));
        match child.as_scalar() {
            Some(_) => _ = flat.insert(name, print_as_go(child)),
            None => flatten(child, &format!("{name}."), flat),
        }
    }
}

/// Reads YAML that is empty or a list of maps. The parser's message may quote a value, and is dropped.
pub fn parse_list_of_maps(text: &str) -> Option<Vec<Node>> {
    let mut list =
        yaml::parse_with(text, Options::AS_GO_READS).ok()?.into_iter().next().unwrap_or_else(Node::null);
    yaml::through_json(&mut list, Integers::Exact).ok()?;
    ((list.is_null() || list.is_list()) && list.items().iter().all(Node::is_map))
        .then(|| list.items().to_vec())
}
