//! A tester's assertion, such as `the "Status" column of the row for "Ada" should be "Paid"`.
//!
//! `parse` reads it by rules into a `Thing` and a `Test`, and every word must find its place.
//! `judge` holds that against the page's outline. Nothing is guessed, so a verdict never varies.

mod judge;
mod nouns;
mod parse;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    thing: Thing,
    test: Test,
    is_denied: bool,
    /// The name of the table that it is about, if it names one.
    table: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Thing {
    Page,
    Title,
    Address,
    /// A page by its title or its heading.
    NamedPage,
    Heading,
    /// Its kind, and its heading if it is named.
    Region(&'static str, String),
    Table(String),
    Row(Rows),
    Cell {
        column: String,
        rows: Rows,
    },
    Columns,
    Control {
        name: String,
        kind: Kind,
        within: Option<Box<Thing>>,
    },
    /// A field of that name, or else the text after such a label.
    Labelled(String),
    /// The text that belongs to a field, or else follows such a label.
    Beside(String),
    Options {
        of: Box<Thing>,
        chosen: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
enum Rows {
    /// Those that have all these texts.
    With(Vec<String>),
    /// From 1, or from -1 for the last.
    Nth(isize),
    Any,
    Every,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Field,
    Box,
    Button,
    Link,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Exists,
    Is(String),
    Has(Vec<String>),
    StartsWith(String),
    EndsWith(String),
    Empty,
    /// One of a control's states, or `invalid`.
    State(&'static str),
    /// How the number found may compare with this one.
    Count(Vec<Ordering>, usize),
    Before(String, String),
    /// A data table: a header with rows, labels with values, or a list.
    Table {
        cells: Vec<Vec<String>>,
        in_order: bool,
        is_all: bool,
    },
}

impl Claim {
    /// Whether a page that has failed to load would bear it out.
    pub fn is_of_an_absence(&self) -> bool {
        match &self.test {
            Test::Count(orders, count) => *count == 0 || orders.contains(&Ordering::Less),
            Test::Empty => matches!(self.thing, Thing::Table(_)) != self.is_denied,
            Test::State(_) => false,
            _ => self.is_denied,
        }
    }

    pub fn quotes_a_dialog(&self) -> bool {
        matches!(self.thing, Thing::Region("dialog", _)) && !self.is_denied
    }

    /// The field and the value, if it says only that the one has the other.
    pub fn as_a_fields_value(&self) -> Option<(String, String)> {
        match (&self.thing, &self.test, self.is_denied) {
            (Thing::Control { name, kind: Kind::Field, within: None }, Test::Is(value), false) => {
                Some((name.clone(), value.clone()))
            }
            _ => None,
        }
    }
}
