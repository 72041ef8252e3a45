pub use webtiller_core::ErrorKind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// With what an operation needs to know before it gives up. The page scripts send these too.
#[derive(Clone, Debug, thiserror::Error, serde::Deserialize)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The cause may pass, so the operation tries again until its deadline.
    pub(crate) retryable: bool,
    /// The document went away under a call, by navigation or with its frame or tab.
    #[serde(skip)]
    pub(crate) document_gone: bool,
}

impl From<Error> for webtiller_core::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind, error.message)
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retryable: false, document_gone: false }
    }

    pub(crate) fn retryable(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { retryable: true, ..Self::new(kind, message) }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::ActionFailed, message)
    }

    pub(crate) fn protocol(message: String) -> Self {
        Self::new(ErrorKind::Protocol, message)
    }

    pub(crate) fn browser_gone() -> Self {
        Self::new(
            ErrorKind::BrowserGone,
            "the browser has exited or disconnected; start a new session",
        )
    }

    pub(crate) fn tab_crashed() -> Self {
        Self::new(ErrorKind::TabCrashed, "the tab has crashed; reload it or go to another page")
    }

    pub(crate) fn document_gone() -> Self {
        let stale = Self::new(ErrorKind::StaleElement, "the page has navigated or closed");
        Self { document_gone: true, ..stale }
    }

    /// The next move, for causes that a page script reports without one.
    pub(crate) fn advice(&self) -> Option<&'static str> {
        match self.kind {
            _ if self.message.contains("; ") && self.kind != ErrorKind::ElementCovered => None,
            ErrorKind::ElementCovered => Some("close or answer that first"),
            ErrorKind::ElementDisabled => Some("first do what the page needs to enable it"),
            ErrorKind::StaleElement => Some("observe again and use a new id"),
            ErrorKind::ActionFailed => Some("observe the page to see its state"),
            _ => None,
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::protocol(format!("the browser's reply cannot be read ({error}); try again"))
    }
}

/// For calls that follow input, which may rightly have navigated or closed the page.
pub(crate) trait UnlessGone<T> {
    fn unless_gone(self) -> Result<Option<T>>;
}

impl<T> UnlessGone<T> for Result<T> {
    fn unless_gone(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.document_gone => Ok(None),
            other => other.map(Some),
        }
    }
}
