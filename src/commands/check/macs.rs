//! Opens each encrypted file with the user's keys, to verify its MAC.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::advice;
use super::findings::Findings;
use super::remedy::{Remedy, Step};
use crate::base::diagnostic::Code;
use crate::commands::Context;
use crate::sops::creation_rules::CreationRules;
use crate::sops::{EncryptedFile, Mac, Opener};

/// Each of `files` comes with its real path.
pub fn verify(
    files: &[(&Path, Arc<EncryptedFile>)],
    rules: &CreationRules<'_>,
    context: &Context,
    findings: &mut Findings,
) {
    let opener = Opener { mac: Mac::Check, ..context.opener(None) };
    let all: Vec<_> = files.iter().map(|(_, file)| Arc::clone(file)).collect();
    let Err(faults) = opener.open_all(&all) else { return };
    let by_name: HashMap<&str, _> = files.iter().map(|entry| (&*entry.1.name, entry)).collect();
    for fault in faults {
        match fault.file.as_deref().and_then(|name| by_name.get(name)) {
            Some((path, file)) if fault.code == Code::MacMismatch => {
                let remedy = Remedy::for_encrypted(file, vec![Step::RenewMac], advice::bypass(path, rules));
                findings
                    .add_with_remedy(fault, remedy.only("if `git log -p` shows that the change is wanted, "));
            }
            _ => findings.add(fault),
        }
    }
}
