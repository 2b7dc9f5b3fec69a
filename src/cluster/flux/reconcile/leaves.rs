//! Builds the leaves that a review has put off, as far as other Kustomizations turn out to need them.

use std::collections::HashSet;

use super::Reconciler;
use super::hierarchy::Hierarchy;
use crate::cluster::flux::build::leaf::Leaf;
use crate::cluster::flux::sources::locator::Absence;
use crate::cluster::flux::spec::reference::Need;
use crate::cluster::{Name, Reference};
use crate::kustomize::generate::without_hash_suffix;

impl Reconciler<'_> {
    /// Has the next round build the leaves that are needed most surely. Returns whether there was any.
    pub(super) fn build_needed_leaves(&mut self, hierarchy: &Hierarchy) -> bool {
        let leaves: Vec<(&Name, &Leaf)> =
            self.builds.iter().filter_map(|(name, build)| Some((name, build.put_off()?))).collect();
        if leaves.is_empty() {
            return false;
        }
        let members = &hierarchy.members;
        let needs: Vec<Need> = members
            .iter()
            .flat_map(|member| self.selection.needs(member, hierarchy, &self.outputs))
            .collect();
        let sources =
            members.iter().flat_map(|member| &member.source).flat_map(|source| &source.objects_read);
        let needed = || needs.iter().map(|need| &need.reference);
        let originals: Vec<Reference> =
            needed().filter_map(|copy| hierarchy.objects.original_of(copy)).collect();
        let read: HashSet<(String, String)> =
            needed().chain(sources).chain(&originals).flat_map(written_as).collect();
        let missing: Vec<&Need> =
            needs.iter().filter(|need| hierarchy.objects.get(&need.reference).is_none()).collect();
        let missing_kinds: HashSet<&String> = missing.iter().map(|need| &need.reference.kind).collect();
        // No gap is reported while a leaf could close it, and no source is fetched while a leaf could hold its login.
        let needs_all = missing.iter().any(|need| !need.is_optional)
            || members.iter().any(|member| matches!(member.absence(), Some(Absence::Unfetched(_))));

        let passing = |test: &dyn Fn(&Leaf) -> bool| {
            let names: Vec<Name> =
                leaves.iter().filter(|(_, leaf)| test(leaf)).map(|(name, _)| (*name).clone()).collect();
            Some(names).filter(|names| !names.is_empty())
        };
        let holds_what_is_read = |leaf: &Leaf| !leaf.objects.is_disjoint(&read);
        let may_hold_what_is_missing =
            |leaf: &Leaf| leaf.renamed_kinds.iter().any(|kind| missing_kinds.contains(kind));
        let Some(due) = passing(&holds_what_is_read)
            .or_else(|| passing(&may_hold_what_is_missing))
            .or_else(|| passing(&|_| needs_all))
        else {
            return false;
        };
        for name in due {
            self.builds.remove(&name);
            self.selection.insist_on(name);
        }
        true
    }
}

/// The kind and the names under which a file may have `object`.
fn written_as(Reference { kind, name }: &Reference) -> [(String, String); 2] {
    [&*name.name, without_hash_suffix(&name.name)].map(|name| (kind.clone(), name.to_owned()))
}
