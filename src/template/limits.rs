//! Estimates how large a function's result can be, so that a template can fill neither the memory nor the stack.

use gotmpl::Value;

use super::MAX_TEXT_BYTES;

const MAX_DEPTH: usize = 200;

pub fn is_too_large(function: &str, arguments: &[Value]) -> bool {
    let count = |number: &i64| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let (times, bytes) = match (function, arguments) {
        // These only pick from their arguments.
        ("coalesce" | "default" | "dig" | "empty" | "first" | "get" | "hasKey" | "last" | "ternary", _) => {
            return false;
        }
        ("repeat", [Value::Int(times), Value::String(text)]) => (count(times), text.len()),
        ("indent" | "nindent", [Value::Int(width), Value::String(text)]) => {
            (text.split('\n').count(), count(width))
        }
        ("until", [Value::Int(length)]) => (count(length), size_of::<Value>()),
        ("replace", [Value::String(old), Value::String(new), Value::String(text)]) => {
            (text.matches(&**old).count(), new.len())
        }
        ("regexReplaceAll", [_, Value::String(text), Value::String(new)]) => (text.len() + 1, new.len()),
        ("join", [Value::String(mark), Value::List(items)]) => (items.len(), mark.len()),
        _ => (0, 0),
    };
    let room = MAX_TEXT_BYTES.checked_sub(times.saturating_mul(bytes));
    room.and_then(|room| room_after(arguments.iter(), room, MAX_DEPTH)).is_none()
}

/// What is left of `room` once `values` are written out. A list that holds another one twice counts it twice.
fn room_after<'a>(mut values: impl Iterator<Item = &'a Value>, room: usize, depth: usize) -> Option<usize> {
    values.try_fold(room, |room, value| {
        let room = room.checked_sub(size_of::<Value>())?;
        match value {
            Value::String(text) => room.checked_sub(text.len()),
            Value::List(items) => room_after(items.iter(), room, depth.checked_sub(1)?),
            Value::Map(entries) => {
                let keys: usize = entries.keys().map(|key| key.len()).sum();
                room_after(entries.values(), room.checked_sub(keys)?, depth.checked_sub(1)?)
            }
            _ => Some(room),
        }
    })
}
