//! Cookies, local storage and IndexedDB: what keeps a person logged in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Page;
use crate::context::TabState;
use crate::world::World;
use crate::{Error, ErrorKind, Result};

const MAX_ORIGINS: usize = 1000;
const PART_BYTES: usize = 4 << 20;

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
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    indexed_db: Vec<Value>,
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
            let params = self.tabs().scoped(json!({"cookies": [cookie.for_protocol()]}));
            self.tabs().root.call("Storage.setCookies", params)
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
        let visited = Vec::from_iter(self.state().origins.clone());
        if visited.len() > MAX_ORIGINS {
            return Err(Error::invalid(format!(
                "the session has been to over {MAX_ORIGINS} origins, whose storage cannot all be saved; use cookie_file or user_data_dir"
            )));
        }
        let read = |_, world: Arc<World>| world.call("readStorage", json!([]));
        let mut origins = Vec::new();
        for (storage, mut sealed) in
            self.at_each::<(OriginStorage, Vec<String>), _>(&visited, read).await?
        {
            sealed.dedup();
            for store in sealed {
                let origin = &storage.origin;
                tracing::warn!(
                    "{store} of {origin} holds a value that no script can copy, such as a private key; if the login needs it, use user_data_dir"
                );
            }
            origins.push(storage);
        }
        origins.retain(|it| !it.local_storage.is_empty() || !it.indexed_db.is_empty());
        Ok(StorageState { cookies: self.cookies().await?, origins })
    }

    pub async fn restore(&self, mut state: StorageState) -> Result<()> {
        self.set_cookies(&state.cookies).await?;
        state.origins.retain(|storage| storage.origin.starts_with("http"));
        let origins: Vec<_> = state.origins.iter().map(|it| it.origin.clone()).collect();
        let stored = &state.origins;
        let write = |index: usize, world: Arc<World>| async move {
            let json = json!(stored[index]).to_string();
            let mut rest = json.as_str();
            while !rest.is_empty() {
                let part;
                (part, rest) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
                world.call::<()>("writeStorage", json!([part, rest.is_empty()])).await?;
            }
            Ok(())
        };
        self.at_each::<(), _>(&origins, write).await.map(drop)
    }

    /// Storage can be reached only from a page of its origin, so a spare tab visits each, with
    /// every request answered locally.
    async fn at_each<T, F: Future<Output = Result<T>>>(
        &self,
        origins: &[String],
        visit: impl Fn(usize, Arc<World>) -> F,
    ) -> Result<Vec<T>> {
        let mut results = Vec::new();
        if origins.is_empty() {
            return Ok(results);
        }
        let opener = self.state().current.clone();
        self.tabs().open_tab().await?;
        self.update(|state| {
            state.current_tab_mut().map(|tab| (tab.blank, tab.opener) = (true, Some(opener)))
        });
        let (spare, tab) = self.with_tab(|tab| (tab.id.clone(), tab.channel.clone()))?;
        let visited: Result<()> = async {
            tab.tell("Network.setBypassServiceWorker", json!({"bypass": true}));
            tab.call("Fetch.enable", json!({})).await?;
            for (index, origin) in origins.iter().enumerate() {
                let documents = self.with_tab(|tab| tab.documents_of(&spare))?;
                tab.call("Page.navigate", json!({"url": origin})).await?;
                let has_arrived = |tab: &TabState| tab.documents_of(&spare) > documents;
                self.tabs().until(|state| state.tab(&spare).is_none_or(has_arrived)).await?;
                results.push(visit(index, self.main_world().await?).await?);
            }
            Ok(())
        }
        .await;
        self.close(&spare).await?;
        visited.map(|()| results)
    }
}
