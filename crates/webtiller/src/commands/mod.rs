//! The one way in for Python, the command line, HTTP, MCP, an agent's tools and code cells.
//!
//! [`Command`] says what there is, and the `catalog` is read from its schema. A [`Dispatcher`] runs
//! one on a session, whose policy it passes, and masks its [`Output`]. For a model, a [`Toolbox`]
//! adds the limits on models and the caller's own `tools`, and reads a `call` or one of a cell's
//! `functions` into a command.

mod call;
pub mod catalog;
mod command;
mod diagnostics;
mod dispatch;
mod files;
mod functions;
mod har;
mod output;
mod reading;
mod schema;
mod toolbox;
mod tools;

pub use call::Call;
pub use catalog::FrontEnd;
pub use command::{ActRequest, Command, Options, RunFlow};
pub use dispatch::{Dispatcher, Progress};
pub use output::{Observed, Output, Outputs};
pub(crate) use schema::object;
pub use toolbox::Toolbox;
pub use tools::{Resources, Tool, ToolCall, Tools};
