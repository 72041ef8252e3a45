//! Who decides for `act`, `choose` and `check`: the interface, the built-in ones, and the choice of
//! one by the environment.

#[cfg(feature = "embedded")]
mod cascade;
#[cfg(feature = "embedded")]
mod embedded;
mod jev;
mod llm;
mod state;
mod writer;

use std::sync::Arc;

use async_trait::async_trait;
pub use jev::JevDecider;
pub use llm::LlmDecider;
pub(crate) use state::{CallContext, ElementView, Recent};
pub use state::{State, WriteContext};
pub use writer::LlmWriter;
#[cfg(feature = "embedded")]
pub use {cascade::CascadeDecider, embedded::EmbeddedDecider};

use crate::{Answers, Error, ErrorKind, JevSettings, Questions, Result, settings};

/// A cascade takes its first decider's answer if that is at least this sure.
#[cfg(feature = "embedded")]
pub(crate) const SURE: f64 = 0.9;

const OPTIONS: &str = "The options are TYPESAFE_API_KEY (Jev on TypeSafe), OPENROUTER_API_KEY (Jev or an LLM \
    through OpenRouter), WEBTILLER_LLM_BASE_URL with WEBTILLER_LLM_MODEL (any OpenAI-compatible server), \
    and WEBTILLER_ACT_DECIDER=local (no key)";

/// Answers multiple-choice questions about a page, and writes the text for a field.
///
/// `docs/reference/decider-protocol.md` lists the questions. Answers are checked, and an invalid one
/// is asked for again once. No lock is held during a call, so it may use the session.
#[async_trait]
pub trait Decider: Send + Sync {
    async fn choose(&self, state: &State, questions: &Questions) -> Result<Answers>;

    /// The text to type, or `None` if nothing says what belongs in the field.
    async fn write(&self, context: &WriteContext) -> Result<Option<String>>;

    /// What results call it.
    fn name(&self) -> &str {
        "custom"
    }

    /// The embedded decider, if this is that or asks it first. It plans without questions.
    #[cfg(feature = "embedded")]
    #[doc(hidden)]
    fn embedded(&self) -> Option<&EmbeddedDecider> {
        None
    }

    /// Who is asked when the embedded decider is unsure.
    #[doc(hidden)]
    fn second_opinion(&self) -> Option<Arc<dyn Decider>> {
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

#[cfg(feature = "embedded")]
pub(crate) fn is_sure(answer: &crate::Answer) -> bool {
    answer.noul.map(|yes| yes.max(1.0 - yes)).or(answer.confidence) >= Some(SURE)
}

/// For `doctor`: the decider that the environment selects, and whether it is ready.
pub(crate) fn describe_default() -> Result<String> {
    let decider = from_environment()?;
    #[cfg(feature = "embedded")]
    if let Some(embedded) = decider.embedded() {
        return embedded.describe();
    }
    Ok(decider.name().to_owned())
}

pub(crate) fn from_environment() -> Result<Arc<dyn Decider>> {
    let forced = settings::variable("ACT_DECIDER").map(|name| name.to_lowercase());
    named(forced.as_deref().or(configured()).unwrap_or("local"))
}

/// For healing a flow, where a key that happens to be set must not send the page away.
pub(crate) fn healing_decider() -> Result<Option<Arc<dyn Decider>>> {
    match settings::variable("ACT_DECIDER") {
        Some(_) => from_environment().map(Some),
        None => Ok(named("local").ok()),
    }
}

/// Who decides, and whether pages leave this machine for it.
pub fn introduction(decider: &dyn Decider) -> String {
    match remote_part(decider) {
        Some(name) => format!(
            "pages go to the remote decider {name}; WEBTILLER_ACT_DECIDER=local keeps them on this machine"
        ),
        None => "the embedded decider decides, on this machine".to_owned(),
    }
}

/// The name of the decider that is not the embedded one, if there is such.
pub fn remote_part(decider: &dyn Decider) -> Option<String> {
    #[cfg(feature = "embedded")]
    if decider.embedded().is_some() {
        return decider.second_opinion().map(|remote| remote.name().to_owned());
    }
    Some(decider.name().to_owned())
}

/// The remote decider whose key is set.
fn configured() -> Option<&'static str> {
    let jev = settings::plain_variable("TYPESAFE_API_KEY")
        .or_else(settings::openrouter_key)
        .map(|_| "jev");
    jev.or_else(|| settings::other_llm_endpoint().map(|_| "llm"))
}

fn named(name: &str) -> Result<Arc<dyn Decider>> {
    let decider = match name {
        "jev" => JevDecider::new(JevSettings::default()).map(|decider| Arc::new(decider) as _),
        "llm" => LlmDecider::from_environment().map(|decider| Arc::new(decider) as _),
        #[cfg(feature = "embedded")]
        "local" => Ok(Arc::new(EmbeddedDecider::new()) as _),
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

/// Fetches what the first decision would otherwise wait for. That decision reports any failure.
pub async fn prepare_decider() {
    #[cfg(feature = "embedded")]
    if let Ok(decider) = from_environment()
        && let Some(embedded) = decider.embedded()
    {
        embedded.download_if_missing().await;
    }
}
