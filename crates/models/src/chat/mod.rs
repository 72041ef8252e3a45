//! One chat interface for every provider.
//!
//! `providers` says how each differs, `settings` finds its address and key, `schema` fits a reply's
//! schema to it, and a `dialect` speaks its wire format.

mod dialect;
mod message;
mod providers;
mod schema;
mod settings;
mod vertex;

use dialect::{Format, Outgoing};
pub use message::{ChatRequest, Completion, Detail, Message, Part, Role};
use parking_lot::Mutex;
use providers::{Provider, SUCCESSORS, Structure};
pub use schema::validate;
use serde_json::Value;
pub use settings::{ChatSettings, configured_model, has_key_for};

use crate::http::Endpoint;
use crate::{Error, ErrorKind, Meter, Result};

pub struct Client {
    settings: ChatSettings,
    provider: &'static Provider,
    /// The model's id on the wire.
    id: String,
    endpoint: Endpoint,
    account: Option<vertex::ServiceAccount>,
    /// Lowered when the provider rejects a request, so that no later one fails the same way.
    abilities: Mutex<Abilities>,
}

#[derive(Clone, Copy)]
struct Abilities {
    structure: Structure,
    vision: bool,
    /// It has taken a schema, so a later rejection is that schema's fault and not its own.
    takes_schemas: bool,
}

impl Abilities {
    fn learn(&mut self, worked: Self, used: Structure) {
        self.vision &= worked.vision;
        self.takes_schemas |= used == Structure::Schema;
        if !self.takes_schemas {
            self.structure = worked.structure;
        }
    }
}

impl Client {
    pub fn new(settings: ChatSettings) -> Result<Self> {
        let (provider, id) = settings.provider()?;
        let (endpoint, account) = settings.endpoint(provider, &id)?;
        let vision =
            settings.vision.unwrap_or(!provider.text_only.iter().any(|part| id.contains(part)));
        let abilities =
            Mutex::new(Abilities { structure: provider.structure, vision, takes_schemas: false });
        Ok(Self { settings, provider, id, endpoint, account, abilities })
    }

    pub fn name(&self) -> &str {
        &self.settings.model
    }

    /// How much page text one request may carry.
    pub fn chunk_chars(&self) -> usize {
        self.provider.chunk_chars
    }

    pub async fn complete(&self, request: &ChatRequest, meter: &Meter) -> Result<Completion> {
        let mut abilities = *self.abilities.lock();
        loop {
            let (body, structure) = self.body(request, abilities);
            let error = match self.post(&body, meter).await {
                Ok(completion) => {
                    self.abilities.lock().learn(abilities, structure);
                    return Ok(restored(completion, request.schema.as_ref()));
                }
                Err(error) => error,
            };
            let shows_images = abilities.vision && request.messages.iter().any(Message::has_images);
            match (error.kind, structure) {
                (ErrorKind::SchemaRejected, Structure::Schema) => {
                    abilities.structure = Structure::JsonObject
                }
                (ErrorKind::SchemaRejected, Structure::JsonObject) => {
                    abilities.structure = Structure::Prompt
                }
                (ErrorKind::ImagesRejected, _) if shows_images => abilities.vision = false,
                _ => return Err(self.with_successor(error)),
            }
        }
    }

    /// The request's body, and how it holds the reply to the schema.
    fn body(&self, request: &ChatRequest, abilities: Abilities) -> (Value, Structure) {
        let mut messages = request.messages.clone();
        if !abilities.vision {
            messages
                .iter_mut()
                .for_each(|message| *message = Message::new(message.role, message.text()));
        }
        let fitted = request
            .schema
            .as_ref()
            .filter(|_| abilities.structure == Structure::Schema)
            .and_then(|schema| self.provider.subset.fit(schema));
        let in_full = fitted.as_ref().is_some_and(|(_, in_full)| *in_full);
        let (format, structure) = match (fitted, &request.schema) {
            (Some((fitted, _)), _) => (Format::Schema(fitted), Structure::Schema),
            (None, Some(_)) if abilities.structure < Structure::Prompt => {
                (Format::JsonObject, Structure::JsonObject)
            }
            _ => (Format::Text, Structure::Prompt),
        };
        if let Some(schema) = request.schema.as_ref().filter(|_| !in_full) {
            // Some servers take only one system message, and only as the first.
            match messages.first_mut().filter(|first| first.role == Role::System) {
                Some(system) => system.parts.push(Part::Text { text: schema::instruction(schema) }),
                None => messages.insert(0, Message::new(Role::System, schema::instruction(schema))),
            }
        }
        let Self { provider, settings, .. } = self;
        let temperature = settings.temperature.filter(|_| provider.takes_temperature);
        let mut body = provider.dialect.write(&Outgoing {
            provider,
            model: &self.id,
            messages: &messages,
            format,
            temperature,
            max_tokens: settings.max_tokens,
        });
        let own = [
            provider.extra,
            if structure == Structure::Prompt { "{}" } else { provider.structured_extra },
        ];
        for (name, value) in own
            .iter()
            .filter_map(|json| serde_json::from_str(json).ok())
            .chain(settings.extra_body.clone())
            .flatten()
        {
            body[name] = value;
        }
        (body, structure)
    }

    async fn post(&self, body: &Value, meter: &Meter) -> Result<Completion> {
        let listed =
            self.provider.prices.iter().find(|(id, _)| *id == self.id).map(|(_, price)| *price);
        let read = |reply: Value| {
            let (tokens, text) = self.provider.dialect.read(&reply, self.provider);
            if tokens.is_some() || text.is_ok() {
                meter.record(
                    self.provider.price_id,
                    &self.id,
                    self.settings.price.or(listed),
                    tokens,
                );
            }
            text.map(|text| Completion::new(message::without_thinking(&text), tokens))
        };
        match &self.account {
            Some(account) => account.authorized(&self.endpoint).await?.post(body, read).await,
            None => self.endpoint.post(body, read).await,
        }
    }

    fn with_successor(&self, error: Error) -> Error {
        match SUCCESSORS
            .iter()
            .find(|(retired, _)| *retired == self.id && error.kind == ErrorKind::Rejected)
        {
            Some((_, successor)) => Error::new(
                error.kind,
                format!("{error}. If it has been retired, its successor is {successor}"),
            ),
            None => error,
        }
    }
}

fn restored(completion: Completion, schema: Option<&Value>) -> Completion {
    match schema.zip(completion.json().ok()) {
        Some((schema, reply)) => {
            Completion { text: schema::restore(reply, schema).to_string(), ..completion }
        }
        None => completion,
    }
}
