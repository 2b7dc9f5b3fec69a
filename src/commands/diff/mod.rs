//! `unsops diff`: renders the working tree and an earlier revision, and compares them.

mod cluster;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::loader::Loader;
use crate::cluster::flux::Request;
use crate::git::export::Export;
use crate::git::repository::Repository;
use crate::render::Options;
use crate::review::diff::{self, Diff};
use crate::secrecy::twin::WithTwin;
use crate::sops::{DecryptCache, EncryptedFile, Mode, Variation};

/// How to render the path.
pub enum Rendering {
    Tree(Options),
    /// With `keep_going`, the Kustomizations that fail in either revision are left out.
    Cluster {
        request: Request,
        keep_going: bool,
    },
}

/// One of the two revisions, if it has the path.
struct Revision<'a> {
    /// The working tree has none.
    export: Option<&'a Export>,
    path: PathBuf,
    loader: Loader,
    cache: DecryptCache,
    twin_cache: DecryptCache,
    twin_mode: Mode,
}

/// What came of rendering one revision.
struct Rendered {
    side: WithTwin,
    faults: Report,
    warnings: Report,
    /// Whether the faults have left anything to compare.
    is_usable: bool,
}

/// Returns the diff, and the faults of what is left out of it.
pub fn run(path: &Path, base: &str, rendering: &Rendering, context: &Context) -> Result<(Diff, Report)> {
    let written = context.loader.working_dir().join(path);
    let repository = Repository::around(&written, &context.supervisor)?;
    let path = inside(&repository.top, &written);
    let commit = repository.merge_base(base)?;
    let mut export = Export::of(&repository, &commit, &context.supervisor)?;
    let tokens = Arc::new(std::mem::take(&mut export.tokens));

    let revision = |export: Option<_>| {
        let variation = |is_twin| (context.mode == Mode::Redacted).then(|| Variation::new(&tokens, is_twin));
        Revision {
            export,
            path: export.map_or(path.clone(), |export: &Export| export.place_of(&path)),
            loader: export
                .map_or(context.loader.clone(), |export| context.loader.for_export(export.folder())),
            cache: context.cache.fork(variation(false)),
            twin_cache: context.cache.fork(variation(true)),
            twin_mode: if context.mode == Mode::Redacted { Mode::Redacted } else { Mode::Twin },
        }
    };
    let revisions: Vec<Revision<'_>> =
        [Some(&export), None].map(revision).into_iter().filter(|own| own.path.exists()).collect();
    if revisions.is_empty() {
        context.loader.resolve(&path)?;
    }
    let outcomes = match rendering {
        Rendering::Tree(options) => tree::render(&revisions, options, context),
        Rendering::Cluster { request, keep_going } => {
            cluster::render(&revisions, request, *keep_going, &repository.top, context)?
        }
    };

    let [mut old, mut new] = [(); 2].map(|()| Rendered::usable(WithTwin::default(), Report::default()));
    for (revision, rendered) in revisions.iter().zip(outcomes) {
        match revision.export {
            Some(_) => old = rendered,
            None => new = rendered,
        }
    }
    context.warnings.add(new.warnings);
    let mut faults = new.faults;
    faults.add(faults_of_base(old.faults, &faults, &commit, &export));
    if !(old.is_usable && new.is_usable) {
        return Err(faults);
    }
    let is_plain_now = |name: &str| {
        let bytes = context.loader.resolve(Path::new(name)).and_then(|real| context.loader.read(&real));
        bytes.is_ok_and(|bytes| !bytes.is_empty() && !EncryptedFile::may_be_one(&bytes))
    };
    let entries = diff::compare(&old.side, &new.side, context.mode, &is_plain_now);
    if entries.iter().any(|entry| entry.subject.name.is_none() && entry.subject.file.is_none()) {
        let cause = "some resources are hidden whole, since a render with placeholders does not give them";
        let fix = "if the same render fails with `--redact`, its message says why";
        context.warnings.add(Diagnostic::warning(Code::Redacted, cause).fix(fix));
    }
    Ok((Diff { base: commit, entries, is_partial: !faults.is_empty() }, faults))
}

impl Rendered {
    fn usable(side: WithTwin, warnings: Report) -> Self {
        Self { side, faults: Report::default(), warnings, is_usable: true }
    }

    fn failed(faults: Report, warnings: Report) -> Self {
        Self { side: WithTwin::default(), faults, warnings, is_usable: false }
    }
}

/// `path`, from `top` on. The links above `top` are resolved, but a link below it may differ between the revisions.
fn inside(top: &Path, path: &Path) -> PathBuf {
    let is_inside = |part: &&Path| part.canonicalize().is_ok_and(|real| real.starts_with(top));
    let outermost = path.ancestors().filter(is_inside).last().unwrap_or(path);
    let start = outermost.canonicalize().unwrap_or_else(|_| outermost.to_owned());
    files::clean(&start.join(path.strip_prefix(outermost).unwrap_or(path)))
}

/// The faults that the working tree does not have too. Each names its file as git does, after the commit.
fn faults_of_base(faults: Report, of_working_tree: &Report, commit: &str, export: &Export) -> Report {
    let folder = export.folder().to_string_lossy();
    let faults = faults.map(|fault| Diagnostic { cause: fault.cause.replace(&*folder, ""), ..fault });
    let mut own: Report =
        faults.into_iter().filter(|fault| !of_working_tree.iter().any(|other| other == fault)).collect();
    if own.is_empty() {
        return own;
    }
    own = own.map(|fault| Diagnostic {
        file: Some(format!(
            "{commit:.7}{}",
            fault.file.as_ref().map(|file| format!(":{file}")).unwrap_or_default()
        )),
        ..fault
    });
    let cause = format!("the revision to compare with, {commit:.7}, does not render");
    let fix = "name one that does with `--base`; it has only the files that were committed, and if only its keys are \
               missing, `--redact` needs none";
    own.add(Diagnostic::error(Code::Program, cause).fix(fix));
    own
}
