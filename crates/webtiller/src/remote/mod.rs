//! Deciders that ask a model elsewhere, and the choice of one by the environment.

#[cfg(feature = "embedded")]
mod cascade;
mod jev;
mod llm;
mod writer;

use std::sync::Arc;

#[cfg(feature = "embedded")]
pub use cascade::CascadeDecider;
pub use jev::JevDecider;
pub use llm::LlmDecider;
pub use writer::LlmWriter;

use crate::{Decider, Error, ErrorKind, JevSettings, Result, settings};

const OPTIONS: &str = "The options are TYPESAFE_API_KEY (Jev on TypeSafe), OPENROUTER_API_KEY (Jev or an LLM \
    through OpenRouter), WEBTILLER_LLM_BASE_URL with WEBTILLER_LLM_MODEL (any OpenAI-compatible server), \
    and WEBTILLER_ACT_DECIDER=local (no key)";

/// The decider that `WEBTILLER_ACT_DECIDER` forces, else the first that is configured.
pub(crate) fn from_environment() -> Result<Arc<dyn Decider>> {
    let forced = settings::variable("ACT_DECIDER").map(|name| name.to_lowercase());
    named(forced.as_deref().or(configured()).unwrap_or("local"))
}

/// For healing a flow, which goes to a remote decider only when it must, unless that is forced.
pub(crate) fn thriftiest() -> Result<Arc<dyn Decider>> {
    match (settings::variable("ACT_DECIDER"), configured()) {
        (None, Some(_)) if cfg!(feature = "embedded") => named("cascade"),
        _ => from_environment(),
    }
}

/// The remote decider whose key is set.
fn configured() -> Option<&'static str> {
    let jev = settings::plain_variable("TYPESAFE_API_KEY")
        .or_else(settings::openrouter_key)
        .map(|_| "jev");
    jev.or_else(|| settings::other_llm_endpoint().map(|_| "llm"))
}

pub(crate) fn named(name: &str) -> Result<Arc<dyn Decider>> {
    let decider = match name {
        "jev" => JevDecider::new(JevSettings::default()).map(|decider| Arc::new(decider) as _),
        "llm" => LlmDecider::from_environment().map(|decider| Arc::new(decider) as _),
        #[cfg(feature = "embedded")]
        "local" => Ok(Arc::new(crate::EmbeddedDecider::new()) as _),
        #[cfg(feature = "embedded")]
        "cascade" => {
            return CascadeDecider::from_environment().map(|decider| Arc::new(decider) as _);
        }
        other => Err(Error::invalid(format!(
            "this build has no decider {other:?}; set WEBTILLER_ACT_DECIDER to jev, llm, local or cascade"
        ))),
    };
    decider
        .map_err(|error| Error::new(ErrorKind::DeciderNotAvailable, format!("{error}. {OPTIONS}")))
}
