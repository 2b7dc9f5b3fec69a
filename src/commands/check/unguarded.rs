//! Finds the configs that kustomize skips without a word when `--enable-exec` is missing.

use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::commands::Context;
use crate::krm::Resource;
use crate::kustomize::tree::{Depth, Function, Start, Walker};

/// The warnings for the kustomization in `folder`. One guard is enough for it, since kustomize skips all or none.
pub fn warnings(folder: &Path, context: &Context) -> Report {
    let walker = Walker::local(&context.loader, context.keyless_opener(), Depth::TopOnly);
    let Ok(tree) = walker.walk(Start::Target(folder.to_owned())) else { return Report::default() };
    let skippable =
        tree.functions.iter().filter(|function| Function::is_ours(&function.config) && function.is_exec());
    if skippable.clone().any(Function::is_guarded) {
        return Report::default();
    }
    let cause = "this config has no guard, so without `--enable-exec` kustomize skips it, decrypts nothing and exits with 0";
    let warning = |function: &Function| {
        Diagnostic::warning(Code::Unguarded, cause)
            .file(&tree.files[function.file].name)
            .resource(function.config.title())
            .fix(function.guard_advice())
    };
    skippable.map(warning).collect()
}
