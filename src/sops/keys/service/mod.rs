//! Has a key wrapped or unwrapped by its key service: AWS KMS, Google Cloud KMS, Azure Key Vault or Vault.
//!
//! The address of a master key comes from the encrypted file, which is not trusted. So each service checks
//! the address before sending a credential there.

#[cfg(any(feature = "vault", feature = "azure"))]
mod address;
#[cfg(feature = "aws")]
mod aws;
#[cfg(feature = "azure")]
mod azure;
#[cfg(feature = "azure")]
mod azure_login;
#[cfg(feature = "_service")]
mod client;
#[cfg(feature = "gcp")]
mod gcp;
#[cfg(feature = "gcp")]
mod gcp_login;
#[cfg(feature = "_service")]
mod pace;
#[cfg(feature = "_service")]
mod reply;
#[cfg(feature = "vault")]
mod vault;
#[cfg(feature = "vault")]
mod vault_connection;
#[cfg(feature = "vault")]
mod vault_verifier;

use super::{Failure, KeyKind, KeySource, WrappedKey};
use crate::base::environment::Environment;
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;

/// The services that this build has.
pub struct Services(Vec<(KeyKind, Box<dyn KeySource>)>);

impl Services {
    #[cfg_attr(
        not(any(feature = "aws", feature = "azure")),
        expect(unused_variables, reason = "only AWS and Azure run programs")
    )]
    pub fn new(environment: &Environment, supervisor: &Supervisor) -> Self {
        Self(vec![
            #[cfg(feature = "aws")]
            (KeyKind::Aws, Box::new(aws::Aws::new(environment, supervisor))),
            #[cfg(feature = "azure")]
            (KeyKind::Azure, Box::new(azure::Azure::new(environment, supervisor))),
            #[cfg(feature = "gcp")]
            (KeyKind::Gcp, Box::new(gcp::Gcp::new(environment))),
            #[cfg(feature = "vault")]
            (KeyKind::Vault, Box::new(vault::Vault::new(environment))),
        ])
    }

    fn service(&self, wanted: KeyKind) -> Result<&dyn KeySource, Failure> {
        match self.0.iter().find(|(kind, _)| *kind == wanted) {
            Some((_, service)) => Ok(&**service),
            None if wanted == KeyKind::Huawei => Err("unsops does not support HuaweiCloud KMS".to_owned()),
            None => {
                Err("this build of unsops leaves that service out; install it with default features"
                    .to_owned())
            }
        }
    }
}

impl KeySource for Services {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        self.service(key.kind)?.unwrap_key(key)
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        self.service(key.kind)?.wrap_key(key, bytes)
    }
}

/// Reads the PEM file, or all the files in the folder, that the variable `name` points to.
#[cfg(any(feature = "vault", feature = "aws"))]
fn read_pem(environment: &Environment, name: &str) -> Result<Option<Vec<u8>>, Failure> {
    use super::setting::{SEEMS_A_KEY, is_path};

    let Some(path) = environment.path(name) else { return Ok(None) };
    if !is_path(&path) {
        let fix = if name.ends_with("_CACERT") {
            format!("a certificate itself goes in {name}_BYTES")
        } else {
            "write the PEM text to a file, and name that file".to_owned()
        };
        return Err(format!("{name} {SEEMS_A_KEY}; {fix}"));
    }
    if let Ok(folder) = std::fs::read_dir(&path) {
        let files: Vec<_> = folder.flatten().filter_map(|entry| std::fs::read(entry.path()).ok()).collect();
        return Ok(Some(files.join(&b'\n')));
    }
    let pem = std::fs::read(&path).map_err(|error| format!("{name} cannot be read: {error}"))?;
    Ok(Some(pem))
}

/// Whether `path` can go into a URL without redirecting the request, as `..`, `?` or `%` could.
#[cfg(any(feature = "vault", feature = "azure", feature = "gcp"))]
fn is_plain_path(path: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@+~".contains(&byte);
    path.split('/').all(|segment| !matches!(segment, "" | "." | "..") && segment.bytes().all(is_allowed))
}
