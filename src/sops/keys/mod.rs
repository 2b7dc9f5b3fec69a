//! Recovers a file's data key with the master keys that the user has, and wraps one for a new file.
//!
//! [`Keyring`] chooses the order in which master keys are tried, and caches the results. Each kind of master
//! key has a [`KeySource`] that does the decryption.

mod age;
mod identity;
mod pgp;
#[cfg(feature = "pgp-file")]
mod pgp_file;
mod service;
mod setting;
mod shamir;
mod wrap;
mod wrapped;

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::io;

pub use self::age::is_recipient as is_age_recipient;
pub use identity::{Holder, Identity};
pub use wrapped::{KeyGroups, KeyKind, WrappedKey};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::base::parallel::{self, OnceMap};
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

/// Starting a thread takes about as long as opening a few small files with age.
const AGE_FILES_PER_THREAD: usize = 8;

const DATA_KEY_BYTES: usize = 32;
/// A Shamir share is as long as the data key, plus one byte for its x coordinate.
const SHARE_BYTES: usize = DATA_KEY_BYTES + 1;
const DIGEST_BYTES: usize = 32;
const DEFAULT_CONCURRENCY: usize = 16;

/// Why one master key did not open a file. The user sees this text, so it must never hold a credential.
type Failure = String;

/// Encrypts and decrypts with one kind of master key.
trait KeySource: Send + Sync {
    /// Returns the data key, or the Shamir share, that `key` wraps.
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure>;

    /// Returns the `enc` for `bytes`. A service may complete `key`, as with the version that it has used.
    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure>;

    /// Whether this source is sure to have the master key. Such keys are tried first, to avoid needless
    /// prompts.
    fn has_master_key(&self, _key: &WrappedKey) -> bool {
        false
    }
}

/// The key that a file's values are encrypted with.
#[derive(Clone, Debug)]
pub struct DataKey {
    pub bytes: SecretBytes,
    /// Names the master keys that unwrapped this data key.
    pub opened_by: String,
}

/// All the master keys that the user has. No key is read and no service is called until a file needs one.
pub struct Keyring {
    age: age::Age,
    pgp: pgp::Pgp,
    services: service::Services,
    /// The kinds of key that `SOPS_DECRYPTION_ORDER` lists, by their [`KeyKind::list_name`].
    decryption_order: Vec<String>,
    concurrency: usize,
    /// Whether `SOPS_KEYSERVICE` is set, so that sops may have keys which are not here.
    has_key_service: bool,
    /// The result for each [`KeyGroups::digest`], so that files with the same data key unwrap it once.
    data_keys: OnceMap<[u8; DIGEST_BYTES], Result<DataKey>>,
}

/// A wrapped key to try, with the index of its key group.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    group: usize,
    key: &'a WrappedKey,
}

struct UnwrappedKey<'a> {
    candidate: Candidate<'a>,
    /// The data key, or a Shamir share of the data key.
    bytes: SecretBytes,
}

struct FailedKey<'a> {
    candidate: Candidate<'a>,
    failure: Failure,
}

/// The results of trying a file's wrapped keys.
#[derive(Default)]
struct Attempts<'a> {
    /// Holds at most one key of each group.
    unwrapped: Vec<UnwrappedKey<'a>>,
    /// Holds only keys of the groups in which no key was unwrapped.
    failed: Vec<FailedKey<'a>>,
}

impl Keyring {
    pub fn new(environment: &Environment, supervisor: &Supervisor) -> Self {
        let order = environment.var("SOPS_DECRYPTION_ORDER").unwrap_or_default();
        Self {
            age: age::Age::new(environment, supervisor),
            pgp: pgp::Pgp::new(environment, supervisor),
            services: service::Services::new(environment, supervisor),
            decryption_order: order.split(',').map(|name| name.trim().to_owned()).collect(),
            concurrency: concurrency(environment),
            has_key_service: environment.var_os("SOPS_KEYSERVICE").is_some(),
            data_keys: OnceMap::default(),
        }
    }

    /// How many of `count` files to open at once. age only computes, so it gains nothing from more threads than cores.
    /// The other kinds of key mostly wait for gpg or a service.
    pub fn threads_for<'a>(&self, count: usize, mut files: impl Iterator<Item = &'a KeyGroups>) -> usize {
        let only_age = files.all(|groups| groups.keys().all(|key| key.kind == KeyKind::Age));
        if only_age {
            parallel::cores().min(self.concurrency).min(count.div_ceil(AGE_FILES_PER_THREAD))
        } else {
            self.concurrency
        }
    }

    pub fn data_key(&self, groups: &KeyGroups) -> Result<DataKey> {
        self.data_keys.get_or_init(groups.digest(), || self.recover_data_key(groups))
    }

    fn source(&self, kind: KeyKind) -> &dyn KeySource {
        match kind {
            KeyKind::Age => &self.age,
            KeyKind::Pgp => &self.pgp,
            _ => &self.services,
        }
    }

    fn recover_data_key(&self, groups: &KeyGroups) -> Result<DataKey> {
        let Attempts { unwrapped, failed } = self.try_keys(groups);
        if unwrapped.len() < groups.threshold {
            return self.missing_key_error(groups, unwrapped.len(), &failed).refuse();
        }
        assemble_data_key(groups, unwrapped)
    }

    /// Tries keys until enough groups have each had one key unwrapped, or no key is left.
    fn try_keys<'a>(&self, groups: &'a KeyGroups) -> Attempts<'a> {
        let expected_length = if groups.uses_shamir() { SHARE_BYTES } else { DATA_KEY_BYTES };
        let mut attempts = Attempts::default();
        for candidate in self.candidates(groups) {
            if attempts.unwrapped.len() >= groups.threshold {
                break;
            }
            if attempts.unwrapped.iter().any(|key| key.candidate.group == candidate.group) {
                continue;
            }
            match self.unwrap_key(candidate.key, expected_length) {
                Ok(bytes) => {
                    attempts.failed.retain(|key| key.candidate.group != candidate.group);
                    attempts.unwrapped.push(UnwrappedKey { candidate, bytes });
                }
                Err(failure) => attempts.failed.push(FailedKey { candidate, failure }),
            }
        }
        attempts
    }

    /// Lists the keys in the order to try them: local keys before services, then by group, then as sops would.
    fn candidates<'a>(&self, groups: &'a KeyGroups) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        for (group, keys) in groups.groups.iter().enumerate() {
            candidates.extend(keys.iter().map(|key| Candidate { group, key }));
        }
        candidates.sort_by_cached_key(|&Candidate { group, key }| {
            let is_service = !key.kind.is_local();
            let user_rank = self.decryption_order.iter().position(|name| name == key.kind.list_name());
            let has_master_key = self.source(key.kind).has_master_key(key);
            (is_service, group, user_rank.unwrap_or(usize::MAX), key.kind, Reverse(has_master_key))
        });
        candidates
    }

    fn unwrap_key(&self, key: &WrappedKey, expected_length: usize) -> Result<SecretBytes, Failure> {
        let bytes = self.source(key.kind).unwrap_key(key)?;
        if bytes.expose().len() != expected_length {
            return Err("it gave a key of the wrong length".to_owned());
        }
        Ok(bytes)
    }

    fn missing_key_error(
        &self,
        groups: &KeyGroups,
        unwrapped: usize,
        failed: &[FailedKey<'_>],
    ) -> Diagnostic {
        let summary = if groups.uses_shamir() {
            format!(
                "a key from each of {} key groups is needed, and only {unwrapped} gave one",
                groups.threshold
            )
        } else {
            "no key at hand opens this file".to_owned()
        };
        let mut lines = vec![summary];
        for FailedKey { candidate: Candidate { group, key }, failure } in failed {
            if groups.uses_shamir() {
                lines.push(format!("group {}, {key}: {failure}", group + 1));
            } else {
                lines.push(format!("{key}: {failure}"));
            }
        }
        if failed.iter().any(|failed| failed.candidate.key.kind == KeyKind::Age) {
            lines.push(format!("age keys were sought in: {}", self.age.searched_locations()));
        }
        if self.has_key_service {
            lines.push("SOPS_KEYSERVICE is set and ignored: unsops asks no key service of sops".to_owned());
        }
        // A service that fails may only be down, and new recipients are no answer to that.
        let fix = if failed.iter().all(|failed| failed.candidate.key.kind.is_local()) {
            "make one of these keys available, or have its holder add yours to .sops.yaml and run `sops updatekeys`"
        } else {
            "correct what is named for one of these keys or, if its service is down or busy, try again later"
        };
        Diagnostic::error(Code::MissingKey, lines.join("\n")).fix(fix)
    }
}

fn assemble_data_key(groups: &KeyGroups, unwrapped: Vec<UnwrappedKey<'_>>) -> Result<DataKey> {
    let master_keys: Vec<_> = unwrapped.iter().map(|key| key.candidate.key.to_string()).collect();
    let mut parts: Vec<_> = unwrapped.into_iter().map(|key| key.bytes).collect();
    let bytes = if groups.uses_shamir() { shamir::combine(&parts) } else { parts.pop() };
    let Some(bytes) = bytes else {
        return Diagnostic::error(Code::DamagedMetadata, "the key groups' shares do not fit together")
            .fix("restore the file from git")
            .refuse();
    };
    Ok(DataKey { bytes, opened_by: master_keys.join(" and ") })
}

fn concurrency(environment: &Environment) -> usize {
    for name in ["UNSOPS_CONCURRENCY", "KSOPS_CONCURRENCY_LIMIT"] {
        if let Some(Ok(limit)) = environment.var(name).map(str::parse)
            && limit > 0
        {
            return limit;
        }
    }
    DEFAULT_CONCURRENCY
}

fn cannot_run(program: impl AsRef<OsStr>, error: &io::Error) -> Failure {
    if setting::is_path(&program) {
        format!("`{}` cannot be run: {error}", program.as_ref().display())
    } else {
        format!("the program, whose name may be a key and is not shown, cannot be run: {error}")
    }
}
