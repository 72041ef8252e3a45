use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::LlmWriter;
use crate::{
    Answer, Answers, Chat, ChatModel, ChatRequest, Decider, Error, ErrorKind, Message, Question,
    Questions, Result, Role, State, WriteContext, settings,
};

const PROMPT: &str = include_str!("prompts/decide.txt");

/// Decides with any chat model, in one call. It cannot say how sure it is, so `act` reports no
/// confidence, and the option that `choose` returns gets probability 1.
pub struct LlmDecider {
    model: Arc<dyn ChatModel>,
    writer: LlmWriter,
}

impl LlmDecider {
    /// The same model writes the text for fields, unless [`LlmDecider::writer`] names another.
    pub fn new(model: Arc<dyn ChatModel>) -> Self {
        Self { writer: LlmWriter::new(model.clone()), model }
    }

    /// With the models that the environment names.
    pub fn from_environment() -> Result<Self> {
        let model = Arc::new(Chat::on_llm_endpoint(&settings::decision_model())?);
        let writer =
            LlmWriter::from_environment()?.unwrap_or_else(|| LlmWriter::new(model.clone()));
        Ok(Self { model, writer })
    }

    pub fn writer(self, writer: LlmWriter) -> Self {
        Self { writer, ..self }
    }
}

/// Asks for JSON. A reply that is none is an invalid decision, which the caller asks for again.
pub(super) async fn ask(
    model: &dyn ChatModel,
    prompt: &str,
    input: String,
    properties: Map<String, Value>,
    meter: &webtiller_models::Meter,
) -> Result<Value> {
    let schema = json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties, "additionalProperties": false});
    let request = ChatRequest::new(
        [Message::new(Role::System, prompt.trim()), Message::new(Role::User, input)],
        Some(schema),
    );
    let invalid = |cause: String| Error::new(ErrorKind::InvalidDecision, cause);
    match model.complete_metered(&request, meter).await {
        Ok(completion) => completion
            .json()
            .map_err(|_| invalid(format!("{} did not reply with JSON", model.name()))),
        Err(error) if error.kind() == ErrorKind::LlmParsing => Err(invalid(error.to_string())),
        Err(error) => Err(error),
    }
}

#[async_trait]
impl Decider for LlmDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        let property = |question: &Question| match question {
            Question::Choice { criteria, .. } => {
                json!({"type": "string", "enum": criteria.keys().collect::<Vec<_>>()})
            }
            _ => json!({"type": "boolean"}),
        };
        let properties =
            questions.iter().map(|(name, question)| (name.clone(), property(question))).collect();
        let input = format!("State:\n{}\n\nQuestions:\n{}", json!(state), json!(questions));
        let reply = ask(&*self.model, PROMPT, input, properties, &state.call.meter).await?;
        let answer = |question: &Question, value: &Value| match value {
            Value::Bool(yes) => Some(Answer::yes(f64::from(*yes))),
            Value::String(choice) if state.instruction.is_some() => {
                let mut answer = Answer::certain(choice);
                answer.confidence = None;
                Some(answer)
            }
            Value::String(choice) => Some(Answer::weighed(
                choice,
                1.0,
                question
                    .labels()
                    .map(|label| (label.to_owned(), f64::from(label == choice)))
                    .collect(),
            )),
            _ => None,
        };
        Ok(questions
            .iter()
            .filter_map(|(name, question)| Some((name.clone(), answer(question, &reply[name])?)))
            .collect())
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        self.writer.write(context).await
    }

    fn name(&self) -> &str {
        "llm"
    }
}
