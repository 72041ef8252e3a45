//! The one policy: what a confined session, or a model, may not do though the owner may.
//!
//! It is asked inside the session, so it holds alike for a command, a step of `act` and a replay.
//! `docs/security.md` gives the reasons.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use webtiller_browser::{Focus, Keystroke, parse_url};
use webtiller_core::Mask;

use super::dialogs::Unanswered;
use super::{Answering, ELEMENT_TIMEOUT, SCRIPT_TIMEOUT, Session, on_page};
use crate::action::Part;
use crate::workspace::{Content, Workspace};
use crate::{Action, Error, ErrorKind, Result};

/// What a model has been given.
pub(crate) struct ModelLimits {
    pub files: Workspace,
    pub may_run_scripts: bool,
    pub allow_scripts_near_secrets: bool,
    /// The model is the caller too, as over MCP. No page can have talked it into its first site.
    pub names_its_first_site: bool,
    pub unanswered: Mutex<Option<Unanswered>>,
}

impl Session {
    /// A handle for a model to work through.
    pub(crate) fn limited_by(&self, limits: Arc<ModelLimits>) -> Self {
        Self { inner: self.inner.clone(), limits: Some(limits), answering: Answering::Usual }
    }

    /// A handle for what the session's owner wrote, such as a tool.
    pub(crate) fn unlimited(&self) -> Self {
        Self { inner: self.inner.clone(), limits: None, answering: Answering::Usual }
    }

    pub(crate) fn is_for_a_model(&self) -> bool {
        self.limits.is_some()
    }

    /// Hides what whoever works through this handle must not see.
    pub(crate) fn callers_mask(&self) -> Arc<Mask> {
        if self.is_for_a_model() { Arc::new(self.model_mask()) } else { self.output_mask() }
    }

    /// Refuses the action, or resolves the files that it names.
    pub(super) async fn admit(&self, action: &mut Action) -> Result<()> {
        self.guard().sites.begin_action(&self.inner.context.url(), self.is_for_a_model());
        if matches!(action, Action::Drag(_) | Action::DragAt { .. }) {
            self.keep_from_secret(|focus| focus.selected).await?;
        }
        for part in action.parts() {
            match part {
                Part::Url(url) => self.admit_url(url)?,
                Part::Script(code) => self.admit_script(code).await?,
                Part::File(path) => self.admit_upload(path).await?,
                Part::Element { selector: Some(selector), .. } => {
                    self.admit_selector(selector).await?
                }
                Part::Typed(text) if self.is_for_a_model() => {
                    self.guard().require_values(text.as_str(), &text.variables)?
                }
                Part::Key(chord) => self.admit_key(chord).await?,
                Part::Element { .. } | Part::Typed(_) => {}
            }
        }
        Ok(())
    }

    fn admit_url(&self, url: &str) -> Result<()> {
        if self.is_for_a_model() && self.model_mask().placeholders_in(url).next().is_some() {
            return refused(
                "a placeholder is filled in only when typed; reach that page by a link or a form",
            );
        }
        if self.output_mask().placeholders_in(url).next().is_some() {
            return refused(
                "a secret's placeholder is filled only in typed text; write the address out",
            );
        }
        let is_limited = self.is_for_a_model() || self.inner.settings.confinement.is_some();
        if is_limited && !is_web(&parse_url(url)?) {
            let message = "only http and https addresses may be opened; use one of those";
            return Err(Error::new(ErrorKind::DomainNotAllowed, message));
        }
        let sites = &self.guard().sites;
        let is_first = |limits: &Arc<ModelLimits>| limits.names_its_first_site && sites.is_empty();
        if self.limits.as_ref().is_none_or(is_first) && !url.starts_with("about:") {
            sites.open(url);
        }
        Ok(())
    }

    /// A piece of a secret would pass the mask, and keys can make one.
    async fn admit_key(&self, chord: &str) -> Result<()> {
        if !self.is_for_a_model() || !self.guard().has_secrets() {
            return Ok(());
        }
        match Keystroke::of(chord)? {
            Keystroke::Leaves => Ok(()),
            Keystroke::Pastes => {
                refused("the clipboard may hold a secret, so it cannot be pasted; use fill")
            }
            Keystroke::Edits => self.keep_from_secret(|focus| focus.editable).await,
        }
    }

    async fn keep_from_secret(&self, is_touched: impl Fn(&Focus) -> bool) -> Result<()> {
        if !self.is_for_a_model() || !self.guard().has_secrets() {
            return Ok(());
        }
        let focused = on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.focus())?;
        let mask = self.output_mask();
        if focused.iter().any(|it| is_touched(it) && (it.has_secret || mask.finds(&it.text))) {
            return refused(
                "the focus is on a secret, which cannot be edited, copied or moved; replace it with fill, or click elsewhere first",
            );
        }
        Ok(())
    }

    async fn admit_upload(&self, path: &mut PathBuf) -> Result<()> {
        if let Some(limits) = &self.limits {
            let name = path.to_string_lossy().into_owned();
            *path = limits.files.readable(&name)?;
            // Uploading a file that holds a hidden value hands that to the site, as typing it would.
            let mask = self.model_mask();
            let content =
                if mask.is_empty() { None } else { limits.files.read_any(&name).await.ok() };
            let text = content.map(|(Content::Text(text) | Content::Document(text))| text);
            if let Some(text) = text.filter(|text| mask.finds(text)) {
                if self.output_mask().finds(&text) && !limits.allow_scripts_near_secrets {
                    return refused(
                        "the file holds a secret, which only typing may give to a site; use another file",
                    );
                }
                let origins = self.origins().await?;
                origins.iter().try_for_each(|origin| self.guard().exposure.admit_secret(origin))?;
            }
        }
        let is_inside = |folder: &Path| {
            let real = path.canonicalize().ok().zip(folder.canonicalize().ok());
            real.is_some_and(|(path, folder)| path.starts_with(folder))
        };
        if !self.inner.settings.confinement.as_deref().is_none_or(is_inside) {
            let message = "this session uploads only its own downloads; give the path of one";
            return Err(Error::new(ErrorKind::File, message));
        }
        Ok(())
    }

    /// A selector that compares text could spell out a secret, one guess at a time.
    pub(super) async fn admit_selector(&self, selector: &str) -> Result<()> {
        let selector = selector.strip_prefix("css=").unwrap_or(selector);
        let compares = selector.contains(['/', '~', '^', '$', '|', '\\'])
            || ["*=", "text=", "role=", "xpath=", "has-text"]
                .iter()
                .any(|it| selector.contains(it));
        if compares
            && self.keeps_from_secrets()
            && self.guard().exposure.has_secret(&self.origins().await?)
        {
            return refused(
                "this site has been given a secret, so a selector may not compare text; use an id or plain CSS",
            );
        }
        Ok(())
    }

    pub(super) async fn admit_script(&self, code: &str) -> Result<()> {
        let Some(limits) = &self.limits else { return Ok(()) };
        if !limits.may_run_scripts {
            return refused("this has a script, which a model may not run here; do without it");
        }
        let (origins, guard) = (self.origins().await?, self.guard());
        if !is_web(&self.url().await) || origins.iter().any(|origin| origin.starts_with("file:")) {
            return refused("scripts run only on http and https pages; use the other actions");
        }
        let is_guarded = self.keeps_from_secrets() && guard.has_secrets();
        if is_guarded && !guard.exposure.has_secret(&origins) && self.shows_a_secret().await? {
            guard.exposure.shown(&origins);
        }
        if is_guarded && guard.exposure.has_secret(&origins) {
            return refused(
                "this site has been given a secret, so scripts may not run on it; use the other actions",
            );
        }
        let options = &self.inner.settings.options;
        let has_lists = options.allowed_domains.is_some() || options.prohibited_domains.is_some();
        if !is_guarded && !has_lists
            || on_page!(self, "evaluate_js", SCRIPT_TIMEOUT, |page| page.only_reads(code))?
        {
            return Ok(());
        }
        if is_guarded {
            guard.exposure.scripted(origins);
        }
        on_page!(self, "evaluate_js", SCRIPT_TIMEOUT, |page| page.confine_requests())
    }

    fn keeps_from_secrets(&self) -> bool {
        self.limits.as_ref().is_some_and(|limits| !limits.allow_scripts_near_secrets)
    }

    async fn origins(&self) -> Result<Vec<String>> {
        on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.origins())
    }
}

fn is_web(url: &str) -> bool {
    url == "about:blank" || url.starts_with("http://") || url.starts_with("https://")
}

fn refused(message: &str) -> Result<()> {
    Err(Error::new(ErrorKind::SecretRefused, message))
}
