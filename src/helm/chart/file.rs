//! Tells what Helm uses a chart's file for, and whether that file is encrypted.

use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::krm::Resource;
use crate::sops::{EncryptedFile, Syntax};

#[derive(Clone)]
pub struct ChartFile {
    /// The path from the top chart's folder.
    pub path: PathBuf,
    /// What messages call the file.
    pub name: String,
    pub content: SecretBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `Chart.yaml`, and the files that list dependencies.
    Metadata,
    Values,
    Schema,
    Template,
    Crd,
    /// A file that Helm uses only if a template asks for it.
    Other,
}

impl ChartFile {
    /// The folder of the innermost subchart that holds this file, and the file's path from there.
    pub fn split_path(&self) -> (PathBuf, &Path) {
        let (mut folder, mut inner) = (PathBuf::new(), self.path.as_path());
        loop {
            let mut parts = inner.iter();
            match (parts.next(), parts.next()) {
                (Some(charts), Some(subchart)) if charts == "charts" && parts.clone().next().is_some() => {
                    folder.extend([charts, subchart]);
                    inner = parts.as_path();
                }
                _ => return (folder, inner),
            }
        }
    }

    pub fn role(&self) -> Role {
        let (_, inner) = self.split_path();
        match inner.to_str() {
            Some("Chart.yaml" | "Chart.lock" | "requirements.yaml" | "requirements.lock") => Role::Metadata,
            Some("values.yaml") => Role::Values,
            Some("values.schema.json") => Role::Schema,
            _ if inner.starts_with("templates") => Role::Template,
            _ if inner.starts_with("crds") => Role::Crd,
            _ => Role::Other,
        }
    }

    pub fn is_subchart_archive(&self) -> bool {
        let (_, inner) = self.split_path();
        inner.starts_with("charts") && inner.extension().is_some_and(|extension| extension == "tgz")
    }

    /// Parses the file if it is to be decrypted. An error means that it is a SOPS file which cannot be used.
    pub fn parse(&self) -> Result<Option<EncryptedFile>> {
        match EncryptedFile::parse_except(&self.name, self.content.expose(), &Resource::is_opted_out) {
            // `helm package` rewrites these files, and drops the `sops` block.
            Ok(Some(_)) if self.role() == Role::Metadata => {
                Diagnostic::error(Code::Unsupported, "a chart's metadata cannot be encrypted")
                    .file(&self.name)
                    .fix("decrypt this file, and keep its secrets in values.yaml")
                    .refuse()
            }
            Err(_) if self.only_mentions_tokens() => Ok(None),
            outcome => outcome,
        }
    }

    /// Whether a file that has tokens, but does not parse, is text such as a README and not a damaged SOPS file.
    fn only_mentions_tokens(&self) -> bool {
        let holds = |text: &str| memmem::find(self.content.expose(), text.as_bytes()).is_some();
        let is_data = Syntax::of_name(&self.name).is_some() && !holds("{{");
        match self.role() {
            Role::Values | Role::Schema => false,
            Role::Metadata => true,
            Role::Template | Role::Crd | Role::Other => !is_data,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_depends_on_the_path_in_the_innermost_chart() {
        for (path, role) in [
            ("values.yaml", Role::Values),
            ("charts/a/charts/b/values.yaml", Role::Values),
            ("charts/a/crds/x.yaml", Role::Crd),
            ("charts/values.yaml", Role::Other),
            ("files/charts/a/values.yaml", Role::Other),
            ("files/templates/x.yaml", Role::Other),
        ] {
            let file = ChartFile { path: path.into(), name: String::new(), content: SecretBytes::default() };
            assert_eq!(file.role(), role, "{path}");
        }
    }
}
