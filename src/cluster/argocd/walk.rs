//! Follows the roots down once, level by level, to the Applications and sets that they give.

use std::collections::HashMap;
use std::sync::Arc;

use super::fault;
use super::installation::{Installations, SetupObject};
use super::job::Job;
use super::product::Product;
use super::repositories::locator::Locator;
use super::revision::Revision;
use super::roots::Root;
use super::sets;
use super::sources::{self, Reuse};
use super::spec::application::Destination;
use super::spec::definition::{Definition, namespace_of};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::parallel;
use crate::cluster::{Name, Place};
use crate::yaml::{Digest, Node};

/// A chart that gives an Application for itself, under a new name each time, would never end.
const MAX_DEPTH: usize = 32;

/// An Application or a set, and where it comes from.
#[derive(Clone)]
pub struct Entry {
    pub definition: Definition,
    pub origin: Origin,
    /// Whether any part of the definition may have come from a secret.
    pub may_be_secret: bool,
}

#[derive(Clone)]
pub enum Origin {
    Root(Place),
    /// The position of the member that gives it.
    Member(usize),
}

pub struct Member {
    pub entry: Entry,
    /// Its position among all that its parent gives.
    pub ordinal: usize,
    pub destination: Destination,
    /// The cluster that its objects go to.
    pub cluster: String,
    pub product: Arc<Product>,
}

/// What one walk has found.
#[derive(Default)]
pub struct Walked {
    /// A member comes after the one that gives it.
    pub members: Vec<Member>,
    pub positions: HashMap<Name, usize>,
    /// The entries whose name a member has already. They are not followed.
    pub namesakes: Vec<Entry>,
}

pub struct ApplicationWalker<'a> {
    pub revision: &'a Revision<'a>,
    pub job: Job<'a>,
    pub own_address: Option<&'a str>,
    /// What earlier walks have made, by all that it depends on apart from the files.
    products: HashMap<Digest, Arc<Product>>,
}

impl Origin {
    pub fn parent(&self) -> Option<usize> {
        match self {
            Self::Root(_) => None,
            Self::Member(position) => Some(*position),
        }
    }
}

impl Member {
    pub fn name(&self) -> &Name {
        &self.entry.definition.name
    }

    pub fn objects(&self) -> &[Arc<Node>] {
        self.product.objects.as_deref().unwrap_or_default()
    }

    pub fn uses_a_secret(&self) -> bool {
        self.entry.may_be_secret || self.product.record.inputs.uses_a_secret
    }

    /// Those of its objects that set up Argo CD.
    pub fn settings(&self) -> impl Iterator<Item = SetupObject> {
        self.objects().iter().filter(|object| SetupObject::configures_argo_cd(object)).map(|object| {
            SetupObject {
                cluster: self.cluster.clone(),
                namespace: namespace_of(object).or(self.namespace()).map(str::to_owned),
                object: Arc::clone(object),
            }
        })
    }

    /// The Applications and sets among its objects. The member itself is at `position`.
    fn children(&self, position: usize) -> impl Iterator<Item = Entry> {
        let namespace = self.namespace().unwrap_or(&self.name().namespace);
        self.objects().iter().filter(|object| Definition::is_application_or_set(object)).map(move |object| {
            Entry {
                definition: Definition::new(object, namespace, &self.cluster),
                origin: Origin::Member(position),
                may_be_secret: self.uses_a_secret(),
            }
        })
    }

    fn namespace(&self) -> Option<&str> {
        Some(&*self.destination.namespace).filter(|namespace| !namespace.is_empty())
    }
}

impl Walked {
    /// Whether one parent has the very same definition twice. Argo CD applies that once, but refuses it from a set.
    fn is_copy(&self, entry: &Entry, first: &Entry) -> bool {
        let parent = entry.origin.parent();
        parent == first.origin.parent()
            && !parent.is_some_and(|parent| self.members[parent].entry.definition.is_set())
            && entry.definition.object.has_same_data(&first.definition.object)
    }

    /// The member at `position`, its parent, and so on up to a root.
    pub fn ancestry(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |position| self.members[*position].entry.origin.parent())
    }
}

impl<'a> ApplicationWalker<'a> {
    pub fn new(revision: &'a Revision<'a>, job: Job<'a>, own_address: Option<&'a str>) -> Self {
        Self { revision, job, own_address, products: HashMap::new() }
    }

    pub fn walk(&mut self, roots: &[Root], installations: &Installations) -> Result<Walked> {
        let entry = |Root { definition, place, may_be_secret }| Entry {
            definition,
            origin: Origin::Root(place),
            may_be_secret,
        };
        let mut walked = Walked::default();
        let mut level: Vec<(Entry, usize)> = roots.iter().cloned().map(entry).zip(0..).collect();
        for _ in 0..MAX_DEPTH {
            let (start, mut fresh) = (walked.members.len(), Vec::new());
            for (entry, ordinal) in level {
                if let Some(position) = walked.positions.get(&entry.definition.name) {
                    let sibling = position.checked_sub(start).and_then(|index| fresh.get(index));
                    if !sibling.is_some_and(|(first, _)| walked.is_copy(&entry, first)) {
                        walked.namesakes.push(entry);
                    }
                } else {
                    walked.positions.insert(entry.definition.name.clone(), start + fresh.len());
                    fresh.push((entry, ordinal));
                }
            }
            if fresh.is_empty() {
                return Ok(walked);
            }
            fault::check_count(walked.positions.len())?;
            let products = self.products_of(
                &fresh.iter().map(|(entry, _)| &entry.definition).collect::<Vec<_>>(),
                installations,
            );
            for ((entry, ordinal), product) in fresh.into_iter().zip(products) {
                let home = &entry.definition.name.cluster;
                let destination = Destination::of(&entry.definition).unwrap_or_default();
                let cluster = installations.for_cluster(home).secrets.cluster_at(&destination, home);
                walked.members.push(Member { entry, ordinal, destination, cluster, product });
            }
            let parents = walked.members.iter().enumerate().skip(start);
            level = parents.flat_map(|(position, member)| member.children(position).zip(0..)).collect();
        }
        Diagnostic::error(Code::Limit, "Applications are nested more than 32 deep")
            .fix("check for a cycle in which an Application gives itself under a new name")
            .refuse()
    }

    /// Forgets what may turn out otherwise once more is known of Argo CD's clusters and logins.
    pub fn forget_sets_and_failures(&mut self, walked: &Walked, installations: &Installations) {
        for Member { entry: Entry { definition, .. }, product, .. } in &walked.members {
            if definition.is_set() || product.objects.is_err() {
                self.products.remove(&key(definition, installations));
            }
        }
    }

    pub fn locator<'l>(&'l self, definition: &Definition, installations: &'l Installations) -> Locator<'l> {
        let installation = installations.for_cluster(&definition.name.cluster);
        Locator {
            repositories: &self.revision.repositories,
            own_address: self.own_address,
            installation,
            job: self.job,
        }
    }

    fn products_of(
        &mut self,
        definitions: &[&Definition],
        installations: &Installations,
    ) -> Vec<Arc<Product>> {
        let due = definitions
            .iter()
            .filter(|definition| !self.products.contains_key(&key(definition, installations)));
        let (sets, applications): (Vec<_>, Vec<_>) = due
            .map(|definition| (*definition, self.locator(definition, installations)))
            .partition(|(definition, _)| definition.is_set());
        let mut made =
            parallel::map(&sets, parallel::cores(), |(set, locator)| sets::generate(set, *locator));
        made.extend(sources::render_all(&applications, &self.revision.charts, Reuse::Allowed, self.job.run));
        let keys: Vec<Digest> =
            sets.iter().chain(&applications).map(|(definition, _)| key(definition, installations)).collect();
        self.products.extend(keys.into_iter().zip(made.into_iter().map(Arc::new)));
        definitions
            .iter()
            .filter_map(|definition| self.products.get(&key(definition, installations)).cloned())
            .collect()
    }
}

fn key(definition: &Definition, installations: &Installations) -> Digest {
    let context = format!(
        "{:?} {}",
        definition.name,
        installations.for_cluster(&definition.name.cluster).effect_on_sources()
    );
    Node::list([Node::string(context), definition.fields_for_objects()]).digest()
}
