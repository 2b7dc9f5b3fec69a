//! Puts parameters into the strings of a template: by plain replacement, or as Go templates.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};

use regex::{Captures, regex};

use super::parameters::Parameters;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretString;
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::template::{Dialect, MissingKey, Template};
use crate::yaml::{Node, Scalar};

pub struct Filler {
    /// `None` without `goTemplate`.
    dialect: Option<Dialect>,
    parsed: RefCell<HashMap<String, Template>>,
}

impl Filler {
    pub fn for_set(spec: &Node) -> Result<Self> {
        let uses_go = spec.text_at(&["goTemplate"]) == Some("true");
        let mut missing_key = MissingKey::Invalid;
        for option in spec.items_at("goTemplateOptions").iter().filter(|_| uses_go) {
            missing_key = match option.text().unwrap_or_default() {
                "missingkey=error" => MissingKey::Error,
                "missingkey=default" | "missingkey=invalid" => MissingKey::Invalid,
                "missingkey=zero" => MissingKey::ZeroValue,
                other => {
                    return fault::error(wording("{} is no option of Go's templates", [named(other)]))
                        .field("spec.goTemplateOptions")
                        .fix("write `missingkey=error`")
                        .refuse();
                }
            };
        }
        Ok(Self { dialect: uses_go.then_some(Dialect::ArgoCd { missing_key }), parsed: RefCell::default() })
    }

    /// Whether parameters are nested maps, and not flat ones with dots in their keys.
    pub fn uses_go(&self) -> bool {
        self.dialect.is_some()
    }

    /// Each string and each key of `template` is a template of its own. A key whose value is null is dropped.
    pub fn fill(&self, template: &Node, parameters: &Parameters) -> Result<Node> {
        if let Some(scalar) = template.as_scalar() {
            let filled = scalar.is_string().then(|| self.fill_text(scalar.text(), parameters)).transpose()?;
            return Ok(filled.map_or_else(|| template.clone(), |text| Scalar::string(text).into()));
        }
        if template.is_list() {
            return Ok(Node::list(
                template
                    .items()
                    .iter()
                    .map(|item| self.fill(item, parameters))
                    .collect::<Result<Vec<_>>>()?,
            ));
        }
        let mut entries = BTreeMap::new();
        for entry in template.entries().iter().filter(|entry| !entry.node.is_null()) {
            entries.insert(
                self.fill_text(entry.key.text(), parameters)?.expose().to_owned(),
                self.fill(&entry.node, parameters)?,
            );
        }
        Ok(Node::map(entries))
    }

    pub fn fill_text(&self, text: &str, parameters: &Parameters) -> Result<SecretString> {
        match self.dialect {
            _ if !text.contains("{{") => Ok(text.into()),
            Some(dialect) => match self.parsed.borrow_mut().entry(text.to_owned()) {
                Entry::Occupied(parsed) => parsed.get().run_on(parameters.data()),
                Entry::Vacant(slot) => slot.insert(Template::parse(text, dialect)?).run_on(parameters.data()),
            },
            None => replace_names(text, parameters.values()),
        }
    }

    /// `parameters` with the `values` that the generator with these `settings` adds. Those are templates too.
    pub fn add_values(&self, parameters: Parameters, settings: &Node) -> Result<Parameters> {
        let mut values = BTreeMap::new();
        for entry in settings.get("values").map(Node::entries).unwrap_or_default() {
            let text = self.fill_text(entry.node.text().unwrap_or_default(), &parameters)?;
            values.insert(entry.key.text().to_owned(), text.expose().to_owned());
        }
        Ok(parameters.with_strings(&["values"], values, self.uses_go()))
    }
}

/// Replaces each `{{name}}`. One that `values` lacks stays in the text.
fn replace_names(text: &str, values: &Node) -> Result<SecretString> {
    if !regex!(r"\{\{.*\}\}").is_match(text) {
        return Ok(text.into());
    }
    if text.rsplit("}}").next().is_some_and(|end| end.contains("{{")) {
        return fault::error("the template is malformed, since a `{{` is not closed")
            .fix("add `}}`")
            .refuse();
    }
    let replaced = regex!(r"(?s)\{\{(.*?)\}\}").replace_all(text, |found: &Captures<'_>| {
        let value = values.get(found[1].trim()).and_then(Node::as_scalar).filter(|value| value.is_string());
        value.map_or(&found[0], Scalar::text).to_owned()
    });
    Ok(replaced.into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn each_kind_of_template_has_its_own_rules_for_what_is_missing() {
        let read = |text: &str| yaml::parse(text).unwrap().remove(0);
        let parameters = Parameters::new(read("{a: one, b.c: flat, b: {c: nested}}"));
        let strict = "{goTemplate: true, goTemplateOptions: [missingkey=error]}";
        for (spec, template, expected) in [
            (
                "{}",
                "{'{{a}}': ['{{ b.c }}', '{{other}}', 1], gone: null}",
                Some("{one: [flat, '{{other}}', 1]}"),
            ),
            ("{}", "{a: '{{a}} {{a'}", None),
            ("{goTemplate: true}", "{a: '{{ .b.c | upper }} {{ .other }}'}", Some("{a: NESTED <no value>}")),
            (strict, "{a: '{{ .a }}'}", Some("{a: one}")),
            (strict, "{a: '{{ .other }}'}", None),
            (strict, "{a: '{{ unknown .a }}'}", None),
        ] {
            let filled = Filler::for_set(&read(spec)).unwrap().fill(&read(template), &parameters);
            assert_eq!(
                filled.ok().map(|filled| filled.digest()),
                expected.map(|text| read(text).digest()),
                "{template}"
            );
        }
    }
}
