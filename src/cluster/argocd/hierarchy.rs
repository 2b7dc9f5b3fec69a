//! Settles which Applications there are, and how Argo CD is set up.
//!
//! Each depends on the other: an Application may render `argocd-cm`, the Secret of a cluster, or one of the roots. So the
//! walk is repeated until it finds nothing new. An Application is rendered again only if its inputs have changed.

use std::collections::HashMap;
use std::sync::Arc;

use super::installation::{HOME_CLUSTER, Installations, SetupObject};
use super::job::Job;
use super::repositories::locator::assumed_address;
use super::revision::Revision;
use super::roots::{Root, Roots};
use super::spec::definition::namespace_of;
use super::walk::{ApplicationWalker, Entry, Member, Walked};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::krm::scope::{ClusterWideKinds, is_crd};
use crate::yaml::Node;

const MAX_WALKS: usize = 16;

#[derive(Default)]
pub struct Hierarchy {
    pub walked: Walked,
    pub installations: Installations,
    /// The kinds that have no namespace, in each cluster that gets objects.
    pub cluster_wide: HashMap<String, ClusterWideKinds>,
    /// The repository that a checkout with no remote is taken for.
    pub own_address: Option<String>,
    pub has_held_back_a_source: bool,
}

impl Hierarchy {
    pub fn settle(written: &Roots, revision: &Revision<'_>, job: Job<'_>) -> Result<Self> {
        let own_address =
            assumed_address(written.all.iter().map(|root| &root.definition), &revision.repositories);
        let (mut roots, mut walker) =
            (written.all.clone(), ApplicationWalker::new(revision, job, own_address.as_deref()));
        let mut installations = installations_in(&Walked::default(), written);
        for _ in 0..MAX_WALKS {
            let walked = walker.walk(&roots, &installations)?;
            let mut found = installations_in(&walked, written);
            if found.for_cluster(HOME_CLUSTER).config.is_none()
                && let Some(config) = revision.config_in_files(job.run.loader)?
            {
                found.set_config(config);
            }
            if found.digests() != installations.digests() {
                walker.forget_sets_and_failures(&walked, &installations);
                installations = found;
            } else if !adopt_namesakes(&mut roots, &walked) {
                let cluster_wide = cluster_wide_kinds(&walked, written);
                let has_held_back_a_source = revision.repositories.trust.take_held_back();
                return Ok(Self { walked, installations, cluster_wide, own_address, has_held_back_a_source });
            }
        }
        Diagnostic::error(Code::Limit, "the Applications keep changing each other or argocd-cm, in a cycle")
            .fix("have an Application that applies itself give the same spec each time")
            .refuse()
    }
}

/// What the user supplies outranks what is rendered, and that outranks the files beside the roots.
fn installations_in(walked: &Walked, written: &Roots) -> Installations {
    let at_home = |objects: &[Arc<Node>]| -> Vec<SetupObject> {
        let settings = objects.iter().filter(|object| SetupObject::configures_argo_cd(object));
        settings
            .map(|object| SetupObject {
                cluster: HOME_CLUSTER.to_owned(),
                namespace: namespace_of(object).map(str::to_owned),
                object: Arc::clone(object),
            })
            .collect()
    };
    let rendered = walked.members.iter().flat_map(Member::settings).collect();
    Installations::of(
        &[at_home(&written.supplied), rendered, at_home(&written.beside)].concat(),
        &written.namespace,
    )
}

/// Has each root give way to its rendered form, since the cluster ends up with that. Returns whether any has changed.
///
/// A root that another one applies becomes its child. One that applies itself stays a root, and takes the new spec.
fn adopt_namesakes(roots: &mut Vec<Root>, walked: &Walked) -> bool {
    // For each root that becomes a child, the root that it ends up below.
    let (mut new_tops, mut new_specs) = (HashMap::<usize, usize>::new(), HashMap::new());
    for Entry { definition, origin, may_be_secret } in &walked.namesakes {
        let (position, Some(parent)) = (walked.positions[&definition.name], origin.parent()) else {
            continue;
        };
        let written = &walked.members[position].entry;
        if written.origin.parent().is_some()
            || !written.definition.has_same_paths(definition)
            || new_tops.contains_key(&position)
        {
            continue;
        }
        let top =
            std::iter::successors(walked.ancestry(parent).last(), |top| new_tops.get(top).copied()).last();
        if top != Some(position) {
            new_tops.extend(top.map(|top| (position, top)));
        } else if !written.definition.object.has_same_data(&definition.object) {
            new_specs.insert(position, (definition, *may_be_secret));
        }
    }
    roots.retain_mut(|root| {
        let position = walked.positions[&root.definition.name];
        if let Some((definition, may_be_secret)) = new_specs.get(&position) {
            root.definition = (*definition).clone();
            root.may_be_secret |= may_be_secret;
        }
        !new_tops.contains_key(&position)
    });
    !new_tops.is_empty() || !new_specs.is_empty()
}

fn cluster_wide_kinds(walked: &Walked, written: &Roots) -> HashMap<String, ClusterWideKinds> {
    let mut crds = HashMap::<&str, Vec<&Node>>::new();
    for member in &walked.members {
        let known =
            crds.entry(&member.cluster).or_insert_with(|| written.supplied.iter().map(Arc::as_ref).collect());
        known.extend(member.objects().iter().map(Arc::as_ref).filter(|object| is_crd(object)));
    }
    crds.into_iter()
        .map(|(cluster, crds)| (cluster.to_owned(), ClusterWideKinds::with_those_defined_in(crds)))
        .collect()
}
