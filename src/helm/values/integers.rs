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
        if assignment.value.as_scalar().is_some_and(|value| matches!(value.typed(), Typed::Int(_))) {
            self.0.push(assignment);
        }
    }

    /// The template for those integers that are still in `values`. It prints nothing, and it holds secrets.
    pub fn template(&self, values: &Node) -> Option<ChartFile> {
        let mut text = String::new();
        for Assignment { path, value, .. } in &self.0 {
            let merged = path.iter().try_fold(values, |node, step| step.follow(node));
            // A template has no way to replace the item of a list.
            if let ([parents @ .., last @ Step::Key(_)], Some(digits)) = (&path[..], value.text())
                && merged.is_some_and(|merged| merged.has_same_data(value))
            {
                let (parents, key) =
                    (parents.iter().map(literal).collect::<Vec<_>>().join(" "), literal(last));
                text += &format!("{{{{- $_ := set (index .Values {parents}) {key} (int64 \"{digits}\") }}}}");
            }
        }
        let path = PathBuf::from(format!("templates/{}integers.yaml", "unsops/".repeat(FOLDERS)));
        let file = ChartFile { path, name: String::new(), content: text.into_bytes().into() };
        (!file.content.expose().is_empty()).then_some(file)
    }
}

/// A JSON string is a valid string in a template too.
fn literal(step: &Step) -> String {
    match step {
        Step::Key(key) => serde_json::Value::from(key.expose()).to_string(),
        Step::Index(index) => index.to_string(),
    }
}
