use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Match on this, never on the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option, action or instruction is malformed.
    InvalidArgument,
    /// A file could not be read or written.
    File,
    /// No observation of this session gave out that id.
    UnknownElement,
    /// The element is gone, or now shows another record.
    StaleElement,
    /// The page did not take the input.
    ActionFailed,
    /// A selector matches no element, or several.
    ElementNotFound,
    ElementCovered,
    ElementDisabled,
    /// The caller's JavaScript threw.
    Script,
    /// The browser refused a command, or its reply could not be read.
    Protocol,
    BrowserLaunch,
    CdpConnection,
    SessionClosed,
    BrowserGone,
    TabCrashed,
    InvalidUrl,
    PageLoading,
    DomainNotAllowed,
    ScrollFailed,
    Timeout,
    /// A script kept the page busy past the deadline, and was stopped.
    PageUnresponsive,
    /// Nothing on the page fits the instruction.
    NoActionFound,
    /// The decider twice gave an answer that was not on offer.
    InvalidDecision,
    /// The decider lacks its key, or its model cannot be loaded.
    DeciderNotAvailable,
    /// The embedded decider cannot answer this kind of question.
    ModelNeeded,
    /// The provider's key is not set.
    MissingApiKey,
    InvalidApiKey,
    NoCredit,
    RateLimit,
    /// The request is too long for the model.
    ContextWindow,
    /// The provider refused on content-policy grounds.
    ContentFilter,
    /// The reply reached its limit of tokens.
    Truncated,
    /// The reply is not the JSON that was asked for.
    LlmParsing,
    /// The provider is down, or turned the request down for another reason.
    LlmProvider,
    /// The page does not have the data that was asked for.
    ScrapeFailed,
    /// A vault or persona does not open: its key is missing or wrong, or its file is damaged.
    Vault,
    /// There is no vault or persona with that id.
    NotStored,
    /// The vault has nothing for that site or placeholder.
    NoCredentials,
    /// A secret may not go into that field.
    SecretRefused,
    /// The persona has no mailbox or phone number.
    NoInbox,
    /// The mail server or Twilio failed.
    Inbox,
    /// A message was not delivered.
    Notification,
    /// The caller's own decider or model failed.
    Callback,
    /// The judge did not accept an answer, or the user an action.
    Rejected,
    /// A CodeAgent's interpreter does not start.
    Interpreter,
    /// A CodeAgent's cell raised, or passed a limit.
    Cell,
    /// Temporal cannot be reached, or refused a batch's row.
    Temporal,
    /// These four end a run.
    Stopped,
    OutOfSteps,
    TooManyFailures,
    OverBudget,
}

/// Its message names the cause and the next move, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the call or the machine is at fault, rather than the task or the page.
    pub fn is_usage(&self) -> bool {
        use ErrorKind::*;
        matches!(
            self.kind,
            InvalidArgument
                | InvalidUrl
                | File
                | BrowserLaunch
                | CdpConnection
                | DeciderNotAvailable
                | ModelNeeded
                | MissingApiKey
                | InvalidApiKey
                | Vault
                | NotStored
                | NoInbox
                | Interpreter
                | Temporal
        )
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    #[doc(hidden)]
    pub fn file(path: &Path, trouble: &str, cause: impl Display) -> Self {
        let message = format!("{} cannot be {trouble} ({cause})", path.display());
        Self::new(ErrorKind::File, message + "; check the path and the file")
    }
}

pub fn in_range<T: PartialOrd + Display>(name: &str, value: T, least: T, most: T) -> Result<()> {
    if value >= least && value <= most {
        return Ok(());
    }
    let nearest = if value > most { most } else { least };
    Err(Error::invalid(format!("{name} cannot be {value}; the nearest valid value is {nearest}")))
}
