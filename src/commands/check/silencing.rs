//! Finds the comments by which a YAML document silences a kind of finding.

use std::ops::Range;

use regex::regex;

use crate::yaml::{self, Node};

/// The lines of each document that holds `# unsops:allow-SUBJECT`, in order. Comments above the first `---` go with what follows it.
pub fn documents_allowing(subject: &str, text: &str) -> Vec<Range<u32>> {
    let (mut ranges, mut line, mut is_carried) = (Vec::new(), 1_u32, false);
    for (index, piece) in yaml::split_documents(text).into_iter().enumerate() {
        let end = line.saturating_add(piece.lines().count().try_into().unwrap_or(u32::MAX));
        let has_comment = has_comment(piece, subject);
        if has_comment || is_carried {
            ranges.push(line..end);
        }
        is_carried = has_comment
            && index == 0
            && yaml::parse(piece).is_ok_and(|documents| documents.iter().all(Node::is_null));
        line = end;
    }
    ranges
}

/// The same text inside a value, as in a block scalar, is no comment.
fn has_comment(document: &str, subject: &str) -> bool {
    let comment = regex!(r"(?:^|\s)# *unsops:allow-([a-z-]+)");
    let count = |text: &str| comment.captures_iter(text).filter(|found| &found[1] == subject).count();
    let in_all = count(document);
    let mut in_values = 0;
    if in_all > 0 {
        for root in yaml::parse(document).unwrap_or_default().iter().filter(|root| root.is_map()) {
            root.visit(&mut |_, node| in_values += count(node.text().unwrap_or_default()));
        }
    }
    in_all > in_values
}
