//! Tells whether two URLs name the same repository.

/// `host/path`, which is the same whether a repository is reached by HTTPS or by SSH.
pub fn repository_address(url: &str) -> String {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

/// The URL of a submodule, which may be `written` relative to the `url` of the repository that holds it.
pub(super) fn submodule_url(written: &str, url: &str) -> String {
    if !written.starts_with("./") && !written.starts_with("../") {
        return written.to_owned();
    }
    let mut steps: Vec<&str> = url.trim_end_matches('/').split('/').collect();
    for step in written.split('/').filter(|step| *step != ".") {
        match step {
            ".." => steps.truncate(steps.len().saturating_sub(1)),
            name => steps.push(name),
        }
    }
    steps.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_is_the_same() {
        for url in [
            "https://git.example/Org/repo",
            "https://me:token@git.example/org/repo.git/",
            "ssh://git@git.example:2222/org/repo.git",
            "git@git.example:org/repo.git",
        ] {
            assert_eq!(repository_address(url), "git.example/org/repo");
        }
    }
}
