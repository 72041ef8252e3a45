//! What each feature adds to a score of the first pass.

/// An exact label that leads by this much needs no judge.
pub const CLEAR_LEAD: f64 = 2.0;

pub const PHRASE_IN_NAME: f64 = 4.4;
pub const NAME_IN_CLAUSE: f64 = 2.2;
pub const BOTH: f64 = 2.0;
pub const EXACT: f64 = 1.0;
pub const PHRASE_IN_HINTS: f64 = 2.7;
pub const PHRASE_IN_CONTEXT: f64 = 1.8;
pub const NO_WORD_MATCHES: f64 = -0.6;
pub const QUALIFIER_UNMET: f64 = -9.0;
pub const FIELD_WITHOUT_VALUE: f64 = -3.6;
pub const FIELD_WITH_VALUE: f64 = 0.7;
pub const CLICK_FOR_TYPING: f64 = -1.6;
pub const TOGGLE_FOR_CHECKING: f64 = 4.0;
pub const CHOICE_FOR_SELECTING: f64 = 2.6;
pub const NOUN_CONTRADICTED: f64 = -3.1;
pub const OPTION_FOUND: f64 = 3.1;
pub const BEST_ROW: f64 = 2.5;
pub const ANCHOR: f64 = 6.1;
pub const ORDINAL_MET: f64 = 3.5;
pub const ORDINAL_MISSED: f64 = -2.6;
pub const LATER_NAMESAKE: f64 = -0.7;
pub const ORDINAL_READ: f64 = 3.0;
pub const LESSER_OPTION: f64 = -2.0;
