//! What people answered when the decider could not tell which element a step meant.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use webtiller_core::placeholder::{has_placeholder, names_in};
use webtiller_core::text::one_line;
use webtiller_grounding::Decision;

use super::Act;
use crate::{Element, Error, ErrorKind, Result, Session, settings};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    /// By origin, and then by instruction.
    sites: BTreeMap<String, BTreeMap<String, Vec<Answer>>>,
}

/// An element, as its owner would describe it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Answer {
    role: String,
    name: String,
    /// The text of its row, or else the heading above it.
    place: String,
}

/// The step among a decline's offers that a person picks now, or picked before on this site.
pub(super) async fn settle(act: &Act<'_>, mut declined: Decision, url: &str) -> Result<Decision> {
    let (session, text) = (act.session, &act.instruction);
    let candidates = Vec::from_iter(declined.offers.iter().filter_map(|it| it.element.clone()));
    if candidates.is_empty() {
        return Ok(declined);
    }
    // With another value, a variable that picks the element would pick another.
    let is_typed = |name| {
        let mut values = declined.offers.iter().map(|it| it.value.as_deref().unwrap_or_default());
        values.all(|value| names_in(value).any(|own| own == name))
    };
    // The file keeps no value of a variable, and no password.
    let values = session.guard().values_in_use();
    let is_private = |it: &Element| {
        it.traits.input_type == "password" && !has_placeholder(text)
            || [&it.name, &it.context, &it.traits.heading].iter().any(|it| values.finds(it))
    };
    let may_be_kept = names_in(text).all(is_typed) && !candidates.iter().any(is_private);
    let question = may_be_kept.then(|| Question::new(session, url, text));
    let mut chosen = question.as_ref().map_or(Ok(None), |it| it.remembered(&candidates))?;
    if let (None, Some(supervisor)) = (chosen, act.supervisor) {
        let shown = session.output_mask().redacted(candidates.clone());
        chosen = supervisor.pick(&session.hide(text), &shown).await?;
        if let Some(at) = chosen {
            let count = candidates.len();
            let error =
                || Error::invalid(format!("candidate {at} was picked, of {count}; count from 0"));
            let element = candidates.get(at).ok_or_else(error)?;
            question.map_or(Ok(()), |it| it.remember(element))?;
        }
    }
    Ok(match chosen {
        Some(at) => Decision { confidence: Some(1.0), ..declined.offers.swap_remove(at) },
        None => declined,
    })
}

/// One instruction on one site.
struct Question<'a> {
    session: &'a Session,
    site: String,
    instruction: String,
}

impl<'a> Question<'a> {
    fn new(session: &'a Session, url: &str, instruction: &str) -> Self {
        let origin =
            url::Url::parse(url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
        let site = origin.map_or(url.to_owned(), |origin| origin.ascii_serialization());
        Self {
            session,
            site: session.hide(&site),
            instruction: session.hide(&one_line(instruction)),
        }
    }

    /// The index of the one candidate that was chosen before.
    fn remembered(&self, candidates: &[Element]) -> Result<Option<usize>> {
        let file = read()?;
        let answers = file.sites.get(&self.site).and_then(|site| site.get(&self.instruction));
        let was_chosen =
            |at: &usize| answers.is_some_and(|it| it.contains(&self.answer(&candidates[*at])));
        let mut chosen = (0..candidates.len()).filter(was_chosen);
        Ok(chosen.next().filter(|_| chosen.next().is_none()))
    }

    fn remember(&self, element: &Element) -> Result<()> {
        let mut file = read()?;
        let site = file.sites.entry(self.site.clone()).or_default();
        let (answers, answer) =
            (site.entry(self.instruction.clone()).or_default(), self.answer(element));
        if !answers.contains(&answer) {
            answers.push(answer);
        }
        let text = serde_json::to_vec_pretty(&file).map_err(|error| unusable(&error))?;
        webtiller_core::sys::replace_file(&path(), &text).map_err(|error| unusable(&error))
    }

    fn answer(&self, element: &Element) -> Answer {
        let place = if element.traits.in_row { &element.context } else { &element.traits.heading };
        let [name, place] = [&element.name, place].map(|text| self.session.hide(text));
        Answer { role: element.role.clone(), name, place }
    }
}

fn path() -> PathBuf {
    settings::home().join("answers.json")
}

fn read() -> Result<File> {
    let text = match std::fs::read(path()) {
        Ok(bytes) => webtiller_core::text::decoded(&bytes).to_string(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        Err(error) => return Err(unusable(&error)),
    };
    if text.trim().is_empty() {
        return Ok(File { version: VERSION, sites: BTreeMap::new() });
    }
    let file: File = serde_json::from_str(&text).map_err(|error| unusable(&error))?;
    match file.version {
        VERSION => Ok(file),
        other => Err(unusable(&format!("it has version {other}, from a newer webtiller"))),
    }
}

fn unusable(cause: &dyn std::fmt::Display) -> Error {
    let message =
        format!("{} cannot be used ({cause}); correct it, or delete it", path().display());
    Error::new(ErrorKind::File, message)
}
