//! Chromium for webtiller: tabs and frames, observing, acting and settling. It knows no model.
//!
//! This crate is internal. Only what `webtiller` exports of it is promised, and the rest is hidden.
//!
//! A [`Context`] is one isolated set of tabs in a browser that it may share with others. Each
//! operation borrows it as a [`Page`], which carries that operation's deadline. What must happen
//! inside a document is in `page/*.js`, and runs in an isolated world of each frame.

mod browser;
mod context;
mod diagnostics;
mod domains;
mod effect;
mod emulation;
mod error;
mod launch;
mod options;
mod page;
mod protocol;
mod world;

pub use context::routes::Route;
pub use diagnostics::{ConsoleMessage, Exchange, Level, Timing};
pub use effect::{Dialog, Effect, InvalidField, Navigation, PageMessage, Request, Tone};
pub use emulation::{Device, Geolocation};
pub use options::{Dialogs, Proxy};
pub use page::{Cookie, ImageFormat, PdfOptions, ScrapeOptions, ScreenshotOptions, WaitUntil};
use webtiller_core::{Element, ElementDescriptor, ElementState, Observation, Tab, Viewport};
#[doc(hidden)]
pub use {
    context::{
        Consent, Context, Standing,
        hearing::{Deed, Gesture, Mode},
        routes::has_pattern,
    },
    domains::DomainPolicy,
    effect::{Answer, FormFate, Sender},
    emulation::Emulation,
    error::{Error, ErrorKind, Result},
    launch::{find_browser, has_sandbox},
    options::{Guard, Options},
    page::{
        Attention, Button, Direction, Drop, Field, Focus, Input, Page, StorageState, Target, Typing,
    },
    page::{Feedback, Keystroke, ListState, Onward, is_loopback, parse_url},
};
