//! `unsops argocd-plugin`: renders the folder in which Argo CD starts it, as a config management plugin.

use std::path::{Path, PathBuf};

use super::context::Context;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::cluster::argocd::{Checkout, SourceType, directory};
use crate::render::Options;
use crate::yaml::{self, Layout};

/// Argo CD unpacks the files of each request into a new subfolder of a folder with this name.
const REQUESTS_FOLDER: &str = "_cmp_server";

pub fn run(options: &Options, context: &Context) -> Result<SecretBytes> {
    let folder = context.loader.working_dir();
    let source_path = context.environment.path("ARGOCD_APP_SOURCE_PATH").unwrap_or_default();
    let checkout = Checkout::at(root(folder, &source_path));
    let loader = Loader::new(folder.to_owned(), Some(&checkout.root))?;
    if SourceType::for_plugin(&checkout, folder, &loader)? == SourceType::Kustomize {
        return context.renderer().build(folder, &loader, options, &context.warnings);
    }
    let paths = directory::files(&checkout, folder, &Default::default(), &loader)?;
    let manifests = directory::manifests(&checkout, &paths, &loader, context.opener(None))?;
    Ok(yaml::emit_stream(&manifests.documents, Layout::Kustomize).into_bytes())
}

/// The top of the files that Argo CD sent. No read may leave it, because other requests' files lie beside it.
///
/// Argo CD may send only part of the repository, and `source_path` still starts at the repository's top.
fn root(folder: &Path, source_path: &Path) -> PathBuf {
    let is_request = |path: &&Path| path.parent().is_some_and(|parent| parent.ends_with(REQUESTS_FOLDER));
    if let Some(request) = folder.ancestors().find(is_request) {
        return request.to_owned();
    }
    // Anywhere else, as when a person tries the command, a folder is in the repository if the source path names it.
    let mut root = folder.to_owned();
    for name in files::clean(source_path).iter().rev() {
        if root.file_name() != Some(name) {
            break;
        }
        root.pop();
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_never_above_what_was_sent() {
        for (folder, source_path, expected) in [
            ("/tmp/_cmp_server/1/apps/prod", "apps/prod", "/tmp/_cmp_server/1"),
            ("/tmp/_cmp_server/1/prod", "apps/prod", "/tmp/_cmp_server/1"),
            ("/tmp/_cmp_server/1", "apps/prod", "/tmp/_cmp_server/1"),
            ("/tmp/_cmp_server/1/apps/prod", "link", "/tmp/_cmp_server/1"),
            ("/tmp/_cmp_server/1/prod", "tmp/_cmp_server/1/prod", "/tmp/_cmp_server/1"),
            ("/repo/apps/prod", "./apps/dev/../prod/", "/repo"),
            ("/part/prod", "apps/prod", "/part"),
            ("/repo/apps/prod", "link", "/repo/apps/prod"),
            ("/repo", ".", "/repo"),
        ] {
            assert_eq!(root(Path::new(folder), Path::new(source_path)), Path::new(expected), "{source_path}");
        }
    }
}
