//! Tells whether a kustomize is one of the versions that get the small schema and batches.

use std::path::PathBuf;

use super::options::Kustomize;
use crate::base::parallel::OnceMap;
use crate::process::Supervisor;

/// On each of these, the tests compare the output with the small schema and without it, and in a batch and alone.
/// kubectl 1.34 has the first.
const TESTED_VERSIONS: [&str; 2] = ["v5.7.1", "v5.8.1"];

/// Asks each program for its version once.
#[derive(Default)]
pub struct Versions(OnceMap<PathBuf, bool>);

impl Versions {
    pub fn is_tested(&self, kustomize: &Kustomize, supervisor: &Supervisor) -> bool {
        self.0.get_or_init(kustomize.program.clone(), || {
            kustomize.version(supervisor).is_some_and(|version| TESTED_VERSIONS.contains(&&*version))
        })
    }
}
