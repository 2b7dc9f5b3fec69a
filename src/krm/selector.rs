//! Selects resources as the `target` of a kustomize patch does.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube_core::{Expression, SelectorExt};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Resource;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::go_regex;
use crate::yaml::{self, Node};

/// The resources that a patch applies to. The first five fields are regular expressions over the whole value.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Target {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// Earlier names match too.
    pub name: String,
    pub namespace: String,
    /// As in `kubectl get --selector`.
    pub label_selector: String,
    /// The same syntax, over annotations.
    pub annotation_selector: String,
}

/// A [`Target`] whose patterns and label selectors are parsed, ready to be matched against resources.
#[derive(Debug, Default)]
pub struct Selector {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Vec<Expression>,
    annotations: Vec<Expression>,
}

/// The test for one field of a [`Target`].
#[derive(Debug, Default)]
enum Pattern {
    #[default]
    Any,
    Exact(String),
    Regex(Regex),
}

impl Pattern {
    fn new(field: &str, pattern: &str) -> Result<Self> {
        if pattern.is_empty() {
            return Ok(Self::Any);
        }
        // Most patterns are ordinary names, and comparing is much cheaper than compiling a regex.
        if pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Ok(Self::Exact(pattern.to_owned()));
        }
        go_regex::compile(&format!("^(?:{pattern})$"))
            .map(Self::Regex)
            .ok_or_else(|| invalid_target(field, "regular expression"))
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(exact) => exact == text,
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

impl Selector {
    pub fn new(target: &Target) -> Result<Self> {
        let expressions =
            |field, text| parse_label_selector(text).ok_or_else(|| invalid_target(field, "selector"));
        Ok(Self {
            group: Pattern::new("group", &target.group)?,
            version: Pattern::new("version", &target.version)?,
            kind: Pattern::new("kind", &target.kind)?,
            name: Pattern::new("name", &target.name)?,
            namespace: Pattern::new("namespace", &target.namespace)?,
            labels: expressions("labelSelector", &target.label_selector)?,
            annotations: expressions("annotationSelector", &target.annotation_selector)?,
        })
    }

    /// The one name that this selects, unless it takes any name or a pattern.
    pub fn exact_name(&self) -> Option<&str> {
        match &self.name {
            Pattern::Exact(name) => Some(name),
            Pattern::Any | Pattern::Regex(_) => None,
        }
    }

    pub fn matches(&self, resource: &Node) -> bool {
        let gvk = resource.gvk();
        let ids = resource.ids();
        self.group.matches(&gvk.group)
            && self.version.matches(&gvk.version)
            && self.kind.matches(&gvk.kind)
            && ids.iter().any(|id| self.name.matches(id.name))
            && ids.iter().any(|id| self.namespace.matches(id.namespace))
            && matches_metadata(&self.labels, resource, "labels")
            && matches_metadata(&self.annotations, resource, "annotations")
    }
}

/// Whether the `labels` or `annotations` of `resource`, as `field` says, satisfy every expression.
/// Reads the `matchLabels` and `matchExpressions` that an object has in `field`.
pub fn label_selector(written: &Node, field: &str) -> Result<kube_core::Selector> {
    let read = yaml::deserialize_lenient::<LabelSelector>(written).ok().and_then(|read| read.try_into().ok());
    let fix = "give it `matchLabels`, or `matchExpressions` with `In`, `NotIn`, `Exists` or `DoesNotExist`";
    read.ok_or_else(|| {
        Diagnostic::worded(Code::Syntax, "this is not a valid selector").field(field).fix(fix).into()
    })
}

fn matches_metadata(expressions: &[Expression], resource: &Node, field: &str) -> bool {
    if expressions.is_empty() {
        return true;
    }
    kube_core::Selector::from_iter(expressions.iter().cloned()).matches(&resource.metadata_map(field))
}

fn invalid_target(field: &str, expected: &str) -> Report {
    Diagnostic::error(Code::Patch, format!("this is not a valid {expected}"))
        .field(format!("target.{field}"))
        .fix("correct it")
        .into()
}

/// Parses the syntax of `kubectl get --selector`, such as `tier in (web, api), !old`.
fn parse_label_selector(selector: &str) -> Option<Vec<Expression>> {
    let mut expressions = Vec::new();
    if selector.trim().is_empty() {
        return Some(expressions);
    }
    // Commas separate the expressions, except between the parentheses of a set.
    let mut in_set = false;
    let mut start = 0;
    for (at, c) in selector.char_indices() {
        match c {
            '(' => in_set = true,
            ')' => in_set = false,
            ',' if !in_set => {
                expressions.push(parse_expression(&selector[start..at])?);
                start = at + 1;
            }
            _ => {}
        }
    }
    expressions.push(parse_expression(&selector[start..])?);
    Some(expressions)
}

fn parse_expression(text: &str) -> Option<Expression> {
    let text = text.trim();
    if let Some(key) = text.strip_prefix('!') {
        return parse_key(key).map(Expression::DoesNotExist);
    }
    let (key, rest) = text.split_at(text.find(|c| !is_label_char(c)).unwrap_or(text.len()));
    let key = parse_key(key)?;
    let rest = rest.trim_start();
    let expression = if rest.is_empty() {
        Expression::Exists(key)
    } else if let Some(value) = rest.strip_prefix("!=") {
        Expression::NotEqual(key, parse_value(value)?)
    } else if let Some(value) = rest.strip_prefix("==").or_else(|| rest.strip_prefix('=')) {
        Expression::Equal(key, parse_value(value)?)
    } else if let Some(set) = rest.strip_prefix("notin") {
        Expression::NotIn(key, parse_set(set)?)
    } else {
        Expression::In(key, parse_set(rest.strip_prefix("in")?)?)
    };
    Some(expression)
}

/// A key is written like a value, but must not be empty.
fn parse_key(text: &str) -> Option<String> {
    parse_value(text).filter(|key| !key.is_empty())
}

fn parse_value(text: &str) -> Option<String> {
    let value = text.trim();
    value.chars().all(is_label_char).then(|| value.to_owned())
}

fn parse_set(text: &str) -> Option<BTreeSet<String>> {
    text.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(parse_value).collect()
}

fn is_label_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_./".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn label_selectors_are_read_as_kubectl_reads_them() {
        let resource = crate::yaml::parse("metadata: {labels: {tier: web, a.io/b: ''}}").unwrap().remove(0);
        let matches = |text: &str| {
            Selector::new(&Target { label_selector: text.to_owned(), ..Target::default() })
                .ok()
                .map(|selector| selector.matches(&resource))
        };
        for text in ["tier in (web, api), !old", "tier==web,a.io/b=", "other notin (x)", "other!=x", "tier"] {
            assert_eq!(matches(text), Some(true), "{text}");
        }
        assert_eq!(matches("tier=web,other"), Some(false));
        for text in ["tier in web", "tier=a b", "tier,", "=x"] {
            assert_eq!(matches(text), None, "{text}");
        }
    }
}
