//! Gives the type of each field of `.sops.yaml`, and reads values as go-yaml fills a field of that type.
//!
//! sops ignores a field that is not listed here, and takes null for a field that is left out.

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::yaml::{Node, Scalar, Step, Typed, field_name};

enum Type {
    /// Any scalar.
    Text,
    Integer,
    Boolean,
    List(&'static Type),
    MapOfTexts,
    Struct(&'static [(&'static str, Type)]),
}

use Type::{Boolean, Integer, List, MapOfTexts, Struct, Text};

static CONFIG_FILE: Type = Struct(&[
    ("creation_rules", List(&Struct(CREATION_RULE))),
    ("destination_rules", List(&Struct(DESTINATION_RULE))),
    ("stores", Struct(STORES)),
]);

/// The other fields that list keys may be a string or a list, so sops looks at them only when their rule matches.
static CREATION_RULE: &[(&str, Type)] = &[
    ("path_regex", Text),
    ("aws_profile", Text),
    ("hckms", List(&Text)),
    ("key_groups", List(&KEY_GROUP)),
    ("shamir_threshold", Integer),
    ("unencrypted_suffix", Text),
    ("encrypted_suffix", Text),
    ("unencrypted_regex", Text),
    ("encrypted_regex", Text),
    ("unencrypted_comment_regex", Text),
    ("encrypted_comment_regex", Text),
    ("mac_only_encrypted", Boolean),
];

static KEY_GROUP: Type = Struct(&[
    ("merge", List(&KEY_GROUP)),
    ("age", List(&Text)),
    ("pgp", List(&Text)),
    ("kms", List(&Struct(&[("arn", Text), ("role", Text), ("context", MapOfTexts), ("aws_profile", Text)]))),
    ("gcp_kms", List(&Struct(&[("resource_id", Text)]))),
    ("hckms", List(&Struct(&[("key_id", Text)]))),
    ("azure_keyvault", List(&Struct(&[("vaultUrl", Text), ("key", Text), ("version", Text)]))),
    ("hc_vault", List(&Text)),
]);

static DESTINATION_RULE: &[(&str, Type)] = &[
    ("path_regex", Text),
    ("s3_bucket", Text),
    ("s3_prefix", Text),
    ("gcs_bucket", Text),
    ("gcs_prefix", Text),
    ("vault_path", Text),
    ("vault_address", Text),
    ("vault_kv_mount_name", Text),
    ("vault_kv_version", Integer),
    ("recreation_rule", Struct(CREATION_RULE)),
    ("omit_extensions", Boolean),
];

static STORES: &[(&str, Type)] = &[
    ("dotenv", Struct(&[])),
    ("ini", Struct(&[])),
    ("json", Struct(&[("indent", Integer)])),
    ("json_binary", Struct(&[("indent", Integer)])),
    ("yaml", Struct(&[("indent", Integer)])),
];

/// Refuses a `.sops.yaml` in which any field has the wrong type, as sops does.
pub fn check(root: &Node) -> Result<()> {
    let mut faults = Report::default();
    CONFIG_FILE.check(root, &mut Vec::new(), &mut faults);
    faults.or_ok(())
}

impl Type {
    fn check<'a>(&self, node: &'a Node, path: &mut Vec<Step<'a>>, faults: &mut Report) {
        if node.is_null() {
            return;
        }
        if !self.fits(node) {
            faults.add(
                Diagnostic::error(
                    Code::CreationRule,
                    "this has the wrong type, so sops reads no rule at all",
                )
                .line(node.line)
                .field(field_name(path))
                .fix(format!("write {} here", self.name())),
            );
            return;
        }
        for (index, (key, child)) in node.keyed_children().enumerate() {
            if let Some(child_type) = self.of_child(key) {
                path.push(key.map_or(Step::Index(index), Step::Key));
                child_type.check(child, path, faults);
                path.pop();
            }
        }
    }

    fn fits(&self, node: &Node) -> bool {
        match self {
            Text => node.as_scalar().is_some(),
            Integer => integer(node).is_some(),
            Boolean => boolean(node).is_some(),
            List(_) => node.is_list(),
            MapOfTexts | Struct(_) => node.is_map(),
        }
    }

    fn of_child(&self, key: Option<&str>) -> Option<&Self> {
        match self {
            List(item) => Some(item),
            MapOfTexts => Some(&Text),
            Struct(fields) => fields.iter().find(|(name, _)| Some(*name) == key).map(|(_, field)| field),
            Text | Integer | Boolean => None,
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Text => "a string",
            Integer => "a number without quotes",
            Boolean => "`true` or `false` without quotes",
            List(_) => "a list",
            MapOfTexts | Struct(_) => "a map",
        }
    }
}

/// The text of `field`, which is empty if the field is left out.
pub fn text<'a>(map: &'a Node, field: &str) -> &'a str {
    map.text_at(&[field]).unwrap_or_default()
}

/// The items of the list in `field`. go-yaml drops those that are null.
pub fn items<'a>(map: &'a Node, field: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
    map.items_at(field).iter().filter(|item| !item.is_null())
}

/// go-yaml cuts off a fraction.
pub fn integer(node: &Node) -> Option<i64> {
    match node.as_scalar()?.typed() {
        Typed::Int(integer) => integer.try_into().ok(),
        Typed::Float(float) if float <= i64::MAX as f64 => Some(float as i64),
        _ => None,
    }
}

/// go-yaml takes the words of YAML 1.1, such as `yes`, even in quotes. It does not take `"true"`.
pub fn boolean(node: &Node) -> Option<bool> {
    let scalar = node.as_scalar()?;
    let unquoted = Scalar::plain(scalar.text());
    if unquoted.is_string() { unquoted.as_bool_in_yaml_1_1() } else { scalar.as_bool_in_yaml_1_1() }
}
