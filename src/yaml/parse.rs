//! Parses YAML or JSON text into nodes. This is the only file that uses granit-parser.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use granit_parser::{ErrorKind, Event, Parser, Placement, ScalarStyle, ScanError, Span, StructureStyle, Tag};

use super::base64::decode_base64;
use super::limits::{MAX_DEPTH, Size, Usage, too_deep};
use super::node::{Entry, Form, Node, Scalar, Value};
use super::separators::Separated;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;

/// The anchor id that granit-parser gives a node without an anchor.
const NO_ANCHOR: usize = 0;

/// What the parser keeps beyond the values themselves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub comments: CommentHandling,
    /// Accept a key that appears twice in one map. JSON allows that, and sops keeps both entries.
    pub repeated_keys: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommentHandling {
    #[default]
    Drop,
    /// Attach each comment to its node.
    Keep,
    /// As `Keep`, but a comment between a key and its value moves above the key, where sops prints it.
    KeepAsSops,
}

/// Parses the documents of a stream, without comments. Aliases are expanded, and `<<` stays a key.
pub fn parse(text: &str) -> Result<Vec<Node>> {
    parse_with(text, Options::default())
}

pub fn parse_with(text: &str, options: Options) -> Result<Vec<Node>> {
    let mut builder = TreeBuilder { options, ..TreeBuilder::default() };
    let separated = Separated::new(text);
    for event in events(separated.as_ref().map_or(text, |text| &text.with_line_feeds), options) {
        let (mut event, span) = event.map_err(|error| scan_error(&error))?;
        if let (Some(separated), Event::Scalar { value, style, .. }) = (&separated, &mut event) {
            *value = builder.with_separators(value, *style, &span, separated)?.into();
        }
        builder.add_event(event, span).map_err(|faults| faults.map(|fault| fault.line(line_of(&span))))?;
    }
    Ok(builder.finish())
}

fn events(text: &str, options: Options) -> impl Iterator<Item = Result<(Event<'_>, Span), ScanError>> {
    // go-yaml is a port of libyaml, and the first three settings follow libyaml where it leaves the standard.
    let parser_options = granit_parser::options! {
        bom_inside_document_as_content: true,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        emit_comments: options.comments != CommentHandling::Drop,
        max_buffered_comment_events: 1 << 20,
    };
    Parser::new_from_str_with_options(text, parser_options)
}

/// Where a comment stands in a text.
#[derive(Clone, Copy, Debug)]
pub struct CommentLine {
    pub line: u32,
    /// Whether the comment is inside `{}` or `[]`.
    pub is_inside_brackets: bool,
}

/// Finds the comments of `text`, in order, up to its first syntax error.
pub fn comment_lines(text: &str) -> Vec<CommentLine> {
    let mut comments = Vec::new();
    let mut open_brackets: usize = 0;
    for (event, span) in
        events(text, Options { comments: CommentHandling::Keep, repeated_keys: true }).map_while(Result::ok)
    {
        match event {
            Event::SequenceStart { style: StructureStyle::Flow, .. }
            | Event::MappingStart { style: StructureStyle::Flow, .. } => open_brackets += 1,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open_brackets = open_brackets.saturating_sub(1)
            }
            Event::Comment { .. } => {
                comments.push(CommentLine { line: line_of(&span), is_inside_brackets: open_brackets > 0 })
            }
            _ => {}
        }
    }
    comments
}

/// Splits a stream before each `---` line. No text is dropped, so the pieces join up to the stream again.
pub fn split_documents(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for line_break in memchr::memmem::find_iter(text.as_bytes(), "\n---") {
        let marker = line_break + 1;
        let next = text[marker + "---".len()..].chars().next();
        if next.is_none_or(|c| c.is_ascii_whitespace()) {
            pieces.push(&text[start..marker]);
            start = marker;
        }
    }
    pieces.push(&text[start..]);
    pieces
}

fn scan_error(error: &ScanError) -> Diagnostic {
    let fault = match error.kind() {
        ErrorKind::RecursionLimitExceeded => too_deep(),
        // The parser's own message would quote the character, which may be part of a secret.
        ErrorKind::UnexpectedCharacter { .. } => syntax_error("unexpected character"),
        _ => syntax_error(&error.info()),
    };
    fault.line(u32::try_from(error.marker().line()).unwrap_or(0))
}

fn syntax_error(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("not valid YAML or JSON: {cause}"))
        .fix("correct the syntax; if the file was cut off or damaged, restore it from git")
}

fn line_of(span: &Span) -> u32 {
    u32::try_from(span.start.line()).unwrap_or(0)
}

/// Builds documents from the parser's events.
#[derive(Default)]
struct TreeBuilder {
    options: Options,
    documents: Vec<Node>,
    /// The maps and lists that enclose the current event, outermost first.
    parents: Vec<Parent>,
    /// The anchored nodes of the current document, by anchor id.
    anchors: HashMap<usize, AnchoredNode>,
    /// Comments that are not attached to a node yet.
    pending_comments: Vec<PendingComment>,
    usage: Usage,
}

/// A map or list whose children are still being read.
struct Parent {
    node: Node,
    size: Size,
    anchor_id: usize,
    column: usize,
    /// The length of the path from the document's root to this node.
    path_bytes: usize,
    pending_key: Option<PendingKey>,
    /// The comments above the child that is being read.
    child_comments: Vec<SecretString>,
}

/// A key whose value has not been read yet.
struct PendingKey {
    key: Scalar,
    line: u32,
    comment_beside: Option<SecretString>,
}

struct PendingComment {
    text: SecretString,
    column: usize,
}

struct AnchoredNode {
    node: Node,
    size: Size,
}

impl TreeBuilder {
    fn add_event(&mut self, event: Event<'_>, span: Span) -> Result<()> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = Size::of_scalar(&value);
                let line = self.first_line(&value, style, &span);
                let scalar = read_scalar(value, style, tag.as_deref());
                self.start_node(size.lines)?;
                self.end_node(Node::from(scalar).at_line(line), size, anchor_id)
            }
            Event::Alias { anchor_id, .. } => self.add_alias(anchor_id, span),
            Event::SequenceStart { anchor_id, .. } => {
                self.start_collection(Value::List(Vec::new()), anchor_id, span)
            }
            Event::MappingStart { anchor_id, .. } => {
                self.start_collection(Value::Map(Vec::new()), anchor_id, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end_collection(span),
            Event::Comment { value, placement, .. } => {
                self.count_node(1)?;
                self.add_comment(value.into_owned().into(), placement, span);
                Ok(())
            }
            Event::DocumentEnd { .. } => {
                self.end_document();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The `value` of a scalar, with the separators that the parser was not shown.
    fn with_separators(
        &self,
        value: &str,
        style: ScalarStyle,
        span: &Span,
        text: &Separated,
    ) -> Result<String> {
        if matches!(style, ScalarStyle::Literal { .. }) {
            return Ok(text.restore_literal(value, self.first_line(value, style, span) as usize));
        }
        let Some(own_text) = text.scalar_text(span.start.index()..span.end.index()) else {
            return Ok(value.to_owned());
        };
        let scalar = events(&own_text, Options::default()).find_map(|event| match event {
            Ok((Event::Scalar { value, .. }, _)) if !matches!(style, ScalarStyle::Folded { .. }) => {
                Some(value.into_owned())
            }
            _ => None,
        });
        scalar.ok_or_else(|| {
            syntax_error("a Unicode line separator stands in a folded value").line(line_of(span)).into()
        })
    }

    /// The line on which a scalar starts. A block starts at its `|` or `>`, but its span starts at its first text.
    fn first_line(&self, value: &str, style: ScalarStyle, span: &Span) -> u32 {
        let is_block = matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
        if !is_block || value.is_empty() || self.parents.is_empty() {
            return line_of(span);
        }
        let blank_lines = value.bytes().take_while(|byte| *byte == b'\n').count();
        u32::try_from(span.start.line().saturating_sub(blank_lines + 1)).unwrap_or(0)
    }

    fn finish(mut self) -> Vec<Node> {
        // Comments can follow the last document's end.
        self.end_document();
        self.documents
    }

    fn end_document(&mut self) {
        self.anchors.clear();
        if !self.pending_comments.is_empty()
            && let Some(root) = self.documents.last_mut()
        {
            root.comments_mut().below.extend(self.pending_comments.drain(..).map(|comment| comment.text));
        }
    }

    fn add_alias(&mut self, anchor_id: usize, span: Span) -> Result<()> {
        // The parser refuses unknown anchors, so one that is missing here is on a node that has not ended.
        let Some(anchored) = self.anchors.get(&anchor_id) else {
            return syntax_error("an alias forms a cycle with its own anchor").refuse();
        };
        let size = anchored.size;
        self.usage.count_copy(size)?;
        let copy = anchored.node.clone().at_line(line_of(&span));
        self.start_node(size.lines)?;
        self.end_node(copy, size, NO_ANCHOR)
    }

    fn start_collection(&mut self, empty: Value, anchor_id: usize, span: Span) -> Result<()> {
        if self.parents.len() >= MAX_DEPTH {
            return too_deep().refuse();
        }
        self.start_node(1)?;
        self.parents.push(Parent {
            node: Node::new(empty).at_line(line_of(&span)),
            size: Size::EMPTY_COLLECTION,
            anchor_id,
            column: span.start.col(),
            path_bytes: self.current_path_bytes(),
            pending_key: None,
            child_comments: Vec::new(),
        });
        Ok(())
    }

    fn end_collection(&mut self, span: Span) -> Result<()> {
        let Some(Parent { mut node, size, anchor_id, column, .. }) = self.parents.pop() else {
            return Ok(());
        };
        let inside = self.count_closing_comments(&node, column, span.start.col());
        node.comment_below(self.pending_comments.drain(..inside).map(|comment| comment.text).collect());

        if !self.options.repeated_keys
            && let Some(entry) = first_repeated_key(node.entries())
        {
            return syntax_error(&format!("the key on line {} is repeated", entry.node.line)).refuse();
        }
        self.end_node(node, size, anchor_id)
    }

    /// How many of the pending comments end `collection`, whose children start at `column`.
    ///
    /// A comment belongs to the collection if it is indented at least as far as the children, and further than the
    /// text that follows, at `next_column`. An empty collection owns every comment between its brackets.
    fn count_closing_comments(&self, collection: &Node, mut column: usize, next_column: usize) -> usize {
        let Some(last_child) = collection.children().last() else { return self.pending_comments.len() };
        // Where several collections end together, go-yaml gives the first comments to the innermost one, even if
        // those comments are indented as an outer one is.
        if last_child.children().next().is_none()
            && let Some(first) = self.pending_comments.first()
        {
            column = column.min(first.column);
        }
        let is_inside = |comment: &&PendingComment| comment.column >= column && comment.column > next_column;
        self.pending_comments.iter().take_while(is_inside).count()
    }

    /// Counts a node that fills `lines` lines. If it is a key or a list item, it gets the pending comments.
    fn start_node(&mut self, lines: usize) -> Result<()> {
        if let Some(parent) = self.parents.last_mut()
            && parent.pending_key.is_none()
        {
            parent.child_comments.extend(self.pending_comments.drain(..).map(|comment| comment.text));
        }
        self.count_node(lines)
    }

    /// Adds a complete node to its parent, or to the documents if it has no parent.
    fn end_node(&mut self, node: Node, size: Size, anchor_id: usize) -> Result<()> {
        if self.parents.len() + size.depth > MAX_DEPTH {
            return too_deep().refuse();
        }
        if anchor_id != NO_ANCHOR {
            self.usage.count_copy(size)?;
            self.anchors.insert(anchor_id, AnchoredNode { node: node.clone(), size });
        }
        let Some(parent) = self.parents.last_mut() else {
            self.documents.push(node);
            return Ok(());
        };
        parent.add_child(node, size)
    }

    fn add_comment(&mut self, text: SecretString, placement: Placement, span: Span) {
        if placement == Placement::Right
            && let Some(parent) = self.parents.last_mut()
        {
            if let Some(key) = &mut parent.pending_key {
                match self.options.comments {
                    CommentHandling::KeepAsSops => parent.child_comments.push(text),
                    _ => key.comment_beside = Some(text),
                }
                return;
            }
            if let Some(child) = parent.last_child_mut()
                && child.line == line_of(&span)
            {
                child.comments_mut().beside = Some(text);
                return;
            }
        }
        self.pending_comments.push(PendingComment { text, column: span.start.col() });
    }

    fn count_node(&mut self, lines: usize) -> Result<()> {
        self.usage.count_node(self.current_path_bytes(), lines)
    }

    /// The length of the path to the node that is being read: its keys, and the indentation of each level.
    fn current_path_bytes(&self) -> usize {
        const INDENT_BYTES: usize = 4;
        let Some(parent) = self.parents.last() else { return 0 };
        let key_bytes = parent.pending_key.as_ref().map_or(0, |pending| pending.key.text().len());
        parent.path_bytes + INDENT_BYTES + key_bytes
    }
}

impl Parent {
    /// Adds an item to a list. In a map, children are keys and values in turn.
    fn add_child(&mut self, mut child: Node, size: Size) -> Result<()> {
        self.size.add_child(size);
        match (&mut self.node.value, self.pending_key.take()) {
            (Value::Map(entries), Some(PendingKey { key, line, comment_beside })) => {
                if comment_beside.is_some() {
                    child.comments_mut().beside = comment_beside;
                }
                child.comment_above(std::mem::take(&mut self.child_comments));
                entries.push(Entry { key, node: child.at_line(line) });
            }
            (Value::List(items), _) => {
                child.comment_above(std::mem::take(&mut self.child_comments));
                items.push(child);
            }
            _ => {
                let Value::Scalar(key) = child.value else {
                    return syntax_error("a map or list is used as a key").refuse();
                };
                self.pending_key = Some(PendingKey { key, line: child.line, comment_beside: None });
            }
        }
        Ok(())
    }

    fn last_child_mut(&mut self) -> Option<&mut Node> {
        match &mut self.node.value {
            Value::Map(entries) => entries.last_mut().map(|entry| &mut entry.node),
            Value::List(items) => items.last_mut(),
            Value::Scalar(_) => None,
        }
    }
}

fn read_scalar(value: Cow<'_, str>, style: ScalarStyle, tag: Option<&Tag>) -> Scalar {
    let (text, form) = match style {
        // An implicit scalar is a value that was left out, as in `key:`.
        ScalarStyle::Plain { implicit: true, .. } => (String::new(), Form::Plain),
        ScalarStyle::Plain { .. } if !value.contains('\n') => (value.into_owned(), Form::Plain),
        _ => (value.into_owned(), Form::String),
    };
    match tag {
        Some(tag) => tagged_scalar(text, tag),
        None => Scalar::new(text, form),
    }
}

/// Applies a tag. As in sops and kustomize, a tag that YAML does not define leaves a string.
fn tagged_scalar(text: String, tag: &Tag) -> Scalar {
    match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("binary") => match decode_base64(&text) {
            Some(bytes) => Scalar::from_bytes(bytes),
            None => Scalar::string(text),
        },
        Some("int" | "float" | "bool" | "null" | "timestamp" | "merge") => Scalar::plain(text),
        _ => Scalar::string(text),
    }
}

/// The first entry that has the same key as an earlier one.
fn first_repeated_key(entries: &[Entry]) -> Option<&Entry> {
    // Most maps are small, and comparing a few keys is cheaper than hashing them.
    if entries.len() <= 16 {
        for (index, entry) in entries.iter().enumerate() {
            if entries[..index].iter().any(|earlier| earlier.key.text() == entry.key.text()) {
                return Some(entry);
            }
        }
        return None;
    }
    let mut seen = HashSet::with_capacity(entries.len());
    entries.iter().find(|entry| !seen.insert(entry.key.text()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        parse(text).unwrap_err().to_string()
    }

    #[test]
    fn nesting_stops_at_the_limit_also_through_aliases() {
        let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(&nested(200, "x")).is_ok());
        assert!(refusal(&nested(201, "x")).contains("200 levels"));
        assert!(
            refusal(&format!("a: &a {}\nb: {}", nested(150, "x"), nested(150, "*a"))).contains("200 levels")
        );
    }

    #[test]
    fn a_refusal_quotes_nothing() {
        for text in ["a: @hunter2", "hunter2: 1\nhunter2: 2", "a: *hunter2", "a: \"hunter2\\q\""] {
            assert!(!refusal(text).contains("hunter2") && !refusal(text).contains('@'), "{text}");
        }
    }

    #[test]
    fn pieces_start_at_document_markers() {
        assert_eq!(split_documents("a: 1\n--- # b\n---x: 2\n---"), ["a: 1\n", "--- # b\n---x: 2\n", "---"]);
    }
}
