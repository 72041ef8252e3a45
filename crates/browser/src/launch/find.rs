use std::path::{Path, PathBuf};

use webtiller_core::sys;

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
    installed(needs_full_browser).into_iter().next().ok_or_else(|| {
        let advice = "install Google Chrome or your system's Chromium, or name a browser in WEBTILLER_BROWSER";
        missing(format!("no Chromium, Chrome or Edge was found; {advice}"))
    })
}

/// The browser whose profile that is by its path, since no other has the key to its cookies.
pub(super) fn maker_of(profile: &Path) -> Option<PathBuf> {
    let brand = |path: &Path| {
        let path = path.to_string_lossy().to_lowercase();
        ["google", "microsoft"].into_iter().find(|brand| path.contains(brand))
    };
    let wanted = brand(profile)?;
    installed(true).into_iter().find(|browser| brand(browser) == Some(wanted))
}

/// The best first. A snap comes last, because it cannot read hidden or temporary files.
fn installed(needs_full_browser: bool) -> Vec<PathBuf> {
    let shells = if needs_full_browser { &[] } else { HEADLESS_SHELLS };
    let names = shells.iter().chain(BROWSERS).map(PathBuf::from).chain(sys::browser_paths());
    let mut found: Vec<_> = names.filter_map(|name| which::which(name).ok()).collect();
    found.sort_by_cached_key(|browser| snap_folder(browser).is_some());
    found
}

/// The one folder that the browser shares with us, if it is Ubuntu's snap or the script that starts it.
pub(super) fn snap_folder(browser: &Path) -> Option<PathBuf> {
    let is_script = browser.metadata().is_ok_and(|file| file.len() < 1 << 16);
    let starts_it =
        || std::fs::read_to_string(browser).is_ok_and(|it| it.contains("/snap/bin/chromium"));
    let is_snap = browser.starts_with("/snap") || is_script && starts_it();
    Some(std::env::home_dir().filter(|_| is_snap)?.join("snap/chromium/common"))
}

/// The address of the person's own browser, which it leaves in its profile while it allows debugging.
pub(crate) fn running_browser() -> Result<String> {
    let address_in = |profile: PathBuf| {
        let text = std::fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
        let (port, path) = text.trim().split_once('\n')?;
        let port: u16 = port.trim().parse().ok()?;
        // The file outlasts a browser that has crashed.
        std::net::TcpStream::connect(("127.0.0.1", port)).ok()?;
        Some(format!("ws://127.0.0.1:{port}{path}"))
    };
    sys::browser_profiles().into_iter().find_map(address_in).ok_or_else(|| {
        let message = "no running Chrome allows debugging; open chrome://inspect/#remote-debugging in it, and allow that";
        Error::new(ErrorKind::CdpConnection, message)
    })
}
