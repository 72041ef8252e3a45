//! What the environment configures.

use std::path::PathBuf;

use webtiller_core::compat::notte;
pub(crate) use webtiller_models::variable as plain_variable;

const DECISION_MODEL: &str = "google/gemini-3.1-flash-lite";

/// `WEBTILLER_{name}`, else `NOTTE_{name}`. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    ["WEBTILLER", notte::VARIABLE_PREFIX]
        .iter()
        .find_map(|prefix| plain_variable(&format!("{prefix}_{name}")))
}

/// The deciders' LLM endpoint, if it is not OpenRouter.
pub(crate) fn other_llm_endpoint() -> Option<String> {
    variable("LLM_BASE_URL").filter(|url| !url.contains("//openrouter.ai"))
}

pub(crate) fn openrouter_key() -> Option<String> {
    plain_variable("OPENROUTER_API_KEY").or_else(openrouter_key_of_llm_endpoint)
}

/// The LLM endpoint is OpenRouter unless it is moved, and then its key is an OpenRouter key.
pub(crate) fn openrouter_key_of_llm_endpoint() -> Option<String> {
    variable("LLM_API_KEY").filter(|_| other_llm_endpoint().is_none())
}

pub(crate) fn decision_model() -> String {
    variable("ACT_MODEL").or_else(|| variable("LLM_MODEL")).unwrap_or(DECISION_MODEL.to_owned())
}

/// Where models, downloads and stored data live.
pub fn home() -> PathBuf {
    let usual = || dirs::data_dir().unwrap_or_else(std::env::temp_dir).join("webtiller");
    plain_variable("WEBTILLER_HOME").map_or_else(usual, PathBuf::from)
}
