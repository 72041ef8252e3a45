//! A line of the console, from the protocol's events.

use std::fmt;

use serde::Serialize;
use serde_json::Value;
use webtiller_core::redact_fields;
use webtiller_core::text::clipped;

use crate::protocol::Text;

const MAX_TEXT_CHARS: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
    /// An exception or a rejection that no script handled.
    Uncaught,
}

/// What a page, a frame or a worker logged, or the browser said of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConsoleMessage {
    /// Counts the session's messages, from 1.
    pub number: u64,
    pub level: Level,
    pub text: String,
    /// The script's address and line, where they are known.
    pub source: String,
}

redact_fields!(ConsoleMessage { text, source } except { number, level });

impl ConsoleMessage {
    pub(super) fn of(method: &str, params: &Value) -> Option<Self> {
        let (level, text, place) = match method {
            "Runtime.consoleAPICalled" => {
                let text = formatted(params["args"].as_array()?);
                (level_of(params.text("type")), text, &params["stackTrace"]["callFrames"][0])
            }
            "Runtime.exceptionThrown" => {
                let details = &params["exceptionDetails"];
                let text = details.get("exception").map(shown);
                let text = text.as_deref().unwrap_or(details.text("text"));
                let bare = text.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ");
                (Level::Uncaught, bare.to_owned(), details)
            }
            // Requests and workers are heard directly.
            "Log.entryAdded" if !matches!(params["entry"].text("source"), "network" | "worker") => {
                let entry = &params["entry"];
                (level_of(entry.text("level")), entry.text("text").to_owned(), entry)
            }
            _ => return None,
        };
        let source = match (clipped(place.text("url"), 500), place["lineNumber"].as_u64()) {
            (url, Some(line)) if !url.is_empty() => format!("{url}:{}", line + 1),
            (url, _) => url,
        };
        Some(Self { number: 0, level, text: clipped(&text, MAX_TEXT_CHARS), source })
    }
}

/// Without its stack.
impl fmt::Display for ConsoleMessage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = format!("{:?}", self.level).to_lowercase();
        write!(out, "{level}: {}", self.text.split("\n    at ").next().unwrap_or_default())?;
        if self.source.is_empty() { Ok(()) } else { write!(out, " ({})", self.source) }
    }
}

fn level_of(name: &str) -> Level {
    match name {
        "error" | "assert" => Level::Error,
        "warning" => Level::Warning,
        "debug" | "verbose" => Level::Debug,
        _ => Level::Info,
    }
}

/// The first argument may have places such as `%s` for the others. `%c` takes a style.
fn formatted(arguments: &[Value]) -> String {
    let Some((first, rest)) = arguments.split_first() else { return String::new() };
    let (template, mut rest) = (shown(first), rest.iter());
    let mut pieces = template.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| rest.next()).flatten()
        {
            Some(_) if piece.starts_with('c') => text += &piece[1..],
            Some(argument) => text += &(shown(argument) + &piece[1..]),
            None => text.extend(["%", piece]),
        }
    }
    rest.fold(text, |text, argument| text + " " + &shown(argument))
}

fn shown(object: &Value) -> String {
    let properties = object["preview"]["properties"].as_array().into_iter().flatten();
    let listed = |show: fn(&Value) -> String| Vec::from_iter(properties.map(show)).join(", ");
    match (&object["value"], object.text("type"), object.text("subtype")) {
        (Value::String(text), ..) => text.clone(),
        (_, "object", "array") => format!("[{}]", listed(|it| it.text("value").to_owned())),
        (_, "object", "") => {
            format!("{{{}}}", listed(|it| format!("{}: {}", it.text("name"), it.text("value"))))
        }
        (_, "undefined", _) => "undefined".to_owned(),
        (value, ..) => object["description"].as_str().map_or(value.to_string(), str::to_owned),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn arguments_fill_the_places_in_the_first() {
        let arguments = ["%c%s is 5%é done %s", "color: red", "It"].map(|it| json!({"value": it}));
        assert_eq!(super::formatted(&arguments), "It is 5%é done %s");
    }
}
