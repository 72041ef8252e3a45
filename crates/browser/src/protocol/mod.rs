//! The DevTools protocol: matches replies to calls, and hands events to one listener.
//!
//! Sending never waits, so calls can be pipelined and the listener can answer an event at once.

pub(crate) mod pipe;
pub(crate) mod socket;

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::{Error, ErrorKind, Result};

/// Chromium closes the connection on a message of 100 MB.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Chromium has one code for all server errors, so only its wording tells that a document is gone.
const GONE: [&str; 9] = [
    "Cannot find context",
    "context was destroyed",
    "Could not find object",
    "navigated or closed",
    "No frame for given id",
    "Session with given id not found",
    "Not attached to an active page",
    "Promise was collected",
    "No target with given id",
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Message {
    id: Option<u64>,
    result: Value,
    error: Value,
    pub method: String,
    pub params: Value,
    pub session_id: Option<String>,
}

/// Called on the transport's own thread or task, in order. It must not block.
pub(crate) trait Listener: Send + Sync + 'static {
    fn event(&self, root: &Channel, event: &Message);
    fn disconnected(&self);
}

struct Waiting {
    session: Option<Arc<str>>,
    method: &'static str,
    reply: oneshot::Sender<Result<Value>>,
}

struct Calls {
    last_id: u64,
    waiting: HashMap<u64, Waiting>,
    /// `None` once the connection has ended.
    outgoing: Option<mpsc::UnboundedSender<String>>,
}

/// The way to the browser, or to one tab or out-of-process frame in it.
#[derive(Clone)]
pub(crate) struct Channel {
    calls: Arc<Mutex<Calls>>,
    session: Option<Arc<str>>,
}

impl Channel {
    /// The browser's channel, and the messages that a transport is to write for it.
    fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        let calls = Calls { last_id: 0, waiting: HashMap::new(), outgoing: Some(outgoing) };
        (Self { calls: Arc::new(Mutex::new(calls)), session: None }, queue)
    }

    pub fn to(&self, session: &str) -> Self {
        Self { calls: self.calls.clone(), session: Some(session.into()) }
    }

    pub fn is(&self, session: &str) -> bool {
        self.session.as_deref() == Some(session)
    }

    pub fn is_open(&self) -> bool {
        self.calls.lock().outgoing.is_some()
    }

    /// Sends at once, whether or not the reply is awaited.
    pub fn call(&self, method: &'static str, params: Value) -> Reply {
        let (reply, receiver) = oneshot::channel();
        let mut calls = self.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if let Some(session) = &self.session {
            message["sessionId"] = session.as_ref().into();
        }
        let text = message.to_string();
        if text.len() > MAX_MESSAGE_BYTES {
            let _ =
                reply.send(Err(Error::invalid("the input is over 64 MiB; pass less at a time")));
        } else if calls.outgoing.as_ref().is_some_and(|outgoing| outgoing.send(text).is_ok()) {
            calls.waiting.insert(id, Waiting { session: self.session.clone(), method, reply });
        }
        Reply { id, calls: self.calls.clone(), receiver }
    }

    /// Sends a command whose reply is of no use.
    pub fn tell(&self, method: &'static str, params: Value) {
        drop(self.call(method, params));
    }

    /// Fails this session's calls, which a crashed or detached target will never answer.
    pub fn abandon(&self, error: &Error) {
        for (_, call) in
            self.calls.lock().waiting.extract_if(|_, call| call.session == self.session)
        {
            let _ = call.reply.send(Err(error.clone()));
        }
    }

    /// Ends the connection, and with it every call.
    pub fn close(&self) {
        let mut calls = self.calls.lock();
        calls.outgoing = None;
        calls.waiting.clear();
    }

    fn receive(&self, bytes: &[u8], listener: &dyn Listener) {
        let parsed = serde_json::from_slice::<Message>(bytes).or_else(|_| {
            serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(bytes)))
        });
        match parsed {
            Ok(event @ Message { id: None, .. }) => listener.event(self, &event),
            Ok(Message { id: Some(id), result, error, .. }) => {
                self.answer(id, |method| match error["message"].as_str() {
                    None => Ok(result),
                    Some(cause) => Err(rejection(method, cause)),
                })
            }
            Err(error) => {
                if let Some(id) = leading_id(bytes) {
                    self.answer(id, |_| Err(error.into()));
                }
            }
        }
    }

    fn answer(&self, id: u64, outcome: impl FnOnce(&str) -> Result<Value>) {
        if let Some(call) = self.calls.lock().waiting.remove(&id) {
            let _ = call.reply.send(outcome(call.method));
        }
    }
}

fn rejection(method: &str, cause: &str) -> Error {
    if GONE.iter().any(|wording| cause.contains(wording)) {
        Error::document_gone()
    } else if cause == "Target crashed" {
        Error::tab_crashed()
    } else {
        Error::new(ErrorKind::Protocol, format!("the browser refused {method}: {cause}"))
    }
}

/// Chromium writes a reply's id first, so it can be read when the rest cannot.
fn leading_id(bytes: &[u8]) -> Option<u64> {
    let rest = bytes.strip_prefix(br#"{"id":"#)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&rest[..digits]).ok()?.parse().ok()
}

/// Pages may hold half of a surrogate pair, which JSON can spell and a Rust string cannot hold.
fn without_lone_surrogates(json: &str) -> String {
    let unit_at = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, lone) = match (unit_at(rest), rest.get(6..).and_then(unit_at)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, false),
            (Some(0xD800..0xE000), _) => (6, true),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended.push_str(if lone { "\u{fffd}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    mended + rest
}

/// The answer to a call. Dropping it forgets the call.
pub(crate) struct Reply {
    id: u64,
    calls: Arc<Mutex<Calls>>,
    receiver: oneshot::Receiver<Result<Value>>,
}

impl Future for Reply {
    type Output = Result<Value>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.receiver)
            .poll(context)
            .map(|sent| sent.unwrap_or_else(|_| Err(Error::browser_gone())))
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        self.calls.lock().waiting.remove(&self.id);
    }
}

/// Reads a string of a protocol message, where an absent one means the same as an empty one.
pub(crate) trait Text {
    fn text(&self, name: &str) -> &str;
}

impl Text for Value {
    fn text(&self, name: &str) -> &str {
        self[name].as_str().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Deaf;

    impl Listener for Deaf {
        fn event(&self, _: &Channel, _: &Message) {}
        fn disconnected(&self) {}
    }

    async fn reply_to_first_call(bytes: &[u8]) -> Result<Value> {
        let (channel, _queue) = Channel::new();
        let reply = channel.call("Runtime.evaluate", json!({}));
        channel.receive(bytes, &Deaf);
        reply.await
    }

    #[tokio::test]
    async fn an_unreadable_reply_fails_its_caller() {
        let error =
            reply_to_first_call(br#"{"id":1,"result":{"value":"#).await.expect_err("cut short");
        assert_eq!(error.kind, ErrorKind::Protocol);
    }

    #[tokio::test]
    async fn broken_unicode_is_replaced() {
        let reply =
            reply_to_first_call(br#"{"id":1,"result":"\ud83d \ud83d\ude00 \\ud83d \ude00"}"#).await;
        assert_eq!(reply.expect("readable"), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }

    #[tokio::test]
    async fn closing_fails_present_and_future_calls() {
        let (channel, _queue) = Channel::new();
        let before = channel.call("Page.enable", json!({}));
        channel.close();
        for reply in [before, channel.call("Page.enable", json!({}))] {
            assert_eq!(reply.await.expect_err("closed").kind, ErrorKind::BrowserGone);
        }
    }

    #[test]
    fn a_dropped_call_leaves_nothing_behind() {
        let (channel, _queue) = Channel::new();
        channel.tell("Page.enable", json!({}));
        assert!(channel.calls.lock().waiting.is_empty());
    }
}
