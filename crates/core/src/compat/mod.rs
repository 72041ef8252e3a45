//! Other tools' names, which their programs and models rely on. These are frozen.
//!
//! Their Python classes are in the package's `compat` folder.

pub mod browser_use;
pub mod notte;
