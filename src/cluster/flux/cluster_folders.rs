//! Finds the clusters in a repository, for a user who has named its top folder in place of a cluster's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::spec::kustomization::{GROUP, Kustomization};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::listing::{self, Folder, IgnoreFiles};
use crate::base::loader::Loader;
use crate::base::text::shell_path;
use crate::cluster::Run;
use crate::krm::resources_in;
use crate::kustomize::plaintext;
use crate::kustomize::tree::FILE_NAMES;

/// Refuses the run's path if it is the top of the `checkout`, and the clusters lie in folders below it.
pub fn refuse_top_folder(checkout: &Path, run: Run<'_>) -> Result<()> {
    if run.loader.resolve(run.path).ok().as_deref() != Some(checkout) {
        return Ok(());
    }
    let folders = cluster_folders(checkout, run.loader);
    let Some(first) = folders.first().filter(|first| *first != checkout) else { return Ok(()) };
    let names: String = folders.iter().map(|folder| format!("\n  {}", run.loader.name(folder))).collect();
    let cause = format!(
        "this is the repository's top folder, and does not render as a cluster. These may be clusters:{names}"
    );
    Diagnostic::error(Code::Config, cause)
        .file(run.loader.name(checkout))
        .fix(format!("name one of them, as in `unsops flux {}`", shell_path(&run.loader.name(first))))
        .refuse()
}

/// The folders that `flux bootstrap` has set up. Failing that, the outermost ones below a folder called `clusters` that
/// hold either kind of kustomization. Failing that too, the outermost with Kustomizations that no other applies.
fn cluster_folders(checkout: &Path, loader: &Loader) -> BTreeSet<PathBuf> {
    let [mut bootstrapped, mut conventional, mut applied, mut holders] = [(); 4].map(|()| BTreeSet::new());
    // This only improves a message, so a folder that cannot be listed is passed over.
    let _ = listing::list(checkout, IgnoreFiles::Git, loader, &mut |entry| {
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            return Folder::Skip;
        }
        let paths = spec_paths(entry.path(), loader);
        let is_kustomization = !paths.is_empty() || FILE_NAMES.iter().any(|name| entry.file_name() == *name);
        let inside = entry.path().strip_prefix(checkout).unwrap_or(entry.path());
        if is_kustomization
            && inside.iter().any(|step| step == "clusters")
            && inside.iter().all(|step| step != "base")
        {
            conventional.extend(entry.path().parent().map(Path::to_owned));
        }
        for path in paths {
            let folder = files::clean(&checkout.join(path.trim_start_matches('/')));
            holders.extend(entry.path().parent().map(Path::to_owned));
            if folder != checkout
                && entry.path().starts_with(&folder)
                && entry.path().ends_with("gotk-sync.yaml")
            {
                bootstrapped.insert(folder);
            } else if !entry.path().starts_with(&folder) {
                applied.insert(folder);
            }
        }
        Folder::Enter
    });
    if !bootstrapped.is_empty() {
        return bootstrapped;
    }
    holders.retain(|holder| !holder.ancestors().any(|folder| applied.contains(folder)));
    let holders = if conventional.is_empty() { holders } else { conventional };
    let is_outermost = |holder: &&PathBuf| !holder.ancestors().skip(1).any(|folder| holders.contains(folder));
    holders.iter().filter(is_outermost).cloned().collect()
}

/// The `path` of each Kustomization in `file`.
fn spec_paths(file: &Path, loader: &Loader) -> Vec<String> {
    let is_yaml = file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    let bytes =
        if is_yaml && !file.is_symlink() { loader.read(file).unwrap_or_default() } else { Vec::new() };
    if !files::decode(&bytes).is_some_and(|text| text.contains(GROUP)) {
        return Vec::new();
    }
    let documents = plaintext::parse_manifests(&bytes).unwrap_or_default();
    let kustomizations =
        documents.iter().flat_map(resources_in).filter(|object| Kustomization::is_one(object));
    kustomizations.map(|object| object.text_at(&["spec", "path"]).unwrap_or_default().to_owned()).collect()
}
