//! Starts and ends a Chromium process.

mod find;
mod profile;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use command_fds::{CommandFdExt, FdMapping};
pub use find::find_browser;
use profile::TemporaryProfile;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};

use crate::protocol::{Channel, Listener, pipe};
use crate::{Error, ErrorKind, Options, Result};

const EXIT_GRACE: Duration = Duration::from_secs(3);

const ARGUMENTS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--log-level=3",
    // Nothing but the pages talks to the network, or to the desktop's key store.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--password-store=basic",
    "--use-mock-keychain",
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
    concat!(
        "--disable-features=Translate,MediaRouter,OptimizationHints,HttpsUpgrades,PaintHolding,",
        "Prerender2,AutofillServerCommunication,",
        // A new context discards the spare process, and a new frame for each document is costly.
        "SpareRendererForSitePerProcess,RenderDocument,",
        // Each window would otherwise start a renderer for parts of its toolbar.
        "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,",
        "InitialWebUI,WebUIReloadButton",
    ),
];

/// Sessions that agree on these can share a process.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Launch {
    executable: PathBuf,
    arguments: Vec<String>,
    profile: Option<PathBuf>,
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
        arguments.extend(options.arguments.iter().cloned());
        // The headless shell keeps no cookies in a profile the way the full browser does.
        let needs_full = options.headed || options.profile.is_some();
        let executable = find_browser(options.executable.as_deref(), needs_full)?;
        Ok(Self { executable, arguments, profile: options.profile.clone() })
    }

    pub fn spawn(&self, listener: Arc<dyn Listener>) -> Result<(Process, Channel)> {
        self.try_spawn(listener).map_err(|error| self.failure(&error.to_string()))
    }

    fn try_spawn(&self, listener: Arc<dyn Listener>) -> io::Result<(Process, Channel)> {
        let (profile, temporary) = match &self.profile {
            Some(path) => (std::path::absolute(path)?, None),
            None => TemporaryProfile::create()
                .map(|profile| (profile.path().to_owned(), Some(profile)))?,
        };
        std::fs::create_dir_all(&profile)?;
        let log = tempfile::tempfile()?;
        let (its_input, input) = io::pipe()?;
        let (output, its_output) = io::pipe()?;
        let mut command = Command::new(&self.executable);
        command.args(ARGUMENTS).arg(format!("--user-data-dir={}", profile.display()));
        // Chromium refuses to start its sandbox as root.
        if geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        let pipes = vec![
            FdMapping { parent_fd: its_input.into(), child_fd: 3 },
            FdMapping { parent_fd: its_output.into(), child_fd: 4 },
        ];
        command
            .args(&self.arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log.try_clone()?);
        // In a group of its own, it survives the Ctrl-C that only cancels a call.
        command.process_group(0).fd_mappings(pipes).map_err(io::Error::other)?;
        let process = Process { child: command.spawn()?, log, _profile: temporary };
        Ok((process, pipe::connect(input, output, listener)))
    }

    pub fn failure(&self, cause: &str) -> Error {
        let advice = match &self.profile {
            Some(profile) => format!(
                "close any browser that uses {}, or run `webtiller doctor`",
                profile.display()
            ),
            None => {
                "run `webtiller doctor`, or name another browser in WEBTILLER_BROWSER".to_owned()
            }
        };
        Error::new(
            ErrorKind::BrowserLaunch,
            format!("{} did not start ({cause}); {advice}", self.executable.display()),
        )
    }
}

pub(crate) struct Process {
    child: Child,
    log: File,
    _profile: Option<TemporaryProfile>,
}

impl Process {
    /// The end of what the browser wrote to stderr.
    pub fn last_words(&mut self) -> String {
        let mut log = String::new();
        let _ = self.log.rewind().and_then(|()| self.log.read_to_string(&mut log));
        let mut lines =
            log.lines().rev().map(|line| line.rsplit("] ").next().unwrap_or(line).trim());
        lines
            .find(|line| !line.is_empty())
            .unwrap_or("it gave no reason")
            .chars()
            .take(300)
            .collect()
    }

    /// Blocks until the browser has exited, which it does when its channel is closed.
    pub fn reap(mut self) {
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < EXIT_GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        if matches!(self.child.try_wait(), Ok(None)) {
            // The child may be only a launcher script, with the browser below it.
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.wait();
    }
}
