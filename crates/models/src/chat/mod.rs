//! One chat interface for every provider.
//!
//! `providers` says how each differs, `settings` finds its address and key, `schema` fits a reply's
//! schema to it, `abilities` learns what it rejects, and a `dialect` speaks its wire format.

mod abilities;
mod dialect;
mod message;
mod providers;
mod sampling;
mod schema;
mod settings;
mod vertex;

use std::sync::Once;
use std::time::Duration;

use abilities::{Abilities, Form};
use dialect::{Format, Outgoing};
pub use message::{ChatRequest, Completion, Detail, Message, Part, Role};
use parking_lot::Mutex;
use providers::{Provider, Structure};
pub use sampling::ReasoningEffort;
pub(crate) use sampling::Setting;
#[doc(hidden)]
pub use schema::{check_schema, validate};
use serde_json::{Map, Value};
pub use settings::ChatSettings;
#[doc(hidden)]
pub use settings::{configured_model, has_key_for};

use crate::failure::{Cause, Failed};
use crate::http::{Deadline, Endpoint};
use crate::{Error, Meter, Result};

#[doc(hidden)]
pub struct Client {
    settings: ChatSettings,
    provider: &'static Provider,
    /// The model's id, as its provider spells it.
    id: String,
    endpoint: Endpoint,
    account: Option<vertex::ServiceAccount>,
    abilities: Mutex<Abilities>,
    blindness_warning: Once,
}

impl Client {
    pub fn new(settings: ChatSettings) -> Result<Self> {
        let (provider, id) = settings.provider()?;
        let (endpoint, account) = settings.endpoint(provider, &id)?;
        let has_vision = settings.vision.unwrap_or(provider.has_vision(&id));
        let abilities = Mutex::new(Abilities::new(Form {
            structure: provider.structure,
            images: if has_vision { usize::MAX } else { 0 },
            sampling: settings.sampling()?.fitted_to(provider),
        }));
        let blindness_warning = Once::new();
        Ok(Self { settings, provider, id, endpoint, account, abilities, blindness_warning })
    }

    pub fn name(&self) -> &str {
        &self.settings.model
    }

    /// How much page text one request may carry.
    pub fn chunk_chars(&self) -> usize {
        self.provider.chunk_chars
    }

    /// `limit` replaces the default timeout, and shortens one that was set.
    pub async fn complete(
        &self,
        request: &ChatRequest,
        meter: &Meter,
        limit: Option<Duration>,
    ) -> Result<Completion> {
        let own = self.endpoint.timeout;
        let limit = limit.filter(|limit| self.settings.timeout.is_none() || *limit < own);
        let deadline = Deadline::after(limit.unwrap_or(own));
        let schema = request.schema.as_ref();
        let mut tried = self.abilities.lock().form_for(schema, self.count_images(request));
        let enforced = schema.filter(|_| tried.structure == Structure::Schema);
        let fitted = enforced.and_then(|schema| self.provider.subset.fit(schema));
        if fitted.is_none() {
            tried.structure = tried.structure.max(Structure::JsonObject);
        }
        let mut form = tried;
        loop {
            let body = self.body(request, form, fitted.as_ref());
            match self.post(&body, meter, deadline).await {
                Ok(completion) => {
                    tracing::debug!("{} replied, with {:?}", self.name(), completion.tokens);
                    self.abilities.lock().learn(self.name(), schema, tried, form);
                    return Ok(restored(completion, schema));
                }
                Err(failed) => {
                    form = form.plainer(&failed).ok_or_else(|| self.explained(failed))?
                }
            }
        }
    }

    fn count_images(&self, request: &ChatRequest) -> usize {
        let count = request.messages.iter().map(Message::count_images).sum();
        if count > 0 && self.settings.vision.is_none() && !self.provider.has_vision(&self.id) {
            self.blindness_warning.call_once(|| {
                let name = self.name();
                tracing::warn!("{name} takes no images, so it is sent none; set vision if it does");
            });
        }
        count
    }

    /// `fitted` is the schema as the provider takes it, and whether that is all of it.
    fn body(&self, request: &ChatRequest, form: Form, fitted: Option<&(Value, bool)>) -> Value {
        let Self { provider, settings, .. } = self;
        let fitted = fitted.filter(|_| form.structure == Structure::Schema);
        let format = match (fitted, form.structure) {
            (Some((fitted, _)), _) => Format::Schema(fitted.clone()),
            (None, Structure::Prompt) => Format::Text,
            (None, _) => Format::JsonObject,
        };
        let mut messages = message::with_last_images(&request.messages, form.images);
        let is_shown = fitted.is_some_and(|(_, in_full)| *in_full) && self.shows_schema();
        if let Some(schema) = request.schema.as_ref().filter(|_| !is_shown) {
            let enforced =
                fitted.filter(|_| provider.subset.all_required).map(|(fitted, _)| fitted);
            let text = schema::instruction(schema, enforced);
            // Some servers take only one system message, and only as the first.
            match messages.first_mut().filter(|first| first.role == Role::System) {
                Some(system) => system.parts.push(Part::Text { text }),
                None => messages.insert(0, Message::new(Role::System, text)),
            }
        }
        let mut body = provider.dialect.write(&Outgoing {
            provider,
            model: settings.deployment.as_deref().unwrap_or(&self.id),
            messages: &messages,
            format,
            sampling: form.sampling,
            max_tokens: settings.max_tokens,
        });
        let structured = (form.structure != Structure::Prompt).then_some(provider.structured_extra);
        let own = [provider.extra].into_iter().chain(structured).flat_map(serde_json::from_str);
        own.chain(settings.extra_body.clone()).for_each(|fields| merge(&mut body, fields));
        body
    }

    /// Whether the provider puts the schema before the model. Other servers only constrain the
    /// reply by it, and any of them can stand at another address.
    fn shows_schema(&self) -> bool {
        let host = self.endpoint.url.host_str().unwrap_or_default();
        let extra = self.settings.extra_body.as_ref();
        self.provider.shows_schema_at.iter().any(|domain| host.ends_with(domain))
            && !extra.is_some_and(|extra| extra.contains_key("response_format"))
    }

    async fn post(
        &self,
        body: &Value,
        meter: &Meter,
        deadline: Deadline,
    ) -> Result<Completion, Failed> {
        let listed =
            self.provider.prices.iter().find(|(id, _)| *id == self.id).map(|(_, price)| *price);
        let price = self.settings.price.or(listed);
        let read = |reply: Value| {
            let (tokens, text) = self.provider.dialect.read(&reply, self.provider);
            if tokens.is_some() || text.is_ok() {
                meter.record(self.provider.price_id, &self.id, price, tokens);
            }
            text.map(|text| Completion::new(message::without_thinking(&text), tokens))
        };
        match &self.account {
            Some(account) => {
                account.authorized(&self.endpoint, deadline).await?.post(body, deadline, read).await
            }
            None => self.endpoint.post(body, deadline, read).await,
        }
    }

    fn explained(&self, failed: Failed) -> Error {
        let is_rejected = matches!(failed.cause, Some(Cause::BadRequest | Cause::Rejected));
        let error = failed.error;
        let Some(successor) = providers::successor(&self.id).filter(|_| is_rejected) else {
            return error;
        };
        let message = format!("{error}. If it has been retired, its successor is {successor}");
        Error::new(error.kind(), message)
    }
}

/// Objects are joined at every depth, since a provider's own settings sit beside the schema. An
/// object of another `type` has other members, so it replaces ours.
fn merge(body: &mut Value, fields: Map<String, Value>) {
    for (name, value) in fields {
        match (&mut body[name], value) {
            (own @ Value::Object(_), Value::Object(inner))
                if inner.get("type").is_none_or(|kind| *kind == own["type"]) =>
            {
                merge(own, inner);
            }
            (own, value) => *own = value,
        }
    }
}

fn restored(completion: Completion, schema: Option<&Value>) -> Completion {
    let Some((schema, reply)) = schema.zip(completion.json().ok()) else { return completion };
    Completion { text: schema::restore(reply, schema).to_string(), ..completion }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mock servers are never at a provider's own address.
    #[test]
    fn only_a_provider_at_its_own_address_is_trusted_to_show_the_schema() -> Result<()> {
        for (model, address, expected) in [
            ("openai/m", "https://api.openai.com/v1", true),
            ("azure/m", "https://shop.openai.azure.com", true),
            ("anthropic/m", "https://api.anthropic.com", true),
            ("gemini/m", "https://generativelanguage.googleapis.com", true),
            ("openai/m", "http://localhost:8080/v1", false),
            ("anthropic/m", "http://localhost:11434", false),
            ("openrouter/m", "https://openrouter.ai/api/v1", false),
        ] {
            let mut settings = ChatSettings::new(model);
            (settings.base_url, settings.api_key) = (Some(address.into()), Some("key".into()));
            assert_eq!(Client::new(settings)?.shows_schema(), expected, "{model} at {address}");
        }
        Ok(())
    }
}
