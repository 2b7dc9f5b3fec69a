//! Chooses the Kustomizations to render for `--name`: the named ones, and those that give them what they need.

use std::collections::{HashMap, HashSet};

use super::hierarchy::{Hierarchy, Member};
use super::inventory::Inventories;
use crate::base::parallel;
use crate::cluster::flux::post_build::Output;
use crate::cluster::flux::releases;
use crate::cluster::flux::spec::kustomization::KIND;
use crate::cluster::flux::spec::reference::Reference;
use crate::cluster::{Name, NamePattern, Selection};

type Outputs<'a> = &'a dyn Fn(&Name) -> Option<&'a Output>;

#[derive(Clone)]
pub struct Chosen {
    selection: Selection,
    patterns_by_name: HashMap<String, Vec<NamePattern>>,
    runs_helm: bool,
    /// The Kustomizations that are rendered because they may hold something that is needed.
    added: HashSet<Name>,
}

impl Chosen {
    pub fn new(selection: Selection, runs_helm: bool) -> Self {
        let mut patterns_by_name = HashMap::<_, Vec<_>>::new();
        for pattern in selection.patterns() {
            patterns_by_name.entry(pattern.name.clone()).or_default().push(pattern.clone());
        }
        Self { selection, patterns_by_name, runs_helm, added: HashSet::new() }
    }

    /// Whether the user wants this Kustomization's objects.
    pub fn is_named(&self, name: &Name) -> bool {
        match &self.selection {
            Selection::Only(names) => names.contains(name),
            Selection::Matching(patterns) => patterns.is_empty() || self.patterns_for(name).next().is_some(),
        }
    }

    pub fn includes(&self, name: &Name) -> bool {
        self.is_named(name) || self.added.contains(name)
    }

    /// Returns whether there was anything to add.
    pub fn add(&mut self, names: Vec<Name>) -> bool {
        let has_any = !names.is_empty();
        self.added.extend(names);
        has_any
    }

    pub fn unmatched(&self, hierarchy: &Hierarchy) -> Vec<&NamePattern> {
        let matched: HashSet<_> =
            hierarchy.members.iter().flat_map(|member| self.patterns_for(member.name())).collect();
        self.selection.patterns().iter().filter(|pattern| !matched.contains(pattern)).collect()
    }

    /// The Kustomizations to try next: those whose files define an object that is still missing, or failing that,
    /// those whose files do not tell all.
    pub fn further(
        &self,
        hierarchy: &Hierarchy,
        output_of: Outputs<'_>,
        inventories: &Inventories<'_>,
    ) -> Vec<Name> {
        let (included, others): (Vec<&Member>, Vec<&Member>) =
            hierarchy.members.iter().partition(|member| self.includes(member.name()));
        if others.is_empty() {
            return Vec::new();
        }
        let is_missing = |reference: &Reference| hierarchy.objects.get(reference).is_none();
        let needs = included.iter().flat_map(|member| self.needs(member, hierarchy, output_of));
        let mut wanted: Vec<String> = needs.filter(is_missing).map(|reference| reference.title()).collect();
        let lacks_something = !wanted.is_empty() || !self.unmatched(hierarchy).is_empty();
        // A source's object is not required, but its address and its `ignore` count if it is there.
        let takes_part =
            |member: &&Member| self.includes(member.name()) || (lacks_something && member.location.is_none());
        let sources =
            hierarchy.members.iter().filter(takes_part).filter_map(|member| member.kustomization.source());
        wanted.extend(sources.filter(is_missing).map(|source| source.title()));
        // A name that has been found may still have a namesake in another namespace.
        let is_open = |pattern: &&NamePattern| {
            let name = |namespace: &String| Name { namespace: namespace.clone(), name: pattern.name.clone() };
            pattern.namespace.as_ref().is_none_or(|namespace| hierarchy.position(&name(namespace)).is_none())
        };
        wanted.extend(
            self.selection
                .patterns()
                .iter()
                .filter(is_open)
                .map(|pattern| format!("{KIND}/{}", pattern.name)),
        );

        if wanted.is_empty() && !lacks_something {
            return Vec::new();
        }
        let holders = inventories.holders(others.clone());
        let listed: Vec<Name> =
            wanted.iter().filter_map(|title| holders.get(title)).flatten().cloned().collect();
        if !listed.is_empty() || !lacks_something {
            return listed;
        }
        let may_hold_more = |member: &&Member| {
            inventories.of_member(member).is_some_and(|inventory| inventory.may_hold_more())
        };
        let verdicts = parallel::map(&others, parallel::cores(), may_hold_more);
        others.iter().zip(verdicts).filter(|(_, may)| *may).map(|(member, _)| member.name().clone()).collect()
    }

    /// The positions of the named Kustomizations, and of all that they turned out to depend on.
    pub fn needed(&self, hierarchy: &Hierarchy, output_of: Outputs<'_>) -> HashSet<usize> {
        let members = &hierarchy.members;
        let mut open: Vec<usize> =
            (0..members.len()).filter(|position| self.is_named(members[*position].name())).collect();
        let mut needed = HashSet::new();
        while let Some(position) = open.pop() {
            if needed.insert(position) {
                let needs = self.needs(&members[position], hierarchy, output_of);
                open.extend(
                    needs.iter().filter_map(|object| hierarchy.owner(object)).chain(members[position].parent),
                );
            }
        }
        needed
    }

    /// The objects of other Kustomizations that `member` reads.
    pub fn needs(&self, member: &Member, hierarchy: &Hierarchy, output_of: Outputs<'_>) -> Vec<Reference> {
        let mut needs: Vec<Reference> =
            member.kustomization.inputs().map(|(reference, _)| reference).collect();
        if member.location.is_none() {
            needs.extend(member.kustomization.source());
        }
        if self.runs_helm
            && self.is_named(member.name())
            && let Some(output) = output_of(member.name())
        {
            needs.extend(releases::needs(&output.objects, &hierarchy.objects));
        }
        needs
    }

    fn patterns_for(&self, name: &Name) -> impl Iterator<Item = &NamePattern> {
        let namesakes = self.patterns_by_name.get(&name.name).into_iter().flatten();
        namesakes.filter(|pattern| pattern.matches(name))
    }
}
