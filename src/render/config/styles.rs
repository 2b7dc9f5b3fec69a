//! Gives values back the style that they had before kustomize handed them to the function.
//!
//! kustomize prints a function's input anew, with only the quotes that are needed, and with `null` for an empty value.
//! That would change what a later patch does: a value keeps the quotes of the one that it replaces, so `3` over `"auto"`
//! is a string and over `auto` a number. The source files still show the style. Where they leave a doubt, a patch that
//! depends on it is refused.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::item::{Item, State};
use super::patches::{Manifests, PatchDocument};
use super::stage::Site;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::krm::{Resource, annotation, resources_in};
use crate::kustomize::tree::{Function, Listing, Role};
use crate::sops::Decrypted;
use crate::yaml::{Form, Node, Scalar, Value};

/// The strings that may or may not have had quotes: for each item that has any, its position and their fields.
#[derive(Default)]
pub struct Doubts(Vec<(usize, HashSet<Field>)>);

/// The keys that lead to a value. An item of a list counts by its `name`, since a patch need not keep its position.
type Field = Vec<String>;

/// Restores the styles in the items that kustomize sent. `opened` has the decrypted files among their sources.
pub fn restore(items: &mut [Item], site: Site<'_>, opened: &[Arc<Decrypted>]) -> Doubts {
    let manifests = Manifests::new(site.tree, opened);
    let (layers, functions) = site.earlier_steps();
    let patches = manifests.patches(layers);
    let files = site.tree.files.all().iter().filter(|file| file.has_role(Role::Resource));
    let documents: Vec<Node> = files.flat_map(|file| manifests.documents(file)).collect();
    let mut by_name: HashMap<(&str, &str), Vec<&Node>> = HashMap::new();
    for resource in documents.iter().flat_map(resources_in) {
        by_name.entry((resource.kind(), resource.name())).or_default().push(resource);
    }
    // KSOPS adds only what sops prints, and that has no needless quotes.
    let has_unseen_sources = site.tree.layers.iter().any(|layer| layer.fields.has_helm_charts())
        || functions
            .iter()
            .any(|function| !Function::is_bare(&function.config) && !Function::is_ksops(&function.config));
    let has_other_transformers = functions
        .iter()
        .any(|function| function.listing == Listing::Transformers && !Function::is_ours(&function.config));

    let mut doubts = Doubts::default();
    for (position, item) in items.iter_mut().enumerate().filter(|(_, item)| item.state != State::Added) {
        let is_generated = item.node.annotation(annotation::GENERATOR_BEHAVIOR).is_some();
        let ids = item.node.ids();
        let originals = ids.iter().filter_map(|id| by_name.get(&(id.kind, id.name))).flatten();
        let mut sources: Vec<&Node> = originals.copied().collect();
        let mut history = match sources.is_empty() {
            _ if is_generated => History::Rewritten,
            true if has_unseen_sources => History::Unseen,
            true => History::Rewritten,
            false if has_other_transformers => History::Rewritten,
            false => History::Merged,
        };
        for patch in patches.iter().filter(|patch| patch.may_have_reached(&item.node)) {
            if patch.document.is_map() {
                sources.push(&patch.document);
            } else if history == History::Merged {
                history = History::Rewritten;
            }
        }
        let restorer = Restorer::new(&sources, history).run(&mut item.node);
        if restorer.is_changed {
            item.mark_changed();
        }
        if !restorer.doubts.is_empty() {
            doubts.0.push((position, restorer.doubts));
        }
    }
    doubts
}

impl Doubts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses each of `patches` that puts a number, a boolean or a date over one of the strings in doubt.
    pub fn check(&self, items: &[Item], patches: &[PatchDocument]) -> Result<()> {
        let mut faults = Report::default();
        for patch in patches.iter().filter(|patch| patch.document.is_map()) {
            let mut typed_fields = Vec::new();
            visit_values(&patch.document, &mut Field::new(), &mut |field, value| {
                if !value.is_string() && !value.is_null() {
                    typed_fields.push(field.clone());
                }
            });
            let depends_on_quotes = self.0.iter().any(|(position, fields)| {
                typed_fields.iter().any(|field| fields.contains(field))
                    && patch.may_reach(&items[*position].node)
            });
            if depends_on_quotes {
                let cause = "this patch puts a number, a boolean or a date over a string. The result is a string if the old \
                             value had quotes, and kustomize does not tell the function whether it had";
                let fix = "put the new value in quotes; or list the patch under a kustomization's `patches`, and the \
                           function only in the top kustomization";
                faults.add(Diagnostic::error(Code::Patch, cause).file(&patch.file).fix(fix));
            }
        }
        faults.without_repeats().or_ok(())
    }
}

/// How well the files show what has happened to an item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum History {
    /// It was read from a file, and has only been merged with patches. Each value has the style of one of those.
    Merged,
    /// A generator, a JSON6902 patch or a function may have written it anew, without needless quotes.
    Rewritten,
    /// Helm or a function may have made it, in any style.
    Unseen,
}

struct Restorer<'a> {
    /// The values that the item's file and its patches have for each field.
    written: HashMap<Field, Vec<&'a Scalar>>,
    history: History,
    doubts: HashSet<Field>,
    is_changed: bool,
}

impl<'a> Restorer<'a> {
    fn new(sources: &[&'a Node], history: History) -> Self {
        let mut written: HashMap<Field, Vec<&Scalar>> = HashMap::new();
        for source in sources {
            visit_values(source, &mut Field::new(), &mut |field, value| {
                written.entry(field.clone()).or_default().push(value);
            });
        }
        Self { written, history, doubts: HashSet::new(), is_changed: false }
    }

    fn run(mut self, item: &mut Node) -> Self {
        self.visit(item, &mut Field::new());
        self
    }

    fn visit(&mut self, node: &mut Node, field: &mut Field) {
        match &mut node.value {
            Value::Scalar(value) => self.restore(value, field),
            Value::Map(entries) => {
                for entry in entries {
                    field.push(entry.key.text().to_owned());
                    self.visit(&mut entry.node, field);
                    field.pop();
                }
            }
            Value::List(items) => {
                for item in items.iter_mut().filter(|item| item.is_map()) {
                    field.push(name_in_list(item));
                    self.visit(item, field);
                    field.pop();
                }
            }
        }
    }

    fn restore(&mut self, value: &mut Scalar, field: &Field) {
        let written = self.written.get(field).map_or(&[][..], Vec::as_slice);
        let is_merged = self.history == History::Merged;
        let is_copy = |source: &&Scalar| source.text() == value.text() && source.is_string();
        let has_quotes = |source: &&Scalar| source.form != Form::Plain;
        let restored = if !value.is_string() {
            // An empty value and `null` differ under a patch, and `1.0` and `1` under a replacement.
            match written {
                [source] if is_merged && source.typed() == value.typed() && *source != value => {
                    (*source).clone()
                }
                _ => return,
            }
        } else if self.history != History::Unseen
            && written.iter().all(|source| has_quotes(source) == value.needs_quotes())
        {
            return;
        } else if is_merged && written.iter().all(has_quotes) {
            Scalar::new(value.text(), Form::Quoted)
        } else if is_merged && !written.iter().any(has_quotes) && written.iter().any(is_copy) {
            // kustomize has added quotes to a word such as `yes`.
            Scalar::plain(value.text())
        } else {
            self.doubts.insert(field.clone());
            return;
        };
        *value = restored;
        self.is_changed = true;
    }
}

/// Visits each value that has a key. A patch replaces the plain items of a list, so their style has no effect.
fn visit_values<'a>(node: &'a Node, field: &mut Field, visit: &mut impl FnMut(&Field, &'a Scalar)) {
    if let Some(value) = node.as_scalar() {
        return visit(field, value);
    }
    for (key, child) in node.keyed_children().filter(|(key, child)| key.is_some() || child.is_map()) {
        field.push(key.map_or_else(|| name_in_list(child), str::to_owned));
        visit_values(child, field, visit);
        field.pop();
    }
}

fn name_in_list(item: &Node) -> String {
    item.text_at(&["name"]).unwrap_or_default().to_owned()
}
