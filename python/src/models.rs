//! Builds the models and deciders that Python objects describe.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use webtiller::{
    CascadeDecider, Chat, ChatModel, Decider, JevDecider, JevSettings, LlmDecider, LlmWriter,
    Result,
};

use crate::arguments::parse;
use crate::callbacks::{Caller, PythonDecider, PythonModel};

/// A client remembers what its provider has rejected, and Vertex's token, so the latest are kept.
static CLIENTS: Mutex<Option<IndexMap<String, Arc<Chat>>>> = Mutex::new(None);
const MAX_CLIENTS: usize = 64;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Model {
    /// `object` is unique to one Python object.
    Provider {
        object: String,
        settings: Value,
    },
    OnLlmEndpoint {
        object: String,
        id: String,
    },
    /// That model if its key is set, and else whichever is configured.
    Preferred {
        object: String,
        id: String,
    },
    Python {
        name: String,
        callback: String,
    },
}

#[derive(Deserialize)]
pub struct Writer {
    model: Model,
    fallback: Option<Model>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum DeciderSpec {
    Python { name: String },
    Jev { settings: JevSettings, writer: Option<Writer> },
    Llm { model: Option<Model>, writer: Option<Writer> },
    Cascade { remote: Option<Box<DeciderSpec>> },
}

fn client(object: String, build: impl FnOnce() -> Result<Chat>) -> Result<Arc<dyn ChatModel>> {
    let mut clients = CLIENTS.lock();
    let clients = clients.get_or_insert_default();
    let chat = clients.shift_remove(&object).map_or_else(|| build().map(Arc::new), Ok)?;
    clients.drain(..clients.len().saturating_sub(MAX_CLIENTS));
    clients.insert(object, chat.clone());
    Ok(chat)
}

impl Model {
    pub fn build(self, caller: &Caller) -> Result<Arc<dyn ChatModel>> {
        match self {
            Self::Provider { object, settings } => {
                client(object, || Chat::with_settings(parse(&settings)?))
            }
            Self::OnLlmEndpoint { object, id } => client(object, || Chat::on_llm_endpoint(&id)),
            Self::Preferred { object, id } => client(object, || Chat::preferring(&id)),
            Self::Python { name, callback } => {
                Ok(Arc::new(PythonModel { name, callback, caller: caller.clone() }))
            }
        }
    }
}

impl Writer {
    pub fn build(self, caller: &Caller) -> Result<LlmWriter> {
        let writer = LlmWriter::new(self.model.build(caller)?);
        Ok(match self.fallback {
            Some(model) => writer.fallback(model.build(caller)?),
            None => writer,
        })
    }
}

impl DeciderSpec {
    pub fn build(self, caller: &Caller) -> Result<Arc<dyn Decider>> {
        let built = |writer: Option<Writer>| writer.map(|writer| writer.build(caller)).transpose();
        Ok(match self {
            Self::Python { name } => Arc::new(PythonDecider { name, caller: caller.clone() }),
            Self::Cascade { remote: None } => Arc::new(CascadeDecider::from_environment()?),
            Self::Cascade { remote: Some(remote) } => {
                Arc::new(CascadeDecider::new(remote.build(caller)?))
            }
            Self::Jev { settings, writer } => match (JevDecider::new(settings)?, built(writer)?) {
                (decider, Some(writer)) => Arc::new(decider.writer(writer)),
                (decider, None) => Arc::new(decider),
            },
            Self::Llm { model, writer } => {
                let decider = match model {
                    Some(model) => LlmDecider::new(model.build(caller)?),
                    None => LlmDecider::from_environment()?,
                };
                match built(writer)? {
                    Some(writer) => Arc::new(decider.writer(writer)),
                    None => Arc::new(decider),
                }
            }
        })
    }
}
