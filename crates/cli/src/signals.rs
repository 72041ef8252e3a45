//! Ctrl-C and SIGTERM, which mean the same to every command.

use tokio::signal::unix::{Signal, SignalKind, signal};
use webtiller::{Error, ErrorKind, Result};

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    /// From now on they no longer end the process.
    pub fn watch() -> Result<Self> {
        let watch = |kind| {
            signal(kind).map_err(|error| Error::new(ErrorKind::InvalidArgument, error.to_string()))
        };
        Ok(Self {
            interrupt: watch(SignalKind::interrupt())?,
            terminate: watch(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) {
        tokio::select! { _ = self.interrupt.recv() => {}, _ = self.terminate.recv() => {} }
    }
}
