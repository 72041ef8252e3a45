//! Makes a job of what a person has done, with a variable for each value that they gave.

use std::io::Write;
use std::path::Path;

use indexmap::IndexMap;
use webtiller_core::placeholder::{Variables, is_placeholder, names_in, placeholder};
use webtiller_core::sys::private_file;

use super::binder::VariableBinder;
use super::job::{self, Wording, quoted};
use super::record::{Recorder, loosen};
use super::{Flow, FlowStep};
use crate::action::Part;
use crate::session::{Note, name_for};
use crate::{Error, ExecutionResult, Result, Session, Step, table};

/// A batch's output has columns of these names.
const RESERVED: [&str; 3] = ["row", "status", "error"];

/// What the job needs.
pub struct Demonstration {
    /// With the values that the person gave.
    pub variables: IndexMap<String, String>,
    pub secrets: Vec<String>,
}

impl Demonstration {
    /// Before the person begins, so that their work is not in vain.
    pub fn require_room(path: &Path) -> Result<()> {
        if !job::is_a_job(path) {
            return Err(Error::invalid("a recording is saved as a job; end its name with .steps"));
        }
        if let Some(taken) = [path, &path.with_extension("csv")].iter().find(|it| it.exists()) {
            return Err(Error::invalid(format!("{} exists; give a new name", taken.display())));
        }
        let folder = std::path::absolute(path).map(|path| path.with_file_name(""));
        folder
            .and_then(tempfile::tempfile_in)
            .map(drop)
            .map_err(|error| Error::file(path, "written", error))
    }

    /// Ends the recording. Writes the job, its flow, and a spreadsheet with its variables.
    pub async fn save(session: &Session, path: &Path) -> Result<Self> {
        let mut notes = session.end_the_recording().await.into_iter().peekable();
        if let Some((_, cause)) = session.last_gap() {
            return Err(Error::invalid(format!("{cause}; record it again")));
        }
        let actions =
            session.trajectory().into_iter().enumerate().filter_map(|(at, step)| match step {
                Step::Execute(done) => Some((at, done)),
                _ => None,
            });
        let actions = Vec::from_iter(actions);
        let mut own = Self { variables: IndexMap::new(), secrets: Vec::new() };
        let (mut recorder, mut wordings, mut remembered) =
            (Recorder::new(session), Vec::new(), Vec::new());
        let mut take_notes =
            |until: usize, own: &Self, binder: &VariableBinder, wordings: &mut Vec<_>| {
                while let Some((_, note)) = notes.next_if(|(at, _)| *at <= until) {
                    wordings.extend(own.line_for(note, binder, &mut remembered).map(Wording::Line));
                }
            };
        for (index, (at, done)) in actions.iter().enumerate() {
            take_notes(*at, &own, &recorder.binder, &mut wordings);
            let later = || actions[index + 1..].iter().map(|(_, it)| &**it);
            if is_corrected(done, later()) {
                continue;
            }
            let done = own.with_variables(done.clone());
            recorder.binder =
                VariableBinder::of_only(session, &Variables::from_iter(own.variables.clone()))?;
            recorder.binder.typed = own.variables.keys().map(|name| placeholder(name)).collect();
            recorder.add(&Step::Execute(done))?;
            for mut step in std::mem::take(&mut recorder.steps) {
                if let FlowStep::Action(step) = &mut step {
                    loosen(step, later().any(|it| !it.outcome.writes.is_empty()));
                }
                wordings.push(Wording::Step(step));
            }
        }
        take_notes(usize::MAX, &own, &recorder.binder, &mut wordings);
        Flow::of_lines(job::write(wordings, path)?)?.save(path)?;
        own.write_spreadsheet(&path.with_extension("csv")).map(|()| own)
    }

    fn with_variables(&mut self, mut done: Box<ExecutionResult>) -> Box<ExecutionResult> {
        let field = done.element.clone().unwrap_or_default();
        for part in done.action.parts() {
            // A list may be named by what it shows.
            let label = [&field.name, &field.field_name].into_iter().find(|it| !it.is_empty());
            let label = label.map_or("", String::as_str);
            match part {
                Part::Typed(text) if field.is_password && is_placeholder(&text.template) => {
                    self.secrets.extend(names_in(&text.template).map(str::to_owned));
                }
                Part::Typed(text) if !text.template.is_empty() => {
                    text.template = self.variable_for(label, &text.template);
                }
                Part::File(path) => {
                    *path = self.variable_for(label, &path.to_string_lossy()).into()
                }
                _ => {}
            }
        }
        done
    }

    /// A value that is given twice under one label, as in a search and then a form, is one variable.
    fn variable_for(&mut self, label: &str, value: &str) -> String {
        let is_anothers = |name: &str| {
            RESERVED.contains(&name) || self.variables.get(name).is_some_and(|it| it != value)
        };
        let name = name_for(label, is_anothers);
        self.variables.insert(name.clone(), value.to_owned());
        placeholder(&name)
    }

    fn line_for(
        &self,
        note: Note,
        binder: &VariableBinder,
        remembered: &mut Vec<String>,
    ) -> Option<String> {
        Some(match note {
            Note::Expect { text, field: None } => {
                format!("expect the page to say {}", quoted(&binder.words(&text))?)
            }
            Note::Expect { text, field: Some(field) } => {
                format!(
                    "expect the {} field to be {}",
                    quoted(&field)?,
                    quoted(&binder.text(&text))?
                )
            }
            Note::Remember { description } => {
                let label = description
                    .trim_start_matches("the ")
                    .split(" of \"")
                    .next()
                    .unwrap_or_default();
                let label = label.split_once(" after ").map_or(label, |(_, before)| before);
                let is_taken = |name: &str| {
                    RESERVED.contains(&name)
                        || self.variables.contains_key(name)
                        || remembered.iter().any(|it| it == name)
                };
                let name = name_for(label, is_taken);
                remembered.push(name.clone());
                format!("remember {} as {}", binder.words(&description), placeholder(&name))
            }
        })
    }

    fn write_spreadsheet(&self, path: &Path) -> Result<()> {
        if self.variables.is_empty() {
            return Ok(());
        }
        let (names, values): (Vec<_>, Vec<_>) = self.variables.clone().into_iter().unzip();
        // Excel reads a file without the mark in the system's own encoding.
        let mark =
            if names.iter().chain(&values).all(|it| it.is_ascii()) { "" } else { "\u{feff}" };
        let file = private_file().create_new(true).open(path);
        file.and_then(|mut file| {
            write!(file, "{mark}{}{}", table::line(&names), table::line(&values))
        })
        .map_err(|error| Error::file(path, "written", error))
    }
}

/// Whether the person did it again before the site had taken anything: a value that they changed, or
/// a press that was turned down.
fn is_corrected<'a>(
    done: &ExecutionResult,
    later: impl Iterator<Item = &'a ExecutionResult>,
) -> bool {
    let is_refused =
        |it: &ExecutionResult| it.outcome.fault.is_some() && !it.verdict.may_have_taken_effect();
    let only_sets = |it: &ExecutionResult| {
        it.action.only_types() || it.action.sets_a_control() && it.outcome.writes.is_empty()
    };
    let place = |it: &ExecutionResult| {
        it.element.as_ref().map(|it| {
            (
                it.name.clone(),
                it.field_name.clone(),
                it.lines.first().cloned().filter(|_| it.in_record),
                it.heading.clone(),
            )
        })
    };
    let adds = |it: &ExecutionResult| {
        matches!(&it.action, crate::Action::Fill(fill) if !fill.clear_before_fill)
            || it.element.as_ref().is_some_and(|field| field.field_name.is_empty())
                && it.action.sets_a_control()
    };
    let mut later = later.scan(true, |goes_on, it| {
        std::mem::replace(goes_on, only_sets(it) || is_refused(it)).then_some(it)
    });
    (only_sets(done) || is_refused(done))
        && later.any(|it| {
            place(it).is_some()
                && place(it) == place(done)
                && !adds(it)
                && it.action.name() == done.action.name()
        })
}
