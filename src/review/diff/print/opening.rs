//! Words what a reviewer should read before the changes: new warnings, gaps and images.

use std::collections::HashMap;

use crate::base::diagnostic::Report;
use crate::base::text::printable;
use crate::review::diff::model::{Diff, GapIn, Image, ListedGap};

/// A heading, and lines that are safe to print.
pub type Block = (&'static str, Vec<String>);

/// The blocks that have any line.
pub fn blocks(diff: &Diff) -> Vec<Block> {
    let image = |Image { old, new }: &Image| match old {
        Some(old) => printable(&format!("{old} -> {new}")),
        None => printable(&format!("{new} (new)")),
    };
    let mut blocks = vec![
        ("Warnings that this change brings", lines_of(&diff.warnings.grouped())),
        ("Not rendered, so not compared", gaps(diff)),
        ("Images", diff.images().into_iter().map(image).collect()),
    ];
    blocks.retain(|(_, lines)| !lines.is_empty());
    blocks
}

/// The gaps that have the same causes are named together, above the messages of the first.
fn gaps(diff: &Diff) -> Vec<String> {
    let (mut groups, mut positions) = (Vec::<(Vec<String>, Report)>::new(), HashMap::new());
    for listed in &diff.gaps {
        let reasons = listed.gap.reasons();
        let causes: Vec<String> = reasons.iter().map(|reason| reason.cause.clone()).collect();
        let position = *positions.entry(causes).or_insert(groups.len());
        if position == groups.len() {
            groups.push((Vec::new(), reasons));
        }
        groups[position].0.push(title(listed, diff));
    }
    let mut lines = Vec::new();
    for (titles, reasons) in groups {
        lines.extend(titles);
        lines.extend(lines_of(&reasons).iter().map(|line| format!("  {line}")));
    }
    lines
}

fn title(ListedGap { gap, path, revision, is_touched }: &ListedGap, diff: &Diff) -> String {
    let place =
        if diff.has_several_paths && gap.unit.is_some() { format!(" in {path}") } else { String::new() };
    let revision = match revision {
        GapIn::Base => "only in the base revision",
        GapIn::WorkingTree => "only with this change",
        GapIn::Both if *is_touched => "in both revisions, and this change may have edited its inputs",
        GapIn::Both => "in both revisions",
    };
    let accepted = if gap.is_accepted { ", accepted by --skip" } else { "" };
    printable(&format!("{}{place}: {revision}{accepted}", gap.title(diff.unit_kind, path)))
}

fn lines_of(messages: &Report) -> Vec<String> {
    messages
        .iter()
        .flat_map(|message| message.to_string().lines().map(str::to_owned).collect::<Vec<_>>())
        .collect()
}
