//! Chat models: the interface, and its implementation for every supported provider.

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

    /// How much page text one request may carry.
    #[doc(hidden)]
    fn chunk_chars(&self) -> usize {
        DEFAULT_CHUNK_CHARS
    }
}

/// A provider's model. `docs/models.md` lists the providers and their variables.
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
        let mut chosen = ChatSettings::new(format!(
            "{prefix}{}",
            id.strip_prefix(prefix).filter(|rest| rest.contains('/')).unwrap_or(id)
        ));
        (chosen.base_url, chosen.api_key) = (base_url, api_key);
        Self::with_settings(chosen)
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
        Ok(match (settings::variable("MODEL"), chat::configured_model()) {
            (Some(model), _) => Self::new(model)?,
            _ if has_endpoint => Self::on_llm_endpoint(&settings::decision_model())?,
            (_, Some(model)) => Self::new(model)?,
            _ => {
                let advice = "name one, or set a key such as OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY";
                return Err(Error::new(
                    ErrorKind::ModelNeeded,
                    format!("this needs a language model; {advice}"),
                ));
            }
        })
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
        Ok(self.0.complete(request, meter).await?)
    }

    fn chunk_chars(&self) -> usize {
        self.0.chunk_chars()
    }
}

impl dyn ChatModel {
    /// A reply that fits `request.schema`. One that does not is asked for again once, with its fault.
    pub async fn structured(&self, request: &ChatRequest) -> Result<Completion> {
        self.structured_metered(request.clone(), &Meter::default())
            .await
            .map(|(_, completion)| completion)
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
            fault = match completion.json().map(|reply| (chat::validate(&reply, &schema), reply)) {
                Ok((Ok(()), reply)) => {
                    return Ok((
                        reply.clone(),
                        Completion::new(reply.to_string(), completion.tokens),
                    ));
                }
                Ok((Err(error), _)) if error.kind != webtiller_models::ErrorKind::Malformed => {
                    return Err(error.into());
                }
                Ok((Err(error), _)) => error.message,
                Err(error) => format!("it is not JSON: {error}"),
            };
            let said =
                if completion.text.trim().is_empty() { "(nothing)" } else { &completion.text };
            let correction =
                format!("That does not fit the schema: {fault}. Reply again, with only the JSON.");
            request.messages.extend([
                Message::new(Role::Assistant, said),
                Message::new(Role::User, correction),
            ]);
        }
        Err(Error::new(
            ErrorKind::LlmParsing,
            format!(
                "{} twice gave a reply that does not fit the schema ({fault}); simplify the schema, or use another model",
                self.name()
            ),
        ))
    }
}

/// Needs a key only if it is asked something.
pub(crate) struct ConfiguredOnUse;

#[async_trait]
impl ChatModel for ConfiguredOnUse {
    async fn complete(&self, request: &ChatRequest) -> Result<Completion> {
        Chat::configured()?.complete(request).await
    }

    fn name(&self) -> &str {
        "the configured model"
    }
}
