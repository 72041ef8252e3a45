//! Finds the value that a description such as "the Contact number" means.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use webtiller_core::placeholder::{Variables, substitute};
use webtiller_core::text::{clipped, normalize, one_line, pattern};
use webtiller_core::{Error, ErrorKind, Observation, PageText, Result};

use super::{folded, is_whole_at};
use crate::words::is_one_of;

/// A description that ends in one of these means one word, with a digit in it.
const CODES: &str = "number no id code reference ref";

static OF_THE_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?:current )?(?:page(?: s)? )?(url|heading)|(?:current )?page(?: s)? (title|address)|(title|address|url|heading) of (?:the|this) page)$",
    )
});
static IN_THE_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(first|last) )?(.+) (?:in|from) the (?:page(?: s)? )?(?:address|url)(?: bar)?$")
});
static BESIDE_A_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)^(?:the )?(\w+) (after|before) (?:["“'‘](.+)["”'’]|(\{\{.+\}\}))$"#)
});
static IN_A_ROW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)^(?:the )?(.+?)(?: column)? (?:in the row (?:of|for|with)|of|for) ["“]?(.+?)["”]?$"#,
    )
});
static CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?\b|[\w/-]*\d(?:[\w/-]|[.,]\d)*"));
/// A number, also after a word, or a UUID.
static PART_OF_AN_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[\da-f]{8}(?:-?[\da-f]{4}){4}[\da-f]{8}|\d+"));

/// The description's variables are filled only once it has been read.
pub fn capture(
    description: &str,
    variables: &Variables,
    text: &PageText,
    page: &Observation,
) -> Result<String> {
    let filled = |part: &str| substitute(part, |name| variables.get(name));
    let reader = Capture { text, page };
    let label = normalize(description);
    let label = label.strip_prefix("the ").unwrap_or(&label);
    let values = if let Some(found) = BESIDE_A_TEXT.captures(description) {
        let anchor = filled(found.get(3).or(found.get(4)).map_or("", |it| it.as_str()));
        reader.beside(&found[1].to_lowercase(), found[2].eq_ignore_ascii_case("after"), &anchor)
    } else if let Some(found) = OF_THE_PAGE.captures(label) {
        match found.iter().skip(1).flatten().next().map(|it| it.as_str()) {
            Some("title") => vec![page.title.clone()],
            Some("heading") => {
                Vec::from_iter(Some(text.heading.clone()).filter(|it| !it.is_empty()))
            }
            _ => vec![page.url.clone()],
        }
    } else if let Some(found) = IN_THE_ADDRESS.captures(label) {
        reader.in_the_address(found.get(1).map(|it| it.as_str()), &found[2])
    } else {
        let in_a_row = IN_A_ROW.captures(description);
        let cells = in_a_row.map(|found| reader.cells(&normalize(&found[1]), &filled(&found[2])));
        cells
            .filter(|cells| !cells.is_empty())
            .unwrap_or_else(|| reader.labelled(&filled(description)))
    };
    let values = Vec::from_iter(IndexSet::<_>::from_iter(values));
    let cause = match &values[..] {
        [value] if !value.ends_with('…') => return Ok(value.clone()),
        [] | [_] => "nothing on the page has that label, or its value is cut short".to_owned(),
        [one, other, ..] => {
            format!("it could be {:?} or {:?}", clipped(one, 60), clipped(other, 60))
        }
    };
    let advice = "use the page's own label, or say where it is, as in: the number after \"Order\"";
    Err(Error::new(ErrorKind::ElementNotFound, format!("{cause}; {advice}")))
}

struct Capture<'a> {
    text: &'a PageText,
    page: &'a Observation,
}

impl Capture<'_> {
    /// The first of these that the page has: a field, a label with its value, a lone row's column.
    fn labelled(&self, description: &str) -> Vec<String> {
        let label = normalize(description);
        let label = label
            .trim_start_matches("the ")
            .trim_start_matches("value of ")
            .trim_start_matches("the ");
        let label = label.trim_end_matches(" field");
        let kind = label.rsplit(' ').next().unwrap_or_default();
        let is_a_code = is_one_of(kind, CODES);
        let narrowed = |values: Vec<String>| match is_a_code {
            true => Vec::from_iter(values.iter().filter_map(|value| code_at_the_start(value))),
            false => values,
        };
        // "The new ticket's number" is in "Ticket #12 was created".
        let thing = label.strip_suffix(kind).unwrap_or_default().trim_start_matches("new ");
        let thing = thing.trim_end().trim_end_matches(" s");
        let ways: [&dyn Fn() -> Vec<String>; 5] = [
            &|| self.fields(label),
            &|| self.after_the_label(label, is_a_code),
            &|| self.cells(label, ""),
            &|| narrowed(self.within_a_line(label, is_a_code)),
            &|| if is_a_code { narrowed(self.within_a_line(thing, true)) } else { Vec::new() },
        ];
        ways.iter().map(|way| way()).find(|values| !values.is_empty()).unwrap_or_default()
    }

    fn fields(&self, label: &str) -> Vec<String> {
        let named = self.page.elements.iter().filter(|it| normalize(&it.name) == label);
        let shown = named.filter(|it| it.traits.input_type != "password");
        let state = |checked: bool| if checked { "yes" } else { "no" }.to_owned();
        shown.filter_map(|it| it.checked.map(state).or(it.value.clone())).collect()
    }

    /// A label that is a line of its own, unless it is a column's or a control's.
    fn after_the_label(&self, label: &str, is_a_code: bool) -> Vec<String> {
        let headers = self.page.tables.iter().flat_map(|table| &table[0]);
        let mut others = headers.chain(self.page.elements.iter().map(|it| &it.name));
        let is_anothers = others.any(|name| normalize(name) == label);
        let is_it = |line: &str| normalize(line) == label && (line.ends_with(':') || !is_anothers);
        // A label with no value is followed by the next label.
        let is_a_value = |line: &str| !line.ends_with(':') && (!is_a_code || CODE.is_match(line));
        let pairs =
            self.text.lines.windows(2).filter(|pair| is_it(&pair[0]) && is_a_value(&pair[1]));
        pairs.map(|pair| pair[1].trim_start_matches('#').to_owned()).collect()
    }

    /// What follows "Status:" in a line. A code needs no colon before it.
    fn within_a_line(&self, label: &str, is_a_code: bool) -> Vec<String> {
        let words = Vec::from_iter(label.split(' ').map(regex::escape)).join(r"\W+");
        let (start, joint) = match is_a_code {
            true => (r"\b", r"(?:\s+(?:number|no\.?|id))?(?:\s+is)?\s*[:#]?\s*#?"),
            false => (r"(?:^|[.|·]\s+|\b(?:your|the)\s+)", r"(?:\s*:|\s+is\s)\s*"),
        };
        let found = Regex::new(&format!(r"(?i){start}{words}\b{joint}(.+?)(?:\.?$|\s[|·]\s|\.\s)"));
        let Some(found) = found.ok().filter(|_| !label.is_empty()) else { return Vec::new() };
        let lines = self.text.lines.iter();
        lines.flat_map(|line| found.captures_iter(line).map(|it| it[1].to_owned())).collect()
    }

    /// The cells of that column, in the rows that have `key` as a cell, or else in every row.
    fn cells(&self, column: &str, key: &str) -> Vec<String> {
        let has_the_key =
            |row: &&Vec<String>| key.is_empty() || row.iter().any(|it| folded(it) == folded(key));
        let of_table = |table: &Vec<Vec<String>>| {
            let at = table[0].iter().position(|header| normalize(header) == column)?;
            Some(Vec::from_iter(table[1..].iter().filter(has_the_key).map(|row| row[at].clone())))
        };
        self.page.tables.iter().filter_map(of_table).flatten().collect()
    }

    fn beside(&self, kind: &str, is_after: bool, anchor: &str) -> Vec<String> {
        let Ok(anchor) = Regex::new(&format!("(?i){}", regex::escape(&one_line(anchor)))) else {
            return Vec::new();
        };
        let (lines, mut values) = (&self.text.lines, Vec::new());
        for (at, line) in lines.iter().enumerate() {
            for found in anchor.find_iter(line).filter(|found| is_whole_at(line, found.range())) {
                let own = if is_after { &line[found.end()..] } else { &line[..found.start()] };
                let neighbour = if is_after { lines.get(at + 1) } else { lines[..at].last() };
                let rest = Some(own.trim_matches([' ', ':'])).filter(|it| !it.is_empty());
                let rest = rest.or(neighbour.map(String::as_str)).unwrap_or_default();
                let word = if is_after { rest.split(' ').next() } else { rest.rsplit(' ').next() };
                values.extend(match kind {
                    _ if is_one_of(kind, CODES) && is_after => code_at_the_start(rest),
                    _ if is_one_of(kind, CODES) => code_at_the_end(rest),
                    "word" => word.map(|it| it.trim_matches(['.', ',', '"']).to_owned()),
                    _ => Some(rest.to_owned()).filter(|it| !it.is_empty()),
                });
            }
        }
        values
    }

    /// A parameter of that name, or else the numbers in the path.
    fn in_the_address(&self, place: Option<&str>, name: &str) -> Vec<String> {
        let address = self.page.url.splitn(4, '/').nth(3).unwrap_or_default();
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let parameters = || form_urlencoded::parse(query.as_bytes());
        if let Some((_, value)) = parameters().find(|(key, _)| normalize(key) == name) {
            return vec![value.into_owned()];
        }
        let is_a_code = is_one_of(name.rsplit(' ').next().unwrap_or_default(), CODES);
        let codes = PART_OF_AN_ADDRESS.find_iter(path).filter(|_| is_a_code);
        let mut codes = Vec::from_iter(codes.map(|it| it.as_str().to_owned()));
        match place {
            Some("first") => codes.truncate(1),
            Some(_) => drop(codes.drain(..codes.len().saturating_sub(1))),
            None => {}
        }
        codes
    }
}

fn code_at_the_start(text: &str) -> Option<String> {
    let text = text.trim_start_matches(['#', '"', '“', '(']);
    CODE.find(text).filter(|found| found.start() == 0).map(|found| found.as_str().to_owned())
}

fn code_at_the_end(text: &str) -> Option<String> {
    let last = CODE.find_iter(text).last().filter(|found| !text[found.end()..].contains(' '));
    last.map(|found| found.as_str().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_by_its_label_or_its_place() {
        let lines = "Ticket #T-12 was created.|Contact number|C-1042|Status: On hold|Note:|Owner:|Bo\
                     |Your reference is AB77. Keep it|Subtotal: 90|Total: 1 250,50 €|2 500 items|Room 4|Room 5|Id|Email|7|a@x.example|8|b@x.example";
        let text =
            PageText { lines: lines.split('|').map(str::to_owned).collect(), ..Default::default() };
        let mut page = Observation::default();
        page.url = "https://crm.example:8080/v2/people/31/edit?tab=notes".to_owned();
        let rows = [["Id", "Email"], ["7", "a@x.example"], ["8", "b@x.example"]];
        page.tables = vec![rows.iter().map(|row| row.map(str::to_owned).to_vec()).collect()];
        let variables = Variables::from([("email".to_owned(), "B@x.example".to_owned())]);
        for (description, wanted) in [
            ("the Contact number", Some("C-1042")),
            ("the new ticket's number", Some("T-12")),
            ("the status", Some("On hold")),
            ("the reference", Some("AB77")),
            ("Owner", Some("Bo")),
            ("the Id of {{email}}", Some("8")),
            ("the number after “Ticket”", Some("T-12")),
            ("the last number in the address", Some("31")),
            ("the tab in the URL", Some("notes")),
            ("the number in the address", None),
            ("the room number", None),
            ("the Id", None),
            ("the note", None),
            ("the price", None),
            ("the number after \"Total\"", Some("1 250,50")),
            ("the number before \"items\"", Some("2 500")),
        ] {
            let found = capture(description, &variables, &text, &page).ok();
            assert_eq!(found.as_deref(), wanted, "{description}");
        }
    }
}
