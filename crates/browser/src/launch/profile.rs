//! The folder that a browser keeps its profile in.
//!
//! Chromium deletes the cookies that it cannot decrypt, so a profile that webtiller did not make is
//! never opened. A copy of it is, and that lasts until the original's cookies change.
//!
//! An owner that is killed cannot remove a temporary profile. Each therefore holds a file lock, which
//! dies with it, and every launch sweeps the profiles whose lock is free.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};
use webtiller_core::sys::{create_private_folder, make_private};

const PREFIX: &str = "webtiller-profile-";
const LOCK: &str = "owner.lock";
/// Marks a lasting profile as ours.
const MARK: &str = "webtiller-profile";
/// In a copy: what the original's cookie files were like.
const ORIGINAL: &str = "webtiller-original";
/// A browser that outlives its owner by a moment may write into a profile that has been removed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

pub(super) struct Profile {
    pub path: PathBuf,
    /// It is a copy of a person's own, whose cookies are encrypted with the desktop's key.
    pub needs_key_store: bool,
    _temporary: Option<TempDir>,
    _lock: Option<File>,
}

impl Profile {
    pub fn temporary(parent: &Path) -> io::Result<Self> {
        sweep(parent);
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        make_private(folder.path())?;
        // It is locked before it gets its name, so that no other sweep finds it free.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let (path, lock) = (folder.path().to_owned(), lock.persist(folder.path().join(LOCK))?);
        Ok(Self { path, needs_key_store: false, _temporary: Some(folder), _lock: Some(lock) })
    }

    pub fn lasting(named: &Path, copies: &Path) -> io::Result<Self> {
        let path = std::path::absolute(named)?;
        let has = |name: &str| path.join(name).exists();
        if has("Preferences") {
            return Err(io::Error::other(
                "user_data_dir is one profile of a browser, and must be the folder above it",
            ));
        }
        if !has(MARK) && (has("Local State") || has("Default")) {
            return Self::copy_of(&path.canonicalize()?, copies);
        }
        create_private_folder(&path)?;
        File::create(path.join(MARK))?;
        Ok(Self { path, needs_key_store: false, _temporary: None, _lock: None })
    }

    fn copy_of(original: &Path, copies: &Path) -> io::Result<Self> {
        let path = copies.join(short_digest(original.as_os_str().as_encoded_bytes()));
        create_private_folder(copies)?;
        let lock = File::create(path.with_extension("lock"))?;
        lock.try_lock().map_err(|_| io::Error::other("another session uses the profile"))?;
        let state = cookie_state(original);
        if fs::read_to_string(path.join(ORIGINAL)).ok().as_ref() != Some(&state) {
            tracing::info!("copying {} to {}", original.display(), path.display());
            // It may have logins of its own.
            let earlier = path.with_extension("earlier");
            fs::remove_dir_all(&earlier).or_else(unless_gone)?;
            fs::rename(&path, earlier).or_else(unless_gone)?;
            copy(original, &path)?;
            fs::write(path.join(ORIGINAL), state)?;
        }
        // Only a browser that a person has started leaves this file.
        let needs_key_store = path.join("First Run").exists();
        Ok(Self { path, needs_key_store, _temporary: None, _lock: Some(lock) })
    }
}

fn unless_gone(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}

fn cookie_state(original: &Path) -> String {
    let files = WalkDir::new(original).max_depth(3).sort_by_file_name();
    let files = files.into_iter().filter_entry(is_worth_copying).flatten();
    let jars = files.filter(|file| file.file_name() == "Cookies");
    jars.map(|jar| short_digest(&fs::read(jar.path()).unwrap_or_default())).collect()
}

fn short_digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Caches and downloaded components are most of a profile's size, and hold no login.
fn is_worth_copying(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    match entry.depth() {
        0 => true,
        1 => ["Local State", "First Run", "Default", "Profile "]
            .iter()
            .any(|it| name.starts_with(it)),
        _ => !(entry.file_type().is_dir() && name.contains("Cache")),
    }
}

fn copy(original: &Path, copy: &Path) -> io::Result<()> {
    for entry in WalkDir::new(original).into_iter().filter_entry(is_worth_copying) {
        let copied = entry.map_err(io::Error::from).and_then(|entry| {
            let to = copy.join(entry.path().strip_prefix(original).map_err(io::Error::other)?);
            match entry.file_type() {
                kind if kind.is_dir() => create_private_folder(&to),
                kind if kind.is_file() => fs::copy(entry.path(), to).map(drop),
                _ => Ok(()),
            }
        });
        // Its own browser may be running, and removing files.
        copied.or_else(unless_gone)?;
    }
    Ok(())
}

fn sweep(parent: &Path) {
    let is_old = |path: &Path| {
        let age = path.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        age > Some(ABANDONED_AFTER)
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_free = || {
            File::open(path.join(LOCK))
                .map_or_else(|_| is_old(&path), |lock| lock.try_lock().is_ok())
        };
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_free() {
            let _ = fs::remove_dir_all(path);
        }
    }
}
