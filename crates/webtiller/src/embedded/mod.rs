//! The decider that runs in this process, on the CPU, with no key.
//!
//! `clauses` and `shorthand` split an instruction into steps, `turn` finds the next, and `grammar`
//! reads it in several ways. `rank` scores every element by its words (`words`), its meaning
//! (`meaning`) and its place, against one more option, that nothing fits. `plan` turns the winner into
//! an operation, unless `states` finds it as it should be. `facts` answers `choose` and `check`.

mod clauses;
mod facts;
mod grammar;
mod meaning;
mod plan;
mod rank;
mod rewording;
mod rows;
mod shorthand;
mod states;
mod turn;
mod words;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use meaning::Meaning;
use webtiller_models::embedded::{self, MODEL_NAME};

use crate::act::Situation;
use crate::{Answers, Decider, Error, ErrorKind, Questions, Result, State, WriteContext, settings};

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
        if self.downloads && !embedded::is_complete(&self.folder) {
            return Ok(format!(
                "embedded; {MODEL_NAME} (90 MB) will be downloaded on the first decision"
            ));
        }
        embedded::Encoder::load(&self.folder, meaning::ADAPTER)?;
        Ok(format!("embedded, with its model in {}", self.folder.display()))
    }

    /// For each of the new labels, from 0 to 1.
    pub(crate) async fn sameness(&self, old: String, new: Vec<String>) -> Result<Vec<f64>> {
        self.think(move |meaning| {
            new.iter().map(|new| rewording::sameness(&old, new, meaning)).collect()
        })
        .await
    }

    /// What the judge would be shown for the instruction's first step, for `training/`.
    #[doc(hidden)]
    pub async fn evidence(
        &self,
        instruction: String,
        page: crate::Observation,
    ) -> Result<serde_json::Value> {
        self.think(move |meaning| {
            let clauses = turn::clauses_of(&Situation {
                instruction,
                page: page.clone(),
                ..Situation::default()
            });
            rank::Ranker::new(&clauses[0].1, &page, &Default::default()).evidence(meaning)
        })
        .await
    }

    /// Inference would hold up the async runtime.
    async fn think<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Meaning) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let meaning = Meaning::shared(&self.folder, self.downloads).await?;
        let outcome = tokio::task::spawn_blocking(move || work(&meaning)).await;
        outcome.map_err(|error| {
            Error::new(
                ErrorKind::DeciderNotAvailable,
                format!("the embedded decider failed ({error}); please report it"),
            )
        })?
    }
}

#[async_trait]
impl Decider for EmbeddedDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        let (situation, questions) = (Arc::clone(&state.situation), questions.clone());
        if state.instruction.is_some() {
            return self
                .think(move |meaning| {
                    Ok(turn::next_step(&situation, meaning)?.answers(&situation.page, &questions))
                })
                .await;
        }
        let answer_all = move |meaning: &Meaning| {
            questions
                .iter()
                .map(|(name, question)| {
                    Ok((name.clone(), facts::answer(question, &situation.page, meaning)?))
                })
                .collect()
        };
        self.think(answer_all).await
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        let (situation, field) = (Arc::clone(&context.situation), context.field.id.clone());
        self.think(move |meaning| {
            Ok(turn::next_step(&situation, meaning)?.text_for(&situation.page, &field))
        })
        .await
    }

    fn name(&self) -> &str {
        "embedded"
    }

    fn is_free(&self) -> bool {
        true
    }
}
