//! The record from which a batch resumes: JSON lines beside the output, only ever appended to.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::input::Table;
use super::output::Output;
use super::{BatchSummary, RowResult, RowStatus};
use crate::{Error, ErrorKind, Flow, Result, Usage};

const VERSION: u64 = 1;
const CUT_OFF: &str = "it was cut off after it may have taken effect; check the site, and retry it only if it did not";

#[derive(Serialize, Deserialize)]
struct Head {
    version: u64,
    #[serde(default)]
    input: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    /// The row may take effect from here on.
    Started(usize),
    Ended(RowResult),
    /// Its result no longer counts, because it is to be retried.
    Reopened(usize),
    /// A task, and the flow that was learned for it.
    Learned(String, Flow),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Pending,
    Started,
    /// With the place of its entry, so that no result stays in memory.
    Ended(RowStatus, u64),
}

pub(super) struct Journal<'a> {
    path: PathBuf,
    file: File,
    length: u64,
    table: &'a Table,
    states: Vec<State>,
    output: Output,
    summary: BatchSummary,
    pub learned: Option<(String, Flow)>,
}

impl<'a> Journal<'a> {
    pub fn open(output: &Path, input: &Path, table: &'a Table) -> Result<Self> {
        let path = output.with_added_extension("journal");
        let refused = |message: String| Error::new(ErrorKind::File, message);
        if output
            .canonicalize()
            .is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output))
        {
            return Err(refused("the output is the input; give another".to_owned()));
        }
        if !path.exists() && output.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(refused(format!(
                "{} exists without its journal, so its rows could be done twice; move it, or give another",
                output.display()
            )));
        }
        let open = || {
            path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
            OpenOptions::new().read(true).append(true).create(true).open(&path)
        };
        let file = open().map_err(|error| Error::file(&path, "opened", error))?;
        file.try_lock().map_err(|_| {
            refused(format!("another batch is writing {}; wait for it", output.display()))
        })?;
        let summary = BatchSummary {
            rows: table.len(),
            pending: table.len(),
            usage: Usage::nothing(true),
            ..BatchSummary::default()
        };
        let (states, output) =
            (vec![State::Pending; table.len()], Output::new(output, &table.header));
        let mut journal =
            Self { path, file, length: 0, table, states, output, summary, learned: None };
        journal.read().map(|()| journal)
    }

    fn read(&mut self) -> Result<()> {
        let (path, digest) = (self.path.clone(), self.table.digest());
        let damaged = |cause: &dyn std::fmt::Display| Error::file(&path, "read", cause);
        let mut lines = BufReader::new(File::open(&path).map_err(|error| damaged(&error))?);
        let mut line = Vec::new();
        // A line without its end was cut off by a kill, before what it announces began.
        while lines.read_until(b'\n', &mut line).map_err(|error| damaged(&error))? > 0
            && line.ends_with(b"\n")
        {
            if self.length == 0 {
                let head: Head = serde_json::from_slice(&line).map_err(|error| damaged(&error))?;
                if head.version != VERSION {
                    return Err(damaged(&format!(
                        "it is of version {}, from a newer webtiller",
                        head.version
                    )));
                }
                if head.input != digest {
                    let message = format!(
                        "the input has changed since {} was begun; restore it, or give another output",
                        path.display()
                    );
                    return Err(Error::new(ErrorKind::File, message));
                }
            } else {
                let entry = serde_json::from_slice(&line)
                    .map_err(|error| damaged(&format!("at byte {}: {error}", self.length)))?;
                self.apply(entry).ok_or_else(|| damaged(&"it names a row that the input lacks"))?;
            }
            self.length += std::mem::take(&mut line).len() as u64;
        }
        self.file.set_len(self.length).map_err(|error| damaged(&error))?;
        if self.length == 0 {
            self.write(&Head { version: VERSION, input: digest })?;
            let folder =
                std::path::absolute(&path).and_then(|path| File::open(path.with_file_name("")));
            folder.and_then(|folder| folder.sync_all()).map_err(|error| damaged(&error))?;
        }
        Ok(())
    }

    /// The entry begins at `self.length`.
    fn apply(&mut self, entry: Entry) -> Option<()> {
        let (row, state) = match entry {
            Entry::Started(row) => (row, State::Started),
            Entry::Reopened(row) => (row, State::Pending),
            Entry::Ended(result) => (result.row, State::Ended(result.status, self.length)),
            Entry::Learned(task, flow) => {
                self.learned = Some((task, flow));
                return Some(());
            }
        };
        let before = std::mem::replace(self.states.get_mut(row.checked_sub(1)?)?, state);
        *self.count_of(before) -= 1;
        *self.count_of(state) += 1;
        Some(())
    }

    fn count_of(&mut self, state: State) -> &mut usize {
        match state {
            State::Ended(RowStatus::Succeeded, _) => &mut self.summary.succeeded,
            State::Ended(RowStatus::Failed, _) => &mut self.summary.failed,
            State::Ended(RowStatus::Uncertain, _) => &mut self.summary.uncertain,
            State::Pending | State::Started => &mut self.summary.pending,
        }
    }

    fn write(&mut self, line: &impl Serialize) -> Result<()> {
        let line = format!("{}\n", json!(line));
        if let Err(error) = self.file.write_all(line.as_bytes()) {
            // Half a line would damage the next one.
            let _ = self.file.set_len(self.length);
            return Err(Error::file(&self.path, "written", error));
        }
        self.length += line.len() as u64;
        Ok(())
    }

    fn append(&mut self, entry: Entry) -> Result<()> {
        let start = self.length;
        self.write(&entry)?;
        let end = std::mem::replace(&mut self.length, start);
        self.apply(entry);
        self.length = end;
        Ok(())
    }

    /// Settles what an earlier run left, and returns the rows that are to be run.
    pub fn reopen(&mut self, retried: &[RowStatus]) -> Result<Vec<usize>> {
        for row in 1..=self.states.len() {
            if self.states[row - 1] == State::Started {
                let (input, error) = (self.table.input(row), Some(CUT_OFF.to_owned()));
                self.append(Entry::Ended(RowResult {
                    row,
                    input,
                    status: RowStatus::Uncertain,
                    answer: None,
                    error,
                }))?;
            }
            if matches!(self.states[row - 1], State::Ended(status, _) if retried.contains(&status))
            {
                self.append(Entry::Reopened(row))?;
            }
        }
        self.write_output()?;
        Ok((1..=self.states.len()).filter(|row| self.states[row - 1] == State::Pending).collect())
    }

    /// It is on the disk when this returns. An end that a power cut loses only makes a row uncertain.
    pub fn start(&mut self, row: usize) -> Result<()> {
        self.append(Entry::Started(row))?;
        self.file.sync_data().map_err(|error| Error::file(&self.path, "written", error))
    }

    pub fn end(&mut self, result: RowResult, usage: Usage) -> Result<()> {
        self.summary.usage += usage;
        self.append(Entry::Ended(result.clone()))?;
        self.output.append(&result)
    }

    pub fn learn(&mut self, task: &str, flow: &Flow) -> Result<()> {
        self.append(Entry::Learned(task.to_owned(), flow.clone()))
    }

    pub fn summary(&self) -> BatchSummary {
        self.summary.clone()
    }

    /// Anew, in the order of the rows.
    pub fn write_output(&mut self) -> Result<()> {
        let mut lines = BufReader::new(&self.file);
        let result_at = |place: u64| -> io::Result<Option<RowResult>> {
            let mut line = String::new();
            lines.seek(SeekFrom::Start(place))?;
            lines.read_line(&mut line)?;
            Ok(if let Entry::Ended(result) = serde_json::from_str(&line)? {
                Some(result)
            } else {
                None
            })
        };
        let places = self.states.iter().filter_map(|state| {
            if let State::Ended(_, place) = state { Some(*place) } else { None }
        });
        self.output.replace(places.map(result_at).filter_map(Result::transpose))
    }
}
