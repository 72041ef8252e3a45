//! Gets the text for the chosen field, and checks it.

use super::{Stepper, timed};
use crate::{Element, Error, ErrorKind, Result, State, WriteContext};

const MAX_TEXT_CHARS: usize = 2000;

impl Stepper<'_> {
    pub(super) async fn write(&mut self, field: &Element, state: &State) -> Result<Option<String>> {
        if let Some(text) = self.written.get(&field.id) {
            return Ok(Some(text.clone()));
        }
        let boundary = &self.act.session.0.boundary;
        let Some(view) = state.elements.iter().find(|view| view.id == field.id) else {
            return Ok(None);
        };
        let context = WriteContext {
            instruction: state.instruction.clone().unwrap_or_default(),
            field: view.clone(),
            page: state.page.clone(),
            recent_actions: state.recent_actions.clone(),
            variables: boundary.names(&self.act.variables),
            situation: state.situation.clone(),
        };
        let mut fault = String::new();
        for _ in 0..2 {
            let text =
                match timed(&mut self.result.timings.write, self.decider.write(&context)).await {
                    Ok(Some(text)) => text,
                    Err(error) if error.kind() == ErrorKind::InvalidDecision => {
                        fault = error.to_string();
                        continue;
                    }
                    other => return other,
                };
            // The embedded decider only copies from the instruction, and may be told to clear a field.
            let plausible = self.decider.is_free()
                || (!text.trim().is_empty() && text.chars().count() <= MAX_TEXT_CHARS);
            if plausible && boundary.require_values(&text, &self.act.variables).is_ok() {
                self.written.insert(field.id.clone(), text.clone());
                return Ok(Some(text));
            }
            fault = format!(
                "it was blank, over {MAX_TEXT_CHARS} characters, or named an unknown variable"
            );
        }
        Err(Error::new(
            ErrorKind::InvalidDecision,
            format!(
                "the decider twice wrote text that cannot be typed ({fault}); put the value in the instruction"
            ),
        ))
    }
}
