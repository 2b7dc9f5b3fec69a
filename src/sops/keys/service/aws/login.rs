//! Chooses the one source of AWS credentials that sops would use, and has the SDK fetch from it.
//!
//! The SDK's own chain has another order, and goes on to the next source after some failures. Either would make unsops
//! act as someone else than sops does. Here the first source that is configured is final.

use std::sync::Arc;

use aws_config::SdkConfig;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::profile::{Profile, ProfileFileCredentialsProvider};
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;

use super::process;
use super::profiles::Profiles;
use super::source::{Source, keys};
use super::transport::Transport;
use crate::base::environment::Environment;
use crate::process::Supervisor;
use crate::sops::keys::Failure;
use crate::sops::keys::service::client::Client;
use crate::sops::keys::service::reply::MALFORMED;

pub struct Login<'a> {
    pub environment: &'a Environment,
    pub supervisor: &'a Supervisor,
    pub profiles: &'a Profiles,
    /// The profile that is in force.
    pub profile: Option<&'a Profile>,
    pub client: Arc<Client>,
    pub config: SdkConfig,
}

pub struct Role<'a> {
    pub arn: &'a str,
    pub session_name: Option<&'a str>,
    pub external_id: Option<&'a str>,
}

impl Login<'_> {
    pub fn by_default(&self) -> Result<Credentials, Failure> {
        let variable = |name| self.environment.var(name);
        match (self.keys_in_variables(), variable("AWS_WEB_IDENTITY_TOKEN_FILE")) {
            (Some(keys), _) => Ok(keys),
            (None, Some(token_file)) => {
                let arn = variable("AWS_ROLE_ARN")
                    .ok_or("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not")?;
                self.assume_with_token(
                    &Role { arn, session_name: variable("AWS_ROLE_SESSION_NAME"), external_id: None },
                    token_file,
                )
            }
            (None, None) => self.by_profile(),
        }
    }

    pub fn by_profile(&self) -> Result<Credentials, Failure> {
        self.profile.map_or_else(|| self.by_machine(), |profile| self.follow(profile, &[]))
    }

    /// `referrers` names the profiles that led to this one by their `source_profile`, directly or not.
    fn follow(&self, profile: &Profile, referrers: &[&str]) -> Result<Credentials, Failure> {
        let in_profile = |failure: Failure| format!("in the AWS profile `{}`, {failure}", profile.name());
        let role = profile.get("role_arn").map(|arn| Role {
            arn,
            session_name: profile.get("role_session_name"),
            external_id: profile.get("external_id"),
        });
        // A fault of another profile or of the machine names its own place, and is passed on as it is.
        let base = match Source::of(profile, referrers).map_err(in_profile)? {
            // The role was assumed at the first visit to this profile.
            Source::Keys(keys) if referrers.contains(&profile.name()) => return Ok(keys),
            Source::Keys(keys) => keys,
            Source::Profile(name) => {
                self.follow(self.profiles.get(name)?, &[referrers, &[profile.name()]].concat())?
            }
            Source::Named(name) => self.by_named_source(name).map_err(in_profile)?,
            Source::WebIdentity(token_file) => {
                let role = role.ok_or_else(|| in_profile("there is no `role_arn`".to_owned()))?;
                return self.assume_with_token(&role, token_file).map_err(in_profile);
            }
            Source::BrowserLogin => self.by_browser_login(profile).map_err(in_profile)?,
            Source::Process(command) => process::credentials(command, self.supervisor).map_err(in_profile)?,
            Source::Machine => self.by_machine()?,
        };
        let Some(role) = role else { return Ok(base) };
        if profile.get("mfa_serial").is_some() {
            return Err(in_profile("`mfa_serial` needs a code, which nobody can be asked for".to_owned()));
        }
        self.assume(&role, base).map_err(in_profile)
    }

    fn keys_in_variables(&self) -> Option<Credentials> {
        keys(|name| self.environment.var(name))
    }

    fn by_named_source(&self, source: &str) -> Result<Credentials, Failure> {
        match source {
            "Environment" => self
                .keys_in_variables()
                .ok_or_else(|| "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set".to_owned()),
            "EcsContainer" => self.by_container(),
            "Ec2InstanceMetadata" => self.by_instance(),
            _ => {
                Err("`credential_source` must be Environment, EcsContainer or Ec2InstanceMetadata".to_owned())
            }
        }
    }

    fn by_machine(&self) -> Result<Credentials, Failure> {
        let container = ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];
        if container.iter().any(|name| self.environment.var(name).is_some()) {
            return self.by_container();
        }
        self.by_instance().map_err(|failure| {
            format!("no AWS credentials were found; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or run `aws sso login`; {failure}")
        })
    }

    fn by_container(&self) -> Result<Credentials, Failure> {
        self.fetch("the container's role", |config| {
            EcsCredentialsProvider::builder().configure(config).build()
        })
    }

    fn by_instance(&self) -> Result<Credentials, Failure> {
        self.fetch("the instance's role", |config| {
            ImdsCredentialsProvider::builder().configure(config).build()
        })
    }

    fn by_browser_login(&self, profile: &Profile) -> Result<Credentials, Failure> {
        let builder = ProfileFileCredentialsProvider::builder()
            .profile_files(self.profiles.files.clone())
            .profile_name(profile.name());
        let command = if profile.get("login_session").is_some() { "aws login" } else { "aws sso login" };
        self.fetch(&format!("the session of `{command}`"), |config| builder.configure(config).build())
    }

    fn fetch<P: ProvideCredentials>(
        &self,
        source: &str,
        provider: impl FnOnce(&ProviderConfig) -> P,
    ) -> Result<Credentials, Failure> {
        let transport = Transport::new(&self.client);
        let config = ProviderConfig::without_region()
            .with_region(self.config.region().cloned())
            .with_http_client(transport.clone());
        let config =
            config.with_use_fips(self.config.use_fips()).with_use_dual_stack(self.config.use_dual_stack());
        let provider = provider(&config.with_retry_config(aws_config::retry::RetryConfig::disabled()));
        transport
            .call(provider.provide_credentials())
            .map_err(|failure| format!("{source} gave no credentials: {failure}"))
    }

    pub fn assume(&self, role: &Role<'_>, base: Credentials) -> Result<Credentials, Failure> {
        let transport = Transport::new(&self.client);
        let config = aws_sdk_sts::config::Builder::from(&self.config)
            .credentials_provider(base)
            .http_client(transport.clone());
        let request = aws_sdk_sts::Client::from_conf(config.build())
            .assume_role()
            .set_external_id(role.external_id.map(str::to_owned));
        let reply = transport
            .call(request.role_arn(role.arn).role_session_name(role.session_name.unwrap_or("unsops")).send());
        role.credentials(reply.map(|reply| reply.credentials))
    }

    fn assume_with_token(&self, role: &Role<'_>, token_file: &str) -> Result<Credentials, Failure> {
        let token = std::fs::read_to_string(token_file)
            .map_err(|error| format!("the web identity token cannot be read: {error}"))?;
        let transport = Transport::new(&self.client);
        let config = aws_sdk_sts::config::Builder::from(&self.config).http_client(transport.clone());
        let request = aws_sdk_sts::Client::from_conf(config.build())
            .assume_role_with_web_identity()
            .web_identity_token(token);
        let reply = transport
            .call(request.role_arn(role.arn).role_session_name(role.session_name.unwrap_or("unsops")).send());
        role.credentials(reply.map(|reply| reply.credentials))
    }
}

impl Role<'_> {
    fn credentials(
        &self,
        reply: Result<Option<aws_sdk_sts::types::Credentials>, Failure>,
    ) -> Result<Credentials, Failure> {
        let credentials = reply.and_then(|credentials| credentials.ok_or_else(|| MALFORMED.to_owned()));
        let credentials = credentials
            .map_err(|failure| format!("the role {:.200} cannot be assumed: {failure}", self.arn))?;
        Ok(Credentials::new(
            credentials.access_key_id,
            credentials.secret_access_key,
            Some(credentials.session_token),
            None,
            "STS",
        ))
    }
}
