//! Keeps the state current, and answers the events that hold a page up.

use serde_json::{Value, json};

use super::{Activity, State, TabState, Tabs, downloads, requests, setup};
use crate::page::load_failure;
use crate::protocol::{Channel, Message, Text};
use crate::{Dialog, Dialogs, Error, Navigation};

/// A page that opens dialogs in a loop must not fill our memory.
const MAX_DIALOGS: usize = 100;
const MAX_ORIGINS: usize = 1000;

impl Tabs {
    /// Returns whether the event was this context's.
    pub fn handle(&self, event: &Message) -> bool {
        self.state.send_if_modified(|state| match &event.session_id {
            None => self.browser_event(state, &event.method, &event.params),
            Some(session) => {
                let holds = |tab: &TabState| tab.channels().any(|channel| channel.is(session));
                let index = state.tabs.iter().position(holds);
                index
                    .map(|index| self.tab_event(state, index, &self.root.to(session), event))
                    .is_some()
            }
        })
    }

    fn browser_event(&self, state: &mut State, method: &str, params: &Value) -> bool {
        match method {
            "Target.attachedToTarget" => self.tab_opened(state, params),
            "Target.detachedFromTarget" => tab_closed(state, params.text("sessionId")),
            "Browser.downloadWillBegin" => downloads::begin(state, params, &self.root),
            "Browser.downloadProgress" => {
                downloads::progress(state, params, &self.options.downloads)
            }
            _ => false,
        }
    }

    fn tab_opened(&self, state: &mut State, params: &Value) -> bool {
        let info = &params["targetInfo"];
        let (id, url) = (info.text("targetId"), info.text("url"));
        let foreign =
            self.context_id.as_ref().is_some_and(|own| own != info.text("browserContextId"));
        if foreign
            || url.starts_with("devtools:")
            || info.get("subtype").is_some()
            || state.tab(id).is_some()
        {
            return false;
        }
        let channel = self.root.to(params.text("sessionId"));
        setup::prepare(&channel, &self.options, true);
        state.tabs.push(TabState::new(id, channel, info["openerId"].as_str(), url));
        state.activity.opened_tabs.push(id.to_owned());
        if state.current_tab().is_none() {
            state.current = id.to_owned();
        }
        true
    }

    fn tab_event(&self, state: &mut State, index: usize, channel: &Channel, event: &Message) {
        let State { tabs, activity, effect, entries, origins, current, .. } = state;
        let (tab, params) = (&mut tabs[index], &event.params);
        let frame = params.text("frameId");
        // What other tabs load meanwhile is not the action's doing.
        let mut unrelated = Activity::default();
        let acted_on = tab.id == *current || activity.opened_tabs.contains(&tab.id);
        let activity = if acted_on { activity } else { &mut unrelated };
        match event.method.as_str() {
            "Target.attachedToTarget" if params["targetInfo"]["type"] != "iframe" => {
                let worker = params.text("sessionId");
                self.root.to(worker).tell("Runtime.runIfWaitingForDebugger", json!({}));
                channel.tell("Target.detachFromTarget", json!({"sessionId": worker}));
            }
            "Target.attachedToTarget" => {
                let (id, remote) =
                    (params["targetInfo"].text("targetId"), self.root.to(params.text("sessionId")));
                setup::prepare(&remote, &self.options, false);
                tab.worlds.remove(id);
                *tab.frames.entry(id.to_owned()).or_default() += 1;
                tab.remote_frames.insert(id.to_owned(), remote);
            }
            "Target.detachedFromTarget" => frame_process_gone(tab, params.text("sessionId")),
            "Inspector.targetCrashed" => {
                tab.crashed |=
                    event.session_id.as_ref().is_some_and(|session| tab.channel.is(session));
                channel.abandon(&Error::tab_crashed());
            }
            "Page.frameAttached" => _ = tab.frames.entry(frame.to_owned()).or_default(),
            "Page.frameDetached" if params["reason"] != "swap" => {
                activity.navigating.remove(frame);
                activity.arrived.remove(frame);
                tab.frames.remove(frame);
                tab.silent_frames.remove(frame);
                tab.worlds.remove(frame);
                tab.worlds.values().for_each(|world| world.forget_frame(frame));
            }
            "Page.frameRequestedNavigation" if params["disposition"] != "currentTab" => {
                activity.announced_tabs +=
                    usize::from(params.text("disposition").starts_with("new"));
            }
            "Page.frameRequestedNavigation" | "Page.frameStartedNavigating" => {
                tab.navigating |= frame == tab.id && event.method == "Page.frameStartedNavigating";
                activity.navigating.insert(frame.to_owned());
            }
            "Page.navigatedWithinDocument" | "Page.frameStoppedLoading" => {
                activity.navigating.remove(frame);
                if frame == tab.id {
                    tab.navigating = false;
                    if let Some(url) = params["url"].as_str() {
                        tab.url = url.to_owned();
                    }
                }
            }
            "Page.frameNavigated" => {
                let origin = params["frame"].text("securityOrigin");
                if origin.starts_with("http") && origins.len() < MAX_ORIGINS {
                    origins.insert(origin.to_owned());
                }
                self.navigated(tab, activity, channel, &params["frame"]);
            }
            "Page.lifecycleEvent" if frame == tab.id => {
                tab.stages.insert(params.text("name").to_owned());
            }
            "Page.windowOpen" => activity.announced_tabs += 1,
            "Page.javascriptDialogOpening" => {
                let dialog = self.answer_dialog(channel, params);
                if effect.dialogs.len() < MAX_DIALOGS {
                    effect.dialogs.push(dialog);
                }
            }
            "Page.fileChooserOpened" => {
                activity.file_chooser = Some((channel.clone(), params.clone()))
            }
            "Input.dragIntercepted" => activity.dragged = Some(params["data"].clone()),
            "Fetch.requestPaused" => self.vet_request(tab, activity, channel, params),
            "Fetch.authRequired" => self.authenticate(channel, params),
            network => {
                requests::track(&mut effect.requests, entries, network, params, acted_on);
                track_load(tab, activity, network, params);
                if let Some(status) =
                    activity.http_status.filter(|_| frame == tab.id && params["type"] == "Document")
                {
                    let status = u16::try_from(status).ok();
                    effect.navigation = Some(Navigation { status, ..Navigation::default() });
                }
            }
        }
    }

    fn navigated(
        &self,
        tab: &mut TabState,
        activity: &mut Activity,
        channel: &Channel,
        frame: &Value,
    ) {
        let id = frame.text("id");
        activity.navigating.remove(id);
        tab.silent_frames.remove(id);
        *tab.frames.entry(id.to_owned()).or_default() += 1;
        if id != tab.id {
            tab.worlds.remove(id);
            activity.arrived.insert(id.to_owned(), channel.clone());
            return;
        }
        let url = frame["unreachableUrl"].as_str().unwrap_or(frame.text("url"));
        tab.url = format!("{url}{}", frame.text("urlFragment"));
        tab.has_navigated |= url != "about:blank";
        tab.navigating = false;
        tab.frames.retain(|frame, _| frame == id);
        tab.worlds.clear();
        tab.stages.clear();
        tab.silent_frames.clear();
        // What the old document began went with it.
        activity.navigating.clear();
        activity.resources.clear();
        activity.arrived.clear();
        // A page can come from a cache without a request, as in an attached browser's history.
        if let Some(Err(refusal)) =
            (url.starts_with("http") && !tab.blank).then(|| self.options.domains.check(url))
        {
            activity.failure = Some(refusal);
            tab.channel.tell("Page.navigate", json!({"url": "about:blank"}));
        }
    }

    fn answer_dialog(&self, channel: &Channel, params: &Value) -> Dialog {
        let kind = params.text("type").to_owned();
        // Refusing to leave would undo the navigation that the caller asked for.
        let accepted = self.options.dialogs == Dialogs::Accept || kind == "beforeunload";
        channel.tell(
            "Page.handleJavaScriptDialog",
            json!({"accept": accepted, "promptText": params.text("defaultPrompt")}),
        );
        Dialog { kind, message: params.text("message").chars().take(2000).collect(), accepted }
    }

    fn vet_request(
        &self,
        tab: &TabState,
        activity: &mut Activity,
        channel: &Channel,
        params: &Value,
    ) {
        let id = &params["requestId"];
        if tab.blank {
            let headers = json!([{"name": "Content-Type", "value": "text/html"}]);
            return channel.tell("Fetch.fulfillRequest", json!({"requestId": id, "responseCode": 200, "responseHeaders": headers, "body": ""}));
        }
        let is_document = params["resourceType"] == "Document";
        let Some(Err(refusal)) =
            is_document.then(|| self.options.domains.check(params["request"].text("url")))
        else {
            return channel.tell("Fetch.continueRequest", json!({"requestId": id}));
        };
        // An aborted navigation leaves the present page as it is, where a blocked one would not.
        channel.tell("Fetch.failRequest", json!({"requestId": id, "errorReason": "Aborted"}));
        if params.text("frameId") == tab.id {
            activity.failure = Some(refusal);
            if tab.opener.is_some() && !tab.has_navigated {
                self.root.tell("Target.closeTarget", json!({"targetId": tab.id}));
            }
        }
    }

    fn authenticate(&self, channel: &Channel, params: &Value) {
        // The proxy's password is not for a site that asks for one.
        let answer = match self
            .options
            .proxy
            .as_ref()
            .filter(|_| params["authChallenge"]["source"] == "Proxy")
        {
            Some(proxy) => json!({
                "response": "ProvideCredentials",
                "username": proxy.username,
                "password": proxy.password.as_deref().unwrap_or_default(),
            }),
            None => json!({"response": "CancelAuth"}),
        };
        channel.tell(
            "Fetch.continueWithAuth",
            json!({"requestId": params["requestId"], "authChallengeResponse": answer}),
        );
    }
}

fn tab_closed(state: &mut State, session: &str) -> bool {
    let Some(index) = state.tabs.iter().position(|tab| tab.channel.is(session)) else {
        return false;
    };
    let closed = state.tabs.remove(index);
    closed.channels().for_each(|channel| channel.abandon(&Error::document_gone()));
    state.activity.navigating.retain(|frame| !closed.frames.contains_key(frame));
    if state.current == closed.id {
        state.activity.resources.clear();
        let next = closed.opener.and_then(|opener| state.tab(&opener)).or(state.tabs.last());
        state.current = next.map(|tab| tab.id.clone()).unwrap_or_default();
    }
    true
}

fn frame_process_gone(tab: &mut TabState, session: &str) {
    tab.worlds.retain(|_, world| !world.channel.is(session));
    for (_, channel) in tab.remote_frames.extract_if(|_, channel| channel.is(session)) {
        channel.abandon(&Error::document_gone());
    }
}

fn track_load(tab: &mut TabState, activity: &mut Activity, method: &str, params: &Value) {
    let request = params.text("requestId");
    match (method, params.text("type")) {
        // A worker's script has no loader, and its end is reported only to the worker.
        ("Network.requestWillBeSent", "Script" | "Stylesheet")
            if !params.text("loaderId").is_empty() =>
        {
            activity.resources.insert(request.to_owned());
        }
        ("Network.requestWillBeSent", "Document") if params.text("frameId") == tab.id => {
            activity.documents.insert(request.to_owned(), params["request"].text("url").to_owned());
        }
        ("Network.responseReceived", "Document") if params.text("frameId") == tab.id => {
            activity.http_status = params["response"]["status"].as_u64();
        }
        ("Network.loadingFinished" | "Network.loadingFailed", _) => {
            activity.resources.remove(request);
            match (activity.documents.remove(request), params["errorText"].as_str()) {
                (Some(_), Some("net::ERR_ABORTED")) => {
                    activity.download_likely = activity.http_status == Some(200)
                }
                (Some(url), Some(cause)) => {
                    activity.failure.get_or_insert(load_failure(&url, cause));
                }
                _ => {}
            }
        }
        _ => {}
    }
}
