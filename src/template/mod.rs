//! Runs the Go templates in which controllers let a manifest describe other manifests.

mod actions;
mod built_in;
mod functions;
mod limits;
mod printing;
mod string_maps;
mod values;

use std::fmt;

pub use gotmpl::MissingKey;
use gotmpl::{TemplateError, Value};

pub use self::functions::dns_name;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;
use crate::base::wording::{named, wording};
use crate::yaml::Node;

/// The limit for a template's output, and for each string on the way to it.
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_LOOP_ROUNDS: u64 = 100_000;

/// Whose templates these are. Each has its own delimiters, and a few functions of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    FluxOperator,
    ArgoCd { missing_key: MissingKey },
}

#[derive(Clone)]
pub struct Template(gotmpl::Template);

/// What `.` stands for in a template.
pub struct Data {
    value: Value,
    string_maps: Vec<Value>,
}

/// One step of a path through [`Data`].
#[derive(Clone, Copy)]
pub enum Step {
    Key(&'static str),
    Index(usize),
}

impl Template {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self> {
        let action =
            if dialect == Dialect::FluxOperator { actions::in_angles() } else { actions::in_braces() };
        if let Some(line) = actions::line_of_unmatched(text, action) {
            return malformed(line).refuse();
        }
        let template =
            gotmpl::Template::new("").funcs(functions::all(dialect)).max_range_iters(MAX_LOOP_ROUNDS);
        let parsed = match dialect {
            Dialect::FluxOperator => template.delims("<<", ">>").missing_key(MissingKey::Error).parse(text),
            Dialect::ArgoCd { missing_key: MissingKey::ZeroValue } => {
                printing::parse_to_print_as_go(template, &string_maps::with_index_for_fields(text))
            }
            Dialect::ArgoCd { missing_key } => {
                printing::parse_to_print_as_go(template.missing_key(missing_key), text)
            }
        };
        Ok(Self(parsed.map_err(describe)?))
    }

    /// The text that the template gives if the function called `name` returns `value`.
    pub fn run(&self, name: &str, value: &Node) -> Result<SecretString> {
        let value = values::from_node(value);
        Self(self.0.clone().func(name, move |_| Ok(value.clone()))).execute(&Value::Nil)
    }

    pub fn run_on(&self, data: &Data) -> Result<SecretString> {
        if data.string_maps.is_empty() {
            return self.execute(&data.value);
        }
        Self(self.0.clone().funcs(string_maps::functions(&data.string_maps))).execute(&data.value)
    }

    fn execute(&self, value: &Value) -> Result<SecretString> {
        let mut output = Capped::default();
        self.0.execute_fmt(&mut output, value).map_err(describe)?;
        Ok(output.0.into())
    }
}

impl Data {
    /// `node` as Go reads it from JSON, where every number is a float. The maps at the paths `string_maps` hold strings.
    pub fn from_json(node: &Node, string_maps: &[Vec<Step>]) -> Self {
        let value = values::with_floats(&values::from_node(node));
        let take = |outer: Value, step: &Step| match *step {
            Step::Key(key) => outer.index(&Value::String(key.into())).ok(),
            Step::Index(index) => outer.index(&Value::Int(index.try_into().ok()?)).ok(),
        };
        let found = string_maps.iter().filter_map(|path| path.iter().try_fold(value.clone(), take));
        Self { string_maps: found.collect(), value }
    }
}

/// What Go's `%v` prints for `node`, once that has been read from JSON.
pub fn print_as_go(node: &Node) -> String {
    printing::print(&values::with_floats(&values::from_node(node)))
}

#[derive(Default)]
struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_TEXT_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

fn malformed(line: usize) -> Diagnostic {
    Diagnostic::worded(Code::Syntax, wording("the template is malformed in its line {}", [line.into()]))
        .fix("close each action, quote and block")
}

/// The library's own messages are dropped, since they may quote a value.
fn describe(error: TemplateError) -> Diagnostic {
    let (cause, fix) = match error {
        TemplateError::Parse { line, .. } | TemplateError::Lex { line, .. } => return malformed(line),
        TemplateError::UndefinedFunction(name) => (
            wording("the template calls {}, and unsops does not have that function", [named(name)]),
            "correct the name, or do without that function; the name of a parameter needs a `.` before it",
        ),
        TemplateError::MissingKey { key } => (
            wording("the template reads {}, which has no value", [named(key)]),
            "set it, or read it with `get`",
        ),
        TemplateError::TypeMismatch { expected: functions::REFUSED, got: "fail" } => {
            ("the template calls `fail`".into(), "give it the inputs that it checks for")
        }
        TemplateError::TypeMismatch { expected: string_maps::REFUSED, got: name } => (
            wording(
                "the template gives `{}` a map of labels, annotations or `values`, and Argo CD fails on that",
                [name.into()],
            ),
            "read the key with `index`, which gives an empty text if it is missing",
        ),
        TemplateError::TypeMismatch { expected: functions::REFUSED, got: name } => (
            wording("the template gives `{}` arguments that it does not take here", [name.into()]),
            match name {
                "slugify" => "check their number and types; unsops takes only ASCII here",
                "printf" => "use `%v` for a list or a map; a number from a parameter needs `int` before `%d`",
                _ => "check their number and types",
            },
        ),
        TemplateError::Write | TemplateError::RangeIterLimit | TemplateError::RecursionLimit => {
            let cause =
                "the template passes the limit of 16 MiB, of 100,000 rounds, or of 200 nested calls or lists";
            return Diagnostic::error(Code::Limit, cause).fix("split it");
        }
        _ => (
            "the template fails, since a function or an action has got a value that it does not take".into(),
            "check the number and the types of the arguments",
        ),
    };
    Diagnostic::worded(Code::Syntax, cause).fix(fix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    fn run(text: &str) -> String {
        let inputs =
            &yaml::parse("{name: Shop Front, count: 3, tags: [b, a, b], map: {z: 1, a: 'on'}, none: ''}")
                .unwrap()[0];
        let output =
            Template::parse(text, Dialect::FluxOperator).and_then(|template| template.run("inputs", inputs));
        output.map_or_else(|faults| faults.to_string(), |output| output.expose().to_owned())
    }

    #[test]
    fn functions_give_what_their_namesakes_in_go_give() {
        for (text, expected) in [
            ("<< inputs.name | slugify | quote >>", r#""shop-front""#),
            (r#"<< "A&b_c's -- d@e!" | slugify >>"#, "aandb_cs-date"),
            (r#"<< inputs.none | default "x" >> << inputs.count | default 1 >>"#, "x 3"),
            (r#"<< get inputs "absent" | empty >> << hasKey inputs.map "z" >>"#, "true true"),
            ("<< inputs.map | toYaml | nindent 2 >>", "\n  a: \"on\"\n  z: 1\n  "),
            ("<< inputs.map | toJson >>", r#"{"a":"on","z":1}"#),
            (r#"<< inputs.tags | uniq | sortAlpha | join "," >>"#, "a,b"),
            (
                r#"<< until 3 | toStrings | join "-" >> << "a b-c" | title >> << kindIs "map" inputs.map >>"#,
                "0-1-2 A B-C true",
            ),
            (r#"<< add inputs.count "4" | mul 2 >> << "12" | int | add1 >>"#, "14 13"),
            (r#"<< inputs.name | trunc -5 | lower | replace "o" "0" | b64enc >>"#, "ZnIwbnQ="),
            (r#"<< range $i, $part := splitList "." "a.b" >><< $i >><< $part >><< end >>"#, "0a1b"),
            (
                r#"<< regexReplaceAll "(S)hop" inputs.name "${1}x" >> << dig "map" "q" 7 inputs >>"#,
                "Sx Front 7",
            ),
        ] {
            assert_eq!(run(text), expected, "{text}");
        }
    }

    #[test]
    fn the_templates_of_argo_cd_print_floats_as_go_does() {
        let data = Data::from_json(
            &yaml::parse("{big: 1000000, small: 3, list: [2500000], name: My_App.v2}").unwrap()[0],
            &[],
        );
        for (text, expected) in [
            ("{{ .big }} {{- .small -}} {{ .list }} {{ .big | quote }}", r#"1e+063[2.5e+06] "1e+06""#),
            ("{{ .big | toJson }} {{ .list | toYaml }} {{ .big | int }}", "1000000 - 2500000 1000000"),
            (r#"{{ $n := .big }}{{/* "a */}}{{ if $n }}{{ "}}" }}{{ $n }}{{ end }}"#, "}}1e+06"),
            (
                r#"{{ print .big 1 "a" }} {{ printf "%v %s %.1f %%" .big "a" .small }} {{ printf "%v" .list }}"#,
                "1e+06 1a 1e+06 a 3.0 % [2.5e+06]",
            ),
            (
                r#"{{ int "010" }} {{ int "0x10" }} {{ int "1.0" }} {{ atoi "010" }} {{ fromJson "a: 1" }}"#,
                "8 16 1 10 <no value>",
            ),
            (r#"{{ quote "\x01é" }}"#, r#""\x01é""#),
            ("{{ .absent }} {{ .name | normalize }} {{ .name | slugify 7 }}", "<no value> my-app.v2 my-app"),
        ] {
            let template =
                Template::parse(text, Dialect::ArgoCd { missing_key: MissingKey::Invalid }).unwrap();
            assert_eq!(template.run_on(&data).unwrap().expose(), expected, "{text}");
        }
    }

    #[test]
    fn a_fault_names_its_cause_and_no_value() {
        for (text, words) in [
            ("<< inputs.absent >>", "reads `absent`"),
            ("<< now >>", "calls `now`"),
            ("a\n<< if >><< end >>", "line 2"),
            ("a\n<< if 1 >>\n<< range 1 >><< end >>", "line 2"),
            ("a\n<<- end >>b", "line 2"),
            ("<< inputs.name | div 1 >>", "gives `div` arguments"),
            ("<< $a := inputs.name >><< range 64 >><< $a = cat $a $a >><< end >>", "limit"),
            ("<< $a := inputs.name >><< range 64 >><< $a = print $a $a >><< end >>", "limit"),
            ("<< $l := list >><< range 50000 >><< $l = list $l >><< end >><< $l >>", "limit"),
            ("<< $l := list >><< range 40 >><< $l = list $l $l >><< end >><< $l >>", "limit"),
            (r#"<< $a := repeat 100000 "a" >><< regexReplaceAll "a" $a $a >>"#, "limit"),
            (r#"<< join (repeat 100000 "a") (until 100000) >>"#, "limit"),
            (r#"<< printf "%s" inputs.tags >>"#, "gives `printf` arguments"),
            ("<< repeat 999999999999 inputs.name >>", "limit"),
        ] {
            let said = run(text);
            assert!(said.contains(words) && !said.contains("Shop"), "{text}: {said}");
        }
    }
}
