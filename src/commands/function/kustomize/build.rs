//! Looks at all that the host builds. The function itself gets only what kustomize has collected up to its own place.

use std::cell::OnceCell;
use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::commands::Context;
use crate::commands::function::request::Request;
use crate::kustomize::scan::OptedOut;
use crate::kustomize::tree::{Depth, Function, Start, Tree, Walker};

pub struct Build<'a> {
    request: Request<'a>,
    tree: OnceCell<Result<Tree>>,
}

impl<'a> Build<'a> {
    pub fn new(request: Request<'a>) -> Self {
        Self { request, tree: OnceCell::new() }
    }

    pub fn is_whole_build(&self, tree: &Tree) -> bool {
        matches!((&tree.start, self.request.host()), (Start::Target(top), Some(host)) if *top == host.target)
    }

    /// The host's tree, with its remote bases. If the host is not known, this is the function's own tree.
    pub fn tree(&self) -> Result<&Tree> {
        self.tree.get_or_init(|| self.walk()).as_ref().map_err(Report::clone)
    }

    fn walk(&self) -> Result<Tree> {
        let Request { renderer, context, .. } = self.request;
        let Some(host) = self.request.host() else {
            return walk(self.request.folder(), Depth::Everything, context);
        };
        let local = walk(&host.target, Depth::Everything, context)?;
        if !local.has_skipped_remotes {
            return Ok(local);
        }
        renderer.walk(local.start, &context.loader, &self.request.options(), &context.warnings)
    }

    /// Refuses the encrypted files that no `Decrypt` transformer will get, such as those of an overlay above the only one.
    ///
    /// `walked` is the host's tree, if the caller has that already.
    pub fn refuse_uncovered_files(&self, walked: Option<&Tree>) -> Result<()> {
        // KSOPS ignores the files that it does not list, and a KSOPS tree may leave those for Flux to decrypt.
        if !self.request.config.is_some_and(Function::is_decrypt) {
            return Ok(());
        }
        let tree = match walked {
            Some(tree) => tree,
            None if self.is_first_decrypt() => self.tree()?,
            None => return Ok(()),
        };
        // Most trees have no such file. Only if one seems to have is kustomize asked what a patch opts out.
        if OptedOut::default().left_encrypted(tree)?.is_empty() {
            return Ok(());
        }
        let files = self.request.renderer.opted_out(tree, &self.request.options())?.left_encrypted(tree)?;
        let cause = "no function comes after this encrypted file in the build, so nothing would decrypt it";
        let fix = format!(
            "list a Decrypt config last under the `transformers` of {}, or render with `unsops build`",
            tree.files[tree.top().file].name
        );
        let fault = Diagnostic::error(Code::Ciphertext, cause).fix(fix);
        files.iter().map(|file| fault.clone().file(&file.name)).collect::<Report>().or_ok(())
    }

    /// Whether no other `Decrypt` comes before this one in the build. If each of them walked the whole build, the cost
    /// would grow with the square of their number.
    fn is_first_decrypt(&self) -> bool {
        let Some(host) = self.request.host() else { return true };
        let start = walk(&host.target, Depth::UpToFirstDecrypt, self.request.context);
        let first = start
            .iter()
            .flat_map(|tree| &tree.functions)
            .find(|function| Function::is_decrypt(&function.config));
        first.is_none_or(|function| function.folder == self.request.folder())
    }
}

/// Walks the local files below `folder`. This needs no key, and fetches nothing.
pub fn walk(folder: &Path, depth: Depth, context: &Context) -> Result<Tree> {
    // kustomize has applied its load restrictor, or the function would not be running.
    Walker::local(&context.loader, context.keyless_opener(), depth).walk(Start::Target(folder.to_owned()))
}
