//! Imitates what differs for a map that Go holds as `map[string]string`, as it does with a cluster's labels.

use std::collections::HashSet;
use std::sync::Arc;

use gotmpl::{FuncMap, TemplateError, Value, ValueFunc};
use regex::{Captures, regex};

use super::{actions, functions};

/// What an error has under `expected` if a function has got such a map, and takes none. Its name is under `got`.
pub const REFUSED: &str = "a map of anything";

/// The functions that treat `string_maps` differently from other maps.
pub fn functions(string_maps: &[Value]) -> FuncMap {
    let addresses: Arc<HashSet<usize>> = Arc::new(string_maps.iter().filter_map(address).collect());
    let function = |name: &'static str| -> ValueFunc {
        let addresses = Arc::clone(&addresses);
        Arc::new(move |arguments| {
            let is_string_map =
                |value: &Value| address(value).is_some_and(|address| addresses.contains(&address));
            match (name, arguments) {
                ("index", _) => index(arguments, is_string_map),
                ("dig", [keys @ .., _, _, map]) if path_through(map, keys).any(is_string_map) => {
                    Err(refusal(name))
                }
                ("get" | "hasKey" | "keys", [map, ..]) if is_string_map(map) => Err(refusal(name)),
                _ => functions::call(name, functions::of_collections, arguments),
            }
        })
    };
    ["dig", "get", "hasKey", "index", "keys"]
        .into_iter()
        .map(|name| (name.to_owned(), function(name)))
        .collect()
}

/// `text` with `(index .labels "a")` in place of `.labels.a`. With `missingkey=zero`, Go gives the same for both.
pub fn with_index_for_fields(text: &str) -> String {
    let string_or_field = regex!(
        r#""(?:[^"\\]|\\.)*"|`[^`]*`|\)[.\w]*|((?:\$\w*)?(?:\.\w+)*\.(?:annotations|labels|values))\.(\w+)"#
    );
    let rewritten = actions::in_braces().replace_all(text, |action: &Captures<'_>| {
        let action = string_or_field.replace_all(&action[0], |found: &Captures<'_>| match found.get(1) {
            Some(map) => format!("(index {} \"{}\")", map.as_str(), &found[2]),
            None => found[0].to_owned(),
        });
        action.into_owned()
    });
    rewritten.into_owned()
}

/// Go's `index`, which gives an empty string for a key that a map of strings lacks.
fn index(arguments: &[Value], is_string_map: impl Fn(&Value) -> bool) -> Result<Value, TemplateError> {
    let mut arguments = arguments.iter();
    let first = arguments.next().cloned().unwrap_or(Value::Nil);
    arguments.try_fold(first, |outer, key| {
        Ok(match outer.index(key)? {
            Value::Nil if is_string_map(&outer) => Value::String("".into()),
            found => found,
        })
    })
}

/// `map`, and what each of `keys` leads to in turn.
fn path_through<'a>(map: &'a Value, keys: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    let mut keys = keys.iter();
    std::iter::successors(Some(map), move |outer| outer.field(keys.next()?.as_str()?))
}

fn address(value: &Value) -> Option<usize> {
    if let Value::Map(entries) = value { Some(Arc::as_ptr(entries).addr()) } else { None }
}

fn refusal(name: &'static str) -> TemplateError {
    TemplateError::TypeMismatch { expected: REFUSED, got: name }
}
