//! From `Session`'s keywords to the builder.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Once;
use std::time::Duration;

use serde::Deserialize;
use webtiller::{Dialogs, Error, ErrorKind, Proxy, Result, Session, SessionBuilder};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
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
    sensitive_data: Option<BTreeMap<String, String>>,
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

impl Options {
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
        for (name, value) in self.sensitive_data.into_iter().flatten() {
            builder = builder.secret(name, value);
        }
        builder.validate()?;
        Ok(builder)
    }
}
