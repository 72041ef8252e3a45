//! From a model's name and the environment to a provider, an address and a key.

use std::time::Duration;

use serde::Deserialize;

use super::providers::{COMPATIBLE, PROVIDERS, Provider};
use super::vertex::ServiceAccount;
use crate::http::Endpoint;
use crate::{Error, ErrorKind, Price, Result, variable};

const TIMEOUT_SECONDS: f64 = 120.0;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;
const RETRIES: u32 = 3;

/// What is left out comes from the environment, or is not sent.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChatSettings {
    /// `provider/model`. With `compatible/` it is any OpenAI-compatible server at `base_url`.
    pub model: String,
    pub api_key: Option<String>,
    pub base_url: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    /// In seconds, for a call with all its retries.
    pub timeout: Option<f64>,
    pub max_retries: Option<u32>,
    /// Whether the model takes images, where the bundled table is wrong.
    pub vision: Option<bool>,
    /// Outranks the bundled table.
    pub price: Option<Price>,
    /// For Azure's older, dated API.
    pub api_version: Option<String>,
    /// Added to every request, for a provider's own settings such as `reasoning_effort`.
    pub extra_body: Option<serde_json::Map<String, serde_json::Value>>,
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidSettings, message)
}

fn first_set(names: &'static [&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|name| Some((*name, variable(name)?)))
}

/// A model of the first provider whose key is set.
pub fn configured_model() -> Option<String> {
    let usable = |provider: &Provider| {
        first_set(provider.key_variables)
            .and(Some(format!("{}/{}", provider.prefix, provider.default_model?)))
    };
    PROVIDERS.iter().find_map(usable)
}

/// Whether a name starts with a provider whose key is set.
pub fn has_key_for(model: &str) -> bool {
    ChatSettings::new(model).provider().is_ok_and(|(provider, _)| {
        !provider.needs_key || first_set(provider.key_variables).is_some()
    })
}

impl ChatSettings {
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// The provider, and the model's id on its wire.
    pub(super) fn provider(&self) -> Result<(&'static Provider, String)> {
        let (prefix, id) = self.model.trim().split_once('/').unwrap_or_default();
        let mut all = PROVIDERS.iter().chain([&COMPATIBLE]);
        let Some(provider) = all
            .find(|provider| provider.prefix.eq_ignore_ascii_case(prefix))
            .filter(|_| !id.is_empty())
        else {
            let prefixes: Vec<_> = PROVIDERS.iter().map(|provider| provider.prefix).collect();
            return Err(invalid(format!(
                "{:?} is not a provider's model; write it as provider/model, with one of {}",
                self.model,
                prefixes.join(", ")
            )));
        };
        let alias = provider.aliases.iter().find(|(known, _)| known.eq_ignore_ascii_case(id));
        Ok((provider, alias.map_or(id, |(_, wire)| wire).to_owned()))
    }

    pub(super) fn endpoint(
        &self,
        provider: &Provider,
        id: &str,
    ) -> Result<(Endpoint, Option<ServiceAccount>)> {
        let seconds = self.timeout.unwrap_or(TIMEOUT_SECONDS);
        if !(0.001..=MAX_TIMEOUT_SECONDS).contains(&seconds) {
            return Err(invalid(
                "the timeout is out of range; give seconds, up to a day".to_owned(),
            ));
        }
        let fixed = [
            ("temperature", self.temperature.is_some() && !provider.takes_temperature),
            ("max_tokens", self.max_tokens.is_some() && provider.limit_field.is_empty()),
        ];
        if let Some((name, _)) = fixed.iter().find(|(_, refused)| *refused) {
            eprintln!("webtiller: {} takes no {name}, so it is not sent", provider.prefix);
        }
        let given =
            self.base_url.clone().or(first_set(provider.base_variables).map(|(_, url)| url));
        let key = self
            .api_key
            .clone()
            .filter(|key| !key.is_empty())
            .map(|key| ("api_key", key))
            .or(first_set(provider.key_variables));
        let account = if provider.prefix == "vertex_ai" && self.api_key.is_none() {
            ServiceAccount::from_environment()?
        } else {
            None
        };
        let url = self.url(provider, id, given.as_deref(), account.as_ref())?;
        let mut endpoint = Endpoint::new(
            &self.model,
            &url,
            Duration::from_secs_f64(seconds),
            self.max_retries.unwrap_or(RETRIES),
        )?;
        for (name, value) in provider.dialect.headers() {
            endpoint.headers.insert(*name, reqwest::header::HeaderValue::from_static(value));
        }
        // A server of one's own behind OPENAI_BASE_URL often has no key.
        let keyless = !provider.needs_key || (provider.prefix == "openai" && given.is_some());
        match key {
            _ if account.is_some() => {}
            Some((source, key)) => endpoint.authorize(provider.key_header, key.trim(), source)?,
            None if keyless => {}
            None => {
                let other = if provider.prefix == "vertex_ai" {
                    " or GOOGLE_APPLICATION_CREDENTIALS"
                } else {
                    ""
                };
                return Err(Error::new(
                    ErrorKind::MissingKey,
                    format!(
                        "{} has no key; set {}{other}",
                        self.model,
                        provider.key_variables.join(" or ")
                    ),
                ));
            }
        }
        Ok((endpoint, account))
    }

    fn url(
        &self,
        provider: &Provider,
        id: &str,
        given: Option<&str>,
        account: Option<&ServiceAccount>,
    ) -> Result<String> {
        let usual = account.map_or(provider.base.to_owned(), ServiceAccount::base);
        let mut base = given.unwrap_or(&usual).trim().trim_end_matches('/').to_owned();
        if base.is_empty() {
            let name = provider.base_variables.first().unwrap_or(&"base_url");
            return Err(Error::new(
                ErrorKind::MissingKey,
                format!("{} has no address; set {name}", self.model),
            ));
        }
        // OLLAMA_HOST has no scheme, and several SDKs' variables name only the origin.
        if !base.contains("://") {
            let port = if provider.prefix == "ollama" && !base.contains([':', '/']) {
                ":11434"
            } else {
                ""
            };
            base = format!("http://{base}{port}");
        }
        let path = provider.dialect.path(id);
        let is_origin = base.matches('/').count() == 2;
        Ok(match (provider.prefix, &self.api_version) {
            ("azure", Some(version)) if is_origin => {
                format!("{base}/openai/deployments/{id}{path}?api-version={version}")
            }
            ("azure", _) if is_origin => format!("{base}/openai/v1{path}"),
            (prefix, _) => {
                let version = provider.base.splitn(4, '/').nth(3).unwrap_or("v1");
                let base = if is_origin { format!("{base}/{version}") } else { base };
                let scope = account.map(ServiceAccount::scope).unwrap_or_default();
                format!(
                    "{base}{scope}{}{path}",
                    if prefix == "vertex_ai" { "/publishers/google" } else { "" }
                )
            }
        })
    }
}
