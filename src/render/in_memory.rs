//! Runs kustomize on resources that are in no file, such as Helm's output.

use super::options::Kustomize;
use super::run::cannot_run;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::base::secret::SecretBytes;
use crate::process::{Pipes, Supervisor, make_pipe};
use crate::yaml::{self, Layout, Node};

const RESOURCES: &str = "resources.yaml";

pub fn transform(
    resources: SecretBytes,
    mut kustomization: Node,
    environment: &Environment,
    supervisor: &Supervisor,
) -> Result<SecretBytes> {
    kustomization.set("resources", Node::list([Node::string(RESOURCES)]));
    let kustomization = yaml::emit(&kustomization, Layout::Kustomize).into_bytes();
    let folder = supervisor.temp_folder()?;
    let pipes = Pipes::start(&folder)?;
    for (name, content) in [("kustomization.yaml", kustomization), (RESOURCES, resources)] {
        let path = folder.path().join(name);
        folder.change(|| make_pipe(&path))?;
        pipes.serve(path, content);
    }

    let kustomize = Kustomize::find(environment)?;
    let mut command = supervisor.command(&kustomize.program).map_err(cannot_run)?;
    command.arg(kustomize.subcommand).arg(folder.path());
    let output = supervisor.output(&mut command, &[]).map_err(cannot_run)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(output.stderr.expose().trim_ascii_end())
        .replace(&*folder.path().to_string_lossy(), "$TMPDIR");
    Diagnostic::error(Code::Program, format!("kustomize failed ({}):\n{said}", output.status))
        .fix("correct what it names")
        .refuse()
}
