//! Tells whether we print a file byte for byte as `sops decrypt` does, which a hash suffix depends on.
//!
//! sops moves and drops comments in more ways than can be listed. So this module lists the places in which the
//! property tests show a comment to be safe, and doubts a comment in any other place.

use super::file::EncryptedFile;
use super::syntax::{MAX_INI_KEY_WIDTH, Syntax};
use super::token::Token;
use crate::base::files;
use crate::yaml::{self, CommentLine, Node};

/// Something in a file that sops may print differently.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    pub cause: DoubtCause,
    /// The line of the stored file at or near which the cause stands.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubtCause {
    Comment,
    /// A YAML string of several lines starts with a tab. sops prints `null` for it.
    LeadingTab,
    /// An INI key is too long for us to align the others with it.
    LongKey,
}

/// Checks `file`, whose plaintext is `documents`.
pub(super) fn check(file: &EncryptedFile, documents: &[Node]) -> Result<(), Doubt> {
    match file.syntax {
        Syntax::Json | Syntax::Dotenv => Ok(()),
        Syntax::Ini => documents.iter().try_for_each(check_ini_keys),
        Syntax::Yaml => {
            check_stored_comments(file)?;
            // Decryption turns list items into comments and moves others, so both forms must be safe.
            file.documents.iter().chain(documents).try_for_each(check_document)
        }
    }
}

fn check_ini_keys(document: &Node) -> Result<(), Doubt> {
    // A key may be printed between triple quotes, which count toward its width.
    const QUOTE_BYTES: usize = 6;
    for entry in document.children().flat_map(Node::entries) {
        if entry.key.text().len() + QUOTE_BYTES > MAX_INI_KEY_WIDTH {
            return Err(Doubt { cause: DoubtCause::LongKey, line: entry.node.line });
        }
    }
    Ok(())
}

fn odd_comment(line: u32) -> Result<(), Doubt> {
    Err(Doubt { cause: DoubtCause::Comment, line })
}

/// Where a node stands, as far as that matters to its comments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Root,
    /// The value of a key that shares a line with its colon.
    MapValue,
    ListItem,
    /// No comment is known to be safe at or below this node.
    Unusual,
}

fn check_document(root: &Node) -> Result<(), Doubt> {
    check_node(root, Position::Root)
}

fn check_node(node: &Node, position: Position) -> Result<(), Doubt> {
    if node.text().is_some_and(|text| text.starts_with('\t') && text.contains('\n')) {
        return Err(Doubt { cause: DoubtCause::LeadingTab, line: node.line });
    }
    if !has_safe_comments(node, position) {
        return odd_comment(node.line);
    }
    let mut follows_comment = false;
    for (key, child) in node.keyed_children() {
        let child_position = match (position, key) {
            (Position::Unusual, _) | (Position::ListItem, None) => Position::Unusual,
            (_, Some(key)) if yaml::is_explicit_key(key) => Position::Unusual,
            (_, Some(_)) => Position::MapValue,
            (_, None) => Position::ListItem,
        };
        // The comments of an empty list are printed above the next key, and those that end a map below its last key.
        let is_last = node.entries().last().is_some_and(|last| std::ptr::eq(&last.node, child));
        if child_position == Position::Unusual && (follows_comment || (is_last && !node.below().is_empty())) {
            return odd_comment(child.line);
        }
        check_node(child, child_position)?;
        follows_comment = !child.below().is_empty();
    }
    Ok(())
}

/// Whether the comments around `node` itself are all in safe places.
fn has_safe_comments(node: &Node, position: Position) -> bool {
    let Some(comments) = node.comments() else { return true };
    let mut all = comments.above.iter().chain(&comments.beside).chain(&comments.below);
    if all.any(|comment| !yaml::is_one_line(comment.expose())) {
        return false;
    }
    let is_scalar = node.as_scalar().is_some();
    let has_children = node.children().next().is_some();
    let is_above_safe = match position {
        Position::MapValue => true,
        Position::ListItem => is_scalar || (node.is_map() && has_children),
        Position::Root | Position::Unusual => false,
    };
    let is_comment_item = node.text().and_then(Token::parse).is_some_and(|token| token.is_comment());
    let is_beside_safe = is_scalar && !is_comment_item && position != Position::Unusual;
    let is_below_safe = match position {
        Position::Root => has_children,
        // sops stores a comment beside `key: {}` or `key: []` inside the empty map or list.
        Position::MapValue => true,
        Position::ListItem => node.is_map() && has_children,
        Position::Unusual => false,
    };
    (comments.above.is_empty() || is_above_safe)
        && (comments.beside.is_none() || is_beside_safe)
        && (comments.below.is_empty() || is_below_safe)
}

/// Checks that each comment of the stored text is laid out as sops lays it out.
///
/// Indentation and blank lines decide which node sops gives a comment to. Our parser agrees with sops on the text
/// that sops writes, but may not on a comment that was typed into the encrypted file.
fn check_stored_comments(file: &EncryptedFile) -> Result<(), Doubt> {
    let text = files::decode(&file.bytes).unwrap_or_default();
    if !text.contains('#') {
        return Ok(());
    }
    let mut layout =
        Layout { lines: text.lines().collect(), comments: yaml::comment_lines(&text).into_iter() };
    for document in &file.documents {
        layout.check_children(document)?;
    }
    match layout.comments.next() {
        Some(comment) => odd_comment(comment.line),
        None => Ok(()),
    }
}

/// Walks the stored documents and the comments of their text side by side.
struct Layout<'a> {
    lines: Vec<&'a str>,
    /// The comments that the walk has not reached yet.
    comments: std::vec::IntoIter<CommentLine>,
}

impl Layout<'_> {
    fn check_children(&mut self, parent: &Node) -> Result<(), Doubt> {
        for child in parent.children() {
            self.check_above(child)?;
            if child.beside().is_some() {
                self.next_comment(child)?;
            }
            self.check_children(child)?;
        }
        self.check_below(parent)
    }

    /// The comments above a key or dash must fill the lines right above it, and be indented as it is.
    fn check_above(&mut self, node: &Node) -> Result<(), Doubt> {
        let column = indentation(self.line(node.line));
        for distance in (1..=node.above().len()).rev() {
            let line = self.next_comment(node)?;
            if line as usize + distance != node.line as usize || !self.is_comment_at(line, column) {
                return odd_comment(line);
            }
        }
        Ok(())
    }

    /// The comments that end a map or list must be right below a scalar, `{}` or `[]`, and be indented as its key or dash is.
    ///
    /// Below a nested map or list, sops may give a comment to that one instead.
    fn check_below(&mut self, parent: &Node) -> Result<(), Doubt> {
        let Some(last_child) = parent.children().last() else { return self.check_inside_empty_map(parent) };
        let mut column = indentation(self.line(last_child.line));
        if parent.is_map() && self.line(last_child.line).trim_start().starts_with("- ") {
            column += "- ".len();
        }
        for _ in parent.below() {
            let line = self.next_comment(parent)?;
            let follows_leaf = last_child.children().next().is_none()
                && !self.line(line.saturating_sub(1)).trim().is_empty();
            if !follows_leaf || !self.is_comment_at(line, column) {
                return odd_comment(line);
            }
        }
        Ok(())
    }

    /// sops writes the comments of an empty map on the lines between its braces.
    fn check_inside_empty_map(&mut self, node: &Node) -> Result<(), Doubt> {
        for _ in node.below() {
            let comment = self.comments.next();
            if !node.is_map() || comment.is_none_or(|comment| comment.line <= node.line) {
                return odd_comment(node.line);
            }
        }
        Ok(())
    }

    /// The line of the next comment, which belongs to `owner`.
    fn next_comment(&mut self, owner: &Node) -> Result<u32, Doubt> {
        match self.comments.next() {
            Some(comment) if !comment.is_inside_brackets => Ok(comment.line),
            _ => Err(Doubt { cause: DoubtCause::Comment, line: owner.line }),
        }
    }

    fn is_comment_at(&self, number: u32, column: usize) -> bool {
        let line = self.line(number);
        indentation(line) == column && line.trim_start_matches(' ').starts_with('#')
    }

    fn line(&self, number: u32) -> &str {
        let index = (number as usize).checked_sub(1);
        index.and_then(|index| self.lines.get(index)).copied().unwrap_or_default()
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
