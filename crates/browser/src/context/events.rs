//! Keeps the state current, and answers the events that hold a page up.

use serde_json::{Value, json};

use super::{Activity, Consent, State, TabState, Tabs, downloads, intercept, requests, setup};
use crate::page::load_failure;
use crate::protocol::{Channel, Message, Text};
use crate::{Dialog, Dialogs, Error, Navigation};

/// A page that opens dialogs in a loop must not fill our memory.
const MAX_DIALOGS: usize = 100;

impl Tabs {
    /// Returns whether the event was this context's.
    pub fn handle(&self, event: &Message) -> bool {
        self.state.send_if_modified(|state| match &event.session_id {
            None => self.browser_event(state, &event.method, &event.params),
            Some(session) => {
                let holds = |tab: &TabState| {
                    tab.channels().any(|channel| channel.is(session))
                        || tab.workers.contains(session)
                };
                let Some(index) = state.tabs.iter().position(holds) else { return false };
                let (tab, channel) = (&state.tabs[index], self.root.to(session));
                let page = Some(&*tab.url).filter(|_| tab.id == state.current);
                if !tab.blank {
                    state.diagnostics.note(&channel, &event.method, &event.params, page);
                }
                if !tab.workers.contains(session) {
                    if state.hearing.is_installed {
                        state.hear(index, &channel, &event.method, &event.params);
                    }
                    self.tab_event(state, index, &channel, event);
                }
                true
            }
        })
    }

    fn browser_event(&self, state: &mut State, method: &str, params: &Value) -> bool {
        match method {
            "Target.attachedToTarget" => self.tab_opened(state, params),
            "Target.detachedFromTarget" => tab_closed(state, params.text("sessionId")),
            "Target.targetCreated" => self.attach_pop_up(state, &params["targetInfo"]),
            "Browser.downloadWillBegin" => downloads::begin(state, params, self),
            "Browser.downloadProgress" => downloads::progress(state, params, self),
            _ => false,
        }
    }

    /// In a person's own browser, only the tabs that ours have opened are attached to.
    fn attach_pop_up(&self, state: &State, info: &Value) -> bool {
        let is_ours = state.tab(info.text("openerId")).is_some();
        if is_ours {
            self.root.tell(
                "Target.attachToTarget",
                json!({"targetId": info["targetId"], "flatten": true}),
            );
        }
        is_ours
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
        setup::prepare(&channel, &self.options, true, state.needs());
        state.tabs.push(TabState::new(id, channel, info["openerId"].as_str(), url));
        state.activity.opened_tabs.push(id.to_owned());
        // A person sees only the current tab.
        if state.current_tab().is_none() || state.has_person {
            state.current = id.to_owned();
        }
        true
    }

    fn tab_event(&self, state: &mut State, index: usize, channel: &Channel, event: &Message) {
        let needs = state.needs();
        let State {
            tabs,
            activity,
            effect,
            routes,
            has_person,
            question,
            entries,
            origins,
            current,
            consent,
            is_scripted,
            holds_writes,
            ..
        } = state;
        let is_alone = tabs.len() == 1;
        let (tab, params) = (&mut tabs[index], &event.params);
        let frame = params.text("frameId");
        // What other tabs load meanwhile is not the action's doing.
        let mut unrelated = Activity::default();
        let acted_on = tab.id == *current || activity.opened_tabs.contains(&tab.id);
        let activity = if acted_on { activity } else { &mut unrelated };
        match event.method.as_str() {
            "Target.attachedToTarget" if params["targetInfo"]["type"] == "worker" => {
                setup::prepare_worker(&self.root.to(params.text("sessionId")));
                tab.workers.insert(params.text("sessionId").to_owned());
            }
            "Target.attachedToTarget" if params["targetInfo"]["type"] != "iframe" => {
                let worker = params.text("sessionId");
                self.root.to(worker).tell("Runtime.runIfWaitingForDebugger", json!({}));
                channel.tell("Target.detachFromTarget", json!({"sessionId": worker}));
            }
            "Target.attachedToTarget" => {
                let (id, remote) =
                    (params["targetInfo"].text("targetId"), self.root.to(params.text("sessionId")));
                setup::prepare(&remote, &self.options, false, needs);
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
                if origin.starts_with("http") {
                    origins.insert(origin.to_owned());
                }
                // A script can live on in any other tab that it could reach.
                *is_scripted &= !is_alone || params["frame"].text("id") != tab.id;
                self.navigated(tab, activity, channel, &params["frame"]);
            }
            "Page.lifecycleEvent" if frame == tab.id => {
                tab.stages.insert(params.text("name").to_owned());
            }
            "Page.windowOpen" => activity.announced_tabs += 1,
            "Page.javascriptDialogOpening" if *has_person && self.options.dialogs.is_none() => {
                *question = Some((channel.clone(), params.clone()));
            }
            "Page.javascriptDialogClosed" => *question = None,
            "Page.javascriptDialogOpening" => {
                let dialog = self.answer_dialog(channel, consent.as_ref(), params);
                if effect.dialogs.len() < MAX_DIALOGS {
                    effect.dialogs.push(dialog);
                }
            }
            "Page.fileChooserOpened" => {
                activity.file_chooser = Some((channel.clone(), params.clone()))
            }
            "Input.dragIntercepted" => activity.dragged = Some(params["data"].clone()),
            "Fetch.requestPaused" if *holds_writes && intercept::may_write(params) => {
                intercept::abort(channel, params);
            }
            "Fetch.requestPaused" => {
                self.vet_request(tab, activity, *is_scripted, routes, channel, params)
            }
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

    fn answer_dialog(
        &self,
        channel: &Channel,
        consent: Option<&Consent>,
        params: &Value,
    ) -> Dialog {
        let kind = params.text("type").to_owned();
        let message: String = params.text("message").chars().take(2000).collect();
        let accepted = match (kind.as_str(), self.options.dialogs) {
            // Refusing to leave would undo the navigation that the caller asked for.
            ("beforeunload", _) | ("alert", None) => true,
            (_, Some(always)) => always == Dialogs::Accept,
            (_, None) => consent.is_some_and(|accepts| accepts(&message)),
        };
        channel.tell(
            "Page.handleJavaScriptDialog",
            json!({"accept": accepted, "promptText": params.text("defaultPrompt")}),
        );
        Dialog { kind, message, accepted }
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
    tab.workers.remove(session);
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
