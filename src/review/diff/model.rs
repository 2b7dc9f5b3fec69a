//! Describes the result of a comparison, which holds no plaintext.

use std::collections::HashSet;

use crate::base::diagnostic::Report;
use crate::cluster::{Gap, cluster_suffix};
use crate::review::references::restart::Restart;
use crate::review::references::uses::Way;

#[derive(Default)]
pub struct Diff {
    /// The commit that the working tree was compared with.
    pub base: String,
    /// What a unit is called, such as "Kustomization".
    pub unit_kind: &'static str,
    /// Whether more than one path was compared, so that a report has to tell them apart.
    pub has_several_paths: bool,
    /// Those that the base revision does not have.
    pub warnings: Report,
    pub gaps: Vec<ListedGap>,
    pub advice: Option<&'static str>,
    pub entries: Vec<Entry>,
}

pub struct ListedGap {
    pub gap: Gap,
    /// The path that the user named.
    pub path: String,
    pub revision: GapIn,
    /// Whether the change brings the gap, or may have edited what lies behind it.
    pub is_touched: bool,
}

/// Which revision has a gap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GapIn {
    Base,
    WorkingTree,
    Both,
}

/// One resource, file or unit that differs.
pub struct Entry {
    pub subject: Subject,
    /// The path that the user named.
    pub path: String,
    pub change: Change,
    /// What a reviewer should know about that change.
    pub note: Option<String>,
    pub hunks: Vec<Hunk>,
    pub images: Vec<Image>,
    /// For a unit that may have changed, the inputs that were edited.
    pub edited: Vec<String>,
    pub origins: Vec<Origin>,
    /// For a Secret or ConfigMap whose secret values have changed, what reads or mentions them.
    pub readers: Vec<Reader>,
}

/// Which secrets a changed field has lost and gained, each as `FILE:KEY`. One that has a new value is in both lists.
pub struct Origin {
    pub field: String,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Reader {
    /// Its kind and name.
    pub title: String,
    /// `None` if it only holds the name somewhere.
    pub way: Option<Way>,
    /// `None` if it is no workload.
    pub restart: Option<Restart>,
}

/// A container image that is new.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Image {
    /// The one that it replaces.
    pub old: Option<String>,
    pub new: String,
}

/// A part is missing if it does not apply, or if it is secret.
#[derive(Default)]
pub struct Subject {
    pub kind: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// `None` for the cluster that the user has named.
    pub cluster: Option<String>,
    /// The kind and name of the object that has made this one, such as a Helm release.
    pub maker: Option<String>,
    pub unit: Option<String>,
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Added,
    Removed,
    Changed,
    /// The file has a new data key, so without a key there is no telling.
    Reencrypted,
    /// A unit's inputs differ, and without a key there is no telling what that does.
    MayHaveChanged,
}

/// Changed lines that lie close together, with their context.
#[derive(Clone)]
pub struct Hunk {
    /// The field of the first changed line. It is empty if the hunk starts at the first line.
    pub field: String,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    /// A line of context has none.
    pub change: Option<Change>,
    pub text: String,
    /// The field whose value the line shows. A line that only opens a map or a list has none.
    pub field: Option<String>,
    pub hides_something: bool,
}

impl Diff {
    /// The faults of the gaps that `--skip` does not accept.
    pub fn faults_of_all_gaps(&self) -> Report {
        Gap::faults_of(self.unaccepted().map(|listed| &listed.gap), self.unit_kind)
    }

    /// The same, without the old gaps that the change does not reach.
    pub fn faults_of_touched_gaps(&self) -> Report {
        Gap::faults_of(
            self.unaccepted().filter(|listed| listed.is_touched).map(|listed| &listed.gap),
            self.unit_kind,
        )
    }

    fn unaccepted(&self) -> impl Iterator<Item = &ListedGap> + Clone {
        self.gaps.iter().filter(|listed| !listed.gap.is_accepted)
    }

    /// Each image once.
    pub(super) fn images(&self) -> Vec<&Image> {
        let mut seen = HashSet::new();
        self.entries.iter().flat_map(|entry| &entry.images).filter(|image| seen.insert(*image)).collect()
    }
}

impl Entry {
    pub(super) fn new(subject: Subject, change: Change, hunks: Vec<Hunk>) -> Self {
        let (path, note, images, edited, origins, readers) = Default::default();
        Self { subject, path, change, note, hunks, images, edited, origins, readers }
    }
}

impl Change {
    pub fn words(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Reencrypted => "re-encrypted, may have changed",
            Self::MayHaveChanged => "may have changed",
        }
    }
}

impl Subject {
    pub fn title(&self) -> String {
        let name = self.name.as_ref().map(|name| {
            // A heading names the maker too, so the namespace that they share need not be said twice.
            let is_said = |namespace: &&String| {
                self.maker.as_ref().is_some_and(|maker| maker.contains(&format!(" {namespace}/")))
            };
            let namespace = self.namespace.iter().filter(|namespace| !is_said(namespace));
            let namespace: String = namespace.map(|namespace| format!("{namespace}/")).collect();
            format!("{namespace}{name}{}", cluster_suffix(self.cluster.as_deref().unwrap_or_default()))
        });
        match (&self.kind, name, &self.file) {
            (Some(kind), Some(name), _) => format!("{kind} {name}"),
            (.., Some(file)) => file.clone(),
            _ => "a resource whose name is secret".to_owned(),
        }
    }
}

/// The fields in which `hunks` hide a value that has changed.
pub fn hidden_changed_fields(hunks: &[Hunk]) -> HashSet<&str> {
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
    lines
        .filter(|line| line.change.is_some() && line.hides_something)
        .filter_map(|line| line.field.as_deref())
        .collect()
}
