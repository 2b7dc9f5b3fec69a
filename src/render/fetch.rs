//! Fetches the remote bases and files that kustomizations name, each once.

use crate::base::diagnostic::Result;
use crate::base::environment::Environment;
use crate::base::http;
use crate::base::parallel::OnceMap;
use crate::git::checkouts::Checkouts;
use crate::kustomize::tree::without_credentials;
use crate::process::Supervisor;

pub struct Fetcher<'a> {
    environment: &'a Environment,
    pub checkouts: Checkouts<'a>,
    downloads: OnceMap<String, Result<Vec<u8>>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(environment: &'a Environment, supervisor: &'a Supervisor) -> Self {
        Self { environment, checkouts: Checkouts::new(supervisor), downloads: OnceMap::default() }
    }

    pub fn download(&self, address: &str) -> Result<Vec<u8>> {
        self.downloads.get_or_init(address.to_owned(), || {
            http::download(address, self.environment)
                .map_err(|error| error.for_file(without_credentials(address)).into())
        })
    }
}
