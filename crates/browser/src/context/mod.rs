//! One session's share of a browser.
//!
//! [`Tabs`] holds what is known of its tabs. Events keep that current from the transport's thread
//! (`events`), and operations read it or wait for it to change.

pub(crate) mod answers;
mod downloads;
mod events;
pub(crate) mod hearing;
pub(crate) mod intercept;
pub(crate) mod requests;
pub(crate) mod routes;
mod setup;
mod state;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
pub use state::Consent;
pub(crate) use state::{Activity, State, TabState};
use tokio::sync::watch;

use crate::browser::Browser;
use crate::page::Ids;
use crate::protocol::{Channel, Text};
use crate::{ConsoleMessage, Error, ErrorKind, Exchange, Options, Page, Result, emulation};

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
    /// Where the browser writes downloads, which is the folder for them if it can reach that.
    pub arrivals: PathBuf,
    pub state: watch::Sender<State>,
}

/// What a person who watches must know, and can be told without waiting for the page.
#[derive(Default, serde::Serialize)]
pub struct Standing {
    /// Their addresses.
    pub tabs: Vec<String>,
    pub current: usize,
    /// The kind and the text of the dialog that waits for the person.
    pub question: Option<(String, String)>,
    pub wants_a_file: bool,
}

webtiller_core::redact_fields!(Standing { tabs, question } except { current, wants_a_file });

impl Context {
    pub async fn open(options: Options) -> Result<Self> {
        options.validate()?;
        let browser = Browser::obtain(&options).await?;
        let opened = tokio::time::timeout(OPEN_TIMEOUT, Self::open_in(browser, options)).await;
        let message = "the browser opened no tab within a minute; run `webtiller doctor`";
        opened.map_err(|_| Error::new(ErrorKind::BrowserLaunch, message))?
    }

    async fn open_in(browser: Arc<Browser>, mut options: Options) -> Result<Self> {
        let of_device = options.emulation.device.map(|device| device.user_agent(&browser.version));
        options.user_agent = options.user_agent.or(of_device);
        let root = browser.root.clone();
        let mut context_id = None;
        if !options.owns_profile() {
            let mut wanted = json!({"disposeOnDetach": true});
            if let Some(proxy) = &options.proxy {
                wanted["proxyServer"] = proxy.server.as_str().into();
                wanted["proxyBypassList"] = proxy.bypass.as_deref().unwrap_or_default().into();
            }
            let created = root.call("Target.createBrowserContext", wanted).await?;
            context_id = Some(created.text("browserContextId").to_owned());
        }
        let state = watch::Sender::default();
        let arrivals = browser.own_folder().unwrap_or(&options.downloads).to_owned();
        let tabs = Arc::new(Tabs { root: root.clone(), context_id, options, arrivals, state });
        browser.route_to(&tabs);
        let context = Self {
            tabs: tabs.clone(),
            ids: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            version: browser.version.clone(),
            browser: Mutex::new(Some(browser)),
        };
        let pages = json!([{"type": "page"}]);
        let downloads = json!({"behavior": "allowAndName", "downloadPath": tabs.arrivals.to_string_lossy(), "eventsEnabled": true});
        if tabs.options.is_a_guest() {
            root.call("Target.setDiscoverTargets", json!({"discover": true, "filter": pages}))
                .await?;
        } else {
            root.tell("Browser.setDownloadBehavior", tabs.scoped(downloads));
            root.call("Target.setAutoAttach", setup::auto_attach(pages)).await?;
        }
        if tabs.options.emulation.position.is_some() {
            let leave = tabs.scoped(json!({"permissions": ["geolocation"]}));
            root.call("Browser.grantPermissions", leave).await?;
        }
        if tabs.state.borrow().tabs.is_empty() {
            tabs.open_tab().await?;
        }
        let tab = tabs.state.borrow().current_tab().map(|tab| tab.channel.clone());
        if let Some((tab, timezone)) = tab.zip(tabs.options.emulation.timezone.as_ref()) {
            emulation::require_a_known_timezone(&tab, timezone).await?;
        }
        Ok(context)
    }

    pub fn console(&self) -> Vec<ConsoleMessage> {
        self.tabs.state.borrow().diagnostics.messages.clone().into()
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.tabs.state.borrow().diagnostics.exchanges.clone().into()
    }

    pub fn standing(&self) -> Standing {
        let state = self.tabs.state.borrow();
        let text_of =
            |(_, it): &(_, Value)| (it.text("type").to_owned(), it.text("message").to_owned());
        Standing {
            tabs: state.tabs.iter().map(|tab| tab.url.clone()).collect(),
            current: state.tabs.iter().position(|tab| tab.id == state.current).unwrap_or_default(),
            question: state.question.as_ref().map(text_of),
            wants_a_file: state.has_person && state.activity.file_chooser.is_some(),
        }
    }

    /// From now until the next operation, dialogs wait for the person, and a new tab becomes current.
    pub fn hand_to_a_person(&self) {
        self.tabs.state.send_modify(|state| state.has_person = true);
    }

    /// Waits until the person has closed the last tab, or the browser.
    pub async fn deserted(&self) {
        let _ = self.tabs.until(|state| state.tabs.is_empty()).await;
    }

    /// It takes no turn, since the operation that has the turn may be waiting for this.
    pub fn answer_question(&self, accepts: bool, text: &str) {
        self.tabs.state.send_modify(|state| {
            if let Some((channel, _)) = state.question.take() {
                channel.tell(
                    "Page.handleJavaScriptDialog",
                    json!({"accept": accepts, "promptText": text}),
                );
            }
        });
    }

    /// Such as `Chrome/156.0.8078.159`.
    pub fn browser_version(&self) -> &str {
        &self.version
    }

    pub fn url(&self) -> String {
        self.tabs.state.borrow().current_tab().map(|tab| tab.url.clone()).unwrap_or_default()
    }

    /// Of every tab.
    pub fn urls(&self) -> Vec<String> {
        self.tabs.state.borrow().tabs.iter().map(|tab| tab.url.clone()).collect()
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
        let disposal =
            tokio::time::timeout(CLOSE_TIMEOUT, futures_util::future::join_all(disposal));
        match Arc::into_inner(browser) {
            Some(last) if !self.tabs.options.is_a_guest() => last.close().await,
            _still_connected => drop(disposal.await),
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
        let blank = self.scoped(json!({"url": "about:blank"}));
        let target = self.root.call("Target.createTarget", blank).await?;
        let id = target.text("targetId");
        if self.options.is_a_guest() {
            self.root
                .call("Target.attachToTarget", json!({"targetId": id, "flatten": true}))
                .await?;
        }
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
            let channels = state.tabs.iter().flat_map(TabState::channels);
            channels.for_each(|channel| channel.abandon(&cause));
            state.ended.get_or_insert(cause);
        });
    }

    fn dispose(&self) -> Vec<crate::protocol::Reply> {
        let state = self.state.borrow();
        let own = state.tabs.iter().filter(|_| self.options.is_a_guest());
        let tabs = own.map(|tab| self.root.call("Target.closeTarget", json!({"targetId": tab.id})));
        let context = |_| self.root.call("Target.disposeBrowserContext", self.scoped(json!({})));
        tabs.chain(self.context_id.as_ref().map(context)).collect()
    }
}
