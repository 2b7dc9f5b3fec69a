//! Tells whether two URLs name the same repository.

use std::path::Path;

use super::program::{Git, Reply};
use crate::process::Supervisor;

/// The [`repository_address`] of each remote of the clone in `folder`. Without git or a clone, there are none.
pub fn remote_addresses(folder: &Path, supervisor: &Supervisor) -> Vec<String> {
    let arguments = ["config", "--local", "--get-regexp", r"^remote\..*\.url$"];
    let Ok(Reply::Output(listing)) = Git::in_folder(folder, supervisor).run(&arguments, b"") else {
        return Vec::new();
    };
    let listing = String::from_utf8_lossy(listing.expose());
    listing.lines().filter_map(|line| line.split_once(' ')).map(|(_, url)| repository_address(url)).collect()
}

/// `host/path`, which is the same whether a repository is reached by HTTPS or by SSH.
pub fn repository_address(url: &str) -> String {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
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
