//! Converts between the nodes of a document and the values of a template.

use std::sync::Arc;

use gotmpl::Value;

use crate::yaml::{Node, Scalar, Typed, format_float};

pub fn from_node(node: &Node) -> Value {
    let Some(scalar) = node.as_scalar() else {
        if node.is_list() {
            return Value::List(node.items().iter().map(from_node).collect());
        }
        let entries = node.entries().iter().map(|entry| (entry.key.text().into(), from_node(&entry.node)));
        return Value::Map(Arc::new(entries.collect()));
    };
    match scalar.typed() {
        Typed::Null => Value::Nil,
        Typed::Bool(flag) => Value::Bool(flag),
        Typed::Int(integer) => i64::try_from(integer).map_or(Value::Float(integer as f64), Value::Int),
        Typed::Float(float) => Value::Float(float),
        Typed::Time(_) | Typed::String => Value::String(scalar.text().into()),
    }
}

/// `value` with a float in place of each integer.
pub fn with_floats(value: &Value) -> Value {
    match value {
        Value::Int(integer) => Value::Float(*integer as f64),
        Value::List(items) => Value::List(items.iter().map(with_floats).collect()),
        Value::Map(entries) => Value::Map(Arc::new(
            entries.iter().map(|(key, value)| (key.clone(), with_floats(value))).collect(),
        )),
        other => other.clone(),
    }
}

pub fn to_node(value: &Value) -> Node {
    match value {
        Value::String(text) => Node::string(&**text),
        Value::List(items) => Node::list(items.iter().map(to_node)),
        Value::Map(entries) => Node::map(entries.iter().map(|(key, value)| (&**key, to_node(value)))),
        // A whole number passes through JSON on its way, and so loses its exponent.
        Value::Float(float) if float.fract() != 0.0 => Scalar::plain(format_float(*float)).into(),
        Value::Bool(_) | Value::Float(_) | Value::Int(_) | Value::Uint(_) => {
            Scalar::plain(value.to_string()).into()
        }
        _ => Node::null(),
    }
}

pub fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (&**key, to_json(value))).collect(),
        Value::Float(_) | Value::Bool(_) | Value::Int(_) | Value::Uint(_) => {
            value.to_string().parse().unwrap_or_default()
        }
        _ => serde_json::Value::Null,
    }
}
