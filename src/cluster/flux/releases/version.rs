//! Adds a source's revision to a chart's version, so that Helm sees a new chart whenever the source has changed.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::base::wording::{named, wording};
use crate::base::{files, versions};
use crate::cluster::flux::fault;
use crate::helm::chart;
use crate::yaml::{self, Layout, Node, Options};

/// Flux keeps this much of a commit or digest, since a label often holds the version.
const REVISION_DIGITS: usize = 12;

/// The `archive` of the chart `name`, with `revision` as its version's metadata. `tag` is what it was pulled by.
pub fn with_revision(
    archive: &[u8],
    name: &str,
    revision: Option<&str>,
    tag: Option<&str>,
) -> Result<Vec<u8>> {
    let mut files = chart::unpack(name, archive)?;
    // Helm names the fault of a chart that lacks this file.
    if let Some(file) = files.iter_mut().find(|file| file.path == Path::new("Chart.yaml")) {
        let documents = yaml::parse_with(&files::text(file.content.expose())?, Options::AS_GO_READS);
        let mut metadata = documents
            .map_err(|faults| faults.in_file(&file.name))?
            .into_iter()
            .next()
            .unwrap_or_else(Node::null);
        let version = metadata.text_at(&["version"]).unwrap_or_default();
        check_tag(tag.unwrap_or_default(), version)?;
        let Some(revision) = revision else { return Ok(archive.to_vec()) };
        let without_metadata = version.split('+').next().unwrap_or_default();
        let version = format!("{without_metadata}+{revision:.REVISION_DIGITS$}");
        metadata.set("version", Node::string(version));
        file.content = yaml::emit(&metadata, Layout::Kustomize).into_bytes();
    }
    Ok(chart::pack(name, &files)?.expose().to_vec())
}

fn check_tag(tag: &str, version: &str) -> Result<()> {
    match (versions::parse(&tag.replace('_', "+")), versions::parse(version)) {
        (Some(tagged), Some(own)) if tagged.cmp_precedence(&own).is_ne() => {
            let cause = "the chart under the tag {} has the version {}, and Flux refuses such a mismatch";
            fault::error(wording(cause, [named(tag), named(version)]))
                .fix("name the chart by its digest")
                .refuse()
        }
        _ => Ok(()),
    }
}
