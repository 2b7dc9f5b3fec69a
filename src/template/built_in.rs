//! Wraps Go's own functions that give text. The library's have no limit, and print floats and lists otherwise than Go.

use gotmpl::Value;
use regex::regex;

use super::printing::print;

pub const NAMES: &str = "html js print printf println urlquery";

pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    if name == "printf" {
        return printf(arguments.first()?.as_str()?, &arguments[1..]);
    }
    // `print` puts a space between two arguments unless one is a string. So it has to be given the spaces too.
    let mut spaced = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        let is_next_to_a_string =
            arguments[position.saturating_sub(1)..=position].iter().any(|value| value.as_str().is_some());
        if position > 0 && name != "println" && !is_next_to_a_string {
            spaced.push(Value::String(" ".into()));
        }
        spaced.push(as_text(argument));
    }
    of_library(name, spaced)
}

pub fn printf(format: &str, arguments: &[Value]) -> Option<Value> {
    let mut verbs = regex!(r"%[^a-zA-Z%]*[a-zA-Z%]")
        .find_iter(format)
        .map(|verb| verb.as_str())
        .filter(|verb| !verb.ends_with('%'));
    let mut converted = vec![Value::String(format.into())];
    for argument in arguments {
        let verb = verbs.next().unwrap_or_default();
        converted.push(match argument {
            _ if verb.contains(['*', '[']) => return None,
            Value::Float(_) | Value::List(_) | Value::Map(_) if verb == "%v" => as_text(argument),
            Value::Float(_) if verb.ends_with(['e', 'E', 'f', 'F', 'g', 'G']) => argument.clone(),
            Value::Float(_) | Value::List(_) | Value::Map(_) => return None,
            _ => argument.clone(),
        });
    }
    of_library("printf", converted)
}

fn as_text(value: &Value) -> Value {
    if matches!(value, Value::Nil) { Value::Nil } else { Value::String(print(value).into()) }
}

/// The library offers its functions only to templates.
fn of_library(name: &str, arguments: Vec<Value>) -> Option<Value> {
    let each: String = (0..arguments.len()).map(|position| format!(" (index . {position})")).collect();
    let text = gotmpl::execute(&format!("{{{{ {name}{each} }}}}"), &Value::List(arguments.into())).ok()?;
    Some(Value::String(text.into()))
}
