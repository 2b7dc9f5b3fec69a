//! Expands the variables that Argo CD sets for a source, such as `$ARGOCD_APP_NAME`.

use regex::{Captures, regex};

use crate::cluster::argocd::spec::application::Application;
use crate::cluster::argocd::spec::source::Source;

/// Each by its name after `ARGOCD_APP_`.
pub struct Variables(Vec<(&'static str, String)>);

impl Variables {
    /// A folder that is not in git has no `revision`.
    pub fn new(application: &Application, source: &Source, revision: Option<&str>) -> Self {
        let revision = revision.unwrap_or_default();
        let short = |length| revision.get(..length).unwrap_or(revision);
        let variables = [
            ("NAME", &*application.instance_name),
            ("NAMESPACE", &application.destination.namespace),
            ("PROJECT_NAME", &application.project),
            ("REVISION", revision),
            ("REVISION_SHORT", short(7)),
            ("REVISION_SHORT_8", short(8)),
            ("SOURCE_REPO_URL", &source.repo_url),
            ("SOURCE_PATH", &source.path),
            ("SOURCE_TARGET_REVISION", &source.target_revision),
        ];
        Self(variables.map(|(name, value)| (name, value.to_owned())).into())
    }

    /// As in a shell, a digit or a sign after the `$` is a name by itself. An unknown name gives nothing.
    pub fn expand(&self, text: &str) -> String {
        let expanded = regex!(r"(?-u)\$(?:\{((?u:[^}])*)\}|([-*#$@!?\d]|\w+)|\{)").replace_all(
            text,
            |found: &Captures<'_>| match found.get(1).or(found.get(2)).map_or("", |name| name.as_str()) {
                "$" => "$",
                name => {
                    let known =
                        self.0.iter().find(|(known, _)| name.strip_prefix("ARGOCD_APP_") == Some(known));
                    known.map_or("", |(_, value)| value)
                }
            },
        );
        expanded.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_go() {
        let variables = Variables(vec![("NAME", "shop".to_owned())]);
        for (text, expected) in [
            ("$ARGOCD_APP_NAME-${ARGOCD_APP_NAME}x", "shop-shopx"),
            ("$ARGOCD_APP_NAMEx$HOME/", "/"),
            ("$$ARGOCD_APP_NAME ${$}", "$ARGOCD_APP_NAME $"),
            ("$2y$10$abc.def", "y0.def"),
            ("a${}b${c", "abc"),
            ("5$ $é $", "5$ $é $"),
        ] {
            assert_eq!(variables.expand(text), expected, "{text}");
        }
    }
}
