//! Merges the values of a Helm source in Argo CD's order, so that Helm can get them all on its stdin.

use std::collections::BTreeMap;

use regex::regex;

use super::located::Located;
use super::value_files::{Target, value_files};
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::base::wording::{Wording, named, wording};
use crate::cluster::Reading;
use crate::cluster::argocd::fault;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::spec::source::{FileParameter, HelmOptions, Parameter};
use crate::helm::values::integers::IntegerAssignments;
use crate::helm::values::set::{self, Assignment, Typing};
use crate::helm::values::{self, merge};
use crate::kustomize::plaintext;
use crate::yaml::{self, Node};

pub struct Values {
    pub merged: Node,
    pub integers: IntegerAssignments,
}

impl Values {
    pub fn of(located: &Located<'_>, options: &HelmOptions, reader: &mut Reader<'_>) -> Result<Self> {
        let (mut values, mut faults) =
            (Self { merged: Node::empty_map(), integers: IntegerAssignments::default() }, Report::default());
        for target in value_files(located, options, reader)? {
            faults.collect(values.add_file(&target, reader));
        }
        faults.or_ok(())?;
        match located.source.node.at(&["helm", "valuesObject"]).filter(|object| !object.is_null()) {
            Some(object) if object.is_map() => merge(&mut values.merged, object),
            Some(_) => return not_a_map("`helm.valuesObject`".into()),
            None => merge(&mut values.merged, &parse(options.values.expose(), "`helm.values`".into())?),
        }
        // Of two parameters with one name the last counts, and one with `forceString` outranks one without.
        let parameters =
            options.parameters.iter().map(|parameter| ((parameter.force_string, &parameter.name), parameter));
        for Parameter { name, value, force_string } in BTreeMap::from_iter(parameters).into_values() {
            let text = format!("{name}={}", with_escaped_commas(&located.variables.expand(value.expose())));
            values.set(
                name,
                set::parse(&text, if *force_string { Typing::Strings } else { Typing::Guessed }),
            )?;
        }
        for parameter in &options.file_parameters {
            values.set_file(parameter, located, reader)?;
        }
        Ok(values)
    }

    /// The values and the template for their integers as one node, for the cache's key.
    pub fn as_node(&self) -> Node {
        let integers =
            self.integers.template(&self.merged).map(|file| yaml::Scalar::from_bytes(file.content).into());
        Node::list([self.merged.clone()].into_iter().chain(integers))
    }

    fn add_file(&mut self, target: &Target, reader: &mut Reader<'_>) -> Result<()> {
        let Some((name, bytes)) = target.read(Reading::Yaml, plaintext::helm_values, reader)? else {
            return Ok(());
        };
        let read = files::text(bytes.expose()).and_then(|text| parse(&text, "this file of values".into()));
        merge(&mut self.merged, &read.map_err(|faults| faults.in_file(&name))?);
        Ok(())
    }

    fn set_file(
        &mut self,
        FileParameter { name, path }: &FileParameter,
        located: &Located<'_>,
        reader: &mut Reader<'_>,
    ) -> Result<()> {
        let target = Target::of(path, false, located, reader)?;
        let (file, bytes) =
            target.read(Reading::Verbatim, |source| source.bytes_as(path), reader)?.unwrap_or_default();
        let text = bytes
            .into_string()
            .map_err(|_| fault::error("this file is not text").file(file).fix("put it in base64"))?;
        let with_text =
            |assignment| Assignment { value: Node::string(text.clone()), ends_early: false, ..assignment };
        self.set(
            name,
            set::parse(&format!("{name}="), Typing::Strings)
                .map(|found| found.into_iter().map(with_text).collect()),
        )
    }

    /// `assignments` is what Helm reads in the parameter called `name`.
    fn set(&mut self, name: &str, assignments: Option<Vec<Assignment>>) -> Result<()> {
        let refusal = |cause| fault::error(wording(cause, [named(name)]));
        let malformed = refusal("Helm's --set cannot read the parameter {}")
            .fix("correct its name, or put a `\\` before a leading `{` in its value");
        for assignment in assignments.ok_or(malformed)? {
            assignment.apply(&mut self.merged).ok_or_else(|| {
                refusal("the parameter {} leads through a value that is not a map or a list")
                    .fix("correct its name, or remove that value")
            })?;
            self.integers.note(assignment);
        }
        Ok(())
    }
}

/// Messages call `text` by `label`.
fn parse(text: &str, label: Wording) -> Result<Node> {
    let has_values =
        |document: &&str| values::parse(document).is_none_or(|values| !values.entries().is_empty());
    let documents: Vec<&str> = yaml::split_documents(text).into_iter().filter(has_values).collect();
    match documents[..] {
        [] => Ok(Node::empty_map()),
        [only] => values::parse(only).map_or_else(|| not_a_map(label), Ok),
        _ => fault::error(wording(
            "{} holds several documents, which the versions of Helm read differently",
            [label],
        ))
        .fix("join them, or give each a file of its own")
        .refuse(),
    }
}

fn not_a_map<T>(label: Wording) -> Result<T> {
    fault::error(wording("{} is not a YAML map", [label]))
        .fix("correct its syntax, and write `key: value`")
        .refuse()
}

/// Argo CD keeps Helm from splitting a parameter at a comma, unless it is a list in braces.
fn with_escaped_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    regex!(r"\\?,").replace_all(value, r"\,").into_owned()
}
