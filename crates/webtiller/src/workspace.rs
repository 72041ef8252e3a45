//! A model's files: one folder that it may write to, and named files elsewhere that it may read.

use std::fs;
use std::io::Write;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::{Error, ErrorKind, Result, sandbox, settings};
use webtiller_core::sys::{create_private_folder, private_file, random_token};
use webtiller_core::text::decoded;

pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_WRITTEN_BYTES: u64 = 1 << 30;
const MAX_LISTED: usize = 50;
const EDGE_BYTES: u64 = 4096;
/// Text under these names would be a damaged file.
const BINARY: [&str; 8] = ["pdf", "docx", "xlsx", "png", "jpg", "jpeg", "gif", "zip"];

/// A place for one run's files, whose name sorts by its time in UTC. Nothing is made there yet.
pub(crate) fn new_folder() -> Result<PathBuf> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let mail_parser::DateTime { year, month, day, hour, minute, second, .. } =
        mail_parser::DateTime::from_timestamp(now as i64);
    let time = format!("{year}-{month:02}-{day:02}-{hour:02}{minute:02}{second:02}");
    Ok(settings::home().join("runs").join(format!("{time}-{:.12}", random_token()?)))
}

pub(crate) struct Workspace {
    folder: PathBuf,
    available: Mutex<IndexSet<PathBuf>>,
    written: Mutex<u64>,
}

impl Workspace {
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

    pub fn available(&self) -> Vec<PathBuf> {
        self.available.lock().iter().cloned().collect()
    }

    /// Its own files by name, and then the others by path.
    pub fn listing(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut own: Vec<_> = entries.take(MAX_LISTED).map(|entry| entry.file_name()).collect();
        own.sort();
        let available = self.available.lock();
        let others = available.iter().rev().take(MAX_LISTED).rev().map(|path| path.as_os_str());
        let names = own.iter().map(|name| &**name).chain(others);
        names.map(|name| name.display().to_string()).collect()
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
            let fault = "is outside your folder and not among the available files";
            let message = format!("{name:?} {fault}; use a plain file name");
            return Err(Error::new(ErrorKind::File, message));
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

    fn bytes(&self, name: &str) -> Result<(PathBuf, Vec<u8>)> {
        let path = self.readable(name)?;
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(Error::file(&path, "read", "it is over 64 MiB"));
        }
        let bytes = fs::read(&path).map_err(|error| Error::file(&path, "read", error))?;
        Ok((path, bytes))
    }

    /// A text file.
    pub fn read(&self, name: &str) -> Result<String> {
        self.bytes(name).and_then(|(path, bytes)| as_text(&path, &bytes))
    }

    /// A text file, a PDF or a Word file. A download's name need not say which.
    pub async fn read_any(&self, name: &str) -> Result<Content> {
        let (path, bytes) = self.bytes(name)?;
        let is_document = has_extension(&path, &["pdf", "docx", "doc"])
            || bytes.starts_with(b"%PDF-")
            || bytes.starts_with(b"PK\x03\x04") && !has_extension(&path, &BINARY);
        if !is_document {
            return as_text(&path, &bytes).map(Content::Text);
        }
        sandbox::document_text(&bytes).await.map(Content::Document).map_err(|fault| {
            let message = format!("{} cannot be read ({fault})", path.display());
            Error::new(ErrorKind::File, message + "; look for its content elsewhere")
        })
    }

    /// How one of its own files begins and ends. Both are empty if there is none.
    pub fn edges(&self, name: &str) -> [String; 2] {
        let file = self.own(name).ok().and_then(|path| fs::File::open(path).ok());
        let length = file.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |it| it.len());
        [0, length.saturating_sub(EDGE_BYTES)].map(|offset| {
            let mut bytes = vec![0; length.min(EDGE_BYTES) as usize];
            let _ = file.as_ref().map(|mut file| {
                file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes))
            });
            String::from_utf8_lossy(&bytes).into_owned()
        })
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
            private_file().append(append).truncate(!append).open(&path)?.write_all(bytes)
        };
        write().map_err(|error| Error::file(&path, "written", error))?;
        Ok(path)
    }
}

pub(crate) enum Content {
    Text(String),
    /// Its lines were broken wherever they were full.
    Document(String),
}

fn as_text(path: &Path, bytes: &[u8]) -> Result<String> {
    let text = decoded(bytes);
    if has_extension(path, &BINARY) || text.contains('\0') {
        return Err(Error::file(path, "read", "it is not text"));
    }
    Ok(text)
}

pub(crate) fn is_binary(name: &str) -> bool {
    has_extension(name, &BINARY)
}

pub(crate) fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let extension = path.as_ref().extension().unwrap_or_default();
    extensions.iter().any(|each| extension.eq_ignore_ascii_case(each))
}
