//! Starts git. Every call goes through here, so that git always works on the folder that it is asked about.
//!
//! git keeps the rest of the user's environment. A fetch needs the credentials, proxies, `GIT_SSH_COMMAND` and
//! `GIT_CONFIG_*` in it, and may ask for a password on the terminal, as it does under kustomize. The locale stays
//! too, because git's messages are only shown, and never parsed.

use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

/// The variables that tie git to one repository. A hook inherits some of them, and under those a fetch into a
/// temporary folder would write into the user's own repository.
const REPOSITORY_VARIABLES: [&str; 15] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Runs git in `folder`, and fails if it cannot be started. The inner result holds git's output, or else its message.
pub fn run(
    folder: &Path,
    arguments: &[&str],
    input: &[u8],
    supervisor: &Supervisor,
) -> Result<Result<SecretBytes, String>> {
    let output = supervisor.command("git").and_then(|mut git| {
        for name in REPOSITORY_VARIABLES {
            git.env_remove(name);
        }
        // In a partial clone, git would fetch what is missing and store it.
        git.env("GIT_NO_LAZY_FETCH", "1");
        supervisor.output(git.current_dir(folder).args(arguments), input)
    });
    match output {
        Ok(output) if output.status.success() => Ok(Ok(output.stdout)),
        Ok(output) => Ok(Err(String::from_utf8_lossy(output.stderr.expose()).trim().to_owned())),
        Err(error) => {
            Diagnostic::error(Code::System, format!("git cannot be run: {error}")).fix("install git").refuse()
        }
    }
}
