//! Takes a reply apart into cells and named texts.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::{Error, ErrorKind, Result};

const MAX_CELLS: usize = 50;
/// A model that is caught in a loop writes one line until its tokens run out.
const MAX_REPEATS: usize = 100;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Blocks {
    pub cells: Vec<String>,
    /// Each becomes a string variable before the first cell runs.
    pub named: IndexMap<String, String>,
}

pub(super) fn read(reply: &str) -> Result<Blocks> {
    let (mut blocks, mut untagged) = (Blocks::default(), Vec::new());
    let (mut lines, mut has_fence) = (reply.lines(), false);
    while let Some(line) = lines.next() {
        let Some((ticks, info)) = fence(line) else { continue };
        has_fence = true;
        let indent = &line[..line.len() - line.trim_start().len()];
        let mut body = Vec::new();
        loop {
            let line = lines.next().ok_or_else(|| unusable("a code block is not closed"))?;
            if fence(line).is_some_and(|(closing, info)| closing >= ticks && info.is_empty()) {
                break;
            }
            body.push(line.strip_prefix(indent).unwrap_or(line));
        }
        let (body, mut words) = (body.join("\n"), info.split_whitespace());
        let usual_name = match words.next().unwrap_or_default().to_lowercase().as_str() {
            "python" | "py" | "python3" => {
                blocks.cells.push(body);
                continue;
            }
            "" => {
                untagged.push(body);
                continue;
            }
            "js" | "javascript" => "js",
            "markdown" | "md" => "markdown",
            "sh" | "shell" | "bash" => "bash",
            _ => "",
        };
        match words.next().unwrap_or(usual_name) {
            "" => {}
            name if is_identifier(name) => drop(blocks.named.insert(name.to_owned(), body)),
            name => return Err(unusable(&format!("{name:?} cannot name a variable"))),
        }
    }
    if blocks.cells.is_empty() {
        blocks.cells = if has_fence { untagged } else { vec![reply.trim().to_owned()] };
    }
    blocks.cells.retain(|code| !code.trim().is_empty());
    match blocks.cells.len() {
        0 => Err(unusable("it has no Python")),
        count if count.max(blocks.named.len()) > MAX_CELLS || repeats_itself(reply) => {
            Err(unusable("it repeats itself, or has too many blocks"))
        }
        _ => Ok(blocks),
    }
}

/// The number of backticks, and what follows them.
fn fence(line: &str) -> Option<(usize, &str)> {
    let line = line.trim();
    let info = line.trim_start_matches('`');
    let ticks = line.len() - info.len();
    (ticks >= 3 && !info.contains('`')).then_some((ticks, info))
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(char::is_numeric)
        && name.chars().all(|each| each.is_alphanumeric() || each == '_')
}

fn repeats_itself(reply: &str) -> bool {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let lines = || reply.lines().filter(|line| !line.trim().is_empty());
    lines().for_each(|line| *counts.entry(line).or_default() += 1);
    counts.into_values().max().is_some_and(|most| most > MAX_REPEATS.max(lines().count() / 2))
}

fn unusable(cause: &str) -> Error {
    let advice = "reply with one whole ```python block";
    let message = format!("nothing ran, because the reply is unusable: {cause}; {advice}");
    Error::new(ErrorKind::LlmParsing, message)
}
