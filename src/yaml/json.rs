//! Gives a document the types that it has once Kubernetes's libraries have read it as YAML 1.1 and made JSON of it.

use super::node::{Form, Node, Scalar, Value};
use super::typing::{Typed, format_float};
use crate::base::diagnostic::{Code, Diagnostic, Result};

/// How the JSON is read again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integers {
    Exact,
    /// Go reads every number as a float unless it is told otherwise, which rounds integers of over 15 digits.
    AsFloats,
}

/// Retypes `node`, resolves its merge keys, and sorts the keys of its maps. Of a repeated key, the last counts.
pub fn through_json(node: &mut Node, integers: Integers) -> Result<()> {
    node.splice_merge_keys();
    convert(node, integers)
}

impl Node {
    /// Sorts the keys of this map and of all maps below it.
    pub fn sort_keys(&mut self) {
        if let Some(entries) = self.entries_mut() {
            entries.sort_by(|a, b| a.key.text().cmp(b.key.text()));
        }
        self.children_mut().for_each(Self::sort_keys);
    }
}

fn convert(node: &mut Node, integers: Integers) -> Result<()> {
    match &mut node.value {
        Value::Scalar(scalar) => *scalar = json_value(scalar, integers)?,
        Value::List(_) => {}
        Value::Map(entries) => {
            for entry in entries.iter_mut() {
                entry.key = json_key(&entry.key)?;
            }
            entries.reverse();
            entries.sort_by(|a, b| a.key.text().cmp(b.key.text()));
            entries.dedup_by(|a, b| a.key == b.key);
        }
    }
    node.children_mut().try_for_each(|child| convert(child, integers))
}

fn json_key(key: &Scalar) -> Result<Scalar> {
    match key.typed() {
        Typed::Null => not_json("a key is empty or null"),
        // A merge of maps has been resolved, so this one names a scalar.
        _ if *key == Scalar::plain("<<") => not_json("the merge key `<<` has no map"),
        // Go prints a key that is a float with only the digits of a 32-bit float.
        Typed::Float(float) => {
            Ok(Scalar::string(format_float((float as f32).to_string().parse().unwrap_or(float))))
        }
        _ => Ok(Scalar::string(json_value(key, Integers::Exact)?.text())),
    }
}

fn json_value(scalar: &Scalar, integers: Integers) -> Result<Scalar> {
    if let Some(flag) = scalar.as_bool_in_yaml_1_1() {
        return Ok(Scalar::plain(flag.to_string()));
    }
    Ok(match scalar.typed() {
        Typed::Null => Scalar::plain("null"),
        Typed::Int(integer) if integers == Integers::Exact => Scalar::plain(integer.to_string()),
        Typed::Int(integer) => number(integer as f64),
        Typed::Float(float) if float.is_finite() => number(float),
        Typed::Float(_) => return not_json("a number is infinite, or is `.nan`"),
        _ if scalar.form == Form::Binary => {
            Scalar::string(&*String::from_utf8_lossy(scalar.to_bytes().expose()))
        }
        Typed::Bool(_) | Typed::Time(_) | Typed::String => Scalar::string(scalar.text()),
    })
}

/// JSON writes a whole number without a fraction or an exponent, so it is read back as an integer.
fn number(float: f64) -> Scalar {
    let digits = Scalar::plain(float.to_string());
    match digits.typed() {
        Typed::Int(integer) => Scalar::plain(integer.to_string()),
        _ => Scalar::plain(format_float(float)),
    }
}

fn not_json<T>(cause: &str) -> Result<T> {
    Diagnostic::error(Code::Syntax, format!("{cause}, which JSON cannot hold"))
        .fix("put it in quotes")
        .refuse()
}
