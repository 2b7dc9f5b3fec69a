//! Opens encrypted files, under a job's rules for MACs and redaction.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::decrypt::{Unverified, typed_by_hand};
use super::decrypted::{Decrypted, Integrity, TokenValue};
use super::file::{EncryptedFile, Part};
use super::keys::Keyring;
use super::mac::Mac;
use super::metadata::{Metadata, damaged};
use super::placeholder::Variation;
use super::reveal::Revealer;
use super::syntax::Syntax;
use super::token::{Cipher, Token};
use super::upstream;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::parallel::{self, OnceMap};
use crate::base::progress::Progress;
use crate::base::text::shell_path;
use crate::base::warnings::Warnings;
use crate::yaml::Node;

/// What takes the place of each token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Plaintext,
    /// Placeholders that depend on the ciphertext alone. No key is read.
    Redacted,
    /// Placeholders that are sure to differ from the values that they stand for, which takes the keys.
    Twin,
}

impl Mode {
    /// The mode of the twin of a render in this one.
    pub fn for_twin(self) -> Self {
        if self == Self::Plaintext { Self::Twin } else { self }
    }
}

/// The keys, and the files that have been opened. All jobs of a process share it, so each file is decrypted once.
pub struct DecryptCache {
    keyring: Arc<Keyring>,
    variation: Option<Variation>,
    opened: OnceMap<CacheKey, Result<Arc<Decrypted>>>,
    /// All forks share this.
    has_used_a_key: Arc<AtomicBool>,
    is_for_twin: bool,
    pub progress: Progress,
}

impl DecryptCache {
    pub fn new(keyring: Keyring) -> Self {
        let (variation, opened, has_used_a_key, is_for_twin, progress) = Default::default();
        Self { keyring: Arc::new(keyring), variation, opened, has_used_a_key, is_for_twin, progress }
    }

    /// A cache with the same keys, and no files yet. It tells which files one of several renders has opened.
    pub fn fork(&self, variation: Option<Variation>) -> Self {
        Self {
            keyring: Arc::clone(&self.keyring),
            variation,
            opened: OnceMap::default(),
            has_used_a_key: Arc::clone(&self.has_used_a_key),
            is_for_twin: false,
            progress: Progress::default(),
        }
    }

    /// The cache for the twin of a render that uses this one.
    pub fn for_twin(&self) -> Self {
        Self { is_for_twin: true, ..self.fork(self.variation.as_ref().map(Variation::for_twin)) }
    }

    pub fn is_for_twin(&self) -> bool {
        self.is_for_twin
    }

    /// Whether this cache follows single tokens, and one of them may be in a render that has opened `files`.
    /// A render whose files are not all known may have any.
    pub fn follows_a_token_in(&self, files: Option<&[Arc<Decrypted>]>) -> bool {
        let Some(Variation::OfTokens(tokens)) = &self.variation else { return false };
        files.is_none_or(|files| {
            files.iter().flat_map(|file| file.values()).any(|value| tokens.contains(&value.token))
        })
    }

    /// Takes over a file that another fork has opened in `mode`.
    pub fn adopt(&self, decrypted: &Arc<Decrypted>, mode: Mode) {
        // A file of which only single values were opened is in no cache.
        if !decrypted.documents().is_empty() {
            let key = CacheKey { file: Arc::clone(decrypted.file()), mode, integrity: decrypted.integrity() };
            let _ = self.opened.get_or_init(key, || Ok(Arc::clone(decrypted)));
        }
    }

    pub(super) fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// The files that have been opened in `mode`, by name.
    pub fn opened(&self, mode: Mode) -> Vec<Arc<Decrypted>> {
        let entries = self.opened.entries().into_iter().filter(|(key, _)| key.mode == mode);
        let mut opened: Vec<_> = entries.filter_map(|(_, outcome)| outcome.ok()).collect();
        opened.sort_by(|a, b| (&a.file().name, &a.file().bytes).cmp(&(&b.file().name, &b.file().bytes)));
        // A file is opened once for each rule for MACs.
        opened.dedup_by(|a, b| a.file().is_same_as(b.file()));
        opened
    }

    /// Until this is true, the process holds no plaintext.
    pub fn has_used_a_key(&self) -> bool {
        self.has_used_a_key.load(Ordering::Relaxed)
    }
}

/// Two walks read a file separately, so files are compared by content.
#[derive(Clone)]
struct CacheKey {
    file: Arc<EncryptedFile>,
    mode: Mode,
    integrity: Integrity,
}

impl PartialEq for CacheKey {
    fn eq(&self, other: &Self) -> bool {
        (self.mode, self.integrity) == (other.mode, other.integrity) && self.file.is_same_as(&other.file)
    }
}

impl Eq for CacheKey {}

impl Hash for CacheKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.file.name.hash(state);
        self.file.metadata().for_each(|metadata| metadata.mac.hash(state));
    }
}

/// A token that was found in a resource and belongs to no file at hand.
pub struct UnmatchedToken<'a> {
    pub text: String,
    /// The map keys above it.
    pub keys: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Opener<'a> {
    pub cache: &'a DecryptCache,
    pub mode: Mode,
    pub mac: Mac,
    pub warnings: &'a Warnings,
}

impl Opener<'_> {
    pub fn open(&self, file: &Arc<EncryptedFile>) -> Result<Arc<Decrypted>> {
        let decrypted = self.open_once(file)?;
        self.warnings.add(decrypted.detail());
        Ok(decrypted)
    }

    /// Opens files in parallel, and reports the faults of all of them.
    pub fn open_all(&self, files: &[Arc<EncryptedFile>]) -> Result<Vec<Arc<Decrypted>>> {
        let mut faults = Report::default();
        let opened =
            self.open_each(files).into_iter().filter_map(|outcome| faults.collect(outcome)).collect();
        faults.or_ok(opened)
    }

    /// Opens files in parallel, and returns the outcome for each.
    pub fn open_each(&self, files: &[Arc<EncryptedFile>]) -> Vec<Result<Arc<Decrypted>>> {
        let outcomes = self.in_parallel(files, |file| self.open_once(file));
        for decrypted in outcomes.iter().flatten() {
            self.warnings.add(decrypted.detail());
        }
        outcomes
    }

    /// Unwraps the data keys of `files` in parallel, so that opening the files one by one does not wait for each.
    pub fn fetch_keys(&self, files: &[Arc<EncryptedFile>]) {
        // A failure is remembered, and reported when the file is opened.
        self.in_parallel(files, |file| file.metadata().all(|metadata| self.revealer(metadata).is_ok()));
    }

    /// Opens those of `tokens` that belong to `file`, of which only the metadata is left.
    pub fn open_values(
        &self,
        file: &Arc<EncryptedFile>,
        tokens: &[&UnmatchedToken<'_>],
    ) -> Result<Decrypted> {
        let (mut values, mut opened_by) = (Vec::new(), String::new());
        for metadata in file.metadata() {
            let revealer;
            (revealer, opened_by) = self.revealer(metadata)?;
            for UnmatchedToken { text, keys } in tokens {
                // A generator puts a dotenv file's keys below `data`, but sops encrypted them at the top.
                let path = match (file.syntax, &keys[..]) {
                    (Syntax::Dotenv, [_, _]) => &keys[1..],
                    (Syntax::Dotenv, _) => continue,
                    _ => keys,
                };
                if let Some(value) =
                    Token::parse(text).and_then(|token| revealer.value(&token, path, file.syntax))
                {
                    values.push(TokenValue { token: text.clone(), value });
                }
            }
        }
        let integrity = match self.integrity() {
            Integrity::Verified => Integrity::ValueByValue,
            other => other,
        };
        let decrypted = Decrypted::new(Arc::clone(file), Vec::new(), values, integrity, opened_by);
        self.warnings.add(decrypted.detail());
        Ok(decrypted)
    }

    /// What a whole file has to show before this opener hands it out.
    fn integrity(&self) -> Integrity {
        match (self.mode, self.mac) {
            (Mode::Plaintext, Mac::Ignore) => Integrity::Waived,
            (Mode::Plaintext, Mac::Check | Mac::Require) => Integrity::Verified,
            (Mode::Redacted | Mode::Twin, _) => Integrity::Redacted,
        }
    }

    /// What opens the tokens under `metadata`, and the master key that gave it. Only this reaches the keyring.
    fn revealer(&self, metadata: &Metadata) -> Result<(Revealer, String)> {
        if self.mode == Mode::Redacted {
            return Ok((Revealer::Placeholders(self.cache.variation.clone()), String::new()));
        }
        let key = self.cache.keyring.data_key(&metadata.key_groups)?;
        self.cache.has_used_a_key.store(true, Ordering::Relaxed);
        let cipher = Cipher::new(&key.bytes).ok_or_else(|| damaged("its data key has the wrong length"))?;
        let revealer = if self.mode == Mode::Twin { Revealer::Twin } else { Revealer::Plaintext };
        Ok((revealer(Box::new(cipher)), key.opened_by))
    }

    fn in_parallel<R: Send>(
        &self,
        files: &[Arc<EncryptedFile>],
        work: impl Fn(&Arc<EncryptedFile>) -> R + Sync,
    ) -> Vec<R> {
        let key_groups = files.iter().flat_map(|file| file.metadata()).map(|metadata| &metadata.key_groups);
        let threads =
            if files.len() > 1 { self.cache.keyring.threads_for(files.len(), key_groups) } else { 1 };
        let progress = &self.cache.progress;
        progress.expect(files.len());
        parallel::map(files, threads, |file| {
            let outcome = work(file);
            progress.advance();
            outcome
        })
    }

    fn open_once(&self, file: &Arc<EncryptedFile>) -> Result<Arc<Decrypted>> {
        let key = CacheKey { file: Arc::clone(file), mode: self.mode, integrity: self.integrity() };
        self.cache.opened.get_or_init(key, || self.decrypt_file(file).map(Arc::new))
    }

    fn decrypt_file(&self, file: &Arc<EncryptedFile>) -> Result<Decrypted> {
        let mut plaintexts: Vec<Option<Node>> = vec![None; file.documents.len()];
        let (mut values, mut opened_by, mut faults) = (Vec::new(), Vec::new(), Report::default());
        for part in &file.parts {
            match self.decrypt_part(file, part) {
                Ok((plaintext, master_key)) => {
                    for (slot, document) in
                        plaintexts[part.documents.start..].iter_mut().zip(plaintext.documents)
                    {
                        *slot = Some(document);
                    }
                    values.extend(plaintext.values);
                    opened_by.push(master_key);
                }
                // If the metadata is damaged, that is the likely cause of the other faults, so it comes first.
                Err(others) => {
                    faults.add(part.metadata.damage().into_iter().chain(others).collect::<Report>())
                }
            }
        }
        faults.in_file(&file.name).or_ok(())?;
        opened_by.dedup();
        let documents = plaintexts.into_iter().enumerate().map(|(index, plaintext)| match plaintext {
            Some(plaintext) if !file.opted_out[index] => plaintext,
            _ => file.documents[index].clone(),
        });
        Ok(Decrypted::new(
            Arc::clone(file),
            documents.collect(),
            values,
            self.integrity(),
            opened_by.join(", "),
        ))
    }

    fn decrypt_part(&self, file: &EncryptedFile, part: &Part) -> Result<(Unverified, String)> {
        let (revealer, opened_by) = self.revealer(&part.metadata)?;
        let (start, end) = (part.documents.start, part.documents.end);
        let decrypt_to = |end: usize| {
            upstream::decrypt(&file.documents[start..end], file.syntax, &part.metadata, &revealer)
        };
        // Plain documents that follow belong to this part only if the MAC covers them.
        if part.plain_followers > 0
            && let Ok(whole) = decrypt_to(end + part.plain_followers)
            && whole.matches_mac
        {
            return Ok((whole, opened_by));
        }
        // Plain manifests may be joined to encrypted ones, but a plain Secret there is a mistake.
        for follower in &file.documents[end..end + part.plain_followers] {
            if follower.text_at(&["kind"]) == Some("Secret") && part.metadata.rule.selects_any(follower) {
                return typed_by_hand().line(follower.line).refuse();
            }
        }
        let plaintext = decrypt_to(end)?;
        if self.integrity() == Integrity::Verified && !plaintext.matches_mac {
            return mac_mismatch(file).line(file.documents[start].line).refuse();
        }
        Ok((plaintext, opened_by))
    }
}

fn mac_mismatch(file: &EncryptedFile) -> Diagnostic {
    let fix = if file.bytes.is_empty() || file.parts.len() > 1 {
        "restore it from git, or repair its own file with `sops --rotate --ignore-mac --in-place FILE`"
            .to_owned()
    } else {
        let (flags, name) = (file.type_flags(), shell_path(&file.name));
        format!(
            "if `git log -p` shows that the change is wanted, run `sops --rotate --ignore-mac --in-place{flags} {name}`"
        )
    };
    Diagnostic::error(Code::MacMismatch, "MAC mismatch: the file was changed without sops").fix(fix)
}
