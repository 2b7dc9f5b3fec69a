//! Makes each chart's archive once, as source-controller would. No archive made here holds plaintext.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::origin::{DEFAULT_VALUES, Origin, Recipe};
use super::values::parse_values;
use super::version;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::loader::Loader;
use crate::base::parallel::OnceMap;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::sources::Sources;
use crate::cluster::flux::sources::artifact::Artifact;
use crate::cluster::flux::sources::locator::not_fetched;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::inputs::files_of_chart;
use crate::cluster::{Files, Reading, Run};
use crate::helm::chart::{self, ChartFile};
use crate::helm::dependencies::{Assembler, Finder, Ingredients, Source};
use crate::helm::program::Helm;
use crate::helm::pull::{self, Fixes, Puller, Repository};
use crate::helm::template::Chart;
use crate::helm::values;
use crate::sops::EncryptedFile;
use crate::yaml::{self, Layout, Node};

/// What messages call a chart that has been pulled.
const PULLED: &str = "chart";
const PULL_FIXES: Fixes = Fixes {
    when_pull_fails: "check the address, the version and the `secretRef`, which `--supply FILE` can give; \
                      to render without the network, name a copy with `--source NAMESPACE/NAME=DIR`",
    when_redacted: "render with keys, or name a copy of the chart with `--source NAMESPACE/NAME=DIR`",
};

pub struct Charts<'a> {
    pub sources: Arc<Sources<'a>>,
    run: Run<'a>,
    puller: Puller<'a>,
    inputs: OnceMap<Recipe, Result<Arc<ChartInputs>>>,
    made: OnceMap<Recipe, Result<Arc<Chart>>>,
    mentions: OnceMap<(Recipe, Vec<String>), Result<bool>>,
}

/// What it takes to get a chart, apart from its recipe.
#[derive(Clone, Copy)]
pub struct ChartAccess<'a> {
    pub helm: Helm<'a>,
    /// These hold the logins.
    pub objects: &'a Objects,
    /// Gives the repository for the address of a dependency.
    pub repository_at: &'a dyn Fn(&str) -> Repository,
}

/// The files on this machine that a chart is made from.
#[derive(Default)]
pub struct ChartInputs {
    pub files: Files,
    pub has_encrypted_files: bool,
    /// `None` unless the chart is a folder.
    ingredients: Option<Ingredients>,
}

impl<'a> Charts<'a> {
    pub fn new(sources: Arc<Sources<'a>>, run: Run<'a>) -> Self {
        let puller = Puller::new(run.environment, PULL_FIXES);
        let (inputs, made, mentions) = Default::default();
        Self { sources, run, puller, inputs, made, mentions }
    }

    pub fn inputs(&self, recipe: &Recipe) -> Result<Arc<ChartInputs>> {
        self.inputs.get_or_init(recipe.clone(), || self.find_inputs(recipe).map(Arc::new))
    }

    pub fn get(&self, recipe: &Recipe, access: ChartAccess<'_>) -> Result<Arc<Chart>> {
        self.made.get_or_init(recipe.clone(), || self.make(recipe, access).map(Arc::new))
    }

    /// Whether any file of the chart or of its dependencies holds one of `words`. This runs no Helm for a local chart.
    pub fn mentions(&self, recipe: &Recipe, words: &[&str], access: ChartAccess<'_>) -> Result<bool> {
        let holds_word =
            |bytes: &[u8]| words.iter().any(|word| memmem::find(bytes, word.as_bytes()).is_some());
        let search = |bytes: &[u8]| match chart::unpack("", bytes) {
            Ok(files) => files.iter().any(|file| holds_word(file.content.expose())),
            Err(_) => holds_word(bytes),
        };
        self.mentions.get_or_init(
            (recipe.clone(), words.iter().map(|word| (*word).to_owned()).collect()),
            || {
                let inputs = self.inputs(recipe)?;
                let (Some(ingredients), []) = (&inputs.ingredients, &recipe.values_files[..]) else {
                    return Ok(search(&self.get(recipe, access)?.archive));
                };
                let mut is_found = false;
                self.assembler(access).for_each_file(ingredients, |_, bytes| {
                    is_found |= search(bytes);
                    Ok(())
                })?;
                Ok(is_found)
            },
        )
    }

    fn assembler<'m>(&'m self, ChartAccess { helm, repository_at, .. }: ChartAccess<'m>) -> Assembler<'m> {
        Assembler { loader: self.run.loader, helm, puller: &self.puller, repository_at }
    }

    fn find_inputs(&self, recipe: &Recipe) -> Result<ChartInputs> {
        let Origin::Local(location, path) = &recipe.origin else { return Ok(ChartInputs::default()) };
        let (artifact, loader) = (self.sources.artifact(location)?, self.run.loader);
        let (chart, mut inputs) = (artifact.join(path), ChartInputs::default());
        let mut files = Vec::new();
        if artifact.has_file(&chart) {
            files.push((chart, Reading::Verbatim));
        } else {
            let ingredients = Finder { source: &*artifact, loader }.ingredients(&chart, path)?;
            files.extend(
                ingredients.files.iter().map(|(file, inside)| (file.clone(), Reading::in_chart(inside))),
            );
            inputs.ingredients = Some(ingredients);
        }
        let in_source = recipe.values_files.iter().filter(|_| !recipe.are_values_in_chart);
        let values_files = in_source.map(|path| artifact.join(path));
        files.extend(values_files.filter(|path| artifact.has_file(path)).map(|path| (path, Reading::Yaml)));
        (inputs.files, inputs.has_encrypted_files) = files_of_chart(files, loader)?;
        Ok(inputs)
    }

    fn make(&self, recipe: &Recipe, access: ChartAccess<'_>) -> Result<Chart> {
        let loader = self.run.loader;
        let (name, archive) = match &recipe.origin {
            Origin::Local(location, path) => {
                let artifact = &self.sources.artifact(location)?;
                let name = loader.name(&artifact.join(path));
                let archive = match &self.inputs(recipe)?.ingredients {
                    Some(ingredients) => self.assembler(access).archive(ingredients, &name)?,
                    None => loader.read(&artifact.join(path))?,
                };
                let read = |path: &str, files: &[ChartFile]| {
                    if recipe.are_values_in_chart {
                        return Ok(read_in_chart(path, files));
                    }
                    let path = artifact.join(path);
                    artifact.has_file(&path).then(|| loader.read(&path)).transpose()
                };
                let archive = with_values_files(archive, &name, recipe, read)?;
                match recipe.adds_revision.then(|| self.sources.revision(location)).flatten() {
                    Some(commit) => {
                        (name.clone(), version::with_revision(&archive, &name, Some(&commit), None)?)
                    }
                    None => (name, archive),
                }
            }
            Origin::Repository(remote) => {
                let archive = self.puller.pull(remote, access.helm)?.to_vec();
                let read = |path: &str, files: &[ChartFile]| Ok(read_in_chart(path, files));
                (PULLED.to_owned(), with_values_files(archive, PULLED, recipe, read)?)
            }
            Origin::Layer(source, remote) => {
                let fetched = self
                    .sources
                    .fetch(remote, access.objects)
                    .map_err(|faults| not_fetched(source, faults))?;
                let (archive, digest) =
                    (pull::read_layer(&fetched.folder)?, recipe.adds_revision.then_some(&*fetched.revision));
                (PULLED.to_owned(), version::with_revision(&archive, PULLED, digest, fetched.tag.as_deref())?)
            }
        };
        let may_be_encrypted =
            matches!(recipe.origin, Origin::Local(..)) && chart::may_hold_encrypted(&archive);
        Chart::new(name, archive, may_be_encrypted, access.helm.supervisor)
    }
}

impl Source for Artifact {
    fn has_file(&self, path: &Path) -> bool {
        self.has_file(path)
    }

    fn files_below(&self, folder: &Path, loader: &Loader) -> Result<Vec<(PathBuf, PathBuf)>> {
        let inside = |file: &PathBuf| file.strip_prefix(folder).unwrap_or(file).to_owned();
        Ok(self.files_below(folder, loader)?.iter().map(|file| (file.clone(), inside(file))).collect())
    }
}

fn read_in_chart(path: &str, files: &[ChartFile]) -> Option<Vec<u8>> {
    let file = files.iter().find(|file| file.path == files::clean(Path::new(path)))?;
    Some(file.content.expose().to_vec())
}

/// Replaces the chart's default values with the recipe's files, merged. `read` finds one of those.
fn with_values_files(
    archive: Vec<u8>,
    name: &str,
    recipe: &Recipe,
    read: impl Fn(&str, &[ChartFile]) -> Result<Option<Vec<u8>>>,
) -> Result<Vec<u8>> {
    if recipe.values_files.is_empty() {
        return Ok(archive);
    }
    let (mut files, mut merged) = (chart::unpack(name, &archive)?, Node::empty_map());
    for path in &recipe.values_files {
        let source = wording("the values file {}", [named(path)]);
        match read(path, &files)? {
            Some(bytes) if EncryptedFile::parse(path, &bytes)?.is_some() => {
                return fault::error(wording(
                    "{} is encrypted, and Flux does not decrypt it",
                    [source.clone()],
                ))
                .fix("put it in a `secretGenerator`, and name that Secret under `valuesFrom`")
                .refuse();
            }
            Some(bytes) => values::merge(&mut merged, &parse_values(&files::text(&bytes)?, &source)?),
            None if recipe.ignore_missing_values_files => {}
            None => {
                return fault::error(wording("{} does not exist", [source.clone()]))
                    .fix("write it from the source's top folder, or from the chart's if it is in a HelmRepository")
                    .refuse();
            }
        }
    }
    files.retain(|file| file.path != Path::new(DEFAULT_VALUES));
    let content = yaml::emit(&merged, Layout::Kustomize).into_bytes();
    files.push(ChartFile { path: DEFAULT_VALUES.into(), name: format!("{name}/{DEFAULT_VALUES}"), content });
    Ok(chart::pack(name, &files)?.expose().to_vec())
}
