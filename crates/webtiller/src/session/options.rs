//! A session's settings in JSON, as Python and the server are given them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Once;
use std::time::Duration;

use crate::{
    Dialogs, Error, ErrorKind, Persona, Proxy, Result, Secret, Session, SessionBuilder, Text, Vault,
};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct SessionOptions {
    headless: Option<bool>,
    viewport_width: Option<u32>,
    viewport_height: Option<u32>,
    executable_path: Option<PathBuf>,
    chrome_args: Option<Vec<String>>,
    cdp_url: Option<String>,
    user_data_dir: Option<PathBuf>,
    storage_state: Option<PathBuf>,
    cookie_file: Option<PathBuf>,
    user_agent: Option<String>,
    extra_http_headers: Option<BTreeMap<String, String>>,
    proxies: Option<Proxies>,
    allowed_domains: Option<Vec<String>>,
    prohibited_domains: Option<Vec<String>>,
    downloads_path: Option<PathBuf>,
    dialogs: Option<Dialogs>,
    timeout_ms: Option<u64>,
    sensitive_data: Option<SensitiveData>,
    vault: Option<String>,
    persona: Option<String>,
}

#[derive(Default, Deserialize)]
#[doc(hidden)]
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
enum Proxies {
    Configured(bool),
    Url(String),
    One(Proxy),
    List(Vec<Proxy>),
}

impl Proxies {
    fn chosen(self) -> Result<Option<Proxy>> {
        static WARNED: Once = Once::new();
        Ok(match self {
            Self::Configured(false) => None,
            Self::Configured(true) => {
                let configured =
                    std::env::var("WEBTILLER_PROXY").ok().filter(|url| !url.is_empty());
                if configured.is_none() {
                    WARNED.call_once(|| eprintln!("webtiller: proxies=True has no effect, because WEBTILLER_PROXY is not set"));
                }
                configured.as_deref().map(Proxy::new)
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
