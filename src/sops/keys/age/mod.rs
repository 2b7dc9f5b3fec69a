//! Unwraps age keys, with identities from the variables, files and key commands that sops uses.

mod identities;
mod prompt;
mod recipient;
mod ssh;

pub use recipient::is_recipient;

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use self::identities::{Identities, KeyFormat};
use self::prompt::Prompter;
use super::setting::{SEEMS_A_KEY, is_path};
use super::{Failure, KeySource, WrappedKey, cannot_run};
use crate::base::environment::Environment;
use crate::base::parallel::OnceMap;
use crate::base::secret::SecretBytes;
use crate::process::{Output, Supervisor};

const KEY_FILE_VARIABLES: [(&str, KeyFormat); 2] =
    [("SOPS_AGE_KEY_FILE", KeyFormat::Age), ("SOPS_AGE_SSH_PRIVATE_KEY_FILE", KeyFormat::Ssh)];
const KEY_COMMAND_VARIABLES: [(&str, KeyFormat); 2] =
    [("SOPS_AGE_SSH_PRIVATE_KEY_CMD", KeyFormat::Ssh), ("SOPS_AGE_KEY_CMD", KeyFormat::Age)];
/// The folder in HOME that sops uses when `XDG_CONFIG_HOME` is not set.
const DEFAULT_CONFIG_FOLDER: &str =
    if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

pub struct Age {
    environment: Environment,
    supervisor: Supervisor,
    prompter: Prompter,
    /// The identities from `SOPS_AGE_KEY` and from key files.
    stored: OnceLock<Identities>,
    /// The identities that the key commands printed, by recipient. A command is told the recipient, and may
    /// print a different identity for each one.
    from_commands: OnceMap<String, Arc<Identities>>,
}

impl KeySource for Age {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        let mut failures = Vec::new();
        if let Some(bytes) = self.stored().unwrap_key(key, &self.prompter, &mut failures) {
            return Ok(bytes);
        }
        let from_commands = self
            .from_commands
            .get_or_init(key.recipient(), || Arc::new(self.run_key_commands(&key.recipient())));
        if let Some(bytes) = from_commands.unwrap_key(key, &self.prompter, &mut failures) {
            return Ok(bytes);
        }
        failures.extend_from_slice(from_commands.searched_locations());
        failures.dedup();
        if failures.is_empty() {
            return Err("no identity matches".to_owned());
        }
        Err(failures.join("; "))
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        recipient::wrap(&key.recipient(), bytes.expose())
    }

    fn has_master_key(&self, key: &WrappedKey) -> bool {
        self.stored().has_identity_for(&key.recipient())
    }
}

impl Age {
    pub fn new(environment: &Environment, supervisor: &Supervisor) -> Self {
        Self {
            environment: environment.clone(),
            supervisor: supervisor.clone(),
            prompter: Prompter::new(supervisor),
            stored: OnceLock::new(),
            from_commands: OnceMap::default(),
        }
    }

    /// Lists the variables and files that were searched for identities, and what each one held.
    pub fn searched_locations(&self) -> String {
        self.stored().searched_locations().join(", ")
    }

    fn stored(&self) -> &Identities {
        self.stored.get_or_init(|| {
            let mut identities = Identities::default();
            add_from_variables(&mut identities, &self.environment);
            add_from_default_files(&mut identities, &self.environment);
            identities
        })
    }

    fn run_key_commands(&self, recipient: &str) -> Identities {
        let mut identities = Identities::default();
        for (name, format) in KEY_COMMAND_VARIABLES {
            let Some(command_line) = self.environment.var(name) else { continue };
            match self.run_key_command(command_line, format, recipient) {
                Ok(stdout) => identities.add(name, format, stdout),
                Err(failure) => identities.record_search(name, &failure),
            }
        }
        identities
    }

    fn run_key_command(
        &self,
        command_line: &str,
        format: KeyFormat,
        recipient: &str,
    ) -> Result<SecretBytes, Failure> {
        let words = shell_words::split(command_line).unwrap_or_default();
        let (program, arguments) = words.split_first().ok_or("it is empty, or a quote is not closed")?;
        let run = || -> io::Result<Output> {
            let mut command = self.supervisor.command(program)?;
            command.args(arguments).env("SOPS_AGE_RECIPIENT", recipient);
            self.supervisor.output(&mut command, b"")
        };
        let output = match run() {
            Ok(output) => output,
            Err(error) if is_path(program) => return Err(cannot_run(program, &error)),
            Err(_) => return Err(misplaced_key(format)),
        };
        if !output.status.success() {
            // The command's stderr is not shown, because it may hold a key or a passphrase.
            return Err("it failed; run it by hand to see why".to_owned());
        }
        Ok(output.stdout)
    }
}

fn add_from_variables(identities: &mut Identities, environment: &Environment) {
    match environment.var("SOPS_AGE_KEY") {
        Some(keys) => identities.add("SOPS_AGE_KEY", KeyFormat::Age, keys.as_bytes().into()),
        None => identities.record_search("SOPS_AGE_KEY", "not set"),
    }
    for (name, format) in KEY_FILE_VARIABLES {
        match environment.path(name) {
            Some(path) if is_path(&path) => {
                identities.add_file(&format!("{name}={}", path.display()), format, &path)
            }
            Some(_) => identities.record_search(name, &misplaced_key(format)),
            None => identities.record_search(name, "not set"),
        }
    }
}

/// What to say of a variable that should name a file or program with a key of `format`, and seems to hold the key.
fn misplaced_key(format: KeyFormat) -> String {
    let fix = match format {
        KeyFormat::Age => "an age key itself goes in SOPS_AGE_KEY",
        KeyFormat::Ssh => "write an SSH key to a file, and name that file in SOPS_AGE_SSH_PRIVATE_KEY_FILE",
    };
    format!("it {SEEMS_A_KEY}; {fix}")
}

fn add_from_default_files(identities: &mut Identities, environment: &Environment) {
    let config_folder =
        environment.path("XDG_CONFIG_HOME").or_else(|| environment.in_home(DEFAULT_CONFIG_FOLDER));
    if let Some(folder) = config_folder {
        add_default_file(identities, KeyFormat::Age, &folder, "sops/age/keys.txt");
    }
    if let Some(folder) = environment.in_home(".ssh") {
        for name in ["id_ed25519", "id_rsa"] {
            add_default_file(identities, KeyFormat::Ssh, &folder, name);
        }
    }
}

/// The folder comes from a variable, so messages show it only if it is known to be a path.
fn add_default_file(identities: &mut Identities, format: KeyFormat, folder: &Path, name: &str) {
    let path = folder.join(name);
    let location = if is_path(folder) { path.display().to_string() } else { format!(".../{name}") };
    identities.add_file(&location, format, &path);
}
