use async_trait::async_trait;
use serde_json::json;
use webtiller_grounding::offer::chosen_operation;
use webtiller_models::jev::Jev;

use super::LlmWriter;
use crate::{
    Answers, Decider, Error, ErrorKind, JevRoute, JevSettings, Questions, Result, State,
    WriteContext, settings,
};

/// Decides with TypeSafe's Jev, which gives a calibrated probability for each option.
pub struct JevDecider {
    jev: Jev,
    /// Jev cannot write.
    writer: Option<LlmWriter>,
}

impl JevDecider {
    /// Its writer is the environment's, if an LLM endpoint is configured.
    pub fn new(mut chosen: JevSettings) -> Result<Self> {
        let is_direct = chosen.url.is_some()
            || chosen.api_key.is_some()
            || settings::plain_variable("TYPESAFE_API_KEY").is_some();
        if chosen.route.map_or(!is_direct, |route| route == JevRoute::OpenRouter)
            && chosen.url.is_none()
        {
            chosen.route = Some(JevRoute::OpenRouter);
            chosen.api_key = chosen.api_key.or_else(settings::openrouter_key_of_llm_endpoint);
        }
        Ok(Self { jev: Jev::new(chosen)?, writer: LlmWriter::from_environment()? })
    }

    pub fn writer(self, writer: LlmWriter) -> Self {
        Self { writer: Some(writer), ..self }
    }
}

#[async_trait]
impl Decider for JevDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        // Of the target questions, only the chosen operation's is worth a second request.
        let matters = |name: &str, answers: &Answers| {
            chosen_operation(answers)
                .is_none_or(|operation| operation.target_question() == Some(name))
        };
        self.jev.ask(&json!(state), questions, matters, &state.call.meter).await
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        let advice = "set OPENROUTER_API_KEY or WEBTILLER_LLM_BASE_URL for a model that does";
        let missing = || {
            Error::new(
                ErrorKind::NoActionFound,
                format!(
                    "Jev chose to type in {:?}, but writes no text; {advice}",
                    context.field.name
                ),
            )
        };
        self.writer.as_ref().ok_or_else(missing)?.write(context).await
    }

    fn name(&self) -> &str {
        "jev"
    }
}
