use std::sync::Arc;

use async_trait::async_trait;

use crate::remote::from_environment;
use crate::{Answers, Questions, Result, Session, State, WriteContext};

pub(crate) const SURE: f64 = 0.9;

/// Answers multiple-choice questions about a page, and writes the text for a field.
///
/// `docs/deciders.md` lists the questions. Answers are checked, and an invalid one is asked for
/// again once. No lock is held during a call, so it may use the session.
#[async_trait]
pub trait Decider: Send + Sync {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers>;

    /// The text to type, or `None` if nothing says what belongs in the field.
    async fn write(&self, context: &WriteContext) -> Result<Option<String>>;

    /// What results call it.
    fn name(&self) -> &str {
        "custom"
    }

    /// Whether asking costs so little that it may be shown the whole page before a scroll.
    #[doc(hidden)]
    fn is_free(&self) -> bool {
        false
    }

    /// Who is asked when this one is less than [`SURE`].
    #[doc(hidden)]
    fn second_opinion(&self) -> Option<&dyn Decider> {
        None
    }
}

impl dyn Decider {
    /// The one that `WEBTILLER_ACT_DECIDER` forces, else the first whose key is set, else the
    /// embedded one.
    pub fn from_environment() -> Result<Arc<Self>> {
        from_environment()
    }
}

impl Session {
    pub(super) fn decider_or_default(
        &self,
        given: Option<Arc<dyn Decider>>,
    ) -> Result<Arc<dyn Decider>> {
        let mut own = self.0.decider.lock();
        match given.or_else(|| own.clone()) {
            Some(decider) => Ok(decider),
            None => Ok(own.insert(from_environment()?).clone()),
        }
    }
}

/// For `doctor`: the decider that the environment selects, and whether it is ready.
pub(crate) fn describe_default() -> Result<String> {
    let decider = from_environment()?;
    #[cfg(feature = "embedded")]
    if decider.is_free() {
        return crate::EmbeddedDecider::new().describe();
    }
    Ok(decider.name().to_owned())
}
