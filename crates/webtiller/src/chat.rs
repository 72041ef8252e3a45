//! Chat models: the interface, and its implementation for every supported provider.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use webtiller_models::Meter;
use webtiller_models::chat::{self, Client};

use crate::{
    ChatRequest, ChatSettings, Completion, Error, ErrorKind, Message, Result, Role, settings,
};

const DEFAULT_CHUNK_CHARS: usize = 100_000;

/// A language model. Implement it to bring one that [`Chat`] does not serve.
#[async_trait]
pub trait ChatModel: Send + Sync {
    /// With `request.schema`, the reply's text must be JSON. The caller checks it against the schema.
    async fn complete(&self, request: &ChatRequest) -> Result<Completion>;

    fn name(&self) -> &str;

    #[doc(hidden)]
    async fn complete_metered(&self, request: &ChatRequest, meter: &Meter) -> Result<Completion> {
        self.complete(request)
            .await
            .inspect(|completion| meter.record(None, self.name(), None, completion.tokens))
    }

    /// A model that knows the limit does not wait past it for a provider to take requests again.
    #[doc(hidden)]
    async fn complete_within(
        &self,
        request: &ChatRequest,
        meter: &Meter,
        limit: Duration,
    ) -> Result<Completion> {
        let reply = tokio::time::timeout(limit, self.complete_metered(request, meter)).await;
        reply.map_err(|_| Error::new(ErrorKind::Timeout, format!("{} timed out", self.name())))?
    }

    /// How much page text one request may carry.
    #[doc(hidden)]
    fn chunk_chars(&self) -> usize {
        DEFAULT_CHUNK_CHARS
    }
}

/// A provider's model. `docs/reference/models.md` lists the providers and their variables.
pub struct Chat(Client);

impl Chat {
    /// Takes `provider/model`, and fails at once if the provider's key is not set.
    pub fn new(model: impl Into<String>) -> Result<Self> {
        Self::with_settings(ChatSettings::new(model))
    }

    pub fn with_settings(settings: ChatSettings) -> Result<Self> {
        Ok(Self(Client::new(settings)?))
    }

    /// A model by its id on the endpoint that deciders use: the one in `WEBTILLER_LLM_BASE_URL`,
    /// else OpenRouter. With neither, `provider/model` goes to that provider.
    pub fn on_llm_endpoint(id: &str) -> Result<Self> {
        let (base_url, api_key) =
            (settings::variable("LLM_BASE_URL"), settings::variable("LLM_API_KEY"));
        let prefix = match (settings::other_llm_endpoint(), settings::openrouter_key()) {
            (Some(_), _) => "compatible/",
            (None, None) if chat::has_key_for(id) => "",
            (None, _) => "openrouter/",
        };
        let id = id.strip_prefix(prefix).filter(|rest| rest.contains('/')).unwrap_or(id);
        let mut chosen = ChatSettings::new(format!("{prefix}{id}"));
        (chosen.base_url, chosen.api_key) = (base_url, api_key);
        Self::with_settings(chosen)
    }

    /// For what runs unattended, where a key that happens to be set must not send pages away.
    pub(crate) fn named() -> Result<Self> {
        let message = "this sends pages to a language model, and none is named for it; pass --model or llm=, or set WEBTILLER_MODEL";
        Self::new(
            settings::variable("MODEL")
                .ok_or_else(|| Error::new(ErrorKind::ModelNeeded, message))?,
        )
    }

    /// This model if its provider's key is set, and else [`Chat::configured`].
    #[doc(hidden)]
    pub fn preferring(model: &str) -> Result<Self> {
        Self::new(model).or_else(|missing| match Self::configured() {
            Err(error) if error.kind() == ErrorKind::ModelNeeded => Err(missing),
            configured => configured,
        })
    }

    /// `WEBTILLER_MODEL`, else the deciders' model, else one of the first provider with a key.
    pub fn configured() -> Result<Self> {
        let has_endpoint =
            settings::other_llm_endpoint().or_else(settings::openrouter_key).is_some();
        match (settings::variable("MODEL"), chat::configured_model()) {
            (Some(model), _) => Self::new(model),
            _ if has_endpoint => Self::on_llm_endpoint(&settings::decision_model()),
            (_, Some(model)) => Self::new(model),
            _ => Err(Error::new(
                ErrorKind::ModelNeeded,
                "this needs a language model; name one, or set a key such as OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY",
            )),
        }
    }
}

#[async_trait]
impl ChatModel for Chat {
    async fn complete(&self, request: &ChatRequest) -> Result<Completion> {
        self.complete_metered(request, &Meter::default()).await
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    async fn complete_metered(&self, request: &ChatRequest, meter: &Meter) -> Result<Completion> {
        self.0.complete(request, meter, None).await
    }

    async fn complete_within(
        &self,
        request: &ChatRequest,
        meter: &Meter,
        limit: Duration,
    ) -> Result<Completion> {
        self.0.complete(request, meter, Some(limit)).await
    }

    fn chunk_chars(&self) -> usize {
        self.0.chunk_chars()
    }
}

impl dyn ChatModel {
    /// A reply that fits `request.schema`. One that does not is asked for again once, with its fault.
    pub async fn structured(&self, request: &ChatRequest) -> Result<Completion> {
        Ok(self.structured_metered(request.clone(), &Meter::default()).await?.1)
    }

    pub(crate) async fn structured_metered(
        &self,
        mut request: ChatRequest,
        meter: &Meter,
    ) -> Result<(Value, Completion)> {
        let schema = request.schema.clone().unwrap_or(Value::Bool(true));
        let mut fault = String::new();
        for _ in 0..2 {
            let completion = match self.complete_metered(&request, meter).await {
                Err(error) if error.kind() == ErrorKind::LlmParsing => {
                    fault = error.to_string();
                    continue;
                }
                other => other?,
            };
            fault = match completion.json() {
                Ok(reply) => match chat::validate(&reply, &schema) {
                    Ok(()) => {
                        let completion = Completion::new(reply.to_string(), completion.tokens);
                        return Ok((reply, completion));
                    }
                    Err(error) if error.kind() == ErrorKind::LlmParsing => error.to_string(),
                    Err(error) => return Err(error),
                },
                Err(error) => format!("it is not JSON: {error}"),
            };
            let said =
                if completion.text.trim().is_empty() { "(nothing)" } else { &completion.text };
            let correction =
                format!("That does not fit the schema: {fault}. Reply again, with only the JSON.");
            request.messages.push(Message::new(Role::Assistant, said));
            request.messages.push(Message::new(Role::User, correction));
        }
        let message = format!(
            "{} twice gave a reply that does not fit the schema ({fault}); simplify the schema, or use another model",
            self.name()
        );
        Err(Error::new(ErrorKind::LlmParsing, message))
    }
}
