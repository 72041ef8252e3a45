use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::header::{HeaderName, HeaderValue};
use serde::Deserialize;

use crate::{Device, DomainPolicy, Emulation, Error, Result};

const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);
const MAX_VIEWPORT_SIDE: u32 = 10_000;

/// One answer to every `confirm` and `prompt`, whoever caused it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dialogs {
    #[default]
    Accept,
    Dismiss,
}

/// An HTTP or SOCKS proxy.
#[derive(Clone, Default, Deserialize)]
#[non_exhaustive]
pub struct Proxy {
    /// Such as `http://proxy.example.com:3128`.
    pub server: String,
    pub username: Option<String>,
    pub password: Option<String>,
    /// Hosts that are reached directly, separated by commas.
    pub bypass: Option<String>,
}

impl Proxy {
    /// Credentials in the URL, as in `http://user:password@host:3128`, are taken out of it.
    pub fn new(server: &str) -> Self {
        let Some(mut url) = url::Url::parse(server).ok().filter(|url| !url.username().is_empty())
        else {
            return Self { server: server.to_owned(), ..Self::default() };
        };
        let decoded =
            |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (username, password) = (Some(decoded(url.username())), url.password().map(decoded));
        let _ = (url.set_username(""), url.set_password(None));
        let server = url.as_str().trim_end_matches('/').to_owned();
        Self { server, username, password, bypass: None }
    }
}

/// What the browser's events need to know of the session's secrets. It must answer at once.
pub trait Guard: Send + Sync {
    fn may_receive_credentials(&self, url: &str) -> bool;

    /// The text with a placeholder for each secret in it.
    fn hide(&self, text: &str) -> String;
}

#[derive(Clone, Default)]
pub struct Options {
    pub headed: bool,
    /// The page takes the size of its window, unless another is given.
    pub fits_window: bool,
    pub executable: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub cdp_url: Option<String>,
    pub profile: Option<PathBuf>,
    /// Where the copies of profiles are kept that webtiller did not make.
    pub profile_copies: PathBuf,
    pub viewport_width: Option<u32>,
    pub viewport_height: Option<u32>,
    pub user_agent: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Sent only where the guard allows.
    pub credential_headers: BTreeMap<String, String>,
    pub guard: Option<Arc<dyn Guard>>,
    pub proxy: Option<Proxy>,
    pub domains: DomainPolicy,
    pub downloads: PathBuf,
    /// Without one, each operation says which it accepts.
    pub dialogs: Option<Dialogs>,
    pub emulation: Emulation,
}

impl Options {
    pub fn validate(&self) -> Result<()> {
        let sides = [self.viewport_width, self.viewport_height];
        if sides.into_iter().flatten().any(|side| !(1..=MAX_VIEWPORT_SIDE).contains(&side)) {
            return Err(Error::invalid(format!(
                "give a viewport of 1 to {MAX_VIEWPORT_SIDE} pixels a side"
            )));
        }
        let headers = self.headers.iter().chain(&self.credential_headers);
        let headers = headers.map(|(name, value)| (name.as_str(), value));
        for (name, value) in
            headers.chain(self.user_agent.iter().map(|agent| ("User-Agent", agent)))
        {
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                return Err(Error::invalid(format!(
                    "the header {name:?} is not valid HTTP; remove line breaks, and spaces from its name"
                )));
            }
        }
        if let Some(Proxy { server, username, .. }) = &self.proxy {
            let (scheme, host) = server.split_once("://").unwrap_or(("http", server));
            let is_known =
                ["http", "https", "socks4", "socks5"].contains(&scheme.to_lowercase().as_str());
            if !is_known || url::Url::parse(&format!("http://{host}")).is_err() {
                return Err(Error::invalid(
                    "the proxy's address is not valid; write it as http://host:port, or with https, socks4 or socks5",
                ));
            }
            if scheme.to_lowercase().starts_with("socks") && username.is_some() {
                return Err(Error::invalid(
                    "Chromium cannot log in to a SOCKS proxy; use the proxy's HTTP port, or one without a password",
                ));
            }
        }
        let launches = self.profile.is_some() || self.proxy.is_some() || !self.arguments.is_empty();
        if self.cdp_url.is_some() && launches {
            return Err(Error::invalid(
                "a browser reached by cdp_url already has its profile, proxy and arguments; set them where it is launched",
            ));
        }
        self.emulation.validate(self.cdp_url.is_some())
    }

    /// An attached browser keeps its own window size unless one is asked for.
    pub(crate) fn viewport(&self) -> Option<(u32, u32)> {
        let (width, height) = (self.viewport_width, self.viewport_height);
        let device = self.emulation.device.map(Device::viewport);
        let usual = device.unwrap_or(DEFAULT_VIEWPORT);
        (self.cdp_url.is_none() && !self.fits_window
            || width.or(height).is_some()
            || device.is_some())
        .then(|| (width.unwrap_or(usual.0), height.unwrap_or(usual.1)))
    }

    /// Whether the browser is a person's own, in which only the session's own tabs are touched.
    pub(crate) fn is_a_guest(&self) -> bool {
        self.cdp_url.as_deref() == Some("auto")
    }

    /// Whether the session uses the browser's own profile, and so cannot share the browser.
    pub(crate) fn owns_profile(&self) -> bool {
        self.cdp_url.is_some() || self.profile.is_some()
    }
}
