//! What a run leaves on disk. A file that cannot be written is a warning, and never costs the run.

mod conversation;
pub(super) mod encoding;
mod gif;
mod report;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use conversation::Conversation;

use crate::disk::{create_private_folder, temporary_folder};
use crate::{AgentRun, AgentSettings, AgentStep, ChatRequest, Error, Result};

pub(super) struct Recorder {
    /// It is made when the first file goes into it.
    pub folder: PathBuf,
    pub warnings: Vec<Error>,
    conversation: Option<Conversation>,
    gif: Option<PathBuf>,
    report: Option<PathBuf>,
}

impl Recorder {
    pub fn new(folder: Option<PathBuf>, settings: &AgentSettings) -> Result<Self> {
        let encoding = encoding::Encoding::named(&settings.save_conversation_path_encoding)?;
        // browser-use takes a folder here.
        let in_folder = |path: &Path| {
            if path.is_dir() || path.to_string_lossy().ends_with('/') {
                path.join("conversation.json")
            } else {
                path.to_owned()
            }
        };
        let conversation = settings.save_conversation_path.as_deref().map(in_folder);
        Ok(Self {
            folder: folder.map_or_else(temporary_folder, Ok)?,
            warnings: Vec::new(),
            conversation: conversation
                .map(|path| Conversation::create(&path, encoding))
                .transpose()?,
            gif: settings.generate_gif.clone(),
            report: settings.report_path.clone(),
        })
    }

    pub fn wants_pictures(&self) -> bool {
        self.gif.is_some() || self.report.is_some()
    }

    pub fn keep_picture(&mut self, number: usize, jpeg: &[u8]) -> Option<PathBuf> {
        let path = self.folder.join(format!("step-{number}.jpg"));
        let written = create_private_folder(&self.folder).and_then(|()| fs::write(&path, jpeg));
        written.map_err(|error| self.warn(&self.folder.clone(), error)).ok().map(|()| path)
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

fn create(path: &Path) -> io::Result<File> {
    path.parent().into_iter().try_for_each(fs::create_dir_all)?;
    File::create(path)
}
