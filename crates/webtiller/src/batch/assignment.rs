//! What passes between a batch and whoever runs its rows.

use std::sync::Arc;

use async_trait::async_trait;
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::RowStatus;
use crate::agent::prompt::lone_url;
use crate::flow::Patch;
use crate::{Chat, ChatModel, Control, Error, ErrorKind, Flow, Result, Usage};
use webtiller_core::placeholder::{Variables, names_in};

/// One row's work. The flow is replayed if there is one, and the task is solved otherwise.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Assignment {
    pub(super) flow: Option<Flow>,
    pub(super) task: Option<String>,
    pub(super) url: Option<String>,
    pub(super) variables: Variables,
}

/// What came of an [`Assignment`]. Secrets are masked in it.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub status: RowStatus,
    pub answer: Option<Value>,
    pub error: Option<Error>,
    /// Where the page was in the end.
    #[serde(default)]
    pub url: Option<String>,
    #[serde(default)]
    pub evidence: Option<String>,
    /// Learned or repaired, for the rows that follow.
    pub flow: Option<Flow>,
    /// The same, of a job.
    #[serde(default)]
    pub patches: Vec<Patch>,
    #[serde(default)]
    pub values: IndexMap<String, Value>,
    /// Of the page that a row did not succeed on: a JPEG, in base64.
    #[serde(default)]
    pub picture: Option<String>,
    pub usage: Usage,
}

/// Other machines, which run each ticket's row at most once.
#[async_trait]
pub trait Workers: Send + Sync {
    async fn send(&self, ticket: &str, row: &Assignment) -> Result<()>;

    /// Returns once a worker has the row, or it has ended.
    async fn await_start(&self, ticket: &str) -> Result<()>;

    /// Takes the row back if `control` is stopped before it has begun. After an error, the same
    /// ticket can be collected again.
    async fn collect(&self, ticket: &str, control: &Control) -> Result<Collected>;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Collected {
    Ran(Box<Report>),
    /// Nothing of it reached the site, or will.
    Withdrawn,
    /// The same, because no worker was fit to run it.
    Refused(Error),
    /// The batch was stopped, and no worker has answered. It is to be collected later.
    Left,
}

impl Assignment {
    pub(super) fn placeholders(&self) -> Vec<String> {
        if let Some(flow) = &self.flow {
            return flow.placeholders();
        }
        let texts = self.url.iter().chain(&self.task);
        let names: IndexSet<_> = texts.flat_map(|text| names_in(text)).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// The same for two runs of one batch, whatever its job has been resolved to meanwhile.
    pub(super) fn digest(&self) -> String {
        let meaning = Self { flow: self.flow.as_ref().map(Flow::meaning), ..self.clone() };
        format!("{:x}", Sha256::digest(serde_json::json!(meaning).to_string()))
    }

    /// A task that is given no model takes the one that the environment names.
    pub(super) fn model(
        &self,
        given: Option<Arc<dyn ChatModel>>,
    ) -> Result<Option<Arc<dyn ChatModel>>> {
        match given {
            None if self.task.is_some() => Ok(Some(Arc::new(Chat::named()?))),
            None if self.flow.as_ref().is_some_and(Flow::needs_a_model) => {
                Chat::named().map(|_| None)
            }
            given => Ok(given),
        }
    }

    pub(super) fn first_url(&self) -> Option<&str> {
        if let Some(flow) = &self.flow {
            return flow.first_url();
        }
        let task = self.task.as_deref()?;
        self.url.as_deref().or_else(|| lone_url(task)).or_else(|| {
            task.split_whitespace().find(|word| word.starts_with("http") && word.contains("{{"))
        })
    }
}

impl Report {
    pub fn of(status: RowStatus, error: Error) -> Self {
        Self { status, error: Some(error), ..Self::success() }
    }

    pub(super) fn success() -> Self {
        Self {
            status: RowStatus::Succeeded,
            answer: None,
            error: None,
            url: None,
            evidence: None,
            flow: None,
            patches: Vec::new(),
            values: IndexMap::new(),
            picture: None,
            usage: Usage::nothing(true),
        }
    }

    /// `cause` completes "it may have taken effect, but".
    pub fn uncertain(cause: &str) -> Self {
        let message = format!(
            "it may have taken effect, but {cause}; check the site, and retry it only if it did not"
        );
        Self::of(RowStatus::Uncertain, Error::new(ErrorKind::Stopped, message))
    }

    /// The error, if every other row would meet it too.
    pub(super) fn fatal_error(&self) -> Option<Error> {
        use ErrorKind::{InvalidApiKey, MissingApiKey, ModelNeeded, NoCredit};
        let is_fatal = |error: &Error| {
            matches!(error.kind(), InvalidApiKey | MissingApiKey | NoCredit | ModelNeeded)
        };
        self.error.clone().filter(is_fatal)
    }
}
