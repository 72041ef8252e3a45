//! Sessions' downloads and runs' files, which are kept for a while after their session.
//!
//! A session's folder has `downloads`, and a folder for each run. A file is asked for by an id and
//! found in the listing, so no path of a caller's is ever opened.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use webtiller::Result;

use crate::App;

pub struct Kept {
    pub path: PathBuf,
    /// Within the folder that was listed.
    pub name: String,
    pub size: u64,
    pub modified: SystemTime,
}

impl Kept {
    pub fn id(&self) -> String {
        format!("{:.32x}", Sha256::digest(&self.name))
    }

    pub fn checksum(&self) -> io::Result<String> {
        let mut digest = Sha256::new();
        io::copy(&mut File::open(&self.path)?, &mut digest)?;
        Ok(format!("{:x}", digest.finalize()))
    }
}

/// The finished files in and below a folder, oldest first. Links are not followed.
pub fn files_in(root: &Path) -> Vec<Kept> {
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(facts)) = (entry.path(), entry.metadata()) else { continue };
            if facts.is_dir() {
                folders.push(path);
            } else if facts.is_file() && path.extension().is_none_or(|it| it != "crdownload") {
                let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
                let modified = facts.modified().unwrap_or(SystemTime::UNIX_EPOCH);
                found.push(Kept { path, name, size: facts.len(), modified });
            }
        }
    }
    found.sort_by(|one, other| (one.modified, &one.name).cmp(&(other.modified, &other.name)));
    found
}

impl App {
    pub(crate) fn sessions_folder(&self) -> PathBuf {
        self.config.folder.clone().unwrap_or_else(std::env::temp_dir).join("sessions")
    }

    /// For an open session, the earliest that it can be.
    pub(crate) fn files_expire_at(&self, session_id: &str) -> Result<SystemTime> {
        let closed = self.store.session_closed_at(session_id)?;
        Ok(closed.unwrap_or_else(SystemTime::now) + self.config.keep_files)
    }

    /// Deletes the files of closed sessions that are too old, and then the oldest of too many.
    pub(crate) fn sweep_files(&self) -> Result<()> {
        let mut closed = Vec::new();
        let root = self.config.folder.as_ref().map(|_| self.sessions_folder());
        for entry in root.into_iter().flat_map(fs::read_dir).flatten().flatten() {
            if let Some(time) =
                self.store.session_closed_at(&entry.file_name().to_string_lossy())?
            {
                closed.push((time, entry.path()));
            }
        }
        closed.sort();
        let mut bytes = 0;
        for (time, folder) in closed.into_iter().rev() {
            bytes += files_in(&folder).iter().map(|file| file.size).sum::<u64>();
            let is_old = time + self.config.keep_files <= SystemTime::now();
            if (is_old || bytes > self.config.max_kept_bytes)
                && let Err(error) = fs::remove_dir_all(&folder)
            {
                tracing::warn!("{} cannot be deleted ({error}); delete it", folder.display());
            }
        }
        Ok(())
    }
}
