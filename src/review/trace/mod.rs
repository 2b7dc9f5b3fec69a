//! Follows each encrypted value to the fields that it ends up in, and to what reads those. It needs no key.
//!
//! One redacted render shows where a placeholder stands whole, and [`objects`] finds it there. A value that is hashed or
//! cut shows only in a [`probe`], which renders again with another placeholder. [`unused`] needs both.

pub mod print;
pub mod probe;
pub mod unrendered;
pub mod unused;

mod model;
mod objects;

pub use model::Trace;
pub use objects::Objects;

use self::model::{File, Value};
use self::probe::Probe;
use crate::krm::{Resource, resources_in};
use crate::sops::{Decrypted, EncryptedFile, EncryptedValue, placeholder_word};
use crate::yaml::field_name;

const WHOLE_FILE: &str = "the file is encrypted whole, so what is inside cannot be followed without a key";
const HIDDEN_NAME: &str =
    "its manifest has an encrypted kind or name, so it cannot be followed without a key";
const STAYS_ENCRYPTED: &str = "it stays encrypted in the output";
const NOT_FOUND: &str =
    "no field has it as it is; `--secret` finds a number, a boolean, or a value that is hashed or cut";
const NOWHERE: &str = "it ends up nowhere";
const PERHAPS_IN_A_GAP: &str = "it is not found in what did render, and may be in what did not";

/// Each value of `sources`, with the fields that hold its placeholder.
pub fn all<'a>(sources: impl Iterator<Item = &'a Decrypted>, objects: &Objects<'_>) -> Trace {
    let file = |source: &Decrypted| {
        let file = source.file();
        let value = |value: &EncryptedValue<'_>| {
            Value::new(
                file,
                value,
                objects.places(objects.holding(&placeholder_word(value.token.text))),
                if objects.has_gap { PERHAPS_IN_A_GAP } else { NOT_FOUND },
            )
        };
        File { name: file.name.clone(), values: file.encrypted_values().iter().map(value).collect() }
    };
    Trace { files: sources.map(file).collect(), ..Trace::default() }
}

/// `values` of `file`, each with exactly the fields that change with it.
pub fn exactly(
    file: &EncryptedFile,
    values: &[EncryptedValue<'_>],
    objects: &Objects<'_>,
    probe: &Probe<'_>,
) -> Trace {
    let value = |value: &EncryptedValue<'_>| {
        Value::new(
            file,
            value,
            objects.places(&probe(&[value.token.text])),
            if objects.has_gap { PERHAPS_IN_A_GAP } else { NOWHERE },
        )
    };
    Trace {
        files: vec![File { name: file.name.clone(), values: values.iter().map(value).collect() }],
        ..Trace::default()
    }
}

/// Whether `key` is the path of `value`, or the end of that path.
pub fn answers_to(value: &EncryptedValue<'_>, key: &str) -> bool {
    (0..value.path.len()).any(|start| field_name(&value.path[start..]) == key)
}

impl Value {
    fn new(
        file: &EncryptedFile,
        value: &EncryptedValue<'_>,
        places: Vec<model::Place>,
        if_nowhere: &'static str,
    ) -> Self {
        // The text of such a file may have further places, even if the file as a whole has one.
        let is_in_doubt = places.is_empty() || file.is_binary_as(&file.name);
        let note = is_in_doubt.then(|| why_not_followed(file, value).unwrap_or(if_nowhere));
        Self { key: field_name(&value.path), line: value.line, places, note }
    }
}

/// Why no placeholder may stand for `value` in a render without keys.
fn why_not_followed(file: &EncryptedFile, value: &EncryptedValue<'_>) -> Option<&'static str> {
    let mut resources = resources_in(&file.documents[value.document]).into_iter();
    if file.is_binary_as(&file.name) {
        Some(WHOLE_FILE)
    } else if file.opted_out[value.document] {
        Some(STAYS_ENCRYPTED)
    } else {
        resources.any(|resource| resource.hidden_identity().is_some()).then_some(HIDDEN_NAME)
    }
}
