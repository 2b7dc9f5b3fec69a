//! Changes a kustomization as the `kustomize edit` commands do that Argo CD runs for a source's options.
//!
//! The commands themselves are not run, since they would write the options to a file, and an option may hold a secret.

use std::collections::BTreeMap;

use regex::regex;

use super::located::Located;
use crate::base::diagnostic::Result;
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::cluster::argocd::spec::source::{KustomizeOptions, Replicas, Source};
use crate::kustomize::edit::{append, field};
use crate::yaml::{Node, Scalar};

/// In an image, this keeps what the kustomization has in that place.
const KEEP: &str = "*";

pub fn apply(
    mut top: Node,
    options: &KustomizeOptions,
    Located { source, checkout, folder, variables, .. }: &Located<'_>,
) -> Result<Node> {
    let texts = [
        ("namePrefix", &options.name_prefix),
        ("nameSuffix", &options.name_suffix),
        ("namespace", &options.namespace),
    ];
    for (name, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        *field(&mut top, name) = Node::string(&**text);
    }
    set_images(&mut top, options.images.iter().map(|image| variables.expand(image)))?;
    set_replicas(&mut top, &options.replicas)?;
    for (key, value) in &options.common_labels {
        add_pair(
            labels_for(&mut top, key, options)?,
            key,
            &variables.expand(value),
            options.force_common_labels,
            "forceCommonLabels",
        )?;
    }
    for (key, value) in &options.common_annotations {
        let value = if options.common_annotations_envsubst { &variables.expand(value) } else { value };
        add_pair(
            field(&mut top, "commonAnnotations"),
            key,
            value,
            options.force_common_annotations,
            "forceCommonAnnotations",
        )?;
    }
    if !patches(source).is_empty() {
        append(&mut top, "patches", patches(source).to_vec());
    }
    for component in &options.components {
        let is_missing = || !checkout.join(folder, component).is_ok_and(|path| checkout.has(&path));
        let is_listed =
            field(&mut top, "components").items().iter().any(|listed| listed.text() == Some(component));
        let is_left_out = options.ignore_missing_components && is_missing();
        if !is_listed && !is_left_out {
            append(&mut top, "components", vec![Node::string(&**component)]);
        }
    }
    Ok(top)
}

pub fn patches(source: &Source) -> &[Node] {
    source.node.get("kustomize").map_or(&[], |options| options.items_at("patches"))
}

fn set_images(top: &mut Node, written: impl ExactSizeIterator<Item = String>) -> Result<()> {
    if written.len() == 0 {
        return Ok(());
    }
    // `imageTags` is the old name of the field.
    let old_entries = top.remove("imageTags");
    let listed = by_name(field(top, "images").items().iter().chain(old_entries.iter().flat_map(Node::items)));
    let mut images = listed.clone();
    for text in written {
        let (name, parts) = parse_image(&text).ok_or_else(|| {
            fault::error(wording("{} in `kustomize.images` is malformed", [named(&text)]))
                .fix("write `NAME:TAG`, `NAME@DIGEST` or `NAME=NEW_NAME:TAG`")
        })?;
        let mut image = Node::map([("name", Node::string(name))]);
        for (key, value) in parts {
            let value = if value == KEEP {
                listed.get(name).and_then(|listed| listed.text_at(&[key]))
            } else {
                Some(value)
            };
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                image.set(key, Node::string(value));
            }
        }
        images.insert(name.to_owned(), image);
    }
    *field(top, "images") = Node::list(images.into_values());
    Ok(())
}

/// The name of the image in `NAME[=NEW_NAME][:TAG][@DIGEST]`, and the other parts under the keys of a kustomization.
fn parse_image(text: &str) -> Option<(&str, [(&'static str, &str); 3])> {
    let found =
        regex!(r"^(?:([^=]*)=)?([^=@]*?)(?::([a-zA-Z0-9._+-]*|\*))?(?:@([^=@]*))?$").captures(text)?;
    let [old_name, name, tag, digest] = [1, 2, 3, 4].map(|group| found.get(group).map(|part| part.as_str()));
    old_name.or(tag).or(digest)?;
    let parts = [("newName", old_name.and(name)), ("newTag", tag), ("digest", digest)];
    Some((old_name.or(name)?, parts.map(|(key, part)| (key, part.unwrap_or_default()))))
}

fn set_replicas(top: &mut Node, written: &[Replicas]) -> Result<()> {
    if written.is_empty() {
        return Ok(());
    }
    let mut replicas = by_name(field(top, "replicas").items().iter());
    for Replicas { name, count } in written {
        let count: i32 = count.parse().map_err(|_| {
            fault::error(wording("the count of {} in `kustomize.replicas` is no integer", [named(name)]))
                .fix("write it in digits")
        })?;
        let entry =
            Node::map([("name", Node::string(&**name)), ("count", Scalar::plain(count.to_string()).into())]);
        replicas.insert(name.clone(), entry);
    }
    *field(top, "replicas") = Node::list(replicas.into_values());
    Ok(())
}

/// kustomize sorts such a list when it edits it. Of two entries with one name, it keeps the first.
fn by_name<'a>(entries: impl DoubleEndedIterator<Item = &'a Node>) -> BTreeMap<String, Node> {
    entries
        .rev()
        .map(|entry| (entry.text_at(&["name"]).unwrap_or_default().to_owned(), entry.clone()))
        .collect()
}

/// The map of `top` that the label `key` goes into.
fn labels_for<'a>(top: &'a mut Node, key: &str, options: &KustomizeOptions) -> Result<&'a mut Node> {
    let includes_templates = options.label_include_templates;
    if !options.label_without_selector {
        if includes_templates {
            return fault::error("kustomize takes `labelIncludeTemplates` only with `labelWithoutSelector`")
                .fix("set both, or neither")
                .refuse();
        }
        return Ok(field(top, "commonLabels"));
    }
    let fits = |entry: &Node| {
        let is_set = |flag| entry.text_at(&[flag]) == Some("true");
        !is_set("includeSelectors") && is_set("includeTemplates") == includes_templates
    };
    if !field(top, "labels").items().iter().any(fits) {
        append(
            top,
            "labels",
            vec![Node::map([("includeTemplates", Scalar::plain(includes_templates.to_string()).into())])],
        );
    }
    let fitting = field(top, "labels").children_mut().filter(|entry| fits(entry));
    let entry = fitting.min_by_key(|entry| entry.at(&["pairs", key]).is_none());
    let malformed = || {
        fault::error("`labels` is not a list").fix("put the labels under `pairs`, in an item of that list")
    };
    Ok(entry.ok_or_else(malformed)?.slot("pairs"))
}

/// `force_option` is the option that sets `may_replace`.
fn add_pair(pairs: &mut Node, key: &str, value: &str, may_replace: bool, force_option: &str) -> Result<()> {
    if pairs.get(key).is_some() && !may_replace {
        return fault::error(wording(
            "the Application sets {}, and this kustomization has it already",
            [named(key)],
        ))
        .fix(format!("remove one of the two, or set `{force_option}: true`"))
        .refuse();
    }
    let unquoted = value.strip_prefix('"').and_then(|value| value.strip_suffix('"'));
    pairs.set(key, Node::string(unquoted.unwrap_or(value)));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_are_split_as_kustomize_does() {
        for (text, expected) in [
            ("a:1", Some(["a", "", "1", ""])),
            ("a:1@sha256:ab", Some(["a", "", "1", "sha256:ab"])),
            ("a@sha256:ab", Some(["a", "", "", "sha256:ab"])),
            ("a=b", Some(["a", "b", "", ""])),
            ("a=*:*", Some(["a", "*", "*", ""])),
            ("host:5000/a=host:5000/b", Some(["host:5000/a", "host:5000/b", "", ""])),
            ("host:5000/a:1", Some(["host:5000/a", "", "1", ""])),
            ("host:5000/a", None),
            ("a", None),
            ("a=b=c", None),
        ] {
            let parts =
                parse_image(text).map(|(name, [new_name, tag, digest])| [name, new_name.1, tag.1, digest.1]);
            assert_eq!(parts, expected, "{text}");
        }
    }
}
