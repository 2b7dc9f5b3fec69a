//! Wraps and unwraps keys with AWS KMS, through AWS's SDK.

mod login;
mod process;
mod profiles;
mod source;
mod transport;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_sdk_kms::primitives::Blob;

use self::login::{Login, Role};
use self::profiles::Profiles;
use self::transport::Transport;
use super::client::Client;
use super::read_pem;
use super::reply::MALFORMED;
use crate::base::environment::Environment;
use crate::base::http::{Tls, block_on};
use crate::base::parallel::OnceMap;
use crate::base::secret::SecretBytes;
use crate::process::Supervisor;
use crate::sops::keys::{Failure, KeySource, WrappedKey};
use crate::yaml::{decode_base64, encode_base64};

/// In the keys of these maps, an empty profile or role stands for a file that names none.
pub struct Aws {
    environment: Environment,
    supervisor: Supervisor,
    profiles: OnceLock<Result<Profiles, Failure>>,
    clients_by_profile: OnceMap<String, Result<Arc<Client>, Failure>>,
    configs_by_profile_and_region: OnceMap<[String; 2], Result<SdkConfig, Failure>>,
    credentials_by_profile_and_role: OnceMap<[String; 2], Result<Credentials, Failure>>,
}

impl KeySource for Aws {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        let ciphertext = decode_base64(key.enc()).ok_or("its `enc` is not base64")?;
        let (kms, transport) = self.connect(key)?;
        let request = kms.decrypt().key_id(key.field("arn")).set_encryption_context(context(key));
        let reply = transport.call(request.ciphertext_blob(Blob::new(ciphertext.expose())).send())?;
        Ok(reply.plaintext.ok_or(MALFORMED)?.into_inner().into())
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        let (kms, transport) = self.connect(key)?;
        let request = kms.encrypt().key_id(key.field("arn")).set_encryption_context(context(key));
        let reply = transport.call(request.plaintext(Blob::new(bytes.expose())).send())?;
        Ok(encode_base64(reply.ciphertext_blob.ok_or(MALFORMED)?.as_ref()).expose().to_owned())
    }
}

impl Aws {
    pub fn new(environment: &Environment, supervisor: &Supervisor) -> Self {
        let (profiles, clients_by_profile, configs_by_profile_and_region, credentials_by_profile_and_role) =
            Default::default();
        let (environment, supervisor) = (environment.clone(), supervisor.clone());
        Self {
            environment,
            supervisor,
            profiles,
            clients_by_profile,
            configs_by_profile_and_region,
            credentials_by_profile_and_role,
        }
    }

    fn connect(&self, key: &WrappedKey) -> Result<(aws_sdk_kms::Client, Transport), Failure> {
        let profile = key.field("aws_profile");
        let region = region(key.field("arn"))
            .ok_or("its ARN is not a KMS key's in a plain region name, such as eu-west-1")?;
        let login = self.login(profile, region)?;
        let credentials = self.credentials(&login, profile, key.field("role"))?;
        let transport = Transport::new(&login.client);
        let config = aws_sdk_kms::config::Builder::from(&login.config)
            .credentials_provider(credentials)
            .http_client(transport.clone());
        Ok((aws_sdk_kms::Client::from_conf(config.build()), transport))
    }

    /// As in sops, the key's region counts for every call, whatever a profile or variable says.
    fn login(&self, keys_profile: &str, region: &str) -> Result<Login<'_>, Failure> {
        let Self { environment, supervisor, .. } = self;
        let profiles =
            self.profiles.get_or_init(|| Profiles::read(environment)).as_ref().map_err(Clone::clone)?;
        let profile = profiles.select(keys_profile, environment)?;
        let client = self.clients_by_profile.get_or_init(keys_profile.to_owned(), || {
            let roots = match (
                read_pem(environment, "AWS_CA_BUNDLE")?,
                profile.and_then(|profile| profile.get("ca_bundle")),
            ) {
                (None, Some(path)) => Some(
                    std::fs::read(path)
                        .map_err(|error| format!("the profile's `ca_bundle` cannot be read: {error}"))?,
                ),
                (roots, _) => roots,
            };
            Ok(Arc::new(Client::with_tls(environment, Tls { roots, ..Tls::default() })))
        })?;
        let config = self.configs_by_profile_and_region.get_or_init(
            [keys_profile, region].map(str::to_owned),
            || {
                // `Client` retries and times out, in step with all other calls to the same service.
                let loader = aws_config::defaults(BehaviorVersion::latest())
                    .retry_config(RetryConfig::disabled())
                    .timeout_config(TimeoutConfig::disabled())
                    .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
                    .http_client(Transport::new(&client))
                    .no_credentials()
                    .region(Region::new(region.to_owned()))
                    .profile_files(profiles.files.clone())
                    .profile_name(profile.map_or("default", |profile| profile.name()));
                block_on(async { Ok(loader.load().await) })
            },
        )?;
        Ok(Login { environment, supervisor, profiles, profile, client, config })
    }

    fn credentials(&self, login: &Login<'_>, profile: &str, role: &str) -> Result<Credentials, Failure> {
        self.credentials_by_profile_and_role.get_or_init([profile, role].map(str::to_owned), || {
            match (profile, role) {
                ("", "") => login.by_default(),
                // The file's profile outranks every variable.
                (_, "") => login.by_profile(),
                (_, arn) => {
                    let role = Role { arn, session_name: Some(&session_name()), external_id: None };
                    login.assume(&role, self.credentials(login, profile, "")?)
                }
            }
        })
    }
}

fn context(key: &WrappedKey) -> Option<HashMap<String, String>> {
    if key.context.is_empty() { None } else { Some(key.context.clone().into_iter().collect()) }
}

/// Returns the ARN's region. The region becomes part of a host name, so only words and a number are accepted.
fn region(arn: &str) -> Option<&str> {
    let ["arn", _, "kms", region, _, _] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else { return None };
    let (words, number) = region.rsplit_once('-')?;
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    (words.contains('-') && words.split('-').all(is_word) && is_number).then_some(region)
}

/// Returns the session name that sops uses, because a role's trust policy may require that name.
fn session_name() -> String {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let allowed = host.chars().filter(|c| c.is_ascii_alphanumeric() || "=,.@-".contains(*c));
    "sops@".chars().chain(allowed).take(64).collect()
}
