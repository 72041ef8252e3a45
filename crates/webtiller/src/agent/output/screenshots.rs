//! The folder of a run's screenshots. They are scratch files, which a later run sweeps.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use webtiller_core::sys::{create_private_folder, private_file, random_token};

use crate::Result;

const PREFIX: &str = "webtiller-run-";
/// The history of a run that has ended still refers to them.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Screenshots {
    /// It is made when the first one goes into it.
    pub folder: PathBuf,
    /// Shows a sweep that the run is still under way, however long it is paused.
    lock: Option<File>,
}

impl Screenshots {
    /// By default at a path that nobody can foresee, in the system's temporary folder.
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        let scratch = std::env::temp_dir();
        sweep(&scratch);
        let usual = scratch.join(format!("{PREFIX}{}", random_token()?));
        Ok(Self { folder: folder.unwrap_or(usual), lock: None })
    }

    pub fn keep(&mut self, number: usize, jpeg: &[u8]) -> io::Result<PathBuf> {
        create_private_folder(&self.folder)?;
        let lock = || File::open(&self.folder).ok().filter(|it| it.try_lock_shared().is_ok());
        self.lock = self.lock.take().or_else(lock);
        let path = self.folder.join(format!("step-{number}.jpg"));
        private_file().truncate(true).open(&path)?.write_all(jpeg).map(|()| path)
    }
}

/// Only screenshots go: earlier releases kept a model's own files in these folders too.
fn sweep(scratch: &Path) {
    let named = |folder: &Path, start: &'static str, end: &'static str| {
        fs::read_dir(folder).into_iter().flatten().flatten().filter(move |entry| {
            entry.file_name().to_str().is_some_and(|it| it.starts_with(start) && it.ends_with(end))
        })
    };
    let is_old = |facts: fs::Metadata| {
        let age = facts.modified().ok().and_then(|changed| changed.elapsed().ok());
        facts.is_dir() && age > Some(KEPT_FOR)
    };
    for run in named(scratch, PREFIX, "").filter(|entry| entry.metadata().is_ok_and(is_old)) {
        if File::open(run.path()).is_ok_and(|lock| lock.try_lock().is_ok()) {
            named(&run.path(), "step-", ".jpg").for_each(|it| drop(fs::remove_file(it.path())));
            let _ = fs::remove_dir(run.path());
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_sweep_takes_only_the_screenshots_of_runs_that_ended_long_ago() -> io::Result<()> {
        let scratch = tempfile::tempdir()?;
        let run = |name: &str, age: Duration, own: Option<&str>| -> io::Result<_> {
            let mut run = Screenshots { folder: scratch.path().join(name), lock: None };
            let picture = run.keep(1, b"jpeg")?;
            own.iter().try_for_each(|name| fs::write(run.folder.join(name), "mine"))?;
            File::open(&run.folder)?.set_modified(SystemTime::now() - age)?;
            Ok((picture, run))
        };
        let (old, _) = run("webtiller-run-old", KEPT_FOR * 2, None)?;
        let (beside, _) = run("webtiller-run-files", KEPT_FOR * 2, Some("files"))?;
        let (recent, _) = run("webtiller-run-recent", KEPT_FOR / 2, None)?;
        let (paused, _under_way) = run("webtiller-run-paused", KEPT_FOR * 2, None)?;
        let (foreign, _) = run("photos", KEPT_FOR * 2, None)?;
        std::os::unix::fs::symlink("photos", scratch.path().join("webtiller-run-link"))?;
        sweep(scratch.path());
        let left = [&old, &beside, &recent, &paused, &foreign].map(|path| path.exists());
        assert_eq!(left, [false, false, true, true, true]);
        assert!(beside.with_file_name("files").exists());
        assert!(!scratch.path().join("webtiller-run-old").exists());
        Ok(())
    }
}
