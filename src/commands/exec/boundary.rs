//! Limits the files and keys that an address may name, above all when unsops is linked as `helm`.
//!
//! Argo CD checks each path that an Application names, but passes an address such as `secrets://FILE` to Helm
//! unchecked. Whoever edits an Application could otherwise read the server's keys, or another team's checkout.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::commands::context::Context;
use crate::helm::address::KeyFile;

/// Each of these lists folders, as PATH does. The second is the one that helm-secrets has for this purpose.
const KEY_FOLDER_VARIABLES: [&str; 2] = ["UNSOPS_KEY_DIRS", "HELM_SECRETS_KEY_LOCATION_PREFIX"];

pub struct Boundary {
    /// The folder's real path.
    folder: PathBuf,
    /// What messages call the folder.
    description: &'static str,
}

impl Boundary {
    /// The git checkout that Helm works in. A chart that Argo CD has pulled lies in none, and gets its own folder.
    pub fn new(working_dir: &Path, chart: Option<&Path>) -> Self {
        let chart = chart.and_then(|chart| chart.canonicalize().ok()).filter(|chart| chart.is_dir());
        let checkout = checkout_around(working_dir).or_else(|| checkout_around(chart.as_deref()?));
        match (checkout, chart) {
            (Some(folder), _) => Self { folder, description: "the git checkout" },
            (None, Some(folder)) => Self { folder, description: "the chart's folder" },
            (None, None) => Self { folder: working_dir.to_owned(), description: "the working folder" },
        }
    }

    /// Whether `path` lies inside, with its links resolved. A missing file goes by its nearest folder that exists,
    /// so that the answer does not tell which files exist outside.
    fn contains(&self, path: &Path) -> bool {
        let real = Path::new(".").join(path).ancestors().find_map(|path| path.canonicalize().ok());
        real.is_some_and(|real| real.starts_with(&self.folder))
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        if self.contains(path) {
            return Ok(());
        }
        Diagnostic::error(Code::OutsideRoot, format!("this address leads outside {}", self.description))
            .file(path.display().to_string())
            .fix("name the file by a plain path, or set UNSOPS_ROOT to a folder that holds it")
            .refuse()
    }
}

/// Returns `key` if it may be used. Where addresses are confined, whoever wrote one is not trusted to choose a key,
/// which could be another tenant's.
pub fn allowed_key(key: KeyFile, boundary: Option<&Boundary>, context: &Context) -> Option<KeyFile> {
    let is_allowed_by_place = match boundary {
        Some(boundary) => boundary.contains(&key.path),
        None => context.loader.boundary().is_none(),
    };
    if is_allowed_by_place {
        return Some(key);
    }
    let lists = KEY_FOLDER_VARIABLES.iter().filter_map(|name| context.environment.var_os(name));
    let mut folders = lists.flat_map(std::env::split_paths).filter_map(|folder| folder.canonicalize().ok());
    if let Ok(path) = key.path.canonicalize()
        && folders.any(|folder| path.starts_with(folder))
    {
        return Some(KeyFile { path, ..key });
    }
    let cause = "the key that an address names does not exist, or is not in a folder of UNSOPS_KEY_DIRS, so the usual keys are tried";
    let fix = "mount the key, and list its folder in UNSOPS_KEY_DIRS";
    context.warnings.add(Diagnostic::warning(Code::OutsideRoot, cause).fix(fix));
    None
}

/// The top of the checkout that holds `folder`. A submodule counts as a part of the checkout that lists it.
fn checkout_around(folder: &Path) -> Option<PathBuf> {
    let mut checkouts = folder.ancestors().filter(|folder| folder.join(".git").exists());
    let mut top = checkouts.next()?;
    for outer in checkouts {
        if !(top.join(".git").is_file() && outer.join(".gitmodules").is_file()) {
            break;
        }
        top = outer;
    }
    Some(top.to_owned())
}
