//! The tree that holds a document: scalars, lists and ordered maps, with their lines and comments.
//!
//! Any scalar or comment may be plaintext, so all text in the tree is held in wiped types.

use super::base64::{decode_base64, encode_wrapped_base64};
use super::quote::{self, Quoting};
use super::typing::{self, Typed};
use crate::base::secret::{SecretBytes, SecretString};

/// A value, with its line and comments.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// The line on which the node or its key starts, counted from 1. A node built in code has line 0.
    pub line: u32,
    comments: Option<Box<Comments>>,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

/// A key of a map, with its value.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Scalar,
    pub node: Node,
}

/// The comments around a node. Each is stored as the text after its `#`.
#[derive(Clone, Debug, Default)]
pub struct Comments {
    /// The comments on the lines above the node's key or dash.
    pub above: Vec<SecretString>,
    /// The comment at the end of a scalar's line, or of the line on which a map or list starts.
    pub beside: Option<SecretString>,
    /// The comments after the last child of a map or list.
    pub below: Vec<SecretString>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    text: SecretString,
    pub form: Form,
}

/// How a scalar's text is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A scalar without quotes. Its text decides its type, and the emitter writes that text unchanged.
    Plain,
    /// A string, even if the text looks like a number, a boolean or null.
    String,
    /// A string that is written with quotes though it needs none. Only [`Node::keep_quotes`] and patches make one.
    Quoted,
    /// Bytes that are not UTF-8, held as base64.
    Binary,
}

impl Scalar {
    pub fn new(text: impl Into<SecretString>, form: Form) -> Self {
        Self { text: text.into(), form }
    }

    pub fn plain(text: impl Into<SecretString>) -> Self {
        Self::new(text, Form::Plain)
    }

    pub fn string(text: impl Into<SecretString>) -> Self {
        Self::new(text, Form::String)
    }

    /// Makes a string if `bytes` are UTF-8, and a binary scalar otherwise.
    pub fn from_bytes(bytes: SecretBytes) -> Self {
        match bytes.into_string() {
            Ok(text) => Self::string(text),
            Err(bytes) => Self::new(encode_wrapped_base64(bytes.expose()), Form::Binary),
        }
    }

    pub fn text(&self) -> &str {
        self.text.expose()
    }

    pub fn to_bytes(&self) -> SecretBytes {
        match self.form {
            Form::Binary => decode_base64(self.text()).unwrap_or_default(),
            _ => self.text().as_bytes().into(),
        }
    }

    pub fn typed(&self) -> Typed {
        match self.form {
            Form::Plain => typing::resolve(self.text()),
            _ => Typed::String,
        }
    }

    /// Whether this is a string that is written with quotes, or as a block.
    pub fn needs_quotes(&self) -> bool {
        self.form == Form::Quoted
            || (self.form == Form::String && quote::for_string(self.text()) != Quoting::Plain)
    }

    /// The scalar as a YAML 1.1 boolean, which may also be spelled `yes`, `no`, `on` or `off`.
    /// kustomize reads its configuration as YAML 1.1.
    pub fn as_bool_in_yaml_1_1(&self) -> Option<bool> {
        match self.typed() {
            Typed::Bool(flag) => Some(flag),
            _ if self.form == Form::Plain => typing::yaml_1_1_bool(self.text()),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.form == Form::Plain && typing::is_null(self.text())
    }

    pub fn is_string(&self) -> bool {
        matches!(self.typed(), Typed::String)
    }
}

impl Node {
    pub fn new(value: Value) -> Self {
        Self { value, line: 0, comments: None }
    }

    pub fn null() -> Self {
        Scalar::plain("null").into()
    }

    pub fn string(text: impl Into<SecretString>) -> Self {
        Scalar::string(text).into()
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Value::List(items.into_iter().collect()))
    }

    pub fn map<K: Into<SecretString>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries.into_iter().map(|(key, node)| Entry { key: Scalar::string(key), node });
        Self::new(Value::Map(entries.collect()))
    }

    pub fn empty_map() -> Self {
        Self::new(Value::Map(Vec::new()))
    }

    pub fn at_line(mut self, line: u32) -> Self {
        self.line = line;
        self
    }

    pub fn comments(&self) -> Option<&Comments> {
        self.comments.as_deref()
    }

    pub fn comments_mut(&mut self) -> &mut Comments {
        self.comments.get_or_insert_default()
    }

    /// The comments above this node's key or dash.
    pub fn above(&self) -> &[SecretString] {
        self.comments().map_or(&[], |comments| &comments.above)
    }

    /// The comment at the end of this node's line.
    pub fn beside(&self) -> Option<&SecretString> {
        self.comments()?.beside.as_ref()
    }

    /// The comments after the last child of this map or list.
    pub fn below(&self) -> &[SecretString] {
        self.comments().map_or(&[], |comments| &comments.below)
    }

    /// Puts `earlier` before the comments that stand above this node.
    pub fn comment_above(&mut self, earlier: Vec<SecretString>) {
        if !earlier.is_empty() {
            self.comments_mut().above.splice(..0, earlier);
        }
    }

    /// Puts `earlier` before the comments that end this map or list.
    pub fn comment_below(&mut self, earlier: Vec<SecretString>) {
        if !earlier.is_empty() {
            self.comments_mut().below.splice(..0, earlier);
        }
    }

    /// Drops each comment in or below this node that does not pass `keep`.
    pub fn retain_comments(&mut self, keep: &impl Fn(&str) -> bool) {
        if let Some(comments) = &mut self.comments {
            comments.above.retain(|comment| keep(comment.expose()));
            comments.beside.take_if(|comment| !keep(comment.expose()));
            comments.below.retain(|comment| keep(comment.expose()));
        }
        self.children_mut().for_each(|child| child.retain_comments(keep));
    }

    /// Has each value of a freshly parsed node written with quotes again if it had any.
    pub fn keep_quotes(&mut self) {
        self.replace_form(Form::String, Form::Quoted);
    }

    /// Undoes [`Self::keep_quotes`].
    pub fn drop_needless_quotes(&mut self) {
        self.replace_form(Form::Quoted, Form::String);
    }

    fn replace_form(&mut self, old: Form, new: Form) {
        match &mut self.value {
            Value::Scalar(scalar) if scalar.form == old => scalar.form = new,
            _ => self.children_mut().for_each(|child| child.replace_form(old, new)),
        }
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        match &self.value {
            Value::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        if self.is_null() { None } else { self.as_scalar().map(Scalar::text) }
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// The items of a list. Any other node has no items.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        match &mut self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a map. Any other node has no entries.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Vec<Entry>> {
        match &mut self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The values of a map, or the items of a list.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.keyed_children().map(|(_, child)| child)
    }

    /// Like [`Self::children`], but each value of a map comes with its key.
    pub fn keyed_children(&self) -> impl Iterator<Item = (Option<&str>, &Self)> {
        let entries = self.entries().iter().map(|entry| (Some(entry.key.text()), &entry.node));
        self.items().iter().map(|item| (None, item)).chain(entries)
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (items, entries): (&mut [Self], &mut [Entry]) = match &mut self.value {
            Value::List(items) => (items, &mut []),
            Value::Map(entries) => (&mut [], entries),
            Value::Scalar(_) => (&mut [], &mut []),
        };
        items.iter_mut().chain(entries.iter_mut().map(|entry| &mut entry.node))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|entry| entry.key.text() == key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.entries_mut()?.iter_mut().find(|entry| entry.key.text() == key).map(|entry| &mut entry.node)
    }

    /// The node that `keys` lead to through nested maps.
    pub fn at(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn text_at(&self, keys: &[&str]) -> Option<&str> {
        self.at(keys)?.text()
    }

    /// The items of the list under `key`, or an empty slice if there is no such list.
    pub fn items_at(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The node under `key`, for writing. A missing key is added with a null value.
    ///
    /// If this node is not a map, an empty map replaces it first.
    pub fn slot(&mut self, key: &str) -> &mut Self {
        let Value::Map(ref mut entries) = self.value else {
            self.value = Value::Map(Vec::new());
            return self.slot(key);
        };
        match entries.iter().position(|entry| entry.key.text() == key) {
            Some(index) => &mut entries[index].node,
            None => &mut entries.push_mut(Entry { key: Scalar::string(key), node: Self::null() }).node,
        }
    }

    pub fn set(&mut self, key: &str, node: Self) {
        *self.slot(key) = node;
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let entries = self.entries_mut()?;
        let index = entries.iter().position(|entry| entry.key.text() == key)?;
        Some(entries.remove(index).node)
    }

    /// Whether any scalar in or below this node passes `test`. Keys are not tested.
    pub fn any_scalar(&self, test: &mut impl FnMut(&Scalar) -> bool) -> bool {
        match &self.value {
            Value::Scalar(scalar) => test(scalar),
            _ => self.children().any(|child| child.any_scalar(test)),
        }
    }
}

impl From<Scalar> for Node {
    fn from(scalar: Scalar) -> Self {
        Self::new(Value::Scalar(scalar))
    }
}
