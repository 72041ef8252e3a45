//! What an element is, in terms that serve for every record and outlast a redesign.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use webtiller_core::placeholder::{Variables, names_in, substitute};
use webtiller_core::text::{normalize, one_line, pattern, spaced};
use webtiller_core::{Element, ElementDescriptor};

/// What changes by itself: an age, and a count in brackets. A time or a price may be what names a row.
pub static VOLATILE_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b\d+\s?\p{L}+ ago\b|just now|\(\d{1,3}\)$"));
/// A word that is data, and so will be another in another record.
pub static DATA_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\s{}]*[\d@][^\s{}]*"));

/// What an element is. Texts may hold `{{variables}}`, and all but `role` and `name` may be left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ElementQuery {
    pub role: String,
    pub name: String,
    /// Cells that its row or card must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub row: Vec<String>,
    /// The heading that it must be under.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub heading: String,
    /// The header over the first of `row`'s cells, which holds while the table has such a column.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[doc(hidden)]
    pub column: String,
    /// The variables in its texts, once they have values.
    #[serde(skip)]
    values: Variables,
    /// The rest only tells equals apart, and helps to heal.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[doc(hidden)]
    pub landmark: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[doc(hidden)]
    pub hints: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[doc(hidden)]
    pub field_name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[doc(hidden)]
    pub xpath: String,
    /// The names of other controls, none of which it can have become.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[doc(hidden)]
    pub beside: String,
    /// Where its frame was, for other tools. webtiller searches them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub frame: Vec<usize>,
}

webtiller_core::redact_fields!(ElementQuery {
    name, row, heading, column, landmark, hints, field_name, beside
} except { role, values, xpath, frame });

impl fmt::Display for ElementQuery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the {} {:?}", self.role, self.name)?;
        self.row.first().map_or(Ok(()), |cell| write!(out, " in the row of {cell:?}"))?;
        if self.heading.is_empty() { Ok(()) } else { write!(out, " under {:?}", self.heading) }
    }
}

fn lowercase_line(text: &str) -> String {
    one_line(text).to_lowercase()
}

pub fn without_volatile(text: &str) -> String {
    normalize(&VOLATILE_TEXT.replace_all(text, " "))
}

/// Roles that a redesign swaps for each other.
pub fn kind_of(role: &str) -> &str {
    match role {
        "textbox" | "searchbox" | "combobox" | "listbox" | "spinbutton" => "field",
        "checkbox" | "switch" | "menuitemcheckbox" => "toggle",
        "radio" | "slider" | "option" => role,
        _ => "control",
    }
}

/// A row's cells without the element's own, which often holds other actions too.
pub fn cells_of(descriptor: &ElementDescriptor) -> Vec<String> {
    let is_action =
        |line: &str| line == descriptor.name || descriptor.beside.iter().any(|name| name == line);
    let without_name = |line: &String| {
        if descriptor.name.is_empty() { line.clone() } else { line.replace(&descriptor.name, "") }
    };
    let mut lines = descriptor.lines.iter();
    // The first cell is often a link, and is what names the row.
    let first = lines.next().map(without_name);
    let rest = lines.filter(|line| !is_action(line)).map(without_name);
    let cells = first.into_iter().chain(rest).map(|line| line.trim().to_owned());
    cells.filter(|cell| without_volatile(cell).contains(char::is_alphanumeric)).collect()
}

impl ElementQuery {
    pub fn new(role: impl Into<String>, name: impl Into<String>) -> Self {
        Self { role: role.into(), name: name.into(), ..Self::default() }
    }

    /// The names of the variables that pick it.
    #[doc(hidden)]
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.row.iter().chain([&self.name, &self.heading]).flat_map(|text| names_in(text))
    }

    /// Whether it is one record's element, which a namesake anywhere on the page makes doubtful.
    #[doc(hidden)]
    pub fn picks_a_record(&self) -> bool {
        !self.row.is_empty() || !self.values.is_empty()
    }

    /// With its placeholders filled in.
    #[must_use]
    pub fn filled(&self, variables: &Variables) -> Self {
        let fill = |text: &String| substitute(text, |name| variables.get(name));
        let used = self.variables().filter_map(|name| variables.get_key_value(name));
        Self {
            values: used.map(|(name, value)| (name.clone(), lowercase_line(value))).collect(),
            name: fill(&self.name),
            row: self.row.iter().map(fill).collect(),
            column: fill(&self.column),
            heading: fill(&self.heading),
            ..self.clone()
        }
    }

    /// A page may repunctuate its own words, but "1.5" is not the record "1-5".
    fn reads_as(&self, own: &str, seen: &str) -> bool {
        let (mine, theirs) = (lowercase_line(own), lowercase_line(seen));
        let values: Vec<_> = self.values.values().filter(|value| mine.contains(*value)).collect();
        if values.contains(&&mine) {
            return theirs == mine;
        }
        if !values.is_empty() && mine.contains('*') && values.iter().all(|it| !it.contains('*')) {
            return fits_open_rest(&mine, &theirs);
        }
        without_volatile(own) == without_volatile(seen)
            && values.iter().all(|value| theirs.contains(*value))
    }

    #[doc(hidden)]
    pub fn has_name_of(&self, role: &str, name: &str) -> bool {
        kind_of(role) == kind_of(&self.role)
            && (name == self.name
                || !without_volatile(name).is_empty() && self.reads_as(&self.name, name))
    }

    /// A row may gain a cell, but one with another text in a cell is another record.
    #[doc(hidden)]
    pub fn is_in_place(&self, descriptor: &ElementDescriptor) -> bool {
        let cells = [cells_of(descriptor), descriptor.lines.clone()].concat();
        let mut columns = descriptor.columns.iter();
        let under_its_header =
            columns.find(|(header, _)| without_volatile(header) == without_volatile(&self.column));
        let key = self.row.first().filter(|_| !self.column.is_empty());
        let bare = |piece: &str| {
            without_volatile(piece).trim_matches(|it: char| !it.is_alphanumeric()).to_owned()
        };
        self.row.iter().all(|own| cells.iter().any(|cell| self.reads_as(own, cell)))
            && key.zip(under_its_header).is_none_or(|(key, (_, cell))| {
                key.split('*').all(|piece| normalize(cell).contains(&bare(piece)))
            })
            && (self.heading.is_empty() || self.reads_as(&self.heading, &descriptor.heading))
    }

    /// Whether it is worth asking the page for the element's row.
    #[doc(hidden)]
    pub fn may_be_in_place(&self, element: &Element) -> bool {
        let context = without_volatile(&element.context);
        let is_cut = element.context.ends_with('…');
        let cells = self.row.iter().take(if is_cut { 1 } else { usize::MAX });
        let text = spaced(cells.map(|cell| without_volatile(cell)));
        let mut words = text.split(' ').filter(|word| word.contains(char::is_alphanumeric));
        // A number is a part of many others, so it must stand alone.
        words.all(|word| match word.bytes().all(|each| each.is_ascii_digit()) {
            true => context.split(|each: char| !each.is_ascii_digit()).any(|number| number == word),
            false => context.contains(word),
        })
    }

    /// Of those that fit, the one that is like the recorded one in a way that the others are not.
    #[doc(hidden)]
    pub fn tell_apart(&self, mut fitting: Vec<(Element, ElementDescriptor)>) -> Option<Element> {
        // Two records that read the same are told apart by nothing that a recording knows.
        if self.picks_a_record() && fitting.len() > 1 {
            let exact = fitting.iter().any(|(_, other)| other.name == self.name);
            fitting.retain(|(_, other)| !exact || other.name == self.name);
            let is_one_record = |pair: &[(Element, ElementDescriptor)]| {
                let (one, other) = (&pair[0].1, &pair[1].1);
                is_one_control(one, other)
                    || one.role != other.role
                    || one.field_name != other.field_name
                    || one.landmark != other.landmark
                    || self.name.is_empty() && one.hints != other.hints
            };
            if !fitting.windows(2).all(is_one_record) {
                return None;
            }
        }
        let tests: [&dyn Fn(&ElementDescriptor) -> bool; 6] = [
            &|other| other.name == self.name,
            &|other| other.role == self.role,
            &|other| other.field_name == self.field_name,
            &|other| other.landmark == self.landmark,
            &|other| other.hints == self.hints,
            &|other| other.xpath == self.xpath && !self.picks_a_record(),
        ];
        for test in tests {
            if fitting.iter().any(|(_, descriptor)| test(descriptor)) {
                fitting.retain(|(_, descriptor)| test(descriptor));
            }
        }
        let is_one = fitting.windows(2).all(|pair| is_one_control(&pair[0].1, &pair[1].1));
        fitting.into_iter().next().filter(|_| is_one).map(|(element, _)| element)
    }
}

/// As the same link is, at the top and the bottom of a page.
fn is_one_control(one: &ElementDescriptor, other: &ElementDescriptor) -> bool {
    !one.destination.is_empty() && one.destination == other.destination
}

/// Next to a plain space, a `*` stands for data only, unless the value there is an address.
fn fits_open_rest(pattern: &str, text: &str) -> bool {
    let has_address = pattern.contains('@');
    let divides = |each: char| !each.is_alphanumeric() && each != ' ';
    let pieces: Vec<_> = pattern.split('*').collect();
    super::gaps(text, pattern).is_some_and(|gaps| {
        gaps.iter().zip(pieces.windows(2)).all(|((_, gap), around)| {
            let is_spaced = around[0].ends_with(' ') || around[1].starts_with(' ');
            let is_divided = around[0].ends_with(divides) || around[1].starts_with(divides);
            is_divided
                || is_spaced && (has_address || !gap.contains(' ') && DATA_WORD.is_match(gap))
        })
    })
}
