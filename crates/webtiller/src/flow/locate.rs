//! Finds an element by what it is.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use webtiller_browser::{Identity, Target};

use super::record::Template;
use crate::action::Variables;
use crate::secrets::{names_in, substitute};
use crate::text::{one_line, pattern};
use crate::{Element, Error, ErrorKind, Observation, Result, Session};

pub(super) const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const POLL: Duration = Duration::from_millis(100);
const MAX_PAGE_CHARS: usize = 200_000;
const MAX_NAMESAKES: usize = 30;

/// What changes by itself: an age, and a count in brackets. A time or a price may be what names a row.
static PASSING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b\d+\s?\p{L}+ ago\b|just now|\(\d{1,3}\)$"));
/// A cell that is an address or a serial number.
static IDENTIFIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\w@\w|^[^$€£¥%]*(\d{4}|#\d)[^$€£¥%]*$"));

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
    /// What variables have put into its texts.
    #[serde(skip)]
    values: Vec<String>,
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

/// Lower case, with single spaces for punctuation. Symbols stay if that is all there is.
pub(super) fn folded(text: &str) -> String {
    let words: Vec<_> = text
        .split(|each: char| !each.is_alphanumeric() && !"#+".contains(each))
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() { text.trim().to_owned() } else { words.join(" ").to_lowercase() }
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

    pub(super) fn of(identity: &Identity, template: &Template) -> Self {
        let is_field = kind_of(&identity.role) == "field";
        let names_its_row = !identity.name.is_empty()
            && identity.lines.first().is_some_and(|first| steady(first) == steady(&identity.name));
        let needs_row = identity.in_record && !is_field && !names_its_row;
        let name = if is_field { identity.name.clone() } else { template.text(&identity.name) };
        // A short value may be in a later cell by chance, as a count.
        let templated = |(index, cell): (usize, &String)| {
            if index == 0 { template.text(cell) } else { template.long_text(cell) }
        };
        let mut row: Vec<_> = cells_of(identity).iter().enumerate().map(templated).collect();
        let mut heading = template.long_text(&identity.heading);
        let is_variable = |text: &String| !is_field && text.contains("{{");
        // With another value of a variable, the rest of the row will be other too.
        if is_variable(&name) || row.iter().any(is_variable) {
            row.retain(|cell| is_variable(cell) && (identity.in_record || !is_variable(&heading)));
        } else if needs_row
            || identity.has_namesake
                && (identity.in_record || identity.lines.len() > 1 && !is_field)
        {
            // A stock count or a status may change, so such cells are kept only where they are needed.
            let first = row.first().cloned().filter(|first| first.contains(char::is_alphabetic));
            row.retain(|cell| {
                identity.shares_first_cell
                    || first.as_ref().is_none_or(|first| first == cell)
                    || IDENTIFIES.is_match(cell)
            });
        } else {
            row.clear();
        }
        let needs_heading = row.is_empty()
            && !is_variable(&name)
            && (identity.has_namesake || is_variable(&heading));
        if !needs_heading && !identity.in_column {
            heading.clear();
        }
        let is_keyed_by = |(_, cell): &&(String, String)| {
            row.first().is_some_and(|key| is_variable(key) && template.text(cell) == *key)
        };
        let column = identity.columns.iter().find(is_keyed_by);
        Self {
            column: column.map(|(header, _)| template.long_text(header)).unwrap_or_default(),
            values: Vec::new(),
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

    /// With its placeholders filled in.
    #[must_use]
    pub fn filled(&self, variables: &Variables) -> Self {
        let fill = |text: &String| substitute(text, |name| variables.get(name));
        let texts = self.row.iter().chain([&self.name, &self.heading]);
        let values = texts.flat_map(|text| names_in(text)).filter_map(|name| variables.get(name));
        Self {
            values: values.map(|value| verbatim(value)).collect(),
            name: fill(&self.name),
            row: self.row.iter().map(fill).collect(),
            column: fill(&self.column),
            heading: fill(&self.heading),
            ..self.clone()
        }
    }

    /// A page may repunctuate its own words, but "1.5" is not the record "1-5".
    fn reads_as(&self, own: &str, seen: &str) -> bool {
        let has = |value: &String| match (verbatim(own), verbatim(seen)) {
            (own, seen) if own == *value => seen == own,
            (own, seen) => !own.contains(value) || seen.contains(value),
        };
        steady(own) == steady(seen) && self.values.iter().all(has)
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
            && key
                .zip(under_its_header)
                .is_none_or(|(key, (_, cell))| folded(cell).contains(&steady(key)))
            && (self.heading.is_empty() || self.reads_as(&self.heading, &identity.heading))
    }

    /// Whether it is worth asking the page for the element's row.
    fn may_be_in_place(&self, element: &Element) -> bool {
        let context = steady(&element.context);
        let is_cut = element.context.ends_with('…');
        let cells = self.row.iter().take(if is_cut { 1 } else { usize::MAX });
        cells
            .flat_map(|cell| steady(cell).split(' ').map(str::to_owned).collect::<Vec<_>>())
            .all(|word| context.contains(&word))
    }

    /// Of those that fit, the one that is like the recorded one in a way that the others are not.
    fn tell_apart(&self, mut fitting: Vec<(Element, Identity)>) -> Option<Element> {
        let tests: [&dyn Fn(&Identity) -> bool; 6] = [
            &|other| other.name == self.name,
            &|other| other.role == self.role,
            &|other| other.field_name == self.field_name,
            &|other| other.landmark == self.landmark,
            &|other| other.hints == self.hints,
            // Of two rows that read the same, the place says nothing.
            &|other| other.xpath == self.xpath && self.row.is_empty(),
        ];
        for test in tests {
            if fitting.iter().any(|(_, identity)| test(identity)) {
                fitting.retain(|(_, identity)| test(identity));
            }
        }
        let is_one_link = self.row.is_empty()
            && fitting
                .windows(2)
                .all(|pair| pair[0].1.role == "link" && pair[0].1.hints == pair[1].1.hints);
        (fitting.len() == 1 || is_one_link)
            .then(|| fitting.into_iter().next())
            .flatten()
            .map(|(element, _)| element)
    }
}

impl Session {
    /// The one element that fits, anywhere on the page. It waits up to five seconds for that.
    pub async fn locate(&self, query: &ElementQuery) -> Result<Element> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.search(query).await? {
                (Some(element), _) => return Ok(element),
                _ if Instant::now() >= deadline => return Err(not_found(query)),
                _ => sleep(POLL).await,
            }
        }
    }

    /// Also gives the page that was searched.
    pub(super) async fn search(
        &self,
        query: &ElementQuery,
    ) -> Result<(Option<Element>, Observation)> {
        let mut page = self.observe().await?;
        let mut found = self.search_in(query, &page).await;
        // One in view may be a namesake of the right one, which is not.
        let is_sure = |element: &Element| element.xpath == query.xpath || !query.row.is_empty();
        if (page.more_above || page.more_below) && !found.as_ref().is_some_and(is_sure) {
            page = self.observe_unmasked(Some(MAX_PAGE_CHARS)).await?;
            self.0.boundary.secrets().observation(&mut page);
            found = self.search_in(query, &page).await;
        }
        Ok((found, page))
    }

    async fn search_in(&self, query: &ElementQuery, page: &Observation) -> Option<Element> {
        let named: Vec<_> =
            page.elements.iter().filter(|each| query.has_name_of(&each.role, &each.name)).collect();
        match named.as_slice() {
            // A control with no name is known by its icon or its `name`.
            [only]
                if query.row.is_empty() && query.heading.is_empty() && !query.name.is_empty() =>
            {
                Some((*only).clone())
            }
            _ => {
                let mut fitting = self.in_place(query, named).await;
                fitting.retain(|(_, each)| {
                    !query.name.is_empty()
                        || !query.row.is_empty()
                        || (&each.hints, &each.field_name) == (&query.hints, &query.field_name)
                });
                query.tell_apart(fitting)
            }
        }
    }

    /// Those of the elements that are in the query's row and under its heading.
    pub(super) async fn in_place(
        &self,
        query: &ElementQuery,
        mut elements: Vec<&Element>,
    ) -> Vec<(Element, Identity)> {
        elements.retain(|element| query.may_be_in_place(element));
        // A short key such as "1" is a part of many rows, so the likeliest are asked first.
        let key = format!(" {} ", query.row.first().map(|cell| steady(cell)).unwrap_or_default());
        elements.sort_by_cached_key(|element| match query.row.as_slice() {
            [] => (usize::from(element.xpath != query.xpath), 0),
            _ => {
                let place = format!(" {} ", steady(&element.context)).find(&key);
                (place.unwrap_or(usize::MAX), element.context.len())
            }
        });
        let mut fitting = Vec::new();
        for element in elements.into_iter().take(MAX_NAMESAKES) {
            let identity = self.identify(&Target::Id(element.id.clone())).await;
            fitting.extend(
                identity
                    .ok()
                    .filter(|identity| query.is_in_place(identity))
                    .map(|identity| (element.clone(), identity)),
            );
        }
        fitting
    }
}

pub(super) fn not_found(query: &ElementQuery) -> Error {
    Error::new(
        ErrorKind::ElementNotFound,
        format!(
            "{query} is not on the page, or several fit; check the page, or record the step anew"
        ),
    )
}
