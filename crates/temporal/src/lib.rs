//! Batches on many machines. Internal to webtiller; `docs/scaling.md` is the manual.
//!
//! Each row is a `workflow` of its own, so no history grows with the batch. A [`Queue`] starts and
//! collects them, and [`work`] runs them.

mod key;
mod queue;
mod worker;
mod workflow;

use std::fmt::Display;
use std::time::Duration;

pub use queue::{Queue, QueueConfig};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::load_client_config_profile;
use webtiller::{Error, ErrorKind, Result};
pub use worker::{WorkerConfig, work};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

fn failure(what: &str, cause: impl Display) -> Error {
    let message =
        format!("Temporal {what} ({cause}); check its address and its TEMPORAL_ variables");
    Error::new(ErrorKind::Temporal, message)
}

fn other_release() -> Error {
    let message = "the row is from another release of webtiller; run the same one on the batch and its workers";
    Error::new(ErrorKind::Temporal, message)
}

/// The errors around it only name layers of gRPC.
fn first_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error)
}

/// The namespace, the key and TLS come from Temporal's own variables and profile.
async fn connect(address: &str) -> Result<Client> {
    let unreachable =
        |cause: &dyn Display| failure(&format!("at {address} cannot be reached"), cause);
    let mut profile = load_client_config_profile(Default::default(), None)
        .map_err(|error| unreachable(&error))?;
    profile.address = Some(address.to_owned());
    let namespace = profile.namespace.clone().unwrap_or_else(|| "default".to_owned());
    let options = ConnectionOptions::try_from(profile).map_err(|error| unreachable(&error))?;
    let connection = tokio::time::timeout(CONNECT_TIMEOUT, Connection::connect(options)).await;
    let connection = connection
        .map_err(|error| unreachable(&error))?
        .map_err(|error| unreachable(first_cause(&error)))?;
    Client::new(connection, ClientOptions::new(namespace).build())
        .map_err(|error| unreachable(&error))
}
