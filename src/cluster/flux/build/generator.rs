//! Makes the kustomization that Flux builds: the one in the spec's folder, or a generated one, with the spec merged in.

use std::path::{Path, PathBuf};

use super::incompatibilities::encrypted_settings;
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::base::listing::Folder;
use crate::base::loader::Loader;
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::sources::artifact::{Artifact, Omission};
use crate::cluster::flux::spec::kustomization::{Kustomization, Spec};
use crate::kustomize::edit::{self, append, field};
use crate::kustomize::tree::{KNOWN_FIELDS, Start, field_mut};
use crate::sops::EncryptedFile;
use crate::yaml::{self, Node, Scalar};

const IMAGE_FIELDS: [&str; 4] = ["name", "newName", "newTag", "digest"];
const TARGET_FIELDS: [&str; 7] =
    ["group", "version", "kind", "namespace", "name", "labelSelector", "annotationSelector"];
const GENERATOR_FIELDS: [&str; 9] =
    ["name", "namespace", "behavior", "type", "literals", "files", "envs", "env", "options"];
const OPTION_FIELDS: [&str; 4] = ["labels", "annotations", "disableNameSuffixHash", "immutable"];

/// The maps inside a kustomization that have a fixed set of fields, by the key that they stand under.
const INNER_FIELDS: [(&str, &[&str]); 10] = [
    ("metadata", &["name", "namespace", "labels", "annotations"]),
    ("images", &["name", "newName", "newTag", "tagSuffix", "digest"]),
    ("replicas", &["name", "count"]),
    ("labels", &["pairs", "includeSelectors", "includeTemplates", "fields"]),
    ("patches", &["path", "patch", "target", "options"]),
    ("patchesJson6902", &["path", "patch", "target", "options"]),
    ("replacements", &["path", "source", "sourceValue", "targets"]),
    ("configMapGenerator", &GENERATOR_FIELDS),
    ("secretGenerator", &GENERATOR_FIELDS),
    ("generatorOptions", &OPTION_FIELDS),
];

/// Flux converts a number or a boolean under these keys to a string.
const STRING_KEYS: [&str; 8] = [
    "namespace",
    "namePrefix",
    "nameSuffix",
    "newTag",
    "commonLabels",
    "commonAnnotations",
    "pairs",
    "annotations",
];

pub struct Generator<'a> {
    pub artifact: &'a Artifact,
    pub loader: &'a Loader,
    pub warnings: &'a Warnings,
}

impl Generator<'_> {
    pub fn generate(&self, kustomization: &Kustomization) -> Result<Start> {
        let spec = kustomization.spec.as_ref().map_err(Clone::clone)?;
        let folder = self.folder(spec)?;
        let mut top = match &self.artifact.kustomizations_in(&folder)[..] {
            [] => self.list_resources(&folder)?,
            [file] => self.read(file).map_err(|faults| faults.in_file(&self.loader.name(file)))?,
            _ => {
                return fault::error("this folder has more than one kustomization file")
                    .file(self.loader.name(&folder))
                    .fix("keep one of them")
                    .refuse();
            }
        };
        let node = &kustomization.node;
        for (from, to) in [
            ("targetNamespace", "namespace"),
            ("namePrefix", "namePrefix"),
            ("nameSuffix", "nameSuffix"),
            ("buildMetadata", "buildMetadata"),
        ] {
            if let Some(value) = node.get(from).filter(|value| !is_empty(value)) {
                *field(&mut top, to) = value.clone();
            }
        }
        append(&mut top, "patches", patches(node));
        append(&mut top, "components", self.components(spec, &folder)?);
        replace_images(&mut top, images(node), self.warnings);
        keep_order(&mut top);
        Ok(Start::Kustomization { folder, kustomization: top })
    }

    fn folder(&self, spec: &Spec) -> Result<PathBuf> {
        let folder = self.artifact.join(&spec.path);
        if self.artifact.has_folder(&folder, self.loader) {
            return self.loader.resolve(&folder);
        }
        if let Some(fault) = self.loader.not_in_git(&folder) {
            return fault.refuse();
        }
        let (cause, fix) = if folder.is_dir() {
            let behind_link = Omission {
                cause: "lies behind a link, so Flux does not have it",
                fix: "name the real folder",
            };
            let Omission { cause, fix } = self.artifact.omission(&folder).unwrap_or(behind_link);
            (cause, fix.to_owned())
        } else {
            let root = self.loader.name(&self.artifact.root);
            (
                "is not a folder of the source",
                format!(
                    "write it from the source's top folder, which is `{root}` here, or name another with `--source`"
                ),
            )
        };
        fault::error(wording("the path {} {}", [named(&spec.path), cause.into()])).fix(fix).refuse()
    }

    fn list_resources(&self, folder: &Path) -> Result<Node> {
        let choose = |folder: &Path| match self.artifact.kustomizations_in(folder)[..] {
            [] => {
                if !self.artifact.ignores(folder) {
                    self.loader.note_listing(folder);
                }
                Folder::Enter
            }
            _ => Folder::Skip,
        };
        self.loader.note_listing(folder);
        let mut resources = Vec::new();
        for path in self.artifact.list(folder, self.loader, &choose)? {
            if path.is_dir()
                || [".yaml", ".yml"].iter().any(|suffix| path.to_string_lossy().ends_with(suffix))
            {
                resources.push(Node::string(format!(
                    "./{}",
                    path.strip_prefix(folder).unwrap_or(&path).display()
                )));
            }
        }
        Ok(if resources.is_empty() {
            Node::map([("namespace", Node::string("_placeholder"))])
        } else {
            Node::map([("resources", Node::list(resources))])
        })
    }

    /// Flux reads the file into Go's types and writes it again. That forgives much that kustomize would refuse.
    fn read(&self, file: &Path) -> Result<Node> {
        let (name, bytes) = (self.loader.name(file), self.loader.read(file)?);
        if EncryptedFile::parse(&name, &bytes)?.is_some() {
            return encrypted_settings(&name).refuse();
        }
        let mut top = edit::parse(&bytes)?;
        drop_unknown_fields(&mut top);
        make_strings(&mut top);
        // kustomize refuses an empty kustomization. Flux avoids that with this field, which shows in the output.
        if is_empty(field(&mut top, "resources")) {
            *field(&mut top, "buildMetadata") = Node::list([Node::string("originAnnotations")]);
        }
        Ok(top)
    }

    fn components(&self, spec: &Spec, folder: &Path) -> Result<Vec<Node>> {
        let (mut components, mut faults) = (Vec::new(), Report::default());
        for entry in &spec.components {
            let refusal = |cause: &'static str| {
                fault::error(wording("the component {} {}", [named(entry), cause.into()]))
            };
            if entry.starts_with('/') || entry.contains("://") {
                faults.add(refusal("is not a relative path").fix("write it from the Kustomization's `path`"));
            } else if self.artifact.has_folder(&files::clean(&folder.join(entry)), self.loader) {
                components.push(Node::string(&**entry));
            } else if !spec.ignore_missing_components {
                let fix = "write it from the Kustomization's `path`, or set `ignoreMissingComponents`";
                let missing = || refusal("is not a folder of the source").fix(fix);
                faults.add(self.loader.not_in_git(&folder.join(entry)).unwrap_or_else(missing));
            }
        }
        faults.or_ok(components)
    }
}

/// The `patches` of a Kustomization's spec or a post-renderer. Flux has no field by which one could name a file.
pub fn patches(spec: &Node) -> Vec<Node> {
    let mut patches = with_only(spec.items_at("patches"), &["patch", "target"]);
    for target in patches.iter_mut().filter_map(|patch| patch.get_mut("target")) {
        keep_fields(target, &TARGET_FIELDS);
    }
    patches
}

/// The `images` of a Kustomization's spec or a post-renderer.
pub fn images(spec: &Node) -> Vec<Node> {
    with_only(spec.items_at("images"), &IMAGE_FIELDS)
}

/// Flux leaves the objects in the order of the build, unless the kustomization asks for another.
pub fn keep_order(kustomization: &mut Node) {
    let options = field(kustomization, "sortOptions");
    if options.is_null() {
        *options = Node::map([("order", Node::string("fifo"))]);
    }
}

fn replace_images(top: &mut Node, images: Vec<Node>, warnings: &Warnings) {
    for image in images {
        let name = image.text_at(&["name"]).unwrap_or_default();
        let is_namesake = |listed: &&mut Node| listed.text_at(&["name"]) == Some(name);
        let Some(listed) = field(top, "images").children_mut().find(is_namesake) else {
            append(top, "images", vec![image]);
            continue;
        };
        let sets_any = |image: &Node, keys: &[&str]| keys.iter().any(|key| image.text_at(&[key]).is_some());
        let parts: [&[&str]; 2] = [&["newName"], &["newTag", "digest"]];
        if parts.into_iter().any(|part| sets_any(listed, part) && !sets_any(&image, part)) {
            let cause = wording(
                "the spec's entry for the image {} replaces the kustomization file's, but from \
                 kustomize-controller 1.9.4 on the two are merged",
                [named(name)],
            );
            warnings.add(fault::warning(cause).fix("give both the name and the tag in the spec"));
        }
        *listed = image;
    }
}

fn drop_unknown_fields(top: &mut Node) {
    keep_fields(top, &KNOWN_FIELDS);
    for (key, names) in INNER_FIELDS {
        let Some(inner) = field_mut(top, key) else { continue };
        keep_fields(inner, names);
        for item in inner.items_mut().into_iter().flatten() {
            keep_fields(item, names);
            if let Some(target) = item.get_mut("target") {
                keep_fields(target, &TARGET_FIELDS);
            }
        }
    }
}

fn make_strings(node: &mut Node) {
    for item in node.items_mut().into_iter().flatten() {
        make_strings(item);
    }
    for entry in node.entries_mut().into_iter().flatten() {
        if STRING_KEYS.contains(&entry.key.text()) {
            make_string(&mut entry.node);
            entry.node.children_mut().for_each(make_string);
        } else {
            make_strings(&mut entry.node);
        }
    }
}

fn make_string(node: &mut Node) {
    if let Some(text) = node.text() {
        *node = Scalar::string(text).into();
    }
}

fn with_only(maps: &[Node], names: &[&str]) -> Vec<Node> {
    let mut maps = maps.to_vec();
    maps.iter_mut().for_each(|map| keep_fields(map, names));
    maps
}

fn keep_fields(map: &mut Node, names: &[&str]) {
    if let Some(entries) = map.entries_mut() {
        entries.retain(|entry| names.iter().any(|name| yaml::is_go_field(entry.key.text(), name)));
    }
}

fn is_empty(node: &Node) -> bool {
    node.text().is_none_or(str::is_empty) && node.children().next().is_none()
}
