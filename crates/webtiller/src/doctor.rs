//! Tries each thing that a session needs.

use serde::Serialize;

use crate::{
    Action, Chat, ChatModel, Error, ErrorKind, Persona, Proxy, Result, Session, Vault, sandbox,
    settings,
};

/// The outcome of one of [`doctor`]'s checks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub subject: &'static str,
    pub ok: bool,
    /// What was found, or what is wrong and how to mend it.
    pub detail: String,
}

/// Checks the set-up, without downloading anything or calling a model.
pub async fn doctor() -> Vec<Finding> {
    let outcomes = [
        ("home", check_home()),
        ("browser", check_browser().await),
        ("sandbox", check_sandbox().await),
        ("proxy", check_proxy()),
        ("decider", crate::deciders::describe_default()),
        ("model", check_model()),
        ("vaults", check_vaults()),
        ("mail", crate::persona::check_mail().await),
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
    let folder = tempfile::tempdir()
        .map_err(|error| Error::file(&std::env::temp_dir(), "written", error))?;
    let session = Session::builder().downloads_path(folder.path()).start().await?;
    let measure = "new OffscreenCanvas(1, 1).getContext('2d').measureText('Check').width";
    let has_fonts = session.evaluate_js(measure).await?.as_f64() > Some(0.0);
    if !has_fonts {
        let message = "the browser has no font, so pages show no text; install one (`sudo apt install fonts-liberation`)";
        return Err(Error::new(ErrorKind::BrowserLaunch, message));
    }
    let page = "data:text/html,<a download=check.txt href=data:,text><button>Check</button></a><input type=file>";
    session.execute(Action::goto(page)).await?;
    // A browser that is confined, as a snap is, may start and still not reach our files.
    let saved =
        session.execute(Action::DownloadFile(crate::Locator::selector("button"))).await?.downloads;
    let upload =
        serde_json::json!({"type": "upload_file", "selector": "input", "file_path": saved});
    session.execute(Action::from_json(upload)?).await?;
    let version = session.browser_version().to_owned();
    session.stop().await?;
    let sandbox = match webtiller_browser::has_sandbox() {
        true => "",
        false => ", without its sandbox, since this is root and user namespaces are not allowed",
    };
    Ok(format!("{version} at {}{sandbox}", executable.display()))
}

/// A system that cannot confine it is no fault of the set-up.
async fn check_sandbox() -> Result<String> {
    let granted = sandbox::confinement().await;
    let granted = granted.map_err(|cause| Error::new(ErrorKind::Interpreter, cause))?;
    let said = match (granted.landlock, granted.seccomp) {
        (true, true) => "confined by Landlock and seccomp",
        (false, true) => "confined by seccomp; this kernel has no Landlock",
        (true, false) => "partly confined: Landlock shuts its files, but seccomp is not available",
        (false, false) => "not confined: this system has neither Landlock nor seccomp",
    };
    Ok(said.to_owned())
}

fn check_proxy() -> Result<String> {
    let Some(url) = settings::plain_variable("WEBTILLER_PROXY") else {
        return Ok("none in WEBTILLER_PROXY".to_owned());
    };
    let proxy = Proxy::new(&url);
    Session::builder().proxy(proxy.clone()).validate().map(|()| proxy.server)
}

fn check_model() -> Result<String> {
    match Chat::configured() {
        Err(error) if error.kind() == ErrorKind::ModelNeeded => {
            Ok("no key is set; only agents and extraction need one".to_owned())
        }
        configured => configured.map(|chat| chat.name().to_owned()),
    }
}

fn check_vaults() -> Result<String> {
    crate::store::check_given_key()?;
    let (vaults, personas) = (Vault::ids(), Persona::ids());
    vaults.iter().try_for_each(|id| Vault::open(id).map(drop))?;
    personas.iter().try_for_each(|id| Persona::open(id).map(drop))?;
    Ok(format!("{} vaults and {} personas open", vaults.len(), personas.len()))
}
