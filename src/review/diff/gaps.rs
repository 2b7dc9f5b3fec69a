//! Lists the gaps of both revisions, and tells which of them the change under review may be the cause of.

use std::collections::HashSet;
use std::path::PathBuf;

use super::edits::Revisions;
use super::model::{ListedGap, Revision};
use super::parts::Index;
use crate::cluster::{Outcome, Part};

pub fn list(old: &Outcome, new: &Outcome, path: &str, revisions: &Revisions<'_>) -> Vec<ListedGap> {
    let (old_parts, new_parts) = (Index::of(&old.cluster), Index::of(&new.cluster));
    let all_parts = old.cluster.parts().chain(new.cluster.parts());
    let read: HashSet<&PathBuf> = all_parts.flat_map(|part| part.inputs.files.keys()).collect();
    let has_same_inputs = |old: &Part, new: &Part| {
        // An edit that no render has read may be to a file that this part would have read.
        let has_unread_edit = |folder: &PathBuf| {
            let mut below =
                revisions.touched.range(folder.clone()..).take_while(|file| file.starts_with(folder));
            below.any(|file| !read.contains(file))
        };
        // Where nothing at all is known of the inputs, nothing is proven.
        !(new.inputs.files.is_empty() && new.inputs.settings.is_empty())
            && revisions.are_equal(&old.inputs, &new.inputs)
            && !new.inputs.unread_folder.as_ref().is_some_and(has_unread_edit)
    };

    let mut listed = Vec::new();
    for gap in &new.gaps {
        let Some((unit, part)) = new.cluster.part(gap.position) else { continue };
        let in_base = old_parts.part(unit, part).filter(|old| old.is_gap());
        listed.push(ListedGap {
            gap: gap.clone(),
            path: path.to_owned(),
            revision: if in_base.is_some() { Revision::Both } else { Revision::WorkingTree },
            is_touched: !in_base.is_some_and(|old| has_same_inputs(old, part)),
        });
    }
    let behind_new_gaps = new_parts.behind_gaps(&old.cluster);
    for gap in old.gaps.iter().filter(|gap| !behind_new_gaps.contains(&gap.position)) {
        listed.push(ListedGap {
            gap: gap.clone(),
            path: path.to_owned(),
            revision: Revision::Base,
            is_touched: false,
        });
    }
    listed
}
