//! Encrypted records under `WEBTILLER_HOME`, for vaults and personas.
//!
//! A record is one JSON file: `{"version": 1, "nonce": …, "data": …}`, sealed with
//! XChaCha20-Poly1305. A change is made under a file lock and lands by renaming, so neither a
//! second writer nor a kill can lose anything, and a record that cannot be read is never replaced.

mod key;
mod key_file;

use std::fs::{self, File};
use std::io;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
pub(crate) use key::check_given_key;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result, settings};
use webtiller_core::sys::{create_private_folder, random_bytes, replace_file};

const MAX_ID_CHARS: usize = 64;
const MAX_RECORD_BYTES: u64 = 32 << 20;

pub(crate) type Revision = (std::time::SystemTime, u64);

pub(crate) trait Stored: Serialize + DeserializeOwned {
    /// What errors call it. Its folder is this with an `s`.
    const KIND: &str;
    /// Of what is written. Every earlier one is read too.
    const VERSION: u64 = 1;
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u64,
    #[serde(default)]
    nonce: String,
    #[serde(default)]
    data: String,
}

#[derive(Clone)]
pub(crate) struct Record<T> {
    pub id: String,
    path: PathBuf,
    cipher: Arc<XChaCha20Poly1305>,
    content: PhantomData<fn() -> T>,
}

impl<T: Stored> Record<T> {
    pub fn open(id: &str) -> Result<Self> {
        let path = Self::path_of(id)?;
        if !path.exists() {
            return Err(Self::missing(id));
        }
        let record = Self::at(id, path)?;
        record.read().map(|_| record)
    }

    /// `initial` is called only if there is no such record yet.
    pub fn open_or_create(id: &str, initial: impl FnOnce() -> Result<T>) -> Result<Self> {
        let record = Self::at(id, Self::path_of(id)?)?;
        let _lock = lock(&record.path.with_file_name(".lock"))?;
        if record.path.exists() { record.read().map(drop) } else { record.write(&initial()?) }?;
        Ok(record)
    }

    pub fn new_id() -> Result<String> {
        Ok(format!("{}_{:08x}", T::KIND, u32::from_le_bytes(random_bytes()?)))
    }

    pub fn ids() -> Vec<String> {
        let id = |path: PathBuf| Some(path.file_stem()?.to_str()?.to_owned());
        let mut ids: Vec<_> = records_in(&Self::folder()).filter_map(id).collect();
        ids.sort();
        ids
    }

    pub fn read(&self) -> Result<T> {
        let path = self.path.display();
        let unusable = |cause: &str| unopened(format!("{path} {cause}. It has not been changed"));
        let damaged = || unusable("is damaged; restore it from a backup");
        let bytes = match fs::metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(Self::missing(&self.id));
            }
            Ok(file) if file.len() > MAX_RECORD_BYTES => return Err(damaged()),
            _ => fs::read(&self.path).map_err(|error| Error::file(&self.path, "read", error))?,
        };
        let Envelope { version, nonce, data } =
            serde_json::from_slice(&bytes).map_err(|_| damaged())?;
        if version > T::VERSION {
            return Err(unusable("was written by a newer webtiller; upgrade to read it"));
        }
        let nonce = BASE64_STANDARD.decode(nonce).map_err(|_| damaged())?;
        let nonce = XNonce::try_from(nonce.as_slice()).map_err(|_| damaged())?;
        let sealed = BASE64_STANDARD.decode(data).map_err(|_| damaged())?;
        let label = Self::label(version);
        let plain = self.cipher.decrypt(&nonce, Payload { msg: &sealed, aad: label.as_bytes() });
        let plain = plain.map_err(|_| {
            unusable(
                "does not open with this key, or is damaged; use the key that it was made with",
            )
        })?;
        serde_json::from_slice(&plain).map_err(|_| damaged())
    }

    /// Differs after every change.
    pub fn revision(&self) -> Option<Revision> {
        let file = self.path.metadata().ok()?;
        Some((file.modified().ok()?, webtiller_core::sys::identity_of(&file)))
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let _lock = lock(&self.path.with_file_name(".lock"))?;
        let mut content = self.read()?;
        let outcome = change(&mut content)?;
        self.write(&content).map(|()| outcome)
    }

    pub fn delete(&self) -> Result<()> {
        let _lock = lock(&self.path.with_file_name(".lock"))?;
        self.read()?;
        fs::remove_file(&self.path).map_err(|error| Error::file(&self.path, "deleted", error))
    }

    fn write(&self, content: &T) -> Result<()> {
        let (nonce, label) = (random_bytes::<24>()?, Self::label(T::VERSION));
        let seal = || -> io::Result<Vec<u8>> {
            let plain = serde_json::to_vec(content)?;
            let payload = Payload { msg: &plain, aad: label.as_bytes() };
            let sealed = self.cipher.encrypt(&nonce.into(), payload);
            let sealed = sealed.map_err(|_| io::Error::other("it cannot be encrypted"))?;
            let (nonce, data) = (BASE64_STANDARD.encode(nonce), BASE64_STANDARD.encode(sealed));
            if data.len() as u64 > MAX_RECORD_BYTES - 100 {
                return Err(io::Error::other("it would be over 32 MiB"));
            }
            Ok(serde_json::to_vec(&Envelope { version: T::VERSION, nonce, data })?)
        };
        seal()
            .and_then(|bytes| replace_file(&self.path, &bytes))
            .map_err(|error| Error::file(&self.path, "written", error))
    }

    /// Binds the data to its kind and version.
    fn label(version: u64) -> String {
        format!("webtiller {} {version}", T::KIND)
    }

    fn at(id: &str, path: PathBuf) -> Result<Self> {
        Ok(Self { id: id.to_owned(), path, cipher: Arc::new(key::cipher()?), content: PhantomData })
    }

    fn folder() -> PathBuf {
        settings::home().join(format!("{}s", T::KIND))
    }

    fn path_of(id: &str) -> Result<PathBuf> {
        let is_plain =
            id.chars().all(|each| each.is_ascii_alphanumeric() || each == '_' || each == '-');
        if !is_plain || !(1..=MAX_ID_CHARS).contains(&id.len()) {
            return Err(Error::invalid(format!(
                "that is no {} id; use up to {MAX_ID_CHARS} letters, digits, - and _",
                T::KIND
            )));
        }
        Ok(Self::folder().join(format!("{id}.json")))
    }

    fn missing(id: &str) -> Error {
        let absence = format!("there is no {} {id:?} in {}", T::KIND, Self::folder().display());
        Error::new(ErrorKind::NotStored, format!("{absence}; make it with create=True or --create"))
    }
}

fn unopened(message: String) -> Error {
    Error::new(ErrorKind::Vault, message)
}

fn records_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

/// Held until it is dropped, or its process dies.
fn lock(path: &Path) -> Result<File> {
    let take = || {
        create_private_folder(path.parent().unwrap_or(path))?;
        let file = File::options().create(true).append(true).open(path)?;
        file.lock().map(|()| file)
    };
    take().map_err(|error| Error::file(path, "locked", error))
}
