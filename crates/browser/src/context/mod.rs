//! One session's share of a browser.
//!
//! [`Tabs`] holds what is known of its tabs. Events keep that current from the transport's thread
//! (`events`), and operations read it or wait for it to change.

pub(crate) mod answers;
mod downloads;
mod events;
pub(crate) mod requests;
mod setup;
mod state;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
pub(crate) use state::{Activity, State, TabState};
use tokio::sync::watch;

use crate::browser::Browser;
use crate::page::Ids;
use crate::protocol::{Channel, Text};
use crate::{Error, ErrorKind, Options, Page, Result};

const OPEN_TIMEOUT: Duration = Duration::from_secs(60);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Context {
    pub(crate) tabs: Arc<Tabs>,
    pub(crate) ids: Mutex<Ids>,
    /// Operations take turns, because a page has one pointer and one focus.
    pub(crate) turn: tokio::sync::Mutex<()>,
    browser: Mutex<Option<Arc<Browser>>>,
    version: String,
}

pub(crate) struct Tabs {
    pub root: Channel,
    /// `None` is the browser's default context, which holds its profile.
    pub context_id: Option<String>,
    pub options: Options,
    pub state: watch::Sender<State>,
}

impl Context {
    pub async fn open(options: Options) -> Result<Self> {
        options.validate()?;
        let browser = Browser::obtain(&options).await?;
        tokio::time::timeout(OPEN_TIMEOUT, Self::open_in(browser, options)).await.unwrap_or_else(
            |_| {
                Err(Error::new(
                    ErrorKind::BrowserLaunch,
                    "the browser opened no tab within a minute; run `webtiller doctor`",
                ))
            },
        )
    }

    async fn open_in(browser: Arc<Browser>, options: Options) -> Result<Self> {
        let root = browser.root.clone();
        let mut context_id = None;
        if !options.owns_profile() {
            let mut wanted = json!({"disposeOnDetach": true});
            if let Some(proxy) = &options.proxy {
                wanted["proxyServer"] = proxy.server.as_str().into();
                wanted["proxyBypassList"] = proxy.bypass.as_deref().unwrap_or_default().into();
            }
            context_id = Some(
                root.call("Target.createBrowserContext", wanted)
                    .await?
                    .text("browserContextId")
                    .to_owned(),
            );
        }
        let tabs = Arc::new(Tabs {
            root: root.clone(),
            context_id,
            options,
            state: watch::Sender::default(),
        });
        browser.route_to(&tabs);
        let context = Self {
            tabs: tabs.clone(),
            ids: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            version: browser.version.clone(),
            browser: Mutex::new(Some(browser)),
        };
        let pages = json!([{"type": "page"}]);
        let downloads = json!({"behavior": "allowAndName", "downloadPath": tabs.options.downloads.to_string_lossy(), "eventsEnabled": true});
        root.tell("Browser.setDownloadBehavior", tabs.scoped(downloads));
        root.call("Target.setAutoAttach", setup::auto_attach(pages)).await?;
        if tabs.state.borrow().tabs.is_empty() {
            tabs.open_tab().await?;
        }
        Ok(context)
    }

    /// Such as `Chrome/156.0.8078.159`.
    pub fn browser_version(&self) -> &str {
        &self.version
    }

    pub fn url(&self) -> String {
        self.tabs.state.borrow().current_tab().map(|tab| tab.url.clone()).unwrap_or_default()
    }

    /// Waits for its turn, then gives an operation the current tab for at most `limit`.
    pub async fn page(&self, what: impl Into<String>, limit: Duration) -> Page<'_> {
        Page::new(self, self.turn.lock().await, what.into(), limit)
    }

    /// As `page`, unless another operation has its turn.
    pub fn idle_page(&self, what: impl Into<String>, limit: Duration) -> Option<Page<'_>> {
        Some(Page::new(self, self.turn.try_lock().ok()?, what.into(), limit))
    }

    /// Closes the tabs, unless they are an attached browser's, and the browser with its last context.
    pub async fn close(&self) {
        let Some(browser) = self.browser.lock().take() else { return };
        self.tabs.end(Error::new(
            ErrorKind::SessionClosed,
            "the session has been stopped; start it again",
        ));
        let disposal = self.tabs.dispose();
        match Arc::into_inner(browser) {
            Some(last) => last.close().await,
            None => drop(
                tokio::time::timeout(CLOSE_TIMEOUT, futures_util::future::join_all(disposal)).await,
            ),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.browser.get_mut().is_some() {
            drop(self.tabs.dispose());
        }
    }
}

impl Tabs {
    /// Adds this context's id to a browser-wide command.
    pub fn scoped(&self, mut params: Value) -> Value {
        if let Some(id) = &self.context_id {
            params["browserContextId"] = id.as_str().into();
        }
        params
    }

    /// Opens an empty tab and makes it current.
    pub async fn open_tab(&self) -> Result<()> {
        let target = self
            .root
            .call("Target.createTarget", self.scoped(json!({"url": "about:blank"})))
            .await?;
        let id = target.text("targetId");
        self.until(|state| state.tab(id).is_some()).await?;
        // Until its renderer has taken the set-up, a navigation would go unreported.
        let channel = self.state.borrow().tab(id).map(|tab| tab.channel.clone());
        channel.ok_or_else(Error::document_gone)?.call("Page.getFrameTree", json!({})).await?;
        self.state.send_modify(|state| state.current = id.to_owned());
        Ok(())
    }

    /// Waits for the state to satisfy `ready`, and fails if the session ends first.
    pub async fn until(&self, mut ready: impl FnMut(&State) -> bool) -> Result<()> {
        let mut changes = self.state.subscribe();
        let state = changes.wait_for(|state| state.ended.is_some() || ready(state)).await;
        state.map_err(|_| Error::browser_gone())?.ended.clone().map_or(Ok(()), Err)
    }

    pub fn end(&self, cause: Error) {
        self.state.send_modify(|state| {
            state
                .tabs
                .iter()
                .flat_map(TabState::channels)
                .for_each(|channel| channel.abandon(&cause));
            state.ended.get_or_insert(cause);
        });
    }

    fn dispose(&self) -> Option<crate::protocol::Reply> {
        self.context_id
            .as_ref()
            .map(|_| self.root.call("Target.disposeBrowserContext", self.scoped(json!({}))))
    }
}
