//! Prepares a new tab or out-of-process frame, which waits for that before it runs.

use serde_json::{Value, json};

use crate::Options;
use crate::protocol::Channel;

const HOOK: &str = include_str!("../../page/hook.js");

pub(super) fn auto_attach(filter: Value) -> Value {
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter})
}

pub(super) fn prepare(channel: &Channel, options: &Options, is_tab: bool) {
    channel.tell("Page.enable", json!({}));
    let hook = json!({"source": HOOK, "includeCommandLineAPI": true, "runImmediately": true});
    channel.tell("Page.addScriptToEvaluateOnNewDocument", hook);
    // Enough to tell which request carries the typed values, and whether a short answer is an error,
    // even after its page has been left.
    let buffers = json!({"maxTotalBufferSize": 1 << 19, "maxResourceBufferSize": 1 << 16, "maxPostDataSize": 1 << 16, "enableDurableMessages": true});
    channel.tell("Network.enable", buffers);
    if is_tab {
        channel.tell("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        if let Some((width, height)) = options.viewport() {
            let metrics =
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
            channel.tell("Emulation.setDeviceMetricsOverride", metrics);
        }
    }
    if let Some(agent) = &options.user_agent {
        channel.tell("Emulation.setUserAgentOverride", json!({"userAgent": agent}));
    }
    if !options.headers.is_empty() {
        channel.tell("Network.setExtraHTTPHeaders", json!({"headers": options.headers}));
    }
    intercept(channel, options);
    // Chromium holds a new worker or worklet for the debugger even if the filter leaves it out.
    let held = ["iframe", "worker", "worklet"].map(|kind| json!({"type": kind}));
    channel.tell("Target.setAutoAttach", auto_attach(json!(held)));
    channel.tell("Runtime.runIfWaitingForDebugger", json!({}));
}

fn intercept(channel: &Channel, options: &Options) {
    if options.domains.restricts() {
        // A service worker could answer a navigation before the policy sees it.
        channel.tell("Network.setBypassServiceWorker", json!({"bypass": true}));
    }
    if options.proxy.as_ref().is_some_and(|proxy| proxy.username.is_some()) {
        channel.tell("Fetch.enable", json!({"handleAuthRequests": true}));
    } else if options.domains.restricts() {
        channel.tell("Fetch.enable", json!({"patterns": [{"resourceType": "Document"}]}));
    }
}
