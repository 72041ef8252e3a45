//! Holds a claim against the page. A thing that is not there proves no denial about its content.

use webtiller_core::outline::{Control, Outline, Table};
use webtiller_core::text::{clipped, counted, normalize, one_line};

use super::{Claim, Kind, Rows, Test, Thing};
use crate::reading::{folded, says};
use crate::words::Words;

/// Whether it holds, with what the page has instead. An error says why that cannot be told.
type Finding = Result<(bool, String), String>;

/// One of the things that a claim's words fit.
#[derive(Default)]
struct Found<'a> {
    /// Its cells, its lines, or its one value.
    parts: Vec<&'a str>,
    control: Option<&'a Control>,
}

impl<'a> Found<'a> {
    fn of(parts: impl IntoIterator<Item = &'a String>) -> Self {
        Self { parts: parts.into_iter().map(String::as_str).collect(), control: None }
    }

    fn text(&self) -> String {
        self.parts.join(" ")
    }
}

fn each<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<Found<'a>> {
    texts.into_iter().map(|text| Found::of([text])).collect()
}

/// A label may end in a remark, such as "(optional)".
fn is_named(name: &str, wanted: &str) -> bool {
    let bare = name.strip_suffix(')').and_then(|it| it.rsplit_once('(')).map(|(bare, _)| bare);
    [name].into_iter().chain(bare).any(|it| normalize(it) == normalize(wanted))
}

fn listed(texts: impl IntoIterator<Item = String>) -> String {
    let texts =
        Vec::from_iter(texts.into_iter().take(6).map(|it| format!("{:?}", clipped(&it, 120))));
    if texts.is_empty() { "none".to_owned() } else { texts.join(", ") }
}

impl Claim {
    /// The error says what the page has instead, or why the claim cannot be judged on it.
    pub fn judge(&self, page: &Outline) -> Result<(), String> {
        let narrowed =
            (!self.table.is_empty()).then(|| with_only_the_table(page, &self.table)).transpose()?;
        match self.finding(narrowed.as_ref().unwrap_or(page))? {
            _ if page.is_cut && (self.is_denied || matches!(self.test, Test::Count(..))) => {
                Err("the page is too long to be read whole".to_owned())
            }
            (holds, _) if holds != self.is_denied => Ok(()),
            (_, instead) => Err(instead),
        }
    }

    fn finding(&self, page: &Outline) -> Finding {
        let Self { thing, test, is_denied, .. } = self;
        match (thing, test) {
            (_, Test::Table { cells, in_order, is_all }) => {
                return self.against_a_table(page, cells, *in_order, *is_all);
            }
            (Thing::Table(name), Test::Count(..) | Test::Empty) => {
                let count = sole_table(page, name)?.rows.len();
                let holds = if let Test::Count(orders, wanted) = test {
                    orders.contains(&count.cmp(wanted))
                } else {
                    count == 0
                };
                return Ok((holds, format!("the table has {}", counted(count, "row"))));
            }
            // A list that has lost its last row may be gone with it.
            (Thing::Table(_), Test::Has(_)) if *is_denied && page.tables.is_empty() => {
                return Self { thing: Thing::Page, ..self.clone() }.finding(page);
            }
            _ => {}
        }
        let found = find(thing, page)?;
        let may_be_absent = matches!(
            thing,
            Thing::Heading
                | Thing::Columns
                | Thing::Options { .. }
                | Thing::Row(Rows::Any)
                | Thing::Cell { rows: Rows::Any, .. }
                | Thing::Region("error" | "message" | "success" | "complaint" | "good news", _)
        );
        let seen = listed(found.iter().map(Found::text));
        match test {
            Test::Exists if found.is_empty() => Ok((false, "the page has none".to_owned())),
            Test::Exists => Ok((true, "the page has one".to_owned())),
            Test::Count(orders, wanted) => Ok((
                orders.contains(&found.len().cmp(wanted)),
                format!("the page has {}", found.len()),
            )),
            _ if found.is_empty() && !may_be_absent => {
                Err(format!("the page has no such {}", noun_of(thing)))
            }
            _ => {
                let passes =
                    found.iter().map(|it| self.passes(it)).collect::<Result<Vec<_>, _>>()?;
                let is_of_all = matches!(
                    thing,
                    Thing::Control { .. }
                        | Thing::Row(Rows::With(_) | Rows::Every)
                        | Thing::Cell { rows: Rows::With(_) | Rows::Every, .. }
                ) || matches!(thing, Thing::Labelled(_))
                    && found.iter().any(|it| it.control.is_some());
                let holds = if is_of_all && !is_denied {
                    !passes.contains(&false)
                } else {
                    passes.contains(&true)
                };
                Ok((
                    holds,
                    match (thing, test) {
                        (_, Test::State(state)) => {
                            format!("it is {}{state}", if holds { "" } else { "not " })
                        }
                        (_, Test::Before(..)) => format!(
                            "they are {}in that order",
                            if holds { "" } else { "missing, or not " }
                        ),
                        (Thing::Page | Thing::Table(_), _) => {
                            format!("it is {}there", if holds { "" } else { "not " })
                        }
                        _ => format!("the page has {seen}"),
                    },
                ))
            }
        }
    }

    fn passes(&self, found: &Found) -> Result<bool, String> {
        let (text, control) = (found.text(), found.control);
        if control.is_some_and(|it| it.is_password)
            && !matches!(self.test, Test::Empty | Test::State(_))
        {
            return Err("a password is never read".to_owned());
        }
        let is_an_address = self.thing == Thing::Address;
        let has = |wanted: &String| match is_an_address {
            true => text.contains(wanted) || decoded(&text).contains(wanted),
            // In a denial, any reading that could mean it counts.
            false if self.is_denied => {
                says(&text, wanted)
                    || control
                        .iter()
                        .flat_map(|it| &it.options)
                        .any(|(label, _)| says(label, wanted))
            }
            false => affirms(&found.parts, wanted),
        };
        Ok(match &self.test {
            Test::Is(wanted) if is_an_address => is_at(&text, wanted),
            Test::Is(wanted) if self.thing == Thing::NamedPage => is_named(&text, wanted),
            // Letter case is a matter of style, except in what is typed.
            Test::Is(wanted)
                if control.is_some_and(|it| it.options.is_empty() && it.value.is_some()) =>
            {
                one_line(&text) == one_line(wanted)
            }
            Test::Is(wanted) => folded(&text) == folded(wanted),
            Test::Has(all) if self.is_denied => all.iter().any(has),
            Test::Has(all) => all.iter().all(has),
            Test::StartsWith(wanted) => {
                folded(&text).starts_with(&folded(wanted))
                    || is_an_address && path_of(&text).starts_with(wanted)
            }
            Test::EndsWith(wanted) => folded(&text).ends_with(&folded(wanted)),
            Test::Empty => text.trim().is_empty(),
            Test::Before(one, other) => {
                let place = |wanted: &str| found.parts.iter().position(|part| says(part, wanted));
                place(one)
                    .zip(place(other))
                    .map(|(one, other)| one < other)
                    .ok_or("one of the two is not there")?
            }
            Test::State("invalid") => control.ok_or("it is no field")?.is_invalid,
            Test::State(state) => *control
                .and_then(|it| it.states.get(*state))
                .ok_or(format!("it is nothing that can be {state}"))?,
            Test::Exists | Test::Count(..) | Test::Table { .. } => true,
        })
    }

    fn against_a_table(
        &self,
        page: &Outline,
        cells: &[Vec<String>],
        in_order: bool,
        is_all: bool,
    ) -> Finding {
        let (header, body) = (&cells[0], &cells[1..]);
        if let Thing::Region(kind, _) = &self.thing {
            let values = || {
                (if body.is_empty() { cells } else { body })
                    .iter()
                    .flatten()
                    .filter(|it| !it.is_empty())
            };
            if !find(&self.thing, page)?
                .iter()
                .any(|region| values().all(|it| says(&region.text(), it) != self.is_denied))
            {
                return Err(format!("no such {kind} has that"));
            }
        }
        let places_in = |table: &Table| {
            header
                .iter()
                .map(|name| table.columns.iter().position(|it| is_named(it, name)))
                .collect::<Option<Vec<_>>>()
        };
        let is_of_rows =
            matches!(self.thing, Thing::Page | Thing::Table(_) | Thing::Row(_) | Thing::Region(..))
                && !body.is_empty();
        let with_the_columns = page
            .tables
            .iter()
            .filter(|_| is_of_rows)
            .filter_map(|table| Some((table, places_in(table)?)));
        let mut findings = with_the_columns.map(|(table, places)| {
            let rows = match &self.thing {
                Thing::Row(rows) => {
                    picked(rows, &[table]).into_iter().map(|(_, row)| row).collect()
                }
                _ => Vec::from_iter(&table.rows),
            };
            let own = Vec::from_iter(rows.iter().map(|row| {
                Vec::from_iter(places.iter().map(|at| row.get(*at).cloned().unwrap_or_default()))
            }));
            let fits = |own: &Vec<String>, wanted: &Vec<String>| {
                own.iter().map(|it| folded(it)).eq(wanted.iter().map(|it| folded(it)))
            };
            self.has_items(&own, body, fits, in_order, is_all)
        });
        if let Some(first) = findings.next() {
            return Ok(findings.find(|it| it.0 && !first.0).unwrap_or(first));
        }
        let is_a_label = |name: &str| {
            [
                "field", "label", "name", "key", "column", "text", "message", "option", "value",
                "error",
            ]
            .contains(&&*normalize(name))
        };
        let is_a_header = !body.is_empty()
            && header.iter().all(|it| is_a_label(it))
            && (header.len() > 1 || normalize(&header[0]) != "name");
        let items = if is_a_header { body } else { cells };
        if header.len() == 1 || self.thing == Thing::Columns && body.is_empty() {
            let wanted = Vec::from_iter(items.iter().flatten().map(|it| vec![it.clone()]));
            let own: Vec<Vec<String>> = match &self.thing {
                Thing::Table(name) => sole_table(page, name)?.rows.clone(),
                thing => find(thing, page)?
                    .iter()
                    .flat_map(|it| &it.parts)
                    .filter(|it| !it.is_empty())
                    .map(|it| vec![(*it).to_owned()])
                    .collect(),
            };
            let is_whole =
                matches!(self.thing, Thing::Columns | Thing::Options { .. } | Thing::Cell { .. });
            let fits = |own: &Vec<String>, wanted: &Vec<String>| {
                own.iter().any(|it| {
                    if is_whole {
                        folded(it) == folded(&wanted[0])
                    } else {
                        affirms(&[it], &wanted[0])
                    }
                })
            };
            return Ok(self.has_items(&own, &wanted, fits, in_order, is_all));
        }
        let pairs: Vec<(&String, &String)> = match header.len() {
            2 => items.iter().map(|pair| (&pair[0], &pair[1])).collect(),
            _ if body.len() == 1 && !matches!(self.thing, Thing::Table(_)) => {
                header.iter().zip(&body[0]).collect()
            }
            _ => return Err(format!("no table has the columns {}", listed(header.clone()))),
        };
        let are_errors = is_a_header && ["message", "error"].contains(&&*normalize(&header[1]));
        for (label, value) in pairs {
            let (thing, test) = match &self.thing {
                _ if self.is_denied || is_all && in_order => {
                    return Err("labels with values can only be affirmed".to_owned());
                }
                Thing::Row(rows) => (
                    Thing::Cell { column: label.clone(), rows: rows.clone() },
                    Test::Is(value.clone()),
                ),
                _ if are_errors => (Thing::Beside(label.clone()), Test::Has(vec![value.clone()])),
                _ => (Thing::Labelled(label.clone()), Test::Is(value.clone())),
            };
            Self { thing, test, is_denied: false, table: String::new() }
                .judge(page)
                .map_err(|cause| format!("for {label:?} {cause}"))?;
        }
        Ok((true, String::new()))
    }

    /// Each wanted item takes an item of its own. A denial is broken by any one.
    fn has_items(
        &self,
        own: &[Vec<String>],
        wanted: &[Vec<String>],
        fits: impl Fn(&Vec<String>, &Vec<String>) -> bool,
        in_order: bool,
        is_all: bool,
    ) -> (bool, String) {
        let instead = format!("the page has {}", listed(own.iter().map(|it| it.join(" | "))));
        let mut left = Vec::from_iter(own);
        for item in wanted {
            match left.iter().position(|it| fits(it, item)) {
                Some(_) if self.is_denied => return (true, instead),
                Some(at) => drop(left.drain(if in_order { 0 } else { at }..=at)),
                None if self.is_denied => {}
                None => {
                    return (
                        false,
                        format!("{:?} is missing or out of order, and {instead}", item.join(" | ")),
                    );
                }
            }
        }
        (!self.is_denied && (!is_all || own.len() == wanted.len()), instead)
    }
}

/// "Not saved" does not say "saved", nor "-50" "50". Words in several blocks must fill them.
fn affirms(parts: &[&str], wanted: &str) -> bool {
    let wanted = folded(wanted);
    let is_plain = |part: &&str| {
        let part = folded(part);
        let is_denied = |at: usize| {
            let before = &part[..at];
            let is_a_sign = before
                .strip_suffix(['-', '−'])
                .is_some_and(|it| !it.ends_with(char::is_alphanumeric));
            ["not ", "n't ", "never ", "not be ", "not been "].iter().any(|it| before.ends_with(it))
                || is_a_sign
        };
        says(&part, &wanted) && part.match_indices(&wanted).any(|(at, _)| !is_denied(at))
    };
    let spans = |start: usize| {
        let mut rest = wanted.as_str();
        parts[start..]
            .iter()
            .map_while(|part| {
                rest = rest.strip_prefix(&folded(part))?.trim_start();
                Some(rest.is_empty())
            })
            .any(|is_whole| is_whole)
    };
    parts.iter().any(is_plain) || (0..parts.len()).any(spans)
}

fn with_only_the_table(page: &Outline, name: &str) -> Result<Outline, String> {
    let tables = Vec::from_iter(tables(page, name).into_iter().cloned());
    let mut page = page.clone();
    page.controls
        .retain(|it| it.table.as_ref().is_none_or(|own| tables.iter().any(|it| it.name == *own)));
    match tables[..] {
        [] => Err("the page has no such table".to_owned()),
        _ => Ok(Outline { tables, ..page }),
    }
}

fn noun_of(thing: &Thing) -> &'static str {
    match thing {
        Thing::Control { .. } => "control",
        Thing::Row(_) | Thing::Cell { .. } => "row",
        Thing::Table(_) => "table",
        Thing::Region(kind, _) => kind,
        _ => "field or label",
    }
}

fn decoded(url: &str) -> String {
    form_urlencoded::parse(url.replace('=', "%3D").replace('&', "%26").as_bytes())
        .map(|(it, _)| it.into_owned())
        .collect()
}

/// With its query.
fn path_of(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    &rest[rest.find('/').unwrap_or(rest.len())..]
}

/// A query or a fragment counts only if the wanted address has one.
fn is_at(url: &str, wanted: &str) -> bool {
    let url = if wanted.contains("://") { url } else { path_of(url) };
    let own = url.split(|mark| "?#".contains(mark) && !wanted.contains(mark)).next().unwrap_or(url);
    [own.to_owned(), decoded(own)]
        .iter()
        .any(|own| own.trim_end_matches('/') == wanted.trim_end_matches('/'))
}

/// Those with a header, unless none has one. A name in plain words may be only what its rows are.
fn tables<'a>(page: &'a Outline, name: &str) -> Vec<&'a Table> {
    let has_headers = page.tables.iter().any(|it| !it.columns.is_empty());
    let all =
        Vec::from_iter(page.tables.iter().filter(|it| !has_headers || !it.columns.is_empty()));
    let has_the_name = |text: &str| Words::of(name).without(&Words::of(text)).is_empty();
    let named = Vec::from_iter(all.iter().copied().filter(|it| has_the_name(&it.name)));
    let by_column = || {
        all.iter()
            .copied()
            .filter(|it| it.columns.first().is_some_and(|it| has_the_name(it)))
            .collect()
    };
    let named = if named.is_empty() { by_column() } else { named };
    let is_the_pages =
        has_the_name(&format!("{} {} {}", page.title, page.headings.join(" "), page.url));
    if named.is_empty() && is_the_pages { all } else { named }
}

fn sole_table<'a>(page: &'a Outline, name: &str) -> Result<&'a Table, String> {
    match tables(page, name)[..] {
        [sole] => Ok(sole),
        [] => Err("the page has no such table".to_owned()),
        ref several => Err(format!(
            "it could be the table under {}; name one",
            listed(several.iter().map(|it| one_line(&it.name)))
        )),
    }
}

/// A row that has a text as a whole cell outranks one that only mentions it.
fn with_keys<'a, T>(
    rows: Vec<T>,
    keys: &[String],
    cells_of: impl Fn(&T) -> &'a [String],
) -> Vec<T> {
    let has = |row: &T, fits: fn(&str, &str) -> bool| {
        keys.iter().all(|key| cells_of(row).iter().any(|cell| fits(cell, key)))
    };
    let is_exact = rows.iter().any(|row| has(row, |cell, key| folded(cell) == folded(key)));
    rows.into_iter()
        .filter(|row| {
            has(row, if is_exact { |cell, key| folded(cell) == folded(key) } else { says })
        })
        .collect()
}

fn picked<'a>(rows: &Rows, tables: &[&'a Table]) -> Vec<(&'a Table, &'a Vec<String>)> {
    let all = Vec::from_iter(
        tables.iter().flat_map(|table| table.rows.iter().map(move |row| (*table, row))),
    );
    match rows {
        Rows::With(keys) => with_keys(all, keys, |(_, row)| row),
        Rows::Nth(place) => {
            let at = if *place < 0 {
                all.len().checked_add_signed(*place)
            } else {
                place.unsigned_abs().checked_sub(1)
            };
            Vec::from_iter(at.and_then(|at| all.get(at)).copied())
        }
        Rows::Any | Rows::Every => all,
    }
}

fn controls<'a>(
    page: &'a Outline,
    name: &str,
    kind: Kind,
    within: Option<&Thing>,
) -> Result<Vec<&'a Control>, String> {
    let is_of_the_kind = |it: &&Control| match kind {
        Kind::Field => it.value.is_some() || it.states.contains_key("checked"),
        Kind::Box => it.states.contains_key("checked"),
        // A link is often drawn as a button, and a button as a link.
        Kind::Button | Kind::Link => {
            it.value.is_none() && !matches!(&*it.role, "checkbox" | "radio")
        }
        Kind::Any => true,
    };
    let mut all = Vec::from_iter(page.controls.iter().filter(is_of_the_kind));
    match within {
        None => {}
        Some(row @ Thing::Row(rows)) => {
            let keys = match rows {
                Rows::With(keys) => keys.clone(),
                _ => find(row, page)?
                    .iter()
                    .flat_map(|it| &it.parts)
                    .filter(|it| it.len() > 3)
                    .map(|it| (*it).to_owned())
                    .collect(),
            };
            if with_keys(Vec::from_iter(&page.controls), &keys, |it| &it.row).is_empty()
                && find(row, page)?.is_empty()
            {
                return Err("the page has no such row".to_owned());
            }
            let rows = with_keys(Vec::from_iter(&page.controls), &keys, |it| &it.row);
            all.retain(|it| rows.iter().any(|own| own.row == it.row));
        }
        Some(Thing::Table(_)) => all.retain(|it| it.regions.iter().any(|it| it == "table")),
        Some(Thing::Region(kind, name)) if name.is_empty() => {
            all.retain(|it| it.regions.iter().any(|it| it == kind))
        }
        Some(_) => {
            return Err(
                "a control can be placed only in a row, a table or a part such as a dialog"
                    .to_owned(),
            );
        }
    }
    let searches =
        |it: &&Control| it.role == "searchbox" || it.names.iter().any(|it| says(it, "search"));
    if name == "search" && kind == Kind::Field {
        return Ok(all.into_iter().filter(searches).collect());
    }
    let has_its_own = all.iter().any(|it| is_named(&it.names[0], name));
    all.retain(|it| {
        name.is_empty()
            || it
                .names
                .iter()
                .take(if has_its_own { 1 } else { usize::MAX })
                .any(|it| is_named(it, name))
    });
    // A widget repeats the list that it stands in for, with marks of its own.
    let has_a_list = all.iter().any(|it| !it.options.is_empty());
    all.retain(|it| !has_a_list || !it.options.is_empty());
    Ok(all)
}

fn of_control(control: &Control) -> Found<'_> {
    let state =
        control.states.get("checked").map(|is_checked| if *is_checked { "yes" } else { "no" });
    Found {
        parts: vec![state.or(control.value.as_deref()).unwrap_or(&control.names[0])],
        control: Some(control),
    }
}

/// What follows the label in its line, or else the next line.
fn after<'a>(label: &str, page: &'a Outline) -> Vec<Found<'a>> {
    let is_a_column = page.tables.iter().flat_map(|it| &it.columns).any(|it| is_named(it, label));
    let in_a_row = page.tables.iter().flat_map(|it| &it.rows).flat_map(|row| row.windows(2));
    let cells = each(in_a_row.filter(|pair| is_named(&pair[0], label)).map(|pair| &pair[1]));
    let value = |(at, line): (usize, &'a String)| match line.split_once(':') {
        Some((own, value)) if is_named(own, label) && !value.trim().is_empty() => {
            Some(value.trim())
        }
        _ => page
            .lines
            .get(at + 1)
            .filter(|_| is_named(line, label) && !is_a_column)
            .map(String::as_str),
    };
    let lines = page
        .lines
        .iter()
        .enumerate()
        .filter_map(value)
        .map(|it| Found { parts: vec![it], control: None });
    if cells.is_empty() { lines.collect() } else { cells }
}

fn find<'a>(thing: &Thing, page: &'a Outline) -> Result<Vec<Found<'a>>, String> {
    let among = |rows: &Rows| match rows {
        Rows::With(_) => Ok(Vec::from_iter(&page.tables)),
        Rows::Nth(_) => sole_table(page, "").map(|sole| vec![sole]),
        Rows::Any | Rows::Every => Ok(tables(page, "")),
    };
    Ok(match thing {
        Thing::Page => vec![Found::of(&page.lines)],
        Thing::Title => each([&page.title]),
        Thing::Address => each([&page.url]),
        Thing::Heading => each(&page.headings),
        Thing::NamedPage => {
            let parts = page
                .title
                .split(['|', '–', '—', '·'])
                .flat_map(|part| part.split(" - "))
                .flat_map(|part| part.split(" :: "));
            parts
                .map(|it| Found { parts: vec![it], control: None })
                .chain(each(page.headings.first()))
                .collect()
        }
        Thing::Region(kind, name) => {
            let is_of_the_kind = |own: &str| match *kind {
                "message" => ["message", "error", "success"].contains(&own),
                // With its words given, a notice of no tone will do.
                "complaint" => ["message", "error"].contains(&own),
                "good news" => ["message", "success"].contains(&own),
                _ => own == *kind,
            };
            let regions = page.regions.iter().filter(|it| {
                is_of_the_kind(&it.kind) && (name.is_empty() || is_named(&it.name, name))
            });
            let of_fields = page.controls.iter().filter(|it| it.is_invalid && *kind == "complaint");
            regions
                .map(|it| Found::of(&it.lines))
                .chain(of_fields.map(|it| Found::of(&it.notes)))
                .collect()
        }
        Thing::Table(name) => {
            tables(page, name).iter().map(|it| Found::of(it.rows.iter().flatten())).collect()
        }
        Thing::Columns => {
            each(tables(page, "").iter().flat_map(|it| &it.columns).filter(|it| !it.is_empty()))
        }
        Thing::Row(rows) => {
            picked(rows, &among(rows)?).into_iter().map(|(_, row)| Found::of(row)).collect()
        }
        Thing::Cell { column, rows } => {
            let place = |table: &Table| table.columns.iter().position(|it| is_named(it, column));
            let tables = Vec::from_iter(page.tables.iter().filter(|it| place(it).is_some()));
            if tables.is_empty() || tables.len() > 1 && matches!(rows, Rows::Nth(_)) {
                return Err(format!("no one table has the column {column:?}"));
            }
            each(
                picked(rows, &tables).into_iter().filter_map(|(table, row)| row.get(place(table)?)),
            )
        }
        Thing::Control { name, kind, within } => {
            controls(page, name, *kind, within.as_deref())?.into_iter().map(of_control).collect()
        }
        Thing::Labelled(name) => {
            let named = |kind| {
                Ok::<_, String>(Vec::from_iter(
                    controls(page, name, kind, None)?.into_iter().map(of_control),
                ))
            };
            [named(Kind::Field)?, after(name, page), named(Kind::Any)?]
                .into_iter()
                .find(|it| !it.is_empty())
                .unwrap_or_default()
        }
        Thing::Beside(name) => {
            let notes =
                controls(page, name, Kind::Field, None)?.into_iter().map(|it| Found::of(&it.notes));
            let in_its_row = picked(&Rows::With(vec![name.clone()]), &tables(page, "")).into_iter();
            let rows = in_its_row
                .filter(|(table, _)| !table.columns.is_empty())
                .map(|(_, row)| Found::of(row));
            [notes.collect(), rows.collect(), after(name, page)]
                .into_iter()
                .find(|it: &Vec<_>| !it.is_empty())
                .unwrap_or_default()
        }
        Thing::Options { of, chosen } => {
            let list = find(of, page)?
                .into_iter()
                .find_map(|it| it.control)
                .ok_or("the page has no such list")?;
            match (&list.options[..], chosen) {
                ([], true) => each(&list.value),
                ([], false) => {
                    return Err("the list draws its options only while it is open".to_owned());
                }
                (options, _) => each(
                    options
                        .iter()
                        .filter(|(_, is_chosen)| *is_chosen || !chosen)
                        .map(|(label, _)| label),
                ),
            }
        }
    })
}
