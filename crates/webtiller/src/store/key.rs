//! Finds the key, or makes the first one.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::KeyInit;

use super::{key_file, lock, random_bytes, records_in, unopened};
use crate::{Error, Result, settings};

const VARIABLE: &str = "WEBTILLER_VAULT_KEY";
const FILE_VARIABLE: &str = "WEBTILLER_VAULT_KEY_FILE";

pub(super) fn cipher() -> Result<XChaCha20Poly1305> {
    let (source, text) = find()?;
    let bytes = BASE64_STANDARD.decode(text.trim()).ok();
    let key = bytes.and_then(|bytes| XChaCha20Poly1305::new_from_slice(&bytes).ok());
    let advice = "make a key with `openssl rand -base64 32`";
    key.ok_or_else(|| unopened(format!("{source} is not 32 bytes in Base64; {advice}")))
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
    // Two first uses at once must not each make a key.
    let _lock = lock(&home.join(".key-lock"))?;
    let beside_the_vaults = home.join("vault.key");
    if beside_the_vaults.exists() {
        return move_away(&beside_the_vaults, &home);
    }
    let file = key_file::path(&home);
    if let Some(file) = file.as_ref().filter(|file| file.exists()) {
        return read_file(file);
    }
    let in_store = |key| ("the system's key store".to_owned(), key);
    if let Some(key) = key_store::get(&home) {
        return Ok(in_store(key));
    }
    if ["vaults", "personas"].iter().any(|kind| records_in(&home.join(kind)).next().is_some()) {
        let remedy = file.map_or("unlock the system's key store".to_owned(), |file| {
            format!("restore {}", file.display())
        });
        let advice = format!("{remedy}, or set {VARIABLE} or {FILE_VARIABLE}");
        let home = home.display();
        return Err(unopened(format!("the key to the vaults in {home} was not found; {advice}")));
    }
    let key = BASE64_STANDARD.encode(random_bytes::<32>()?);
    if key_store::set(&home, &key) {
        return Ok(in_store(key));
    }
    read_file(&key_file::write(&home, &key)?)
}

/// The file goes only once its copy is on disk, and serves where it is until that can be done.
fn move_away(file: &Path, home: &Path) -> Result<(String, String)> {
    let (source, key) = read_file(file)?;
    // A link's key is elsewhere already.
    if !file.is_symlink() {
        let moved = key_file::write(home, &key).and_then(|place| {
            std::fs::remove_file(file).map_err(|error| Error::file(file, "removed", error))?;
            Ok(place)
        });
        match moved {
            Ok(place) => {
                tracing::warn!("{source} has moved to {}; keep a backup of it", place.display())
            }
            Err(error) => tracing::warn!("{source} still lies beside the vaults, as {error}"),
        }
    }
    Ok((source, key))
}

fn read_file(path: &Path) -> Result<(String, String)> {
    let unreadable = |error| Error::file(path, "read", error);
    if !webtiller_core::sys::is_private(&path.metadata().map_err(unreadable)?) {
        let path = path.display();
        return Err(unopened(format!("others can read the key file; run `chmod 600 {path}`")));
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
