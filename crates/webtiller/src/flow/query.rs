//! What an element is, in terms that serve for every record and outlast a redesign.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use webtiller_browser::Identity;

use super::template::Template;
use crate::Element;
use crate::action::Variables;
use crate::secrets::{names_in, substitute};
use crate::text::{folded, one_line, pattern};

/// A longer text is a whole record or a form, and no cell.
const MAX_CELL_CHARS: usize = 120;

/// What changes by itself: an age, and a count in brackets. A time or a price may be what names a row.
static PASSING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b\d+\s?\p{L}+ ago\b|just now|\(\d{1,3}\)$"));
/// A cell that is an address or a serial number.
static IDENTIFIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\w@\w|^[^$€£¥%]*(\d{4}|#\d)[^$€£¥%]*$"));

/// A word that is data, and so will be another in another record.
static DATA_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\s{}]*[\d@][^\s{}]*"));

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
    pub(super) column: String,
    /// The variables in its texts, once they have values.
    #[serde(skip)]
    values: Variables,
    /// The rest only tells equals apart, and helps to heal.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) landmark: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) hints: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) field_name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) xpath: String,
    /// The names of other controls, none of which it can have become.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) beside: String,
}

impl fmt::Display for ElementQuery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the {} {:?}", self.role, self.name)?;
        self.row.first().map_or(Ok(()), |cell| write!(out, " in the row of {cell:?}"))?;
        if self.heading.is_empty() { Ok(()) } else { write!(out, " under {:?}", self.heading) }
    }
}

fn verbatim(text: &str) -> String {
    one_line(text).to_lowercase()
}

fn steady(text: &str) -> String {
    folded(&PASSING.replace_all(text, " "))
}

/// Roles that a redesign swaps for each other.
pub(super) fn kind_of(role: &str) -> &str {
    match role {
        "textbox" | "searchbox" | "combobox" | "listbox" | "spinbutton" => "field",
        "checkbox" | "switch" | "menuitemcheckbox" => "toggle",
        "radio" | "slider" | "option" => role,
        _ => "control",
    }
}

/// A row's cells without the element's own, which often holds other actions too.
fn cells_of(identity: &Identity) -> Vec<String> {
    let is_action =
        |line: &str| line == identity.name || identity.beside.iter().any(|name| name == line);
    let without_name = |line: &String| {
        if identity.name.is_empty() { line.clone() } else { line.replace(&identity.name, "") }
    };
    let mut lines = identity.lines.iter();
    // The first cell is often a link, and is what names the row.
    let first = lines.next().map(without_name);
    let rest = lines.filter(|line| !is_action(line)).map(without_name);
    first
        .into_iter()
        .chain(rest)
        .map(|line| line.trim().to_owned())
        .filter(|line| steady(line).contains(char::is_alphanumeric))
        .collect()
}

impl ElementQuery {
    pub fn new(role: impl Into<String>, name: impl Into<String>) -> Self {
        Self { role: role.into(), name: name.into(), ..Self::default() }
    }

    /// `follows_variables` is for a step whose page may show another record in a replay.
    pub(super) fn of(identity: &Identity, template: &Template, follows_variables: bool) -> Self {
        let is_field = kind_of(&identity.role) == "field";
        let name = if is_field {
            identity.name.clone()
        } else {
            with_open_rest(&template.text(&identity.name), template)
        };
        let mut heading = template.long_text(&identity.heading);
        let is_variable = |text: &String| !is_field && text.contains("{{");
        let mut row = keys_of(identity, template);
        // A field that is alone of its name needs no row, and a card's heading names its record.
        row.retain(|_| {
            (!is_field || identity.has_namesake && identity.in_record)
                && (identity.in_record || !is_variable(&heading))
        });
        if row.is_empty() && !is_variable(&name) && !is_variable(&heading) {
            let names_its_row = !identity.name.is_empty()
                && identity
                    .lines
                    .first()
                    .is_some_and(|first| steady(first) == steady(&identity.name));
            // The only row of a list may have another record in it next time.
            let is_lone_record = identity.in_record
                && !identity.in_form
                && !is_field
                && !names_its_row
                && !follows_variables;
            let is_repeated = identity.has_namesake
                && (identity.in_record || identity.in_row && identity.lines.len() > 1 && !is_field);
            if is_repeated || is_lone_record {
                row = telling_cells(identity, template);
            }
        }
        let needs_heading = row.is_empty()
            && !is_variable(&name)
            && (identity.has_namesake || is_variable(&heading) && !identity.in_form);
        if !needs_heading && !identity.in_column {
            heading.clear();
        }
        heading = with_open_rest(&heading, template);
        let is_keyed_by = |(_, cell): &&(String, String)| {
            row.first().is_some_and(|key| {
                key.contains("{{") && with_open_rest(&template.text(cell), template) == *key
            })
        };
        let column = identity.columns.iter().find(is_keyed_by);
        Self {
            column: column.map(|(header, _)| template.long_text(header)).unwrap_or_default(),
            values: Variables::new(),
            role: identity.role.clone(),
            name,
            row,
            heading,
            landmark: identity.landmark.clone(),
            hints: Some(template.text(&identity.hints))
                .filter(|hints| !hints.contains("{{"))
                .unwrap_or_default(),
            field_name: identity.field_name.clone(),
            xpath: identity.xpath.clone(),
            beside: identity
                .beside
                .iter()
                .filter(|name| template.text(name) == **name && !name.contains("{{"))
                .cloned()
                .collect::<Vec<_>>()
                .join(" | "),
        }
    }

    /// The names of the variables that pick it.
    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.row.iter().chain([&self.name, &self.heading]).flat_map(|text| names_in(text))
    }

    /// Whether it is one record's element, which a namesake anywhere on the page makes doubtful.
    pub(super) fn picks_a_record(&self) -> bool {
        !self.row.is_empty() || !self.values.is_empty()
    }

    /// With its placeholders filled in.
    #[must_use]
    pub fn filled(&self, variables: &Variables) -> Self {
        let fill = |text: &String| substitute(text, |name| variables.get(name));
        let used = self.variables().filter_map(|name| variables.get_key_value(name));
        Self {
            values: used.map(|(name, value)| (name.clone(), verbatim(value))).collect(),
            name: fill(&self.name),
            row: self.row.iter().map(fill).collect(),
            column: fill(&self.column),
            heading: fill(&self.heading),
            ..self.clone()
        }
    }

    /// A page may repunctuate its own words, but "1.5" is not the record "1-5".
    fn reads_as(&self, own: &str, seen: &str) -> bool {
        let (mine, theirs) = (verbatim(own), verbatim(seen));
        let mut values = self.values.values().filter(|value| mine.contains(*value));
        if values.clone().any(|value| *value == mine) {
            return theirs == mine;
        }
        if values.clone().next().is_some()
            && mine.contains('*')
            && values.clone().all(|value| !value.contains('*'))
        {
            return fits_open_rest(&mine, &theirs);
        }
        steady(own) == steady(seen) && values.all(|value| theirs.contains(value))
    }

    pub(super) fn has_name_of(&self, role: &str, name: &str) -> bool {
        kind_of(role) == kind_of(&self.role)
            && (name == self.name || !steady(name).is_empty() && self.reads_as(&self.name, name))
    }

    /// A row may gain a cell, but one with another text in a cell is another record.
    pub(super) fn is_in_place(&self, identity: &Identity) -> bool {
        let cells = [cells_of(identity), identity.lines.clone()].concat();
        let under_its_header =
            identity.columns.iter().find(|(header, _)| steady(header) == steady(&self.column));
        let key = self.row.first().filter(|_| !self.column.is_empty());
        self.row.iter().all(|own| cells.iter().any(|cell| self.reads_as(own, cell)))
            && key.zip(under_its_header).is_none_or(|(key, (_, cell))| {
                key.split('*').all(|piece| {
                    folded(cell)
                        .contains(steady(piece).trim_matches(|each: char| !each.is_alphanumeric()))
                })
            })
            && (self.heading.is_empty() || self.reads_as(&self.heading, &identity.heading))
    }

    /// Whether it is worth asking the page for the element's row.
    pub(super) fn may_be_in_place(&self, element: &Element) -> bool {
        let context = steady(&element.context);
        let is_cut = element.context.ends_with('…');
        let cells = self.row.iter().take(if is_cut { 1 } else { usize::MAX });
        cells
            .flat_map(|cell| steady(cell).split(' ').map(str::to_owned).collect::<Vec<_>>())
            .filter(|word| word.contains(char::is_alphanumeric))
            // A number is a part of many others, so it must stand alone.
            .all(|word| match word.bytes().all(|each| each.is_ascii_digit()) {
                true => {
                    context.split(|each: char| !each.is_ascii_digit()).any(|number| number == word)
                }
                false => context.contains(&word),
            })
    }

    /// Of those that fit, the one that is like the recorded one in a way that the others are not.
    pub(super) fn tell_apart(&self, mut fitting: Vec<(Element, Identity)>) -> Option<Element> {
        // Two records that read the same are told apart by nothing that a recording knows.
        if self.picks_a_record() && fitting.len() > 1 {
            let exact = fitting.iter().any(|(_, other)| other.name == self.name);
            fitting.retain(|(_, other)| !exact || other.name == self.name);
            let is_one_record = |pair: &[(Element, Identity)]| {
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
        let tests: [&dyn Fn(&Identity) -> bool; 6] = [
            &|other| other.name == self.name,
            &|other| other.role == self.role,
            &|other| other.field_name == self.field_name,
            &|other| other.landmark == self.landmark,
            &|other| other.hints == self.hints,
            &|other| other.xpath == self.xpath && !self.picks_a_record(),
        ];
        for test in tests {
            if fitting.iter().any(|(_, identity)| test(identity)) {
                fitting.retain(|(_, identity)| test(identity));
            }
        }
        let is_one = fitting.windows(2).all(|pair| is_one_control(&pair[0].1, &pair[1].1));
        fitting.into_iter().next().filter(|_| is_one).map(|(element, _)| element)
    }
}

/// As the same link is, at the top and the bottom of a page.
fn is_one_control(one: &Identity, other: &Identity) -> bool {
    !one.destination.is_empty() && one.destination == other.destination
}

/// The cells that variables pick the element's record by.
fn keys_of(identity: &Identity, template: &Template) -> Vec<String> {
    if !identity.in_row && identity.lines.iter().all(|line| template.text(line) == *line)
        || identity.in_form && !identity.has_namesake
    {
        return Vec::new();
    }
    // A short value may be in a later cell by chance, as a count.
    let templated = |(index, cell): (usize, &String)| {
        if index == 0 { template.text(cell) } else { template.long_text(cell) }
    };
    let cells: Vec<_> = cells_of(identity).iter().enumerate().map(templated).collect();
    let is_whole = |cell: &String| names_in(cell).any(|name| *cell == format!("{{{{{name}}}}}"));
    let is_key = |cell: &&String| {
        let is_short = cell.chars().count() <= MAX_CELL_CHARS;
        cell.contains("{{")
            && is_short
            && (identity.in_row || identity.has_namesake || is_whole(cell))
    };
    let mut keys: Vec<_> = cells.iter().filter(is_key).cloned().collect();
    // Beside a cell that is the value, one that only mentions it adds nothing.
    if keys.iter().any(is_whole) {
        keys.retain(is_whole);
    }
    keys.dedup();
    keys.iter().map(|key| with_open_rest(key, template)).collect()
}

/// The fewest cells that tell a record from the others. A stock count or a status may change.
fn telling_cells(identity: &Identity, template: &Template) -> Vec<String> {
    let mut cells = cells_of(identity);
    cells.retain(|cell| {
        (identity.has_namesake || cell.chars().count() <= MAX_CELL_CHARS)
            && template.long_text(cell) == *cell
    });
    let Some(first) = cells.first().cloned() else { return cells };
    let Some(mut twins) = identity.twins.clone().or((!identity.in_record).then(Vec::new)) else {
        return cells;
    };
    // A bare number may be only the row's place in the list.
    let mut is_named = first.contains(char::is_alphabetic);
    cells.retain(|cell| {
        let before = twins.len();
        twins.retain(|twin| twin.iter().any(|other| steady(other) == steady(cell)));
        let names_it = !is_named && cell.contains(char::is_alphabetic);
        is_named |= names_it;
        *cell == first
            || twins.len() < before
            || names_it
            || IDENTIFIES.is_match(cell) && !PASSING.is_match(cell) && identity.in_record
    });
    cells
}

/// Puts `*` for what stands beside a variable, and will be other with another value.
///
/// Plain words next to a name are kept, because "Bob Stone *" would also be Bob Stone Jr.
fn with_open_rest(text: &str, template: &Template) -> String {
    let (Some(start), Some(end)) = (text.find("{{"), text.rfind("}}").map(|end| end + 2)) else {
        return text.to_owned();
    };
    if start >= end {
        return text.to_owned();
    }
    let is_self_contained = names_in(text).all(|name| {
        template.value_of(name).is_some_and(|value| !value.contains(' ') && value.contains('@'))
    });
    let near = |words: &str| DATA_WORD.replace_all(words, "*").into_owned();
    let (before, after) = (&text[..start], &text[end..]);
    let is_divider = |each: char| "([<|·•–—:,".contains(each);
    let before = match before.rfind(is_divider) {
        Some(at) if before[..at].contains(char::is_alphanumeric) => {
            format!("*{}", near(&before[at..]))
        }
        _ if is_self_contained && before.ends_with(' ') => "* ".to_owned(),
        _ => near(before),
    };
    let after = match after.char_indices().find(|(_, each)| is_divider(*each)) {
        Some((at, mark)) if after[at..].contains(char::is_alphanumeric) => {
            format!("{}{mark}*", near(&after[..at]))
        }
        _ if is_self_contained && after.starts_with(' ') => " *".to_owned(),
        _ => near(after),
    };
    before + &text[start..end] + &after
}

/// Next to a plain space, a `*` stands for data only, unless the value there is an address.
fn fits_open_rest(pattern: &str, text: &str) -> bool {
    let has_address = pattern.contains('@');
    let pieces: Vec<_> = pattern.split('*').collect();
    crate::verdict::wording::gaps(text, pattern).is_some_and(|gaps| {
        gaps.iter().zip(pieces.windows(2)).all(|((_, gap), around)| {
            let is_spaced = around[0].ends_with(' ') || around[1].starts_with(' ');
            let is_divided = around[0]
                .ends_with(|each: char| !each.is_alphanumeric() && each != ' ')
                || around[1].starts_with(|each: char| !each.is_alphanumeric() && each != ' ');
            is_divided
                || is_spaced && (has_address || !gap.contains(' ') && DATA_WORD.is_match(gap))
        })
    })
}
