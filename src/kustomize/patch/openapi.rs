//! Writes the merge keys as an OpenAPI schema, which kustomize can use in place of its own.
//!
//! Parsing the built-in schema takes most of the time of a small build, and a build reads nothing from it but these keys.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::schema::{BUILT_IN, Field, Type, type_of};

pub static SMALL_SCHEMA: LazyLock<String> = LazyLock::new(|| {
    let (mut definitions, mut kinds_by_type) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (api_version, kinds) in BUILT_IN {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        for kind in kinds.split(' ') {
            define(type_of(kind), &mut definitions);
            let gvk = json!({ "group": group, "version": version, "kind": kind });
            kinds_by_type.entry(type_of(kind).name).or_default().push(gvk);
        }
    }
    for (name, kinds) in kinds_by_type {
        definitions.entry(name).or_default()["x-kubernetes-group-version-kind"] = kinds.into();
    }
    json!({ "definitions": definitions }).to_string()
});

/// Adds `defined`, and the types of its fields, to `definitions`. Returns a reference to it.
fn define(defined: &Type, definitions: &mut BTreeMap<&'static str, Value>) -> Value {
    if !definitions.contains_key(defined.name) {
        let mut properties = BTreeMap::new();
        for (name, field) in defined.fields {
            let property = match field {
                Field::Map(child) => define(child, definitions),
                Field::List(merge_keys, item) => merged_list(merge_keys, define(item, definitions)),
            };
            properties.insert(name, property);
        }
        definitions.insert(defined.name, json!({ "type": "object", "properties": properties }));
    }
    json!({ "$ref": format!("#/definitions/{}", defined.name) })
}

fn merged_list(merge_keys: &[&str], items: Value) -> Value {
    let mut list = json!({ "type": "array", "items": items, "x-kubernetes-patch-strategy": "merge" });
    if !merge_keys.is_empty() {
        list["x-kubernetes-list-map-keys"] = merge_keys.into();
    }
    list
}
