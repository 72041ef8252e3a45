//! One call's socket: requests to the user's coroutines go out on it, and then the outcome.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::{Mutex, mpsc};
use webtiller::{
    Answers, ChatModel, ChatRequest, Completion, Decider, Error, ErrorKind, Notifier, Questions,
    Result, State, WriteContext, async_trait,
};

/// The way back to the Python code that made the call.
#[derive(Clone)]
pub struct Caller(Arc<Mutex<(OwnedWriteHalf, mpsc::UnboundedReceiver<String>)>>);

/// Runs the work until it ends, or until Python closes the socket, which cancels it.
pub async fn serve<F>(socket: UnixStream, work: impl FnOnce(Caller) -> F)
where
    F: Future<Output = Result<Box<RawValue>>> + Send + 'static,
{
    let (reader, writer) = socket.into_split();
    let (replies, inbox) = mpsc::unbounded_channel();
    let caller = Caller(Arc::new(Mutex::new((writer, inbox))));
    let listen = async {
        let mut lines = BufReader::new(reader).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let _ = replies.send(line);
        }
    };
    // In a task of its own, a panic becomes an error and leaves no caller waiting.
    let mut task = tokio::spawn(work(caller.clone()));
    let outcome = tokio::select! {
        outcome = &mut task => outcome,
        () = listen => return task.abort(),
    };
    let line = match outcome.unwrap_or_else(|panic| {
        Err(Error::new(
            ErrorKind::Protocol,
            format!("webtiller failed ({panic}); please report it"),
        ))
    }) {
        Ok(result) => format!("{{\"result\":{result}}}\n"),
        Err(error) => format!("{}\n", json!({"error": error})),
    };
    let _ = caller.0.lock().await.0.write_all(line.as_bytes()).await;
}

impl Caller {
    /// `malformed` is the kind of error for a result that does not have the shape of `T`.
    pub async fn call<T: DeserializeOwned>(
        &self,
        callback: &str,
        arguments: impl Serialize,
        malformed: ErrorKind,
    ) -> Result<T> {
        let (writer, inbox) = &mut *self.0.lock().await;
        let request = format!("{}\n", json!({"callback": callback, "arguments": arguments}));
        let _ = writer.write_all(request.as_bytes()).await;
        let reply = inbox.recv().await.unwrap_or_default();
        let unusable = |error: serde_json::Error| {
            Error::new(malformed, format!("{callback} returned something unusable: {error}"))
        };
        match serde_json::from_str::<Value>(&reply).map_err(unusable)?.get_mut("result") {
            Some(result) => serde_json::from_value(result.take()).map_err(unusable),
            // Python raises the user's own exception in place of this one.
            None => Err(Error::new(ErrorKind::Callback, format!("{callback} raised an exception"))),
        }
    }
}

/// A decider written in Python.
pub struct PythonDecider {
    pub name: String,
    pub caller: Caller,
}

#[async_trait]
impl Decider for PythonDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        self.caller.call("choose", (state, questions), ErrorKind::InvalidDecision).await
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        self.caller.call("write", [context], ErrorKind::InvalidDecision).await
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// An object with `ainvoke`. `callback` tells it from the call's other models.
pub struct PythonModel {
    pub name: String,
    pub callback: String,
    pub caller: Caller,
}

#[async_trait]
impl ChatModel for PythonModel {
    async fn complete(&self, request: &ChatRequest) -> Result<Completion> {
        self.caller.call(&self.callback, [request], ErrorKind::LlmParsing).await
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// A notifier written in Python. Its callback returns why it failed, if it did.
pub struct PythonNotifier(pub Caller);

#[async_trait]
impl Notifier for PythonNotifier {
    async fn send_message(&self, text: &str) -> Result<()> {
        let fault: Option<String> =
            self.0.call("send_message", [text], ErrorKind::Notification).await?;
        fault.map_or(Ok(()), |fault| {
            Err(Error::new(
                ErrorKind::Notification,
                format!("the notifier failed ({fault}); check its send_message"),
            ))
        })
    }
}
