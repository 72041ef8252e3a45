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

mod act;
mod action;
mod agent;
mod batch;
mod chat;
mod code;
mod disk;
mod doctor;
#[cfg(feature = "embedded")]
mod embedded;
mod error;
mod extract;
mod flow;
mod notify;
mod persona;
mod random;
mod remote;
mod secrets;
mod session;
mod settings;
mod store;
mod table;
mod text;
mod tools;
mod trajectory;
mod vault;
mod verdict;

pub use act::{
    Act, ActResult, Ask, Choice, Decider, Operation, State, Status, Timings, WriteContext,
};
pub use action::{Action, Locator, Text};
pub use agent::{
    Agent, AgentAction, AgentRun, AgentSettings, AgentStep, Approval, Compaction, Control,
    Judgement, Supervisor, Thoughts, Vision,
};
pub use async_trait::async_trait;
pub use batch::{Batch, BatchSummary, Job, RowStatus};
pub use chat::{Chat, ChatModel};
pub use code::{Cell, CellStatus, CellType, CodeAgent, CodeSettings, Interpreter, Notebook};
pub use doctor::{Finding, doctor};
#[cfg(feature = "embedded")]
pub use embedded::EmbeddedDecider;
pub use error::{Error, ErrorKind, Result};
pub use extract::Extract;
pub use flow::{ElementQuery, Flow, FlowResult, Repair, Replay};
pub use notify::Notifier;
pub use persona::{Email, MessageQuery, Persona, PersonaInfo, Sms};
#[cfg(feature = "embedded")]
pub use remote::CascadeDecider;
pub use remote::{JevDecider, LlmDecider, LlmWriter};
pub use secrets::Secret;
pub use session::{Data, ExecutionResult, Session, SessionBuilder};
pub use tools::{Resources, Tool, ToolCall, ToolResult, Tools};
pub use trajectory::{Reading, Step};
pub use vault::{Card, Credentials, Listed, Vault};
pub use verdict::Verdict;
pub use webtiller_browser::{
    Cookie, Dialog, Dialogs, Effect, Element, ImageFormat, InvalidField, Navigation, Observation,
    PageMessage, PdfOptions, Proxy, Request, ScrapeOptions, ScreenshotOptions, SelectOption, Tab,
    Tone, Viewport, WaitUntil,
};
pub use webtiller_models::chat::{
    ChatRequest, ChatSettings, Completion, Detail, Message, Part, Role,
};
pub use webtiller_models::jev::{JevRoute, JevSettings};
pub use webtiller_models::{Answer, Answers, Price, Question, Questions, Tokens, Usage};

/// For webtiller's own front ends. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use webtiller_browser::Input;

    pub use crate::batch::{Assignment, Collected, MAX_SENT_BYTES, Report, Station, Workers};
    pub use crate::code::Functions;
    pub use crate::random::token as random_token;
    pub use crate::session::{Proxies, SensitiveData, SessionOptions};
    pub use crate::settings::home;
}
