//! The decider that runs in this process, on the CPU, with no key. This loads its model, and the
//! grounding crate does its thinking.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use webtiller_encoder::Encoder;
use webtiller_grounding::offer::OPERATION;
use webtiller_grounding::{ADAPTER, Decision, Instruction, Progress, Scene, SentenceEncoder};
use webtiller_models::hub::{self, MODEL_NAME};

use super::CallContext;
use crate::{
    Answer, Answers, Decider, Error, ErrorKind, Observation, Question, Questions, Result, State,
    WriteContext, settings,
};

static LOADED: tokio::sync::Mutex<Vec<(PathBuf, Arc<SentenceEncoder>)>> =
    tokio::sync::Mutex::const_new(Vec::new());

/// Matches an instruction to the page's elements with a small sentence encoder.
///
/// Its model is downloaded on the first decision, and shared by all sessions of the process.
#[derive(Clone, Debug)]
pub struct EmbeddedDecider {
    folder: PathBuf,
    downloads: bool,
}

impl Default for EmbeddedDecider {
    fn default() -> Self {
        Self::new()
    }
}

impl EmbeddedDecider {
    /// Uses the folder in `WEBTILLER_EMBEDDED_MODEL`, else downloads to `WEBTILLER_HOME`.
    pub fn new() -> Self {
        match settings::plain_variable("WEBTILLER_EMBEDDED_MODEL") {
            Some(folder) => Self::from_folder(folder),
            None => {
                Self { folder: settings::home().join("models").join(MODEL_NAME), downloads: true }
            }
        }
    }

    /// Reads the model from a folder, and never downloads.
    pub fn from_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), downloads: false }
    }

    pub(crate) fn describe(&self) -> Result<String> {
        if self.downloads && !hub::is_complete(&self.folder) {
            return Ok(format!(
                "embedded; {MODEL_NAME} (90 MB) will be downloaded on the first decision"
            ));
        }
        Encoder::load(&self.folder, ADAPTER)?;
        Ok(format!("embedded, with its model in {}", self.folder.display()))
    }

    pub(crate) async fn plan(
        &self,
        page: Observation,
        instruction: Arc<Instruction>,
        progress: Progress,
    ) -> Result<Decision> {
        self.run_blocking(move |encoder| {
            Scene { page: &page, instruction: &instruction, progress: &progress, encoder }.plan()
        })
        .await
    }

    pub(crate) async fn plan_by_words(
        &self,
        page: Observation,
        instruction: Arc<Instruction>,
        progress: Progress,
    ) -> Result<Decision> {
        self.run_blocking(move |encoder| {
            Scene { page: &page, instruction: &instruction, progress: &progress, encoder }
                .plan_by_words()
        })
        .await
    }

    pub(crate) async fn answer(&self, question: Question, page: Observation) -> Result<Answer> {
        self.run_blocking(move |encoder| webtiller_grounding::answer(&question, &page, encoder))
            .await
    }

    /// Inference would hold up the async runtime.
    pub(crate) async fn run_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&SentenceEncoder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let encoder = self.encoder().await?;
        tokio::task::spawn_blocking(move || work(&encoder)).await.map_err(|error| {
            let message = format!("the embedded decider failed ({error}); please report it");
            Error::new(ErrorKind::DeciderNotAvailable, message)
        })?
    }

    pub(super) async fn download_if_missing(&self) {
        if self.downloads && !hub::is_complete(&self.folder) {
            let _ = self.encoder().await;
        }
    }

    async fn encoder(&self) -> Result<Arc<SentenceEncoder>> {
        let mut loaded = LOADED.lock().await;
        if let Some((_, encoder)) = loaded.iter().find(|(known, _)| *known == self.folder) {
            return Ok(encoder.clone());
        }
        if self.downloads {
            hub::download(&self.folder).await?;
        }
        let encoder = Arc::new(SentenceEncoder::new(Encoder::load(&self.folder, ADAPTER)?));
        loaded.push((self.folder.clone(), encoder.clone()));
        Ok(encoder)
    }

    async fn plan_for(&self, instruction: &str, call: &CallContext) -> Result<Decision> {
        let instruction = Arc::new(Instruction::parse(instruction, Default::default(), false));
        self.plan(page_of(call)?, instruction, call.progress.clone()).await
    }
}

fn page_of(call: &CallContext) -> Result<Observation> {
    let message = "a state that has been through JSON lacks what the embedded decider reads; give the decider to the session";
    call.page.clone().ok_or_else(|| Error::new(ErrorKind::DeciderNotAvailable, message))
}

/// A session has it plan directly. These methods serve a decider that wraps this one.
#[async_trait]
impl Decider for EmbeddedDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        let mut answers = Answers::new();
        let Some(instruction) = &state.instruction else {
            for (name, question) in questions {
                let answer = self.answer(question.clone(), page_of(&state.call)?).await?;
                answers.insert(name.clone(), answer);
            }
            return Ok(answers);
        };
        let decision = self.plan_for(instruction, &state.call).await?;
        let operation = (OPERATION, decision.operation.label().to_owned());
        for (name, choice) in
            [operation].into_iter().chain(decision.operation.target_question().zip(decision.target))
        {
            let mut answer = Answer::certain(choice);
            answer.confidence = decision.confidence;
            answers.insert(name.to_owned(), answer);
        }
        Ok(answers)
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        let decision = self.plan_for(&context.instruction, &context.call).await?;
        Ok(decision.value.filter(|_| decision.target.as_ref() == Some(&context.field.id)))
    }

    fn name(&self) -> &str {
        "embedded"
    }

    fn embedded(&self) -> Option<&EmbeddedDecider> {
        Some(self)
    }
}
