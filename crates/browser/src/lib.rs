//! Chromium for webtiller: tabs and frames, observing, acting and settling. It knows no model.
//!
//! This crate is internal, and its interface may change in any release. Use `webtiller`.
//!
//! A [`Context`] is one isolated set of tabs in a browser that it may share with others. Each
//! operation borrows it as a [`Page`], which carries that operation's deadline. What must happen
//! inside a document is in `page/*.js`, and runs in an isolated world of each frame.

mod browser;
mod bundle;
mod context;
mod domains;
mod effect;
mod error;
mod launch;
mod observation;
mod options;
mod page;
mod protocol;
mod world;

pub use context::Context;
pub use domains::DomainPolicy;
pub use effect::{
    Answer, Dialog, Effect, FormFate, InvalidField, Navigation, PageMessage, Request, Sender, Tone,
};
pub use error::{Error, ErrorKind, Result};
pub use launch::find_browser;
pub use observation::{Element, ElementState, Observation, SelectOption, Tab, Traits, Viewport};
pub use options::{Dialogs, Options, Proxy};
pub use page::{
    Attention, Button, Cookie, Direction, Drop, Field, Identity, ImageFormat, Input, Page,
    PdfOptions, ScrapeOptions, ScreenshotOptions, StorageState, Target, Typing, WaitUntil,
    is_loopback, parse_url,
};
