//! Describes the result of a comparison, which holds no plaintext.

pub struct Diff {
    /// The commit that the working tree was compared with.
    pub base: String,
    /// What a unit is called, such as "Kustomization".
    pub unit_kind: &'static str,
    pub entries: Vec<Entry>,
    /// Whether some units are left out, because they failed.
    pub is_partial: bool,
}

/// One resource or file that differs.
pub struct Entry {
    pub subject: Subject,
    pub change: Change,
    pub hunks: Vec<Hunk>,
}

/// A part is missing if it does not apply, or if it is secret.
#[derive(Default)]
pub struct Subject {
    pub kind: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub unit: Option<String>,
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Added,
    Removed,
    Changed,
    /// The file has a new data key, so without a key there is no telling.
    MayHaveChanged,
}

/// Changed lines that lie close together, with their context.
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

impl Change {
    pub fn words(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::MayHaveChanged => "re-encrypted, may have changed",
        }
    }
}

impl Subject {
    pub fn title(&self) -> String {
        let name = self.name.as_ref().map(|name| match &self.namespace {
            Some(namespace) => format!("{namespace}/{name}"),
            None => name.clone(),
        });
        match (&self.kind, name, &self.file) {
            (Some(kind), Some(name), _) => format!("{kind} {name}"),
            (.., Some(file)) => file.clone(),
            _ => "a resource whose name is secret".to_owned(),
        }
    }
}
