//! Finds the container images that a change brings in.

use std::collections::HashSet;

use super::masked::{Masked, Shape};
use super::model::Image;
use crate::base::pairing::{Pair, Rounds};
use crate::yaml::Digest;

/// The images of the new object that the old one lacks, each with the one that it replaces.
pub fn changed(pair: Pair<'_, Masked>) -> Vec<Image> {
    let [old, new] = [pair.0, pair.1].map(|object| {
        let mut found = Vec::new();
        object.inspect(|object| find(object, &mut found));
        found
    });
    // An image may be secret in one revision only, so it is known by its digest as well as by its text.
    let only_in = |images: &[(Digest, String)], others: &[(Digest, String)]| -> Vec<String> {
        let (digests, texts): (HashSet<Digest>, HashSet<String>) = others.iter().cloned().unzip();
        let missing =
            images.iter().filter(|(digest, text)| !digests.contains(digest) && !texts.contains(text));
        missing.map(|(_, text)| text.clone()).collect()
    };
    let (removed, added) = (only_in(&old, &new), only_in(&new, &old));
    let pairs = Rounds::new(&removed, &added).by(|image| without_version(image)).by(|_| ()).finish();
    pairs.into_iter().filter_map(|(old, new)| Some(Image { old: old.cloned(), new: new?.clone() })).collect()
}

fn find(value: &Masked, found: &mut Vec<(Digest, String)>) {
    match &value.shape {
        Shape::List(items) => items.iter().for_each(|item| find(item, found)),
        Shape::Map(entries, _) => {
            found.extend(value.get("image").and_then(|image| Some((image.digest, reference(image)?))));
            entries.values().for_each(|entry| find(entry, found));
        }
        Shape::Line(_) | Shape::Block(..) => {}
    }
}

/// A pod writes an image as one text. A chart's values mostly have a map of its parts.
fn reference(image: &Masked) -> Option<String> {
    let text = |value: &Masked| {
        let text = value.text().filter(|_| matches!(value.shape, Shape::Line(_)))?;
        Some(text.trim_matches('"').to_owned()).filter(|text| !matches!(&**text, "" | "{}" | "null"))
    };
    let part = |key, before: &str, after: &str| Some(format!("{before}{}{after}", text(image.get(key)?)?));
    text(image).or_else(|| {
        let parts = [
            part("registry", "", "/"),
            Some(part("repository", "", "")?),
            part("tag", ":", ""),
            part("digest", "@", ""),
        ];
        Some(parts.into_iter().flatten().collect())
    })
}

fn without_version(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrecy::object::Judge;
    use crate::yaml;

    #[test]
    fn a_new_image_is_paired_with_the_one_that_it_replaces() {
        let masked = |text: &str| {
            let node = yaml::parse(text).unwrap().remove(0);
            Masked::of(&Judge::default().split(&node, Some(&node)))
        };
        for (old, new, expected) in [
            ("l: [{image: 'a:1'}, {image: 'b:1'}]", "l: [{image: 'b:1'}, {image: 'a:1'}]", ""),
            ("l: [{image: 'a:1'}, {image: 'b:1'}]", "l: [{image: 'b:2'}, {image: 'a:2'}]", "a:1>a:2 b:1>b:2"),
            (
                "image: {registry: 'r:5000', repository: a}",
                "image: {registry: 'r:5000', repository: a, tag: 2}",
                "r:5000/a>r:5000/a:2",
            ),
            ("image: {pullPolicy: Always}", "image: a", ">a"),
        ] {
            let images = changed((Some(&masked(old)), Some(&masked(new))));
            let mut words: Vec<String> = images
                .into_iter()
                .map(|image| format!("{}>{}", image.old.unwrap_or_default(), image.new))
                .collect();
            words.sort();
            assert_eq!(words.join(" "), expected, "{new}");
        }
    }
}
