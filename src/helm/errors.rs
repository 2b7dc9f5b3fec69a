//! Reads those parts of Helm's errors that can be shown when the rest cannot.

use std::sync::Arc;

use regex::regex;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::wording::{all_named, wording};
use crate::sops::Decrypted;

/// Helm starts its error with this. All that it says before is its log.
pub const ERROR_START: &str = "Error: ";
const SCHEMA_ERROR: &str = "values don't meet the specifications of the schema(s)";
const SCHEMA_FIX: &str = "correct the values, or the chart's values.schema.json";

/// The template that has failed, and the line or else 0. Helm names it first, so no quoted value can pass for it.
pub fn failed_template(error: &str) -> Option<(&str, u32)> {
    let start = regex!(
        r"^Error: (?:[A-Z]+ FAILED: )?(?:(?:execution|parse) error at \(|template: |YAML parse error on )?([\w./-]+/templates/[\w./-]+):(\d*)"
    );
    let (_, [template, line]) = start.captures(error)?.extract();
    Some((template, line.parse().unwrap_or(0)))
}

/// Helm's refusal of values that do not meet a chart's schema.
///
/// No twin gives this error, since placeholders are not validated. But it can be told without any value.
pub struct SchemaError<'a>(Vec<Violation<'a>>);

struct Violation<'a> {
    /// The keys that lead to the value, as in `/db/port`.
    place: &'a str,
    /// The start of Helm's complaint, if that names only keys, types or a keyword of the schema.
    rule: Option<&'a str>,
}

impl<'a> SchemaError<'a> {
    pub fn find(stderr: &'a str) -> Option<Self> {
        let (_, list) = stderr.split_once(SCHEMA_ERROR)?;
        let rule =
            regex!(r"^((missing|additional) propert(y|ies) .*|got [a-z]+, want [a-z ]+|(min|max)[A-Za-z]+)");
        let mut violations = Vec::new();
        for (_, [place, complaint]) in
            regex!(r"(?m)^ *- at '([^'\n]*)': (.*)").captures_iter(list).map(|found| found.extract())
        {
            let place = if place.is_empty() { "/" } else { place };
            violations.push(Violation { place, rule: rule.find(complaint).map(|found| found.as_str()) });
        }
        Some(Self(violations))
    }

    /// Words the error for values whose secrets all come from the files in `opened`.
    ///
    /// sops leaves keys in clear, so they are public unless a file was encrypted as one text.
    pub fn without_values(&self, opened: &[Arc<Decrypted>]) -> Diagnostic {
        let mut cause = "the values do not meet the chart's schema".to_owned();
        if !opened.iter().any(|source| source.file().is_envelope()) {
            for Violation { place, rule } in &self.0 {
                cause += &format!("\nat `{place}`: {}", rule.unwrap_or("the value is not allowed"));
            }
        }
        Diagnostic::error(Code::Program, cause).fix(SCHEMA_FIX)
    }

    /// Words the error for values whose keys may be secrets too.
    pub fn worded(&self) -> Diagnostic {
        let places = all_named(self.0.iter().map(|violation| violation.place), ", ");
        let cause = if self.0.is_empty() {
            "the values do not meet the chart's schema".into()
        } else {
            wording("the values do not meet the chart's schema at {}", [places])
        };
        Diagnostic::worded(Code::Program, cause).fix(SCHEMA_FIX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_start_of_an_error_names_its_template() {
        for (error, expected) in [
            ("Error: c/templates/t.yaml:3:9\n  executing", Some(("c/templates/t.yaml", 3))),
            (
                "Error: UPGRADE FAILED: execution error at (c/templates/t.yaml:1:3): pw",
                Some(("c/templates/t.yaml", 1)),
            ),
            (
                "Error: YAML parse error on c/templates/t.yaml: unknown anchor",
                Some(("c/templates/t.yaml", 0)),
            ),
            ("Error: cannot read pw/templates/pw:1", None),
        ] {
            assert_eq!(failed_template(error), expected);
        }
    }

    #[test]
    fn a_schema_error_is_told_without_values() {
        let stderr = format!(
            "Error: {SCHEMA_ERROR} in the following chart(s):\nc:\n- at '': missing property 'host'\n\
             - at '/pin': maximum: got 482,119, want 5\n- at '/a/0': 'pw' does not match pattern '^Q'\n"
        );
        assert_eq!(
            SchemaError::find(&stderr).unwrap().without_values(&[]).cause,
            "the values do not meet the chart's schema\nat `/`: missing property 'host'\nat `/pin`: maximum\n\
             at `/a/0`: the value is not allowed"
        );
    }
}
