//! Writes the query that will find an element again, with another record or after a redesign.

use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::ElementDescriptor;
use webtiller_core::placeholder::{is_placeholder, names_in};
use webtiller_core::text::pattern;
use webtiller_grounding::matching::{
    DATA_WORD, VOLATILE_TEXT, cells_of, kind_of, without_volatile,
};

use super::binder::VariableBinder;
use crate::ElementQuery;

/// A longer text is a whole record or a form, and no cell.
const MAX_CELL_CHARS: usize = 120;

/// A cell that is an address or a serial number.
static IDENTIFIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\w@\w|^[^$€£¥%]*(\d{4}|#\d)[^$€£¥%]*$"));

/// `follows_variables` is for a step whose page may show another record in a replay.
pub(super) fn query_for(
    descriptor: &ElementDescriptor,
    binder: &VariableBinder,
    follows_variables: bool,
) -> ElementQuery {
    let is_field = kind_of(&descriptor.role) == "field";
    let open = |text: &str| with_open_rest(&binder.text(text), binder);
    let name = if is_field { descriptor.name.clone() } else { open(&descriptor.name) };
    let mut heading = binder.long_text(&descriptor.heading);
    let is_variable = |text: &String| !is_field && text.contains("{{");
    let mut row = keys_of(descriptor, binder);
    // A field that is alone of its name needs no row, and a card's heading names its record.
    row.retain(|_| {
        (!is_field || descriptor.has_namesake && descriptor.in_record)
            && (descriptor.in_record || !is_variable(&heading))
    });
    if row.is_empty() && !is_variable(&name) && !is_variable(&heading) {
        let first = descriptor.lines.first().filter(|_| !descriptor.name.is_empty());
        let names_its_row =
            first.is_some_and(|it| without_volatile(it) == without_volatile(&descriptor.name));
        // The only row of a list may have another record in it next time.
        let is_lone_record = descriptor.in_record
            && !descriptor.in_form
            && !is_field
            && !names_its_row
            && !follows_variables;
        let is_repeated = descriptor.has_namesake
            && (descriptor.in_record
                || descriptor.in_row && descriptor.lines.len() > 1 && !is_field);
        if is_repeated || is_lone_record {
            row = telling_cells(descriptor, binder);
        }
    }
    let needs_heading = row.is_empty()
        && !is_variable(&name)
        && (descriptor.has_namesake || is_variable(&heading) && !descriptor.in_form);
    if !needs_heading && !descriptor.in_column {
        heading.clear();
    }
    heading = with_open_rest(&heading, binder);
    let key = row.first().filter(|key| key.contains("{{"));
    let column = key.and_then(|key| descriptor.columns.iter().find(|(_, cell)| open(cell) == *key));
    let is_constant = |name: &&String| binder.text(name) == **name && !name.contains("{{");
    // A record's link is never healed, and its neighbours are other people's records.
    let beside = descriptor.beside.iter().filter(|_| !is_variable(&name));
    let beside: Vec<_> = beside.filter(is_constant).cloned().collect();
    let hints = Some(binder.text(&descriptor.hints)).filter(|hints| !hints.contains("{{"));
    let mut query = ElementQuery::new(&descriptor.role, name);
    query.column = column.map(|(header, _)| binder.long_text(header)).unwrap_or_default();
    (query.row, query.heading) = (row, heading);
    (query.hints, query.beside) = (hints.unwrap_or_default(), beside.join(" | "));
    query.landmark.clone_from(&descriptor.landmark);
    query.field_name.clone_from(&descriptor.field_name);
    query.xpath.clone_from(&descriptor.xpath);
    query.frame.clone_from(&descriptor.frame);
    query
}

/// The cells that variables pick the element's record by.
fn keys_of(descriptor: &ElementDescriptor, binder: &VariableBinder) -> Vec<String> {
    if !descriptor.in_row && descriptor.lines.iter().all(|line| binder.text(line) == *line)
        || descriptor.in_form && !descriptor.has_namesake
    {
        return Vec::new();
    }
    // A short value may be in a later cell by chance, as a count.
    let templated = |(index, cell): (usize, &String)| {
        if index == 0 { binder.text(cell) } else { binder.long_text(cell) }
    };
    let cells: Vec<_> = cells_of(descriptor).iter().enumerate().map(templated).collect();
    let is_key = |cell: &&String| {
        let is_short = cell.chars().count() <= MAX_CELL_CHARS;
        cell.contains("{{")
            && is_short
            && (descriptor.in_row || descriptor.has_namesake || is_placeholder(cell))
    };
    let mut keys: Vec<_> = cells.iter().filter(is_key).cloned().collect();
    // Beside a cell that is the value, one that only mentions it adds nothing.
    if keys.iter().any(|key| is_placeholder(key)) {
        keys.retain(|key| is_placeholder(key));
    }
    keys.dedup();
    keys.iter().map(|key| with_open_rest(key, binder)).collect()
}

/// The fewest cells that tell a record from the others. A stock count or a status may change.
fn telling_cells(descriptor: &ElementDescriptor, binder: &VariableBinder) -> Vec<String> {
    let mut cells = cells_of(descriptor);
    cells.retain(|cell| {
        (descriptor.has_namesake || cell.chars().count() <= MAX_CELL_CHARS)
            && binder.long_text(cell) == *cell
    });
    let Some(first) = cells.first().cloned() else { return cells };
    let twins = descriptor.twins.clone().or((!descriptor.in_record).then(Vec::new));
    let Some(mut twins) = twins else { return cells };
    // A bare number may be only the row's place in the list.
    let mut is_named = first.contains(char::is_alphabetic);
    cells.retain(|cell| {
        let before = twins.len();
        twins.retain(|twin| {
            twin.iter().any(|other| without_volatile(other) == without_volatile(cell))
        });
        let names_it = !is_named && cell.contains(char::is_alphabetic);
        is_named |= names_it;
        *cell == first
            || twins.len() < before
            || names_it
            || IDENTIFIES.is_match(cell) && !VOLATILE_TEXT.is_match(cell) && descriptor.in_record
    });
    cells
}

/// Puts `*` for what stands beside a variable, and will be other with another value.
///
/// Plain words next to a name are kept, because "Bob Stone *" would also be Bob Stone Jr.
fn with_open_rest(text: &str, binder: &VariableBinder) -> String {
    let span = text.find("{{").zip(text.rfind("}}").map(|end| end + 2));
    let Some((start, end)) = span.filter(|(start, end)| start < end) else {
        return text.to_owned();
    };
    let is_self_contained = names_in(text).all(|name| {
        binder.value_of(name).is_some_and(|value| !value.contains(' ') && value.contains('@'))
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
