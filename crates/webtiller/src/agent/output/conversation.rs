//! Each request and reply, in one JSON file that is whole after every step.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::encoding::Encoding;
use crate::{AgentStep, ChatRequest, Error, Message, Result};

const HEAD: &str = r#"{"version": 1, "steps": ["#;
const TAIL: &str = "\n]}\n";

pub(super) struct Conversation {
    pub path: PathBuf,
    file: File,
    encoding: Encoding,
    separator: &'static str,
}

impl Conversation {
    /// browser-use's programs name a folder, which then gets the file.
    pub fn create(path: &Path, encoding: Encoding) -> Result<Self> {
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with('/');
        let path = if is_folder { path.join("conversation.json") } else { path.to_owned() };
        let begin = || {
            let mut file = super::create(&path)?;
            file.write_all(&encoding.encode(&format!("{}{HEAD}{TAIL}", encoding.mark())))?;
            io::Result::Ok(file)
        };
        let file = begin().map_err(|error| Error::file(&path, "written", error))?;
        Ok(Self { path, file, encoding, separator: "\n" })
    }

    pub fn add(
        &mut self,
        step: &AgentStep,
        request: &ChatRequest,
        reply: Option<&str>,
    ) -> io::Result<()> {
        let message = |each: &Message| json!({"role": each.role, "content": each.text()});
        let entry = json!({
            "step": step.number,
            "messages": request.messages.iter().map(message).collect::<Value>(),
            "screenshot": step.screenshot.as_ref().map(|path| path.to_string_lossy()),
            "reply": reply,
        });
        let separator = std::mem::replace(&mut self.separator, ",\n");
        self.file.seek(SeekFrom::End(-(self.encoding.encode(TAIL).len() as i64)))?;
        self.file.write_all(&self.encoding.encode(&format!("{separator}{entry:#}{TAIL}")))
    }
}
