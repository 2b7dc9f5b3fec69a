//! Shows the cluster as the output so far has it: which Kustomizations there are, and which objects they can read.

use std::collections::HashMap;
use std::sync::Arc;

use super::roots::Roots;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::wording::{named, wording};
use crate::cluster::Name;
use crate::cluster::flux::fault;
use crate::cluster::flux::post_build::Output;
use crate::cluster::flux::sources::{GIT_REPOSITORY, Location, Sources};
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::flux::spec::reference::{Reference, flux_system};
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
    /// The position of the member that applies this one.
    pub parent: Option<usize>,
    pub depth: usize,
    /// Its position among the Kustomizations that its parent applies.
    pub ordinal: usize,
    /// Where its source is, if that is on this machine.
    pub location: Option<Location>,
    pub warnings: Report,
}

impl Member {
    pub fn name(&self) -> &Name {
        &self.kustomization.name
    }
}

impl Hierarchy {
    pub fn of<'a>(
        roots: &'a Roots,
        supplied: &Objects,
        output_of: &'a dyn Fn(&Name) -> Option<&'a Output>,
        sources: &Sources<'_>,
    ) -> Result<Self> {
        let hierarchy = Self { objects: supplied.clone(), ..Self::default() };
        let mut walk = Walk { hierarchy, roots, output_of };
        for (ordinal, root) in roots.all().enumerate() {
            walk.visit(root, None, ordinal)?;
        }
        let mut hierarchy = walk.hierarchy;
        let first_root = roots.all().next().map(|root| &root.name);
        roots.objects.values().for_each(|object| hierarchy.objects.add(object, first_root));
        for position in 0..hierarchy.members.len() {
            let source = hierarchy.members[position].kustomization.source();
            hierarchy.members[position].location =
                source.and_then(|source| hierarchy.locate(&source, sources));
        }
        Ok(hierarchy)
    }

    /// Where `source` is, if it is on this machine.
    pub fn locate(&self, source: &Reference, sources: &Sources<'_>) -> Option<Location> {
        sources.locate(source, &self.sources_of_roots, &self.objects)
    }

    pub fn position(&self, name: &Name) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn member(&self, name: &Name) -> Option<&Member> {
        self.members.get(self.position(name)?)
    }

    /// The position of the member that applies `object`.
    pub fn owner(&self, object: &Reference) -> Option<usize> {
        self.position(self.objects.owner(object)?)
    }
}

struct Walk<'a> {
    hierarchy: Hierarchy,
    roots: &'a Roots,
    output_of: &'a dyn Fn(&Name) -> Option<&'a Output>,
}

impl Walk<'_> {
    fn visit(&mut self, written: &Arc<Kustomization>, parent: Option<usize>, ordinal: usize) -> Result<()> {
        let kustomization = self.roots.current(written);
        if let Some(position) = self.hierarchy.position(&kustomization.name) {
            self.warn_of_duplicate(position, kustomization, parent);
            return Ok(());
        }
        let Hierarchy { members, positions, sources_of_roots, .. } = &mut self.hierarchy;
        let (position, depth) = (members.len(), parent.map_or(0, |parent| members[parent].depth + 1));
        if position == MAX_KUSTOMIZATIONS || depth == MAX_DEPTH {
            let cause = "the Kustomizations pass the limit of 10,000 in all, or of 200 levels";
            let fix = "look for a Kustomization that applies a renamed copy of itself";
            return Diagnostic::error(Code::Limit, cause).fix(fix).refuse();
        }
        if kustomization.is_stand_in {
            // Flux Operator makes a root that is in no file, and its source may be of any of these kinds.
            let source = |kind: &str| Reference { kind: kind.to_owned(), name: flux_system() };
            sources_of_roots.extend([GIT_REPOSITORY, "OCIRepository", "Bucket"].map(source));
        } else if parent.is_none_or(|parent| {
            members[parent].kustomization.is_stand_in && self.roots.points_at_cluster_folder(kustomization)
        }) {
            sources_of_roots.extend(kustomization.source());
        }
        positions.insert(kustomization.name.clone(), position);
        let warnings = Report::default();
        members.push(Member {
            kustomization: Arc::clone(kustomization),
            parent,
            depth,
            ordinal,
            location: None,
            warnings,
        });

        let Some(output) = (self.output_of)(&kustomization.name) else { return Ok(()) };
        // The first Kustomization to apply an object owns it. So a real root is visited before its stand-in counts.
        let children = output.children.iter().zip(0..);
        let (real_roots, others): (Vec<_>, Vec<_>) = children
            .partition(|(child, _)| kustomization.is_stand_in && self.roots.points_at_cluster_folder(child));
        for (child, ordinal) in real_roots {
            self.visit(child, Some(position), ordinal)?;
        }
        for object in &output.read_by_others {
            self.hierarchy.objects.add(object, Some(&kustomization.name));
        }
        others.into_iter().try_for_each(|(child, ordinal)| self.visit(child, Some(position), ordinal))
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
