//! Replaces the hash suffixes of generated names, where a suffix tells of a secret.
//!
//! kustomize hashes a generated object's values into its name, so anyone who reads the name can test guesses against it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::pieces::placeholders_below;
use super::twin::{self, Object};
use crate::krm::Resource;
use crate::kustomize::generate::{
    has_hash_of_its_values, hash_suffix, hash_suffixes_in, without_hash_suffix,
};
use crate::sops::{Decrypted, is_placeholder, placeholder_word, placeholders_in};
use crate::yaml::{Node, Scalar, Value, decode_base64};

/// A generated name whose suffix is secret.
pub struct SecretSuffix<'a> {
    pub object: &'a Object,
    pub twin: &'a Node,
}

pub fn secret_suffixes<'a>(objects: &'a [Object], twins: &'a [Object]) -> Vec<SecretSuffix<'a>> {
    let mut found = Vec::new();
    for (object, twin) in objects.iter().zip(twin::of_objects(objects, twins)) {
        let (name, stem) = (object.node.name(), without_hash_suffix(object.node.name()));
        if let Some(twin) = twin
            && matches!(object.node.kind(), "Secret" | "ConfigMap")
            && stem != name
            && stem == without_hash_suffix(twin.name())
            && (twin.name() != name || (twin.kind() == "Secret" && has_hash_of_its_values(twin)))
        {
            found.push(SecretSuffix { object, twin });
        }
    }
    found
}

/// Makes the suffixes in `twins` safe to publish.
///
/// A twin can still depend on secrets. It has `false` for `true`, and the very text of a plain file in a Secret. Such a
/// twin gets a suffix that is made from its placeholders alone.
pub fn make_public(twins: &mut [Object], objects: &[Object]) {
    let mut renames = Renames::default();
    for SecretSuffix { object, twin } in secret_suffixes(objects, twins) {
        if !has_only_placeholders(twin) {
            let stem = without_hash_suffix(twin.name());
            let placeholders: String = placeholders_below(twin).into_iter().collect();
            renames.add(object, twin.name(), hash_suffix(&format!("{stem} {placeholders}")));
        }
    }
    renames.apply(twins);
}

fn has_only_placeholders(twin: &Node) -> bool {
    every_value(twin, |text| is_placeholder(text) && placeholders_in(text).count() == 1)
}

/// The placeholders of a render's encrypted strings. Unlike other values of a twin, each is made from the ciphertext.
pub struct EncryptedStrings(HashSet<String>);

impl EncryptedStrings {
    pub fn of(sources: &[Arc<Decrypted>]) -> Self {
        let values = sources.iter().flat_map(|source| source.values());
        Self(values.map(|value| placeholder_word(&value.token)).collect())
    }

    /// If `twin` has no other values, its name is sure to change with each of the real ones.
    pub fn are_all_values_of(&self, twin: &Node) -> bool {
        every_value(twin, |text| {
            is_placeholder(text) && placeholders_in(text).all(|word| self.0.contains(word))
        })
    }
}

/// Whether each value of a generated object passes `test`, as it is or decoded from base64. An empty one is no secret.
fn every_value(object: &Node, test: impl Fn(&str) -> bool) -> bool {
    let mut values =
        ["data", "binaryData"].into_iter().filter_map(|field| object.get(field)).flat_map(Node::children);
    values.all(|value| {
        let text = value.text().unwrap_or_default();
        let decoded = decode_base64(text).unwrap_or_default();
        text.is_empty() || test(text) || test(&String::from_utf8_lossy(decoded.expose()))
    })
}

/// New suffixes for generated names. Each holds within one unit, as kustomize's own references do.
#[derive(Default)]
pub struct Renames {
    /// By the unit's name and the old suffix.
    by_suffix: HashMap<(Option<String>, String), Vec<Rename>>,
}

struct Rename {
    /// The name up to its suffix, with the dash.
    stem: String,
    new_suffix: String,
}

impl Renames {
    /// `name` is to end in `new_suffix`, in the unit of `object`.
    pub fn add(&mut self, object: &Object, name: &str, new_suffix: String) {
        if let Some((stem, suffix)) = name.rsplit_once('-') {
            let renames = self.by_suffix.entry((object.unit.clone(), suffix.to_owned())).or_default();
            renames.push(Rename { stem: format!("{stem}-"), new_suffix });
            // `db` and `shop-db` have the same suffix if they have the same values.
            renames.sort_by_key(|rename| Reverse(rename.stem.len()));
        }
    }

    /// Changes the names, and every text that refers to one.
    pub fn apply(&self, objects: &mut [Object]) {
        for Object { unit, node, .. } in objects.iter_mut().filter(|_| !self.by_suffix.is_empty()) {
            if node.any_scalar(&mut |scalar| self.renamed(scalar.text(), unit).is_some()) {
                self.apply_below(Arc::make_mut(node), unit);
            }
        }
    }

    fn apply_below(&self, node: &mut Node, unit: &Option<String>) {
        if let Value::Scalar(scalar) = &mut node.value
            && let Some(text) = self.renamed(scalar.text(), unit)
        {
            *scalar = Scalar::new(text, scalar.form);
        }
        node.children_mut().for_each(|child| self.apply_below(child, unit));
    }

    fn renamed(&self, text: &str, unit: &Option<String>) -> Option<String> {
        let mut renamed = None;
        for suffix in hash_suffixes_in(text) {
            let start = suffix.as_ptr().addr() - text.as_ptr().addr();
            let mut renames = self.by_suffix.get(&(unit.clone(), suffix.to_owned())).into_iter().flatten();
            if let Some(Rename { new_suffix, .. }) =
                renames.find(|rename| text[..start].ends_with(&rename.stem))
            {
                renamed
                    .get_or_insert_with(|| text.to_owned())
                    .replace_range(start..start + suffix.len(), new_suffix);
            }
        }
        renamed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    fn objects(text: &str) -> Vec<Object> {
        let documents = yaml::parse(&text.replace('*', "redacted0123456789ab")).unwrap();
        documents.into_iter().map(|node| Object::from(Arc::new(node))).collect()
    }

    #[test]
    fn a_twin_keeps_its_suffix_only_if_that_comes_from_placeholders_alone() {
        let object = |kind, suffix, data| {
            format!("{{kind: {kind}, metadata: {{name: a-{suffix}}}, type: Opaque, data: {data}}}")
        };
        // kustomize gives this suffix to a Secret with `PIN=4711`.
        let pin = "hk85f4cd44";
        for (kind, real_suffix, twin_suffix, twin_data, is_kept) in [
            ("Secret", "22222bbbbb", "44444ccccc", "{PIN: *}", true),
            ("ConfigMap", "22222bbbbb", "44444ccccc", "{on: 'false'}", false),
            ("ConfigMap", "22222bbbbb", "22222bbbbb", "{on: 'false'}", true),
            ("Secret", pin, pin, "{PIN: NDcxMQ==}", false),
            // This name only looks like a generated one.
            ("Secret", "22222bbbbb", "22222bbbbb", "{PIN: NDcxMQ==}", true),
        ] {
            let reference =
                format!("\n---\n{{kind: Pod, args: [--from=a-{twin_suffix}/x, b-{twin_suffix}]}}");
            let mut twins = objects(&(object(kind, twin_suffix, twin_data) + &reference));
            make_public(&mut twins, &objects(&object(kind, real_suffix, "{PIN: NDcxMQ==}")));
            let name = twins[0].node.name();
            assert_eq!(name.ends_with(twin_suffix), is_kept, "{kind} {twin_data}");
            let arguments: Vec<_> = twins[1].node.items_at("args").iter().filter_map(Node::text).collect();
            assert_eq!(arguments, [format!("--from={name}/x"), format!("b-{twin_suffix}")]);
        }
    }
}
