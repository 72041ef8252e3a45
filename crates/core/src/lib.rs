//! What every layer of webtiller shares. It knows no browser and no model.
//!
//! This crate is internal. Only what `webtiller` exports of it is promised, and the rest is hidden.

#[doc(hidden)]
pub mod compat;
mod descriptor;
mod error;
mod list;
mod mask;
mod observation;
#[doc(hidden)]
pub mod outline;
#[doc(hidden)]
pub mod placeholder;
mod redact;
#[doc(hidden)]
pub mod sys;
#[doc(hidden)]
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use observation::{Element, Observation, SelectOption, Tab, Viewport};
#[doc(hidden)]
pub use {
    descriptor::ElementDescriptor,
    error::in_range,
    list::{ListKey, ListSummary, PageText, Sheet, SheetRow},
    mask::Mask,
    observation::{ElementState, Folded, Traits},
    redact::{Redact, each_string},
};
