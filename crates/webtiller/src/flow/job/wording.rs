//! Writes a recorded flow as a job: a line for each step, resolved to that very step.

use std::io::Write;
use std::path::Path;

use webtiller_core::placeholder::is_placeholder;

use super::sentence::{Sentence, read};
use crate::flow::line::{Deed, Line, Resolution};
use crate::flow::{ActionStep, FlowStep};
use crate::{Action, ElementQuery, Error, Result};

/// What a line is written for.
pub(in crate::flow) enum Wording {
    Step(FlowStep),
    /// One that needs no steps.
    Line(String),
}

/// The file must be new, since a job's text is its author's.
pub(in crate::flow) fn write(wordings: Vec<Wording>, path: &Path) -> Result<Vec<Line>> {
    let (mut texts, mut resolutions, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
    for wording in wordings {
        let step = match wording {
            Wording::Step(step) => step,
            Wording::Line(text) => {
                texts.push(text);
                resolutions.push(Vec::new());
                continue;
            }
        };
        waiting.push(step.clone());
        // What only clears the way belongs to the line after it.
        let action = step.as_action();
        if action.is_some_and(|it| it.optional || it.action.scroll().is_some()) {
            continue;
        }
        let is_one_line = |text: &String| {
            text.len() <= super::MAX_LINE_CHARS
                && !text.contains(char::is_control)
                && matches!(
                    read(text),
                    Ok(Sentence::Does(Deed::Act(_) | Deed::GoTo(_) | Deed::WaitMs(_)))
                )
        };
        texts.push(action.and_then(line_for).filter(is_one_line).ok_or_else(|| {
            Error::invalid(format!(
                "no line of a job says {}; save a .json flow instead",
                step.summary()
            ))
        })?);
        resolutions.push(std::mem::take(&mut waiting));
        if action.is_some_and(|it| it.expect.dialogs.iter().any(|dialog| !dialog.accept)) {
            texts.push("dismiss the dialog".to_owned());
            resolutions.push(Vec::new());
        }
    }
    let unwritten = |error| Error::file(path, "written", error);
    let mut file =
        webtiller_core::sys::private_file().create_new(true).open(path).map_err(unwritten)?;
    writeln!(file, "{}", texts.join("\n")).map_err(unwritten)?;
    let mut lines = super::read(path)?;
    for (line, steps) in lines.iter_mut().zip(resolutions) {
        if line.acts() && !steps.is_empty() {
            line.resolve(Resolution { after: Vec::new(), steps });
        }
    }
    Ok(lines)
}

fn line_for(step: &ActionStep) -> Option<String> {
    let target = || target_of(step.element.as_ref()?);
    let text = match &step.action {
        Action::Goto { url, .. } => format!("go to {url}"),
        Action::GoBack => "go back".to_owned(),
        Action::Reload => "reload the page".to_owned(),
        Action::Wait { time_ms } => format!("wait {time_ms} ms"),
        Action::PressKey { key } => format!("press {key}"),
        Action::Click(_) | Action::DownloadFile(_) => format!("click {}", target()?),
        Action::DoubleClick(_) => format!("double-click {}", target()?),
        Action::RightClick(_) => format!("right-click {}", target()?),
        Action::Hover(_) => format!("hover over {}", target()?),
        Action::Check { value, .. } => {
            format!("{} {}", if *value { "tick" } else { "untick" }, target()?)
        }
        Action::Expand { value, .. } => {
            format!("{} {}", if *value { "expand" } else { "collapse" }, target()?)
        }
        Action::Fill(fill) | Action::FallbackFill(fill) if fill.value.as_str().is_empty() => {
            format!("clear {}", target()?)
        }
        Action::Fill(fill) | Action::FallbackFill(fill) if fill.clear_before_fill => {
            format!("type {} in {}", quoted(fill.value.as_str())?, target()?)
        }
        Action::Fill(fill) => format!("add {} to {}", quoted(fill.value.as_str())?, target()?),
        Action::SwitchTab { tab_index } if *tab_index >= 0 => {
            format!("switch to tab {}", tab_index + 1)
        }
        Action::CloseTab => "close the tab".to_owned(),
        Action::Drag(_) => format!("drag {} to {}", target()?, target_of(step.onto.as_ref()?)?),
        Action::SelectDropdownOption { value, .. } => {
            format!("choose {} from {}", quoted(value.as_str())?, target()?)
        }
        Action::UploadFile { file_path, .. } => {
            let paths = file_path.as_slice().iter().map(|path| quoted(path.to_str()?));
            format!("upload {} to {}", paths.collect::<Option<Vec<_>>>()?.join(" and "), target()?)
        }
        _ => return None,
    };
    let presses_enter = step.action.locator().is_some_and(|it| it.press_enter == Some(true));
    Some(if presses_enter { text + " and press Enter" } else { text })
}

fn target_of(query: &ElementQuery) -> Option<String> {
    let name = match query.name.trim_end_matches([' ', '*', ':']) {
        "" => format!("the {}", query.role),
        name => quoted(name).or_else(|| quoted(&name.replace('"', "'")))?,
    };
    Some(match query.row.first() {
        Some(cell) => format!("{name} in the row of {}", quoted(cell)?),
        None if query.heading.is_empty() => name,
        None => format!("{name} under {}", quoted(&query.heading)?),
    })
}

/// In marks that it does not hold itself, so that it stays text.
pub(in crate::flow) fn quoted(text: &str) -> Option<String> {
    match () {
        _ if is_placeholder(text) => Some(text.to_owned()),
        _ if !text.contains('"') => Some(format!("\"{text}\"")),
        _ => (!text.contains(['“', '”'])).then(|| format!("“{text}”")),
    }
}
