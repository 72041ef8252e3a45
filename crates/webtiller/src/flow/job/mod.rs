//! Reads a job's text into lines. `docs/jobs.md` describes the language.
//!
//! `layout` finds each line's words and indent, and `sentence` what it does.

mod layout;
mod sentence;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::HashMap;
use std::iter::Peekable;
use std::path::{Path, PathBuf};

use layout::TextLine;
use sentence::Sentence;
pub(super) use sentence::{answer_in, entry_of, form, group, must_be_decided_anew, step_of};
use webtiller_core::text::decoded;

use super::MAX_STEPS;
use super::line::{Deed, Line, Resolution};
use crate::{Error, ErrorKind, Result};
pub(super) use wording::{Wording, quoted, write};

pub(super) const MAX_FILE_BYTES: u64 = 1 << 20;
pub(super) const MAX_LINE_CHARS: usize = 2000;
/// Of blocks and of jobs within jobs. Each `else if` counts too.
pub(super) const MAX_DEPTH: usize = 32;

pub(super) fn is_a_job(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("steps"))
}

/// Where its flow is kept.
pub(super) fn lock_of(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

pub(super) fn read(path: &Path) -> Result<Vec<Line>> {
    Reader::default().file(path, 0)
}

#[derive(Default)]
struct Reader {
    /// The jobs that are being read, outermost first.
    open: Vec<PathBuf>,
    count: usize,
    loops: usize,
}

type Rest = Peekable<std::vec::IntoIter<TextLine>>;

impl Reader {
    fn file(&mut self, path: &Path, depth: usize) -> Result<Vec<Line>> {
        let unread = |error| Error::file(path, "read", error);
        if path.metadata().map_err(unread)?.len() > MAX_FILE_BYTES {
            return Err(Error::file(path, "read", "it is over 1 MiB"));
        }
        let text = decoded(&std::fs::read(path).map_err(unread)?);
        if text.starts_with("{\\rtf") || text.starts_with("PK\x03\x04") {
            return Err(Error::file(
                path,
                "read",
                "it is a formatted document, and not plain text",
            ));
        }
        self.open.push(path.canonicalize().map_err(unread)?);
        let mut rest = layout::lines_of(&text).into_iter().peekable();
        let lines = self.block(&mut rest, depth)?;
        if let Some(stray) = rest.next() {
            return Err(
                self.fault(&stray, "it is indented less than the first line; align the two")
            );
        }
        self.open.pop();
        if lines.is_empty() { Err(Error::file(path, "run", "it has no steps")) } else { Ok(lines) }
    }

    fn name(&self) -> String {
        let name = self.open.last().and_then(|path| path.file_name());
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    fn fault(&self, at: &TextLine, cause: &str) -> Error {
        Error::new(ErrorKind::File, format!("{}:{}: {cause}", self.name(), at.number))
    }

    /// The lines that have the indent of the next one.
    fn block(&mut self, rest: &mut Rest, depth: usize) -> Result<Vec<Line>> {
        let mut lines: Vec<Line> = Vec::new();
        let indent = rest.peek().map_or(0, |first| first.indent);
        while let Some(next) = rest.next_if(|it| it.indent + usize::from(it.is_numbered) >= indent)
        {
            if next.indent > indent + usize::from(next.is_numbered) {
                let cause =
                    "it is indented, but matches no `if`, `else` or loop above it; align it";
                return Err(self.fault(&next, cause));
            }
            self.add(&mut lines, &next, &next.text, rest, depth)?;
        }
        Ok(lines)
    }

    /// `text` is the line's, or the part of it after a colon or an `else`.
    fn add(
        &mut self,
        lines: &mut Vec<Line>,
        at: &TextLine,
        text: &str,
        rest: &mut Rest,
        depth: usize,
    ) -> Result<()> {
        self.count += 1;
        if depth > MAX_DEPTH || self.count > MAX_STEPS || text.chars().count() > MAX_LINE_CHARS {
            return Err(self.fault(at, &format!(
                "a job has up to {MAX_STEPS} lines of {MAX_LINE_CHARS} characters, {MAX_DEPTH} blocks deep; split it, or pass long text as a variable"
            )));
        }
        let line = match sentence::read(text).map_err(|cause| self.fault(at, &cause))? {
            Sentence::Does(deed) => self.line(at, text, deed, Vec::new())?,
            Sentence::Opens(deed, step) => {
                let is_a_loop = usize::from(matches!(deed, Deed::ForEach { .. }));
                self.loops += is_a_loop;
                let body = self.body(at, step, rest, depth)?;
                self.loops -= is_a_loop;
                self.line(at, text, deed, body)?
            }
            Sentence::OpensWhere(deed, condition, step) => {
                self.loops += 1;
                let body = self.body(at, step, rest, depth + 1)?;
                let test = self.line(at, text, Deed::If(condition), body)?;
                self.loops -= 1;
                self.line(at, text, deed, vec![test])?
            }
            Sentence::Else(step) => {
                let cause = "no `if` comes before this `else`; give it the indent of its `if`";
                let (open, deeper) = open_if(lines, 0).ok_or_else(|| self.fault(at, cause))?;
                open.otherwise = self.body(at, step, rest, depth + deeper)?;
                return Ok(());
            }
            Sentence::Run(name) => {
                let body = self.other_job(at, name, depth)?;
                self.line(at, text, Deed::Run, body)?
            }
        };
        lines.push(line);
        Ok(())
    }

    fn body(
        &mut self,
        at: &TextLine,
        step: Option<&str>,
        rest: &mut Rest,
        depth: usize,
    ) -> Result<Vec<Line>> {
        let is_indented =
            rest.peek().is_some_and(|it| it.indent > at.indent + usize::from(it.is_numbered));
        let mut lines = Vec::new();
        match step {
            Some(step) => self.add(&mut lines, at, step, rest, depth + 1)?,
            None if is_indented => lines = self.block(rest, depth + 1)?,
            None => return Err(self.fault(at, "no steps belong to it; indent them below it")),
        }
        Ok(lines)
    }

    fn line(&self, at: &TextLine, text: &str, mut does: Deed, body: Vec<Line>) -> Result<Line> {
        let needs_a_row = does.is_about_the_row() || does.names().iter().any(|it| is_a_cell(it));
        if needs_a_row && self.loops == 0 {
            return Err(self.fault(
                at,
                "it speaks of a row outside a loop; put it under `for each row of …:`",
            ));
        }
        // A page beside the job is opened as a file.
        if let Deed::GoTo(address) = &mut does
            && let Some(file) = self.beside(address).filter(|file| file.is_file())
            && let Ok(url) = url::Url::from_file_path(file)
        {
            *address = url.into();
        }
        Ok(Line { body, ..Line::new(&self.name(), at.number, text, does) })
    }

    fn beside(&self, name: &str) -> Option<PathBuf> {
        self.open.last()?.with_file_name("").join(name).canonicalize().ok()
    }

    fn other_job(&mut self, at: &TextLine, name: &str, depth: usize) -> Result<Vec<Line>> {
        match self.beside(name) {
            None => {
                Err(self.fault(at, &format!("there is no {name} beside this job; check its name")))
            }
            Some(path) if self.open.contains(&path) => {
                Err(self.fault(at, &format!("{name} would run itself; use `repeat until …:`")))
            }
            Some(path) => self.file(&path, depth + 1),
        }
    }
}

/// Whether the placeholder is a cell of a loop's row.
pub(super) fn is_a_cell(name: &str) -> bool {
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("row."))
}

/// The last line, or the last of its chain of `else if`, if that has no `else` yet. With its depth.
fn open_if(lines: &mut [Line], depth: usize) -> Option<(&mut Line, usize)> {
    let last = lines.last_mut().filter(|line| matches!(line.does, Deed::If(_)))?;
    match &last.otherwise[..] {
        [] => Some((last, depth)),
        [next] if next.text.to_lowercase().starts_with("if") => {
            open_if(&mut last.otherwise, depth + 1)
        }
        _ => None,
    }
}

/// `path` is of the lines' own file.
pub(super) fn adopt_the_lock(lines: &mut [Line], path: &Path) -> Result<()> {
    let advice = |error: Error| {
        Error::new(error.kind(), format!("{error}. Delete it, and the job is resolved anew"))
    };
    if lock_of(path).exists() {
        adopt(lines, super::Flow::load(lock_of(path)).map_err(advice)?.lines);
    }
    Ok(())
}

/// Gives each line what the same line was resolved to: the one with its words, in the same blocks.
pub(super) fn adopt(lines: &mut [Line], earlier: Vec<Line>) {
    type Known = (Vec<Resolution>, Vec<Line>, Vec<Line>);
    let mut known: HashMap<String, Vec<Known>> = HashMap::new();
    for Line { text, resolved, body, otherwise, .. } in earlier.into_iter().rev() {
        known.entry(text).or_default().push((resolved, body, otherwise));
    }
    let mut counts: HashMap<String, usize> = HashMap::new();
    lines.iter().for_each(|line| *counts.entry(line.text.clone()).or_default() += 1);
    // With a namesake added or removed, nothing tells which of them is which.
    known.retain(|text, all| counts.get(text) == Some(&all.len()));
    for line in lines {
        if let Some((resolved, body, otherwise)) = known.get_mut(&line.text).and_then(Vec::pop) {
            line.resolved = resolved;
            adopt(&mut line.body, body);
            adopt(&mut line.otherwise, otherwise);
        }
    }
}
