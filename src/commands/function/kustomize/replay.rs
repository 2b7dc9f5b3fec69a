//! Replays the host's build on plaintext, as far as the function's own position.

use std::collections::HashMap;

use super::call::{Opened, Transformer};
use super::route::Route;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::commands::function::request::Request;
use crate::krm::{Resource, annotation};
use crate::kustomize::scan::OptedOut;
use crate::kustomize::tree::{Depth, LoadRestrictor, Start, Tree, Walker};
use crate::render::{self, Options, Position};
use crate::yaml::Node;

pub struct Replay<'a> {
    call: Transformer<'a>,
    /// Why substitution will not do.
    reason: &'a Diagnostic,
    options: Options,
}

impl<'a> Replay<'a> {
    pub fn new(call: Transformer<'a>, reason: &'a Diagnostic) -> Self {
        Self { call, reason, options: call.request.options() }
    }

    /// Replays whichever of `routes` the host has taken. Without any, the function's own folder is all that is known.
    pub fn run(mut self, routes: Vec<Route>) -> Result<Opened> {
        let mut builds = Vec::new();
        if routes.is_empty() {
            builds.push(self.build_alone()?);
        }
        for route in routes {
            builds.push((self.walk(route.start)?, self.position(route.earlier_calls)?));
        }
        let Transformer { request: Request { renderer, context, .. }, items, .. } = self.call;
        prefer(&mut builds, |(tree, position)| self.gives_same_input(tree, position));
        let mut results = Vec::new();
        for (tree, position) in builds {
            results.push((
                renderer.replay(&tree, position, &OptedOut::of(items), &self.options, &context.warnings)?,
                tree,
            ));
        }
        // If an earlier call has decrypted everything, the input is the result.
        prefer(&mut results, |(resources, _)| are_same(&resources.documents, items));
        match results.pop() {
            Some((last, tree))
                if results.iter().all(|(other, _)| are_same(&other.documents, &last.documents)) =>
            {
                self.check_order(&tree, &last.documents)?;
                Ok(Opened { tree, sources: last.sources, replayed: Some(last.documents) })
            }
            _ => self.refuse(
                "this kustomization is used several times, and its input does not tell which use this is",
            ),
        }
    }

    /// The build of the function's own folder, if nothing from above it can have shaped the input.
    fn build_alone(&mut self) -> Result<(Tree, Position)> {
        let Transformer { request: Request { context, config, .. }, items, .. } = self.call;
        let host = self.call.request.host();
        let start = Route::direct(self.call.request.folder()).start;
        if host.is_none() {
            // The host has applied its own load restrictor to the paths that it could read.
            let seen = Walker::local(&context.loader, context.keyless_opener(), Depth::Everything)
                .walk(start.clone());
            if seen.is_ok_and(|tree| !tree.has_secret_settings()) {
                self.options.flags.load_restrictor = LoadRestrictor::None;
            }
        }
        let tree = self.walk(start)?;
        let (layers, functions) = tree.before_top_transformer(config);
        let has_charts = layers.iter().any(|layer| layer.fields.has_helm_charts());
        let runs_programs =
            has_charts || render::check_permission(&tree, functions, &self.options.flags).is_err();
        if host.is_none() && runs_programs {
            return self
                .refuse("it needs Helm or someone else's function, and the flags of the host are not known");
        }
        let has_origins = items
            .iter()
            .any(|item| annotation::BUILD_METADATA.iter().any(|name| item.annotation(name).is_some()));
        let may_inherit_namespace = has_charts && tree.top().fields.namespace.is_empty();
        if tree.top().fields.is_component() || has_origins || may_inherit_namespace {
            return self
                .refuse("its input depends on the kustomizations above this one, and those cannot be found");
        }
        Ok((tree, self.position(0)?))
    }

    fn walk(&self, start: Start) -> Result<Tree> {
        let Request { renderer, context, .. } = self.call.request;
        renderer.walk(start, &context.loader, &self.options, &context.warnings)
    }

    fn position(&self, earlier_calls: usize) -> Result<Position> {
        let Some(config) = self.call.request.config else {
            return self.refuse("the function was given no config to find its place by");
        };
        Ok(Position { folder: self.call.request.folder().to_owned(), config: config.clone(), earlier_calls })
    }

    /// Whether the build, on the ciphertext, gives the function what the host gave it.
    fn gives_same_input(&self, tree: &Tree, position: &Position) -> bool {
        let items = self.call.request.renderer.replay_as_stored(tree, position.clone(), &self.options);
        items.is_some_and(|items| are_same(&items, self.call.items))
    }

    /// kustomize keeps a resource in its place only if the function returns it under the same name. Any other goes last.
    fn check_order(&self, tree: &Tree, replayed: &[Node]) -> Result<()> {
        let places: HashMap<_, usize> =
            self.call.items.iter().enumerate().map(|(place, item)| (item.id(), place)).collect();
        if replayed.is_sorted_by_key(|item| places.get(&item.id()).copied().unwrap_or(usize::MAX)) {
            return Ok(());
        }
        let is_fifo = |tree: &Tree| tree.top().fields.sort_options.order == "fifo";
        let keeps_order = self.call.request.host().map_or_else(
            || is_fifo(tree),
            |host| {
                let walker =
                    Walker::local(&self.call.request.context.loader, self.call.opener, Depth::Outline);
                host.keeps_order
                    || walker.walk(Start::Target(host.target.clone())).is_ok_and(|top| is_fifo(&top))
            },
        );
        if keeps_order {
            self.refuse(
                "kustomize would move a resource with an encrypted name to the end of its unsorted output",
            )
        } else {
            Ok(())
        }
    }

    fn refuse<T>(&self, obstacle: &str) -> Result<T> {
        let cause = format!("{}, so the build must be replayed; but {obstacle}", self.reason.cause);
        let fault = Diagnostic::error(Code::NeedsBuild, cause)
            .fix("render with `unsops build`, or list the folder under the `resources` of a Decrypt config");
        let Diagnostic { file, line, field, .. } = self.reason.clone();
        Err(Report::from(Diagnostic { file, line, field, ..fault }))
    }
}

/// Whether two lists hold the same resources, in any order, apart from the annotations that last for one call.
fn are_same(first: &[Node], second: &[Node]) -> bool {
    let bare = |item: &Node| {
        let mut item = item.clone();
        item.remove_annotations(annotation::is_for_one_call);
        item
    };
    let by_id: HashMap<_, &Node> = first.iter().map(|item| (item.id(), item)).collect();
    let is_in_first =
        |item: &Node| by_id.get(&item.id()).is_some_and(|other| bare(item).has_same_data(&bare(other)));
    first.len() == second.len() && second.iter().all(is_in_first)
}

/// Keeps only the `candidates` that pass `test`, if any does. A single candidate is not tested.
pub fn prefer<T>(candidates: &mut Vec<T>, mut test: impl FnMut(&T) -> bool) {
    if candidates.len() > 1 {
        let passed: Vec<T> = candidates.extract_if(.., |candidate| test(candidate)).collect();
        if !passed.is_empty() {
            *candidates = passed;
        }
    }
}
