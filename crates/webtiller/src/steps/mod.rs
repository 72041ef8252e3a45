//! What a model or the embedded decider does with one page: `act`, `choose`, `check` and `extract`.
//!
//! A `step` of `act` observes, has a `planner` decide, checks that the page is as it was, and
//! executes. A decider never writes an action: `questions` puts the page to it as multiple choice,
//! and only a choice that was on offer becomes one.

mod act;
mod actions;
mod answers;
mod ask;
mod extract;
mod history;
mod labels;
mod planner;
mod questions;
mod reveal;
mod step;

pub use act::Act;
pub use ask::{Ask, Choice};
pub use extract::Extract;
