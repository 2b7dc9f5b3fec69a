//! Parses the syntaxes of SOPS files into one kind of tree, and prints them as `sops decrypt` does.

mod dotenv;
mod ini;
mod json;

pub use dotenv::printed_value as dotenv_value;
pub use ini::{DEFAULT_SECTION as INI_DEFAULT_SECTION, MAX_KEY_WIDTH as MAX_INI_KEY_WIDTH};
pub use json::format_float as json_float;

use crate::base::diagnostic::Result;
use crate::base::secret::SecretString;
use crate::yaml::{self, Layout, Node, Options};

/// The spaces for each level of YAML, unless `stores:` in `.sops.yaml` sets another number.
pub const DEFAULT_YAML_INDENT: usize = 4;

/// The syntax of a SOPS file.
///
/// sops's binary format has no variant, because it is JSON with one value.
/// See [`super::Decrypted::bytes_as`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
    Dotenv,
    Ini,
}

impl Syntax {
    /// Detects the syntax of an encrypted file from its content, since its extension may say otherwise.
    pub fn of_content(text: &str) -> Self {
        if is_json_object(text) {
            Self::Json
        } else if text.lines().any(is_dotenv_metadata) {
            Self::Dotenv
        } else if text.lines().any(|line| line.trim_end() == "[sops]") {
            Self::Ini
        } else {
            Self::Yaml
        }
    }

    /// The syntax that sops takes from a file's name. sops treats any other file as binary.
    pub fn of_name(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "yaml" | "yml" => Some(Self::Yaml),
            "json" => Some(Self::Json),
            "env" => Some(Self::Dotenv),
            "ini" => Some(Self::Ini),
            _ => None,
        }
    }

    /// The syntax that Flux takes from a key of a Secret, or from a path. It treats any other as binary.
    pub fn of_key_in_flux(key: &str) -> Option<Self> {
        if key.ends_with(".dockerconfigjson") { Some(Self::Json) } else { Self::of_name(key) }
    }

    /// The name of this syntax in sops's `--input-type`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Yaml => "yaml",
            Self::Json => "json",
            Self::Dotenv => "dotenv",
            Self::Ini => "ini",
        }
    }

    /// Parses the documents in `text`. In every syntax, the metadata ends up nested under `sops`.
    pub fn parse(self, text: &str) -> Result<Vec<Node>> {
        match self {
            Self::Yaml => yaml::parse_with(
                text,
                Options { comments: yaml::CommentHandling::KeepAsSops, repeated_keys: false },
            ),
            Self::Json => json::parse(text),
            Self::Dotenv => Ok(vec![dotenv::parse(text)?]),
            Self::Ini => Ok(vec![ini::parse(text)?]),
        }
    }

    pub fn print(self, documents: &[Node]) -> SecretString {
        self.print_indented(documents, DEFAULT_YAML_INDENT)
    }

    pub(super) fn print_indented(self, documents: &[Node], yaml_indent: usize) -> SecretString {
        let print: fn(&Node, &mut String) = match self {
            Self::Yaml => return yaml::emit_stream(documents, Layout::Sops { indent: yaml_indent }),
            Self::Json => json::print,
            Self::Dotenv => dotenv::print,
            Self::Ini => ini::print,
        };
        let mut out = String::new();
        for document in documents {
            print(document, &mut out);
        }
        out.into()
    }
}

/// A YAML stream can start like a JSON object too, but only YAML can have a second document.
fn is_json_object(text: &str) -> bool {
    let Some(members) = text.trim_start().strip_prefix('{') else { return false };
    members.trim_start().starts_with('"') && yaml::split_documents(text).len() == 1
}

fn is_dotenv_metadata(line: &str) -> bool {
    // A `:` before the `=` means that the line is YAML whose value happens to contain `=`.
    line.starts_with("sops_")
        && line.split_once('=').is_some_and(|(key, _)| super::is_flat_metadata_key(key) && !key.contains(':'))
}

/// The lines of a dotenv or INI file, each with its number.
///
/// Each line can become a node, so this fails if there are more lines than the limit on nodes.
fn numbered_lines(text: &str) -> Result<impl Iterator<Item = (&str, u32)>> {
    yaml::check_node_count(memchr::memchr_iter(b'\n', text.as_bytes()).count())?;
    Ok(text.split('\n').zip(1..))
}
