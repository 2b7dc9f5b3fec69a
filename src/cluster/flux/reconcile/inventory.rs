//! Tells what a Kustomization's files hold, without a key and without kustomize.
//!
//! That is only a guess at its output. It serves to choose what to render, and to point a message to a file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::hierarchy::Member;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::parallel::{self, OnceMap};
use crate::base::warnings::Warnings;
use crate::cluster::Name;
use crate::cluster::flux::build::generator::Generator;
use crate::cluster::flux::post_build::envsubst::leading_name;
use crate::cluster::flux::sources::Sources;
use crate::cluster::flux::sources::location::Location;
use crate::cluster::flux::spec::installation::GATES_FLAG;
use crate::cluster::flux::spec::kinds::{self, HELM_RELEASE};
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::cluster::{Place, Run};
use crate::krm::{Resource, resources_in};
use crate::kustomize::plaintext;
use crate::kustomize::tree::{Depth, Origin, Role, SourceFile, Tree, Walker};
use crate::sops::{Mode, Opener};
use crate::yaml::{self, Node};

/// The fields of a kustomization that can neither add nor rename an object.
const PLAIN_FIELDS: [&str; 13] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "namespace",
    "images",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "sortOptions",
    "buildMetadata",
];

#[derive(Default)]
pub struct Inventory {
    /// Each object that a file or a generator defines, as `Kind/name`. [`GATES_FLAG`] stands for a file that has it.
    objects: HashMap<String, Place>,
    /// The first `${NAME` of each variable: in each object, and under an empty title in any file.
    variables: HashMap<(String, String), Place>,
    children: Vec<Kustomization>,
    /// Whether the output can hold no object but those listed.
    is_exact: bool,
    pub has_releases: bool,
}

impl Inventory {
    /// Whether rendering may bring up objects that no inventory lists. A parent's patches can change a child's path.
    pub fn may_hold_more(&self) -> bool {
        !self.is_exact || self.has_children()
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    pub fn place_of_object(&self, title: &str) -> Option<&Place> {
        self.objects.get(title)
    }

    pub fn place_of_variable(&self, title: &str, name: &str) -> Option<&Place> {
        [title, ""].into_iter().find_map(|title| self.variables.get(&(title.to_owned(), name.to_owned())))
    }

    fn of(tree: &Tree, namespace: &str) -> Self {
        let is_plain = |field: &String| PLAIN_FIELDS.contains(&field.as_str());
        let is_exact = !tree.has_skipped_remotes
            && tree.layers.iter().all(|layer| layer.fields.names.iter().all(is_plain));
        let mut inventory = Self { is_exact, ..Self::default() };
        for file in tree.files.all() {
            inventory.add_generators(file);
            if file.origin == Origin::Stored {
                inventory.add_file(file, namespace);
            }
        }
        inventory
    }

    fn add_generators(&mut self, file: &SourceFile) {
        for (field, kind) in [("secretGenerator", "Secret"), ("configMapGenerator", "ConfigMap")] {
            let lists = file.settings.iter().filter_map(|settings| yaml::go_field(settings, field).ok()?);
            for generator in lists.flat_map(Node::items) {
                let title = format!("{kind}/{}", generator.text_at(&["name"]).unwrap_or_default());
                self.objects.entry(title).or_insert(Place { file: file.name.clone(), line: generator.line });
            }
        }
    }

    fn add_file(&mut self, file: &SourceFile, namespace: &str) {
        let place = |line| Place { file: file.name.clone(), line };
        let documents = if file.has_role(Role::Resource) {
            plaintext::parse_manifests(&file.bytes)
        } else {
            Ok(Vec::new())
        };
        self.is_exact &= documents.is_ok();
        if memchr::memmem::find(&file.bytes, GATES_FLAG.as_bytes()).is_some() {
            self.objects.insert(GATES_FLAG.to_owned(), place(0));
        }
        let mut starts = Vec::new();
        for object in documents.iter().flatten().flat_map(resources_in) {
            let title = object.title().unwrap_or_default();
            self.is_exact &= object.hidden_identity().is_none() && !title.contains('$');
            // The controller of such an object makes others, whose names no file tells.
            self.is_exact &= object.kind() == HELM_RELEASE || !kinds::leads_to_other_names(object);
            self.has_releases |= object.kind() == HELM_RELEASE;
            if Kustomization::is_one(object) {
                self.children.push(Kustomization::read(object, namespace, ""));
            }
            self.objects.entry(title.clone()).or_insert(place(object.line));
            starts.push((object.line, title));
        }
        for (line, text) in (1..).zip(files::decode(&file.bytes).unwrap_or_default().lines()) {
            let owner = starts[..starts.partition_point(|(start, _)| *start <= line)].last();
            for name in text.replace("$$", "").split("${").skip(1).map(variable_of) {
                for title in [owner.map_or("", |(_, title)| title), ""] {
                    self.variables.entry((title.to_owned(), name.to_owned())).or_insert_with(|| place(line));
                }
            }
        }
    }
}

/// The variable of the expression whose text after `${` is `rest`.
pub fn variable_of(rest: &str) -> &str {
    leading_name(rest.trim_start_matches('#'))
}

/// Takes each inventory once, and only when it is asked for.
pub struct Inventories<'a> {
    sources: Arc<Sources<'a>>,
    run: Run<'a>,
    taken: OnceMap<(Location, String, Vec<String>), Arc<Inventory>>,
}

impl<'a> Inventories<'a> {
    pub fn new(sources: Arc<Sources<'a>>, run: Run<'a>) -> Self {
        Self { sources, run, taken: OnceMap::default() }
    }

    pub fn of_member(&self, member: &Member) -> Option<Arc<Inventory>> {
        Some(self.of(&member.kustomization, member.location()?))
    }

    /// For each `Kind/name`, those of `members` whose files define it, or whose children's files do.
    pub fn holders(&self, members: Vec<&Member>) -> HashMap<String, Vec<Name>> {
        let below = |member: &&Member| Some(self.below(&member.kustomization, member.location()?));
        let mut holders = HashMap::<_, Vec<_>>::new();
        for (member, inventories) in members.iter().zip(parallel::map(&members, parallel::cores(), below)) {
            for title in inventories.iter().flatten().flat_map(|inventory| inventory.objects.keys()) {
                holders.entry(title.clone()).or_default().push(member.name().clone());
            }
        }
        holders
    }

    fn of(&self, kustomization: &Kustomization, location: &Location) -> Arc<Inventory> {
        let components = kustomization.spec.as_ref().map(|spec| spec.components.clone()).unwrap_or_default();
        let key = (location.clone(), kustomization.path().to_owned(), components);
        self.taken.get_or_init(key, || Arc::new(self.take(kustomization, location).unwrap_or_default()))
    }

    /// The inventory of `kustomization`, and of all that its files name below it, as if they had the same source.
    fn below(&self, kustomization: &Kustomization, location: &Location) -> Vec<Arc<Inventory>> {
        let mut found = vec![self.of(kustomization, location)];
        let mut seen: HashSet<_> = found.iter().map(Arc::as_ptr).collect();
        let mut next = 0;
        while let Some(inventory) = found.get(next).cloned() {
            let children = inventory.children.iter().map(|child| self.of(child, location));
            found.extend(children.filter(|child| seen.insert(Arc::as_ptr(child))));
            next += 1;
        }
        found
    }

    fn take(&self, kustomization: &Kustomization, location: &Location) -> Result<Inventory> {
        let (loader, warnings) = (self.run.loader, Warnings::default());
        let opener = Opener { mode: Mode::Redacted, ..self.run.opener(&warnings) };
        let artifact = &*self.sources.artifact(location)?;
        let start = Generator { artifact, loader, warnings: &warnings }.generate(kustomization)?;
        let tree = Walker::local(loader, opener, Depth::Everything).walk(start)?;
        Ok(Inventory::of(&tree, &kustomization.name.namespace))
    }
}
