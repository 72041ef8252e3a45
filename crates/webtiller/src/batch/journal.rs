//! The record from which a batch resumes: JSON lines beside the output, only ever appended to.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::assignment::{Assignment, Report};
use super::input::Table;
use super::output::{Checksum, Output};
use super::{BatchSummary, RowResult, RowStatus, refused};
use crate::{Error, Flow, Result, Usage};
use webtiller_core::Mask;

const VERSION: u64 = 1;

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
    /// The workers have it under this ticket, or are about to.
    Sent(usize, String),
    Ended(RowResult),
    /// It is to be run again, whatever stands before.
    Reopened(usize),
    /// The digest of the input from here on.
    Input(String),
    /// The digest of what is done for each row from here on.
    Job(String),
    /// A task, and the flow that was learned for it.
    Learned(String, Flow),
    /// The output is about to be this, and each row that ends is added to it.
    Output(Checksum),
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
    mask: &'a Mask,
    states: Vec<State>,
    /// Of the rows that are with the workers.
    tickets: HashMap<usize, String>,
    output: Output,
    /// What the output may be if nobody has edited it: a checksum, and the places of rows added since.
    /// A kill may have come before the last one landed, so earlier ones count too.
    versions: Vec<(Checksum, Vec<u64>)>,
    summary: BatchSummary,
    input: String,
    job: Option<String>,
    pub learned: Option<(String, Flow)>,
}

impl<'a> Journal<'a> {
    /// `captured` are the names of the values that the job remembers.
    pub fn open(
        output: &Path,
        input: &Path,
        table: &'a Table,
        captured: Vec<String>,
        mask: &'a Mask,
    ) -> Result<Self> {
        let path = output.with_added_extension("journal");
        if output.canonicalize().is_ok_and(|output| input.canonicalize().ok() == Some(output)) {
            return Err(refused("the output is the input; give another".to_owned()));
        }
        if !path.exists() && has_content(output) {
            return Err(refused(format!(
                "{} exists without its journal, so its rows could be done twice; move it, or give another",
                output.display()
            )));
        }
        let results = Output::new(output, table, captured)?;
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
        let mut journal = Self {
            path,
            file,
            length: 0,
            table,
            mask,
            states: vec![State::Pending; table.len()],
            tickets: HashMap::new(),
            output: results,
            versions: Vec::new(),
            summary,
            input: String::new(),
            job: None,
            learned: None,
        };
        journal.read()?;
        journal.require_unedited_output().map(|()| journal)
    }

    fn read(&mut self) -> Result<()> {
        let path = self.path.clone();
        let damaged = |cause: &dyn std::fmt::Display| Error::file(&path, "read", cause);
        let mut lines = BufReader::new(File::open(&path).map_err(|error| damaged(&error))?);
        let mut line = Vec::new();
        // A line without its end was cut off by a kill, before what it announces began.
        while lines.read_until(b'\n', &mut line).map_err(|error| damaged(&error))? > 0
            && line.ends_with(b"\n")
        {
            if self.length == 0 {
                let Head { version, input } =
                    serde_json::from_slice(&line).map_err(|error| damaged(&error))?;
                if version != VERSION {
                    return Err(damaged(&format!(
                        "it is of version {version}, from a newer webtiller"
                    )));
                }
                self.input = input;
            } else {
                let entry = serde_json::from_slice(&line)
                    .map_err(|error| damaged(&format!("at byte {}: {error}", self.length)))?;
                self.apply(entry, self.length)
                    .ok_or_else(|| self.changed_input("it has lost rows"))?;
            }
            self.length += std::mem::take(&mut line).len() as u64;
        }
        self.file.set_len(self.length).map_err(|error| damaged(&error))?;
        if self.length == 0 {
            self.input = self.table.digest();
            self.write(&Head { version: VERSION, input: self.input.clone() })?;
            let folder = std::path::absolute(&path).map(|path| path.with_file_name(""));
            folder
                .and_then(|folder| webtiller_core::sys::sync_folder(&folder))
                .map_err(|error| damaged(&error))?;
        }
        Ok(())
    }

    fn apply(&mut self, entry: Entry, place: u64) -> Option<()> {
        match entry {
            Entry::Started(row) => self.set_state(row, State::Started)?,
            Entry::Reopened(row) => self.set_state(row, State::Pending)?,
            Entry::Ended(result) => {
                self.versions.last_mut().into_iter().for_each(|(_, added)| added.push(place));
                self.set_state(result.row, State::Ended(result.status, place))?;
            }
            Entry::Output(checksum) => self.versions.push((checksum, Vec::new())),
            Entry::Sent(row, ticket) => {
                self.states.get(row.checked_sub(1)?)?;
                self.tickets.insert(row, ticket);
            }
            Entry::Input(digest) => self.input = digest,
            Entry::Job(digest) => (self.job, self.learned) = (Some(digest), None),
            Entry::Learned(task, flow) => self.learned = Some((task, flow)),
        }
        Some(())
    }

    fn set_state(&mut self, row: usize, state: State) -> Option<()> {
        let before = std::mem::replace(self.states.get_mut(row.checked_sub(1)?)?, state);
        self.tickets.remove(&row);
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
        let place = self.length;
        self.write(&entry)?;
        self.apply(entry, place);
        Ok(())
    }

    /// An end that a power cut loses only makes a row uncertain, but a start must not be lost.
    fn append_for_good(&mut self, entry: Entry) -> Result<()> {
        self.append(entry)?;
        self.file.sync_data().map_err(|error| Error::file(&self.path, "written", error))
    }

    fn changed_input(&self, how: &str) -> Error {
        refused(format!(
            "the input has changed since {} was begun, and {how}. Restore it; or correct only failed rows, add rows at its end, and give --retry failed. If you choose a new output file instead, every row will be run again",
            self.path.display()
        ))
    }

    /// A retry may bring a corrected input, if every row that may have taken effect is as it was.
    pub fn require_its_input(&mut self, retries_failed: bool) -> Result<()> {
        let digest = self.table.digest();
        if digest == self.input {
            return Ok(());
        }
        if !retries_failed {
            return Err(self.changed_input("--retry failed was not given"));
        }
        for (state, row) in self.states.iter().zip(1..) {
            let fault = match *state {
                State::Ended(RowStatus::Failed, _) => continue,
                State::Pending if !self.tickets.contains_key(&row) => continue,
                State::Ended(_, place) => match result_at(&self.file, place) {
                    Ok(done) if done.input == self.masked_input(row) => continue,
                    _ => "is not the one that was done",
                },
                _ => "was left running",
            };
            return Err(self.changed_input(&format!("row {row} {fault}")));
        }
        self.append_for_good(Entry::Input(digest))
    }

    /// Rows that another job has done must not pass for this one's, unless it is that job repaired.
    pub fn take_up(&mut self, job: &Assignment, is_a_retry: bool) -> Result<()> {
        let digest = job.digest();
        let has_begun = self.summary.pending < self.summary.rows;
        match &self.job {
            Some(known) if *known == digest => Ok(()),
            Some(_) if has_begun && !is_a_retry => Err(refused(format!(
                "the flow, task or variables have changed since {} was begun; give another output, or go on with the repaired job by --retry failed",
                self.path.display()
            ))),
            _ => self.append(Entry::Job(digest)),
        }
    }

    /// Settles what an earlier run left, and returns the rows that are to be run or collected.
    pub fn reopen(&mut self, retried: &[RowStatus], is_here: bool) -> Result<Vec<usize>> {
        if is_here && !self.tickets.is_empty() && !retried.contains(&RowStatus::Uncertain) {
            return Err(Error::invalid(format!(
                "{} rows are with workers; resume with --temporal, or risk doing them twice with --retry uncertain",
                self.tickets.len()
            )));
        }
        let rows = 1..=self.states.len();
        for row in rows.clone() {
            match self.states[row - 1] {
                // Nobody has seen this outcome yet, so nobody has asked for it to be retried.
                State::Started => self.end(row, Report::uncertain("it was cut off"))?,
                State::Ended(status, _) if retried.contains(&status) => self.take_back(row)?,
                State::Pending if is_here && self.tickets.contains_key(&row) => {
                    self.take_back(row)?
                }
                _ => {}
            }
        }
        self.write_output()?;
        let mut open: Vec<_> = rows.filter(|row| self.states[row - 1] == State::Pending).collect();
        open.sort_by_key(|row| !self.tickets.contains_key(row));
        Ok(open)
    }

    pub fn start(&mut self, row: usize) -> Result<()> {
        self.append_for_good(Entry::Started(row))
    }

    /// Returns a ticket that no other row, run or batch has.
    pub fn send(&mut self, row: usize) -> Result<String> {
        let ticket = format!("webtiller-row-{row}-{}", webtiller_core::sys::random_token()?);
        self.append_for_good(Entry::Sent(row, ticket.clone())).map(|()| ticket)
    }

    pub fn ticket(&self, row: usize) -> Option<String> {
        self.tickets.get(&row).cloned()
    }

    pub fn take_back(&mut self, row: usize) -> Result<()> {
        self.append(Entry::Reopened(row))
    }

    fn masked_input(&self, row: usize) -> IndexMap<String, String> {
        let mut input = self.table.input(row);
        input.values_mut().for_each(|cell| self.mask.apply(cell));
        input
    }

    pub fn end(&mut self, row: usize, report: Report) -> Result<()> {
        let Report { status, answer, error, url, evidence, usage, values, picture, .. } = report;
        let picture = self.output.keep_picture(row, picture.as_deref());
        let input = self.masked_input(row);
        let error = error.map(|error| error.to_string());
        let result =
            RowResult { row, input, status, answer, url, evidence, error, values, picture };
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

    fn require_unedited_output(&self) -> Result<()> {
        let path = &self.output.path;
        if !has_content(path) || self.versions.is_empty() {
            return Ok(());
        }
        for (checksum, added) in self.versions.iter().rev() {
            let added = added.iter().map(|place| result_at(&self.file, *place));
            let is_as_written = self.output.is_as_written(checksum, added);
            if is_as_written.map_err(|error| Error::file(path, "read", error))? {
                return Ok(());
            }
        }
        let advice =
            "rename it, and run again: the journal has every result, so no row is done twice";
        Err(refused(format!(
            "{} has been edited, so it is left as it is; {advice}",
            path.display()
        )))
    }

    /// Anew, in the order of the rows.
    pub fn write_output(&mut self) -> Result<()> {
        self.require_unedited_output()?;
        let path = self.output.path.clone();
        let unwritten = |error: io::Error| Error::file(&path, "written", error);
        // Without a checksum, nothing tells whether it holds somebody's notes.
        if self.versions.is_empty() && has_content(&path) {
            std::fs::copy(&path, path.with_added_extension("earlier")).map_err(unwritten)?;
        }
        let results = self.states.iter().filter_map(|state| match state {
            State::Ended(_, place) => Some(result_at(&self.file, *place)),
            _ => None,
        });
        let (draft, checksum) = self.output.draft(results).map_err(unwritten)?;
        self.append_for_good(Entry::Output(checksum))?;
        self.output.replace_by(draft).map_err(unwritten)
    }
}

fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

fn result_at(mut file: &File, place: u64) -> io::Result<RowResult> {
    let mut line = String::new();
    file.seek(SeekFrom::Start(place))?;
    BufReader::new(file).read_line(&mut line)?;
    match serde_json::from_str(&line)? {
        Entry::Ended(result) => Ok(result),
        _ => Err(io::Error::other("its journal was changed meanwhile")),
    }
}
