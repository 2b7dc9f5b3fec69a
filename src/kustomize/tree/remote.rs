//! Reads the addresses by which a kustomization names a file on the web or a folder in a git repository.

use url::form_urlencoded;

/// One revision of a git repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    /// The address as kustomize passes it to git.
    pub url: String,
    pub revision: String,
}

/// A folder in a git repository, such as `https://host/org/repo//folder?ref=v1`.
#[derive(Debug, PartialEq, Eq)]
pub struct RemoteBase {
    pub repository: Repository,
    pub folder: String,
    pub has_submodules: bool,
}

impl Repository {
    /// What messages call the repository. A user name or token in the address is left out.
    pub fn name(&self) -> String {
        without_credentials(&self.url)
    }
}

/// Whether kustomize would fetch what an `entry` of a kustomization names.
pub fn is_remote(entry: &str) -> bool {
    is_web_address(entry) || RemoteBase::parse(entry).is_some()
}

pub fn is_web_address(entry: &str) -> bool {
    split_scheme(entry).is_some_and(|(scheme, _)| scheme.starts_with("http"))
}

/// Whether a web address marks where a repository's name ends, so that it cannot be a plain file's.
pub fn marks_repository(address: &str) -> bool {
    let path = split_scheme(address).map_or(address, |(_, rest)| rest).split('?').next().unwrap_or_default();
    path.contains("//") || path.contains("/_git/") || path.contains(".git/") || path.ends_with(".git")
}

pub fn without_credentials(address: &str) -> String {
    let address = address.split('?').next().unwrap_or_default();
    match split_scheme(address) {
        Some((scheme, rest)) => {
            let host_end = rest.find('/').unwrap_or(rest.len());
            format!("{scheme}{}", &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..])
        }
        None => address.to_owned(),
    }
}

impl RemoteBase {
    pub fn parse(entry: &str) -> Option<Self> {
        let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
        let (host, path) = split_host(strip_prefix_in_any_case(address, "git::").unwrap_or(address))?;
        let (repository, folder) = split_repository(path, &host)?;
        let parameter = |name: &str| {
            let (_, value) = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name)?;
            Some(value.into_owned()).filter(|value| !value.is_empty())
        };
        let revision = parameter("ref").or_else(|| parameter("version")).unwrap_or_else(|| "HEAD".to_owned());
        let is_off = |value: String| ["0", "f", "false"].contains(&value.to_lowercase().as_str());
        Some(Self {
            repository: Repository { url: host + repository, revision },
            folder: folder.trim_start_matches('/').to_owned(),
            has_submodules: !parameter("submodules").is_some_and(is_off),
        })
    }
}

/// Splits an address into the part before the repository's name, as git is to get it, and the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let (scheme, rest) = split_scheme(address).unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (user, rest) = match rest.find('@') {
        Some(at) if is_user(&rest[..at]) => rest.split_at(at + 1),
        _ => ("", rest),
    };
    // GitHub needs no scheme. It is reached by SSH if a user is named, and otherwise by HTTPS.
    if let Some(path) =
        strip_prefix_in_any_case(rest, "github.com").and_then(|path| path.strip_prefix(['/', ':']))
    {
        let is_ssh = scheme == "ssh://" || !user.is_empty();
        return Some((
            if is_ssh { format!("{user}github.com:") } else { "https://github.com/".to_owned() },
            path,
        ));
    }
    let separators: &[char] = match (scheme, user) {
        ("", "") => return None,
        ("", _) => &['/', ':'],
        _ => &['/'],
    };
    let (host, path) = rest.split_at(rest.find(separators)? + 1);
    Some((format!("{scheme}{user}{host}"), path))
}

/// Splits the repository's name from the folder in it.
fn split_repository<'a>(path: &'a str, host: &str) -> Option<(&'a str, &'a str)> {
    let next_slash = |from: usize| path[from..].find('/').map_or(path.len(), |offset| from + offset);
    let end = if let Some(marker) = path.find("_git/") {
        next_slash(marker + "_git/".len())
    } else if let Some(marker) = path.find("//") {
        marker
    } else if let Some(marker) = path.find(".git") {
        marker + ".git".len()
    } else if host == "file://" {
        path.len()
    } else {
        // Without a marker, the name is `organization/repository`.
        next_slash(path.find('/')? + 1)
    };
    (end > 0).then(|| path.split_at(end))
}

fn split_scheme(address: &str) -> Option<(&'static str, &str)> {
    let mut schemes = ["https://", "http://", "ssh://", "file://"].into_iter();
    schemes.find_map(|scheme| Some((scheme, strip_prefix_in_any_case(address, scheme)?)))
}

fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_holds_no_credential() {
        assert_eq!(without_credentials("https://me:token@host.test/a/b@c?key=x"), "https://host.test/a/b@c");
    }

    #[test]
    fn a_local_path_is_no_remote_base() {
        for entry in ["../base", "apps/shop", "a@b", "/srv/repo//base", "host.test/org/repo"] {
            assert_eq!(RemoteBase::parse(entry), None, "{entry}");
        }
    }
}
