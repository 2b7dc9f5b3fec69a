//! Finds the files that are meant to stay encrypted though they don't say so themselves.
//!
//! A patch or `commonAnnotations` can add the annotation that opts a resource out. Only a render shows that.

use super::config::ListedConfigs;
use super::job::Job;
use super::run;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::krm::annotation;
use crate::kustomize::scan::OptedOut;
use crate::kustomize::tree::{EncryptedFiles, Role, SourceFile, Tree};
use crate::yaml;

/// Renders the ciphertext as it is, to see which of it ends up in resources that opt out.
pub fn probe(job: &Job<'_>) -> Result<OptedOut> {
    if !needs_probe(job.tree) {
        return Ok(OptedOut::default());
    }
    let output = run::kustomize(job, &EncryptedFiles::default(), &ListedConfigs::default())?.output.stdout;
    // If kustomize stops on the ciphertext, nothing is known to opt out.
    Ok(OptedOut::of(&files::text(output.expose()).and_then(|text| yaml::parse(&text)).unwrap_or_default()))
}

pub fn needs_probe(tree: &Tree) -> bool {
    tree.files.all().iter().any(may_annotate_others)
}

fn may_annotate_others(file: &SourceFile) -> bool {
    let holds = |text: &str| memchr::memmem::find(&file.bytes, text.as_bytes()).is_some();
    // A JSON6902 path writes the slash as `~1`.
    let names_annotation =
        || annotation::OPT_OUTS.iter().any(|name| holds(name) || holds(&name.replace('/', "~1")));
    holds("disabled")
        && names_annotation()
        && (file.has_role(Role::Settings) || file.has_role(Role::Patch) || holds("List"))
}
