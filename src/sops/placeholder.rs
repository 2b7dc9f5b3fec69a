//! What `--redact` shows for a token: a value of its type that depends on the ciphertext alone.

use std::collections::HashSet;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::syntax::Syntax;
use super::token::Token;
use crate::yaml::{Scalar, Typed, encode_base64};

/// With 12 hex digits after it, this is valid base64, a DNS label, a label value and a variable name.
const WORD: &str = "redacted";
/// This stands in for [`WORD`] in a token that is being followed.
const VARIED_WORD: &str = "variants";
const HEX_DIGITS: usize = 12;

/// Other placeholders than those of `--redact`, for a render that is compared with another.
#[derive(Clone)]
pub enum Variation {
    /// For comparing two revisions without keys. `current_tokens` are those of the later one.
    ///
    /// A hash would give two booleans the same placeholder half the time. Here a token that the later revision has lost
    /// is sure to get another placeholder than the token in its place, and each token gets another in the twin.
    OfRevisions { current_tokens: Arc<HashSet<String>>, is_twin: bool },
    /// For following some tokens. Their placeholders differ from the usual ones in length and in every character, so that
    /// any piece of one shows the change.
    OfTokens(Arc<HashSet<String>>),
}

impl Variation {
    pub(super) fn for_twin(&self) -> Self {
        match self {
            Self::OfRevisions { current_tokens, .. } => {
                Self::OfRevisions { current_tokens: Arc::clone(current_tokens), is_twin: true }
            }
            Self::OfTokens(_) => self.clone(),
        }
    }
}

pub fn placeholder(
    token: &Token<'_>,
    path: &[&str],
    syntax: Syntax,
    variation: Option<&Variation>,
) -> Option<Scalar> {
    let hash = Sha256::digest(token.text);
    // A port, a replica count and a user id all accept 1 to 65535.
    let mut number = u16::from_be_bytes([hash[0], hash[1]]).max(1);
    let mut word = placeholder_word(token.text);
    match variation {
        Some(Variation::OfRevisions { current_tokens, is_twin }) => {
            // An odd number gives `true`, with which a chart usually shows more than with `false`.
            number =
                (number & !3) + 1 + u16::from(!current_tokens.contains(token.text)) + u16::from(*is_twin);
            if *is_twin {
                word = placeholder_word(&word);
            }
        }
        Some(Variation::OfTokens(tokens)) if tokens.contains(token.text) => {
            number = if number > 32_768 { number - 32_767 } else { number + 32_767 };
            let flipped: Vec<u8> = hash[..HEX_DIGITS / 2].iter().map(|byte| !byte).collect();
            word = format!("{VARIED_WORD}{}", base16ct::lower::encode_string(&flipped)).repeat(2);
        }
        _ => {}
    }
    Some(match (token.kind, path) {
        ("int", _) => Scalar::plain(number.to_string()),
        // sops stores every JSON number as a float, and an integer is valid wherever a float is.
        ("float", _) if syntax == Syntax::Json => Scalar::plain(number.to_string()),
        ("float", _) => Scalar::plain(format!("{number}.5")),
        ("bool", _) => Scalar::plain((number % 2 == 1).to_string()),
        ("time", _) => Scalar::plain(format!(
            "2000-01-01T{:02}:{:02}:{:02}Z",
            number / 3600,
            number / 60 % 60,
            number % 60
        )),
        ("str", [.., "data", key]) if needs_json(key) => {
            Scalar::string(encode_base64(registry_json(&word).as_bytes()))
        }
        ("str", [.., key]) if needs_json(key) => Scalar::string(registry_json(&word)),
        // A Secret's `data` must be base64, even under a key with this name.
        ("str", [.., "data", "literals"]) => Scalar::string(word),
        // A generator needs `key=value`, and a different key in each literal.
        ("str", [.., "literals"]) => Scalar::string(format!("{word}={word}")),
        ("str" | "bytes" | "comment", _) => Scalar::string(word),
        _ => return None,
    })
}

/// What stands for `plaintext` in the twin: `placeholder`, unless that might give the same result as the plaintext.
///
/// A string that reads as a boolean or an integer gets one of those, since Flux's variables turn it into that type.
pub fn unlike(plaintext: &Scalar, placeholder: Scalar, token: &Token<'_>, path: &[&str]) -> Scalar {
    // A Secret's `data` must stay base64.
    let may_be_retyped = !matches!(path, [.., "data", _]);
    let typed = if may_be_retyped { Scalar::plain(plaintext.text()).typed() } else { plaintext.typed() };
    match typed {
        Typed::Bool(value) => Scalar::new((!value).to_string(), plaintext.form),
        Typed::Int(value) => Scalar::new(number_unlike(&value.to_string(), token), plaintext.form),
        // The lengths would be the same, in base64 or not, or once the plaintext is decoded from base64.
        Typed::String
            if matches!(plaintext.text().len(), 19..=21 | 28) && is_placeholder(placeholder.text()) =>
        {
            Scalar::string(placeholder.text().repeat(2))
        }
        _ if placeholder.text() != plaintext.text() => placeholder,
        _ => Scalar::plain(if placeholder.text() == "1" { "2" } else { "1" }),
    }
}

/// A number that has nothing in common with `digits` that a template is likely to ask for.
fn number_unlike(digits: &str, token: &Token<'_>) -> String {
    let hash = Sha256::digest(token.text);
    let traits = |text: &str| {
        [
            text.len(),
            text.bytes().next().unwrap_or(0).into(),
            usize::from(text.bytes().last().unwrap_or(0) % 2),
        ]
    };
    let is_unlike = |number: &String| {
        traits(number).iter().zip(traits(digits)).all(|(candidate, other)| *candidate != other)
    };
    // Steps of an odd size reach every number.
    let numbers = (0..=u16::MAX)
        .map(|step| u16::from_be_bytes([hash[0], hash[1]]).wrapping_add(step.wrapping_mul(7919)));
    numbers.map(|number| number.max(1).to_string()).find(is_unlike).unwrap_or_default()
}

/// The placeholder for a string that `label` tells from all others.
pub fn placeholder_word(label: &str) -> String {
    format!("{WORD}{}", base16ct::lower::encode_string(&Sha256::digest(label)[..HEX_DIGITS / 2]))
}

/// The API server parses these keys of a Secret.
pub fn needs_json(key: &str) -> bool {
    matches!(key, ".dockerconfigjson" | ".dockercfg")
}

pub fn registry_json(word: &str) -> String {
    format!(r#"{{"auths":{{"{word}":{{}}}}}}"#)
}

/// Whether `text` is made of string placeholders alone.
pub fn is_placeholder(text: &str) -> bool {
    !text.is_empty() && placeholders_in(text).map(str::len).sum::<usize>() == text.len()
}

/// The string placeholders in `text`.
pub fn placeholders_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices(WORD).chain(text.match_indices(VARIED_WORD));
    let candidates = starts.filter_map(|(start, _)| text.get(start..start + WORD.len() + HEX_DIGITS));
    candidates.filter(|word| word.bytes().skip(WORD.len()).all(|byte| byte.is_ascii_hexdigit()))
}
