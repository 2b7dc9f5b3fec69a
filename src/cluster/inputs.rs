//! Lists all that went into a part of a cluster. If that is equal in two revisions, the part is unchanged.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::comments::{Reading, meaning};
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::helm::chart;
use crate::kustomize::tree::{Role, SourceFile, Tree};
use crate::render::config::ListedConfigs;
use crate::yaml::{Digest, Node, Scalar};

/// Each file by its absolute path in the working tree, with the way in which it is read.
pub type Files = BTreeMap<PathBuf, Reading>;

/// The label of a maker's own object among its part's [`Inputs::settings`].
pub const MAKER_SPEC: &str = "the spec of a release or set";

#[derive(Clone, Default)]
pub struct Inputs {
    pub files: Files,
    /// The inputs that are no files, each under the words by which a report calls it, such as "its variables".
    pub settings: BTreeMap<&'static str, Digest>,
    /// Whether any of these was encrypted, or was made from something that was.
    pub uses_a_secret: bool,
    /// For each object that cuts, counts or changes a placeholder, the expressions by which it does.
    pub secret_expressions: HashMap<String, Vec<String>>,
    /// For a part that did not render: the folder that it would have started in. Any file there may be an input.
    pub own_folder: Option<PathBuf>,
    /// For such a part: a wider folder. A file there may be an input if no other part reads it.
    pub wider_folder: Option<PathBuf>,
}

impl Inputs {
    /// Stands for all that a chart's generated values may depend on, wherever the checkout lies.
    pub fn digest_of_chart_and_values(&self, loader: &Loader) -> Digest {
        let settings = self.settings.iter().filter(|(label, _)| **label != MAKER_SPEC);
        let mut parts: Vec<Node> =
            settings.map(|(_, digest)| Node::string(base16ct::lower::encode_string(digest))).collect();
        for (path, reading) in self.files.iter().filter(|(_, reading)| **reading != Reading::NotAtAll) {
            let bytes = loader.read(loader.in_export(path).as_ref().unwrap_or(path)).unwrap_or_default();
            parts.push(
                meaning(path, &bytes, *reading).unwrap_or_else(|| Scalar::from_bytes(bytes.into()).into()),
            );
        }
        Node::list(parts).digest()
    }
}

impl Reading {
    /// For a file at the path `inside` a chart.
    pub fn in_chart(inside: &Path) -> Self {
        // A subchart lies in `charts/NAME`.
        let mut steps: Vec<&str> = inside.iter().map(|step| step.to_str().unwrap_or_default()).collect();
        while matches!(steps[..], ["charts", _, _, ..]) {
            steps.drain(..2);
        }
        match steps[..] {
            ["Chart.yaml" | "values.yaml"] => Self::Yaml,
            ["templates", _, ..] => Self::Template,
            _ => Self::Verbatim,
        }
    }

    fn in_tree(file: &SourceFile, chart_folders: &[&Path]) -> Self {
        if file.has_role(Role::File) {
            Self::Verbatim
        } else if file.has_role(Role::Env) {
            Self::Dotenv
        } else if file.roles == [Role::Chart].into() {
            let inside = chart_folders.iter().find_map(|folder| file.path.strip_prefix(folder).ok());
            inside.map_or(Self::Verbatim, Self::in_chart)
        } else {
            Self::Yaml
        }
    }
}

/// The files that the recording `loader` has read for a build. There is no `tree` if the walk has failed.
pub fn files_of_build(loader: &Loader, tree: Option<&Tree>) -> Files {
    let mut readings = HashMap::new();
    if let Some(tree) = tree {
        let configs = ListedConfigs::read(tree).unwrap_or_default();
        readings.extend(configs.manifest_paths().map(|path| (loader.in_working_tree(path), Reading::Yaml)));
        let paths = tree.files.all().iter().map(|file| &file.path);
        let charts: Vec<&Path> =
            paths.filter(|path| path.ends_with("Chart.yaml")).filter_map(|path| path.parent()).collect();
        for file in tree.files.all() {
            readings.insert(loader.in_working_tree(&file.path), Reading::in_tree(file, &charts));
        }
    }
    let reading_of = |path: &PathBuf| readings.get(path).copied().unwrap_or(Reading::Verbatim);
    loader.recorded().iter().map(|path| (path.clone(), reading_of(path))).collect()
}

/// The inputs that the real `files` of a chart stand for, and whether any of them may be encrypted.
pub fn files_of_chart(files: Vec<(PathBuf, Reading)>, loader: &Loader) -> Result<(Files, bool)> {
    let (mut inputs, mut has_encrypted_files) = (Files::new(), false);
    let mut reads_any_file = false;
    for (file, reading) in files {
        let bytes = loader.read(&file)?;
        // A subchart's archive is not searched, and its templates can read only its own files.
        reads_any_file |= reading == Reading::Template && memmem::find(&bytes, b"Files").is_some();
        has_encrypted_files |= chart::may_hold_encrypted(&bytes);
        inputs.extend(loader.ingredients(&file).into_iter().map(|file| (file, reading)));
    }
    for (file, reading) in inputs.iter_mut().filter(|_| !reads_any_file) {
        if *reading == Reading::Verbatim && file.extension().is_some_and(|extension| extension == "md") {
            *reading = Reading::NotAtAll;
        }
    }
    Ok((inputs, has_encrypted_files))
}
