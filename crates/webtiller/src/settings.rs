//! What the environment configures.

use std::path::PathBuf;

/// `WEBTILLER_{name}`, else `NOTTE_{name}`. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    ["WEBTILLER", "NOTTE"].iter().find_map(|prefix| plain_variable(&format!("{prefix}_{name}")))
}

pub(crate) fn plain_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Where models, downloads and stored data live.
pub(crate) fn home() -> PathBuf {
    let usual = || dirs::data_dir().unwrap_or_else(std::env::temp_dir).join("webtiller");
    plain_variable("WEBTILLER_HOME").map_or_else(usual, PathBuf::from)
}
