//! Renders the sources of Applications, as Argo CD's repo-server does.
//!
//! Each source is [`located`] first. Its [`source_type`] then decides whether it goes to [`kustomize`] or to [`helm`], or
//! is read as a plain [`directory`].

pub mod directory;

mod charts;
mod edits;
mod helm;
mod kustomize;
mod located;
mod manifest_file;
mod source_type;
mod value_files;
mod values;
mod variables;

pub use charts::{Charts, Releases};
pub use source_type::SourceType;

use self::kustomize::Build;
use self::located::Located;
use super::product::{Product, Reader};
use super::repositories::locator::Locator;
use super::spec::application::Application;
use super::spec::definition::Definition;
use super::spec::source::Source;
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel;
use crate::cluster::Run;
use crate::krm::resources_in;
use crate::yaml::{self, Integers, Node};

/// Whether a render may stand in for a later one with the same inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Allowed,
    /// Only a new render shows which values a chart makes up.
    Never,
}

/// One source of an Application.
enum Stage {
    Rendered(Vec<Node>),
    /// Builds go to the renderer together, so that it can save runs of kustomize.
    AwaitsKustomize(Box<Build>),
}

/// The product of each Application, in the same order.
pub fn render_all(
    applications: &[(&Definition, Locator<'_>)],
    charts: &Charts<'_>,
    reuse: Reuse,
    run: Run<'_>,
) -> Vec<Product> {
    let started = parallel::map(applications, parallel::cores(), |(definition, locator)| {
        let mut reader = Reader::new(definition, *locator);
        (start_all(definition, charts, reuse, &mut reader), reader)
    });
    let builds = started.iter().flat_map(|(stages, _)| stages).flatten().filter_map(|stage| match stage {
        Stage::AwaitsKustomize(build) => Some(&**build),
        Stage::Rendered(_) => None,
    });
    let mut renders = kustomize::run_all(&builds.collect::<Vec<_>>(), reuse, run).into_iter();
    let finish = |(stages, mut reader): (Result<Vec<Stage>>, Reader<'_>)| {
        let (mut objects, mut faults) = (Vec::new(), Report::default());
        for stage in faults.collect(stages).unwrap_or_default() {
            let rendered = match stage {
                Stage::Rendered(objects) => Some(objects),
                Stage::AwaitsKustomize(build) => {
                    renders.next().and_then(|rendered| faults.collect(build.finish(rendered, &mut reader)))
                }
            };
            objects.extend(rendered.unwrap_or_default());
        }
        reader.finish(faults.or_ok(objects))
    };
    started.into_iter().map(finish).collect()
}

fn start_all(
    definition: &Definition,
    charts: &Charts<'_>,
    reuse: Reuse,
    reader: &mut Reader<'_>,
) -> Result<Vec<Stage>> {
    let application = Application::read(definition, &reader.locator.installation.namespace)?;
    let (mut stages, mut faults) = (Vec::new(), Report::default());
    for source in application.sources.iter().filter(|source| !source.renders_nothing()) {
        stages.extend(faults.collect(start(&application, source, charts, reuse, reader)));
    }
    faults.or_ok(stages)
}

fn start(
    application: &Application,
    source: &Source,
    charts: &Charts<'_>,
    reuse: Reuse,
    reader: &mut Reader<'_>,
) -> Result<Stage> {
    let located = Located::find(application, source, reader)?;
    Ok(match SourceType::of(&located, &reader.loader)? {
        SourceType::Kustomize => Stage::AwaitsKustomize(Box::new(Build::prepare(&located, reader)?)),
        SourceType::Helm => Stage::Rendered(helm::render(&located, charts, reuse, reader)?),
        SourceType::Directory => Stage::Rendered(read_directory(&located, reader)?),
    })
}

fn read_directory(
    Located { source, checkout, folder, .. }: &Located<'_>,
    reader: &mut Reader<'_>,
) -> Result<Vec<Node>> {
    let paths =
        directory::files(checkout, folder, &source.directory.clone().unwrap_or_default(), &reader.loader)?;
    let mut manifests = directory::manifests(checkout, &paths, &reader.loader, reader.opener())?;
    reader.record.inputs.uses_a_secret |= manifests.has_opened_a_file;
    manifests.documents.iter_mut().try_for_each(|document| yaml::through_json(document, Integers::Exact))?;
    Ok(manifests.documents.iter().flat_map(resources_in).cloned().collect())
}
