use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use derive_setters::Setters;
use parking_lot::Mutex;
use webtiller_browser::{Context, DomainPolicy, Emulation, Options};
use webtiller_core::Mask;

use super::video::{self, Video};
use super::{Answering, Inner, Proxies, Session, SessionOptions, storage};
use crate::secrets::{SecretGuard, SecretScope, is_a_credential};
use crate::{Decider, Error, Persona, Proxy, Result, Secret, Vault, settings};

pub(super) const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// The settings of a [`Session`]. `docs/reference/settings.md` describes each.
#[derive(Clone, Default, Setters)]
#[setters(strip_option)]
#[must_use]
pub struct SessionBuilder {
    #[setters(skip)]
    pub(super) options: SessionOptions,
    #[setters(skip)]
    pub(super) confinement: Option<PathBuf>,
    #[setters(skip)]
    secrets: Vec<Secret>,
    /// The page takes the size of its window, which a person works in.
    #[doc(hidden)]
    fits_window: bool,
    /// One time limit for every operation, in place of their usual ones.
    pub(super) timeout: Option<Duration>,
    /// Fills `{{vault.password}}` and its like.
    vault: Option<Vault>,
    /// Whose messages `email_read` and `sms_read` read. Its vault serves unless another is given.
    persona: Option<Persona>,
    /// Decides for `act`, `choose` and `check`, in place of the one that the environment selects.
    pub(super) decider: Option<Arc<dyn Decider>>,
}

impl SessionOptions {
    pub fn builder(mut self) -> Result<SessionBuilder> {
        let builder = SessionBuilder {
            secrets: self.sensitive_data.take().unwrap_or_default().secrets(),
            timeout: self.timeout_ms.map(Duration::from_millis),
            vault: self.vault.as_deref().map(Vault::open).transpose()?,
            persona: self.persona.as_deref().map(Persona::open).transpose()?,
            options: self,
            ..SessionBuilder::default()
        };
        builder.validate().map(|()| builder)
    }
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Option<Vec<String>> {
    Some(items.into_iter().map(Into::into).collect())
}

impl SessionBuilder {
    pub fn chrome_args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.chrome_args = strings(arguments);
        self
    }

    /// Sent with every request. One that holds a credential goes only to sites that you name.
    pub fn extra_http_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.extra_http_headers.get_or_insert_default().insert(name.into(), value.into());
        self
    }

    pub fn proxy(mut self, proxy: Proxy) -> Self {
        self.options.proxies = Some(Proxies::One(proxy));
        self
    }

    pub fn allowed_domains(mut self, sites: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.allowed_domains = strings(sites);
        self
    }

    pub fn prohibited_domains(
        mut self,
        sites: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.options.prohibited_domains = strings(sites);
        self
    }

    /// For a caller who must not reach this machine's files: only web addresses open, and all
    /// downloads and uploads stay within the folder.
    pub fn confined_to(self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { confinement: Some(folder.clone()), ..self }.downloads_path(folder.join("downloads"))
    }

    /// Fills `{{name}}` in typed text. The value is masked in all that leaves the session.
    pub fn secret(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.secrets([Secret::new(name, value)])
    }

    /// Several, or ones that are bound to a site.
    pub fn secrets(mut self, secrets: impl IntoIterator<Item = Secret>) -> Self {
        self.secrets.extend(secrets);
        self
    }

    /// For the rows of a batch. A cookie file is only read.
    pub(crate) fn for_many(&self) -> Result<Self> {
        let mut builder = self.clone();
        let options = &mut builder.options;
        if options.user_data_dir.is_some() || options.cdp_url.is_some() {
            return Err(Error::invalid(
                "rows cannot be kept apart in one profile; save the login to a file, and give that in place of user_data_dir or cdp_url",
            ));
        }
        if options.video_path.is_some() {
            return Err(Error::invalid(
                "rows run side by side, so they have no one video; leave it out",
            ));
        }
        options.storage_state = options.storage_state.take().or(options.cookie_file.take());
        builder.validate().map(|()| builder)
    }

    /// Only sessions with the same arguments share a process. Chromium passes over this one.
    pub(crate) fn in_browser(&self, number: usize) -> Self {
        let arguments = self.options.chrome_args.iter().flatten().cloned();
        self.clone().chrome_args(arguments.chain([format!("--webtiller-browser={number}")]))
    }

    /// Hides what a session with these settings would.
    pub(crate) fn mask(&self) -> Result<Arc<Mask>> {
        let guard = SecretGuard::default();
        let _scope = self.register_secrets(&guard)?;
        Ok(guard.output_mask())
    }

    pub(super) fn register_secrets(&self, guard: &SecretGuard) -> Result<SecretScope> {
        guard.register(&self.secrets, self.vault.clone(), self.persona.clone())
    }

    pub(crate) fn has_secret(&self, name: &str) -> bool {
        let is_in_vault =
            name.starts_with("vault.") && (self.vault.is_some() || self.persona.is_some());
        is_in_vault || self.secrets.iter().any(|secret| secret.name == name)
    }

    /// Checks the settings, without starting anything.
    pub fn validate(&self) -> Result<()> {
        self.browser_options().and(SecretGuard::validate(&self.secrets))
    }

    fn browser_options(&self) -> Result<Options> {
        if self.timeout.is_some_and(|limit| limit.is_zero() || limit > MAX_TIMEOUT) {
            return Err(Error::invalid(
                "the timeout is out of range; give from a millisecond to a day",
            ));
        }
        let given = self.options.clone();
        let is_a_gif =
            |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gif"));
        if !given.video_path.iter().all(is_a_gif) {
            return Err(Error::invalid("a video is an animated GIF; end its name with .gif"));
        }
        let downloads = given.downloads_path.unwrap_or_else(|| settings::home().join("downloads"));
        let named_browser = || settings::plain_variable("WEBTILLER_BROWSER").map(PathBuf::from);
        let prohibited = given.prohibited_domains.unwrap_or_default();
        let headers = given.extra_http_headers.unwrap_or_default().into_iter();
        let (credential_headers, headers) =
            headers.partition(|(name, value)| is_a_credential(name, value));
        let options = Options {
            headed: given.headless == Some(false),
            fits_window: self.fits_window,
            executable: given.executable_path.or_else(named_browser),
            arguments: given.chrome_args.unwrap_or_default(),
            cdp_url: given.cdp_url,
            profile: given.user_data_dir,
            viewport_width: given.viewport_width,
            viewport_height: given.viewport_height,
            user_agent: given.user_agent,
            headers,
            credential_headers,
            guard: None,
            profile_copies: settings::home().join("profiles"),
            proxy: given.proxies.map_or(Ok(None), Proxies::chosen)?,
            domains: DomainPolicy::new(given.allowed_domains.as_deref(), &prohibited)?,
            downloads: std::path::absolute(&downloads)
                .map_err(|error| Error::file(&downloads, "used for downloads", error))?,
            dialogs: given.dialogs,
            emulation: Emulation {
                device: given.device,
                locale: given.locale,
                timezone: given.timezone_id,
                position: given.geolocation,
            },
        };
        options.validate()?;
        Ok(options)
    }

    pub async fn start(self) -> Result<Session> {
        let mut options = self.browser_options()?;
        let guard = Arc::new(SecretGuard::new(options.domains.clone()));
        options
            .credential_headers
            .iter()
            .try_for_each(|(name, value)| guard.hide_header(name, value))?;
        options.guard = Some(guard.clone());
        let own_secrets = self.register_secrets(&guard)?;
        let SessionOptions { storage_state, cookie_file, login, video_path, .. } = &self.options;
        let login = login.as_deref().map(storage::existing_login).transpose()?;
        let has_cookies = |path: &&PathBuf| path.metadata().is_ok_and(|file| file.len() > 0);
        let files = login.iter().chain(storage_state).chain(cookie_file.iter().filter(has_cookies));
        let stored = files.map(|path| storage::read(path)).collect::<Result<Vec<_>>>()?;
        let film = video_path.clone().map(|path| video::create(&path).map(|file| (path, file)));
        let film = film.transpose()?;
        let context = Context::open(options).await?;
        // An attached browser's tabs are ones that the caller opened.
        context
            .urls()
            .iter()
            .filter(|url| !url.starts_with("about:"))
            .for_each(|url| guard.sites.name(url));
        let inner = Inner {
            context,
            control: Mutex::default(),
            cookie_file: Mutex::new(
                cookie_file.as_ref().and_then(|it| std::path::absolute(it).ok()),
            ),
            guard,
            _own_secrets: own_secrets,
            meter: Default::default(),
            gaps: Mutex::default(),
            rehearsal: Mutex::default(),
            interventions: Default::default(),
            persons_steps: Default::default(),
            listener: Default::default(),
            video: Mutex::default(),
            trajectory: Mutex::default(),
            decider: Mutex::default(),
            settings: self,
        };
        let session = Session { inner: Arc::new(inner), limits: None, answering: Answering::Usual };
        for state in stored {
            session.restore(state).await?;
        }
        *session.inner.video.lock() = film.map(|(path, file)| Video::start(&session, &path, file));
        Ok(session)
    }
}
