//! Deciders that ask a model elsewhere, and the choice of one by the environment.

mod jev;
mod llm;
mod writer;

use std::sync::Arc;

pub use jev::JevDecider;
pub use llm::LlmDecider;
pub use writer::LlmWriter;

use crate::{Decider, Error, ErrorKind, JevSettings, Result, settings};

const OPTIONS: &str = "The options are TYPESAFE_API_KEY (Jev on TypeSafe), OPENROUTER_API_KEY (Jev or an LLM \
    through OpenRouter), WEBTILLER_LLM_BASE_URL with WEBTILLER_LLM_MODEL (any OpenAI-compatible server), \
    and WEBTILLER_ACT_DECIDER=local (no key)";

/// The decider that `WEBTILLER_ACT_DECIDER` forces, else the first that is configured.
pub(crate) fn from_environment() -> Result<Arc<dyn Decider>> {
    let has_jev =
        settings::plain_variable("TYPESAFE_API_KEY").or_else(settings::openrouter_key).is_some();
    let usual = if has_jev {
        "jev"
    } else if settings::other_llm_endpoint().is_some() {
        "llm"
    } else {
        "local"
    };
    let decider = match settings::variable("ACT_DECIDER")
        .unwrap_or(usual.to_owned())
        .to_lowercase()
        .as_str()
    {
        "jev" => JevDecider::new(JevSettings::default()).map(|decider| Arc::new(decider) as _),
        "llm" => LlmDecider::from_environment().map(|decider| Arc::new(decider) as _),
        #[cfg(feature = "embedded")]
        "local" => Ok(Arc::new(crate::EmbeddedDecider::new()) as _),
        other => Err(Error::invalid(format!(
            "this build has no decider {other:?}; set WEBTILLER_ACT_DECIDER to jev, llm or local"
        ))),
    };
    decider
        .map_err(|error| Error::new(ErrorKind::DeciderNotAvailable, format!("{error}. {OPTIONS}")))
}
