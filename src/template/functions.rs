//! Gives templates the common functions of Go's Sprig library, and those that each controller adds.
//!
//! Each function returns `None` for arguments that it does not take. One that is not listed here is refused by name.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use gotmpl::{FuncMap, TemplateError, Value, ValueFunc};
use regex::{Captures, regex};
use sha2::{Digest, Sha256};

use super::printing::print;
use super::values::{from_node, to_json, to_node, with_floats};
use super::{Dialect, built_in, limits};
use crate::base::go_regex;
use crate::yaml::{self, Integers, Layout, Node, Options, decode_base64, encode_base64};

type Family = fn(&str, &[Value]) -> Option<Value>;

const FAMILIES: [(Family, &str); 6] = [
(built_in::call, built_in::NAMES),
    (
        of_strings,
        "adler32sum b64dec b64enc contains fromJson hasPrefix hasSuffix lower regexFind regexMatch regexReplaceAll
         replace sha256sum slugify split splitList title trim trimAll trimPrefix trimSuffix upper",
    ),
    (of_sized_strings, "indent nindent repeat substr trunc"),
    (of_numbers, "add add1 atoi div int int64 max min mod mul sub until"),
    (of_collections, "append compact concat dict dig first get has hasKey join keys last list sortAlpha toStrings uniq without"),
    (
        of_anything,
        "cat coalesce default empty fail kindIs mustToJson mustToYaml quote squote ternary toJson toPrettyJson toRawJson toString toYaml",
    ),
];

/// These replace their namesakes above.
const OF_ARGO_CD: (Family, &str) = (of_argo_cd, "fromYaml fromYamlArray normalize slugify toYaml");

/// What an error has under `expected` if one of these functions does not take its arguments. Its name is under `got`.
pub const REFUSED: &str = "other arguments";
const SLUG_BYTES_IN_FLUX: usize = 63;
const SLUG_BYTES_IN_ARGO_CD: i64 = 50;
const MAX_DNS_NAME_BYTES: usize = 253;

pub fn all(dialect: Dialect) -> FuncMap {
    let named = FAMILIES
        .into_iter()
        .chain((dialect != Dialect::FluxOperator).then_some(OF_ARGO_CD))
        .flat_map(|(family, names)| names.split_whitespace().map(move |name| (name, family)));
    let function = |name: &'static str, family: Family| -> ValueFunc {
        Arc::new(move |arguments| call(name, family, arguments))
    };
    named.map(|(name, family)| (name.to_owned(), function(name, family))).collect()
}

pub fn call(name: &'static str, family: Family, arguments: &[Value]) -> Result<Value, TemplateError> {
    if limits::is_too_large(name, arguments) {
        return Err(TemplateError::Write);
    }
    family(name, arguments).ok_or(TemplateError::TypeMismatch { expected: REFUSED, got: name })
}

fn of_strings(name: &str, arguments: &[Value]) -> Option<Value> {
    let texts: Vec<&str> = arguments.iter().map(Value::as_str).collect::<Option<_>>()?;
    Some(match (name, &texts[..]) {
        ("adler32sum", [text]) => string(adler2::adler32_slice(text.as_bytes()).to_string()),
        ("b64dec", [text]) => string(str::from_utf8(decode_base64(text)?.expose()).ok()?),
        ("b64enc", [text]) => string(encode_base64(text.as_bytes()).expose()),
        ("contains", [part, text]) => Value::Bool(text.contains(part)),
        ("fromJson", [text]) if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() => Value::Nil,
        ("fromJson", [text]) => with_floats(&from_node(yaml::parse(text).ok()?.first()?)),
        ("hasPrefix", [part, text]) => Value::Bool(text.starts_with(part)),
        ("hasSuffix", [part, text]) => Value::Bool(text.ends_with(part)),
        ("lower", [text]) => string(text.to_lowercase()),
        ("regexFind", [pattern, text]) => {
            string(go_regex::compile(pattern)?.find(text).map_or("", |found| found.as_str()))
        }
        ("regexMatch", [pattern, text]) => Value::Bool(go_regex::compile(pattern)?.is_match(text)),
        ("regexReplaceAll", [pattern, text, new]) => {
            string(go_regex::compile(pattern)?.replace_all(text, *new))
        }
        ("replace", [old, new, text]) => string(text.replace(old, new)),
        ("sha256sum", [text]) => string(base16ct::lower::encode_string(&Sha256::digest(text))),
        ("slugify", [text]) if text.is_ascii() => string(slug(text, SLUG_BYTES_IN_FLUX)),
        ("split", [mark, text]) if !mark.is_empty() => {
            let parts =
                text.split(mark).enumerate().map(|(index, part)| (format!("_{index}").into(), string(part)));
            Value::Map(Arc::new(parts.collect()))
        }
        ("splitList", [mark, text]) if !mark.is_empty() => {
            Value::List(text.split(mark).map(string).collect())
        }
        ("title", [text]) => {
            string(regex!(r"\b\w").replace_all(text, |first: &Captures<'_>| first[0].to_uppercase()))
        }
        ("trim", [text]) => string(text.trim()),
        ("trimAll", [marks, text]) => string(text.trim_matches(|character| marks.contains(character))),
        ("trimPrefix", [part, text]) => string(text.strip_prefix(part).unwrap_or(text)),
        ("trimSuffix", [part, text]) => string(text.strip_suffix(part).unwrap_or(text)),
        ("upper", [text]) => string(text.to_uppercase()),
        _ => return None,
    })
}

fn of_sized_strings(name: &str, arguments: &[Value]) -> Option<Value> {
    let (text, numbers) = arguments.split_last()?;
    let (text, numbers): (&str, Vec<i64>) =
        (text.as_str()?, numbers.iter().map(Value::as_int).collect::<Option<_>>()?);
    let size = |number: i64| usize::try_from(number).ok();
    let indented =
        |width| Some(format!("\n{text}").replace('\n', &format!("\n{}", " ".repeat(size(width)?))));
    Some(match (name, &numbers[..]) {
        ("indent", &[width]) => string(&indented(width)?[1..]),
        ("nindent", &[width]) => string(indented(width)?),
        ("repeat", &[count]) => string(text.repeat(size(count)?)),
        ("substr", &[start, end]) => {
            string(text.get(size(start).unwrap_or(0)..size(end).unwrap_or(text.len()).min(text.len()))?)
        }
        ("trunc", &[length]) if length >= 0 => string(text.get(..size(length)?.min(text.len()))?),
        ("trunc", &[length]) => string(text.get(text.len().saturating_sub(size(length.checked_neg()?)?)..)?),
        _ => return None,
    })
}

fn of_numbers(name: &str, arguments: &[Value]) -> Option<Value> {
    // Sprig takes whatever is no number for 0.
    let integer = |value: &Value| match value {
        Value::String(text) if name == "atoi" => text.parse().unwrap_or(0),
        Value::String(text) => integer_in(text).unwrap_or(0),
        Value::Bool(flag) => i64::from(*flag),
        Value::Float(float) => *float as i64,
        other => other.as_int().unwrap_or(0),
    };
    let numbers: Vec<i64> = arguments.iter().map(integer).collect();
    if let ("until", [Value::Int(count @ 0..)]) = (name, arguments) {
        return Some(Value::List((0..*count).map(Value::Int).collect()));
    }
    Some(Value::Int(match (name, &numbers[..]) {
        ("add", _) => numbers.iter().fold(0, |sum, number| sum.wrapping_add(*number)),
        ("add1", &[number]) => number.wrapping_add(1),
        ("atoi" | "int" | "int64", &[number]) => number,
        ("div", &[first, second]) => first.checked_div(second)?,
        ("max", _) => *numbers.iter().max()?,
        ("min", _) => *numbers.iter().min()?,
        ("mod", &[first, second]) => first.checked_rem(second)?,
        ("mul", [_, ..]) => numbers.iter().fold(1, |product, number| product.wrapping_mul(*number)),
        ("sub", &[first, second]) => first.wrapping_sub(second),
        _ => return None,
    }))
}

/// Reads `text` as Go reads a literal, in which a leading `0` stands for octal. Sprig allows `.0` after it.
fn integer_in(text: &str) -> Option<i64> {
    let (_, [sign, prefix, digits]) =
        regex!(r"(?i)^([+-]?)(0[box]?|)([0-9a-f_]+?)(?:\.0+)?$").captures(text)?.extract();
    let radix = match &*prefix.to_lowercase() {
        "" => 10,
        "0b" => 2,
        "0x" => 16,
        _ => 8,
    };
    i64::from_str_radix(&format!("{sign}{}", digits.replace('_', "")), radix).ok()
}

pub fn of_collections(name: &str, arguments: &[Value]) -> Option<Value> {
    let texts = |items: &[Value]| {
        items.iter().filter(|item| !matches!(item, Value::Nil)).map(print).collect::<Vec<_>>()
    };
    Some(match (name, arguments) {
        ("append", [Value::List(items), item]) => Value::List(items.iter().chain([item]).cloned().collect()),
        ("compact", [Value::List(items)]) => {
            Value::List(items.iter().filter(|item| item.is_truthy()).cloned().collect())
        }
        ("concat", lists) => {
            let lists =
                lists.iter().map(|list| if let Value::List(items) = list { Some(&**items) } else { None });
            Value::List(lists.collect::<Option<Vec<_>>>()?.concat().into())
        }
        ("dict", pairs) => {
            let entries = pairs
                .chunks(2)
                .map(|pair| (pair[0].to_string().into(), pair.get(1).cloned().unwrap_or(string(""))));
            Value::Map(Arc::new(entries.collect()))
        }
        ("dig", [keys @ .., default, map @ Value::Map(_)]) => {
            keys.iter().try_fold(map, |value, key| value.field(key.as_str()?)).unwrap_or(default).clone()
        }
        ("first", [Value::List(items)]) => items.first().cloned().unwrap_or(Value::Nil),
        ("get", [Value::Map(entries), Value::String(key)]) => entries.get(key).cloned().unwrap_or(string("")),
        ("has", [item, Value::List(items)]) => Value::Bool(items.contains(item)),
        ("get", [Value::Nil, _]) => string(""),
        ("has", [_, Value::Nil]) | ("hasKey", [Value::Nil, _]) => Value::Bool(false),
        ("hasKey", [Value::Map(entries), Value::String(key)]) => Value::Bool(entries.contains_key(key)),
        ("join", [Value::String(mark), Value::List(items)]) => string(texts(items).join(mark)),
        ("join", [Value::String(_), item]) => string(texts(slice::from_ref(item)).concat()),
        ("keys", [Value::Map(entries)]) => Value::List(entries.keys().cloned().map(Value::String).collect()),
        ("last", [Value::List(items)]) => items.last().cloned().unwrap_or(Value::Nil),
        ("list", items) => Value::List(items.into()),
        ("sortAlpha", [Value::List(items)]) => {
            let mut sorted = texts(items);
            sorted.sort();
            Value::List(sorted.into_iter().map(string).collect())
        }
        ("toStrings", [Value::List(items)]) => Value::List(texts(items).into_iter().map(string).collect()),
        ("without", [Value::List(items), unwanted @ ..]) => {
            Value::List(items.iter().filter(|item| !unwanted.contains(item)).cloned().collect())
        }
        ("uniq", [Value::List(items)]) => {
            let mut seen = HashSet::new();
            Value::List(items.iter().filter(|item| seen.insert(to_json(item).to_string())).cloned().collect())
        }
        _ => return None,
    })
}

fn of_anything(name: &str, arguments: &[Value]) -> Option<Value> {
    let each = |wrap: fn(String) -> String| {
        let values = arguments.iter().filter(|value| !matches!(value, Value::Nil));
        string(values.map(|value| wrap(print(value))).collect::<Vec<_>>().join(" "))
    };
    Some(match (name, arguments) {
        ("cat", _) => each(|text| text),
        ("coalesce", values) => values.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Value::Nil),
        ("default", [default, given @ ..]) => {
            given.first().filter(|given| given.is_truthy()).unwrap_or(default).clone()
        }
        ("empty", [value]) => Value::Bool(!value.is_truthy()),
        // In Go a literal is an `int` and a sum is an `int64`. The library does not tell them apart.
        ("kindIs", [Value::String(kind), Value::Int(_)]) if kind.starts_with("int") && **kind != *"int64" => {
            return None;
        }
        ("kindIs", [Value::String(kind), value]) => Value::Bool(**kind == *kind_of(value)),
        ("quote", _) => {
            each(|text| built_in::printf("%q", &[string(text)]).as_ref().map(print).unwrap_or_default())
        }
        ("squote", _) => each(|text| format!("'{text}'")),
        ("ternary", [yes, no, Value::Bool(condition)]) => if *condition { yes } else { no }.clone(),
        ("toRawJson", [value]) => string(to_json(value).to_string()),
        ("toJson" | "mustToJson", [value]) => string(safe_in_html(&to_json(value).to_string())),
        ("toPrettyJson", [value]) => string(safe_in_html(&format!("{:#}", to_json(value)))),
        ("toString", [value]) => string(print(value)),
        ("toYaml" | "mustToYaml", [value]) => string(yaml::emit(&to_node(value), Layout::Kustomize).expose()),
        _ => return None,
    })
}

fn of_argo_cd(name: &str, arguments: &[Value]) -> Option<Value> {
    let parse = |text: &str, empty: Node| {
        let mut node = yaml::parse_with(text, Options::AS_GO_READS)
            .ok()?
            .into_iter()
            .next()
            .filter(|node| !node.is_null());
        let node = node.get_or_insert(empty.clone());
        yaml::through_json(node, Integers::AsFloats).ok()?;
        (node.is_map() == empty.is_map() && node.is_list() == empty.is_list())
            .then(|| with_floats(&from_node(node)))
    };
    let short_name = |text: &str, length: i64, cuts_at_dash: bool| {
        let (name, length) = (dns_name(text), usize::try_from(length).ok().filter(|length| *length > 0)?);
        Some(string(slug(if cuts_at_dash { &name } else { &name[..length.min(name.len())] }, length)))
    };
    match (name, arguments) {
        ("fromYaml", [Value::String(text)]) => parse(text, Node::empty_map()),
        ("fromYamlArray", [Value::String(text)]) => parse(text, Node::list([])),
        ("normalize", [Value::String(text)]) => Some(string(dns_name(text))),
        ("slugify", [Value::String(text)]) => short_name(text, SLUG_BYTES_IN_ARGO_CD, true),
        ("slugify", [Value::Int(length), Value::String(text)]) => short_name(text, *length, true),
        ("slugify", [Value::Int(length), Value::Bool(cuts_at_dash), Value::String(text)]) => {
            short_name(text, *length, *cuts_at_dash)
        }
        ("toYaml", [_]) => of_anything(name, arguments)?.as_str()?.strip_suffix('\n').map(string),
        _ => None,
    }
}

/// `text` as Argo CD makes it fit for a DNS name.
pub fn dns_name(text: &str) -> String {
    let lower = text.to_lowercase();
    let name = regex!("[^a-z0-9.-]").replace_all(&lower, "-");
    name[..name.len().min(MAX_DNS_NAME_BYTES)].trim_matches(['-', '.']).to_owned()
}

/// Go escapes these three characters in JSON.
fn safe_in_html(json: &str) -> String {
    json.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026")
}

/// What Go calls the type of a value that has been read from JSON.
fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "bool",
        Value::Int(_) | Value::Uint(_) => "int64",
        Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
        _ => "invalid",
    }
}

/// `text` as a label's value, which is cut at a dash if it has more than `max_bytes`.
fn slug(text: &str, max_bytes: usize) -> String {
    let words = text.replace(['"', '\''], "").replace('&', "and").replace('@', "at").to_lowercase();
    let slug = regex!("[^a-z0-9_]+").replace_all(&words, "-");
    let slug = slug.trim_matches(['-', '_']);
    match slug.get(..=max_bytes) {
        Some(start) => start[..start.rfind('-').unwrap_or(max_bytes)].to_owned(),
        None => slug.to_owned(),
    }
}

fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}
