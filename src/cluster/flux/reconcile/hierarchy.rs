//! Shows the cluster as the output so far has it: which Kustomizations and makers there are, and what they can read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::outputs::Outputs;
use super::roots::Roots;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::job::Job;
use crate::cluster::flux::sources::Sources;
use crate::cluster::flux::sources::location::Location;
use crate::cluster::flux::sources::locator::{Absence, Located, Locator};
use crate::cluster::flux::spec::applied::Applied;
use crate::cluster::flux::spec::kinds::HELM_RELEASE;
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::flux::spec::operators;
use crate::cluster::{Maker, Name, Reference};
use crate::yaml::MAX_DEPTH;

const MAX_KUSTOMIZATIONS: usize = 10_000;

#[derive(Default)]
pub struct Hierarchy {
    /// Each Kustomization is followed by those that it applies.
    pub members: Vec<Member>,
    pub objects: Objects,
    positions: HashMap<Name, usize>,
    sources_of_roots: Vec<Reference>,
}

pub struct Member {
    pub kustomization: Arc<Kustomization>,
    /// The position of the member that applies this one, or its maker.
    pub parent: Option<usize>,
    pub made_by: Option<Reference>,
    pub depth: usize,
    /// Its position among the Kustomizations that its parent applies.
    pub ordinal: usize,
    /// Where its source is. This is `None` if its spec is faulty.
    pub source: Option<Arc<Located>>,
    /// The makers among its objects, each followed by those that it has made.
    pub makers: Vec<PlacedMaker>,
    pub warnings: Report,
}

pub struct PlacedMaker {
    pub maker: Maker,
    pub made_by: Option<Reference>,
}

impl Member {
    pub fn name(&self) -> &Name {
        &self.kustomization.name
    }

    /// Where its source is, if that is on this machine.
    pub fn location(&self) -> Option<&Location> {
        self.source.as_ref()?.location.as_ref().ok()
    }

    pub fn absence(&self) -> Option<&Absence> {
        self.source.as_ref()?.location.as_ref().err()
    }

    pub fn releases(&self) -> impl Iterator<Item = &Maker> {
        self.makers.iter().map(|placed| &placed.maker).filter(|maker| maker.reference.kind == HELM_RELEASE)
    }
}

impl Hierarchy {
    pub fn of(
        roots: &Roots,
        supplied: &Objects,
        outputs: &Outputs,
        sources: &Sources<'_>,
        job: Job<'_>,
    ) -> Result<Self> {
        let hierarchy =
            Self { objects: supplied.clone(), sources_of_roots: roots.sources(), ..Self::default() };
        let mut walk = Walk { hierarchy, roots, outputs, runs_helm: job.flux.helm.is_some() };
        for (ordinal, root) in roots.all().enumerate() {
            walk.visit(root, None, None, ordinal)?;
        }
        let mut hierarchy = walk.hierarchy;
        let first_root = roots.all().next().map(|root| &root.name);
        roots.objects.values().for_each(|object| hierarchy.objects.add(object, "", first_root));
        operators::foresee(&mut hierarchy.objects, job.run.mode);
        let mut located = HashMap::new();
        for position in 0..hierarchy.members.len() {
            let Some(source) = hierarchy.members[position].kustomization.source() else { continue };
            let found = located
                .entry(source)
                .or_insert_with_key(|source| Arc::new(hierarchy.locator(sources).locate(source)));
            hierarchy.members[position].source = Some(Arc::clone(found));
        }
        Ok(hierarchy)
    }

    pub fn locator<'a>(&'a self, sources: &'a Sources<'a>) -> Locator<'a> {
        Locator { sources, objects: &self.objects, of_roots: &self.sources_of_roots }
    }

    pub fn position(&self, name: &Name) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn member(&self, name: &Name) -> Option<&Member> {
        self.members.get(self.position(name)?)
    }

    /// The position of the member that applies `object`, or its maker.
    pub fn owner(&self, object: &Reference) -> Option<usize> {
        self.position(self.objects.owner(object)?)
    }
}

struct Walk<'a> {
    hierarchy: Hierarchy,
    roots: &'a Roots,
    outputs: &'a Outputs,
    runs_helm: bool,
}

impl<'a> Walk<'a> {
    fn visit(
        &mut self,
        written: &Arc<Kustomization>,
        parent: Option<usize>,
        made_by: Option<&Reference>,
        ordinal: usize,
    ) -> Result<()> {
        let kustomization = self.roots.current(written);
        if let Some(position) = self.hierarchy.position(&kustomization.name) {
            self.warn_of_duplicate(position, kustomization, parent);
            return Ok(());
        }
        let Hierarchy { members, positions, .. } = &mut self.hierarchy;
        let (position, depth) = (members.len(), parent.map_or(0, |parent| members[parent].depth + 1));
        if position == MAX_KUSTOMIZATIONS || depth == MAX_DEPTH {
            return over_limit("the Kustomizations pass the limit of 10,000 in all, or of 200 levels");
        }
        positions.insert(kustomization.name.clone(), position);
        let (source, makers, warnings) = Default::default();
        let (name, kustomization, made_by) =
            (&kustomization.name, Arc::clone(kustomization), made_by.cloned());
        members.push(Member { kustomization, parent, made_by, depth, ordinal, source, makers, warnings });

        let Some(output) = self.outputs.of_unit(name) else { return Ok(()) };
        let mut children = Vec::new();
        for (applied, made_by) in self.with_made(&output.applied, position)? {
            // The first Kustomization to apply an object owns it.
            for object in &applied.read_by_others {
                self.hierarchy.objects.add(object, &applied.cluster, Some(name));
            }
            children.extend(applied.children.iter().map(|child| (child, made_by)));
        }
        let mut children = children.into_iter().enumerate();
        children
            .try_for_each(|(ordinal, (child, made_by))| self.visit(child, Some(position), made_by, ordinal))
    }

    /// `own`, followed by all that its makers have made, each with its maker. The member at `position` gets those makers.
    fn with_made(
        &mut self,
        own: &'a Applied,
        position: usize,
    ) -> Result<Vec<(&'a Applied, Option<&'a Reference>)>> {
        let member = &mut self.hierarchy.members[position];
        let (mut all, mut seen) = (vec![(own, None)], HashSet::new());
        let mut open: Vec<(&Maker, Option<&Reference>, usize)> =
            own.makers.iter().rev().map(|maker| (maker, None, 0)).collect();
        while let Some((maker, made_by, depth)) = open.pop() {
            if (maker.reference.kind == HELM_RELEASE && !self.runs_helm) || !seen.insert(&maker.reference) {
                continue;
            }
            if seen.len() > MAX_KUSTOMIZATIONS || depth == MAX_DEPTH {
                return over_limit(
                    "one Kustomization's releases and sets pass the limit of 10,000 in all, or of 200 levels",
                );
            }
            member.makers.push(PlacedMaker { maker: maker.clone(), made_by: made_by.cloned() });
            if let Some(Ok(applied)) = self.outputs.of_maker(member.name(), maker).map(|made| &made.output) {
                all.push((applied, Some(&maker.reference)));
                open.extend(
                    applied.makers.iter().rev().map(|made| (made, Some(&maker.reference), depth + 1)),
                );
            }
        }
        Ok(all)
    }

    fn warn_of_duplicate(&mut self, position: usize, duplicate: &Kustomization, parent: Option<usize>) {
        let members = &mut self.hierarchy.members;
        let cause = match parent.map(|parent| &members[parent].kustomization) {
            _ if members[position].kustomization.has_same_spec(duplicate) => return,
            Some(parent) if parent.is_stand_in => return,
            Some(parent) => wording(
                "{} applies this Kustomization too, with another spec, so in a cluster the two take turns",
                [named(&parent.name)],
            ),
            None => "the file defines this Kustomization again, with another spec, and that is not rendered"
                .into(),
        };
        members[position].warnings.add(fault::warning(cause).fix("apply it in one place only"));
    }
}

fn over_limit<T>(cause: &str) -> Result<T> {
    Diagnostic::error(Code::Limit, cause).fix("look for one that applies a renamed copy of itself").refuse()
}
