//! The embedded decider first, and another when that is unsure.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{Answers, Decider, EmbeddedDecider, Questions, Result, State, WriteContext};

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

#[async_trait]
impl Decider for CascadeDecider {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers> {
        self.local.choose(state, questions).await
    }

    async fn write(&self, context: &WriteContext) -> Result<Option<String>> {
        self.local.write(context).await
    }

    fn name(&self) -> &str {
        self.local.name()
    }

    fn is_free(&self) -> bool {
        true
    }

    fn second_opinion(&self) -> Option<&dyn Decider> {
        Some(&*self.remote)
    }
}
