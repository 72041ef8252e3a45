//! A run's model, held to `llm_timeout` and the budget, and backed by its fallback.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use tokio::time::Instant;
use webtiller_models::Meter;

use crate::{AgentSettings, ChatModel, ChatRequest, Completion, Error, ErrorKind, Result, Usage};

pub(crate) struct Guarded {
    model: Arc<dyn ChatModel>,
    fallback: Option<Arc<dyn ChatModel>>,
    has_fallen_back: AtomicBool,
    settings: AgentSettings,
}

pub(crate) fn guarded(
    model: Arc<dyn ChatModel>,
    fallback: Option<Arc<dyn ChatModel>>,
    settings: &AgentSettings,
) -> Arc<dyn ChatModel> {
    Arc::new(Guarded { model, fallback, has_fallen_back: false.into(), settings: settings.clone() })
}

/// Whether asking again, or acting again, is of no use.
pub(crate) fn is_fatal(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        Stopped
            | Callback
            | InvalidApiKey
            | MissingApiKey
            | NoCredit
            | BrowserGone
            | SessionClosed
            | OverBudget
            | Interpreter
    )
}

pub(crate) fn check_budget(settings: &AgentSettings, usage: Usage) -> Result<()> {
    let tokens = usage.input_tokens + usage.output_tokens;
    let message = match (settings.max_total_tokens, settings.max_cost, usage.cost) {
        (Some(most), ..) if tokens >= most => {
            format!("the run has used {tokens} tokens, and its budget is {most}; raise max_total_tokens")
        }
        (Some(_), ..) if usage.calls > 0 && tokens == 0 => {
            "the model reports no tokens, so the budget cannot be kept; use max_steps".to_owned()
        }
        (_, Some(most), Some(cost)) if cost >= most => {
            format!("the run has cost ${cost:.4}, and its budget is ${most}; raise max_cost")
        }
        (_, Some(_), None) => {
            "the model's cost is unknown, so the budget cannot be kept; give the model a price, or use max_total_tokens".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::OverBudget, message))
}

impl Guarded {
    fn current(&self) -> &dyn ChatModel {
        let fallback =
            self.fallback.as_ref().filter(|_| self.has_fallen_back.load(Ordering::Relaxed));
        &**fallback.unwrap_or(&self.model)
    }

    async fn in_time(&self, request: &ChatRequest, meter: &Meter) -> Result<Completion> {
        let (name, limit) = (self.name(), self.settings.llm_timeout_for(self.name()));
        let start = Instant::now();
        self.current().complete_within(request, meter, limit).await.map_err(|error| {
            // The model's own timeout may be the shorter one.
            if error.kind() != ErrorKind::Timeout || start.elapsed() < limit {
                return error;
            }
            let seconds = limit.as_secs_f64();
            let message = format!(
                "{name} timed out after {seconds} s; reply more briefly, or raise llm_timeout"
            );
            Error::new(ErrorKind::Timeout, message)
        })
    }
}

#[async_trait]
impl ChatModel for Guarded {
    async fn complete(&self, request: &ChatRequest) -> Result<Completion> {
        self.complete_metered(request, &Meter::default()).await
    }

    fn name(&self) -> &str {
        self.current().name()
    }

    async fn complete_metered(&self, request: &ChatRequest, meter: &Meter) -> Result<Completion> {
        use ErrorKind::*;
        match self.in_time(request, meter).await {
            Err(error)
                if matches!(
                    error.kind(),
                    InvalidApiKey | NoCredit | RateLimit | LlmProvider | Timeout
                ) && self.fallback.is_some()
                    && !self.has_fallen_back.swap(true, Ordering::Relaxed) =>
            {
                self.in_time(request, meter).await
            }
            outcome => outcome,
        }
    }

    fn chunk_chars(&self) -> usize {
        self.current().chunk_chars()
    }
}
