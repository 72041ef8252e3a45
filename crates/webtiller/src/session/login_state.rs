//! Cookies and local storage, and the files that hold them.
//!
//! A file is Playwright's `storage_state` with a `version` added. A bare list of cookies, which
//! Notte and browser extensions write, is read too.

use std::path::Path;

use serde_json::{Value, json};
use webtiller_browser::StorageState;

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

    /// Saves cookies and local storage, in a file that only its owner can read.
    pub async fn save_storage_state(&self, path: impl AsRef<Path>) -> Result<()> {
        let state = on_page!(self, "saving the storage state", SCRIPT_TIMEOUT, |page| page
            .storage_state())?;
        write(path.as_ref(), &state)
    }

    pub(super) async fn restore(&self, state: StorageState) -> Result<()> {
        on_page!(self, "restoring the storage state", SCRIPT_TIMEOUT, |page| page.restore(state))
    }

    pub(super) async fn write_cookie_file(&self) -> Result<()> {
        let Some(path) = self.0.cookie_file.lock().take() else { return Ok(()) };
        let origins = read(&path).map(|state| state.origins).unwrap_or_default();
        write(&path, &StorageState { cookies: self.cookies().await?, origins })
    }
}

pub(super) fn read(path: &Path) -> Result<StorageState> {
    let unreadable = |error: std::io::Error| Error::file(path, "read", error);
    let refusal =
        |cause: String| Error::new(ErrorKind::File, format!("{} {cause}", path.display()));
    if path.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(refusal("is over 256 MiB; it is not a cookie file".to_owned()));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let text = crate::text::decoded(&bytes);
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

fn write(path: &Path, state: &StorageState) -> Result<()> {
    let json = json!({"version": VERSION, "cookies": state.cookies, "origins": state.origins});
    crate::disk::replace_file(path, format!("{json:#}\n").as_bytes())
        .map_err(|error| Error::file(path, "written", error))
}
