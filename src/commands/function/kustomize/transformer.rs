//! Chooses how a transformer gets its plaintext: by substitution where that is known to be exact, or else by a replay.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::replay::Replay;
use super::replay::prefer;
use super::route::Route;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::commands::Context;
use crate::commands::function::parent::HostBuild;
use crate::kustomize::tree::{Depth, Start, Tree, Walker};
use crate::render::Renderer;
use crate::render::scan::{self, OptedOut};
use crate::render::substitute::safe;
use crate::sops::{Decrypted, Opener, ciphertext_in};
use crate::yaml::Node;

/// One call of the function under `transformers`.
#[derive(Clone, Copy)]
pub struct Transformer<'a> {
    pub context: &'a Context,
    pub renderer: &'a Renderer<'a>,
    pub opener: Opener<'a>,
    /// None if the parent is not known to be kustomize or kubectl.
    pub host: Option<&'a HostBuild>,
    pub config: Option<&'a Node>,
    pub items: &'a [Node],
}

pub struct Opened {
    /// A tree that holds the function's own kustomization.
    pub tree: Tree,
    /// The files that the items came from, decrypted and verified.
    pub sources: Vec<Arc<Decrypted>>,
    /// What is to take the place of the host's items, after a replay.
    pub replayed: Option<Vec<Node>>,
}

/// What a look at the files has shown.
enum Finding {
    Safe(Vec<Arc<Decrypted>>),
    /// The reason why only a replay can give the plaintext.
    Unsafe(Box<Diagnostic>),
}

/// Walks the local files below `folder`. This needs no key, and fetches nothing.
pub fn walk(folder: &Path, depth: Depth, context: &Context) -> Result<Tree> {
    // kustomize has applied its load restrictor, or the function would not be running.
    Walker::local(&context.loader, context.keyless_opener(), depth).walk(Start::Target(folder.to_owned()))
}

impl Transformer<'_> {
    pub fn folder(&self) -> &Path {
        self.context.loader.working_dir()
    }

    /// `own` is the walk of the function's own folder.
    pub fn open(&self, own: Result<Tree>) -> Result<Opened> {
        let is_component = own.as_ref().is_ok_and(|tree| tree.top().fields.is_component());
        let mut routes = if is_component { self.routes() } else { Vec::new() };
        let finding = if routes.is_empty() {
            self.look_at(&own, self.config)?
        } else {
            self.look_at_owners(&mut routes)?
        };
        let reason = match (finding, own) {
            (Finding::Safe(sources), own) => {
                self.context
                    .warnings
                    .add(Diagnostic::detail("substituted: kustomize has only moved the encrypted values"));
                return Ok(Opened { tree: own?, sources, replayed: None });
            }
            (Finding::Unsafe(reason), _) => *reason,
        };
        self.context
            .warnings
            .add(Diagnostic { cause: format!("replayed: {}", reason.cause), ..reason.clone() });
        if !is_component {
            routes = self.routes();
        }
        Replay::new(*self, &reason).run(routes)
    }

    /// The routes from the host's top kustomization. There are none if the host's build cannot be followed.
    fn routes(&self) -> Vec<Route> {
        let Some(host) = self.host else { return Vec::new() };
        if host.target == self.folder() {
            return vec![Route::direct(self.folder())];
        }
        let walker = Walker::local(&self.context.loader, self.opener, Depth::Outline);
        let outline = walker.walk(Start::Target(host.target.clone()));
        outline.map(|outline| Route::all(&outline, self.folder())).unwrap_or_default()
    }

    /// Looks at each tree that uses the function's Component, and drops the routes that the items cannot have come by.
    fn look_at_owners(&self, routes: &mut Vec<Route>) -> Result<Finding> {
        let tokens: HashSet<String> = self.items.iter().flat_map(scan::tokens_below).collect();
        let mut walked: Vec<_> = routes
            .drain(..)
            .map(|route| (walk(&route.owner, Depth::Everything, self.context), route))
            .collect();
        prefer(&mut walked, |(tree, _)| tree.as_ref().map_or(true, |tree| may_hold_all(tree, &tokens)));
        let (trees, kept): (Vec<_>, Vec<_>) = walked.into_iter().unzip();
        *routes = kept;
        let mut sources = Vec::new();
        for tree in &trees {
            match self.look_at(tree, None)? {
                Finding::Safe(opened) => sources.extend(opened),
                finding @ Finding::Unsafe(_) => return Ok(finding),
            }
        }
        Ok(Finding::Safe(sources))
    }

    fn look_at(&self, tree: &Result<Tree>, config: Option<&Node>) -> Result<Finding> {
        let tree = match tree {
            Ok(tree) => tree,
            // A placeholder stood where an encrypted kustomization names a file.
            Err(faults) if faults.iter().any(|fault| fault.code == Code::Redacted) => {
                return Ok(Finding::Unsafe(
                    Diagnostic::detail("a kustomization or config is encrypted").into(),
                ));
            }
            Err(faults) => return Err(faults.clone()),
        };
        let opted_out = OptedOut::of(self.items);
        let encrypted = opted_out.other_files(tree)?;
        let opened = self.opener.open_all(&encrypted.all())?;
        Ok(safe::check(tree, config, &encrypted, &opened)
            .map_or_else(Finding::Unsafe, |()| Finding::Safe(opened)))
    }
}

/// Whether all of `tokens` may have come from the files of `tree`.
fn may_hold_all(tree: &Tree, tokens: &HashSet<String>) -> bool {
    let texts = tree.files.all().iter().filter_map(|file| str::from_utf8(&file.bytes).ok());
    let held: HashSet<&str> = texts.flat_map(ciphertext_in).map(|(_, token)| token).collect();
    tree.has_skipped_remotes || tokens.iter().all(|token| held.contains(token.as_str()))
}
