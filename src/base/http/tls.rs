//! Builds a TLS configuration: the trusted roots, and the client's certificate.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

use crate::base::environment::Environment;

/// The folders in which Linux systems keep their roots.
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// PEM certificates that replace the system's roots.
    pub roots: Option<Vec<u8>>,
    /// A PEM certificate chain and its key.
    pub client: Option<Vec<u8>>,
    /// Checks the server's certificate in place of rustls.
    pub verifier: Option<Arc<dyn ServerCertVerifier>>,
}

impl Tls {
    pub fn trusted_roots(&self, environment: &Environment) -> Vec<CertificateDer<'static>> {
        self.roots.as_deref().map_or_else(|| system_roots(environment), certificates)
    }

    pub(super) fn config(self, environment: &Environment) -> Result<ClientConfig, String> {
        let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?;
        let builder = match self.verifier {
            Some(verifier) => builder.dangerous().with_custom_certificate_verifier(verifier),
            None => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(self.trusted_roots(environment));
                builder.with_root_certificates(roots)
            }
        };
        let Some(pem) = self.client else { return Ok(builder.with_no_client_auth()) };
        let key =
            PrivateKeyDer::from_pem_slice(&pem).map_err(|_| "the client key is not a PEM private key")?;
        builder
            .with_client_auth_cert(certificates(&pem), key)
            .map_err(|error| format!("the client certificate is unusable: {error}"))
    }
}

fn certificates(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).flatten().collect()
}

fn system_roots(environment: &Environment) -> Vec<CertificateDer<'static>> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    // The library lets either variable replace all the system's roots. In Go, that takes both.
    if environment.var_os("SSL_CERT_FILE").is_some() != environment.var_os("SSL_CERT_DIR").is_some() {
        for folder in SYSTEM_FOLDERS {
            roots.extend(rustls_native_certs::load_certs_from_paths(None, Some(Path::new(folder))).certs);
        }
    }
    roots
}
