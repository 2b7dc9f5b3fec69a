//! Gives a chart the integers that `--set` has assigned, as integers.
//!
//! Helm reads every number in a file of values as a float. A template prints such a float from one million on as
//! `1e+06`, and cannot compare it with `80`. So the chart gets one more template, which converts them.

use std::path::PathBuf;

use super::set::{Assignment, Step};
use crate::helm::chart::ChartFile;
use crate::yaml::{Node, Typed};

/// Helm runs the template with the deepest path first. This many folders are deeper than any subchart.
const FOLDERS: usize = 32;

#[derive(Default)]
pub struct IntegerAssignments(Vec<Assignment>);

impl IntegerAssignments {
    pub fn note(&mut self, assignment: Assignment) {
        for (index, item) in assignment.value.items().iter().enumerate() {
            let path = [&assignment.path[..], &[Step::Index(index)]].concat();
            self.note(Assignment { path, value: item.clone(), ends_early: false });
        }
        if assignment.value.as_scalar().is_some_and(|value| matches!(value.typed(), Typed::Int(_))) {
            self.0.push(assignment);
        }
    }

    /// The template for those integers that are still in `values`. It prints nothing, and it holds secrets.
    pub fn template(&self, values: &Node) -> Option<ChartFile> {
        let mut text = String::new();
        for Assignment { path, value, .. } in &self.0 {
            let merged = path.iter().try_fold(values, |node, step| step.follow(node));
            let last_key = path.iter().rposition(|step| matches!(step, Step::Key(_)));
            if let (Some(last_key), Some(digits)) = (last_key, value.text())
                && merged.is_some_and(|merged| merged.has_same_data(value))
            {
                let (map, key) = (lookup(&path[..last_key]), literal(&path[last_key]));
                let value = with_integer(path, last_key + 1, digits);
                text += &format!("{{{{- $_ := set {map} {key} {value} }}}}");
            }
        }
        let path = PathBuf::from(format!("templates/{}integers.yaml", "unsops/".repeat(FOLDERS)));
        let file = ChartFile { path, name: String::new(), content: text.into_bytes().into() };
        (!file.content.expose().is_empty()).then_some(file)
    }
}

/// The expression for what is to stand at the first `length` steps of `path`. A template cannot replace the item of a
/// list, so each list after the last key is put together anew.
fn with_integer(path: &[Step], length: usize, digits: &str) -> String {
    let Some(Step::Index(index)) = path.get(length) else { return format!("(int64 \"{digits}\")") };
    let (list, item) = (lookup(&path[..length]), with_integer(path, length + 1, digits));
    format!("(concat (slice {list} 0 {index}) (list {item}) (slice {list} {}))", index + 1)
}

fn lookup(path: &[Step]) -> String {
    format!("(index .Values {})", path.iter().map(literal).collect::<Vec<_>>().join(" "))
}

/// A JSON string is a valid string in a template too.
fn literal(step: &Step) -> String {
    match step {
        Step::Key(key) => serde_json::Value::from(key.expose()).to_string(),
        Step::Index(index) => index.to_string(),
    }
}
