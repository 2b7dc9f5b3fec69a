//! Gathers the map keys that anyone with the repository can read.
//!
//! An object has no twin if its name is encrypted, or if the twin has failed. All its values are then encrypted, but
//! its keys cannot be, so each needs another proof that it is public.

use std::collections::HashSet;

use crate::base::files;
use crate::base::loader::{Loader, Reads};
use crate::krm::annotation;
use crate::secrecy::object::keys_in;
use crate::yaml::Node;

/// The keys in the files that a render has read, and those of the `twins` that it does have.
pub fn gather<'a>(reads: &Reads, loader: &Loader, twins: impl Iterator<Item = &'a Node>) -> HashSet<String> {
    let mut keys = HashSet::from(annotation::BUILD_METADATA.map(str::to_owned));
    for path in &reads.files {
        // A generator makes a key of a file's name.
        keys.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
        let bytes = loader.read(path).unwrap_or_default();
        keys.extend(keys_in_text(&files::decode(&bytes).unwrap_or_default()).map(str::to_owned));
    }
    keys.extend(keys_in(twins));
    keys
}

/// Each word before a `:` or a `=`. This needs no parser, so it also serves for a chart's templates.
fn keys_in_text(text: &str) -> impl Iterator<Item = &str> {
    let assignments = text.split_inclusive([':', '=']).filter_map(|part| part.strip_suffix([':', '=']));
    assignments.filter_map(|before| {
        before
            .trim_end_matches(['"', '\''])
            .rsplit(|c: char| c.is_whitespace() || "\"'{[,".contains(c))
            .next()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_in_yaml_json_dotenv_and_templates() {
        let text = "a/b.c: value\n- {\"d\": 1, 'e': [x]}\nF_G=word\n  h: {{ .Values.i }}";
        assert_eq!(keys_in_text(text).collect::<Vec<_>>(), ["a/b.c", "d", "e", "F_G", "h"]);
    }
}
