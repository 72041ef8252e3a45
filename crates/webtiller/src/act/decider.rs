use std::sync::Arc;

use async_trait::async_trait;

use crate::{Answers, Error, ErrorKind, Questions, Result, Session, State, WriteContext, settings};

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

fn from_environment() -> Result<Arc<dyn Decider>> {
    match settings::variable("ACT_DECIDER").map(|name| name.to_lowercase()).as_deref() {
        #[cfg(feature = "embedded")]
        None | Some("local") => Ok(Arc::new(crate::EmbeddedDecider::new())),
        _ => Err(Error::new(
            ErrorKind::DeciderNotAvailable,
            "that decider is not available; set WEBTILLER_ACT_DECIDER=local",
        )),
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
