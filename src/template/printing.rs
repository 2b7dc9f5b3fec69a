//! Has a template print a float as Go does. The library prints `1000000` where Go prints `1e+06`.

use std::sync::Arc;

use gotmpl::{Template, TemplateError, Value};
use regex::{Captures, regex};

use super::actions;
use crate::yaml::format_float;

const FUNCTION: &str = "printAsGo";

/// Parses `text`, with one more function at the end of each action that prints.
pub fn parse_to_print_as_go(template: Template, text: &str) -> Result<Template, TemplateError> {
    let prints_nothing =
        regex!(r"^\s*($|/\*|\$\w*\s*:?=|(block|break|continue|define|else|end|if|range|template|with)\b)");
    let text = actions::in_braces().replace_all(text, |found: &Captures<'_>| match found.extract() {
        (whole, [_, pipeline, _]) if prints_nothing.is_match(pipeline) => whole.to_owned(),
        (_, [start, pipeline, end]) => format!("{start}{} | {FUNCTION}{end}", pipeline.trim_end_matches(' ')),
    });
    template
        .func(FUNCTION, |arguments| Ok(arguments.first().map_or(Value::Nil, with_floats_as_text)))
        .parse(&text)
}

pub fn print(value: &Value) -> String {
    with_floats_as_text(value).to_string()
}

fn with_floats_as_text(value: &Value) -> Value {
    match value {
        Value::Float(float) => Value::String(format_float(*float).into()),
        Value::List(items) => Value::List(items.iter().map(with_floats_as_text).collect()),
        Value::Map(entries) => Value::Map(Arc::new(
            entries.iter().map(|(key, value)| (key.clone(), with_floats_as_text(value))).collect(),
        )),
        other => other.clone(),
    }
}
