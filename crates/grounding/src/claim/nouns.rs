//! What a claim's noun phrase names. It is in lower case, with `§0` for the first quotation.

use regex::Captures;

use super::{Kind, Rows, Thing};
use crate::parse::ordinal_of;

/// The groups of a pattern that the whole text has.
macro_rules! form {
    ($text:expr, $($pattern:expr),+) => {{
        static FORM: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| webtiller_core::text::pattern(concat!("^(?:", $($pattern),+, ")$")));
        FORM.captures($text)
    }};
}
pub(super) use form;

/// The first of the groups that has matched.
pub(super) fn any<'a>(found: &Captures<'a>, names: &[&str]) -> &'a str {
    names.iter().find_map(|name| found.name(name)).map_or("", |group| group.as_str())
}

/// A sentence's quotations, in order.
pub(super) struct Quoted(pub Vec<String>);

impl Quoted {
    /// One quotation, or a number.
    pub fn value(&self, words: &str) -> Option<String> {
        match words.strip_prefix('§') {
            Some(index) => self.0.get(index.parse::<usize>().ok()?).cloned(),
            None => form!(words, r"[$€£-]?\d[\d.,:/-]*%?").map(|_| words.to_owned()),
        }
    }

    /// Such as `§0, §1 and §2`.
    pub fn values(&self, words: &str) -> Option<Vec<String>> {
        let words =
            words.trim_start_matches("both ").replace(", and ", ", ").replace(" and ", ", ");
        words.split(", ").map(|it| self.value(it)).collect()
    }

    /// A value, or a few plain words.
    pub fn name(&self, words: &str) -> Option<String> {
        let is_plain = words.split(' ').count() <= 4 && !words.contains('§') && !words.is_empty();
        let has_grammar = words.split(' ').any(|it| {
            ["in", "on", "with", "and", "or", "not", "no", "that", "every", "each", "all"]
                .contains(&it)
        });
        self.value(words).or_else(|| (is_plain && !has_grammar).then(|| words.to_owned()))
    }

    pub fn thing(&self, words: &str) -> Option<Thing> {
        if let Some(found) = form!(
            words,
            r"(?<page>(?:this )?(?:page|screen|site)|it)",
            r"|(?<title>(?:(?:page|browser|window|tab|document|browser tab)(?:'s)? )?title|title of (?:this )?page)",
            r"|(?<address>(?:current )?(?:(?:page|browser)(?:'s)? )?(?:url|address|address bar|path|url path))",
            r"|(?<heading>(?:page |main |page's )?(?:heading|headline)|page header)",
            r"|(?<columns>(?:table )?(?:column )?headers|(?:table )?columns)"
        ) {
            let things = [
                ("page", Thing::Page),
                ("title", Thing::Title),
                ("address", Thing::Address),
                ("heading", Thing::Heading),
                ("columns", Thing::Columns),
            ];
            return things
                .into_iter()
                .find(|(name, _)| found.name(name).is_some())
                .map(|(_, it)| it);
        }
        let part = || self.cell(words).or_else(|| self.rows(words).map(Thing::Row));
        let whole = || self.region(words).or_else(|| self.table(words).map(Thing::Table));
        self.control(words).or_else(part).or_else(whole)
    }

    pub fn table(&self, words: &str) -> Option<String> {
        let found = form!(words, r"(?:(?<name>.+) )?(?:table|list|grid|results)(?: of (?<of>.+))?");
        match any(&found?, &["name", "of"]) {
            "" | "results" | "search" | "search results" | "data" => Some(String::new()),
            name => self.name(name),
        }
    }

    /// A row's table may be named, but its texts alone find it.
    pub fn rows(&self, words: &str) -> Option<Rows> {
        let within = words.rsplit_once(" of ").into_iter().chain(words.rsplit_once(" in "));
        let words = within
            .filter(|(_, table)| self.table(table).is_some())
            .map(|(row, _)| row)
            .next()
            .unwrap_or(words);
        let found = form!(
            words,
            r"(?:table )?(?:row|entry|record|line) (?:for|of|with|containing|named|showing|that contains) (?<keys>.+)",
            r"|(?<key>§\d+)(?:'s)? row|row (?<number>\d{1,6}|§\d+)",
            r"|(?<place>\w+) (?:table |data )?(?:row|result|entry|record)|(?<all>all rows)|(?<any>(?:table )?row)"
        )?;
        match (any(&found, &["keys", "key"]), any(&found, &["number"]), any(&found, &["place"])) {
            ("", "", "") if found.name("any").is_some() => Some(Rows::Any),
            ("", "", "" | "every" | "each") => Some(Rows::Every),
            ("", "", "any" | "one") => Some(Rows::Any),
            ("", "", "top") => Some(Rows::Nth(1)),
            ("", "", place) => {
                ordinal_of(place).map(|at| Rows::Nth(if at < 0 { at } else { at + 1 }))
            }
            ("", number, _) if !number.starts_with('§') => number.parse().ok().map(Rows::Nth),
            ("", keys, _) | (keys, ..) => self.values(keys).map(Rows::With),
        }
    }

    fn cell(&self, words: &str) -> Option<Thing> {
        let found = form!(
            words,
            r"(?:(?<every>every|each|all) )?(?:(?:values?|cells?|text|entry) (?:in|of) )?",
            r"(?:(?<column>.+?) (?:column|cell)s?|column (?<named>§\d+))(?: (?:of|in|for|on) (?<row>.+))?",
            r"|(?<bare>.+?) (?:of|in|for) (?<its>(?:.+ )?row\b.*)"
        )?;
        let rows =
            match any(&found, &["row", "its"]) {
                row if row.is_empty() || self.table(row).is_some() => {
                    if found.name("every").is_some() { Rows::Every } else { Rows::Any }
                }
                row => self.rows(row).or_else(|| Some(Rows::With(vec![self.value(row)?])))?,
            };
        Some(Thing::Cell { column: self.name(any(&found, &["column", "named", "bare"]))?, rows })
    }

    fn region(&self, words: &str) -> Option<Thing> {
        let found = form!(
            words,
            r"(?<dialog>(?:confirmation |confirm |modal |alert )?(?:dialog|dialogue|modal|pop-?up)(?: box| window)?|confirmation|browser alert)",
            r"|(?<navigation>(?:top |main )?(?:navigation|nav)(?: ?bar| menu)?|top bar|menu bar)|(?<header>(?:site )?header)",
            r"|(?<footer>(?:page )?footer)|(?<sidebar>side ?bar|side menu)|(?<breadcrumb>breadcrumbs?(?: trail)?)|(?<menu>(?:open |main )?menu)|(?<form>form)",
            r"|(?<error>(?:validation |form )?errors?(?: messages?| banner)?)",
            r"|(?<success>success (?:message|notification|notice|toast|banner|alert))|(?<message>(?:confirmation |flash |status )?(?:message|notification|notice|toast|banner|alert))",
            r"|(?<name>.+) (?:section|panel|card|area|block)"
        )?;
        let kinds = [
            "dialog",
            "navigation",
            "header",
            "footer",
            "sidebar",
            "breadcrumb",
            "menu",
            "form",
            "error",
            "success",
            "message",
        ];
        match kinds.into_iter().find(|kind| found.name(kind).is_some()) {
            Some(kind) => Some(Thing::Region(kind, String::new())),
            None => Some(Thing::Region("section", self.name(&found["name"])?)),
        }
    }

    pub fn control(&self, words: &str) -> Option<Thing> {
        let found = form!(
            words,
            r"(?:(?:value|text|contents?) (?:of|in) )?(?:(?<name>.+?) )??",
            r"(?:(?<box>check ?box|tick ?box|radio(?: button)?|switch|toggle)",
            r"|(?<field>(?:(?:text|input|search|select|date) )?(?:field|input|box)|text ?box|text ?area|drop-?down(?: list| menu)?|select|combo ?box|selector|picker)",
            r"|(?<button>button)|(?<link>link|tab|menu item|menu entry)|(?<control>option|icon|control))(?:e?s)?",
            r"(?: (?:named |called |labell?ed |with (?:label|text) |to )?(?<after>§\d+))?(?: (?:in|on|of|for|inside|within) (?<place>.+))?"
        )?;
        let kinds = [
            ("box", Kind::Box),
            ("field", Kind::Field),
            ("button", Kind::Button),
            ("link", Kind::Link),
        ];
        let kind = kinds
            .into_iter()
            .find(|(name, _)| found.name(name).is_some())
            .map_or(Kind::Any, |(_, it)| it);
        let within = match any(&found, &["place"]) {
            "" => None,
            place => Some(
                self.thing(place)
                    .or_else(|| Some(Thing::Row(Rows::With(vec![self.value(place)?]))))?,
            ),
        };
        let within = within.filter(|it| *it != Thing::Page).map(Box::new);
        let name = match any(&found, &["after", "name"]) {
            _ if found.name("after").is_some() && found.name("name").is_some() => return None,
            "" if any(&found, &["field"]).starts_with("search") => "search".to_owned(),
            "" if within.is_some() => String::new(),
            name => self.name(name)?,
        };
        Some(Thing::Control { name, kind, within })
    }
}
