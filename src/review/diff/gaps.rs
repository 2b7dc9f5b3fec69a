//! Lists the gaps of both revisions, and tells which of them the change under review may be the cause of.

use std::collections::HashSet;
use std::path::PathBuf;

use super::edits::Edits;
use super::model::{GapIn, ListedGap};
use super::parts::Index;
use crate::cluster::{Inputs, Outcome, Part};

pub fn list(old: &Outcome, new: &Outcome, path: &str, edits: &Edits<'_>) -> Vec<ListedGap> {
    let (old_parts, new_parts) = (Index::of(&old.cluster), Index::of(&new.cluster));
    let all_parts = old.cluster.parts().chain(new.cluster.parts());
    let read: HashSet<&PathBuf> = all_parts.flat_map(|part| part.inputs.files.keys()).collect();
    let has_same_inputs = |old: &Part, new: &Part| {
        let Inputs { files, settings, own_folder, wider_folder, .. } = &new.inputs;
        // Where nothing at all is known of the inputs, nothing is proven.
        !(files.is_empty() && settings.is_empty())
            && edits.are_equal(&old.inputs, &new.inputs)
            && edits.touched_below(own_folder.as_deref()).next().is_none()
            && edits.touched_below(wider_folder.as_deref()).all(|file| read.contains(file))
    };

    let mut listed = Vec::new();
    for gap in &new.gaps {
        let Some((unit, part)) = gap.part.and_then(|id| new.cluster.part(id)) else { continue };
        let in_base = old_parts.part(unit, part).filter(|old| old.is_gap());
        listed.push(ListedGap {
            gap: gap.clone(),
            path: path.to_owned(),
            revision: if in_base.is_some() { GapIn::Both } else { GapIn::WorkingTree },
            is_touched: !in_base.is_some_and(|old| has_same_inputs(old, part)),
        });
    }
    let behind_new_gaps = new_parts.behind_gaps(&old.cluster);
    for gap in old.gaps.iter().filter(|gap| gap.part.is_none_or(|id| !behind_new_gaps.contains(&id))) {
        listed.push(ListedGap {
            gap: gap.clone(),
            path: path.to_owned(),
            revision: GapIn::Base,
            is_touched: false,
        });
    }
    listed
}
