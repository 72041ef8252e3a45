//! Cookies and local storage: what keeps a person logged in.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Page;
use crate::{Error, ErrorKind, Result};

/// A cookie, in the JSON shape that Playwright, Notte and browser extensions share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, it covers subdomains. It may be left out if `url` is given.
    pub domain: Option<String>,
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// In seconds since 1970. A session cookie has none, or -1.
    pub expires: Option<f64>,
    /// Extensions' name for `expires`. Notte writes both.
    #[serde(skip_serializing)]
    expiration_date: Option<f64>,
    pub http_only: Option<bool>,
    pub secure: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<Value>,
}

impl Cookie {
    fn for_protocol(&self) -> Value {
        let same_site =
            self.same_site.as_deref().and_then(|text| match text.to_lowercase().as_str() {
                "strict" => Some("Strict"),
                "lax" => Some("Lax"),
                // Chromium drops such a cookie unless it is secure, and then no setting serves better.
                "none" | "no_restriction" if self.secure == Some(true) => Some("None"),
                _ => None,
            });
        let partition = self.partition_key.clone().map(|key| match key {
            Value::String(site) => json!({"topLevelSite": site, "hasCrossSiteAncestor": true}),
            other => other,
        });
        let mut cookie = json!({
            "name": self.name,
            "value": self.value,
            "domain": self.domain,
            "url": self.url,
            "path": self.path.as_deref().unwrap_or("/"),
            "expires": self.expires.or(self.expiration_date).filter(|time| *time > 0.0),
            "httpOnly": self.http_only,
            "secure": self.secure,
            "sameSite": same_site,
            "partitionKey": partition,
        });
        if let Some(fields) = cookie.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        cookie
    }
}

/// Playwright's `storage_state`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

impl Page<'_> {
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        let mut reply =
            self.tabs().root.call("Storage.getCookies", self.tabs().scoped(json!({}))).await?;
        Ok(serde_json::from_value(reply["cookies"].take())?)
    }

    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        // One at a time, because the browser would not say which of a batch it refuses.
        let set = |cookie: &Cookie| {
            self.tabs().root.call(
                "Storage.setCookies",
                self.tabs().scoped(json!({"cookies": [cookie.for_protocol()]})),
            )
        };
        let replies: Vec<_> = cookies.iter().map(set).collect();
        for (cookie, reply) in cookies.iter().zip(replies) {
            reply.await.map_err(|error| match error.kind {
                ErrorKind::Protocol => Error::invalid(format!("the cookie {:?} is not valid; give it a domain or url, and a name and value without ; or control characters", cookie.name)),
                _ => error,
            })?;
        }
        Ok(())
    }

    pub async fn storage_state(&self) -> Result<StorageState> {
        let visited: BTreeSet<String> = self.state().origins.clone();
        let visits =
            visited.into_iter().map(|origin| OriginStorage { origin, local_storage: Vec::new() });
        let mut origins = self.exchange_storage(visits.collect()).await?;
        origins.retain(|storage| !storage.local_storage.is_empty());
        Ok(StorageState { cookies: self.cookies().await?, origins })
    }

    pub async fn restore(&self, state: StorageState) -> Result<()> {
        self.set_cookies(&state.cookies).await?;
        self.exchange_storage(state.origins).await.map(drop)
    }

    /// Adds the items to each origin's storage and returns all that it then holds.
    ///
    /// Storage can be reached only from a page of its origin, so a spare tab visits each, with
    /// every request answered locally.
    async fn exchange_storage(
        &self,
        mut origins: Vec<OriginStorage>,
    ) -> Result<Vec<OriginStorage>> {
        if origins.is_empty() {
            return Ok(origins);
        }
        let opener = self.state().current.clone();
        self.tabs().open_tab().await?;
        self.update(|state| {
            state.current_tab_mut().map(|tab| (tab.blank, tab.opener) = (true, Some(opener)))
        });
        let (spare, tab) = self.with_tab(|tab| (tab.id.clone(), tab.channel.clone()))?;
        let exchanged: Result<()> = async {
            tab.tell("Network.setBypassServiceWorker", json!({"bypass": true}));
            tab.call("Fetch.enable", json!({})).await?;
            for storage in origins.iter_mut().filter(|storage| storage.origin.starts_with("http")) {
                let documents = self.with_tab(|tab| tab.documents_of(&spare))?;
                tab.call("Page.navigate", json!({"url": storage.origin})).await?;
                self.tabs()
                    .until(|state| {
                        state.tab(&spare).is_none_or(|tab| tab.documents_of(&spare) > documents)
                    })
                    .await?;
                storage.local_storage = self
                    .main_world()
                    .await?
                    .call("exchangeStorage", json!([storage.local_storage]))
                    .await?;
            }
            Ok(())
        }
        .await;
        self.close(&spare).await?;
        exchanged.map(|()| origins)
    }
}
