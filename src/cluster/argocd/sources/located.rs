//! Finds the folder of one source, and applies the override files in it.

use std::path::PathBuf;
use std::sync::Arc;

use super::variables::Variables;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::repositories::checkout::Checkout;
use crate::cluster::argocd::spec::application::Application;
use crate::cluster::argocd::spec::source::Source;
use crate::helm::values;

pub struct Located<'a> {
    pub application: &'a Application,
    /// This includes what the override files say.
    pub source: Source,
    pub checkout: Arc<Checkout>,
    /// The real path of the source's folder.
    pub folder: PathBuf,
    pub variables: Variables,
}

impl<'a> Located<'a> {
    pub fn find(application: &'a Application, source: &Source, reader: &mut Reader<'_>) -> Result<Self> {
        reader.record.paths.extend([source.path.clone(), source.chart.clone()]);
        source.check_has_one_type()?;
        let checkout = reader.note_checkout(&source.repo_url, reader.locator.of_source(source))?;
        let folder = find_folder(source, &checkout, reader)?;
        let variables = Variables::new(application, source, checkout.revision.as_deref());
        let mut source = source.clone();
        for name in
            [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", application.instance_name)]
        {
            let path = checkout.join(&folder, &name)?;
            if checkout.has(&path) && !path.is_dir() {
                let text = reader.read_yaml(&checkout, &path)?;
                source = with_override(&source, text.expose())
                    .map_err(|faults| faults.in_file(&reader.loader.name(&path)))?;
            }
        }
        Ok(Self { application, source, checkout, folder, variables })
    }
}

fn find_folder(source: &Source, checkout: &Checkout, reader: &mut Reader<'_>) -> Result<PathBuf> {
    // Argo CD ignores the path of a chart that it has pulled.
    let path = if source.chart.is_empty() || source.is_oci_artifact() { &*source.path } else { "" };
    if path.starts_with('/') {
        return fault::error(wording("the path {} is absolute", [named(path)]))
            .fix("leave out the first `/`")
            .refuse();
    }
    let (folder, loader) = (checkout.join(&checkout.root, path)?, &reader.loader);
    reader.record.inputs.own_folder.get_or_insert_with(|| loader.in_working_tree(&folder));
    if checkout.has(&folder) && folder.is_dir() {
        return checkout.resolve(&folder, loader);
    }
    let fix = match &checkout.fetched {
        Some(_) => "write it from the repository's top folder, and check `targetRevision`".to_owned(),
        None => format!(
            "write it from the repository's top folder, which is `{}` here, and check that git does not ignore it",
            loader.name(&checkout.root)
        ),
    };
    let missing =
        fault::error(wording("the path {} is not a folder of its repository", [named(path)])).fix(fix);
    loader.not_in_git(&folder).unwrap_or(missing).refuse()
}

fn with_override(source: &Source, bytes: &[u8]) -> Result<Source> {
    let malformed = || {
        fault::error("this is not a YAML map").fix("give it a source's fields, such as `kustomize` or `helm`")
    };
    let source = source.with_override(&values::parse(&files::text(bytes)?).ok_or_else(malformed)?)?;
    source.check_has_one_type()?;
    Ok(source)
}
