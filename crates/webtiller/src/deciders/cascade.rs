//! The embedded decider first, and another when that is unsure.

use std::sync::Arc;

use async_trait::async_trait;
use webtiller_grounding::offer::chosen_operation;

use crate::{Answers, Decider, EmbeddedDecider, Operation, Questions, Result, State, WriteContext};

/// Pays for a remote decision only when the embedded one is less sure than 0.9.
///
/// A result's `decider` says which of the two took it.
pub struct CascadeDecider {
    local: EmbeddedDecider,
    remote: Arc<dyn Decider>,
}

impl CascadeDecider {
    pub fn new(remote: Arc<dyn Decider>) -> Self {
        Self { local: EmbeddedDecider::new(), remote }
    }

    /// With the remote decider whose key is set.
    pub fn from_environment() -> Result<Self> {
        super::named(super::configured().unwrap_or("jev")).map(Self::new)
    }
}

/// A session asks the two in turn by itself. These methods serve a decider that wraps this one.
#[async_trait]
impl Decider for CascadeDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        let is_sure = |answers: &Answers| {
            chosen_operation(answers) != Some(Operation::Blocked)
                && answers.values().all(super::is_sure)
        };
        match self.local.choose(state, questions).await {
            Ok(answers) if is_sure(&answers) => Ok(answers),
            _ => self.remote.choose(state, questions).await,
        }
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        match self.local.write(context).await {
            Ok(Some(text)) => Ok(Some(text)),
            _ => self.remote.write(context).await,
        }
    }

    fn name(&self) -> &str {
        self.local.name()
    }

    fn embedded(&self) -> Option<&EmbeddedDecider> {
        Some(&self.local)
    }

    fn second_opinion(&self) -> Option<Arc<dyn Decider>> {
        Some(self.remote.clone())
    }
}
