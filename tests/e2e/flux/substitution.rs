//! Variables: where they come from, and what putting them into an object's text does to it.

use serde_json::{Value, json};

use super::judge::{Judge, agreed, both_refuse};
use super::{app, checkout, config_map, find, kustomization, names, rendered, rendered_with_warning, secret};
use crate::support::Sandbox;

tests! {
    later_sources_win_and_lose_their_line_breaks: ["flux", "kustomize"],
    every_name_must_be_valid: ["flux", "kustomize"],
    without_variables_nothing_happens: ["flux", "kustomize"],
    an_object_can_opt_out: ["flux", "kustomize"],
    values_are_read_as_yaml: ["flux", "kustomize"],
    a_value_can_break_the_yaml: ["flux", "kustomize"],
    a_fold_stops_a_match_but_not_a_default: ["flux", "kustomize"],
    keys_and_names_are_expanded_but_not_base64: ["flux", "kustomize"],
    each_form_of_the_grammar_gives_its_result: ["flux", "kustomize"],
    other_forms_fail_the_kustomization: ["flux", "kustomize"],
    an_unset_variable_is_a_warning_or_an_error: ["flux", "kustomize"],
}

/// A checkout with one object whose `spec` is given, and `variables` for it.
fn thing(variables: Value, spec: &str) -> Sandbox {
    let object = format!("apiVersion: example.com/v1\nkind: Thing\nmetadata: {{name: a}}\nspec: {spec}\n");
    app(&format!("postBuild: {{substitute: {variables}}}"), &[("app/thing.yaml", &object)])
}

#[track_caller]
fn spec_of(sandbox: &Sandbox) -> Value {
    agreed(sandbox, "root.yaml")[0]["spec"].clone()
}

fn later_sources_win_and_lose_their_line_breaks() {
    let spec = "postBuild:\n  substitute: {C: inline}\n  substituteFrom:\n  - {kind: ConfigMap, name: first}\n  \
                - {kind: Secret, name: second}\n  - {kind: Secret, name: absent, optional: true}";
    let sandbox = checkout(&[
        ("root.yaml", &(kustomization("app", spec) + &kustomization("settings", ""))),
        ("settings/first.yaml", &config_map("first", r#"{A: "fi\nrst\n", B: first, C: first}"#)),
        (
            "settings/second.yaml",
            &(secret("second", "{C: second, D: text}") + "data: {B: c2Vjb25k, D: eA==}"),
        ),
        ("app/a.yaml", &config_map("a", "{all: '${A} ${B} ${C} ${D}'}")),
    ]);
    assert_eq!(agreed(&sandbox, "root.yaml")[0]["data"]["all"], "first second inline text");
}

fn every_name_must_be_valid() {
    for name in ["1A", "tls.crt", "a-b", "É"] {
        both_refuse(&thing(json!({ name: "x" }), "{}"), &["flux-system/app", &format!("`{name}`")]);
    }
}

fn without_variables_nothing_happens() {
    assert_eq!(spec_of(&thing(json!({}), "'${A:=x} $$ ${'")), "${A:=x} $$ ${");
    assert_eq!(spec_of(&thing(json!({"B": ""}), "'${A:=x} $$'")), "x $");
    // This field is newer than the judge.
    let always = app("postBuild: {substituteStrategy: Always}", &[]);
    always.write("app/a.yaml", config_map("a", "{a: '${A:=x}'}"));
    assert_eq!(rendered(&always, "root.yaml")[0]["data"]["a"], "x");
}

fn an_object_can_opt_out() {
    let sandbox = app("postBuild: {substitute: {A: set}}", &[]);
    for (name, map, word) in
        [("a", "labels", "disabled"), ("b", "annotations", "disabled"), ("c", "labels", "Disabled")]
    {
        let metadata = format!("{{name: {name}, {map}: {{kustomize.toolkit.fluxcd.io/substitute: {word}}}}}");
        let object = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata: {{a: '${{A}}'}}");
        sandbox.write(format!("app/{name}.yaml"), object);
    }
    let objects = agreed(&sandbox, "root.yaml");
    assert!(objects.iter().map(|object| &object["data"]["a"]).eq(["${A}", "${A}", "set"]));
}

fn values_are_read_as_yaml() {
    let cases = [
        ("\"${V}\"", "12", json!(12)),
        ("!!str ${V}", "12", json!(12)),
        ("${V}", "yes", json!(true)),
        ("${V}", "0755", json!(493)),
        ("${V}", "1.10", json!(1.1)),
        ("${V}", "[a, b]", json!(["a", "b"])),
        ("${V}", "", json!(null)),
        ("${V}", "2024-01-02", json!("2024-01-02")),
        ("${V}", "a #b", json!("a")),
        ("${V}", "\"12\"", json!("12")),
        ("${V}", "${V0}", json!("${V0}")),
        ("'*${V}'", "12", json!("*12")),
        ("|\n    ${V}", "a: 12", json!("a: 12\n")),
        ("\"\\t${V}\"", r"\x41", json!("\tA")),
    ];
    let variables = cases.iter().enumerate().map(|(index, case)| (format!("V{index}"), json!(case.1)));
    let items = cases.iter().enumerate().map(|(index, case)| case.0.replace("{V}", &format!("{{V{index}}}")));
    let spec: String = items.map(|item| format!("\n- {item}")).collect();
    assert_eq!(spec_of(&thing(variables.collect(), &spec)), Value::from_iter(cases.map(|case| case.2)));
}

fn a_value_can_break_the_yaml() {
    for (written, value) in
        [("${B}", "pw-a: b"), ("${B}", "*pw-a"), ("'*${B}'", "pw-a'b"), ("\"\\t${B}\"", r"pw-\q")]
    {
        let spec = format!("\n  a: ${{A}}\n  b: {written}\n  c: ${{C}}");
        let sandbox = thing(json!({"A": "a", "B": value, "C": "c"}), &spec);
        both_refuse(&sandbox, &["flux-system/app", "Thing/a", "app/thing.yaml:6", "`B`", "valid YAML"]);
    }
}

fn a_fold_stops_a_match_but_not_a_default() {
    let long = "x".repeat(80);
    let spec = format!("['${{V/a b/c}}', '{long}${{V/a b/c}}', '{long}${{U:=a b}}']");
    let expected = json!(["c", format!("{long}a b"), format!("{long}a b")]);
    assert_eq!(spec_of(&thing(json!({"V": "a b"}), &spec)), expected);
}

fn keys_and_names_are_expanded_but_not_base64() {
    let top = "resources: [a.yaml]\nconfigMapGenerator: [{name: c, literals: ['a=${A}']}]\n\
               secretGenerator: [{name: s, literals: ['a=${A}']}]";
    let files = [("app/kustomization.yaml", top), ("app/a.yaml", &secret("'${A}'", "{'${A}': '${A}'}"))];
    let [first, second] = ["x", "z"].map(|value| {
        agreed(&app(&format!("postBuild: {{substitute: {{A: {value}}}}}"), &files), "root.yaml")
    });
    assert_eq!(find(&first, "x")["stringData"], json!({"x": "x"}));
    assert_eq!((&first[1]["data"]["a"], &first[2]["data"]["a"]), (&json!("x"), &json!("JHtBfQ==")));
    assert_eq!(names(&first)[1..], names(&second)[1..]);

    let twins = config_map("'${A}'", "{}") + &config_map("x", "{}");
    both_refuse(&app("postBuild: {substitute: {A: x}}", &[("app/a.yaml", &twins)]), &["same kind and name"]);
}

fn each_form_of_the_grammar_gives_its_result() {
    let cases = [
        ("$V $$ $${V} $$${V} ${U}.", "$V $ ${V} $ab/Cd/ab ."),
        ("${#V} ${#W} ${#U}", "8 3 0"),
        ("${V:-d} ${V:+d} ${E:=d} ${U=d} ${U:+d} ${U:?d} ${U}.", "ab/Cd/ab ab/Cd/ab d d d d ."),
        (r"${U:-a${W}b${U:-c}} ${U:-{a}} ${U:-\}", r"aéabc {a} \"),
        ("${V^} ${V^^} ${X,} ${X,,} ${X^,} ${X,^}", "Ab/Cd/ab AB/CD/AB aB ab AB AB"),
        ("${V:3} ${V:3:2} ${V:x} ${V: -2} ${W:2} ${V:20}.", "Cd/ab Cd ab/Cd/ab ab/Cd/ab a ."),
        ("${V#*/} ${V##*/} ${V%/*} ${V%%/*} ${V#*} ${V#?b}", "Cd/ab ab ab/Cd ab b/Cd/ab /Cd/ab"),
        ("${V#[a-c]} ${V%[a-c]} ${W%??}", "b/Cd/ab ab/Cd/ab \u{fffd}"),
        ("${V/ab/x} ${V//ab/x} ${V/#ab/x} ${V/%ab/x} ${V/a*/x}", "x/Cd/ab x/Cd/x x/Cd/ab ab/Cd/x ab/Cd/ab"),
        (r"${V//\//\\} ${V/a/$$} ${V/a}b/x} ${V/a///x}", r"ab\Cd\ab $b/Cd/ab ab/Cd/ab xb/Cd/ab"),
        ("${V/ab/} ${V/#ab/} ${V/%ab/} ${V/ab/${X}}", "/Cd/ab ab/Cd/ab ab/Cd/ab AB/Cd/ab"),
    ];
    let variables = json!({"V": "ab/Cd/ab", "W": "éa", "X": "AB", "E": ""});
    let [written, expected] =
        [cases.map(|case| case.0), cases.map(|case| case.1)].map(|lines| lines.join("\n"));
    assert_eq!(spec_of(&thing(variables, &json!(written).to_string())), expected);
}

fn other_forms_fail_the_kustomization() {
    for written in [
        "${V-d}", "${V+d}", "${V?d}", "${}", "${V.x}", "${A[@]}", "${!V}", "${{ x }}", "${V#}", "${V:}",
        "${V",
    ] {
        let sandbox = thing(json!({"V": "value"}), &json!(written).to_string());
        both_refuse(&sandbox, &["flux-system/app", "app/thing.yaml", "Thing/a", &written[..3], "$${"]);
    }
    both_refuse(&thing(json!({"V": "value"}), "${V:1:-2}"), &["`V`", "negative"]);
    both_refuse(&thing(json!({"V": "éa"}), "${V#?}"), &["`V`", "a character in two"]);
    both_refuse(&thing(json!({"V": "value"}), "${V/a/x${V}}"), &["not an expression"]);
}

fn an_unset_variable_is_a_warning_or_an_error() {
    for (written, is_refused) in [("a${U}", true), ("${V:-${U}}", true), ("a${E}${U:-d}", false)] {
        let sandbox = thing(json!({"V": "value", "E": ""}), written);
        let mut judge = Judge::new(&sandbox);
        judge.flags = "--strict-substitute";
        assert_eq!(judge.cluster("root.yaml").is_err(), is_refused, "{written}");
        if is_refused {
            let words = ["flux-system/app", "Thing/a", "app/thing.yaml:4", "`U` is not set"];
            assert_eq!(rendered_with_warning(&sandbox, "root.yaml", &words), agreed(&sandbox, "root.yaml"));
            sandbox.sh("unsops flux --strict-substitute root.yaml").refused(&words);
        } else {
            assert_eq!(rendered(&sandbox, "--strict-substitute root.yaml")[0]["spec"], "ad");
        }
    }
}
