//! Everything that webtiller decides from an instruction and an observation. It has no browser and
//! does no I/O, so all of it can be tested on a saved observation.
//!
//! This crate is internal. Only what `webtiller` exports of it is promised, and the rest is hidden.
//!
//! `parse` makes intents of an instruction, with a `glossary` for another language. `plan` returns the
//! next [`Decision`]. Its element is the one that can `account` for every word, or else the one that
//! `rank` finds by its `words` and its meaning (`encoder`). For a remote decider, `offer` puts the same
//! choice as questions. `facts` answers `check` and `choose`, `reading` serves a job's checks and lists, `claim` a test's assertions, and
//! `matching` finds a described element again.

// Without the planner, most of what an intent holds has no reader.
#![cfg_attr(not(feature = "embedded"), allow(dead_code, unused_imports))]

#[cfg(feature = "embedded")]
mod account;
#[doc(hidden)]
pub mod claim;
mod decision;
#[cfg(feature = "embedded")]
mod encoder;
#[cfg(feature = "embedded")]
mod facts;
mod glossary;
mod implied;
#[doc(hidden)]
pub mod lexicon;
#[doc(hidden)]
pub mod matching;
#[doc(hidden)]
pub mod offer;
mod parse;
#[cfg(feature = "embedded")]
mod plan;
#[cfg(feature = "embedded")]
mod rank;
#[doc(hidden)]
pub mod reading;
mod words;

pub use decision::Operation;
pub use matching::ElementQuery;
#[doc(hidden)]
pub use {
    decision::{ClausePosition, Decision, Goal, Probe, Progress, Rivals, Satisfied},
    parse::{DialogAnswer, Instruction, bare_answer},
};
#[cfg(feature = "embedded")]
#[doc(hidden)]
pub use {
    encoder::{ADAPTER, SentenceEncoder},
    facts::answer,
    plan::Scene,
};
