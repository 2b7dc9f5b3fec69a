//! Merges a HelmRelease's values in helm-controller's order.

use super::release::{Release, ValuesFrom};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::files;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::base::wording::{Wording, named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::operators;
use crate::cluster::{Reference, data_of};
use crate::helm::values::integers::IntegerAssignments;
use crate::helm::values::set::{self, Assignment, Step, Typing};
use crate::helm::values::{self, merge};
use crate::sops::is_placeholder;
use crate::yaml::{Digest, Node};

pub struct Values {
    pub merged: Node,
    pub integers: IntegerAssignments,
    /// `spec.values`, which an entry with a `targetPath` can change.
    inline: Node,
    /// The texts that `merged` does not tell all about: those for a `targetPath`, and those that are redacted whole.
    verbatim: Vec<Node>,
}

impl Values {
    pub fn of(release: &Release<'_>, objects: &Objects, warnings: &Warnings) -> Result<Self> {
        let inline = release.object.at(&["spec", "values"]).filter(|values| !values.is_null());
        let inline = inline.cloned().unwrap_or_else(Node::empty_map);
        if !inline.is_map() {
            return fault::error("this is not a map").field("spec.values").fix("write `key: value`").refuse();
        }
        let mut values = Self {
            merged: Node::empty_map(),
            integers: IntegerAssignments::default(),
            inline,
            verbatim: Vec::new(),
        };
        let mut faults = Report::default();
        for (entry, reference) in release.spec.values_from.iter().zip(release.values_from()) {
            let Some(Some(bytes)) = faults.collect(find(entry, &reference, objects)) else { continue };
            let source = wording("{} in {}", [named(entry.key()), named(&reference)]);
            faults.collect(values.add(entry, bytes.expose(), &source, warnings));
        }
        merge(&mut values.merged, &values.inline);
        faults.or_ok(values)
    }

    /// Stands for all that the chart gets.
    pub fn digest(self) -> Digest {
        Node::list([self.merged, Node::list(self.verbatim)]).digest()
    }

    fn add(&mut self, entry: &ValuesFrom, bytes: &[u8], source: &Wording, warnings: &Warnings) -> Result<()> {
        let text = files::decode_verbatim(bytes).ok_or_else(|| {
            fault::error(wording("{} is not text", [source.clone()]))
                .fix("put the value in the object in base64")
        })?;
        if !entry.target_path.is_empty() || is_placeholder(text.trim_end()) {
            self.verbatim.push(Node::string(&*text));
        }
        if !entry.target_path.is_empty() {
            return self.set(entry, &text, source);
        }
        if is_placeholder(text.trim_end()) {
            let cause = wording(
                "it is rendered without the values of {}, which are secret as one text",
                [source.clone()],
            );
            let fix = "to keep their keys readable, put them in git as an encrypted YAML file under a `secretGenerator`";
            warnings.add(Diagnostic::worded(Code::Redacted, cause).severity(Severity::Warning).fix(fix));
            return Ok(());
        }
        merge(&mut self.merged, &parse_values(&text, source)?);
        Ok(())
    }

    fn set(&mut self, entry: &ValuesFrom, value: &str, source: &Wording) -> Result<()> {
        let path = named(&entry.target_path);
        let assignments = assignments(entry, value).ok_or_else(|| {
            fault::error(wording(
                "Helm's --set cannot read {} as the value of {}",
                [source.clone(), path.clone()],
            ))
            .fix(
                "in the value, put a `\\` before each comma and before a leading `{`; \
                 from Flux 2.9 on, `literal: true` takes the value as it is",
            )
        })?;
        let sets_inline = |assignment: &Assignment| is_shared(&assignment.path, &self.inline, &self.merged);
        let verdicts: Vec<bool> = assignments.iter().map(sets_inline).collect();
        merge(&mut self.merged, &self.inline);
        for (assignment, sets_inline) in assignments.into_iter().zip(verdicts) {
            assignment.apply(&mut self.merged).ok_or_else(|| {
                fault::error(wording(
                    "the path {} leads through a value that is not a map or a list",
                    [path.clone()],
                ))
                .fix("correct the `targetPath`, or remove that value")
            })?;
            if sets_inline {
                assignment.apply(&mut self.inline);
            }
            self.integers.note(assignment);
        }
        Ok(())
    }
}

/// Reads a file of values, which messages call `source`.
pub fn parse_values(text: &str, source: &Wording) -> Result<Node> {
    let fix = "write the values as a YAML map; for a single value, set `targetPath`";
    values::parse(text)
        .ok_or_else(|| fault::error(wording("{} is not a YAML map", [source.clone()])).fix(fix).into())
}

fn find(entry: &ValuesFrom, reference: &Reference, objects: &Objects) -> Result<Option<SecretBytes>> {
    let Some(object) = objects.get(reference) else {
        return if entry.optional && !objects.will_exist(reference) {
            Ok(None)
        } else {
            objects.missing(reference).refuse()
        };
    };
    match data_of(object)?.remove(entry.key()).or_else(|| operators::guess(object, entry.key())) {
        None if !entry.optional => {
            fault::error(wording("{} has no key {}", [named(reference), named(entry.key())]))
                .fix("correct the entry's `valuesKey`, or set `optional: true`")
                .refuse()
        }
        bytes => Ok(bytes),
    }
}

fn assignments(entry: &ValuesFrom, value: &str) -> Option<Vec<Assignment>> {
    let parse = |value: &str, typing| set::parse(&format!("{}={value}", entry.target_path), typing);
    if entry.literal {
        let path = parse("", Typing::Strings)?.pop()?.path;
        return Some(vec![Assignment { path, value: Node::string(value), ends_early: false }]);
    }
    let quotes = ['\'', '"'];
    if quotes.iter().any(|quote| value.starts_with(*quote) && value.ends_with(*quote)) {
        parse(value.trim_matches(quotes), Typing::Strings)
    } else {
        parse(value, Typing::Guessed)
    }
}

/// Whether setting `path` also changes `inline`, so that the final merge does not undo it.
///
/// helm-controller copies a map only if both sides of a merge have one there. Any other map or list of `inline` is
/// shared with the result.
fn is_shared(path: &[Step], inline: &Node, earlier: &Node) -> bool {
    let [step, next, ..] = path else { return false };
    match (step.follow(inline), step.follow(earlier), next) {
        (Some(inline), Some(earlier), _) if inline.is_map() && earlier.is_map() => {
            is_shared(&path[1..], inline, earlier)
        }
        (Some(inline), _, Step::Key(_)) => inline.is_map(),
        (Some(inline), _, Step::Index(index)) => *index < inline.items().len(),
        (None, ..) => false,
    }
}
