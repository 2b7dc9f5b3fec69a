//! Finds the text of each item in a `ResourceList` that kpt wrote.
//!
//! kpt writes the items back over the package. So an item that is unchanged goes back as it came, with its anchors and
//! styles.

use std::collections::HashMap;

use super::{Resource, annotation};
use crate::yaml::{self, CommentHandling, Node, Options};

/// By the line of the item's node. The default knows no item.
#[derive(Default)]
pub struct ItemTexts<'a>(HashMap<u32, &'a str>);

impl<'a> ItemTexts<'a> {
    pub fn new(input: &'a [u8], items: &[Node]) -> Self {
        if !items.iter().any(|item| annotation::PATHS.iter().any(|name| item.annotation(name).is_some())) {
            return Self::default();
        }
        let list =
            str::from_utf8(input).ok().and_then(|text| text.split_once("\nitems:\n")).unwrap_or_default().1;
        // Only a dash or a comment can stand in the first column, until the list ends.
        let (mut starts, mut offset, mut comments_start) = (Vec::new(), 0, None);
        for line in list.split_inclusive('\n') {
            match line.as_bytes() {
                [b'-', ..] => starts.push(comments_start.take().unwrap_or(offset)),
                [b'#', ..] => drop(comments_start.get_or_insert(offset)),
                [b' ', ..] => comments_start = None,
                [b'\n'] => {}
                _ => break,
            }
            offset += line.len();
        }
        if starts.len() != items.len() || !list[..offset].ends_with('\n') {
            return Self::default();
        }
        starts.push(offset);
        Self(
            items
                .iter()
                .zip(starts.windows(2))
                .map(|(item, range)| (item.line, &list[range[0]..range[1]]))
                .collect(),
        )
    }

    pub fn of(&self, item: &Node) -> Option<&'a str> {
        self.0.get(&item.line).copied()
    }

    /// `item` parsed once more from its text, this time with comments. Returns `None` if it has none.
    pub fn with_comments(&self, item: &Node) -> Option<Node> {
        let text = self.of(item).filter(|text| text.contains('#'))?;
        let options = Options { comments: CommentHandling::Keep, ..Options::AS_GO_READS };
        let mut list = yaml::parse_with(text, options).ok()?.pop()?;
        Some(list.items_mut()?.pop()?.at_line(item.line))
    }
}
