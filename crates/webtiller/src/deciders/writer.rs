use std::sync::Arc;

use serde_json::{Value, json};

use super::llm::ask;
use crate::{Chat, ChatModel, Error, ErrorKind, Result, WriteContext, settings};

const PROMPT: &str = include_str!("prompts/write.txt");
const OPENROUTER_WRITER: &str = "inception/mercury-3";

/// Writes the text for a field with a chat model.
#[derive(Clone)]
pub struct LlmWriter {
    model: Arc<dyn ChatModel>,
    fallback: Option<Arc<dyn ChatModel>>,
}

impl LlmWriter {
    pub fn new(model: Arc<dyn ChatModel>) -> Self {
        Self { model, fallback: None }
    }

    /// Asked once when the first model's provider refuses on content-policy grounds.
    pub fn fallback(self, model: Arc<dyn ChatModel>) -> Self {
        Self { fallback: Some(model), ..self }
    }

    /// The writer that the environment names, if it has an LLM endpoint or names a text model.
    pub fn from_environment() -> Result<Option<Self>> {
        let deciding = settings::decision_model();
        let usual = settings::other_llm_endpoint()
            .map(|_| deciding.clone())
            .or(settings::openrouter_key().map(|_| OPENROUTER_WRITER.to_owned()));
        let Some(writing) = settings::variable("ACT_TEXT_MODEL").or(usual) else { return Ok(None) };
        let model = Arc::new(Chat::on_llm_endpoint(&writing)?);
        // A refused request is never repeated on the same model.
        let fallback = Chat::on_llm_endpoint(&deciding).ok().filter(|_| deciding != writing);
        Ok(Some(Self { model, fallback: fallback.map(|chat| Arc::new(chat) as _) }))
    }

    /// The text to type, or `None` if nothing says what belongs in the field.
    pub async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        let mut refusals = Vec::new();
        for model in [&self.model].into_iter().chain(&self.fallback) {
            let properties =
                [("text".to_owned(), json!({"type": ["string", "null"]}))].into_iter().collect();
            match ask(&**model, PROMPT, json!(context).to_string(), properties, &context.call.meter)
                .await
            {
                Err(error) if error.kind() == ErrorKind::ContentFilter => {
                    refusals.push(error.to_string())
                }
                reply => return text_of(&reply?),
            }
        }
        Err(Error::new(
            ErrorKind::NoActionFound,
            format!(
                "no text was written for {:?}: {}",
                context.field.name,
                refusals.join(". Then ")
            ),
        ))
    }
}

fn text_of(reply: &Value) -> Result<Option<String>> {
    match reply.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.get("text"))
    {
        Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.clone())),
        _ => Err(Error::new(ErrorKind::InvalidDecision, "the reply was not {\"text\": …}")),
    }
}
