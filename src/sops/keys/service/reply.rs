//! Reads the replies of key services.
//!
//! A reply can echo a credential, so messages quote only an error code or a known phrase from its body.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use http::Response;
use serde_json::Value;

use crate::base::secret::SecretBytes;
use crate::sops::keys::Failure;

/// The JSON pointers to the error code in replies from AWS, Google, Azure and OAuth servers, in that order.
const ERROR_CODE_POINTERS: [&str; 4] = ["/__type", "/error/status", "/error/code", "/error"];
const MAX_ERROR_CODE_BYTES: usize = 40;
/// Vault has no error codes, so its errors are recognised by these phrases.
const VAULT_ERROR_PHRASES: [&str; 7] = [
    "invalid token",
    "token expired",
    "permission denied",
    "Vault is sealed",
    "encryption key not found",
    "message authentication failed",
    "no handler for route",
];

pub const MALFORMED: &str = "the service gave a malformed reply";

pub type Reply = Response<SecretBytes>;

/// Decodes the base64 field at the JSON pointer `pointer`. Fails unless the reply's status is a success.
pub fn plaintext(reply: &Reply, pointer: &str) -> Result<SecretBytes, Failure> {
    check_status(reply)?;
    decode_field(reply, pointer).ok_or_else(|| MALFORMED.to_owned())
}

/// As [`plaintext`], for a field that is taken as it is.
pub fn text(reply: &Reply, pointer: &str) -> Result<String, Failure> {
    check_status(reply)?;
    let body: Value = serde_json::from_slice(reply.body().expose()).unwrap_or_default();
    let text = body.pointer(pointer).and_then(Value::as_str).filter(|text| !text.is_empty());
    Ok(text.ok_or(MALFORMED)?.to_owned())
}

/// Returns the status, followed by the service's name for the error if the reply has one.
pub fn describe(reply: &Reply) -> String {
    match error_name(reply.body().expose()) {
        Some(name) => format!("{} ({name})", reply.status()),
        None => reply.status().to_string(),
    }
}

/// Whether the service asks for fewer requests.
pub fn is_throttling(reply: &Reply) -> bool {
    match reply.status().as_u16() {
        // AWS reports throttling with status 400.
        400 => error_name(reply.body().expose())
            .is_some_and(|name| name.starts_with("Throttling") || name == "LimitExceededException"),
        429 => true,
        503 => retry_after(reply).is_some(),
        _ => false,
    }
}

/// The pause that the service asks for, in seconds or up to a date.
pub fn retry_after(reply: &Reply) -> Option<Duration> {
    let text = reply.headers().get("retry-after")?.to_str().ok()?.trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(SystemTime::from(date).duration_since(SystemTime::now()).unwrap_or_default())
    };
    text.parse().ok().map(Duration::from_secs).or_else(until_date)
}

pub fn check_status(reply: &Reply) -> Result<(), Failure> {
    match reply.status().as_u16() {
        200..=299 => Ok(()),
        300..=399 => Err("the service answered with a redirect, which credentials never follow".to_owned()),
        // AWS refuses with status 400.
        status if matches!(status, 401 | 403) || describe(reply).contains("AccessDenied") => Err(format!(
            "the service answered {}; log in again if the credential has expired, or get it permission to decrypt",
            describe(reply)
        )),
        _ => Err(format!("the service answered {}", describe(reply))),
    }
}

fn decode_field(reply: &Reply, pointer: &str) -> Option<SecretBytes> {
    let body: Value = serde_json::from_slice(reply.body().expose()).ok()?;
    let text = body.pointer(pointer)?.as_str()?.trim_end_matches('=');
    // Azure uses the URL-safe alphabet, and the other services use the standard one.
    let bytes = STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()?;
    Some(bytes.into())
}

/// The service's name for the error in a reply's `body`.
pub fn error_name(body: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(body);
    let json = serde_json::from_slice(body).unwrap_or_default();
    if let Some(code) = json_error_code(&json).or_else(|| xml_error_code(&text))
        && looks_like_error_code(code)
    {
        return Some(code.to_owned());
    }
    let phrases: Vec<_> = VAULT_ERROR_PHRASES.into_iter().filter(|phrase| text.contains(phrase)).collect();
    if phrases.is_empty() { None } else { Some(phrases.join(", ")) }
}

fn json_error_code(body: &Value) -> Option<&str> {
    let code = ERROR_CODE_POINTERS.into_iter().find_map(|pointer| body.pointer(pointer)?.as_str())?;
    // AWS may put a namespace and `#` before the code.
    code.rsplit('#').next()
}

/// AWS STS answers in XML.
fn xml_error_code(body: &str) -> Option<&str> {
    let (_, rest) = body.split_once("<Code>")?;
    rest.split('<').next()
}

/// Longer text, or text with other characters, could be a credential.
fn looks_like_error_code(text: &str) -> bool {
    text.len() <= MAX_ERROR_CODE_BYTES && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}
