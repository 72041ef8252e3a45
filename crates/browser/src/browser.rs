//! A connected browser, shared by the sessions of this process that launch it alike.

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;

use crate::context::Tabs;
use crate::launch::{Launch, Process, running_browser};
use crate::protocol::{Channel, Listener, Message, Text, socket};
use crate::{Options, Result};

const START_TIMEOUT: Duration = Duration::from_secs(30);

static LAUNCHED: tokio::sync::Mutex<Vec<(Launch, Weak<Browser>)>> =
    tokio::sync::Mutex::const_new(Vec::new());

pub(crate) struct Browser {
    pub root: Channel,
    pub version: String,
    router: Arc<Router>,
    process: Option<Process>,
}

impl Browser {
    pub async fn obtain(options: &Options) -> Result<Arc<Self>> {
        if let Some(url) = &options.cdp_url {
            let router = Arc::new(Router::default());
            let url = &if options.is_a_guest() { running_browser()? } else { url.clone() };
            let root = socket::connect(url, router.clone()).await?;
            let mut browser = Self { root, version: String::new(), router, process: None };
            browser.greet().await.ok_or_else(crate::Error::browser_gone)?;
            return Ok(Arc::new(browser));
        }
        let launch = Launch::new(options)?;
        if options.owns_profile() {
            return Self::launch(&launch).await;
        }
        let mut launched = LAUNCHED.lock().await;
        launched.retain(|(_, browser)| browser.strong_count() > 0);
        let alike = launched.iter().filter(|(other, _)| *other == launch);
        let mut running = alike.filter_map(|(_, browser)| browser.upgrade());
        if let Some(browser) = running.find(|browser| browser.root.is_open()) {
            return Ok(browser);
        }
        let browser = Self::launch(&launch).await?;
        launched.push((launch, Arc::downgrade(&browser)));
        Ok(browser)
    }

    async fn launch(launch: &Launch) -> Result<Arc<Self>> {
        match (Self::try_launch(launch).await, launch.fallback()) {
            (Err(error), Some(fallback)) => Self::try_launch(&fallback).await.inspect(|_| {
                tracing::warn!("the browser runs without its sandbox, because with it {error}")
            }),
            (outcome, _) => outcome,
        }
    }

    async fn try_launch(launch: &Launch) -> Result<Arc<Self>> {
        let router = Arc::new(Router::default());
        let (process, root) = launch.spawn(router.clone()).await?;
        let mut browser = Self { root, version: String::new(), router, process: Some(process) };
        match browser.greet().await {
            Some(()) => Ok(Arc::new(browser)),
            None => {
                let cause = browser.process.as_mut().map(Process::last_words).unwrap_or_default();
                browser.close().await;
                Err(launch.failure(&cause))
            }
        }
    }

    async fn greet(&mut self) -> Option<()> {
        let reply =
            tokio::time::timeout(START_TIMEOUT, self.root.call("Browser.getVersion", json!({})))
                .await;
        self.version = reply.ok()?.ok()?.text("product").to_owned();
        Some(())
    }

    pub fn own_folder(&self) -> Option<&Path> {
        self.process.as_ref()?.own_folder()
    }

    pub fn route_to(&self, tabs: &Arc<Tabs>) {
        let mut contexts = self.router.contexts.lock();
        contexts.retain(|context| context.strong_count() > 0);
        contexts.push(Arc::downgrade(tabs));
    }

    /// Ends a launched browser and waits for it, so that its profile is written or removed.
    pub async fn close(mut self) {
        if let Some(process) = self.disconnect() {
            let _ = tokio::task::spawn_blocking(|| process.reap()).await;
        }
    }

    fn disconnect(&mut self) -> Option<Process> {
        if self.process.is_some() {
            self.root.tell("Browser.close", json!({}));
        }
        self.root.close();
        self.process.take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if let Some(process) = self.disconnect() {
            std::thread::spawn(|| process.reap());
        }
    }
}

/// Shows each event to the contexts, until one claims it.
#[derive(Default)]
struct Router {
    contexts: Mutex<Vec<Weak<Tabs>>>,
}

impl Router {
    fn contexts(&self) -> Vec<Arc<Tabs>> {
        self.contexts.lock().iter().filter_map(Weak::upgrade).collect()
    }
}

impl Listener for Router {
    fn event(&self, root: &Channel, event: &Message) {
        let claimed = self.contexts().iter().any(|tabs| tabs.handle(event));
        if !claimed && event.method == "Target.attachedToTarget" {
            // A new target waits for us, even one that is none of ours.
            root.to(event.params.text("sessionId"))
                .tell("Runtime.runIfWaitingForDebugger", json!({}));
        }
    }

    fn disconnected(&self) {
        self.contexts().iter().for_each(|tabs| tabs.end(crate::Error::browser_gone()));
    }
}
