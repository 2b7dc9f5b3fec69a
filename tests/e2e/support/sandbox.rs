//! A scratch folder with fresh keys, and an environment that holds nothing of the caller's but PATH.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

use age::secrecy::ExposeSecret;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::mock::Mock;
use super::{BINARY, Outcome};

/// Every cloud's endpoint and metadata service, unless a test starts its own. No default chain reaches further.
static NO_CLOUD: LazyLock<Mock> = LazyLock::new(|| Mock::start(|_| (404, String::new()).into()));

pub struct Sandbox {
    root: TempDir,
    /// Where commands run and relative paths start.
    pub dir: PathBuf,
    env: BTreeMap<String, String>,
}

impl Sandbox {
    /// `$AGE_A` and `$AGE_B` are held, `$AGE_STRANGER` is not. sops encrypts to `$AGE_A` through [`Self::encrypt`].
    pub fn new() -> Self {
        // Short, since gpg-agent's socket must fit in a socket address.
        let root = tempfile::Builder::new()
            .prefix("ut")
            .tempdir_in(Path::new("/tmp").canonicalize().unwrap())
            .unwrap();
        let at = |name: &str| root.path().join(name).display().to_string();
        for folder in ["work", "home", "tmp", "bin"] {
            fs::create_dir(at(folder)).unwrap();
        }
        symlink(BINARY, at("bin/unsops")).unwrap();
        let (cloud, path) =
            (NO_CLOUD.url.as_str(), format!("{}:{}", at("bin"), std::env::var("PATH").unwrap()));
        let env = [
            ("PATH", path.as_str()),
            ("HOME", &at("home")),
            ("TMPDIR", &at("tmp")),
            ("GNUPGHOME", &at("gnupg")),
            ("SOPS_AGE_KEY_FILE", &at("age.txt")),
            ("SOPS_DISABLE_VERSION_CHECK", "1"),
            ("AWS_ACCESS_KEY_ID", "dummy"),
            ("AWS_SECRET_ACCESS_KEY", "pw-aws-secret"),
            // Nothing listens on port 1, so a request that ignores its endpoint goes no further.
            ("HTTPS_PROXY", "http://127.0.0.1:1"),
            ("GIT_SSH_COMMAND", "false"),
            ("AWS_ENDPOINT_URL", cloud),
            ("AWS_EC2_METADATA_SERVICE_ENDPOINT", cloud),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "pw-google-token"),
            ("GCE_METADATA_HOST", cloud.trim_start_matches("http://")),
            ("SOPS_GCP_KMS_ENDPOINT", cloud),
            ("IDENTITY_ENDPOINT", cloud),
            ("IDENTITY_HEADER", "pw-azure-header"),
            ("GIT_AUTHOR_NAME", "test"),
            ("GIT_AUTHOR_EMAIL", "test@example.com"),
            ("GIT_COMMITTER_NAME", "test"),
            ("GIT_COMMITTER_EMAIL", "test@example.com"),
        ];
        let mut sandbox = Self {
            dir: at("work").into(),
            env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            root,
        };
        let mut held = String::new();
        for name in ["A", "B", "STRANGER"] {
            #[allow(deprecated, reason = "X25519 is what nearly all SOPS files use")]
            let identity = age::x25519::Identity::generate();
            sandbox.set(&format!("AGE_{name}"), identity.to_public().to_string());
            held += &if name == "STRANGER" {
                String::new()
            } else {
                format!("{}\n", identity.to_string().expose_secret())
            };
        }
        sandbox.write(sandbox.outside("age.txt"), held);
        sandbox
    }

    /// Makes a PGP key, and sets `$PGP` to its fingerprint.
    pub fn with_pgp(mut self, algorithm: &str) -> Self {
        self.sh(&format!("mkdir -m 700 $GNUPGHOME; gpg --batch --passphrase '' --quick-generate-key test@example.com {algorithm} default never")).ok();
        let listing = self.sh("gpg --list-keys --with-colons | awk -F: '/^fpr/ {print $10; exit}'").ok();
        self.set("PGP", listing.trim());
        self
    }

    /// A path beside the working folder.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.env.insert(name.to_owned(), value.into());
    }

    pub fn unset(&mut self, name: &str) {
        self.env.remove(name);
    }

    pub fn var(&self, name: &str) -> &str {
        &self.env[name]
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Puts a shell script first on PATH. A child writes it, so no descriptor of ours can keep it busy.
    pub fn program(&self, name: &str, script: &str) {
        self.write(self.outside("script"), format!("#!/usr/bin/env bash\n{script}\n"));
        fs::set_permissions(self.outside("script"), fs::Permissions::from_mode(0o755)).unwrap();
        self.sh(&format!(
            "cp {} {}",
            self.outside("script").display(),
            self.outside("bin").join(name).display()
        ))
        .ok();
    }

    /// Writes a file and has the real sops encrypt it, to `$AGE_A` unless `flags` name keys.
    #[track_caller]
    pub fn encrypt(&self, path: &str, content: impl AsRef<[u8]>, flags: &str) {
        self.write(path, content);
        self.encrypt_in_place(path, flags).ok();
    }

    pub fn encrypt_in_place(&self, path: &str, flags: &str) -> Outcome {
        let names_keys = ["--age", "--pgp", "--kms", "--hc-vault"].iter().any(|flag| flags.contains(flag))
            || self.dir.join(".sops.yaml").exists();
        self.sh(&format!(
            "sops --encrypt --in-place {flags} {} {}",
            if names_keys { "" } else { "--age $AGE_A" },
            shell_words::quote(path)
        ))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = self.command("bash");
        command.args(["-e", "-o", "pipefail", "-c", script]);
        command
    }

    pub fn sh(&self, script: &str) -> Outcome {
        Outcome::of(script, self.shell(script).output().unwrap())
    }

    /// Runs a script, and kills its process group after `limit`. The outcome then has no exit status.
    pub fn sh_within(&self, limit: Duration, script: &str) -> Outcome {
        let child = self
            .shell(script)
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let group = Pid::from_child(&child);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        if let Ok(output) = receiver.recv_timeout(limit) {
            return Outcome::of(script, output);
        }
        kill_process_group(group, Signal::KILL).unwrap();
        let mut outcome = Outcome::of(script, receiver.recv().unwrap());
        outcome.status = None;
        outcome.stderr += &format!("\nThe test killed this command after {limit:?}.\n");
        outcome
    }

    /// Whether everything that unsops made under TMPDIR is gone.
    pub fn tmp_is_empty(&self) -> bool {
        fs::read_dir(self.outside("tmp")).unwrap().next().is_none()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.outside("gnupg").exists() {
            let _ = self
                .command("gpgconf")
                .env("GNUPGHOME", self.outside("gnupg"))
                .args(["--kill", "gpg-agent"])
                .output();
        }
    }
}

/// A Secret whose one value is `pw-NAME`.
pub fn secret(name: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\nstringData:\n  password: pw-{name}\n")
}

/// Every file below `folder`, with its content.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files
        .map(|file| (file.path().strip_prefix(folder).unwrap().to_owned(), fs::read(file.path()).unwrap()))
        .collect()
}
