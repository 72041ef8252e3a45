//! One call's socket: requests to the user's coroutines go out on it, and then the outcome.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::ReadHalf;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use webtiller::internal::sys::PairedStream;
use webtiller::{
    Answers, ChatModel, ChatRequest, Completion, Decider, Error, ErrorKind, Notifier, Questions,
    Result, State, WriteContext, async_trait,
};

/// The way back to the Python code that made the call.
#[derive(Clone)]
pub struct Caller {
    outbox: mpsc::UnboundedSender<String>,
    waiting: Arc<Mutex<Waiting>>,
}

#[derive(Default)]
struct Waiting {
    last_id: u64,
    replies: HashMap<u64, oneshot::Sender<Value>>,
}

/// Cancels the coroutine if it is dropped before its reply, as by a timeout.
struct Pending<'a>(&'a Caller, u64);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Self(caller, id) = self;
        if caller.waiting.lock().replies.remove(id).is_some() {
            caller.tell(&json!({"cancel": id}));
        }
    }
}

/// Runs the work until it ends, or until Python closes the socket, which cancels it.
pub async fn serve<F>(socket: PairedStream, work: impl FnOnce(Caller) -> F)
where
    F: Future<Output = Result<Box<RawValue>>> + Send + 'static,
{
    let (reader, mut writer) = tokio::io::split(socket);
    let (outbox, mut outgoing) = mpsc::unbounded_channel();
    let caller = Caller { outbox, waiting: Arc::default() };
    // In a task of its own, a panic becomes an error and leaves no caller waiting.
    let task = tokio::spawn(work(caller.clone()));
    let abort = task.abort_handle();
    let finish = async {
        let crashed = |panic| {
            let message = format!("webtiller failed ({panic}); please report it");
            Err(Error::new(ErrorKind::Protocol, message))
        };
        let _ = caller.outbox.send(match task.await.unwrap_or_else(crashed) {
            Ok(result) => format!("{{\"result\":{result}}}"),
            Err(error) => json!({"error": error}).to_string(),
        });
    };
    let speak = async {
        while let Some(line) = outgoing.recv().await {
            let _ = writer.write_all((line + "\n").as_bytes()).await;
        }
    };
    tokio::select! {
        _ = async { tokio::join!(finish, speak) } => {}
        () = caller.listen(reader) => abort.abort(),
    }
}

impl Caller {
    /// Sends a line that gets no reply.
    pub fn tell(&self, message: &Value) {
        let _ = self.outbox.send(message.to_string());
    }

    /// Each line is an id, a space, and the reply.
    async fn listen(&self, socket: ReadHalf<PairedStream>) {
        let mut lines = BufReader::new(socket).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let (id, reply) = line.split_once(' ').unwrap_or_default();
            if let Some(waiter) =
                id.parse().ok().and_then(|id| self.waiting.lock().replies.remove(&id))
            {
                let _ = waiter.send(serde_json::from_str(reply).unwrap_or_default());
            }
        }
    }

    /// `malformed` is the kind of error for a result that does not have the shape of `T`.
    pub async fn call<T: DeserializeOwned>(
        &self,
        callback: &str,
        arguments: impl Serialize,
        malformed: ErrorKind,
    ) -> Result<T> {
        let (waiter, reply) = oneshot::channel();
        let pending = {
            let waiting = &mut *self.waiting.lock();
            waiting.last_id += 1;
            waiting.replies.insert(waiting.last_id, waiter);
            Pending(self, waiting.last_id)
        };
        self.tell(&json!({"id": pending.1, "callback": callback, "arguments": arguments}));
        let mut reply = reply.await.unwrap_or_default();
        let unusable = |cause: String| {
            Error::new(malformed, format!("{callback} returned something unusable: {cause}"))
        };
        match (Error::deserialize(&reply["error"]), reply.get_mut("result")) {
            (Ok(error), _) => Err(error),
            (_, Some(result)) => {
                serde_json::from_value(result.take()).map_err(|error| unusable(error.to_string()))
            }
            _ => Err(unusable("it nests too deeply, or holds half of a surrogate pair".to_owned())),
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
