use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use webtiller_browser::{Context, DomainPolicy, Options};

use super::{Inner, Session, login_state};
use crate::secrets::{Boundary, Mask, Secret};
use crate::{Decider, Dialogs, Error, Persona, Proxy, Result, Vault, settings};

pub(super) const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// The settings of a [`Session`]. `docs/reference/settings.md` describes each.
#[derive(Clone, Default)]
#[must_use]
pub struct SessionBuilder {
    browser: Options,
    allowed_domains: Option<Vec<String>>,
    prohibited_domains: Vec<String>,
    downloads: Option<PathBuf>,
    storage_state: Option<PathBuf>,
    cookie_file: Option<PathBuf>,
    confinement: Option<PathBuf>,
    timeout: Option<Duration>,
    secrets: Vec<Secret>,
    vault: Option<Vault>,
    persona: Option<Persona>,
    decider: Option<Arc<dyn Decider>>,
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl SessionBuilder {
    /// On by default.
    pub fn headless(mut self, headless: bool) -> Self {
        self.browser.headed = !headless;
        self
    }

    pub fn viewport_width(mut self, pixels: u32) -> Self {
        self.browser.viewport_width = Some(pixels);
        self
    }

    pub fn viewport_height(mut self, pixels: u32) -> Self {
        self.browser.viewport_height = Some(pixels);
        self
    }

    pub fn executable_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.browser.executable = Some(path.into());
        self
    }

    pub fn chrome_args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.browser.arguments = strings(arguments);
        self
    }

    /// Attaches to a running browser instead of launching one.
    pub fn cdp_url(mut self, url: impl Into<String>) -> Self {
        self.browser.cdp_url = Some(url.into());
        self
    }

    /// A profile that lasts from one session to the next.
    pub fn user_data_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.browser.profile = Some(path.into());
        self
    }

    /// Starts with the cookies and local storage that [`Session::save_storage_state`] wrote.
    pub fn storage_state(mut self, path: impl Into<PathBuf>) -> Self {
        self.storage_state = Some(path.into());
        self
    }

    /// Read at the start if it exists, and written by [`Session::stop`].
    pub fn cookie_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.cookie_file = Some(path.into());
        self
    }

    pub fn user_agent(mut self, agent: impl Into<String>) -> Self {
        self.browser.user_agent = Some(agent.into());
        self
    }

    /// Sent with every request, to every site.
    pub fn extra_http_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.browser.headers.insert(name.into(), value.into());
        self
    }

    pub fn proxy(mut self, proxy: Proxy) -> Self {
        self.browser.proxy = Some(proxy);
        self
    }

    pub fn allowed_domains(
        mut self,
        patterns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.allowed_domains = Some(strings(patterns));
        self
    }

    pub fn prohibited_domains(
        mut self,
        patterns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.prohibited_domains = strings(patterns);
        self
    }

    pub fn downloads_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.downloads = Some(folder.into());
        self
    }

    /// For a caller who must not reach this machine's files: only web addresses open, and all
    /// downloads and uploads stay within the folder.
    pub fn confined_to(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        (self.downloads, self.confinement) = (Some(folder.join("downloads")), Some(folder));
        self
    }

    pub fn dialogs(mut self, answer: Dialogs) -> Self {
        self.browser.dialogs = answer;
        self
    }

    /// One time limit for every operation, in place of their usual ones.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Fills `{{name}}` in typed text. The value is masked in all that leaves the session.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.secrets.push(Secret::new(name, value));
        self
    }

    /// Several, or ones that are bound to a site.
    pub fn secrets(mut self, secrets: impl IntoIterator<Item = Secret>) -> Self {
        self.secrets.extend(secrets);
        self
    }

    /// Fills `{{vault.password}}` and its like.
    pub fn vault(mut self, vault: Vault) -> Self {
        self.vault = Some(vault);
        self
    }

    /// Whose messages `email_read` and `sms_read` read. Its vault serves unless another is given.
    pub fn persona(mut self, persona: Persona) -> Self {
        self.persona = Some(persona);
        self
    }

    /// Decides for `act`, `choose` and `check`, in place of the one that the environment selects.
    pub fn decider(mut self, decider: Arc<dyn Decider>) -> Self {
        self.decider = Some(decider);
        self
    }

    /// For the rows of a batch. A cookie file is only read.
    pub(crate) fn for_many(&self) -> Result<Self> {
        if self.browser.profile.is_some() || self.browser.cdp_url.is_some() {
            return Err(Error::invalid(
                "rows cannot be kept apart in one profile; save the login to a file, and give that in place of user_data_dir or cdp_url",
            ));
        }
        let mut builder = self.clone();
        builder.storage_state = builder.storage_state.or(builder.cookie_file.take());
        builder.validate().map(|()| builder)
    }

    /// Only sessions with the same arguments share a process. Chromium passes over this one.
    pub(crate) fn in_browser(&self, number: usize) -> Self {
        let mut builder = self.clone();
        builder.browser.arguments.push(format!("--webtiller-browser={number}"));
        builder
    }

    /// Hides what a session with these settings would.
    pub(crate) fn mask(&self) -> Result<Arc<Mask>> {
        let boundary = Boundary::default();
        let _loan = boundary.lend(&self.secrets, self.vault.clone(), self.persona.clone())?;
        Ok(boundary.secrets())
    }

    pub(crate) fn has_secret(&self, name: &str) -> bool {
        let is_in_vault =
            name.starts_with("vault.") && (self.vault.is_some() || self.persona.is_some());
        is_in_vault || self.secrets.iter().any(|secret| secret.name == name)
    }

    /// Checks the settings, without starting anything.
    pub fn validate(&self) -> Result<()> {
        self.browser_options().and(Boundary::validate(&self.secrets))
    }

    fn browser_options(&self) -> Result<Options> {
        if self.timeout.is_some_and(|limit| limit.is_zero() || limit > MAX_TIMEOUT) {
            return Err(Error::invalid(
                "the timeout is out of range; give from a millisecond to a day",
            ));
        }
        let downloads =
            self.downloads.clone().unwrap_or_else(|| settings::home().join("downloads"));
        let options = Options {
            executable: self
                .browser
                .executable
                .clone()
                .or_else(|| settings::plain_variable("WEBTILLER_BROWSER").map(PathBuf::from)),
            domains: DomainPolicy::new(self.allowed_domains.as_deref(), &self.prohibited_domains)?,
            downloads: std::path::absolute(&downloads)
                .map_err(|error| Error::file(&downloads, "used for downloads", error))?,
            ..self.browser.clone()
        };
        options.validate()?;
        Ok(options)
    }

    pub async fn start(self) -> Result<Session> {
        let options = self.browser_options()?;
        let boundary = Boundary::default();
        let own_secrets = boundary.lend(&self.secrets, self.vault, self.persona)?;
        let files = self.storage_state.iter().chain(
            self.cookie_file.iter().filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)),
        );
        let stored = files.map(|path| login_state::read(path)).collect::<Result<Vec<_>>>()?;
        let session = Session(Arc::new(Inner {
            context: Context::open(options).await?,
            timeout: self.timeout,
            confinement: self.confinement,
            steering: Mutex::default(),
            cookie_file: Mutex::new(self.cookie_file),
            boundary,
            _own_secrets: own_secrets,
            meter: Default::default(),
            gaps: Default::default(),
            trajectory: Mutex::default(),
            decider: Mutex::new(self.decider.clone()),
            given_decider: self.decider,
        }));
        for state in stored {
            session.restore(state).await?;
        }
        Ok(session)
    }
}
