//! The options of a session, which every command that opens one shares.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use webtiller::internal::{Proxies, SessionOptions};
use webtiller::{
    Control, Device, Dialogs, Error, ErrorKind, Geolocation, ImageFormat, Result,
    ScreenshotOptions, Secret, Session, SessionBuilder,
};

use crate::INTERRUPTED;
use crate::output::unwritten;
use crate::signals;

/// For a command that works in one session.
#[derive(Args)]
pub struct OneBrowser {
    #[command(flatten)]
    browser: Browser,
    /// Save a picture of the page at the end, as PNG or JPEG by the file's name
    #[arg(long, value_name = "FILE", help_heading = "Browser")]
    screenshot: Option<PathBuf>,
    /// In place of a new one.
    #[arg(skip)]
    lasting: Option<Session>,
}

#[derive(Args)]
pub struct Browser {
    /// Fill {{NAME}} from the environment variable NAME, and mask its value everywhere. NAME@SITE binds it to that site
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// Fill {{vault.username}}, {{vault.password}}, {{vault.totp}} and their like from this vault
    #[arg(long, value_name = "ID")]
    vault: Option<String>,
    /// Use this persona's vault
    #[arg(long, value_name = "ID")]
    persona: Option<String>,
    #[command(flatten)]
    launch: Launch,
    /// A client's, in place of this process's own.
    #[arg(skip)]
    environment: Option<BTreeMap<String, String>>,
}

/// What is fixed for as long as a session lasts.
#[derive(Args, Clone, Default, PartialEq)]
pub struct Launch {
    /// Start with the login of this name, which `webtiller login` has kept
    #[arg(long, value_name = "NAME", help_heading = "Browser")]
    login: Option<String>,
    /// Show the browser's window
    #[arg(long, help_heading = "Browser")]
    headed: bool,
    /// Attach to a running browser. auto finds your own Chrome, and works there in a tab of its own
    #[arg(long, value_name = "URL", help_heading = "Browser")]
    cdp_url: Option<String>,
    /// Keep the profile, and so logins, in this folder
    #[arg(long, value_name = "FOLDER", help_heading = "Browser")]
    user_data_dir: Option<PathBuf>,
    /// Read cookies from this file, and write them back at the end
    #[arg(long, value_name = "FILE", value_parser = absolute, help_heading = "Browser")]
    cookie_file: Option<PathBuf>,
    /// Such as http://proxy.example.com:3128
    #[arg(long, value_name = "URL", help_heading = "Browser")]
    proxy: Option<String>,
    /// Go only to sites that match, such as *.example.com
    #[arg(long = "allow-domain", value_name = "PATTERN", help_heading = "Browser")]
    allowed_domains: Vec<String>,
    /// Give every confirm() this answer, whether or not a recording met it
    #[arg(long, value_name = "ANSWER", value_parser = ["accept", "dismiss"], help_heading = "Browser")]
    dialogs: Option<String>,
    /// One time limit for every operation
    #[arg(long, value_name = "MS", help_heading = "Browser")]
    timeout_ms: Option<u64>,
    /// Have a phone's or a tablet's screen, touch and user agent
    #[arg(long, value_parser = ["phone", "tablet"], help_heading = "Browser")]
    device: Option<String>,
    /// Such as de-DE
    #[arg(long, help_heading = "Browser")]
    locale: Option<String>,
    /// Such as Europe/Berlin
    #[arg(long, value_name = "ZONE", help_heading = "Browser")]
    timezone: Option<String>,
    /// The position that pages may read, such as 52.52,13.40
    #[arg(long, value_name = "LAT,LON", value_parser = position, allow_hyphen_values = true, help_heading = "Browser")]
    geolocation: Option<Geolocation>,
    /// Record the session in this .gif file, with secrets covered
    #[arg(long, value_name = "FILE", value_parser = absolute, help_heading = "Browser")]
    video: Option<PathBuf>,
}

/// A lasting session writes the file after it has been in other folders.
fn absolute(path: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(path)
}

fn position(text: &str) -> Result<Geolocation, &'static str> {
    let read = |(a, b): (&str, &str)| {
        Some(Geolocation::new(a.trim().parse().ok()?, b.trim().parse().ok()?))
    };
    text.split_once(',').and_then(read).ok_or("write it as 52.52,13.40")
}

impl Browser {
    pub fn session(&self) -> Result<SessionBuilder> {
        let given = self.launch.clone();
        let options = SessionOptions {
            login: given.login,
            headless: Some(!given.headed),
            cdp_url: given.cdp_url,
            user_data_dir: given.user_data_dir,
            cookie_file: given.cookie_file,
            proxies: given.proxy.map(Proxies::Url),
            allowed_domains: Some(given.allowed_domains).filter(|sites| !sites.is_empty()),
            dialogs: given
                .dialogs
                .map(|it| if it == "accept" { Dialogs::Accept } else { Dialogs::Dismiss }),
            timeout_ms: given.timeout_ms,
            device: given
                .device
                .map(|it| if it == "phone" { Device::Phone } else { Device::Tablet }),
            locale: given.locale,
            timezone_id: given.timezone,
            geolocation: given.geolocation,
            video_path: given.video,
            vault: self.vault.clone(),
            persona: self.persona.clone(),
            ..SessionOptions::default()
        };
        let mut builder = options.builder()?;
        for given in &self.secrets {
            let bound = given.split_once('@').filter(|_| !given.contains('='));
            let (name, site) =
                bound.map_or((given.as_str(), None), |(name, site)| (name, Some(site)));
            // A name with `=` has the value in it, which must not be echoed.
            let missing = || match name.split_once('=') {
                Some((name, _)) => {
                    format!("--secret takes a name alone; export {name}, and pass --secret {name}")
                }
                None => {
                    format!("--secret {name} has no value; set the environment variable {name}")
                }
            };
            let value = self.variable(name).filter(|value| !value.is_empty());
            let secret = Secret::new(
                name,
                value.ok_or_else(|| Error::new(ErrorKind::InvalidArgument, missing()))?,
            );
            builder = builder.secrets([match site {
                Some(site) => secret.only_for(site),
                None => secret,
            }]);
        }
        Ok(builder)
    }

    /// An attached browser is as its owner started it.
    pub fn with_a_window(&self) -> Result<SessionBuilder> {
        Ok(self.session()?.headless(self.launch.cdp_url.is_some()).fits_window(true))
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.environment
            .as_ref()
            .map_or_else(|| std::env::var(name).ok(), |given| given.get(name).cloned())
    }

    fn has_secrets(&self) -> bool {
        !self.secrets.is_empty() || self.vault.is_some() || self.persona.is_some()
    }

    /// A worker's flows come from its queue, so the sites that they open vouch for nothing.
    #[cfg(feature = "temporal")]
    pub fn require_sites_for_secrets(&self) -> Result<()> {
        if self.has_secrets() && self.launch.allowed_domains.is_empty() {
            let message = "a flow from the queue could take this worker's secrets to any site; name the sites that it may open with --allow-domain";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Ok(())
    }
}

impl OneBrowser {
    pub fn settings(&self) -> Result<SessionBuilder> {
        self.browser.session()
    }

    pub fn launch(&self) -> &Launch {
        &self.browser.launch
    }

    /// The environment variables that `--secret` names.
    pub fn secret_values(&self) -> BTreeMap<String, String> {
        let names = self.browser.secrets.iter().filter_map(|given| given.split(['@', '=']).next());
        names.filter_map(|name| Some((name.to_owned(), self.browser.variable(name)?))).collect()
    }

    pub fn take_secrets_from(&mut self, environment: BTreeMap<String, String>) {
        self.browser.environment = Some(environment);
    }

    /// The command's own secrets can be typed in that session until the result is dropped.
    pub fn work_in(&mut self, session: Session, launch: &Launch) -> Result<Option<Box<dyn Send>>> {
        if ![launch, &Launch::default()].contains(&self.launch()) {
            let message = "the session is open with other browser options; leave them out, or close it and give them to `open`";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let session = self.lasting.insert(session);
        match self.browser.has_secrets() {
            true => Ok(Some(Box::new(session.borrow_secrets(&self.browser.session()?)?))),
            false => Ok(None),
        }
    }

    /// Returns the work's exit status, or that of Ctrl-C.
    pub async fn until_interrupted(
        &self,
        work: impl AsyncFnOnce(&Session) -> Result<u8>,
    ) -> Result<u8> {
        let mut signals = signals::watch()?;
        self.with_session(async |session| {
            tokio::select! { outcome = work(session) => outcome, () = signals.next() => Ok(INTERRUPTED) }
        })
        .await
    }

    /// Ctrl-C stops the run in good order, so that its files are still written.
    pub async fn stoppable<T>(
        &self,
        control: &Control,
        run: impl AsyncFnOnce(&Session) -> Result<T>,
    ) -> Result<T> {
        let mut signals = signals::watch()?;
        let stop = async {
            signals.next().await;
            control.stop();
            std::future::pending().await
        };
        tokio::select! { outcome = self.with_session(run) => outcome, never = stop => never }
    }

    /// Takes the screenshot and closes a browser of its own, whatever comes of the work.
    async fn with_session<T>(&self, work: impl AsyncFnOnce(&Session) -> Result<T>) -> Result<T> {
        let session = match &self.lasting {
            Some(session) => session.clone(),
            None => self.settings()?.start().await?,
        };
        let outcome = work(&session).await;
        let pictured = match &self.screenshot {
            Some(path) => save_screenshot(&session, path, false).await,
            None => Ok(()),
        };
        let stopped = if self.lasting.is_some() { Ok(()) } else { session.stop().await };
        outcome.and_then(|value| pictured.and(stopped).map(|()| value))
    }
}

pub async fn save_screenshot(session: &Session, path: &Path, full_page: bool) -> Result<()> {
    let mut options = ScreenshotOptions::default();
    options.full_page = full_page;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        options.format = ImageFormat::Png;
    }
    std::fs::write(path, session.screenshot(options).await?).map_err(|error| unwritten(path, error))
}
