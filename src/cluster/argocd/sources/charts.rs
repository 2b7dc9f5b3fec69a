//! Makes the archive of each chart once, and remembers what Helm has made of it. No archive made here holds plaintext.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use sha2::{Digest as _, Sha256};

use super::located::Located;
use crate::base::diagnostic::Result;
use crate::base::parallel::{OnceMap, lock};
use crate::base::secret::SecretString;
use crate::cluster::argocd::product::Reader;
use crate::cluster::inputs::files_of_chart;
use crate::cluster::{Files, Reading};
use crate::helm::chart;
use crate::helm::dependencies::{Assembler, Finder};
use crate::helm::template::Chart;
use crate::yaml::Digest;

/// The charts of one revision.
pub struct Charts<'a> {
    /// By their folders. A failure is not kept, since the login for a dependency may be found later.
    packed: OnceMap<PathBuf, Arc<Mutex<Option<Arc<Packed>>>>>,
    pub(super) releases: &'a Releases,
}

/// What Helm has printed, by a digest of all that it was given.
///
/// Two revisions share these. So an unchanged release is rendered once, and a random value in it is no change.
#[derive(Default)]
pub struct Releases(Mutex<HashMap<Digest, SecretString>>);

pub struct Packed {
    pub chart: Chart,
    /// SHA-256 over the archive.
    pub digest: Digest,
    files: Files,
}

impl<'a> Charts<'a> {
    pub fn new(releases: &'a Releases) -> Self {
        Self { packed: OnceMap::default(), releases }
    }

    pub(super) fn get(&self, located: &Located<'_>, reader: &mut Reader<'_>) -> Result<Arc<Packed>> {
        let slot = self.packed.get_or_init(located.folder.clone(), Arc::default);
        let mut slot = lock(&slot);
        let packed = match &*slot {
            Some(packed) => packed,
            None => slot.insert(Arc::new(pack(located, reader)?)),
        };
        reader.record.inputs.files.extend(packed.files.clone());
        Ok(Arc::clone(packed))
    }
}

impl Releases {
    pub(super) fn get_or_render(
        &self,
        inputs: Digest,
        render: impl FnOnce() -> Result<SecretString>,
    ) -> Result<SecretString> {
        if let Some(output) = lock(&self.0).get(&inputs) {
            return Ok(output.clone());
        }
        let output = render()?;
        lock(&self.0).insert(inputs, output.clone());
        Ok(output)
    }
}

fn pack(
    Located { source, checkout, folder, .. }: &Located<'_>,
    Reader { locator, loader, .. }: &Reader<'_>,
) -> Result<Packed> {
    let (name, archive, files) = match &checkout.archive {
        Some(archive) => (source.chart.clone(), archive.to_vec(), Files::new()),
        None => {
            let name = loader.name(folder);
            let ingredients = Finder { source: &**checkout, loader }.ingredients(folder, &source.path)?;
            let readings =
                ingredients.files.iter().map(|(file, inside)| (file.clone(), Reading::in_chart(inside)));
            let (files, _) = files_of_chart(readings.collect(), loader)?;
            let passes_credentials = source.helm.as_ref().is_some_and(|helm| helm.pass_credentials);
            let repository_at = &|address: &str| locator.chart_repository(address, passes_credentials);
            let assembler = Assembler {
                loader,
                helm: locator.job.helm(),
                puller: &locator.repositories.puller,
                repository_at,
            };
            (name.clone(), assembler.archive(&ingredients, &name)?, files)
        }
    };
    let (digest, may_be_encrypted) = (Sha256::digest(&archive).into(), chart::may_hold_encrypted(&archive));
    Ok(Packed {
        chart: Chart::new(name, archive, may_be_encrypted, locator.job.run.supervisor)?,
        digest,
        files,
    })
}
