//! Chooses how a transformer gets its plaintext: by substitution where that is known to be exact, or else by a replay.

use std::collections::HashSet;
use std::sync::Arc;

use super::build::walk;
use super::call::{Opened, Transformer};
use super::replay::{Replay, prefer};
use super::route::Route;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::krm::Resource;
use crate::kustomize::scan::{self, OptedOut};
use crate::kustomize::tree::{Depth, Start, Tree, Walker};
use crate::render::substitute::safe;
use crate::sops::{Decrypted, ciphertext_in};
use crate::yaml::Node;

/// What a look at the files has shown.
enum Finding {
    /// Substitution is exact. These are the tree of the function's input, and its decrypted files.
    Safe(Box<Tree>, Vec<Arc<Decrypted>>),
    /// The reason why only a replay can give the plaintext.
    Unsafe(Box<Diagnostic>),
}

impl Transformer<'_> {
    /// `walked` is the tree of the function's own folder.
    pub fn open(&self, walked: Result<Tree>) -> Result<Opened> {
        let warnings = &self.request.context.warnings;
        let is_component = walked.as_ref().is_ok_and(|tree| tree.top().fields.is_component());
        let mut routes = if is_component { self.routes() } else { Vec::new() };
        let finding = if !routes.is_empty() {
            self.look_at_owners(&mut routes)?
        } else if is_component && self.holds_ciphertext() {
            Finding::Unsafe(
                Diagnostic::detail("kustomize may have acted on the ciphertext that this Component gets")
                    .into(),
            )
        } else {
            self.look_at(walked, self.request.config)?
        };
        let reason = match finding {
            Finding::Safe(tree, sources) => {
                warnings
                    .add(Diagnostic::detail("substituted: kustomize has only moved the encrypted values"));
                return Ok(Opened { tree: *tree, sources, replayed: None });
            }
            Finding::Unsafe(reason) => *reason,
        };
        warnings.add(Diagnostic { cause: format!("replayed: {}", reason.cause), ..reason.clone() });
        if !is_component {
            routes = self.routes();
        }
        Replay::new(*self, &reason).run(routes)
    }

    fn holds_ciphertext(&self) -> bool {
        self.items.iter().any(|item| !item.is_opted_out() && !scan::tokens_below(item).is_empty())
    }

    /// The routes from the host's top kustomization. There are none if the host's build cannot be followed.
    fn routes(&self) -> Vec<Route> {
        let Some(host) = self.request.host() else { return Vec::new() };
        let folder = self.request.folder();
        if host.target == folder {
            return vec![Route::direct(folder)];
        }
        let walker = Walker::local(&self.request.context.loader, self.opener, Depth::Outline);
        let outline = walker.walk(Start::Target(host.target.clone()));
        outline.map(|outline| Route::all(&outline, folder)).unwrap_or_default()
    }

    /// Looks at each tree that uses the function's Component, and drops the routes that the items cannot have come by.
    fn look_at_owners(&self, routes: &mut Vec<Route>) -> Result<Finding> {
        let context = self.request.context;
        let tokens: HashSet<String> = self.items.iter().flat_map(scan::tokens_below).collect();
        let mut walked: Vec<_> =
            routes.drain(..).map(|route| (walk(&route.owner, Depth::Everything, context), route)).collect();
        prefer(&mut walked, |(tree, _)| tree.as_ref().map_or(true, |tree| may_hold_all(tree, &tokens)));
        routes.extend(walked.iter().map(|(_, route)| route.clone()));

        let (mut owners, mut sources) = (Vec::new(), Vec::new());
        for (tree, _) in walked {
            match self.look_at(tree, None)? {
                Finding::Safe(tree, opened) => {
                    owners.push(tree);
                    sources.extend(opened);
                }
                finding @ Finding::Unsafe(_) => return Ok(finding),
            }
        }
        // If the items may have come from several owners, only the whole build is sure to hold their sources.
        let tree = match (owners.pop(), self.request.host()) {
            (Some(only), _) if owners.is_empty() => only,
            (_, host) => {
                walk(host.map_or(self.request.folder(), |host| &host.target), Depth::Everything, context)?
                    .into()
            }
        };
        Ok(Finding::Safe(tree, sources))
    }

    fn look_at(&self, tree: Result<Tree>, config: Option<&Node>) -> Result<Finding> {
        let tree = match tree {
            Ok(tree) => tree,
            // A placeholder stood where an encrypted kustomization names a file.
            Err(faults) if faults.iter().any(|fault| fault.code == Code::Redacted) => {
                return Ok(Finding::Unsafe(
                    Diagnostic::detail("a kustomization or config is encrypted").into(),
                ));
            }
            Err(faults) => return Err(faults),
        };
        let encrypted = OptedOut::of(self.items).other_files(&tree)?;
        let opened = self.opener.open_all(&encrypted.all())?;
        Ok(match safe::check(&tree, config, &encrypted, &opened) {
            Ok(()) => Finding::Safe(tree.into(), opened),
            Err(reason) => Finding::Unsafe(reason),
        })
    }
}

/// Whether all of `tokens` may have come from the files of `tree`.
fn may_hold_all(tree: &Tree, tokens: &HashSet<String>) -> bool {
    let texts = tree.files.all().iter().filter_map(|file| str::from_utf8(&file.bytes).ok());
    let held: HashSet<&str> = texts.flat_map(ciphertext_in).map(|(_, token)| token).collect();
    tree.has_skipped_remotes || tokens.iter().all(|token| held.contains(token.as_str()))
}
