//! Reads `~/.aws/config` and `~/.aws/credentials`, and finds the profile that is in force.

use std::fs::File;

use aws_config::profile::{Profile, ProfileSet};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};

use crate::base::environment::Environment;
use crate::base::files::{MAX_FILE_BYTES, decode_lossy, read_capped};
use crate::base::http::{block_on, root_cause};
use crate::sops::keys::Failure;

pub struct Profiles {
    /// The contents of the two files, for the parts of the SDK that read them again.
    pub files: EnvConfigFiles,
    set: ProfileSet,
    /// Each file by itself, by its name in messages.
    parts: Vec<(&'static str, ProfileSet)>,
}

impl Profiles {
    pub fn read(environment: &Environment) -> Result<Self, Failure> {
        let (mut files, mut parts) = (EnvConfigFiles::builder(), Vec::new());
        for (kind, name, variable) in [
            (EnvConfigFileKind::Config, "config", "AWS_CONFIG_FILE"),
            (EnvConfigFileKind::Credentials, "credentials", "AWS_SHARED_CREDENTIALS_FILE"),
        ] {
            let path = environment.path(variable).or_else(|| environment.in_home(format!(".aws/{name}")));
            // As in sops, a file that cannot be opened counts as empty, and one that cannot be read is a fault.
            let bytes =
                path.and_then(|path| File::open(path).ok()).map(|file| read_capped(file, MAX_FILE_BYTES));
            let bytes =
                bytes.transpose().map_err(|error| format!("AWS's {name} file cannot be read: {error}"))?;
            let text = as_go_reads(&decode_lossy(&bytes.unwrap_or_default()));
            parts.push((name, load(name, &EnvConfigFiles::builder().with_contents(kind, &text).build())?));
            files = files.with_contents(kind, text);
        }
        let files = files.build();
        Ok(Self { set: load("config or credentials", &files)?, files, parts })
    }

    /// The profile that the master key or a variable names, which must exist, or else the default one if there is one.
    pub fn select(&self, keys_profile: &str, environment: &Environment) -> Result<Option<&Profile>, Failure> {
        let variable = || environment.var("AWS_PROFILE").or_else(|| environment.var("AWS_DEFAULT_PROFILE"));
        match Some(keys_profile).filter(|name| !name.is_empty()).or_else(variable) {
            Some(name) => self.get(name).map(Some),
            None => self.find("default"),
        }
    }

    pub fn get(&self, name: &str) -> Result<&Profile, Failure> {
        self.find(name)?
            .ok_or_else(|| format!("there is no AWS profile `{name:.64}` in the config or credentials file"))
    }

    fn find(&self, name: &str) -> Result<Option<&Profile>, Failure> {
        let has_half_a_key = |profile: &Profile| {
            profile.get("aws_access_key_id").is_some() != profile.get("aws_secret_access_key").is_some()
        };
        match self.parts.iter().find(|(_, part)| part.get_profile(name).is_some_and(has_half_a_key)) {
            Some((file, _)) => Err(format!(
                "in AWS's {file} file, the profile `{name:.64}` has only one of `aws_access_key_id` and `aws_secret_access_key`"
            )),
            None => Ok(self.set.get_profile(name)),
        }
    }
}

fn load(name: &str, files: &EnvConfigFiles) -> Result<ProfileSet, Failure> {
    let (file_system, variables) = (Fs::real(), Env::real());
    block_on(async {
        let loaded = aws_config::profile::load(&file_system, &variables, files, None).await;
        loaded.map_err(|error| format!("AWS's {name} file is faulty: {}", root_cause(&error)))
    })
}

/// Rewrites a file so that the Rust SDK finds in it what sops's Go SDK does.
///
/// The Go SDK takes `:` for `=`, drops quotes around a value, and passes over lines that are neither keys nor headings.
/// It takes an indented key for an ordinary one, unless that follows a key without a value.
fn as_go_reads(text: &str) -> String {
    let (mut lines, mut is_in_section, mut is_in_group) = (Vec::new(), false, false);
    for line in text.lines() {
        let content = line.trim();
        let setting = content.split_once(['=', ':']).filter(|_| !content.starts_with(['#', ';', '[']));
        lines.push(match setting {
            None if content.starts_with('[') && content.contains(']') => {
                (is_in_section, is_in_group) = (true, false);
                content.to_owned()
            }
            Some((key, value)) if is_in_group && line.starts_with([' ', '\t']) => format!(" {key}={value}"),
            Some((key, value)) if is_in_section => {
                is_in_group = value.is_empty();
                format!("{key}={}", without_quotes(value.trim()))
            }
            _ => String::new(),
        });
    }
    lines.join("\n")
}

fn without_quotes(value: &str) -> &str {
    let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}
