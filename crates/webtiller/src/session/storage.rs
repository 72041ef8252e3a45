//! Cookies, local storage and IndexedDB, and the files that hold them.
//!
//! A file is Playwright's `storage_state` with a `version` added. A bare list of cookies, which
//! Notte and browser extensions write, is read too, and stays a list.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use webtiller_browser::StorageState;
use webtiller_core::text::decoded;

use super::{SCRIPT_TIMEOUT, Session, on_page};
use crate::{Cookie, Error, ErrorKind, Result};

const VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 256 << 20;

impl Session {
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        on_page!(self, "reading cookies", SCRIPT_TIMEOUT, |page| page.cookies())
    }

    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        on_page!(self, "setting cookies", SCRIPT_TIMEOUT, |page| page.set_cookies(cookies))
    }

    /// Adds what a cookie file or a storage state holds.
    pub async fn load_storage_state(&self, path: impl AsRef<Path>) -> Result<()> {
        self.restore(read(path.as_ref())?).await
    }

    /// Saves cookies, local storage and IndexedDB, in a file that only its owner can read.
    pub async fn save_storage_state(&self, path: impl AsRef<Path>) -> Result<()> {
        write(path.as_ref(), &versioned(&self.storage_state().await?))
    }

    /// Keeps its state under a name, which the setting `login` takes. It must have some.
    pub async fn save_login(&self, name: &str) -> Result<()> {
        let (path, state) = (login_path(name)?, self.storage_state().await?);
        if state.cookies.is_empty() && state.origins.is_empty() {
            let message =
                "the site has stored nothing, so there is no login to keep; sign in first";
            return Err(Error::new(ErrorKind::ActionFailed, message));
        }
        write(&path, &versioned(&state))
    }

    pub(crate) async fn storage_state(&self) -> Result<StorageState> {
        on_page!(self, "saving the storage state", SCRIPT_TIMEOUT, |page| page.storage_state())
    }

    pub(crate) async fn restore(&self, state: StorageState) -> Result<()> {
        on_page!(self, "restoring the storage state", SCRIPT_TIMEOUT, |page| page.restore(state))
    }

    pub(super) async fn write_cookie_file(&self) -> Result<()> {
        let Some(path) = self.inner.cookie_file.lock().take() else { return Ok(()) };
        let cookies = self.cookies().await?;
        let bytes = std::fs::read(&path).unwrap_or_default();
        if decoded(&bytes).trim_start().starts_with('[') {
            return write(&path, &json!(cookies));
        }
        let origins = read(&path).map(|state| state.origins).unwrap_or_default();
        write(&path, &versioned(&StorageState { cookies, origins }))
    }
}

pub fn login_path(name: &str) -> Result<PathBuf> {
    let is_plain = name.chars().all(|each| each.is_alphanumeric() || "-_.@".contains(each));
    if !is_plain || !(1..=100).contains(&name.len()) {
        return Err(Error::invalid(
            "a login's name has up to 100 letters, digits and -_.@; give such a name",
        ));
    }
    Ok(crate::settings::home().join("logins").join(format!("{name}.json")))
}

pub(super) fn existing_login(name: &str) -> Result<PathBuf> {
    let message =
        || format!("there is no login {name:?}; make it with: webtiller login URL --name {name}");
    Some(login_path(name)?)
        .filter(|path| path.exists())
        .ok_or_else(|| Error::new(ErrorKind::NotStored, message()))
}

pub(super) fn read(path: &Path) -> Result<StorageState> {
    let unreadable = |error: std::io::Error| Error::file(path, "read", error);
    let refusal =
        |cause: String| Error::new(ErrorKind::File, format!("{} {cause}", path.display()));
    if path.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(refusal("is over 256 MiB; it is not a cookie file".to_owned()));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let text = decoded(&bytes);
    let malformed = |cause: String| {
        refusal(format!(
            "is not a JSON list of cookies or a storage state ({cause}); export it again as JSON"
        ))
    };
    let json: Value = serde_json::from_str(&text).map_err(|error| malformed(error.to_string()))?;
    if json["version"].as_u64().is_some_and(|version| version > VERSION) {
        return Err(refusal("was written by a newer webtiller; upgrade to read it".to_owned()));
    }
    let state = if json.is_array() { json!({"cookies": json}) } else { json };
    serde_path_to_error::deserialize(state).map_err(|error| {
        // A type error would quote the value, which is as good as a password.
        let is_missing = error.inner().to_string().starts_with("missing");
        malformed(if is_missing {
            error.to_string()
        } else {
            format!("{} has the wrong type", error.path())
        })
    })
}

fn versioned(state: &StorageState) -> Value {
    json!({"version": VERSION, "cookies": state.cookies, "origins": state.origins})
}

fn write(path: &Path, json: &Value) -> Result<()> {
    let text = format!("{json:#}\n");
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::file(
            path,
            "written",
            "the sites store over 256 MiB, which only user_data_dir can keep",
        ));
    }
    webtiller_core::sys::replace_file(path, text.as_bytes())
        .map_err(|error| Error::file(path, "written", error))
}
