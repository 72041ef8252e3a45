//! From a model's name and the environment to a provider, an address and a key.

use std::time::Duration;

use serde::Deserialize;
use webtiller_core::in_range;

use super::dialect::Dialect;
use super::providers::{COMPATIBLE, PROVIDERS, Provider};
use super::sampling::{ReasoningEffort, Sampling};
use super::vertex::ServiceAccount;
use crate::http::Endpoint;
use crate::{Error, Price, Result, missing_key, variable};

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
    pub top_p: Option<f64>,
    pub seed: Option<i64>,
    pub reasoning_effort: Option<ReasoningEffort>,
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
    /// On Azure, if the deployment is not named after the model.
    pub deployment: Option<String>,
    /// Merged into every request, for a provider's own settings such as `service_tier`.
    pub extra_body: Option<serde_json::Map<String, serde_json::Value>>,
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
        let named = all.find(|provider| provider.prefix.eq_ignore_ascii_case(prefix));
        let Some(provider) = named.filter(|_| !id.is_empty()) else {
            let prefixes: Vec<_> = PROVIDERS.iter().map(|provider| provider.prefix).collect();
            return Err(Error::invalid(format!(
                "{:?} is not a provider's model; write it as provider/model, with one of {}",
                self.model,
                prefixes.join(", ")
            )));
        };
        let alias = provider.aliases.iter().find(|(known, _)| known.eq_ignore_ascii_case(id));
        Ok((provider, alias.map_or(id, |(_, wire)| wire).to_owned()))
    }

    pub(super) fn sampling(&self) -> Result<Sampling> {
        let Self { temperature, top_p, seed, reasoning_effort: effort, .. } = *self;
        in_range("top_p", top_p.unwrap_or_default(), 0.0, 1.0)?;
        Ok(Sampling { temperature, top_p, seed, effort })
    }

    pub(super) fn endpoint(
        &self,
        provider: &Provider,
        id: &str,
    ) -> Result<(Endpoint, Option<ServiceAccount>)> {
        let seconds = self.timeout.unwrap_or(TIMEOUT_SECONDS);
        if !(0.001..=MAX_TIMEOUT_SECONDS).contains(&seconds) {
            return Err(Error::invalid("the timeout is out of range; give seconds, up to a day"));
        }
        if self.max_tokens.is_some() && provider.limit_field.is_empty() {
            tracing::warn!("{} takes no max_tokens, so it is not sent", provider.prefix);
        }
        if self.deployment.is_some() && provider.prefix != "azure" {
            return Err(Error::invalid("only Azure has a deployment; leave it out"));
        }
        let given =
            self.base_url.clone().or(first_set(provider.base_variables).map(|(_, url)| url));
        let own_key = self.api_key.clone().filter(|key| !key.is_empty());
        let key = own_key.map(|key| ("api_key", key)).or(first_set(provider.key_variables));
        let is_vertex = provider.prefix == "vertex_ai";
        let account = if is_vertex && self.api_key.is_none() {
            ServiceAccount::from_environment()?
        } else {
            None
        };
        let url = self.url(provider, id, given.as_deref(), account.as_ref())?;
        let (timeout, retries) =
            (Duration::from_secs_f64(seconds), self.max_retries.unwrap_or(RETRIES));
        let mut endpoint = Endpoint::new(&self.model, &url, timeout, retries)?;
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
                let names = provider.key_variables.join(" or ");
                let other = if is_vertex { " or GOOGLE_APPLICATION_CREDENTIALS" } else { "" };
                return Err(missing_key(format!("{} has no key; set {names}{other}", self.model)));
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
        let path_at = provider.base.match_indices('/').nth(2).map_or(0, |(at, _)| at);
        let (origin, usual_path) = provider.base.split_at(path_at);
        let usual = account.map_or(origin.to_owned(), ServiceAccount::origin);
        let mut base = given.unwrap_or(&usual).trim().trim_end_matches('/').to_owned();
        if base.is_empty() {
            let name = provider.base_variables.first().unwrap_or(&"base_url");
            return Err(missing_key(format!("{} has no address; set {name}", self.model)));
        }
        // OLLAMA_HOST has no scheme, and several SDKs' variables name only the origin.
        if !base.contains("://") {
            let lacks_port = provider.prefix == "ollama" && !base.contains([':', '/']);
            base = format!("http://{base}{}", if lacks_port { ":11434" } else { "" });
        }
        let path = provider.dialect.path(id);
        let is_origin = base.matches('/').count() == 2;
        Ok(match (provider.prefix, &self.api_version) {
            ("azure", Some(version)) if is_origin => {
                let name = self.deployment.as_deref().unwrap_or(id);
                format!("{base}/openai/deployments/{name}{path}?api-version={version}")
            }
            ("azure", _) if is_origin => format!("{base}/openai/v1{path}"),
            (prefix, _) => {
                if is_origin || (provider.adds_version && !ends_in_version(&base)) {
                    base += &match provider.dialect {
                        Dialect::Gemini => format!("/{}", google_version(provider, id)),
                        _ if usual_path.is_empty() => "/v1".to_owned(),
                        _ => usual_path.to_owned(),
                    };
                }
                let scope = account.map(ServiceAccount::scope).unwrap_or_default();
                let publisher = if prefix == "vertex_ai" { "/publishers/google" } else { "" };
                format!("{base}{scope}{publisher}{path}")
            }
        })
    }
}

/// As with `/v1` or `/v1beta`.
fn ends_in_version(url: &str) -> bool {
    let last = url.rsplit('/').next().unwrap_or_default();
    matches!(last.as_bytes(), [b'v', b'0'..=b'9', ..])
}

fn google_version(provider: &Provider, id: &str) -> String {
    let is_vertex = provider.prefix == "vertex_ai";
    let beta = if is_vertex { "v1beta1" } else { "v1beta" };
    match variable("GOOGLE_GENAI_API_VERSION") {
        Some(version) if version != "beta" => version,
        // The names that end in `-latest` are only in the beta.
        None if !is_vertex && !id.ends_with("-latest") => "v1".to_owned(),
        _ => beta.to_owned(),
    }
}
