//! Puts the grounds of a verdict into words, for people and models.

use super::path_of;
use crate::{Effect, InvalidField, PageMessage, Request, Tone};
use webtiller_core::text::clipped;

const MAX_REQUESTS: usize = 3;
const MAX_MESSAGES: usize = 4;

/// Such as `POST /orders was answered 422, and it says "Name is taken"`. Empty if there is nothing
/// to tell. Ordinary text is told only where it may explain a fault, or is the answer to a request.
pub(super) fn describe(
    effect: &Effect,
    writes: &[&Request],
    messages: &[PageMessage],
    is_faulty: bool,
) -> String {
    let status = effect.navigation.as_ref().and_then(|navigation| navigation.status);
    let error_page = status.filter(|status| {
        *status >= 400 && writes.iter().all(|request| request.status != Some(*status))
    });
    let has_notices = messages.iter().any(|message| message.tone < Tone::Alert);
    let tells_plain =
        !has_notices && (is_faulty || !writes.is_empty() && effect.navigation.is_none());
    // An alert is reported as a dialog.
    let said: Vec<_> = (messages.iter())
        .filter(|message| message.tone != Tone::Plain || tells_plain)
        .filter(|message| {
            is_faulty || effect.dialogs.iter().all(|dialog| dialog.message != message.text)
        })
        .take(MAX_MESSAGES)
        .map(|message| format!("{:?}", message.text))
        .collect();
    let invalid = effect.invalid_fields.iter().filter(|field| field.is_new || is_faulty);
    let parts = (writes.iter().take(MAX_REQUESTS).map(|request| answer_to(request)))
        .chain(error_page.map(|status| format!("the page answered HTTP {status}")))
        .chain(invalid.take(MAX_MESSAGES).map(|field| objection_to(field, messages)))
        .chain((!said.is_empty()).then(|| format!("it says {}", said.join(", "))));
    parts.collect::<Vec<_>>().join(", and ")
}

fn answer_to(request: &Request) -> String {
    let answer = match request.status {
        Some(status) => format!("was answered {status}"),
        None if request.pending => "has no answer yet".to_owned(),
        None => "lost its connection".to_owned(),
    };
    format!("{} {} {answer}", request.method, clipped(&path_of(&request.url), 100))
}

fn objection_to(field: &InvalidField, messages: &[PageMessage]) -> String {
    let is_told = messages.iter().any(|message| message.text.contains(&field.message));
    match field.message.as_str() {
        message if is_told || message.is_empty() => {
            format!("{:?} is marked as not valid", field.name)
        }
        message => format!("{:?} is marked with {message:?}", field.name),
    }
}
