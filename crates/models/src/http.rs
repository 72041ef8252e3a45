//! Posts JSON to a provider, on a kept-alive connection and with bounded retries.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use crate::failure::{Cause, Failed, Failure};
use crate::{Error, ErrorKind, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
const MAX_REPLY_BYTES: usize = 32 << 20;

/// A redirect could carry a key in a custom header to another host.
static CLIENT: LazyLock<reqwest::Result<reqwest::Client>> =
    LazyLock::new(|| builder().redirect(reqwest::redirect::Policy::none()).build());

pub fn builder() -> reqwest::ClientBuilder {
    install_tls();
    let agent = concat!("webtiller/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(agent).connect_timeout(CONNECT_TIMEOUT)
}

pub fn install_tls() {
    #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The innermost cause, such as "connection refused". The outer ones only repeat the URL.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

pub(crate) fn backoff(retries: u32) -> Duration {
    (FIRST_PAUSE * 2_u32.pow(retries.min(8))).min(LONGEST_PAUSE)
}

/// The end of a call, with all its requests.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Instant,
    length: Duration,
}

impl Deadline {
    pub fn after(length: Duration) -> Self {
        Self { at: Instant::now() + length, length }
    }
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    /// What errors call the provider.
    pub label: String,
    pub url: Url,
    pub headers: HeaderMap,
    /// For all attempts together.
    pub timeout: Duration,
    pub max_retries: u32,
    /// Where the key came from, and the key, which providers echo in errors.
    key: Option<(String, String)>,
}

impl Endpoint {
    pub fn new(label: &str, url: &str, timeout: Duration, max_retries: u32) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::invalid(format!(
                "the address of {label} is not a URL; write it as https://host/v1"
            ))
        })?;
        let label = label.to_owned();
        Ok(Self { label, url, headers: HeaderMap::new(), timeout, max_retries, key: None })
    }

    /// `header` is `authorization` for a bearer token.
    pub fn authorize(&mut self, header: &'static str, key: &str, source: &str) -> Result<()> {
        let text = if header == "authorization" { format!("Bearer {key}") } else { key.to_owned() };
        let mut value = HeaderValue::try_from(text).map_err(|_| {
            Error::new(
                ErrorKind::InvalidApiKey,
                format!("the key in {source} has a line break or control character; copy it again"),
            )
        })?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::from_static(header), value);
        self.key = Some((source.to_owned(), key.to_owned()));
        Ok(())
    }

    /// `read` makes the result of a reply with a success status, in which it may yet find a failure.
    pub async fn post<T>(
        &self,
        body: &Value,
        deadline: Deadline,
        read: impl Fn(Value) -> Result<T, Failure>,
    ) -> Result<T, Failed> {
        let failed = |failure: Failure| failure.into_error(&self.label, self.key.as_ref());
        // If waiting out a rate limit leaves too little time, the limit is the cause.
        let (mut retries, mut rate_limit) = (0, None);
        loop {
            let Ok(outcome) = timeout_at(deadline.at, self.send(body)).await else {
                let (label, seconds) = (&self.label, deadline.length.as_secs_f64());
                let message = format!(
                    "{label} gave no answer in {seconds} s; try again, or raise its timeout"
                );
                let silence = Error::new(ErrorKind::Timeout, message);
                return Err(rate_limit.map_or(silence.into(), failed));
            };
            let failure = match outcome.and_then(&read) {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            let pause = failure.retry_after.unwrap_or(backoff(retries));
            let is_too_late = pause >= deadline.at - Instant::now();
            if !failure.may_pass() || retries >= self.max_retries || is_too_late {
                return Err(failed(failure));
            }
            tracing::debug!("{} failed, and is asked again in {pause:?}", self.label);
            rate_limit = (failure.cause == Cause::RateLimit).then_some(failure);
            sleep(pause).await;
            retries += 1;
        }
    }

    async fn send(&self, body: &Value) -> Result<Value, Failure> {
        let unreachable = |error: &reqwest::Error| {
            let origin = self.url.origin().ascii_serialization();
            Failure::new(
                Cause::Outage,
                format!("{origin} cannot be reached: {}", root_cause(error)),
            )
        };
        let client = CLIENT.as_ref().map_err(unreachable)?;
        let request = client.post(self.url.clone()).headers(self.headers.clone());
        let mut response = request.json(body).send().await.map_err(|error| unreachable(&error))?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| unreachable(&error))? {
            bytes.extend(chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(Failure::unreadable("it is over 32 MiB"));
            }
        }
        let status = response.status();
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(json) if status.is_success() && json.is_object() => Ok(json),
            _ if status.is_success() => Err(Failure::unreadable("it is not a JSON object")),
            json => {
                let mut failure = Failure::from_reply(status.as_u16(), &json.unwrap_or_default());
                failure.retry_after = retry_after(response.headers()).or(failure.retry_after);
                let advice = response.headers().get("x-should-retry");
                failure.is_final = advice.is_some_and(|advice| advice == "false");
                Err(failure)
            }
        }
    }
}

pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |name, scale: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * scale).ok()
    };
    let date = || {
        let time = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(time.duration_since(SystemTime::now()).unwrap_or_default())
    };
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(date)
}
