//! Looks up what a token, a MAC or a whole encrypted file stands for.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::kustomize::generate::env_value;
use crate::kustomize::{plaintext, scan};
use crate::sops::{Decrypted, Integrity, METADATA_KEY, Syntax, Token, dotenv_value};
use crate::yaml::{Node, Scalar};

pub struct Index<'a> {
    values: HashMap<&'a str, (&'a Scalar, Syntax)>,
    /// The files by their stored bytes, which is how a generator embeds them.
    files: HashMap<&'a [u8], &'a Decrypted>,
    macs: HashSet<&'a str>,
    /// The `sops_` keys of the dotenv files.
    env_metadata_keys: HashSet<&'a str>,
    /// The sources whose whole content is known to be plaintext, whatever it looks like.
    trusted: Vec<&'a Decrypted>,
    /// Text in `trusted` that has the shape of a token. It is rarely needed, so it is gathered on first use.
    lookalikes: OnceLock<HashSet<String>>,
    warnings: &'a Warnings,
}

impl<'a> Index<'a> {
    pub fn new(warnings: &'a Warnings) -> Self {
        let (values, files, macs, env_metadata_keys, trusted, lookalikes) = Default::default();
        Self { values, files, macs, env_metadata_keys, trusted, lookalikes, warnings }
    }

    pub fn add_files(&mut self, sources: &'a [Arc<Decrypted>]) {
        for source in sources {
            self.add(source);
            self.trust(source);
        }
    }

    /// Adds documents that were opened straight from the stream.
    ///
    /// A host may have merged another file's token into their clear values, unless the MAC covers those values.
    pub fn add_stream_documents(&mut self, sources: &'a [Arc<Decrypted>]) {
        for source in sources {
            self.add(source);
            let covers_clear_values = source.file().metadata().all(|metadata| !metadata.mac_only_encrypted);
            if source.integrity() == Integrity::Verified && covers_clear_values {
                self.trust(source);
            }
        }
    }

    /// What `token` stands for. A dotenv value comes as kustomize would read it from what sops prints.
    pub fn value(&self, token: &str) -> Option<Scalar> {
        Some(match *self.values.get(token)? {
            (value, Syntax::Dotenv) => Scalar::string(env_value(dotenv_value(value.text()).expose())),
            (value, _) => value.clone(),
        })
    }

    pub fn file(&self, bytes: &[u8]) -> Option<&'a Decrypted> {
        self.files.get(bytes).copied()
    }

    /// The plaintext of the file that is stored as `bytes`, and that a generator has embedded under `key`.
    pub fn embedded(&self, bytes: &[u8], key: &str) -> Option<SecretBytes> {
        Some(plaintext::embedded(self.file(bytes)?, key, self.warnings))
    }

    pub fn has_value(&self, text: &str) -> bool {
        text.starts_with("ENC[") && self.values.contains_key(text)
    }

    pub fn has_mac(&self, mac: &str) -> bool {
        self.macs.contains(mac)
    }

    pub fn has_env_metadata_key(&self, key: &str) -> bool {
        self.env_metadata_keys.contains(key)
    }

    /// Whether `token` has a value, or is known not to be ciphertext at all.
    pub fn explains(&self, token: &str) -> bool {
        self.has_value(token) || self.is_plaintext_lookalike(token)
    }

    /// The resource's `sops` block, unless that is plaintext which only looks like one.
    pub fn metadata_block<'n>(&self, resource: &'n Node) -> Option<&'n Node> {
        resource.get(METADATA_KEY).filter(|block| block.text_at(&["mac"]).is_some_and(|mac| self.is_mac(mac)))
    }

    pub fn is_mac(&self, text: &str) -> bool {
        Token::parse(text).is_some_and(|token| self.has_mac(text) || !self.is_plaintext_lookalike(token.text))
    }

    fn add(&mut self, source: &'a Decrypted) {
        let file = source.file();
        self.values
            .extend(source.values().iter().map(|pair| (pair.token.as_str(), (&pair.value, file.syntax))));
        self.files.insert(&file.bytes, source);
        self.macs.extend(file.metadata().map(|metadata| metadata.mac.as_str()));
        if let (Syntax::Dotenv, Ok(text)) = (file.syntax, str::from_utf8(&file.bytes)) {
            let keys = text.lines().filter_map(|line| Some(line.split_once('=')?.0));
            self.env_metadata_keys.extend(keys.filter(|key| key.starts_with("sops_")));
        }
    }

    fn trust(&mut self, source: &'a Decrypted) {
        self.trusted.push(source);
        self.lookalikes = OnceLock::new();
    }

    fn is_plaintext_lookalike(&self, token: &str) -> bool {
        let gather = || self.trusted.iter().flat_map(|source| scan::lookalikes_in(source)).collect();
        self.lookalikes.get_or_init(gather).contains(token)
    }
}
