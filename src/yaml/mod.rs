//! Reads and writes YAML the way sops and kustomize do.
//!
//! Both tools use the Go library go-yaml. MACs and name hashes depend on the order of keys, on the type
//! that go-yaml gives a scalar and on how it lays out text, so this module reproduces all three.

mod base64;
mod compare;
mod deserialize;
mod emit;
mod json;
mod limits;
mod merge_keys;
mod node;
mod parse;
mod path;
mod quote;
mod separators;
mod timestamp;
mod typing;

pub use self::base64::{decode_base64, encode_base64, encode_wrapped_base64};
pub use compare::Digest;
pub use deserialize::{deserialize, deserialize_lenient, go_field, is_go_field};
pub use emit::{Layout, emit, emit_stream, is_explicit_key, is_one_line};
pub use json::{Integers, through_json};
pub use limits::{MAX_DEPTH, check_node_count};
pub use node::{Entry, Form, Node, Scalar, Value};
pub use parse::{CommentHandling, CommentLine, Options, comment_lines, parse, parse_with, split_documents};
pub use path::{Step, field_name};
pub use separators::SEPARATORS;
pub use timestamp::Timestamp;
pub use typing::{Typed, format_float};
