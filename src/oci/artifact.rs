//! Pulls one layer of an artifact, and keeps it in the cache under the digest of its manifest.

use std::path::Path;

use regex::regex;
use sha2::{Digest, Sha256};

use super::login::Login;
use super::registry::Registry;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::environment::Environment;
use crate::base::http::Deadline;
use crate::base::versions::{self, Range};
use crate::base::{go_regex, tarball};
use crate::kustomize::tree::without_credentials;
use crate::process::{CachedFolder, Supervisor};

pub const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
/// What a layer in [`Form::Archive`] is called in its folder.
pub const LAYER_FILE: &str = "layer.tgz";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Artifact {
    pub address: String,
    pub is_plain_http: bool,
    pub version: Version,
    /// The media type of the layer. If this is empty, the first layer is taken.
    pub media_type: String,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    Digest(String),
    /// The highest version in `range`, among the tags that the regular expression `filter` matches.
    Range {
        range: String,
        filter: String,
    },
    Tag(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Archive,
    Unpacked,
}

#[derive(Clone)]
pub struct Pulled {
    pub folder: CachedFolder,
    /// The digest of the manifest, without the name of its algorithm.
    pub digest: String,
    /// `None` if the artifact was named by its digest.
    pub tag: Option<String>,
}

impl Artifact {
    pub fn pull(&self, login: &Login, environment: &Environment, supervisor: &Supervisor) -> Result<Pulled> {
        if let Version::Digest(digest) = &self.version {
            let digest = self.hex_of(digest)?;
            if let Some(folder) = supervisor.find_cached(&self.folder_name(digest)) {
                return Ok(Pulled { folder, digest: digest.to_owned(), tag: None });
            }
        }
        let fault = |reason: String| self.cannot_pull(&reason);
        let deadline = Deadline::from_now(environment)?;
        let registry = Registry::connect(&self.address, self.is_plain_http, login, deadline, environment)
            .map_err(fault)?;
        let wanted = self.tag_or_digest(&registry).map_err(fault)?;
        let (manifest, digest) = registry.manifest(&wanted).map_err(fault)?;
        let digest = self.hex_of(&digest)?;
        let folder = supervisor.cached(&self.folder_name(digest), |folder| {
            let layer = manifest
                .layers
                .iter()
                .find(|layer| self.media_type.is_empty() || layer.media_type == self.media_type);
            let layer = layer
                .ok_or_else(|| self.cannot_pull("it has no layer of the media type that is asked for"))?;
            let bytes = registry.layer(layer).map_err(fault)?;
            if self.form == Form::Archive {
                return folder.write(Path::new(LAYER_FILE), &bytes);
            }
            let files = tarball::files(&bytes)
                .map_err(|error| fault(format!("its layer cannot be unpacked: {error}")))?;
            files.iter().try_for_each(|(path, content)| folder.write(path, content))
        })?;
        Ok(Pulled {
            folder,
            digest: digest.to_owned(),
            tag: Some(wanted).filter(|wanted| !wanted.contains(':')),
        })
    }

    fn tag_or_digest(&self, registry: &Registry<'_>) -> Result<String, String> {
        let tag = match &self.version {
            Version::Digest(digest) => return Ok(digest.clone()),
            Version::Tag(tag) => tag.clone(),
            Version::Range { range: text, filter } => {
                let range =
                    Range::parse(text).ok_or_else(|| format!("`{text}` is not a range of versions"))?;
                let filter =
                    go_regex::compile(filter).ok_or("its `semverFilter` is not a regular expression")?;
                // A tag cannot hold a `+`, so Helm writes `_` for it.
                let plus = if self.media_type == CHART_LAYER { "+" } else { "_" };
                let tags = registry.tags()?.into_iter().filter(|tag| filter.is_match(tag));
                let highest = range.highest(tags, |tag| versions::parse(&tag.replace('_', plus)));
                highest.ok_or_else(|| format!("it has no tag that matches `{text}`"))?
            }
        };
        let tag = tag.replace('+', "_");
        if regex!(r"^\w[\w.-]*$").is_match(&tag) { Ok(tag) } else { Err(format!("`{tag}` is not a tag")) }
    }

    fn hex_of<'a>(&self, digest: &'a str) -> Result<&'a str> {
        let hex =
            regex!("^sha(?:256|384|512):([0-9a-f]{64,128})$").captures(digest).and_then(|parts| parts.get(1));
        Ok(hex.ok_or_else(|| self.cannot_pull("its digest is not `sha256:` with 64 hex digits"))?.as_str())
    }

    fn folder_name(&self, digest: &str) -> String {
        let choice = Sha256::digest(format!("{:?} {}", self.form, self.media_type));
        format!("{digest}-{}", base16ct::lower::encode_string(&choice[..4]))
    }

    fn cannot_pull(&self, reason: &str) -> Report {
        Diagnostic::error(
            Code::Program,
            format!("{} cannot be pulled: {reason}", without_credentials(&self.address)),
        )
        .fix("check the address and the version, and the login of its `secretRef` or of `docker login`")
        .into()
    }
}
