//! Tries each thing that a session needs.

use serde::Serialize;

use crate::{Action, Error, Result, Session, settings};

/// The outcome of one of [`doctor`]'s checks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub subject: &'static str,
    pub ok: bool,
    /// What was found, or what is wrong and how to mend it.
    pub detail: String,
}

/// Checks the data folder, the browser and the decider, without downloading anything.
pub async fn doctor() -> Vec<Finding> {
    let outcomes = [
        ("home", check_home()),
        ("browser", check_browser().await),
        ("decider", crate::act::describe_default()),
    ];
    let finding = |(subject, outcome): (_, Result<String>)| Finding {
        subject,
        ok: outcome.is_ok(),
        detail: outcome.unwrap_or_else(|error| error.to_string()),
    };
    outcomes.into_iter().map(finding).collect()
}

fn check_home() -> Result<String> {
    let home = settings::home();
    let written = std::fs::create_dir_all(&home).and_then(|()| tempfile::tempfile_in(&home));
    written.map_err(|error| Error::file(&home, "used as WEBTILLER_HOME", error))?;
    Ok(home.display().to_string())
}

async fn check_browser() -> Result<String> {
    let named = settings::plain_variable("WEBTILLER_BROWSER");
    let executable = webtiller_browser::find_browser(named.as_deref().map(AsRef::as_ref), false)?;
    let session = Session::builder().start().await?;
    session.execute(Action::goto("data:text/html,<button>Check</button>")).await?;
    session.execute(Action::click(crate::Locator::selector("button"))).await?;
    let version = session.browser_version().to_owned();
    session.stop().await?;
    Ok(format!("{version} at {}", executable.display()))
}
