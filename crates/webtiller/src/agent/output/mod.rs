//! What a run leaves on disk. A file that cannot be written is a warning, and never costs the run.

mod conversation;
pub(super) mod encoding;
mod gif;
pub(super) mod report;
mod screenshots;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use conversation::Conversation;
use screenshots::Screenshots;

use crate::{AgentRun, AgentSettings, AgentStep, ChatRequest, Error, Result};
use webtiller_core::sys::private_file;

pub(super) struct Recorder {
    screenshots: Screenshots,
    pub warnings: Vec<Error>,
    conversation: Option<Conversation>,
    gif: Option<PathBuf>,
    report: Option<PathBuf>,
}

impl Recorder {
    pub fn new(folder: Option<PathBuf>, settings: &AgentSettings) -> Result<Self> {
        let encoding = encoding::Encoding::named(&settings.save_conversation_path_encoding)?;
        let path = settings.save_conversation_path.as_deref();
        Ok(Self {
            screenshots: Screenshots::new(folder)?,
            warnings: Vec::new(),
            conversation: path.map(|path| Conversation::create(path, encoding)).transpose()?,
            gif: settings.generate_gif.clone(),
            report: settings.report_path.clone(),
        })
    }

    pub fn wants_pictures(&self) -> bool {
        self.gif.is_some() || self.report.is_some()
    }

    pub fn keep_picture(&mut self, number: usize, jpeg: &[u8]) -> Option<PathBuf> {
        let kept = self.screenshots.keep(number, jpeg);
        kept.map_err(|error| self.warn(&self.screenshots.folder.clone(), error)).ok()
    }

    pub fn keep_exchange(&mut self, step: &AgentStep, request: &ChatRequest, reply: Option<&str>) {
        if let Some(mut conversation) = self.conversation.take() {
            match conversation.add(step, request, reply) {
                Ok(()) => self.conversation = Some(conversation),
                Err(error) => self.warn(&conversation.path, error),
            }
        }
    }

    pub async fn finish(&mut self, run: &AgentRun) {
        type Writer = fn(&AgentRun, &Path) -> io::Result<()>;
        for (path, write) in
            [(self.gif.take(), gif::write as Writer), (self.report.take(), report::write)]
        {
            let Some(path) = path else { continue };
            let (run, target) = (run.clone(), path.clone());
            let written = tokio::task::spawn_blocking(move || write(&run, &target)).await;
            if let Err(error) = written.unwrap_or_else(|panic| Err(io::Error::other(panic))) {
                self.warn(&path, error);
            }
        }
    }

    fn warn(&mut self, path: &Path, cause: io::Error) {
        let warning = Error::file(path, "written", cause);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// They all show pages as their logged-in owner saw them.
pub(super) fn create(path: &Path) -> io::Result<File> {
    path.parent().into_iter().try_for_each(fs::create_dir_all)?;
    private_file().truncate(true).open(path)
}
