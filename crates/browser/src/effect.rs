//! The record of what one action caused. It holds evidence, and passes no judgement.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use webtiller_core::redact_fields;

/// What an action caused.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Effect {
    /// Those that may have changed something: all but `GET`, `HEAD` and `OPTIONS`.
    pub requests: Vec<Request>,
    pub navigation: Option<Navigation>,
    pub downloads: Vec<PathBuf>,
    pub dialogs: Vec<Dialog>,
    /// What the page has newly said.
    pub messages: Vec<PageMessage>,
    pub invalid_fields: Vec<InvalidField>,
    /// The first errors in the console and the first requests that failed, a line each.
    pub problems: Vec<String>,
    /// The page had not finished with the action when the wait for it ended.
    pub busy: bool,
    #[doc(hidden)]
    #[serde(skip_serializing, flatten)]
    pub signs: Signs,
}

/// A form's post, or a script's request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Request {
    pub method: String,
    /// Without its query, which may hold a token.
    pub url: String,
    /// Of the first answer, which may be a redirect. `None` if none has come.
    pub status: Option<u16>,
    /// Its answer may still come.
    pub pending: bool,
    #[doc(hidden)]
    #[serde(skip_serializing, flatten)]
    pub traits: RequestTraits,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct RequestTraits {
    pub id: String,
    pub sender: Sender,
    /// Its body has a value that was typed.
    pub carries_input: bool,
    /// Its body is a GraphQL query, and no mutation.
    pub is_query: bool,
    /// The status at the end of its redirects.
    pub final_status: Option<u16>,
    pub answer: Answer,
}

/// What the body of an accepted request says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// It was not read, or tells of no error.
    #[default]
    Plain,
    /// Its JSON reports an error, or it holds the one that the page shows.
    Error,
    /// It has a result beside an error.
    Mixed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    Form,
    /// A script that the action ran.
    #[default]
    Script,
    /// A script that polls, that a page runs as it loads, or that ran as a field was left.
    Background,
    /// The page cannot read the answer.
    Beacon,
}

/// The tab has come to another document or address.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Navigation {
    pub url: String,
    /// `None` within one document.
    pub status: Option<u16>,
}

/// A JavaScript dialog that the session answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    pub accepted: bool,
}

impl Dialog {
    /// Whether the answer to it matters.
    #[doc(hidden)]
    pub fn is_a_question(&self) -> bool {
        matches!(self.kind.as_str(), "confirm" | "prompt")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PageMessage {
    pub text: String,
    pub tone: Tone,
}

impl PageMessage {
    #[doc(hidden)]
    pub fn new(text: &str, tone: Tone) -> Self {
        Self { text: text.to_owned(), tone }
    }
}

/// How a page presents a message, by its markup and colours and never by its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tone {
    Error,
    Warning,
    Success,
    /// `role=alert`, which pages use for good news too.
    Alert,
    /// `role=status`, a toast or the like.
    Status,
    /// Ordinary text.
    Plain,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InvalidField {
    pub name: String,
    /// Empty unless the page ties one to the field.
    pub message: String,
    /// It was not so before the action.
    #[doc(hidden)]
    #[serde(skip_serializing)]
    pub is_new: bool,
}

/// The finer evidence, which a verdict rests on and a user is not shown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Signs {
    /// The tab's address before the action, and now.
    pub url_before: String,
    pub url: String,
    pub new_document: bool,
    /// The document could not be read, as when the next one is on its way.
    pub is_unread: bool,
    /// All new text, messages or not.
    pub lines: Vec<String>,
    /// The notices of a new document that the last one had too, as two deletions in a row leave.
    pub retold: Vec<PageMessage>,
    /// A typed value stands in it, outside any error.
    pub shows_input: bool,
    /// Something had been typed.
    pub had_input: bool,
    pub form: FormFate,
    pub changed: bool,
    /// Even a style has changed.
    pub stirred: bool,
    /// A button was pressed.
    pub pressed: bool,
    /// It was a form's submit button, or Enter in one of its fields.
    pub submitted: bool,
    /// Why the browser kept the form back.
    pub held_back: Option<String>,
    /// Of a checkbox, radio or switch: before the action, and after it.
    pub checked: Option<(bool, bool)>,
    pub asks_for_password: bool,
    /// Fields have appeared.
    pub opened_form: bool,
    /// The action wrote to a WebSocket, whose answers have no status.
    pub socket: bool,
    pub opened_tab: bool,
    /// A person went on before the page had finished, so this is not the whole effect.
    pub is_cut_short: bool,
    /// How a request of the action's for the site's data failed, such as "was answered HTTP 500".
    pub failed_read: Option<String>,
}

/// What has become of the form that an action was for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FormFate {
    /// There was none.
    #[default]
    None,
    /// It is there, with what was typed.
    Kept,
    /// It is there, without.
    Reset,
    Gone,
}

impl FormFate {
    /// Whether what was typed has left the page.
    pub fn is_taken(self) -> bool {
        matches!(self, Self::Reset | Self::Gone)
    }
}

redact_fields!(Effect { requests, navigation, dialogs, messages, invalid_fields, problems, signs } except {
    downloads, busy
});
redact_fields!(Request { url } except { method, status, pending, traits });
redact_fields!(Navigation { url } except { status });
redact_fields!(Dialog { message } except { kind, accepted });
redact_fields!(PageMessage { text } except { tone });
redact_fields!(InvalidField { name, message } except { is_new });
redact_fields!(Signs { url_before, url, lines, retold, held_back } except {
    new_document, is_unread, shows_input, had_input, form, changed, stirred, pressed, submitted,
    checked, asks_for_password, opened_form, socket, opened_tab, is_cut_short, failed_read
});
