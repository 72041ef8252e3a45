//! Starts and ends a Chromium process.

mod find;
mod profile;
mod sandbox;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use find::find_browser;
pub(crate) use find::running_browser;
use profile::Profile;
pub use sandbox::has_sandbox;
use webtiller_core::sys;

use crate::protocol::{Channel, Listener, pipe};
use crate::{Error, ErrorKind, Options, Result};

const EXIT_GRACE: Duration = Duration::from_secs(3);

const ARGUMENTS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--log-level=3",
    // Nothing but the pages talks to the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    // A tab that is not in front runs as if it were.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // Nothing asks a person, or drops input.
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-search-engine-choice-screen",
    "--allow-pre-commit-input",
    // A restored page would make no request for the domain policy to see.
    "--disable-back-forward-cache",
    // The headless shell would let a frame from another site hang its whole page.
    "--site-per-process",
    // Containers have little shared memory.
    "--disable-dev-shm-usage",
];

/// The desktop's key store may ask a person for its password.
const WITHOUT_KEY_STORE: [&str; 2] = ["--password-store=basic", "--use-mock-keychain"];

const DISABLE_FEATURES: &str = "--disable-features=";
const DISABLED_FEATURES: &str = concat!(
    "Translate,MediaRouter,OptimizationHints,HttpsUpgrades,PaintHolding,",
    "Prerender2,AutofillServerCommunication,",
    // A new context discards the spare process, and a new frame for each document is costly.
    "SpareRendererForSitePerProcess,RenderDocument,",
    // After a click, the page's timers and its form's submission would wait for the next frame.
    "DeferRendererTasksAfterInput,",
    // Each window would otherwise start a renderer for parts of its toolbar.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,",
    "InitialWebUI,WebUIReloadButton",
);

/// Sessions that agree on these can share a process.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Launch {
    executable: PathBuf,
    arguments: Vec<String>,
    profile: Option<PathBuf>,
    profile_copies: PathBuf,
    /// Root's browser is started in a user namespace.
    in_namespace: bool,
}

impl Launch {
    pub fn new(options: &Options) -> Result<Self> {
        let mut arguments = Vec::new();
        if !options.headed {
            arguments.extend(
                ["--headless", "--hide-scrollbars", "--mute-audio", "--disable-gpu"]
                    .map(String::from),
            );
            // Without a screen, Chromium would tell pages that there is no mouse to hover with.
            let mouse = "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4";
            arguments.push(format!("--blink-settings={mouse}"));
        }
        if let Some(proxy) = options.proxy.as_ref().filter(|_| options.owns_profile()) {
            arguments.push(format!("--proxy-server={}", proxy.server));
            arguments
                .extend(proxy.bypass.iter().map(|hosts| format!("--proxy-bypass-list={hosts}")));
        }
        // Chromium heeds only the last such list.
        let lists = options.arguments.iter().filter_map(|each| each.strip_prefix(DISABLE_FEATURES));
        let features: Vec<_> = [DISABLED_FEATURES].into_iter().chain(lists).collect();
        arguments.extend(options.arguments.iter().cloned());
        arguments.push(format!("{DISABLE_FEATURES}{}", features.join(",")));
        // The headless shell keeps no cookies in a profile the way the full browser does.
        let needs_full = options.headed || options.profile.is_some();
        let named =
            options.executable.clone().or_else(|| find::maker_of(options.profile.as_ref()?));
        let executable = find_browser(named.as_deref(), needs_full)?;
        let profile = options.profile.clone();
        // Without a profile it plays no part, and must not keep sessions from sharing a browser.
        let profile_copies =
            profile.as_ref().map(|_| options.profile_copies.clone()).unwrap_or_default();
        let in_namespace = sandbox::needs_namespace();
        Ok(Self { executable, arguments, profile, profile_copies, in_namespace })
    }

    /// What is left to try if the browser does not start.
    pub fn fallback(&self) -> Option<Self> {
        self.in_namespace.then(|| Self { in_namespace: false, ..self.clone() })
    }

    pub async fn spawn(&self, listener: Arc<dyn Listener>) -> Result<(Process, Channel)> {
        let launch = self.clone();
        // Copying a profile takes a while.
        let spawned = tokio::task::spawn_blocking(move || launch.try_spawn(listener)).await;
        spawned
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|error| self.failure(&error.to_string()))
    }

    fn try_spawn(&self, listener: Arc<dyn Listener>) -> io::Result<(Process, Channel)> {
        let snap = find::snap_folder(&self.executable);
        let profile = match (&self.profile, &snap) {
            (Some(path), _) => {
                Profile::lasting(path, snap.as_ref().unwrap_or(&self.profile_copies))?
            }
            (None, _) => Profile::temporary(&snap.clone().unwrap_or_else(std::env::temp_dir))?,
        };
        let log = tempfile::tempfile()?;
        let (its_input, input) = io::pipe()?;
        let (output, its_output) = io::pipe()?;
        let mut command = sandbox::command(&self.executable, self.in_namespace);
        command.args(ARGUMENTS).arg(format!("--user-data-dir={}", profile.path.display()));
        if !profile.needs_key_store {
            command.args(WITHOUT_KEY_STORE);
        }
        command
            .args(&self.arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log.try_clone()?);
        // In a group of its own, it survives the Ctrl-C that only cancels a call.
        let child =
            sys::spawn_with_pipes(sys::in_its_own_group(&mut command), its_input, its_output)?;
        let is_confined = snap.is_some() || self.in_namespace;
        let process = Process { child, log, profile, is_confined };
        Ok((process, pipe::connect(input, output, listener)))
    }

    pub fn failure(&self, cause: &str) -> Error {
        let advice = match &self.profile {
            _ if cause.to_lowercase().contains("sandbox") => {
                "allow it user namespaces, in Docker with docker/seccomp.json, or pass --no-sandbox in chrome_args".to_owned()
            }
            Some(profile) => format!(
                "close any browser that uses {}, or run `webtiller doctor`",
                profile.display()
            ),
            None => {
                "run `webtiller doctor`, or name another browser in WEBTILLER_BROWSER".to_owned()
            }
        };
        let message = format!("{} did not start ({cause}); {advice}", self.executable.display());
        Error::new(ErrorKind::BrowserLaunch, message)
    }
}

pub(crate) struct Process {
    child: Child,
    log: File,
    profile: Profile,
    /// It cannot write everywhere that we can.
    is_confined: bool,
}

impl Process {
    /// A folder that a confined browser can write in.
    pub fn own_folder(&self) -> Option<&Path> {
        self.is_confined.then_some(&self.profile.path)
    }

    /// The end of what the browser wrote to stderr.
    pub fn last_words(&mut self) -> String {
        let mut log = String::new();
        let _ = self.log.rewind().and_then(|()| self.log.read_to_string(&mut log));
        let mut lines =
            log.lines().rev().map(|line| line.rsplit("] ").next().unwrap_or(line).trim());
        format!("{:.300}", lines.find(|line| !line.is_empty()).unwrap_or("it gave no reason"))
    }

    /// Blocks until the browser has exited, which it does when its channel is closed.
    pub fn reap(mut self) {
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < EXIT_GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        if matches!(self.child.try_wait(), Ok(None)) {
            // The child may be only a launcher script, with the browser below it.
            sys::kill_with_its_group(&mut self.child);
        }
        let _ = self.child.wait();
    }
}
