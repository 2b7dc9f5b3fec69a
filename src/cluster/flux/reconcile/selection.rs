//! Chooses the Kustomizations to render for `--name`: the named ones, and those that give them what they need.

use std::collections::{HashMap, HashSet};

use super::hierarchy::{Hierarchy, Member};
use super::inventory::Inventories;
use super::outputs::Outputs;
use crate::base::parallel;
use crate::cluster::flux::releases;
use crate::cluster::flux::sources::locator::Absence;
use crate::cluster::flux::spec::installation::GATES_FLAG;
use crate::cluster::flux::spec::kustomization::KIND;
use crate::cluster::flux::spec::reference::Need;
use crate::cluster::{Files, Name, NamePattern, Reference, Selection};

#[derive(Clone)]
pub struct Chosen {
    selection: Selection,
    patterns_by_name: HashMap<String, Vec<NamePattern>>,
    runs_helm: bool,
    /// The Kustomizations that are rendered because they may hold something that is needed.
    added: HashSet<Name>,
    /// Those of them whose releases may make it.
    searched: HashSet<Name>,
}

impl Chosen {
    pub fn new(selection: Selection, runs_helm: bool) -> Self {
        let mut patterns_by_name = HashMap::<_, Vec<_>>::new();
        for pattern in selection.patterns() {
            patterns_by_name.entry(pattern.name.clone()).or_default().push(pattern.clone());
        }
        Self { selection, patterns_by_name, runs_helm, added: HashSet::new(), searched: HashSet::new() }
    }

    /// Whether the user wants this Kustomization's objects.
    pub fn is_named(&self, name: &Name) -> bool {
        match &self.selection {
            Selection::Only(names) => names.contains(name),
            Selection::ForReview { .. } => true,
            Selection::Matching(patterns) => patterns.is_empty() || self.patterns_for(name).next().is_some(),
        }
    }

    pub fn includes(&self, name: &Name) -> bool {
        self.is_named(name) || self.added.contains(name)
    }

    /// Whether this Kustomization, which reads `files`, may go unbuilt if it is a leaf.
    pub fn may_put_off(&self, name: &Name, files: &Files) -> bool {
        let Selection::ForReview { edited_folders, must_build } = &self.selection else { return false };
        // Only its objects tell which chart a release has, and so whether that has changed.
        !self.runs_helm
            && !must_build.contains(name)
            && !files.keys().filter_map(|file| file.parent()).any(|folder| edited_folders.contains(folder))
    }

    pub fn insist_on(&mut self, name: Name) {
        if let Selection::ForReview { must_build, .. } = &mut self.selection {
            must_build.insert(name);
        }
    }

    /// Returns whether there was anything to add.
    pub fn add(&mut self, names: Vec<Name>) -> bool {
        let has_any = !names.is_empty();
        self.added.extend(names);
        has_any
    }

    /// Whether the releases of this Kustomization may have to be rendered.
    pub fn reads_releases_of(&self, name: &Name) -> bool {
        self.is_named(name) || self.searched.contains(name)
    }

    /// Adds `names` to the Kustomizations whose releases are searched, and returns whether any of them is new.
    pub fn search(&mut self, mut names: Vec<Name>) -> bool {
        names.retain(|name| !self.reads_releases_of(name));
        self.searched.extend(names.iter().cloned());
        !names.is_empty()
    }

    /// Whether a Kustomization that is asked for has not been found.
    pub fn lacks_a_name(&self, hierarchy: &Hierarchy) -> bool {
        match &self.selection {
            Selection::Only(names) => names.iter().any(|name| hierarchy.position(name).is_none()),
            Selection::Matching(_) | Selection::ForReview { .. } => !self.unmatched(hierarchy).is_empty(),
        }
    }

    /// What the Kustomizations that are rendered look for in vain.
    pub fn missing(&self, hierarchy: &Hierarchy, outputs: &Outputs) -> Vec<Need> {
        let included = hierarchy.members.iter().filter(|member| self.includes(member.name()));
        let needs = included.flat_map(|member| self.needs(member, hierarchy, outputs));
        needs.filter(|need| hierarchy.objects.get(&need.reference).is_none()).collect()
    }

    fn unmatched(&self, hierarchy: &Hierarchy) -> Vec<&NamePattern> {
        let matched: HashSet<_> =
            hierarchy.members.iter().flat_map(|member| self.patterns_for(member.name())).collect();
        self.selection.patterns().iter().filter(|pattern| !matched.contains(pattern)).collect()
    }

    /// The Kustomizations to try next: those whose files define an object that is still missing, or failing that,
    /// those whose files do not tell all.
    pub fn further(
        &self,
        hierarchy: &Hierarchy,
        outputs: &Outputs,
        inventories: &Inventories<'_>,
    ) -> Vec<Name> {
        let others: Vec<&Member> =
            hierarchy.members.iter().filter(|member| !self.includes(member.name())).collect();
        if others.is_empty() {
            return Vec::new();
        }
        let mut missing = self.missing(hierarchy, outputs);
        // These names come with all that has given them an object, so an optional one is missing for good.
        let knows_providers = matches!(self.selection, Selection::Only(_));
        missing.retain(|need| !(knows_providers && need.is_optional));
        let mut wanted: Vec<String> = missing.iter().map(|need| need.reference.title()).collect();
        let lacks_something = !wanted.is_empty() || !self.unmatched(hierarchy).is_empty();
        // A source's object is not required, but its address and its `ignore` count if it is there.
        let takes_part = |member: &&Member| {
            (self.includes(member.name()) && !knows_providers)
                || (lacks_something && member.location().is_none())
        };
        let sources = hierarchy.members.iter().filter(takes_part).flat_map(|member| &member.source);
        let objects_read = sources.flat_map(|source| &source.objects_read);
        wanted.extend(
            objects_read.filter(|object| hierarchy.objects.get(object).is_none()).map(Reference::title),
        );
        // How a release is rendered depends on the settings of Flux itself.
        wanted.extend(self.runs_helm.then(|| GATES_FLAG.to_owned()));
        // A name that has been found may still have a namesake in another namespace.
        let is_open = |pattern: &&NamePattern| {
            let cluster = pattern.cluster.as_deref().unwrap_or_default();
            pattern.namespace.as_ref().is_none_or(|namespace| {
                hierarchy.position(&Name::new(namespace, &pattern.name, cluster)).is_none()
            })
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
        let may_hold_more = |member: &&Member| match inventories.of_member(member) {
            Some(inventory) => inventory.may_hold_more() || (self.runs_helm && inventory.has_releases),
            None => matches!(member.absence(), Some(Absence::Unfetched(_))),
        };
        let verdicts = parallel::map(&others, parallel::cores(), may_hold_more);
        others.iter().zip(verdicts).filter(|(_, may)| *may).map(|(member, _)| member.name().clone()).collect()
    }

    /// The positions of the named Kustomizations, and of all that they turned out to depend on.
    pub fn needed(&self, hierarchy: &Hierarchy, outputs: &Outputs) -> HashSet<usize> {
        let members = &hierarchy.members;
        let mut open: Vec<usize> =
            (0..members.len()).filter(|position| self.is_named(members[*position].name())).collect();
        let mut needed = HashSet::new();
        while let Some(position) = open.pop() {
            if needed.insert(position) {
                let needs = self.needs(&members[position], hierarchy, outputs);
                open.extend(
                    needs
                        .iter()
                        .filter_map(|need| hierarchy.owner(&need.reference))
                        .chain(members[position].parent),
                );
            }
        }
        needed
    }

    /// The objects that `member` and its makers read.
    pub fn needs(&self, member: &Member, hierarchy: &Hierarchy, outputs: &Outputs) -> Vec<Need> {
        let inputs = member.kustomization.inputs();
        let mut needs: Vec<Need> =
            inputs.map(|(reference, entry)| Need { reference, is_optional: entry.optional }).collect();
        if let (Some(source), Some(absence)) = (&member.source, member.absence()) {
            let is_optional = !matches!(absence, Absence::Unknown(_));
            needs.extend(
                source.objects_read.iter().map(|object| Need { reference: object.clone(), is_optional }),
            );
        }
        for made in member.makers.iter().filter_map(|placed| outputs.of_maker(member.name(), &placed.maker)) {
            let is_optional = made.output.is_ok();
            needs.extend(
                made.objects_read.iter().map(|object| Need { reference: object.clone(), is_optional }),
            );
        }
        if self.reads_releases_of(member.name()) {
            needs.extend(member.releases().flat_map(|release| releases::needs(release, &hierarchy.objects)));
        }
        needs
    }

    fn patterns_for(&self, name: &Name) -> impl Iterator<Item = &NamePattern> {
        let namesakes = self.patterns_by_name.get(&name.name).into_iter().flatten();
        namesakes.filter(|pattern| pattern.matches(name))
    }
}
