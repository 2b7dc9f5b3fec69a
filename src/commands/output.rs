//! What `build` and `flux` have in common when they write a folder.

use std::path::{Path, PathBuf};

use super::context::Context;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::loader::Loader;
use crate::encrypt::Encrypter;
use crate::encrypt::folder::Folder;
use crate::encrypt::plan::Planner;
use crate::secrecy::twin::WithTwin;
use crate::sops::Mode;
use crate::sops::creation_rules::CreationRules;

/// Has `fill` put the rendered resources into the folder `out`, and writes that. Placeholders are not encrypted.
pub fn write(
    out: &Path,
    rendered: &WithTwin,
    context: &Context,
    fill: impl FnOnce(&Planner<'_>, &mut Folder, &Loader) -> Result<()>,
) -> Result<()> {
    // The user has named this folder, so UNSOPS_ROOT does not bind it.
    let start = context.loader.working_dir();
    let loader = &Loader::new(start.to_owned(), None)?;
    let rules = &CreationRules::new(&context.loader, &context.environment)?;
    let encrypter = Encrypter { rules, cache: &context.cache, loader, start };
    let planner =
        Planner::new(rendered, (context.mode == Mode::Plaintext).then_some(&encrypter), &context.warnings)?;
    let mut folder = Folder::read(real_path(&start.join(out)), loader)?;
    fill(&planner, &mut folder, loader)?;
    folder.write(loader, &context.supervisor)
}

/// `path`, with the links resolved in as much of it as exists.
fn real_path(path: &Path) -> PathBuf {
    let resolve = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    files::clean(&path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned()))
}
