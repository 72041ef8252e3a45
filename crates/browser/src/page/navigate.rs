//! Addresses, history and tabs.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Host, Url};

use super::settle::Watch;
use super::{Page, answers};
use crate::context::TabState;
use crate::protocol::{Channel, Text};
use crate::{Error, ErrorKind, Result};

/// Replacing a tab loses its history, so a page that is only slow gets this long.
const STUCK_AFTER: Duration = Duration::from_secs(3);
/// Chromium refuses longer ones.
const MAX_URL_BYTES: usize = 2 << 20;
const OPAQUE_SCHEMES: [&str; 5] = ["about", "data", "blob", "view-source", "javascript"];

/// How far a page must have loaded before `goto` returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WaitUntil {
    Commit,
    DomContentLoaded,
    Load,
    NetworkIdle,
}

/// Reads an address as a person types it: without a scheme it is `https`, or `http` on loopback.
pub fn parse_url(text: &str) -> Result<String> {
    let text = text.trim();
    let invalid = |cause: &str| {
        let start: String = text.chars().take(80).collect();
        Error::new(
            ErrorKind::InvalidUrl,
            format!(
                "{start:?} is not a web address ({cause}); write it as https://example.com/page"
            ),
        )
    };
    let (scheme, rest) = text.split_once(':').unwrap_or_default();
    let is_scheme = !scheme.is_empty()
        && scheme.chars().all(|each| each.is_ascii_alphanumeric() || each == '-');
    let explicit = is_scheme
        && (rest.starts_with('/') || OPAQUE_SCHEMES.contains(&scheme.to_lowercase().as_str()));
    if text.len() > MAX_URL_BYTES {
        return Err(invalid("it is over 2 MiB"));
    }
    if !explicit && text.starts_with(['/', '.', '~']) {
        return Err(invalid("a file needs file:// before its full path"));
    }
    let mut url = Url::parse(&if explicit { text.to_owned() } else { format!("https://{text}") })
        .map_err(|error| invalid(&error.to_string()))?;
    if !explicit && is_loopback(&url) {
        let _ = url.set_scheme("http");
    }
    if url.scheme() == "javascript" {
        return Err(invalid("scripts are for evaluate_js"));
    }
    Ok(url.into())
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub(crate) fn load_failure(url: &str, code: &str) -> Error {
    let code = code.trim_start_matches("net::");
    let cause = match code {
        "ERR_NAME_NOT_RESOLVED" => "its host name is unknown; check the spelling and the network",
        "ERR_CONNECTION_REFUSED" => {
            "nothing listens there; check the port, and that the server runs"
        }
        "ERR_FILE_NOT_FOUND" => "there is no such file; check the path",
        "ERR_UNSAFE_PORT" => "browsers refuse that port; serve the site on another",
        "ERR_HTTP_RESPONSE_CODE_FAILURE" => {
            "the server answered with an error and no page; check the address"
        }
        "ERR_SOCKS_CONNECTION_FAILED" => {
            "its host is unknown, nothing listens there, or it is private and not allowed; check the address"
        }
        "ERR_ABORTED" => "the server sent no page; check the address",
        _ if code.contains("CERT") || code.contains("SSL") => {
            "its TLS set-up is not trusted; check the certificate, or use http://"
        }
        _ if code.contains("PROXY") || code.contains("TUNNEL") => {
            "the proxy does not let it through; check the proxy settings"
        }
        _ => "the request failed; check the address and the network",
    };
    Error::new(ErrorKind::PageLoading, format!("{url:.200} did not load ({code}): {cause}"))
}

impl Page<'_> {
    /// Returns the HTTP status, if there was one.
    pub async fn goto(&self, address: &str, wait_until: Option<WaitUntil>) -> Result<Option<u64>> {
        let url = parse_url(address)?;
        self.tabs().options.domains.check(&url)?;
        let tab = self.working_tab().await?;
        let watch = self.begin();
        let documents = self.with_tab(|tab| tab.documents_of(&tab.id))?;
        let reply = self.steer(&tab, "Page.navigate", json!({"url": url})).await?;
        if let Some(code) = reply["errorText"].as_str().filter(|_| reply["isDownload"] != true) {
            // The browser is still putting up its error page, and would refuse the next command.
            let known = self.settle(watch).await.err();
            return Err(known.unwrap_or_else(|| load_failure(&url, code)));
        }
        if reply["isDownload"] == true {
            self.update(|state| state.activity.download_likely = true);
        } else if reply.get("loaderId").is_some() {
            self.until_tab(|tab| tab.documents_of(&tab.id) > documents).await?;
            if let Some(stage) = wait_until {
                self.reach(&tab, stage).await?;
                return Ok(self.http_status());
            }
        }
        self.settle(watch).await?;
        Ok(self.http_status())
    }

    /// A tab refuses these commands for the moment in which one document replaces another.
    async fn steer(&self, tab: &Channel, method: &'static str, params: Value) -> Result<Value> {
        self.retry(|_| async {
            tab.call(method, params.clone()).await.map_err(super::retryable_if_gone)
        })
        .await
    }

    async fn reach(&self, tab: &Channel, stage: WaitUntil) -> Result<()> {
        let event = match stage {
            WaitUntil::Commit => return Ok(()),
            WaitUntil::DomContentLoaded => "DOMContentLoaded",
            WaitUntil::Load => "load",
            WaitUntil::NetworkIdle => "networkIdle",
        };
        // Enabling these repeats the ones that have already happened.
        tab.tell("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        self.until_tab(|tab| tab.stages.contains(event)).await?;
        self.channel().map(drop)
    }

    /// Also ends if the current tab closes or crashes.
    async fn until_tab(&self, is_ready: impl Fn(&TabState) -> bool) -> Result<()> {
        let has_ended = |tab: &TabState| tab.crashed || is_ready(tab);
        self.tabs().until(|state| state.current_tab().is_none_or(has_ended)).await
    }

    /// The current tab, replaced by a new one if it has crashed or its script cannot be stopped.
    async fn working_tab(&self) -> Result<Channel> {
        if let Ok(tab) = self.channel() {
            if self.is_navigating() {
                self.steer(&tab, "Page.stopLoading", json!({})).await?;
            }
            if answers(&tab, STUCK_AFTER.min(self.limit / 3)).await {
                return Ok(tab);
            }
            // Stopping the script is not enough to keep the tab: it may come back on a timer.
            tab.tell("Runtime.terminateExecution", json!({}));
        }
        let broken = self.state().current.clone();
        self.tabs().open_tab().await?;
        // The new tab takes its place in the list. A stuck one is slow to close, so that is not awaited.
        self.update(|state| {
            let index = state.tabs.iter().position(|tab| tab.id == broken);
            index.map(|index| state.tabs.swap_remove(index).id)
        });
        self.tabs().root.tell("Target.closeTarget", json!({"targetId": broken}));
        self.channel()
    }

    pub async fn reload(&self) -> Result<()> {
        let url = self.url();
        let before = self.state().current.clone();
        let tab = self.working_tab().await?;
        if self.state().current != before {
            return self.goto(&url, None).await.map(drop);
        }
        let watch = self.begin_navigation();
        self.steer(&tab, "Page.reload", json!({})).await?;
        self.arrive(watch).await
    }

    /// Goes back for a negative `steps`, and forward for a positive one.
    pub async fn traverse_history(&self, steps: isize) -> Result<()> {
        let tab = self.channel()?;
        let history = self.steer(&tab, "Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"]
            .as_u64()
            .and_then(|index| (index as usize).checked_add_signed(steps));
        let Some(entry) = index.and_then(|index| history["entries"].get(index)) else {
            let side = if steps < 0 { "earlier" } else { "later" };
            return Err(Error::failed(format!("this tab has no {side} page; use goto")));
        };
        self.tabs().options.domains.check(entry.text("url"))?;
        let watch = self.begin_navigation();
        self.steer(&tab, "Page.navigateToHistoryEntry", json!({"entryId": entry["id"]})).await?;
        self.arrive(watch).await
    }

    fn begin_navigation(&self) -> Watch {
        let watch = self.begin();
        self.update(|state| state.activity.navigating.insert(state.current.clone()));
        watch
    }

    async fn arrive(&self, watch: Watch) -> Result<()> {
        // A step in a frame's history never touches the top document.
        let started = self.tabs().until(|state| {
            !state.activity.navigating.contains(&state.current)
                || state.current_tab().is_none_or(|tab| tab.navigating)
        });
        if tokio::time::timeout(Duration::from_millis(500), started).await.is_err() {
            self.update(|state| state.activity.navigating.remove(&state.current));
        }
        self.tabs().until(|state| !state.activity.navigating.contains(&state.current)).await?;
        self.settle(watch).await
    }

    pub async fn goto_new_tab(&self, address: &str) -> Result<Option<u64>> {
        self.tabs().options.domains.check(&parse_url(address)?)?;
        let opener = self.state().current.clone();
        self.tabs().open_tab().await?;
        self.update(|state| state.current_tab_mut().map(|tab| tab.opener = Some(opener)));
        self.goto(address, None).await
    }

    /// A negative index counts from the last tab.
    pub async fn switch_tab(&self, index: i64) -> Result<()> {
        let count = self.state().tabs.len();
        let position = usize::try_from(if index < 0 { index + count as i64 } else { index }).ok();
        let found = self.update(|state| {
            let tab = state.tabs.get(position?)?;
            state.current = tab.id.clone();
            Some(tab.channel.clone())
        });
        let tab = found.ok_or_else(|| {
            Error::failed(format!("there is no such tab; give an index below {count}"))
        })?;
        tab.call("Page.bringToFront", json!({})).await.map(drop)
    }

    /// Closing the last tab leaves an empty one.
    pub async fn close_tab(&self) -> Result<()> {
        let (closing, count) = (self.state().current.clone(), self.state().tabs.len());
        if count <= 1 {
            self.tabs().open_tab().await?;
        }
        if count > 0 {
            self.close(&closing).await?;
        }
        Ok(())
    }

    pub(super) async fn close(&self, tab: &str) -> Result<()> {
        self.tabs().root.call("Target.closeTarget", json!({"targetId": tab})).await?;
        self.tabs().until(|state| state.tab(tab).is_none()).await
    }
}

#[cfg(test)]
mod tests {
    use super::parse_url;

    #[test]
    fn an_address_gets_the_scheme_that_a_person_means() {
        for (typed, url) in [
            (" example.com/a?b=http://c ", "https://example.com/a?b=http://c"),
            ("example.com:8443", "https://example.com:8443/"),
            ("localhost:3000", "http://localhost:3000/"),
            ("127.0.0.1", "http://127.0.0.1/"),
            ("HTTP://Example.com", "http://example.com/"),
            ("about:blank", "about:blank"),
            ("file:///tmp/a.html", "file:///tmp/a.html"),
        ] {
            assert_eq!(parse_url(typed).expect(typed), url);
        }
    }

    #[test]
    fn other_text_is_refused() {
        for typed in ["", "click the button", "http://", "./page.html", "javascript:alert(1)"] {
            assert!(parse_url(typed).is_err(), "{typed:?}");
        }
    }
}
