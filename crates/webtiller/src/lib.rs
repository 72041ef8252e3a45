//! A browser agent: plain-language steps in real Chromium, with no API key.
//!
//! ```no_run
//! use webtiller::{Action, Session};
//!
//! # async fn example() -> webtiller::Result<()> {
//! let session = Session::builder().start().await?;
//! session.execute(Action::goto("https://example.com")).await?;
//! let step = session.act("type {{name}} in the search box").variable("name", "Ada").await?;
//! println!("{} ({:?})", step.message, step.confidence);
//! session.stop().await
//! # }
//! ```

// `docs/architecture.md` has the layers of these modules, and `tests/layers.rs` holds them to it.
mod action;
mod agent;
mod api;
mod batch;
mod chat;
mod commands;
mod control;
mod deciders;
mod doctor;
mod flow;
mod notify;
mod persona;
mod record;
mod rows;
mod sandbox;
mod secrets;
mod session;
mod settings;
mod site;
mod steps;
mod store;
mod suite;
mod table;
mod vault;
mod verdict;
mod workspace;

pub use action::{Action, Locator, Text};
pub use agent::{
    Agent, AgentSettings, CodeAgent, CodeSettings, Compaction, Interpreter, Notebook, Vision,
};
pub use async_trait::async_trait;
pub use batch::{Batch, BatchSummary, Job, RowStatus};
pub use chat::{Chat, ChatModel};
pub use commands::{Resources, Tool, ToolCall, Tools};
pub use control::{Approval, Control, Supervisor};
#[cfg(feature = "embedded")]
pub use deciders::{CascadeDecider, EmbeddedDecider};
pub use deciders::{Decider, JevDecider, LlmDecider, LlmWriter, State, WriteContext};
pub use doctor::{Finding, doctor};
pub use flow::{Flow, FlowResult, Repair, Replay};
pub use notify::Notifier;
pub use persona::{Email, MessageQuery, Persona, PersonaInfo, Sms};
pub use record::{
    ActResult, AgentAction, AgentRun, AgentStep, Cell, CellStatus, CellType, Data, ExecutionResult,
    Judgement, Reading, Status, Step, Thoughts, Timings, ToolResult,
};
pub use rows::{Record, Rows};
pub use secrets::Secret;
pub use session::{RequestQuery, Session, SessionBuilder};
pub use steps::{Act, Ask, Choice, Extract};
pub use vault::{Card, Credentials, Listed, Vault};
pub use verdict::Verdict;
pub use webtiller_browser::{
    ConsoleMessage, Cookie, Device, Dialog, Dialogs, Effect, Exchange, Geolocation, ImageFormat,
    InvalidField, Level, Navigation, PageMessage, PdfOptions, Proxy, Request, Route, ScrapeOptions,
    ScreenshotOptions, Timing, Tone, WaitUntil,
};
pub use webtiller_core::{
    Element, Error, ErrorKind, Observation, Result, SelectOption, Tab, Viewport,
};
pub use webtiller_grounding::{ElementQuery, Operation};
pub use webtiller_models::chat::{
    ChatRequest, ChatSettings, Completion, Detail, Message, Part, ReasoningEffort, Role,
};
pub use webtiller_models::jev::{JevRoute, JevSettings};
pub use webtiller_models::{Answer, Answers, Price, Question, Questions, Tokens, Usage};

/// For webtiller's own front ends. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use webtiller_browser::{Feedback, Input};
    pub use webtiller_core::compat;
    pub use webtiller_core::sys::{
        self, create_private_folder, make_private, random_token, replace_file,
    };
    pub use webtiller_core::text::{as_text, clipped};

    pub use crate::agent::{CellRunner, Setup};
    pub use crate::batch::{Assignment, Collected, MAX_SENT_BYTES, Report, Station, Workers};
    pub use crate::commands::{
        ActRequest, Call, Command, Dispatcher, FrontEnd, Observed, Options, Output, Outputs,
        Progress, RunFlow, Toolbox, catalog,
    };
    pub use crate::deciders::prepare_decider;
    pub use crate::deciders::{introduction, remote_part};
    pub use crate::flow::{Demonstration, require_room_for_a_flow};
    pub use crate::notify::AddressFilter;
    pub use crate::sandbox::name_binary;
    pub use crate::session::{Proxies, SensitiveData, SessionOptions, login_path};
    pub use crate::settings::home;
    pub use crate::suite::{Outcome, Suite};
    pub use crate::table::csv_of;
    pub use webtiller_grounding::bare_answer;
}
