use std::path::{Path, PathBuf};

use crate::{Error, ErrorKind, Result};

/// The shell starts three times faster than the full browser, in half the memory.
const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];

const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "/usr/bin/chromium",
    "/usr/bin/chromium-browser",
    "/snap/bin/chromium",
    "/opt/google/chrome/chrome",
    "/opt/microsoft/msedge/msedge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

/// The browser that `named` gives by path or command name, else the first that is installed.
pub fn find_browser(named: Option<&Path>, needs_full_browser: bool) -> Result<PathBuf> {
    let missing = |message| Error::new(ErrorKind::BrowserLaunch, message);
    if let Some(path) = named {
        return which::which(path).map_err(|_| {
            missing(format!(
                "{} is not a program; correct WEBTILLER_BROWSER or executable_path",
                path.display()
            ))
        });
    }
    let shells = if needs_full_browser { &[] } else { HEADLESS_SHELLS };
    shells.iter().chain(BROWSERS).find_map(|name| which::which(name).ok()).ok_or_else(|| {
        let advice = "install one (`sudo apt install chromium`, `brew install --cask google-chrome`) or name it in WEBTILLER_BROWSER";
        missing(format!("no Chromium, Chrome or Edge was found; {advice}"))
    })
}
