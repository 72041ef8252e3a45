//! Ctrl-C and a request to end, which mean the same to every command.

use webtiller::internal::sys::Signals;
use webtiller::{Error, ErrorKind, Result};

/// From now on they no longer end the process.
pub fn watch() -> Result<Signals> {
    Signals::watch().map_err(|error| Error::new(ErrorKind::InvalidArgument, error.to_string()))
}
