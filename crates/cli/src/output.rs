use std::io::Write;

use serde::Serialize;
use serde_json::json;
use webtiller::{ActResult, Error};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn result(self, value: &impl Serialize, text: &str) {
        let line = if self.json { json!(value).to_string() } else { printable(text) };
        // A reader such as `head` may have gone, which is no fault of the task.
        let _ = writeln!(std::io::stdout(), "{line}");
    }

    pub fn step(self, result: &ActResult) {
        let verdict = match (&result.error, json!(result.status).as_str()) {
            (Some(_), Some("executed")) => "failed".to_owned(),
            (_, status) => status.unwrap_or_default().to_owned(),
        };
        let operation = result.operation.map(|operation| operation.label()).unwrap_or_default();
        let element = result
            .element
            .as_ref()
            .map(|element| format!(" {} {:?}", element.id, element.name))
            .unwrap_or_default();
        let value = result.value.as_ref().map(|value| format!(" = {value:?}")).unwrap_or_default();
        let confidence = result
            .confidence
            .map(|confidence| format!("confidence {confidence:.2}, "))
            .unwrap_or_default();
        // An error tells its own evidence.
        let taken = result.execution.iter().filter(|done| done.error.is_none());
        let remarks = taken.flat_map(|done| {
            let dialogs = done
                .dialogs
                .iter()
                .map(|dialog| format!("; the {} said {:?}", dialog.kind, dialog.message));
            dialogs.chain((!done.evidence().is_empty()).then(|| format!("; {}", done.evidence())))
        });
        let evidence: String = remarks.collect();
        self.result(
            result,
            &format!(
                "{verdict:<8} {operation}{element}{value} ({confidence}{:.0} ms){evidence}",
                result.timings.total()
            ),
        );
    }

    pub fn progress(self, text: &str) {
        let _ = writeln!(std::io::stderr(), "{}", printable(text));
    }

    pub fn error(self, error: &Error) {
        if self.json {
            self.result(&json!({"error": error}), "");
        }
        let _ = writeln!(std::io::stderr(), "error: {}", printable(&error.to_string()));
    }
}

/// A page's text must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|each: char| each.is_control() && !matches!(each, '\n' | '\t'), "\u{fffd}")
}
