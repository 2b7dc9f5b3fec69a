//! Finds which items of two lists belong together.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

/// An item that is in both lists, or in one of them.
pub type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);

/// The search for the shortest diff can take quadratic time. After this long, a longer diff is taken.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

/// The runs in which two sequences are equal, and those in which they differ.
pub fn runs<K: Hash + Ord>(old: &[K], new: &[K]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + DIFF_TIMEOUT))
}

/// Pairs items whose order matters. Between those with equal keys, the others are paired by position.
pub fn in_order<'a, T, K: Hash + Ord>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Pair<'a, T>> {
    let [old_keys, new_keys] = [old, new].map(|items| items.iter().map(&key).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for run in runs(&old_keys, &new_keys) {
        let (old, new) = (&old[run.old_range()], &new[run.new_range()]);
        pairs.extend((0..old.len().max(new.len())).map(|index| (old.get(index), new.get(index))));
    }
    pairs
}

/// Pairs items whose order does not matter, in rounds. Each round pairs what is left by a looser key.
pub struct Rounds<'a, T> {
    old: Vec<&'a T>,
    pairs: Vec<Pair<'a, T>>,
}

impl<'a, T> Rounds<'a, T> {
    pub fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old: old.iter().collect(), pairs: new.iter().map(|item| (None, Some(item))).collect() }
    }

    pub fn by<K: Hash + Eq>(self, key: impl Fn(&'a T) -> K) -> Self {
        self.by_any(|item| [key(item)])
    }

    /// Pairs the items that have any of their keys in common.
    pub fn by_any<K: Hash + Eq, I: IntoIterator<Item = K>>(mut self, keys: impl Fn(&'a T) -> I) -> Self {
        let mut positions = HashMap::<K, VecDeque<usize>>::new();
        for (position, item) in self.old.iter().enumerate() {
            keys(item).into_iter().for_each(|key| positions.entry(key).or_default().push_back(position));
        }
        let mut unpaired: Vec<Option<&T>> = self.old.into_iter().map(Some).collect();
        for pair in &mut self.pairs {
            let (None, Some(new)) = *pair else { continue };
            pair.0 = keys(new).into_iter().find_map(|key| {
                let candidates = positions.get_mut(&key)?;
                std::iter::from_fn(|| candidates.pop_front()).find_map(|position| unpaired[position].take())
            });
        }
        Self { old: unpaired.into_iter().flatten().collect(), pairs: self.pairs }
    }

    /// The new items in their order, followed by the old ones that are left.
    pub fn finish(mut self) -> Vec<Pair<'a, T>> {
        self.pairs.extend(self.old.into_iter().map(|item| (Some(item), None)));
        self.pairs
    }
}
