pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The embedded model cannot be downloaded or read.
    Unavailable,
    InvalidSettings,
    MissingKey,
    BadKey,
    NoCredit,
    RateLimit,
    ContextWindow,
    Refusal,
    Truncated,
    Timeout,
    /// The reply is not the JSON that was asked for.
    Malformed,
    /// The provider takes no such schema, or none at all.
    SchemaRejected,
    ImagesRejected,
    /// The provider cannot be reached, or is at fault.
    Outage,
    /// Any other request that the provider will not take.
    Rejected,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}
