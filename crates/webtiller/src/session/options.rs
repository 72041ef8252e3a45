//! A session's settings, as Python, the server and the command are given them.
//! `docs/reference/settings.md` is made from this.

use std::collections::BTreeMap;
use std::path::PathBuf;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::SessionBuilder;
use crate::{Device, Dialogs, Error, Geolocation, Proxy, Result, Secret, Text, settings};

#[derive(Clone, Default, Deserialize, JsonSchema, Setters)]
#[serde(deny_unknown_fields)]
#[setters(
    strip_option,
    into,
    generate = false,
    generate_delegates(ty = "SessionBuilder", field = "options")
)]
pub struct SessionOptions {
    /// On by default.
    #[setters(generate, into = false)]
    pub headless: Option<bool>,
    /// By default 1280. An attached browser keeps its own size unless one is given.
    #[setters(generate, into = false)]
    pub viewport_width: Option<u32>,
    /// By default 720.
    #[setters(generate, into = false)]
    pub viewport_height: Option<u32>,
    /// By default `WEBTILLER_BROWSER`, else the headless shell where installed, else Chromium,
    /// Chrome or Edge.
    #[setters(generate)]
    pub executable_path: Option<PathBuf>,
    /// Further arguments for the browser.
    pub chrome_args: Option<Vec<String>>,
    /// Attaches to a running browser, uses its tabs and leaves them open. `"auto"` finds your own
    /// Chrome, and works there in a tab of its own.
    #[setters(generate)]
    pub cdp_url: Option<String>,
    /// A profile that lasts. One browser at a time may use it. If webtiller did not make it, a copy is used.
    #[setters(generate)]
    pub user_data_dir: Option<PathBuf>,
    /// Cookies, local storage and IndexedDB to start with.
    #[setters(generate)]
    pub storage_state: Option<PathBuf>,
    /// The name of a login that `webtiller login` has kept, to start with.
    #[setters(generate)]
    pub login: Option<String>,
    /// `"phone"` or `"tablet"`: an Android device's screen, touch and user agent.
    #[setters(generate, into = false)]
    #[schemars(with = "Option<Value>")]
    pub device: Option<Device>,
    /// Such as `de-DE`.
    #[setters(generate)]
    pub locale: Option<String>,
    /// Such as `Europe/Berlin`.
    #[setters(generate)]
    pub timezone_id: Option<String>,
    /// `{"latitude", "longitude"}`, which every page may read.
    #[setters(generate, into = false)]
    #[schemars(with = "Option<Value>")]
    pub geolocation: Option<Geolocation>,
    /// Records the session in this `.gif` file, with secrets covered.
    #[setters(generate)]
    pub video_path: Option<PathBuf>,
    /// Read at the start if it exists, and written at the stop.
    #[setters(generate)]
    pub cookie_file: Option<PathBuf>,
    /// Sent to every site.
    #[setters(generate)]
    pub user_agent: Option<String>,
    /// Sent with every request. One that holds a credential goes only to sites that you name.
    pub extra_http_headers: Option<BTreeMap<String, String>>,
    /// A URL, or `{"server", "username", "password", "bypass"}`. `True` takes `WEBTILLER_PROXY`, which must be set.
    #[schemars(with = "Option<Value>")]
    pub proxies: Option<Proxies>,
    /// Patterns of the only sites that may be opened.
    pub allowed_domains: Option<Vec<String>>,
    /// Patterns of sites that may not be opened.
    pub prohibited_domains: Option<Vec<String>>,
    /// By default `WEBTILLER_HOME/downloads`. No file is overwritten.
    #[setters(generate)]
    pub downloads_path: Option<PathBuf>,
    /// `"accept"` or `"dismiss"` answers every dialog so, in place of the [usual rules](../actions.md#dialogs).
    #[setters(generate, into = false)]
    #[schemars(with = "Option<Value>")]
    pub dialogs: Option<Dialogs>,
    /// One limit in place of 10 s to navigate, 15 s for an element and 45 s for a script.
    pub timeout_ms: Option<u64>,
    /// Secrets for `{{name}}` in typed text, masked in all that the session returns.
    #[schemars(with = "Option<Value>")]
    pub sensitive_data: Option<SensitiveData>,
    /// Fills `{{vault.password}}` and its like.
    pub vault: Option<String>,
    /// Whose messages are read. Its vault serves unless another is given.
    pub persona: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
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
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "text, or a dict of a site's secrets")]
enum Sensitive {
    Everywhere(Text),
    ForSite(BTreeMap<String, Text>),
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "True, a proxy's URL, or a dict with `server`")]
pub enum Proxies {
    Configured(bool),
    Url(String),
    One(Proxy),
    List(Vec<Proxy>),
}

impl Proxies {
    pub fn configured() -> Option<String> {
        settings::plain_variable("WEBTILLER_PROXY")
    }

    pub fn chosen(self) -> Result<Option<Proxy>> {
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
                return Err(Error::invalid("a session has one proxy; open a session for each"));
            }
        })
    }
}
