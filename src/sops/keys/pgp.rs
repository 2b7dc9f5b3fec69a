//! Wraps and unwraps with OpenPGP keys: with the files in `UNSOPS_PGP_KEY_FILE` if that is set, and otherwise with `gpg`.

use std::ffi::OsStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::setting::{SEEMS_A_KEY, is_path};
use super::{Failure, KeySource, WrappedKey, cannot_run};
use crate::base::environment::Environment;
use crate::base::parallel::lock;
use crate::base::secret::SecretBytes;
use crate::process::{Output, Supervisor};

const KEY_FILE_VARIABLE: &str = "UNSOPS_PGP_KEY_FILE";
/// gpg-agent runs out of secure memory if it has many more RSA keys in use at once.
const MAX_GPG_PROCESSES: usize = 4;

pub struct Pgp {
    environment: Environment,
    supervisor: Supervisor,
    /// Each run of gpg holds one of these. They are handed out in turn, by the count of runs.
    slots: [Mutex<()>; MAX_GPG_PROCESSES],
    runs: AtomicUsize,
    #[cfg(feature = "pgp-file")]
    key_files: super::pgp_file::KeyFiles,
}

impl KeySource for Pgp {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        // gpg is no fallback for the key files, because gpg creates and locks files in the user's key ring.
        match self.environment.var_os(KEY_FILE_VARIABLE) {
            #[cfg(feature = "pgp-file")]
            Some(paths) => self
                .key_files
                .unwrap_key(paths, key)
                .map_err(|failure| format!("{KEY_FILE_VARIABLE}: {failure}")),
            #[cfg(not(feature = "pgp-file"))]
            Some(_) => {
                Err(format!("{KEY_FILE_VARIABLE} needs a build of unsops with the `pgp-file` feature"))
            }
            None => self.unwrap_with_gpg(key).map_err(|failure| {
                format!("{failure}; import the key, or name its file in {KEY_FILE_VARIABLE}")
            }),
        }
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        // Anything else would have gpg search for a key by name, perhaps on the network.
        let fingerprint = &*key.fingerprint();
        if fingerprint.len() < 8
            || !fingerprint.trim_end_matches('!').bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            return Err("it is not a fingerprint".to_owned());
        }
        #[cfg(feature = "pgp-file")]
        if let Some(paths) = self.environment.var_os(KEY_FILE_VARIABLE)
            && let Some(message) = self.key_files.wrap_key(paths, fingerprint, bytes)?
        {
            return Ok(message);
        }
        // The creation rule is what vouches for the key, and the user's gpg.conf must add no recipient.
        let flags =
            ["--batch", "--trust-model", "always", "--no-encrypt-to", "--no-default-recipient", "--armor"];
        let output =
            self.run_gpg(&[&flags[..], &["--encrypt", "--recipient", fingerprint]].concat(), bytes.expose())?;
        if !output.status.success() {
            return Err(
                "gpg has no public key for it that can encrypt; import one that has not expired".to_owned()
            );
        }
        Ok(String::from_utf8_lossy(output.stdout.expose()).trim_end().to_owned())
    }
}

impl Pgp {
    pub fn new(environment: &Environment, supervisor: &Supervisor) -> Self {
        Self {
            environment: environment.clone(),
            supervisor: supervisor.clone(),
            slots: Default::default(),
            runs: AtomicUsize::new(0),
            #[cfg(feature = "pgp-file")]
            key_files: super::pgp_file::KeyFiles::default(),
        }
    }

    fn unwrap_with_gpg(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        let output = self.run_gpg(&["--status-fd", "2", "-d"], key.enc().as_bytes())?;
        if !output.status.success() {
            return Err(self.describe_gpg_failure(&output.stderr));
        }
        Ok(output.stdout)
    }

    fn run_gpg(&self, arguments: &[&str], input: &[u8]) -> Result<Output, Failure> {
        let program = self.environment.var_os("SOPS_GPG_EXEC").unwrap_or(OsStr::new("gpg"));
        let _slot = lock(&self.slots[self.runs.fetch_add(1, Ordering::Relaxed) % MAX_GPG_PROCESSES]);
        match self
            .supervisor
            .command(program)
            .and_then(|mut gpg| self.supervisor.output(gpg.args(arguments), input))
        {
            Ok(output) => Ok(output),
            Err(error) if is_path(program) => Err(cannot_run(program, &error)),
            Err(_) => Err(format!("SOPS_GPG_EXEC {SEEMS_A_KEY}")),
        }
    }

    /// The description never quotes `stderr`, because the program may have printed a key or a passphrase there.
    fn describe_gpg_failure(&self, stderr: &SecretBytes) -> Failure {
        let status_lines = String::from_utf8_lossy(stderr.expose());
        let home = self.environment.var("GNUPGHOME").unwrap_or("~/.gnupg");
        if !is_path(home) {
            format!("GNUPGHOME {SEEMS_A_KEY}")
        } else if status_lines.contains("[GNUPG:] NO_SECKEY") {
            format!("gpg has no secret key for it in {home}")
        } else if status_lines.contains("[GNUPG:] NODATA") {
            "its `enc` is not an OpenPGP message".to_owned()
        } else {
            format!("gpg could not decrypt it with {home}: the key is locked, or the folder cannot be used")
        }
    }
}
