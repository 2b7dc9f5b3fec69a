//! Writes nodes as block-style YAML, in the layout of either sops or kustomize.

use super::node::{Entry, Form, Node, Scalar, Value};
use super::quote::{self, Quoting};
use crate::base::secret::SecretString;

/// go-yaml writes a longer key in the explicit form, after `?`.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Byte for byte what `sops decrypt` prints, since name hashes depend on it. `indent` is from 2 to 9.
    Sops { indent: usize },
    /// Indents maps by two spaces and lists not at all, and avoids forms that YAML readers disagree on.
    Kustomize,
}

/// Writes documents with `---` between them.
pub fn emit_stream<'a>(documents: impl IntoIterator<Item = &'a Node>, layout: Layout) -> SecretString {
    let mut emitter = Emitter { out: String::new(), layout, deferred_comments: Vec::new() };
    for (index, document) in documents.into_iter().enumerate() {
        if index > 0 {
            emitter.out.push_str("---\n");
        }
        emitter.document(document);
    }
    emitter.out.into()
}

pub fn emit(document: &Node, layout: Layout) -> SecretString {
    emit_stream([document], layout)
}

/// Whether `key` is written after a `?`, with its colon on another line.
pub fn is_explicit_key(key: &str) -> bool {
    key.len() > MAX_SIMPLE_KEY_BYTES || !is_one_line(key)
}

/// Whether `text` holds nothing that a YAML reader takes for a line break.
pub fn is_one_line(text: &str) -> bool {
    !text.contains(quote::is_break_when_read)
}

/// Where the first child of a map or list goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FirstChild {
    OnNewLine,
    /// The child continues the current line, after a `-` or the `:` of an explicit key.
    OnSameLine,
}

struct Emitter {
    out: String,
    layout: Layout,
    /// The comments inside an empty list. go-yaml writes them above the next key or item, and drops
    /// them if that key or item has comments of its own.
    deferred_comments: Vec<SecretString>,
}

impl Emitter {
    fn document(&mut self, root: &Node) {
        if has_children(root) {
            self.collection(root, 0, FirstChild::OnNewLine);
        } else {
            self.comments(root.below(), 0);
            self.leaf(root, 2);
        }
    }

    /// The column for what is nested under a key at `column`.
    fn nested_column(&self, column: usize) -> usize {
        match self.layout {
            Layout::Sops { indent } => (column / indent + 1) * indent,
            Layout::Kustomize => column + 2,
        }
    }

    /// Writes the children of a map or list at `column`.
    fn collection(&mut self, node: &Node, column: usize, first_child: FirstChild) {
        for (index, child) in node.children().enumerate() {
            if index > 0 || first_child == FirstChild::OnNewLine {
                if node.is_list() {
                    self.start_line(&comments_above_dash(child, index), column);
                } else {
                    self.start_line(child.above(), column);
                }
            }
            match node.entries().get(index) {
                Some(entry) => self.entry(entry, column),
                None => self.item(child, column),
            }
        }
        self.closing_comments(node.below(), column);
    }

    /// Writes the comments above a key or dash, and indents the line that the key or dash goes on.
    fn start_line(&mut self, comments: &[SecretString], column: usize) {
        let deferred = std::mem::take(&mut self.deferred_comments);
        self.comments(if comments.is_empty() { &deferred } else { comments }, column);
        self.indent(column);
    }

    /// Writes the comments that end a map or list, and then any that are still deferred.
    fn closing_comments(&mut self, comments: &[SecretString], column: usize) {
        self.comments(comments, column);
        let deferred = std::mem::take(&mut self.deferred_comments);
        if !deferred.is_empty() && !comments.is_empty() {
            self.out.push('\n');
        }
        self.comments(&deferred, column);
    }

    fn entry(&mut self, Entry { key, node }: &Entry, column: usize) {
        let nested = self.nested_column(column);
        let is_explicit = is_explicit_key(key.text());
        if is_explicit {
            self.out.push_str("? ");
            self.scalar(key, nested, None);
            self.end_line();
            self.indent(column);
        } else {
            self.scalar(key, column, None);
        }
        self.out.push(':');

        if !has_children(node) {
            self.leaf_after_key(node, nested);
        } else if is_explicit && nested > column + 1 {
            self.indent(nested - column - 1);
            self.collection(node, nested, FirstChild::OnSameLine);
        } else {
            self.comment_beside_collection(node);
            self.out.push('\n');
            let is_unindented = node.is_list() && self.layout == Layout::Kustomize;
            self.collection(node, if is_unindented { column } else { nested }, FirstChild::OnNewLine);
        }
    }

    fn leaf_after_key(&mut self, node: &Node, column: usize) {
        if !node.as_scalar().is_some_and(is_empty_null) {
            self.out.push(' ');
        }
        self.leaf(node, column);
        if node.is_list() {
            self.deferred_comments = node.below().to_vec();
        }
    }

    fn item(&mut self, node: &Node, column: usize) {
        self.out.push_str("- ");
        if has_children(node) {
            self.collection(node, column + 2, FirstChild::OnSameLine);
        } else {
            self.leaf(node, column + 2);
        }
    }

    /// Finishes a line with a scalar, `{}` or `[]`. Further lines of the scalar start at `column`.
    fn leaf(&mut self, node: &Node, column: usize) {
        match &node.value {
            Value::Scalar(scalar) => self.scalar(scalar, column, node.beside()),
            Value::List(_) | Value::Map(_) => {
                self.out.push_str(if node.is_list() { "[]" } else { "{}" });
                self.comment_beside_collection(node);
            }
        }
        self.end_line();
    }

    fn scalar(&mut self, scalar: &Scalar, column: usize, comment: Option<&SecretString>) {
        let text = scalar.text();
        if scalar.form == Form::Binary {
            self.out.push_str("!!binary ");
        } else if self.layout != Layout::Kustomize && text == "<<" {
            self.out.push_str("!!merge ");
        }
        match self.quoting(scalar) {
            Quoting::Plain => self.out.push_str(text),
            Quoting::Double => quote::write_double_quoted(text, &mut self.out),
            Quoting::Single => {
                self.out.push('\'');
                self.indented_text(&text.replace('\'', "''"), column);
                self.out.push('\'');
            }
            Quoting::Block => {
                // A block's comment goes beside its header, since anything after that is content.
                self.block(text, column, comment);
                return;
            }
        }
        self.comment_beside(comment);
    }

    fn quoting(&self, scalar: &Scalar) -> Quoting {
        let text = scalar.text();
        if is_empty_null(scalar) {
            return Quoting::Plain;
        }
        // sops loses a block that starts with a tab. Double quotes keep the value, in either layout.
        if text.starts_with('\t') {
            return Quoting::Double;
        }
        let quoting = match scalar.form {
            Form::Plain | Form::Binary => quote::for_text(text),
            Form::String => quote::for_string(text),
            Form::Quoted => match quote::for_string(text) {
                Quoting::Plain => Quoting::Double,
                needed => needed,
            },
        };
        if self.layout == Layout::Kustomize && readers_disagree(scalar, quoting) {
            Quoting::Double
        } else {
            quoting
        }
    }

    fn block(&mut self, text: &str, column: usize, comment: Option<&SecretString>) {
        self.block_header(text);
        self.comment_beside(comment);
        self.out.push('\n');
        if !text.starts_with(quote::is_break) {
            self.indent(column);
        }
        self.indented_text(text, column);
    }

    /// Writes `|`, with the indicators that preserve leading spaces and trailing line breaks.
    fn block_header(&mut self, text: &str) {
        self.out.push('|');
        if text.starts_with(|c| c == ' ' || quote::is_break(c)) {
            self.out.push_str(&self.nested_column(0).to_string());
        }
        match text.strip_suffix(quote::is_break) {
            None => self.out.push('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(quote::is_break) => self.out.push('+'),
            Some(_) => {}
        }
    }

    /// Continues the current line with `text`, and indents each further line that is not empty.
    fn indented_text(&mut self, text: &str, column: usize) {
        for (index, line) in text.split_inclusive(quote::is_break).enumerate() {
            if index > 0 && !line.starts_with(quote::is_break) {
                self.indent(column);
            }
            self.out.push_str(line);
        }
    }

    fn comment_beside(&mut self, comment: Option<&SecretString>) {
        if let Some(comment) = comment {
            self.out.extend([" #", comment.expose()]);
        }
    }

    /// kpt's functions read such a comment, as in `args: # kpt-set: ${args}`. sops never prints one.
    fn comment_beside_collection(&mut self, node: &Node) {
        if self.layout == Layout::Kustomize {
            self.comment_beside(node.beside());
        }
    }

    fn comments(&mut self, comments: &[SecretString], column: usize) {
        // A decrypted comment can hold line breaks. Each line needs a `#`, or it would be read as YAML.
        for line in comments.iter().flat_map(|comment| comment.expose().split(quote::is_break_when_read)) {
            self.indent(column);
            self.out.extend(["#", line, "\n"]);
        }
    }

    fn indent(&mut self, column: usize) {
        self.out.extend(std::iter::repeat_n(' ', column));
    }

    fn end_line(&mut self) {
        if !self.out.ends_with(quote::is_break) {
            self.out.push('\n');
        }
    }
}

fn has_children(node: &Node) -> bool {
    node.children().next().is_some()
}

/// Whether `scalar` is a null that is written as nothing at all, as in `key:`.
fn is_empty_null(scalar: &Scalar) -> bool {
    scalar.form == Form::Plain && scalar.text().is_empty()
}

/// Whether YAML readers would differ on the value of `scalar` if it were written with `quoting`.
fn readers_disagree(scalar: &Scalar, quoting: Quoting) -> bool {
    let text = scalar.text();
    match quoting {
        Quoting::Block => text.starts_with([' ', '\t', '\n']) || text.contains(['\u{2028}', '\u{2029}']),
        Quoting::Single => text.contains(quote::is_break),
        Quoting::Plain | Quoting::Double => scalar.form == Form::String && matches!(text, "<<" | "="),
    }
}

/// The comments to write above the dash of the list item at `index`.
///
/// An item shares its line with its first child, so that child's comments go above the dash too.
/// Where several lists and maps start on one line, go-yaml keeps only the innermost comments.
fn comments_above_dash(item: &Node, index: usize) -> Vec<SecretString> {
    let inner = opening_comments(item);
    // The first item starts on the same line as its list, so the inner comments replace its own.
    let mut comments =
        if index == 0 && !inner.is_empty() { inner.to_vec() } else { [item.above(), inner].concat() };
    let mut list = item;
    while let Some(first_item) = list.items().first() {
        let inner = opening_comments(first_item);
        if !inner.is_empty() {
            comments = inner.to_vec();
        }
        list = first_item;
    }
    comments
}

/// The first comments inside a map or list: those above its first child, or all of them if it is empty.
fn opening_comments(node: &Node) -> &[SecretString] {
    match node.children().next() {
        Some(first_child) => first_child.above(),
        None => node.below(),
    }
}
