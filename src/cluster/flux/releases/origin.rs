//! Follows a HelmRelease's references to where its chart is.

use std::path::Path;

use super::release::{ChartSpec, HelmChart, Release};
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::sources::location::Location;
use crate::cluster::flux::sources::locator::{Absence, Locator};
use crate::cluster::flux::sources::remote::{address_in, login_in, login_secret};
use crate::cluster::flux::spec::fields;
use crate::cluster::flux::spec::installation::Installation;
use crate::cluster::flux::spec::kinds::{
    EXTERNAL_ARTIFACT, GIT_REPOSITORY, HELM_CHART, HELM_REPOSITORY, OCI_REPOSITORY,
};
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::flux::spec::reference::Need;
use crate::cluster::remotes::RemoteSource;
use crate::cluster::{Name, Reference};
use crate::helm::pull::{Remote, Repository};
use crate::kustomize::tree::without_credentials;
use crate::oci::Form;
use crate::yaml::{self, Digest, Node};

pub const DEFAULT_VALUES: &str = "values.yaml";

/// All that a chart's archive is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub origin: Origin,
    /// The files that replace the chart's values.yaml.
    pub values_files: Vec<String>,
    /// Whether their paths start at the chart's top, as in a repository of charts, and not at the source's.
    pub are_values_in_chart: bool,
    pub ignore_missing_values_files: bool,
    /// Whether Flux adds the source's commit or digest to the chart's version.
    pub adds_revision: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A folder or an archive, by its path in a source on this machine.
    Local(Location, String),
    /// A chart in a HelmRepository.
    Repository(Remote),
    /// The layer of this OCIRepository.
    Layer(Reference, RemoteSource),
}

/// Why there is no recipe.
pub enum Obstacle {
    /// The chart is in this source, which is not on this machine.
    Elsewhere(Box<Reference>, Report),
    Faults(Report),
}

impl<T: Into<Report>> From<T> for Obstacle {
    fn from(faults: T) -> Self {
        Self::Faults(faults.into())
    }
}

impl Obstacle {
    pub fn into_faults(self) -> Report {
        let (Self::Elsewhere(_, faults) | Self::Faults(faults)) = self;
        faults
    }
}

impl Recipe {
    /// Stands for all that the recipe says. It leaves out where the user's own folders are, since the chart's files tell that.
    pub fn digest(&self) -> Digest {
        let Self { origin, values_files, are_values_in_chart, ignore_missing_values_files, adds_revision } =
            self;
        let origin = match origin {
            Origin::Local(location, path) => format!("{:?} {path}", location.digest()),
            Origin::Repository(Remote { repository, chart, version }) => {
                format!("{} {chart} {version}", repository.address)
            }
            Origin::Layer(_, RemoteSource::Oci { artifact, .. }) => format!("{artifact:?}"),
            Origin::Layer(_, other) => format!("{other:?}"),
        };
        let settings =
            (origin, values_files, are_values_in_chart, ignore_missing_values_files, adds_revision);
        Node::string(format!("{settings:?}")).digest()
    }
}

/// The objects that lead to the chart of `release`. Each is known only once the one before it is in `objects`.
pub fn needs(release: &Release<'_>, objects: &Objects) -> Vec<Need> {
    let mut needs = Vec::new();
    let chart = release.spec.chart_ref.as_ref().map(|written| written.resolve(&release.name));
    needs.extend(chart.filter(|chart| chart.kind == HELM_CHART).map(Need::required));
    if let Ok((source, _)) = source_of(release, objects) {
        let login = objects.get(&source).and_then(|object| login_secret(&source.name, object.get("spec")?));
        let is_pulled = is_pulled_from(&source);
        needs.extend(login.filter(|_| is_pulled).map(|reference| Need { reference, is_optional: true }));
        // The checkout may stand for any other source, and then that needs no object.
        needs.push(Need { reference: source, is_optional: !is_pulled });
    }
    needs
}

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub locator: &'a Locator<'a>,
    /// Whether `reconcileStrategy: Revision` counts.
    pub adds_commits: bool,
    pub warnings: &'a Warnings,
}

impl Lookup<'_> {
    /// If the chart is a folder of a remote source, this fetches that source.
    pub fn recipe(&self, release: &Release<'_>) -> Result<Recipe, Obstacle> {
        let (source, spec) = source_of(release, self.locator.objects)?;
        let is_repository = is_pulled_from(&source);
        let origin = if is_repository {
            match self.copy_in(self.locator.locate(&source).location.ok(), &spec)? {
                Some(copy) => copy,
                None => self.pulled(&source, &spec)?,
            }
        } else {
            let location = self.fetched(&source)?;
            let path = if source.kind == EXTERNAL_ARTIFACT && spec.chart.is_empty() {
                self.sole_chart(&location)?
            } else {
                spec.chart
            };
            Origin::Local(location, path)
        };
        let ChartSpec { mut values_files, ignore_missing_values_files, reconcile_strategy, .. } = spec;
        // Flux takes a list of just the default file for no list at all.
        if matches!(&values_files[..], [only] if files::clean(Path::new(only)) == Path::new(DEFAULT_VALUES)) {
            values_files.clear();
        }
        let adds_revision = match origin {
            Origin::Layer(..) => {
                Installation::of(&release.name.cluster, self.locator.objects).tracks_chart_digests()
            }
            _ => self.adds_commits && reconcile_strategy == "Revision" && source.kind == GIT_REPOSITORY,
        };
        Ok(Recipe {
            origin,
            values_files,
            are_values_in_chart: is_repository,
            ignore_missing_values_files,
            adds_revision,
        })
    }

    /// The repository of a chart's dependency. As in Flux, a HelmRepository with that address lends its login.
    pub fn repository_at(&self, address: &str, release: &Name) -> Repository {
        let address = address.trim_end_matches('/');
        let candidates = self.locator.objects.beside(HELM_REPOSITORY, release);
        let same = candidates
            .filter(|(_, object)| object.get("spec").is_some_and(|spec| address_in(spec) == address));
        match same.min_by_key(|(reference, _)| &reference.name.name) {
            Some((reference, object)) => self.repository(reference, object),
            None => Repository { address: address.to_owned(), ..Repository::default() },
        }
    }

    fn fetched(&self, source: &Reference) -> Result<Location, Obstacle> {
        loop {
            match self.locator.locate(source).location {
                Ok(location) => return Ok(location),
                // The next round of the loop learns how this has ended.
                Err(Absence::Unfetched(remote)) => {
                    drop(self.locator.sources.fetch(&remote, self.locator.objects))
                }
                Err(absence) => return Err(Obstacle::Elsewhere(Box::new(source.clone()), absence.faults())),
            }
        }
    }

    /// An artifact that is a chart holds one folder, as a chart's archive does.
    fn sole_chart(&self, location: &Location) -> Result<String> {
        let artifact = self.locator.sources.artifact(location)?;
        let folders = artifact.root.read_dir().into_iter().flatten().flatten();
        let mut charts = folders.filter(|folder| artifact.has_file(&folder.path().join("Chart.yaml")));
        Ok(charts.next().map(|folder| folder.file_name().to_string_lossy().into_owned()).unwrap_or_default())
    }

    /// The chart, if `--source` has named a folder for its repository and that folder holds it.
    fn copy_in(&self, location: Option<Location>, spec: &ChartSpec) -> Result<Option<Origin>> {
        let Some(location) = location else { return Ok(None) };
        let artifact = self.locator.sources.artifact(&location)?;
        let archive = format!("{}-{}.tgz", spec.chart, spec.version);
        let places = [(format!("{}/Chart.yaml", spec.chart), &spec.chart), (archive.clone(), &archive)];
        let found = places.into_iter().find(|(file, _)| artifact.has_file(&artifact.join(file)));
        Ok(found.map(|(_, path)| Origin::Local(location, path.clone())))
    }

    fn pulled(&self, source: &Reference, spec: &ChartSpec) -> Result<Origin> {
        let objects = self.locator.objects;
        let object = objects.get(source).ok_or_else(|| objects.missing(source))?;
        fields::check_object(object)?;
        if source.kind == OCI_REPOSITORY {
            let is_copied = object.text_at(&["spec", "layerSelector", "operation"]) == Some("copy");
            if !is_copied && object.text_at(&["spec", "ignore"]).is_some() {
                return fault::error(wording(
                    "{} has `ignore`, which unsops does not apply to a chart",
                    [named(source)],
                ))
                .fix("name a copy of the chart, without those files, with `--source NAMESPACE/NAME=DIR`")
                .refuse();
            }
            self.may_log_in(source, object);
            return Ok(Origin::Layer(
                source.clone(),
                self.locator.remote_artifact(source, object, Form::Archive),
            ));
        }
        let version = if spec.version.is_empty() { "*" } else { &spec.version }.to_owned();
        Ok(Origin::Repository(Remote {
            repository: self.repository(source, object),
            chart: spec.chart.clone(),
            version,
        }))
    }

    fn repository(&self, reference: &Reference, object: &Node) -> Repository {
        let spec = object.get("spec").unwrap_or(object);
        let is_set = |name| spec.text_at(&[name]) == Some("true");
        if !self.may_log_in(reference, object) {
            let address = without_credentials(address_in(spec));
            return Repository { address, is_plain_http: is_set("insecure"), ..Repository::default() };
        }
        Repository {
            address: address_in(spec).to_owned(),
            is_plain_http: is_set("insecure"),
            passes_credentials: is_set("passCredentials"),
            login: login_in(login_secret(&reference.name, spec).as_ref(), self.locator.objects),
        }
    }

    /// Warns if a change under review may not use the login of `source`, which is `object`.
    fn may_log_in(&self, source: &Reference, object: &Node) -> bool {
        let is_allowed = self.locator.sources.allows_login_of(object);
        if !is_allowed {
            let cause = "{} is asked without its login, since the base revision does not send that login to this address";
            let fix =
                "if the pull fails, merge the repository first, or give a copy of the chart with `--source`";
            self.warnings.add(fault::warning(wording(cause, [named(source)])).fix(fix));
        }
        is_allowed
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
            fields::check_object(object)?;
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

/// Whether charts are pulled from `source`. Any other source holds them as files.
fn is_pulled_from(source: &Reference) -> bool {
    [HELM_REPOSITORY, OCI_REPOSITORY].contains(&&*source.kind)
}
