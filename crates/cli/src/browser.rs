//! The options of a session, which every command that opens one shares.

use std::path::{Path, PathBuf};

use clap::Args;
use webtiller::internal::{Proxies, SessionOptions};
use webtiller::{
    Control, Error, ErrorKind, ImageFormat, Result, ScreenshotOptions, Session, SessionBuilder,
};

use crate::INTERRUPTED;
use crate::signals::Signals;

/// For a command that works in one session.
#[derive(Args)]
pub struct OneBrowser {
    #[command(flatten)]
    browser: Browser,
    /// Save a picture of the page at the end, as PNG or JPEG by the file's name
    #[arg(long, value_name = "FILE", help_heading = "Browser")]
    screenshot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Browser {
    /// Fill {{NAME}} from the environment variable NAME, and mask its value everywhere
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// Fill {{vault.username}}, {{vault.password}}, {{vault.totp}} and their like from this vault
    #[arg(long, value_name = "ID")]
    vault: Option<String>,
    /// Use this persona's vault
    #[arg(long, value_name = "ID")]
    persona: Option<String>,
    /// Show the browser's window
    #[arg(long, help_heading = "Browser")]
    headed: bool,
    /// Attach to a running browser
    #[arg(long, value_name = "URL", help_heading = "Browser")]
    cdp_url: Option<String>,
    /// Keep the profile, and so logins, in this folder
    #[arg(long, value_name = "FOLDER", help_heading = "Browser")]
    user_data_dir: Option<PathBuf>,
    /// Read cookies from this file, and write them back at the end
    #[arg(long, value_name = "FILE", help_heading = "Browser")]
    cookie_file: Option<PathBuf>,
    /// Such as http://proxy.example.com:3128
    #[arg(long, value_name = "URL", help_heading = "Browser")]
    proxy: Option<String>,
    /// Go only to sites that match, such as *.example.com
    #[arg(long = "allow-domain", value_name = "PATTERN", help_heading = "Browser")]
    allowed_domains: Vec<String>,
    /// One time limit for every operation
    #[arg(long, value_name = "MS", help_heading = "Browser")]
    timeout_ms: Option<u64>,
}

impl Browser {
    pub fn session(&self) -> Result<SessionBuilder> {
        let options = SessionOptions {
            headless: Some(!self.headed),
            cdp_url: self.cdp_url.clone(),
            user_data_dir: self.user_data_dir.clone(),
            cookie_file: self.cookie_file.clone(),
            proxies: self.proxy.clone().map(Proxies::Url),
            allowed_domains: Some(self.allowed_domains.clone()).filter(|given| !given.is_empty()),
            timeout_ms: self.timeout_ms,
            vault: self.vault.clone(),
            persona: self.persona.clone(),
            ..SessionOptions::default()
        };
        let mut builder = options.builder()?;
        for name in &self.secrets {
            // A name with `=` has the value in it, which must not be echoed.
            let missing = || match name.split_once('=') {
                Some((name, _)) => {
                    format!("--secret takes a name alone; export {name}, and pass --secret {name}")
                }
                None => {
                    format!("--secret {name} has no value; set the environment variable {name}")
                }
            };
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            builder = builder.secret(
                name,
                value.ok_or_else(|| Error::new(ErrorKind::InvalidArgument, missing()))?,
            );
        }
        Ok(builder)
    }
}

impl OneBrowser {
    /// Returns the work's exit status, or that of Ctrl-C.
    pub async fn until_interrupted(
        &self,
        work: impl AsyncFnOnce(&Session) -> Result<u8>,
    ) -> Result<u8> {
        let mut signals = Signals::watch()?;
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
        let mut signals = Signals::watch()?;
        let stop = async {
            signals.next().await;
            control.stop();
            std::future::pending().await
        };
        tokio::select! { outcome = self.with_session(run) => outcome, never = stop => never }
    }

    /// Takes the screenshot and closes the browser, whatever comes of the work.
    async fn with_session<T>(&self, work: impl AsyncFnOnce(&Session) -> Result<T>) -> Result<T> {
        let session = self.browser.session()?.start().await?;
        let outcome = work(&session).await;
        let pictured = match &self.screenshot {
            Some(path) => save_screenshot(&session, path).await,
            None => Ok(()),
        };
        let stopped = session.stop().await;
        outcome.and_then(|value| pictured.and(stopped).map(|()| value))
    }
}

async fn save_screenshot(session: &Session, path: &Path) -> Result<()> {
    let mut options = ScreenshotOptions::default();
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        options.format = ImageFormat::Png;
    }
    std::fs::write(path, session.screenshot(options).await?).map_err(|error| {
        Error::new(
            ErrorKind::File,
            format!("{} cannot be written ({error}); check its folder", path.display()),
        )
    })
}
