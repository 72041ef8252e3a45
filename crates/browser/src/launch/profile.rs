//! Profiles that last as long as their browser.
//!
//! An owner that is killed cannot remove its profile. Each therefore holds a file lock, which dies
//! with it, and every launch sweeps the profiles whose lock is free.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "webtiller-profile-";
const LOCK: &str = "owner.lock";

pub(super) struct TemporaryProfile {
    folder: TempDir,
    _lock: File,
}

impl TemporaryProfile {
    pub fn create() -> io::Result<Self> {
        sweep();
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        // It is locked before it gets its name, so that no other sweep finds it free.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        Ok(Self { _lock: lock.persist(folder.path().join(LOCK))?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn sweep() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
