//! Finds out whether a kustomize behaves as the small schema and batches assume, by having it build a small probe.
//!
//! A list of versions would turn both off at each release. kubectl has no `openapi info`, so only a build can tell.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::options::Kustomize;
use crate::base::parallel::OnceMap;
use crate::kustomize::order;
use crate::process::Supervisor;
use crate::yaml;

/// A kustomize has one schema built in, and refuses the name of any other. Those before 5.0 refuse `sortOptions`, and
/// some of them would also take a kind's scope from the small schema, which has none.
const SCHEMA_PROBE: &str = "resources: []\nopenapi: {version: v1.21.2}\nsortOptions: {order: legacy}\n";

/// Probes each program once for each question.
#[derive(Default)]
pub struct Abilities {
    schemas: OnceMap<PathBuf, bool>,
    orders: OnceMap<PathBuf, bool>,
}

impl Abilities {
    /// Whether its built-in schema has the name of the one that the small schema is made from.
    pub fn has_known_schema(&self, kustomize: &Kustomize, supervisor: &Supervisor) -> bool {
        let probe = || build(&[("kustomization.yaml", SCHEMA_PROBE)], kustomize, supervisor).is_some();
        self.schemas.get_or_init(kustomize.program.clone(), probe)
    }

    /// Whether a probe has already shown that it has another.
    pub fn lacks_known_schema(&self, kustomize: &Kustomize) -> bool {
        self.schemas.get(&kustomize.program) == Some(false)
    }

    /// Whether it sorts resources by default as [`order::sorted`] does.
    pub fn has_known_order(&self, kustomize: &Kustomize, supervisor: &Supervisor) -> bool {
        let probe = || {
            let files = [("kustomization.yaml", "resources: [all.yaml]"), ("all.yaml", &order::sample())];
            let output = build(&files, kustomize, supervisor)?;
            Some(order::sorted(&output, &yaml::parse(&output).ok()?)?.expose() == output.as_bytes())
        };
        self.orders.get_or_init(kustomize.program.clone(), || probe() == Some(true))
    }
}

/// What kustomize prints for a folder with these `files`, if it succeeds.
fn build(files: &[(&str, &str)], kustomize: &Kustomize, supervisor: &Supervisor) -> Option<String> {
    let folder = supervisor.temp_folder().ok()?;
    for (name, text) in files {
        folder.write(&Path::new("probe").join(name), text.as_bytes()).ok()?;
    }
    // This ends at once and waits on no pipe, so it is spared the cost of a tether.
    let mut command = Command::new(&kustomize.program);
    command.arg(kustomize.subcommand).arg(folder.path().join("probe")).env("GOGC", "off");
    let output = supervisor.output(&mut command, &[]).ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(output.stdout.expose()).into_owned())
}
