//! Draws the tree of units for `--list`.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::secret::SecretString;
use crate::base::text::printable;
use crate::cluster::{Name, Status, Unit};

pub fn draw(units: &[Unit]) -> SecretString {
    // The lines are drawn from the last one up, since a branch looks different if a sibling follows it.
    let (mut rows, mut sibling_follows) = (Vec::new(), Vec::new());
    for unit in units.iter().rev() {
        sibling_follows.resize(unit.depth + 1, false);
        let branch = (1..=unit.depth).map(|level| match (level == unit.depth, sibling_follows[level]) {
            (true, true) => "├── ",
            (true, false) => "└── ",
            (false, true) => "│   ",
            (false, false) => "    ",
        });
        let name = branch.collect::<String>()
            + &printable(&unit.name.as_ref().map(Name::to_string).unwrap_or_default());
        let path = match (unit.set_kind(), &*unit.path) {
            (Some(kind), _) => format!("({kind})"),
            (None, "") => "./".to_owned(),
            (None, path) => printable(path),
        };
        rows.push([name, path, summary(unit)]);
        sibling_follows[unit.depth] = true;
    }
    let [name_width, path_width] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(80));
    let lines = rows.iter().rev().map(|[name, path, summary]| {
        format!("{name:name_width$}  {path:path_width$}  {summary}").trim_end().to_owned() + "\n"
    });
    lines.collect::<String>().into()
}

fn summary(unit: &Unit) -> String {
    let mut summary = match (&unit.own.status, unit.parts().map(|part| part.objects().len()).sum()) {
        (Status::Skipped(source), _) => format!("skipped, from {}", printable(source)),
        (Status::Failed, _) => "failed".to_owned(),
        _ if unit.set_kind().is_some() => String::new(),
        (_, 1_usize) => "1 object".to_owned(),
        (_, count) => format!("{count} objects"),
    };
    let mut gaps = BTreeMap::<_, usize>::new();
    for part in unit.made.iter().filter(|part| part.is_gap()) {
        let verdict = if matches!(part.status, Status::Failed) { "failed" } else { "skipped" };
        *gaps.entry((part.maker_name().map_or("", |maker| &maker.kind), verdict)).or_default() += 1;
    }
    for ((kind, verdict), count) in gaps {
        summary += &format!(", {count} of its {kind}s {verdict}");
    }
    let home = unit.name.as_ref().map_or("", |name| &name.cluster);
    for cluster in
        unit.parts().map(|part| &part.cluster).filter(|cluster| *cluster != home).collect::<BTreeSet<_>>()
    {
        summary += &format!(", to @{}", printable(cluster));
    }
    if unit.is_suspended { summary + ", suspended" } else { summary }
}
