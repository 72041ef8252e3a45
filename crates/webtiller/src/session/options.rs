//! A session's settings, as Python, the server and the command are given them.
//! `docs/reference/settings.md` is made from this.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::{
    Dialogs, Error, ErrorKind, Persona, Proxy, Result, Secret, Session, SessionBuilder, Text, Vault,
};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SessionOptions {
    /// On by default.
    pub headless: Option<bool>,
    /// By default 1280. An attached browser keeps its own size unless one is given.
    pub viewport_width: Option<u32>,
    /// By default 720.
    pub viewport_height: Option<u32>,
    /// By default `WEBTILLER_BROWSER`, else the headless shell where installed, else Chromium,
    /// Chrome or Edge. Its sandbox is off for root.
    pub executable_path: Option<PathBuf>,
    /// Further arguments for the browser.
    pub chrome_args: Option<Vec<String>>,
    /// Attaches to a running browser, uses its tabs and leaves them open.
    pub cdp_url: Option<String>,
    /// A profile that lasts. One browser at a time may use it.
    pub user_data_dir: Option<PathBuf>,
    /// Cookies and local storage to start with.
    pub storage_state: Option<PathBuf>,
    /// Read at the start if it exists, and written at the stop.
    pub cookie_file: Option<PathBuf>,
    /// Sent to every site.
    pub user_agent: Option<String>,
    /// Sent with every request, to every site.
    pub extra_http_headers: Option<BTreeMap<String, String>>,
    /// A URL, or `{"server", "username", "password", "bypass"}`. `True` takes `WEBTILLER_PROXY`, which must be set.
    pub proxies: Option<Proxies>,
    /// Patterns of the only sites that may be opened.
    pub allowed_domains: Option<Vec<String>>,
    /// Patterns of sites that may not be opened.
    pub prohibited_domains: Option<Vec<String>>,
    /// By default `WEBTILLER_HOME/downloads`. No file is overwritten.
    pub downloads_path: Option<PathBuf>,
    /// `"accept"`, the default, or `"dismiss"`. Leaving a page is always accepted.
    pub dialogs: Option<Dialogs>,
    /// One limit in place of 10 s to navigate, 15 s for an element and 45 s for a script.
    pub timeout_ms: Option<u64>,
    /// Secrets for `{{name}}` in typed text, masked in all that the session returns.
    pub sensitive_data: Option<SensitiveData>,
    /// Fills `{{vault.password}}` and its like.
    pub vault: Option<String>,
    /// Whose messages are read. Its vault serves unless another is given.
    pub persona: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct SensitiveData(BTreeMap<String, Sensitive>);

impl SensitiveData {
    pub fn secrets(self) -> Vec<Secret> {
        let of_key = |(key, sensitive)| match sensitive {
            Sensitive::Everywhere(value) => vec![Secret::new(key, value.as_str())],
            Sensitive::ForSite(secrets) => {
                let bound = |(name, value): (String, Text)| {
                    Secret::new(name, value.as_str()).only_for(&key)
                };
                secrets.into_iter().map(bound).collect()
            }
        };
        self.0.into_iter().flat_map(of_key).collect()
    }
}

/// The custom message matters: the usual one would quote the value.
#[derive(Deserialize)]
#[serde(untagged, expecting = "text, or a dict of a site's secrets")]
enum Sensitive {
    Everywhere(Text),
    ForSite(BTreeMap<String, Text>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "True, a proxy's URL, or a dict with `server`")]
pub enum Proxies {
    Configured(bool),
    Url(String),
    One(Proxy),
    List(Vec<Proxy>),
}

impl Proxies {
    pub fn configured() -> Option<String> {
        std::env::var("WEBTILLER_PROXY").ok().filter(|url| !url.is_empty())
    }

    fn chosen(self) -> Result<Option<Proxy>> {
        Ok(match self {
            Self::Configured(false) => None,
            Self::Configured(true) => {
                let missing = || {
                    Error::invalid(
                        "proxies=True needs a proxy; set WEBTILLER_PROXY to its URL, or leave proxies out",
                    )
                };
                Some(Proxy::new(&Self::configured().ok_or_else(missing)?))
            }
            Self::Url(country) if country.len() == 2 => {
                return Err(Error::invalid(
                    "webtiller has no proxies by country; give your own proxy's URL",
                ));
            }
            Self::Url(url) => Some(Proxy::new(&url)),
            Self::One(proxy) => Some(proxy),
            Self::List(mut list) if list.len() <= 1 => list.pop(),
            Self::List(_) => {
                return Err(Error::new(
                    ErrorKind::InvalidArgument,
                    "a session has one proxy; open a session for each",
                ));
            }
        })
    }
}

impl SessionOptions {
    pub fn builder(self) -> Result<SessionBuilder> {
        let mut builder = Session::builder();
        macro_rules! pass_on {
            ($($name:ident),*) => { $(builder = self.$name.into_iter().fold(builder, SessionBuilder::$name);)* };
        }
        pass_on!(
            headless,
            viewport_width,
            viewport_height,
            executable_path,
            chrome_args,
            cdp_url,
            user_data_dir
        );
        pass_on!(
            storage_state,
            cookie_file,
            user_agent,
            allowed_domains,
            prohibited_domains,
            downloads_path,
            dialogs
        );
        builder = self
            .timeout_ms
            .map(Duration::from_millis)
            .into_iter()
            .fold(builder, SessionBuilder::timeout);
        builder = self
            .proxies
            .map(Proxies::chosen)
            .transpose()?
            .flatten()
            .into_iter()
            .fold(builder, SessionBuilder::proxy);
        for (name, value) in self.extra_http_headers.into_iter().flatten() {
            builder = builder.extra_http_header(name, value);
        }
        builder = builder.secrets(self.sensitive_data.unwrap_or_default().secrets());
        builder = self
            .vault
            .as_deref()
            .map(Vault::open)
            .transpose()?
            .into_iter()
            .fold(builder, SessionBuilder::vault);
        builder = self
            .persona
            .as_deref()
            .map(Persona::open)
            .transpose()?
            .into_iter()
            .fold(builder, SessionBuilder::persona);
        builder.validate()?;
        Ok(builder)
    }
}
