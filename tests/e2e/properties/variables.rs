//! Random expressions, sound and damaged, expand as the real Flux CLI expands them.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{one_in, pick, rounds};
use crate::flux::judge::{Judge, assert_same_objects};
use crate::flux::{checkout, kustomization, parse};

tests! {
    expressions_expand_as_in_flux: ["flux", "kustomize"],
}

const NAMES: [&str; 5] = ["A", "b_1", "NUMBER", "EMPTY", "UNSET"];
const LETTERS: [&str; 12] = ["a", "a", "b", "B", "ab", "é", "ß", ".", "-", "_", "1", " "];
const MARKS: [&str; 19] = [
    "$", "$$", "{", "}", "${", "/", "\\", "\\/", ":", "#", "%", "^", ",", "=", "-", "*", "?", "[a-b]", "[^a]",
];

/// Values that YAML reads as something other than their text, or not at all.
const TYPED_VALUES: [&str; 24] = [
    "0",
    "-0",
    "0x1F",
    "0o17",
    "017",
    "1_000",
    "1e3",
    "1.50",
    ".5",
    "+1",
    "1:30",
    "9007199254740993",
    "123456789012345678901234",
    "~",
    "No",
    "y",
    "2001-02-03",
    "2001-02-03T04:05:06Z",
    "{a: 1, 2: b}",
    "'a'",
    "!!str 1",
    "&x a",
    "<<",
    "a\tb",
];

fn word(rng: &mut Rng, marks: &[&str]) -> String {
    let piece =
        |rng: &mut Rng| if one_in(rng, 3) { pick(rng, marks) } else { pick(rng, &LETTERS) }.to_owned();
    (0..rng.usize(1..5)).map(|_| piece(rng)).collect()
}

fn expression(rng: &mut Rng, depth: u8) -> String {
    let argument = |rng: &mut Rng, marks: &[&str]| {
        if depth < 2 && one_in(rng, 4) { expression(rng, depth + 1) } else { word(rng, marks) }
    };
    let name = pick(rng, &NAMES);
    let operation = match rng.u8(..8) {
        0 => return format!("${{{}{name}}}", pick(rng, &["", "#"])),
        1 => pick(rng, &["^", "^^", ",", ",,", "^,"]).to_owned(),
        2 => {
            let marks = ["/", ":", "\\", "#", "="];
            [pick(rng, &[":-", ":=", "=", ":+", ":?"]), &argument(rng, &marks), &argument(rng, &marks)]
                .concat()
        }
        // A slice counts bytes, so it gets the one value that has only ASCII.
        3 => {
            let length = pick(rng, &["", ":0", ":2", ":99", ":x"]);
            return format!("${{NUMBER:{}{length}}}", pick(rng, &["0", "1", "4", "99", " -2", "x"]));
        }
        4 | 5 => {
            let marks = ["*", "*", "?", "[a-b]", "[^a]", "/", "\\*", "["];
            [pick(rng, &["#", "##", "%", "%%"]), &argument(rng, &marks)].concat()
        }
        _ => {
            let marks = ["\\/", "\\\\", "$$", "*", ":"];
            let new = if one_in(rng, 4) { String::new() } else { argument(rng, &marks) };
            format!("{}{}/{new}", pick(rng, &["/", "//", "/#", "/%"]), argument(rng, &marks))
        }
    };
    format!("${{{name}{operation}}}")
}

fn damaged(rng: &mut Rng) -> String {
    let mut pieces: Vec<String> = expression(rng, 0).chars().map(String::from).collect();
    let position = rng.usize(..pieces.len());
    let kept = if rng.bool() { &pieces[position] } else { "" };
    pieces[position] = format!("{kept}{}", if one_in(rng, 4) { "" } else { pick(rng, &MARKS) });
    pieces.concat()
}

/// One broken expression fails its whole Kustomization, so each that may be broken gets its own.
fn specs(rng: &mut Rng) -> Vec<Value> {
    // A text of several lines is printed as a block, in which no value can break the YAML.
    let block = |text: String| json!(format!("start\n<{text}>\n"));
    let mut specs: Vec<Value> =
        (0..4).map(|_| (0..50).map(|_| block(expression(rng, 0))).collect()).collect();
    specs.extend((0..12).map(|_| block(damaged(rng))));
    specs.extend((0..2).map(|_| json!(format!("{} {}", "x".repeat(rng.usize(60..80)), expression(rng, 0)))));
    specs.push(json!({"plain": "${TYPED}", "list": ["${TYPED}"], "number": 9_007_199_254_740_993_u64}));
    specs.push(json!({"${TYPED}": "key"}));
    specs
}

fn expressions_expand_as_in_flux() {
    for (seed, mut rng) in rounds(4) {
        let marks = ["/", "*", "$", "${A}", "\\"];
        let variables = json!({
            "A": word(&mut rng, &marks) + &word(&mut rng, &marks),
            "b_1": word(&mut rng, &marks),
            "NUMBER": rng.u32(1..3000).to_string(),
            "EMPTY": "",
            "TYPED": pick(&mut rng, &TYPED_VALUES),
        });
        let (sandbox, specs, mut root) = (checkout(&[]), specs(&mut rng), String::new());
        for (index, spec) in specs.iter().enumerate() {
            let name = format!("k{index}");
            let object = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": name}, "spec": spec});
            sandbox.write(format!("{name}/thing.yaml"), object.to_string());
            root += &kustomization(&name, &format!("postBuild: {{substitute: {variables}}}"));
        }
        sandbox.write("root.yaml", &root);

        let actual = parse(&sandbox.sh("unsops flux root.yaml --keep-going").leaks_nothing().stdout);
        let mut judge = Judge::new(&sandbox);
        for (index, (kustomization, spec)) in parse(&root).iter().zip(&specs).enumerate() {
            let expected = judge.build(kustomization);
            // A sound expression fails only if it cuts a character in two.
            let is_excused = expected.as_ref().err().is_none_or(|error| error.contains("UTF-8"));
            assert!(index >= 4 || is_excused, "seed {seed}: {expected:?}");
            let own = actual
                .iter()
                .filter(|object| object["metadata"]["name"] == kustomization["metadata"]["name"]);
            let context = format!("seed {seed}: {variables}\n{spec}\n{:?}", expected.as_ref().err());
            assert_same_objects(&expected.unwrap_or_default(), &own.cloned().collect::<Vec<_>>(), &context);
        }
    }
}
