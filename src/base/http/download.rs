//! Downloads one file. As kustomize and Helm do, this follows redirects.

use std::time::Duration;

use reqwest::StatusCode;
use url::Url;

use super::{Tls, block_on, client_for, read_body, root_cause};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::files::MAX_FILE_BYTES;

/// How long a server may stay silent. kustomize gives each git command as long.
pub const PATIENCE: Duration = Duration::from_secs(27);
const DOWNLOAD_TIME: Duration = Duration::from_secs(300);

pub enum DownloadError {
    Status(StatusCode),
    Other(String),
}

pub fn download(address: &str, environment: &Environment) -> Result<Vec<u8>, DownloadError> {
    let url = Url::parse(address).map_err(|error| error.to_string())?;
    let builder = client_for(&url, Tls::default(), environment)?
        .connect_timeout(PATIENCE)
        .read_timeout(PATIENCE)
        .timeout(DOWNLOAD_TIME);
    let request = async {
        read_body(&mut builder.build()?.get(url).send().await?.error_for_status()?, MAX_FILE_BYTES).await
    };
    match block_on(async { Ok(request.await) })? {
        Ok(Some(body)) => Ok(body),
        Ok(None) => Err(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20).into()),
        Err(error) => Err(error.status().map_or_else(|| root_cause(&error).into(), DownloadError::Status)),
    }
}

impl DownloadError {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Status(StatusCode::NOT_FOUND))
    }

    /// The fault for the file that messages call `name`, which must hold no credentials.
    pub fn for_file(self, name: String) -> Diagnostic {
        let cause = match self {
            Self::Status(status) => format!("the server answered {status}"),
            Self::Other(cause) => cause,
        };
        Diagnostic::error(Code::Program, format!("this file cannot be downloaded: {cause}"))
            .file(name)
            .fix("correct the address, or check the network")
    }
}

impl From<String> for DownloadError {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}
