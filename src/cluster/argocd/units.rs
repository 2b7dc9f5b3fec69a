//! Gathers the objects, messages and inputs of each Application and set into a unit, once the hierarchy has settled.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::applied::Controller;
use super::hierarchy::Hierarchy;
use super::job::Job;
use super::places::Places;
use super::product::{BuildNeeds, Product};
use super::revision::Revision;
use super::sources::{self, Reuse};
use super::spec::application::instance_name;
use super::walk::{ApplicationWalker, Entry, Member};
use super::{fault, pruning};
use crate::base::diagnostic::{Report, Result, Severity};
use crate::base::parallel;
use crate::base::wording::{all_named, named, wording};
use crate::cluster::{Cluster, Inputs, Message, Name, Part, Place, Selection, Status, Unit};
use crate::krm::Resource;
use crate::yaml::Node;

const OTHER_REVISION: &str = "A source names another revision of this repository, so this change does not reach it. \
                              If that is the default branch, run `git remote set-head origin --auto`. \
                              If the change is for it all the same, add `--source URL=.` with the source's `repoURL`.";

pub struct Gatherer<'a> {
    pub hierarchy: &'a Hierarchy,
    pub revision: &'a Revision<'a>,
    pub job: Job<'a>,
}

impl Gatherer<'_> {
    pub fn cluster(&self, selection: &Selection) -> Cluster {
        let (walked, installations) = (&self.hierarchy.walked, &self.hierarchy.installations);
        let (places, mut on_namesakes) =
            (Places::new(walked, self.job.run), HashMap::<usize, Vec<Message>>::new());
        for namesake in &walked.namesakes {
            let position = walked.positions[&namesake.definition.name];
            on_namesakes.entry(position).or_default().push(self.on_namesake(namesake, position, &places));
        }
        let units = parallel::map(&self.relevant(selection), parallel::cores(), |position| {
            self.unit(*position, selection, on_namesakes.get(position).cloned().unwrap_or_default(), &places)
        });
        let definitions = walked.members.iter().map(|member| &member.entry.definition.object);
        let reads_other_revision =
            walked.members.iter().any(|member| member.product.record.reads_other_revision);
        Cluster {
            units,
            settings: definitions.chain(installations.secrets()).cloned().collect(),
            advice_on_edits: reads_other_revision.then_some(OTHER_REVISION),
            ..Cluster::default()
        }
    }

    /// The objects that a new render of the Application called `name` gives.
    pub fn render_again(&self, name: &Name) -> Option<Vec<Arc<Node>>> {
        let Hierarchy { walked, installations, own_address, .. } = self.hierarchy;
        let (member, walker) = (
            &walked.members[*walked.positions.get(name)?],
            ApplicationWalker::new(self.revision, self.job, own_address.as_deref()),
        );
        let application = (&member.entry.definition, walker.locator(&member.entry.definition, installations));
        let product =
            sources::render_all(&[application], &self.revision.charts, Reuse::Never, self.job.run).pop()?;
        Some(self.applied(member, &product).ok()?.0)
    }

    /// The positions of the members that are selected and of those above them, each followed by those that it gives.
    /// If a name is not found, any member with a fault may be to blame.
    fn relevant(&self, selection: &Selection) -> Vec<usize> {
        let (walked, members) = (&self.hierarchy.walked, &self.hierarchy.walked.members);
        let lacks_a_name = selection
            .patterns()
            .iter()
            .any(|pattern| !members.iter().any(|member| pattern.selects(member.name())));
        let is_wanted = |member: &Member| {
            selection.includes(member.name()) || (lacks_a_name && member.product.objects.is_err())
        };
        let wanted = (0..members.len()).filter(|position| is_wanted(&members[*position]));
        let mut relevant =
            Vec::from_iter(wanted.flat_map(|position| walked.ancestry(position)).collect::<HashSet<_>>());
        relevant.sort_by_cached_key(|position| {
            walked.ancestry(*position).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
        });
        relevant
    }

    fn unit(
        &self,
        position: usize,
        selection: &Selection,
        mut messages: Vec<Message>,
        places: &Places<'_>,
    ) -> Unit {
        let member = &self.hierarchy.walked.members[position];
        let (definition, record, is_selected) =
            (&member.entry.definition, &member.product.record, selection.includes(member.name()));
        let mut diagnostics = member.product.warnings.clone();
        let (objects, warnings) =
            diagnostics.collect(self.applied(member, &member.product)).unwrap_or_default();
        diagnostics.add(warnings);
        messages.extend(diagnostics.into_iter().map(|diagnostic| places.message(diagnostic, position)));
        let is_fault = |message: &Message| message.diagnostic.severity == Severity::Error;
        messages.retain(|message| is_selected || is_fault(message));
        let status = match &record.absent_repository {
            Some(address) => Status::Skipped(address.clone()),
            None if messages.iter().any(is_fault) => Status::Failed,
            None => Status::Rendered(objects),
        };
        let inputs = Inputs { uses_a_secret: member.uses_a_secret(), ..record.inputs.clone() };
        let (cluster, may_generate) = (member.cluster.clone(), record.may_generate);
        Unit {
            name: Some(member.name().clone()),
            path: definition.paths().join(", "),
            other_folders: record.paths.clone(),
            depth: self.hierarchy.walked.ancestry(position).count() - 1,
            ordinal: member.ordinal,
            pruning: pruning::of(definition),
            titles: member.objects().iter().filter_map(|object| object.title()).collect(),
            own: Part { cluster, is_selected, status, messages, inputs, may_generate, ..Part::default() },
            ..Unit::default()
        }
    }

    /// The objects that `member` applies, and the warnings about them. A set applies none, since its Applications are units.
    fn applied(&self, member: &Member, product: &Product) -> Result<(Vec<Arc<Node>>, Report)> {
        let (definition, objects) =
            (&member.entry.definition, product.objects.as_ref().map_err(Clone::clone)?);
        if definition.is_set() {
            return Ok(Default::default());
        }
        product.record.builds.iter().try_for_each(|needs| self.check_build_options(needs, member))?;
        let installation = self.hierarchy.installations.for_cluster(&definition.name.cluster);
        let controller = Controller {
            installation,
            instance_name: &instance_name(definition, &installation.namespace),
            namespace: &member.destination.namespace,
            cluster_wide: &self.hierarchy.cluster_wide[&member.cluster],
            mode: self.job.run.mode,
        };
        controller.apply(objects)
    }

    fn check_build_options(&self, needs: &BuildNeeds, member: &Member) -> Result<()> {
        let options =
            self.hierarchy.installations.for_cluster(&member.name().cluster).build_options(&needs.version)?;
        let (file, cause, flag) = match (&needs.with_charts, &needs.outside_file) {
            (Some(file), _) if !options.allows_helm => {
                (file, "this names a chart, and Argo CD does not let kustomize run Helm", "--enable-helm")
            }
            (_, Some(file)) if !options.allows_outside_files => (
                file,
                "this lies outside the folder of the kustomization that lists it, and Argo CD does not let kustomize read there",
                "--load-restrictor LoadRestrictionsNone",
            ),
            _ => return Ok(()),
        };
        let fix = format!(
            "add `{flag}` to `kustomize.buildOptions` in argocd-cm; if that is not in git, give it with `--supply FILE`"
        );
        fault::error(cause).file(file).fix(fix).refuse()
    }

    /// What to say about the member at `position`, which has a `namesake`.
    fn on_namesake(&self, namesake: &Entry, position: usize, places: &Places<'_>) -> Message {
        let walked = &self.hierarchy.walked;
        let (first, above) = (
            &walked.members[position].entry,
            namesake.origin.parent().into_iter().flat_map(|parent| walked.ancestry(parent)),
        );
        let mut cycle: Vec<&Entry> = above.map(|position| &walked.members[position].entry).collect();
        let length = cycle.iter().position(|entry| entry.definition.name == first.definition.name);
        if let Some(length) = length.filter(|_| {
            first.definition.fields_for_objects().has_same_data(&namesake.definition.fields_for_objects())
        }) {
            cycle.truncate(length + 1);
            let names =
                all_named(cycle.iter().rev().chain([&first]).map(|entry| &entry.definition.name), " -> ");
            let note =
                fault::error(wording("it applies itself in a cycle, {}, and is rendered once", [names]))
                    .severity(Severity::Note);
            // A note that is known to be public spares the render of a twin.
            return Message {
                is_public: cycle.iter().all(|entry| !entry.may_be_secret),
                ..places.message(note, position)
            };
        }
        // The parent's last definition is taken, so that the message names two different lines.
        let in_parent = namesake
            .origin
            .parent()
            .and_then(|parent| places.in_files(parent, &namesake.definition.object.title()?).pop());
        let Place { file, line } = in_parent.unwrap_or_else(|| places.of_entry(namesake));
        let other = named(if line == 0 { file } else { format!("{file}:{line}") });
        let cause =
            wording("there is a second {} with this name, from {}", [first.definition.kind().into(), other]);
        places.message(
            fault::error(cause)
                .fix("rename one; a set's template must give each Application a name of its own"),
            position,
        )
    }
}
