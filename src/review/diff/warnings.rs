//! Drops the warnings that the base revision has too, so that a report shows only what the change brings.

use std::collections::HashSet;

use super::parts::Index;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::cluster::{Cluster, Message, Part};

/// The reasons for gaps stay, in both clusters.
pub fn drop_old_warnings(old: &mut Cluster, new: &mut Cluster) {
    // An edit moves the lines below it, and that does not make their warnings new.
    let without_line = |diagnostic: &Diagnostic| diagnostic.clone().line(0);
    let known: HashSet<Diagnostic> = old.warnings.iter().map(without_line).collect();
    let is_new =
        |warning: &&Diagnostic| warning.code == Code::Detail || !known.contains(&without_line(warning));
    new.warnings = new.warnings.iter().filter(is_new).cloned().collect();

    let is_fault = |message: &Message| message.diagnostic.severity == Severity::Error;
    let index = Index::of(old);
    for unit in &mut new.units {
        let counterparts: Vec<Option<&Part>> = unit.parts().map(|part| index.part(unit, part)).collect();
        for (part, counterpart) in unit.parts_mut().zip(counterparts) {
            let messages = counterpart.iter().flat_map(|part| &part.messages);
            let known: HashSet<Diagnostic> =
                messages.map(|message| without_line(&message.diagnostic)).collect();
            part.messages.retain(|message| {
                is_fault(message)
                    || message.diagnostic.code == Code::Detail
                    || !known.contains(&without_line(&message.diagnostic))
            });
        }
    }
    old.parts_mut().for_each(|part| part.messages.retain(is_fault));
}
