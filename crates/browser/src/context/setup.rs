//! Prepares a new tab or out-of-process frame, which waits for that before it runs.

use serde_json::{Value, json};

use super::{hearing, intercept};
use crate::protocol::Channel;
use crate::{Options, emulation};

const HOOK: &str = include_str!("../../bundle/hook.js");

/// What the session has come to need since it began.
pub(super) struct Needs {
    pub pauses_all: bool,
    pub records: bool,
}

pub(super) fn auto_attach(filter: Value) -> Value {
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter})
}

pub(super) fn prepare(channel: &Channel, options: &Options, is_tab: bool, needs: Needs) {
    channel.tell("Page.enable", json!({}));
    let hook = json!({"source": HOOK, "includeCommandLineAPI": true, "runImmediately": true});
    channel.tell("Page.addScriptToEvaluateOnNewDocument", hook);
    listen(channel);
    channel.tell("Log.enable", json!({}));
    if is_tab {
        channel.tell("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
    }
    emulation::apply(channel, options, is_tab);
    if !options.headers.is_empty() {
        channel.tell("Network.setExtraHTTPHeaders", json!({"headers": options.headers}));
    }
    drop(intercept::enable(channel, options, needs.pauses_all));
    if needs.records {
        hearing::install(channel);
    }
    // Chromium holds a new worker or worklet for the debugger even if the filter leaves it out.
    let held = ["iframe", "worker", "worklet"].map(|kind| json!({"type": kind}));
    channel.tell("Target.setAutoAttach", auto_attach(json!(held)));
    channel.tell("Runtime.runIfWaitingForDebugger", json!({}));
}

/// A worker is only listened to.
pub(super) fn prepare_worker(channel: &Channel) {
    listen(channel);
    channel.tell("Runtime.runIfWaitingForDebugger", json!({}));
}

fn listen(channel: &Channel) {
    // Bodies are kept even after their page has been left, for a verdict and for diagnostics.
    let buffers = json!({"maxTotalBufferSize": 1 << 22, "maxResourceBufferSize": 1 << 19, "maxPostDataSize": 1 << 16, "enableDurableMessages": true});
    channel.tell("Network.enable", buffers);
    channel.tell("Runtime.enable", json!({}));
}
