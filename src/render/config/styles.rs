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
use crate::yaml::{Form, Node, Scalar, Typed, Value};

/// The items in which some style could not be restored.
#[derive(Default)]
pub struct Doubts(Vec<Doubt>);

struct Doubt {
    /// The item's position.
    item: usize,
    /// The strings that may or may not have had quotes.
    strings: HashSet<Field>,
    /// Whether a `null` may have been an empty value. A strategic merge drops those, and keeps `null`.
    has_null: bool,
}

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
        for patch in patches.iter().filter(|patch| patch.matches_as_earlier_step(&item.node)) {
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
        let has_null = history == History::Unseen && item.node.any_scalar(&mut |value| value.is_null());
        if has_null || !restorer.doubts.is_empty() {
            doubts.0.push(Doubt { item: position, strings: restorer.doubts, has_null });
        }
    }
    doubts
}

impl Doubts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses each of `patches` whose result depends on one of the doubts.
    pub fn check(&self, items: &[Item], patches: &[PatchDocument]) -> Result<()> {
        let mut faults = Report::default();
        for patch in patches.iter().filter(|patch| patch.document.is_map()) {
            let mut typed_fields = Vec::new();
            visit_values(&patch.document, &mut Field::new(), &mut |field, value| {
                if !value.is_string() && !value.is_null() {
                    typed_fields.push(field.clone());
                }
            });
            let mut reached =
                self.0.iter().filter(|doubt| patch.matches_as_later_step(&items[doubt.item].node));
            if reached.clone().any(|doubt| doubt.has_null) {
                let cause = "this patch meets a resource in which Helm or a function wrote `null` or an empty value. A patch \
                             drops only the empty one, and kustomize does not tell the function which it was";
                let fix = "list the patch under a kustomization's `patches`, and the function only in the top kustomization";
                faults.add(Diagnostic::error(Code::Patch, cause).file(&patch.file).fix(fix));
            } else if reached.any(|doubt| typed_fields.iter().any(|field| doubt.strings.contains(field))) {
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
    /// Whether no patch has met the item.
    has_one_source: bool,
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
        Self {
            written,
            has_one_source: sources.len() == 1,
            history,
            doubts: HashSet::new(),
            is_changed: false,
        }
    }

    fn run(mut self, item: &mut Node) -> Self {
        self.visit(item, &mut Field::new());
        self
    }

    fn visit(&mut self, node: &mut Node, field: &mut Field) {
        match &mut node.value {
            Value::Scalar(value) => {
                self.respell(value, field);
                self.restore_quotes(value, field);
            }
            Value::Map(entries) => {
                for entry in entries {
                    field.push(entry.key.text().to_owned());
                    self.visit(&mut entry.node, field);
                    field.pop();
                }
            }
            Value::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    field.push(name_in_list(item, index));
                    match &mut item.value {
                        // A patch replaces such an item, so its quotes have no effect.
                        Value::Scalar(value) => self.respell(value, field),
                        _ => self.visit(item, field),
                    }
                    field.pop();
                }
            }
        }
    }

    /// An empty value and `null` differ under a patch, and `1.20` and `1.2` under a replacement.
    fn respell(&mut self, value: &mut Scalar, field: &Field) {
        let mut spellings =
            self.written.get(field).into_iter().flatten().filter(|source| is_respelt(source, value));
        if let Some(&source) = spellings.next()
            && self.history == History::Merged
            && source != value
            && spellings.all(|other| *other == source)
        {
            *value = source.clone();
            self.is_changed = true;
        }
    }

    fn restore_quotes(&mut self, value: &mut Scalar, field: &Field) {
        // Without quotes, such a text would not be a string.
        if !value.is_string() || !Scalar::plain(value.text()).is_string() {
            return;
        }
        let is_merged = self.history == History::Merged;
        let is_copy = |source: &&Scalar| source.text() == value.text() && source.is_string();
        let has_quotes = |source: &&Scalar| source.form != Form::Plain;
        let mut written = self.written.get(field).cloned().unwrap_or_default();
        // In one document, several values have the same field only as the nameless items of a list.
        if self.has_one_source && written.iter().any(is_copy) {
            written.retain(is_copy);
        }
        if self.history != History::Unseen
            && written.iter().all(|source| has_quotes(source) == value.needs_quotes())
        {
            return;
        }
        let restored = if is_merged && written.iter().all(has_quotes) {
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

/// Whether `source` is no string, and kustomize prints it as `printed`.
fn is_respelt(source: &Scalar, printed: &Scalar) -> bool {
    match (source.typed(), printed.typed()) {
        (Typed::String, _) => false,
        (Typed::Float(float), Typed::Int(integer)) => float == integer as f64,
        (Typed::Time(time), Typed::String) => time.to_rfc_3339() == printed.text(),
        (written, printed) => written == printed,
    }
}

fn visit_values<'a>(node: &'a Node, field: &mut Field, visit: &mut impl FnMut(&Field, &'a Scalar)) {
    if let Some(value) = node.as_scalar() {
        return visit(field, value);
    }
    for (index, (key, child)) in node.keyed_children().enumerate() {
        field.push(key.map_or_else(|| name_in_list(child, index), str::to_owned));
        visit_values(child, field, visit);
        field.pop();
    }
}

/// A patch merges maps by their `name`, and replaces any other list whole.
fn name_in_list(item: &Node, index: usize) -> String {
    if item.is_map() { item.text_at(&["name"]).unwrap_or_default().to_owned() } else { index.to_string() }
}
