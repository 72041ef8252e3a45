//! What a model may not do, though the caller may. `docs/security.md` gives the reasons.

use webtiller_browser::parse_url;

use super::Toolbox;
use crate::action::Paths;
use crate::session::{SCRIPT_TIMEOUT, on_page};
use crate::{Action, Error, ErrorKind, ExecutionResult, Result};

impl Toolbox {
    /// Refuses the action, or resolves the files that it names.
    pub(super) async fn vet(&self, action: &mut Action) -> Result<()> {
        match action {
            Action::Goto { url, .. } | Action::GotoNewTab { url } => {
                if self.mask().placeholders_in(url).next().is_some() {
                    return Err(refused(
                        "a placeholder is filled in only when typed; reach that page by a link or a form",
                    ));
                }
                require_web(url)?;
            }
            Action::UploadFile { file_path, .. } => {
                let paths = file_path.as_slice().iter();
                let paths = paths.map(|path| self.files.readable(&path.to_string_lossy()));
                let paths: Vec<_> = paths.collect::<Result<_>>()?;
                self.vet_upload(&paths).await?;
                *file_path = Paths::Many(paths);
            }
            Action::EvaluateJs { .. } | Action::PressKey { .. } => return Ok(()),
            _ => {}
        }
        for text in action.texts_mut() {
            self.session.0.boundary.require_values(text.as_str(), &self.variables)?;
        }
        if !matches!(action, Action::Goto { .. } | Action::GotoNewTab { .. }) {
            for selector in action.plain_texts_mut() {
                self.vet_selector(selector).await?;
            }
        }
        Ok(())
    }

    /// A flow that a model runs may do no more than the model.
    pub(crate) async fn vet_replayed(&self, action: &mut Action) -> Result<()> {
        match action {
            Action::EvaluateJs { .. } => {
                Err(refused("the flow has a script, which a model may not run; use another flow"))
            }
            Action::Goto { url, .. } | Action::GotoNewTab { url } => require_web(url),
            Action::UploadFile { .. } => self.vet(action).await,
            _ => Ok(()),
        }
    }

    /// Uploading a file that holds a hidden value hands that to the site, as typing it would.
    async fn vet_upload(&self, paths: &[std::path::PathBuf]) -> Result<()> {
        let (boundary, mask) = (&self.session.0.boundary, self.mask());
        let texts = paths
            .iter()
            .filter(|_| !mask.is_empty())
            .filter_map(|path| self.files.read(&path.to_string_lossy()).ok());
        let (mut has_secret, mut has_value) = (false, false);
        for text in texts {
            has_secret |= boundary.secrets().text(&text) != text;
            has_value |= mask.text(&text) != text;
        }
        if has_secret && !self.allow_scripts_near_secrets {
            return Err(refused(
                "the file holds a secret, which only typing may give to a site; use another file",
            ));
        }
        if has_value {
            self.session
                .origins()
                .await?
                .iter()
                .try_for_each(|origin| boundary.exposure.admit_secret(origin))?;
        }
        Ok(())
    }

    /// A selector that compares text could spell out a secret, one guess at a time.
    pub async fn vet_selector(&self, selector: &str) -> Result<()> {
        let selector = selector.strip_prefix("css=").unwrap_or(selector);
        let compares = selector.contains(['/', '~', '^', '$', '|', '\\'])
            || ["*=", "text=", "role=", "xpath=", "has-text"]
                .iter()
                .any(|part| selector.contains(part));
        if compares && self.is_near_secrets(&self.session.origins().await?) {
            return Err(refused(
                "this site has been given a secret, so a selector may not compare text; use an id or plain CSS",
            ));
        }
        Ok(())
    }

    pub(super) async fn run_script(&self, code: &str) -> Result<ExecutionResult> {
        let (session, boundary) = (&self.session, &self.session.0.boundary);
        let origins = session.origins().await?;
        if !is_web(&session.url().await) || origins.iter().any(|origin| origin.starts_with("file:"))
        {
            return Err(refused("scripts run only on http and https pages; use the other actions"));
        }
        if self.is_near_secrets(&origins) {
            return Err(refused(
                "this site has been given a secret, so scripts may not run on it; use the other actions",
            ));
        }
        let guarded = !self.allow_scripts_near_secrets && boundary.has_secrets();
        if guarded
            && !on_page!(session, "evaluate_js", SCRIPT_TIMEOUT, |page| page.only_reads(code))?
        {
            boundary.exposure.scripted(origins);
        }
        Ok(session.carry_out(Action::EvaluateJs { code: code.to_owned() }).await)
    }

    fn is_near_secrets(&self, origins: &[String]) -> bool {
        !self.allow_scripts_near_secrets && self.session.0.boundary.exposure.has_secret(origins)
    }
}

pub(crate) fn require_web(url: &str) -> Result<()> {
    if is_web(&parse_url(url)?) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::DomainNotAllowed,
        "only http and https addresses may be opened; use one of those",
    ))
}

fn is_web(url: &str) -> bool {
    url == "about:blank" || url.starts_with("http://") || url.starts_with("https://")
}

fn refused(message: &str) -> Error {
    Error::new(ErrorKind::SecretRefused, message)
}
