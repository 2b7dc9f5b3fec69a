//! Puts the keys and comments of two versions of a map into one order.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::Versions;

/// Whether both sides have moved items, and not in the same way.
pub fn is_in_conflict<T: Eq + Hash>(items: Versions<&[T]>, is_comment: impl Fn(&T) -> bool) -> bool {
    let sets = items.map(|items| items.iter().collect::<HashSet<_>>());
    let counts = |item: &&T| {
        !is_comment(item) && [&sets.base, &sets.ours, &sets.theirs].iter().all(|set| set.contains(item))
    };
    items.map(|items| items.iter().filter(counts).collect::<Vec<_>>()).resolve(PartialEq::eq).is_none()
}

/// Each item that either side has, once. If only one side has moved items, its order counts.
///
/// Where both have inserted something in one place, ours comes first. A new comment stays above what follows it.
pub fn merged<'a, T: Eq + Hash>(items: Versions<&'a [T]>, is_comment: impl Fn(&T) -> bool) -> Vec<&'a T> {
    let sets = items.map(|items| items.iter().collect::<HashSet<_>>());
    let is_in_both = |item: &&T| sets.ours.contains(item) && sets.theirs.contains(item);
    let is_in_all = |item: &&T| is_in_both(item) && sets.base.contains(item);
    let ours_has_moved = !items.ours.iter().filter(is_in_all).eq(items.base.iter().filter(is_in_all));
    let anchors = if ours_has_moved { items.ours } else { items.theirs }.iter().filter(is_in_both);

    // The items that only one side has, by the nearest one above them that both have.
    let inserted = |side: &'a [T]| {
        let (mut runs, mut anchor) = (HashMap::<Option<&T>, Vec<&T>>::new(), None);
        for item in side {
            if is_in_both(&item) {
                anchor = Some(item);
            } else {
                runs.entry(anchor).or_default().push(item);
            }
        }
        runs
    };
    let (mut runs, mut merged) = ([inserted(items.ours), inserted(items.theirs)], Vec::new());
    for anchor in [None].into_iter().chain(anchors.map(Some)) {
        merged.extend(anchor);
        let mut comments_at_end = Vec::new();
        for mut run in runs.iter_mut().filter_map(|runs| runs.remove(&anchor)) {
            let length = run.iter().rposition(|item| !is_comment(item)).map_or(0, |last| last + 1);
            comments_at_end.extend(run.split_off(length));
            merged.extend(run);
        }
        merged.extend(comments_at_end);
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_keeps_its_insertions_and_moves() {
        // A capital stands for a comment.
        for (base, ours, theirs, expected) in [
            ("ab", "abx", "aby", "abxy"),
            ("ab", "xab", "ayb", "xayb"),
            ("abc", "cab", "abyc", "caby"),
            ("abc", "axbc", "cba", "cbax"),
            ("ab", "aCb", "ayb", "ayCb"),
            ("ab", "aCxb", "aDyEb", "aCxDyEb"),
            ("", "ab", "ba", "ba"),
        ] {
            let items = Versions { base, ours, theirs }.map(str::as_bytes);
            let merged: Vec<u8> = merged(items, u8::is_ascii_uppercase).into_iter().copied().collect();
            assert_eq!(str::from_utf8(&merged), Ok(expected));
        }
    }
}
