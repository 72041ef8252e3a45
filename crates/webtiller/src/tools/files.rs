//! A model's files: one folder that it may write to, and named files elsewhere that it may read.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use parking_lot::Mutex;
use serde_json::Value;

use super::toolbox::MAX_CONTENT_CHARS;
use super::{Call, ToolResult, Toolbox};
use crate::disk::create_private_folder;
use crate::text::{counted, decoded};
use crate::{Error, ErrorKind, Result};

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_WRITTEN_BYTES: u64 = 1 << 30;
const MAX_LISTED: usize = 50;
/// Text under these names would be a damaged file.
const BINARY: [&str; 8] = ["pdf", "docx", "xlsx", "png", "jpg", "jpeg", "gif", "zip"];

pub(crate) struct Files {
    folder: PathBuf,
    available: Mutex<IndexSet<PathBuf>>,
    written: Mutex<u64>,
}

impl Files {
    pub fn new(folder: PathBuf, available: Vec<PathBuf>) -> Result<Self> {
        let absolute = |path: &PathBuf| {
            std::path::absolute(path).map_err(|error| Error::file(path, "used", error))
        };
        Ok(Self {
            folder: absolute(&folder)?,
            available: Mutex::new(available.iter().map(absolute).collect::<Result<_>>()?),
            written: Mutex::default(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes downloads readable.
    pub fn admit(&self, paths: &[PathBuf]) {
        self.available.lock().extend(paths.iter().cloned());
    }

    /// Its own files by name, and then the others by path.
    pub fn listing(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut own: Vec<_> = entries.take(MAX_LISTED).map(|entry| entry.file_name()).collect();
        own.sort();
        let available = self.available.lock();
        let others = available.iter().rev().take(MAX_LISTED).rev().map(|path| path.as_os_str());
        own.iter()
            .map(|name| &**name)
            .chain(others)
            .map(|name| name.display().to_string())
            .collect()
    }

    fn own(&self, name: &str) -> Result<PathBuf> {
        let relative = Path::new(name).strip_prefix(&self.folder).unwrap_or(Path::new(name));
        let descends = relative
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let path = self.folder.join(relative);
        // A link could lead anywhere.
        let linked = path.ancestors().take_while(|each| *each != self.folder).any(Path::is_symlink);
        if !descends || linked || relative.file_name().is_none() {
            return Err(Error::new(
                ErrorKind::File,
                format!(
                    "{name:?} is outside your folder and not among the available files; use a plain file name"
                ),
            ));
        }
        Ok(path)
    }

    /// An existing file of its own or an available one, which a bare name may stand for.
    pub fn readable(&self, name: &str) -> Result<PathBuf> {
        let own = self.own(name);
        let available = self.available.lock();
        let exact = std::path::absolute(name).ok().filter(|path| available.contains(path));
        let by_name =
            || available.iter().rev().find(|path| path.file_name() == Some(name.as_ref()));
        let found = own.clone().ok().filter(|path| path.is_file()).or(exact).or(by_name().cloned());
        match found {
            Some(path) if path.is_file() => Ok(path),
            Some(path) => Err(Error::file(&path, "read", "it is not a file")),
            None => own.and(Err(Error::new(
                ErrorKind::File,
                format!("there is no file {name:?}; use one of those listed"),
            ))),
        }
    }

    pub fn read(&self, name: &str) -> Result<String> {
        let path = self.readable(name)?;
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(Error::file(&path, "read", "it is over 64 MiB"));
        }
        let text = decoded(&fs::read(&path).map_err(|error| Error::file(&path, "read", error))?);
        if is_binary(name) || text.contains('\0') {
            return Err(Error::file(&path, "read", "it is not text"));
        }
        Ok(text)
    }

    pub fn write(&self, name: &str, bytes: &[u8], append: bool) -> Result<PathBuf> {
        let path = self.own(name)?;
        let before = path.metadata().ok().filter(|_| append).map_or(0, |file| file.len());
        let mut written = self.written.lock();
        // Each file takes a block of the disk, however short it is.
        *written += (bytes.len() as u64).max(if before == 0 { 4096 } else { 1 });
        if before + bytes.len() as u64 > MAX_FILE_BYTES || *written > MAX_WRITTEN_BYTES {
            return Err(Error::file(&path, "written", "a file takes 64 MiB, and a run 1 GiB"));
        }
        let write = || {
            create_private_folder(path.parent().unwrap_or(&self.folder))?;
            let mut options = fs::OpenOptions::new();
            options.create(true).write(true).append(append).truncate(!append);
            options.open(&path)?.write_all(bytes)
        };
        write().map_err(|error| Error::file(&path, "written", error))?;
        Ok(path)
    }
}

fn is_binary(name: &str) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    BINARY.iter().any(|each| extension.eq_ignore_ascii_case(each))
}

impl Toolbox {
    /// A file's text, as a model may see it.
    pub fn file_text(&self, name: &str) -> Result<String> {
        Ok(self.mask().text(&self.files.read(name)?))
    }

    /// The file is its owner's, so it gets the values of variables.
    pub fn write_text(&self, name: &str, text: &str, append: bool) -> Result<PathBuf> {
        if is_binary(name) {
            return Err(Error::invalid(format!(
                "{name} would not be a valid file of its type; write txt, md, csv, json or html"
            )));
        }
        let mut text = Value::from(text);
        self.session.0.boundary.show_variables(&mut text);
        self.files.write(name, text.as_str().unwrap_or_default().as_bytes(), append)
    }

    pub(super) fn read_file(&self, call: &Call) -> Result<ToolResult> {
        let name = call.text("file_name");
        let text = self.file_text(name)?;
        let start = call.get("start_from_char")?.unwrap_or(0);
        let part: String = text.chars().skip(start).take(MAX_CONTENT_CHARS).collect();
        let (end, length) = (start + part.chars().count(), text.chars().count());
        let rest = if end < length {
            format!(" up to character {end} of {length}")
        } else {
            String::new()
        };
        Ok(ToolResult::read(format!("Read {name}{rest}"), part))
    }

    pub(super) fn write_file(&self, call: &Call) -> Result<ToolResult> {
        let (name, content) = (call.text("file_name"), call.text("content"));
        let newline = |wanted: bool| if wanted { "\n" } else { "" };
        let before = newline(call.get("leading_newline")?.unwrap_or(false));
        let after = newline(call.get("trailing_newline")?.unwrap_or(!content.ends_with('\n')));
        let append = call.get("append")?.unwrap_or(false);
        let path = self.write_text(name, &format!("{before}{content}{after}"), append)?;
        let verb = if append { "Added to" } else { "Wrote" };
        Ok(ToolResult { attachments: vec![path], ..format!("{verb} {name}").into() })
    }

    pub(super) fn replace_file(&self, call: &Call) -> Result<ToolResult> {
        let (name, old) = (call.text("file_name"), call.text("old_str"));
        let text = self.file_text(name)?;
        let count = if old.is_empty() { 0 } else { text.matches(old).count() };
        if count == 0 {
            return Err(Error::invalid(format!("old_str is not in {name}; read the file again")));
        }
        if count.saturating_mul(call.text("new_str").len()) as u64 > MAX_FILE_BYTES {
            return Err(Error::invalid(format!("{name} would grow past 64 MiB; replace less")));
        }
        self.write_text(name, &text.replace(old, call.text("new_str")), false)?;
        Ok(format!("Replaced {} in {name}", counted(count, "place")).into())
    }
}
