//! Finds the key, or makes the first one.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::KeyInit;

use super::{lock, random_bytes, records_in, replace_file};
use crate::{Error, ErrorKind, Result, settings};

const VARIABLE: &str = "WEBTILLER_VAULT_KEY";
const FILE_VARIABLE: &str = "WEBTILLER_VAULT_KEY_FILE";

pub(super) fn cipher() -> Result<XChaCha20Poly1305> {
    let (source, text) = find()?;
    let key = BASE64_STANDARD
        .decode(text.trim())
        .ok()
        .and_then(|bytes| XChaCha20Poly1305::new_from_slice(&bytes).ok());
    key.ok_or_else(|| {
        Error::new(
            ErrorKind::Vault,
            format!(
                "{source} is not 32 bytes in Base64; make a key with `openssl rand -base64 32`"
            ),
        )
    })
}

/// Of a key that the environment names. It makes none.
pub(crate) fn check_given_key() -> Result<()> {
    let is_given =
        [VARIABLE, FILE_VARIABLE].into_iter().any(|name| settings::plain_variable(name).is_some());
    if is_given { cipher().map(drop) } else { Ok(()) }
}

/// Where the key is, and the key.
fn find() -> Result<(String, String)> {
    if let Some(key) = settings::plain_variable(VARIABLE) {
        return Ok((VARIABLE.to_owned(), key));
    }
    if let Some(path) = settings::plain_variable(FILE_VARIABLE) {
        return read_file(&PathBuf::from(path));
    }
    let home = settings::home();
    let file = home.join("vault.key");
    // Two first uses at once must not each make a key.
    let _lock = lock(&home.join(".key-lock"))?;
    if file.exists() {
        return read_file(&file);
    }
    let in_store = |key| ("the system's key store".to_owned(), key);
    if let Some(key) = key_store::get(&home) {
        return Ok(in_store(key));
    }
    if ["vaults", "personas"].iter().any(|kind| records_in(&home.join(kind)).next().is_some()) {
        let advice = format!("unlock the system's key store, or set {VARIABLE} or {VARIABLE}_FILE");
        return Err(Error::new(
            ErrorKind::Vault,
            format!("the key to the vaults in {} was not found; {advice}", home.display()),
        ));
    }
    let key = BASE64_STANDARD.encode(random_bytes::<32>()?);
    if key_store::set(&home, &key) {
        return Ok(in_store(key));
    }
    replace_file(&file, format!("{key}\n").as_bytes())
        .map_err(|error| Error::file(&file, "written", error))?;
    read_file(&file)
}

fn read_file(path: &Path) -> Result<(String, String)> {
    let unreadable = |error| Error::file(path, "read", error);
    if path.metadata().map_err(unreadable)?.permissions().mode() & 0o077 != 0 {
        return Err(Error::new(
            ErrorKind::Vault,
            format!("others can read the key file; run `chmod 600 {}`", path.display()),
        ));
    }
    Ok((path.display().to_string(), std::fs::read_to_string(path).map_err(unreadable)?))
}

#[cfg(feature = "key-store")]
mod key_store {
    use std::path::Path;

    /// On a thread of its own, because the store's client blocks on an async runtime of its own.
    fn with_entry<T: Send>(
        home: &Path,
        work: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send,
    ) -> Option<T> {
        let account = home.canonicalize().ok()?;
        let work =
            || keyring::Entry::new("webtiller", &account.to_string_lossy()).and_then(work).ok();
        std::thread::scope(|scope| scope.spawn(work).join().ok()?)
    }

    pub fn get(home: &Path) -> Option<String> {
        with_entry(home, |entry| entry.get_password())
    }

    pub fn set(home: &Path, key: &str) -> bool {
        with_entry(home, |entry| entry.set_password(key)).is_some()
            && get(home).as_deref() == Some(key)
    }
}

#[cfg(not(feature = "key-store"))]
mod key_store {
    use std::path::Path;

    pub fn get(_: &Path) -> Option<String> {
        None
    }

    pub fn set(_: &Path, _: &str) -> bool {
        false
    }
}
