//! Follows a HelmRelease's references to where its chart is.

use std::path::Path;

use super::logins::Logins;
use super::release::{ChartSpec, HelmChart, Release};
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};
use crate::cluster::Name;
use crate::cluster::flux::fault;
use crate::cluster::flux::reconcile::hierarchy::Hierarchy;
use crate::cluster::flux::sources::{Location, Sources};
use crate::cluster::flux::spec::kustomization::DataKind;
use crate::cluster::flux::spec::objects::{self, Objects};
use crate::cluster::flux::spec::reference::Reference;
use crate::helm::pull::{Login, Remote, Repository};
use crate::kustomize::tree::without_credentials;
use crate::yaml::{self, Digest, Node};

pub const DEFAULT_VALUES: &str = "values.yaml";
const HELM_CHART: &str = "HelmChart";
const HELM_REPOSITORY: &str = "HelmRepository";
const OCI_REPOSITORY: &str = "OCIRepository";

/// All that a chart's archive is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub origin: Origin,
    /// The files that replace the chart's values.yaml.
    pub values_files: Vec<String>,
    /// Whether their paths start at the chart's top, as in a repository of charts, and not at the source's.
    pub are_values_in_chart: bool,
    pub ignore_missing_values_files: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A folder or an archive, by its path in a source on this machine.
    Local(Location, String),
    Remote(Remote),
    /// The chart is in this source, which is not on this machine.
    Elsewhere(Reference),
}

impl Recipe {
    /// Stands for all that the recipe says. It leaves out where a local source is, since the chart's files tell that.
    pub fn digest(&self) -> Digest {
        let Self { origin, values_files, are_values_in_chart, ignore_missing_values_files } = self;
        let origin: &[&str] = match origin {
            Origin::Local(_, path) => &[path],
            Origin::Remote(Remote { repository, chart, version }) => &[&repository.address, chart, version],
            Origin::Elsewhere(_) => &[],
        };
        let values_files = Node::list(values_files.iter().map(|path| Node::string(&**path)));
        let others =
            [values_files, Node::string(format!("{are_values_in_chart} {ignore_missing_values_files}"))];
        Node::list(origin.iter().map(|text| Node::string(*text)).chain(others)).digest()
    }
}

/// The objects that lead to the chart of `release`. Each is known only once the one before it is in `objects`.
pub fn needs(release: &Release<'_>, objects: &Objects) -> Vec<Reference> {
    let mut needs =
        Vec::from_iter(release.spec.chart_ref.as_ref().map(|written| written.resolve(&release.name)));
    if let Ok((source, _)) = source_of(release, objects) {
        needs.extend(objects.get(&source).and_then(|object| login_of(object)));
        needs.push(source);
    }
    needs
}

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub hierarchy: &'a Hierarchy,
    pub sources: &'a Sources<'a>,
    /// `None` unless this is a change under review.
    pub trusted_logins: Option<&'a Logins>,
    pub warnings: &'a Warnings,
}

impl Lookup<'_> {
    pub fn recipe(&self, release: &Release<'_>) -> Result<Recipe> {
        let (source, spec) = source_of(release, &self.hierarchy.objects)?;
        let location = self.hierarchy.locate(&source, self.sources);
        let is_repository = is_pulled_from(&source);
        let origin = match location {
            location if is_repository => match self.copy_in(location, &spec)? {
                Some(copy) => copy,
                None => Origin::Remote(self.remote(&source, &spec)?),
            },
            Some(location) => Origin::Local(location, spec.chart),
            None => Origin::Elsewhere(source),
        };
        let ChartSpec { mut values_files, ignore_missing_values_files, .. } = spec;
        // Flux takes a list of just the default file for no list at all.
        if matches!(&values_files[..], [only] if files::clean(Path::new(only)) == Path::new(DEFAULT_VALUES)) {
            values_files.clear();
        }
        Ok(Recipe { origin, values_files, are_values_in_chart: is_repository, ignore_missing_values_files })
    }

    /// The repository of a chart's dependency. As in Flux, a HelmRepository with that address lends its login.
    pub fn repository_at(&self, address: &str, release: &Name) -> Repository {
        let address = address.trim_end_matches('/');
        let objects = self.hierarchy.objects.all().filter(|object| {
            let reference = Reference::to(object);
            reference.kind == HELM_REPOSITORY && reference.name.namespace == release.namespace
        });
        let same = objects.filter(|object| address_of(object) == address);
        match same.min_by_key(|object| Name::of(object).name) {
            Some(object) => self.repository(object),
            None => Repository { address: address.to_owned(), ..Repository::default() },
        }
    }

    /// The chart, if `--source` has named a folder for its repository and that folder holds it.
    fn copy_in(&self, location: Option<Location>, spec: &ChartSpec) -> Result<Option<Origin>> {
        let Some(location) = location else { return Ok(None) };
        let artifact = self.sources.artifact(&location)?;
        let archive = format!("{}-{}.tgz", spec.chart, spec.version);
        let places = [(format!("{}/Chart.yaml", spec.chart), &spec.chart), (archive.clone(), &archive)];
        let found = places.into_iter().find(|(file, _)| artifact.has_file(&artifact.join(file)));
        Ok(found.map(|(_, path)| Origin::Local(location, path.clone())))
    }

    fn remote(&self, source: &Reference, spec: &ChartSpec) -> Result<Remote> {
        let objects = &self.hierarchy.objects;
        let object = objects.get(source).ok_or_else(|| objects.missing(source))?;
        let version = if source.kind == OCI_REPOSITORY {
            let field = |name| object.text_at(&["spec", "ref", name]).filter(|text| !text.is_empty());
            ["digest", "semver", "tag"].into_iter().find_map(field).unwrap_or("latest")
        } else if spec.version.is_empty() {
            "*"
        } else {
            &spec.version
        };
        Ok(Remote {
            repository: self.repository(object),
            chart: spec.chart.clone(),
            version: version.to_owned(),
        })
    }

    fn repository(&self, object: &Node) -> Repository {
        let is_set = |name| object.text_at(&["spec", name]) == Some("true");
        if self.trusted_logins.is_some_and(|trusted| !trusted.allow(object)) {
            let cause = "{} is asked without its login, since the base revision does not send that login to this address";
            let fix =
                "if the pull fails, merge the repository first, or give a copy of the chart with `--source`";
            self.warnings.add(fault::warning(wording(cause, [named(Reference::to(object))])).fix(fix));
            let address = without_credentials(address_of(object));
            return Repository { address, is_plain_http: is_set("insecure"), ..Repository::default() };
        }
        Repository {
            address: address_of(object).to_owned(),
            is_plain_http: is_set("insecure"),
            passes_credentials: is_set("passCredentials"),
            login: self.login(object).unwrap_or_default(),
        }
    }

    fn login(&self, repository: &Node) -> Option<Login> {
        let secret = self.hierarchy.objects.get(&login_of(repository)?)?;
        Some(Login::in_secret(&objects::data(secret).ok()?))
    }
}

/// The source that holds the chart, and which chart of it is meant.
fn source_of(release: &Release<'_>, objects: &Objects) -> Result<(Reference, ChartSpec)> {
    let (holder, chart) = match (&release.spec.chart, &release.spec.chart_ref) {
        (Some(chart), None) => (release.name.clone(), chart.clone()),
        (None, Some(written)) => {
            let reference = written.resolve(&release.name);
            if reference.kind != HELM_CHART {
                return Ok((reference, ChartSpec::default()));
            }
            let object = objects.get(&reference).ok_or_else(|| objects.missing(&reference))?;
            let chart: HelmChart = yaml::deserialize_lenient(object).map_err(|_| {
                fault::error(wording("{} has a faulty spec", [named(&reference)]))
                    .fix("check its fields' types")
            })?;
            (reference.name, chart)
        }
        _ => return fault::error("Flux needs either a chart or a chartRef").fix("set one of them").refuse(),
    };
    Ok((chart.spec.source_ref.resolve(&holder), chart.spec))
}

/// Whether Helm pulls charts from `source`. Any other source holds them as files.
fn is_pulled_from(source: &Reference) -> bool {
    [HELM_REPOSITORY, OCI_REPOSITORY].contains(&&*source.kind)
}

fn address_of(repository: &Node) -> &str {
    repository.text_at(&["spec", "url"]).unwrap_or_default().trim_end_matches('/')
}

fn login_of(source: &Node) -> Option<Reference> {
    let reference = Reference::to(source);
    let name = source.text_at(&["spec", "secretRef", "name"])?;
    is_pulled_from(&reference).then(|| DataKind::Secret.beside(&reference.name, name))
}
