//! Reads a claim: first its verb, and then what stands on either side.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use webtiller_core::text::{one_line, pattern, spaced};

use super::nouns::{Quoted, any, form};
use super::{Claim, Kind, Rows, Test, Thing};

static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#""((?:\\.|[^"\\])*)"|[“„]([^“”]*)[”“]|\B['‘](.*?)['’]\B|(\{\{[^{}]+\}\})"#)
});
const FILLERS: [&str; 10] =
    ["the", "a", "an", "still", "now", "also", "currently", "again", "already", "then"];
const NUMBERS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// A thing, a test, and whether the test's own word denies it, as "unchecked" does.
type Said = (Thing, Test, bool);

impl Claim {
    /// `table` is the data table below it. `None` if any of it is not understood.
    pub fn parse(text: &str, table: &[Vec<String>]) -> Option<Self> {
        Self::parse_filled(text, table, str::to_owned)
    }

    /// `fill` is given each value once the sentence has been read, so no value is ever grammar.
    pub fn parse_filled(
        text: &str,
        table: &[Vec<String>],
        fill: impl Fn(&str) -> String,
    ) -> Option<Self> {
        let mut quoted = Quoted(Vec::new());
        if text.contains('§') && QUOTATION.replace_all(text, "").contains('§') {
            return None;
        }
        let marked = QUOTATION.replace_all(text, |found: &Captures| {
            let inner = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            quoted.0.push(fill(&inner.replace("\\\"", "\"")));
            format!("§{}", quoted.0.len() - 1)
        });
        let lower = one_line(&marked)
            .to_lowercase()
            .replace('’', "'")
            .replace("can't", "can not")
            .replace("cannot", "can not");
        let lower = lower.replace("won't", "will not").replace("n't", " not");
        let words = spaced(
            lower.trim_end_matches(['.', ':']).split(' ').filter(|it| !FILLERS.contains(it)),
        );
        let lead = form!(
            &words,
            r"(?:(?:i|we) (?:should |can )?(?:see|verify|check|expect|confirm) that |(?:i )?(?:verify|ensure|expect) )?(?<rest>.*)"
        )?;
        let words = any(&lead, &["rest"]);
        let found = form!(
            words,
            r"(?<subject>.+?) (?:should|must|will|shall|does|do|can)(?<not> not| never| no longer)?(?<only> only)? (?:be able to )?(?<verb>[a-z]+) ?(?<rest>.*)"
        );
        let found = found.or_else(|| form!(
            words,
            r"(?<subject>.+?)(?<not> no longer| never| not)?(?<only> only)? (?:to (?<base>be|have|contain|show|say|see|equal)|(?<verb>is|are|am|has|have|sees?|land|exists?|appears?|disappears?|closes|opens",
            r"|(?:contain|include|list|show|display|read|say|equal|start|begin|end|remain|stay|hold|offer|ask|come)s))\b(?<after> not| no longer)? ?(?<rest>.*)"
        ))?;
        let (mut subject, mut rest) = (any(&found, &["subject"]), any(&found, &["rest"]));
        let mut denials = ["not", "after"].iter().filter(|it| found.name(it).is_some()).count();
        for side in [&mut subject, &mut rest] {
            denials += usize::from(side.starts_with("no "));
            *side = side.trim_start_matches("no ").trim_start_matches("any ");
        }
        let rest =
            if found.name("only").is_some() { format!("only {rest}") } else { rest.to_owned() };
        let rest = rest
            .trim_end_matches(" anymore")
            .trim_end_matches(" any more")
            .trim_end_matches(" on page")
            .trim_end_matches(" anywhere");
        let verb = match any(&found, &["verb", "base"]) {
            "be" | "is" | "are" | "am" => "is",
            "have" | "has" => "has",
            other => other.strip_suffix('s').unwrap_or(other),
        };
        let (thing, test, is_contrary) = match table {
            [] => quoted.sentence(subject, verb, rest)?,
            _ => quoted.with_a_table(
                subject,
                verb,
                rest,
                table.iter().map(|row| row.iter().map(|it| fill(it)).collect()).collect(),
            )?,
        };
        let named = form!(
            words,
            r"(?:.* (?:in|of|from|among) )?(?<table>(?:§\d+|[a-z]+) (?:table|grid))\b.*"
        );
        let table = named.and_then(|found| quoted.table(&found["table"])).unwrap_or_default();
        // An empty text is in every page.
        let is_void =
            matches!(&test, Test::Has(texts) if texts.iter().any(|it| it.trim().is_empty()));
        (denials < 2 && !is_void).then_some(Self {
            thing,
            test,
            is_denied: (denials == 1) != is_contrary,
            table,
        })
    }
}

fn is_the_viewer(subject: &str) -> bool {
    ["i", "we", "you", "user", "they", "there", "page", "screen", "it", "site", "application"]
        .contains(&subject)
}

fn shows(verb: &str) -> bool {
    [
        "see", "find", "has", "contain", "include", "list", "show", "display", "say", "read",
        "hold", "offer", "ask", "get",
    ]
    .contains(&verb)
}

impl Quoted {
    fn sentence(&self, subject: &str, verb: &str, rest: &str) -> Option<Said> {
        let is = ["is", "remain", "stay", "become", "equal", "match"].contains(&verb);
        if is_the_viewer(subject) {
            return match () {
                _ if subject == "there" && is || shows(verb) => self.presence(rest),
                _ if is || verb == "land" || verb == "end" => self.whereabouts(rest),
                _ => None,
            };
        }
        let visibility = form!(
            rest,
            r"(?:visible|displayed|shown|showing|present|listed|available|there|open|(?<not>hidden|gone|absent|invisible|missing|closed|removed))(?: (?<place>.+))?"
        );
        let appearance = match (verb, visibility) {
            ("is" | "remain" | "stay" | "become", Some(found)) => {
                Some((any(&found, &["place"]), found.name("not").is_some()))
            }
            ("appear" | "exist" | "open" | "come", _) => Some((rest, false)),
            ("disappear" | "close", _) => Some((rest, true)),
            ("is", _)
                if form!(rest, "(?:before|above|after|below|in|among) .+").is_some()
                    && !["in focus", "in error"].contains(&rest) =>
            {
                Some((rest, false))
            }
            _ => None,
        };
        // "The status is open" is about its value.
        let is_a_state = form!(rest, "open|closed|available|missing").is_some()
            && !matches!(
                self.thing(subject),
                Some(Thing::Region(..))
                    | Some(Thing::Control { kind: Kind::Button | Kind::Link, .. })
            );
        if let Some((place, is_absent)) = appearance.filter(|_| !is_a_state) {
            let place =
                place.strip_prefix("from ").map_or(place.to_owned(), |it| format!("in {it}"));
            let (thing, test, is_contrary) = self.presence(format!("{subject} {place}").trim())?;
            return Some((thing, test, is_contrary != is_absent));
        }
        if is
            && let Some(found) = form!(rest, r"(?:selected|chosen) (?:in|for|from|as) (?<list>.+)")
        {
            let option =
                self.value(subject.trim_start_matches("option ").trim_end_matches(" option"))?;
            return Some((self.options_of(&found["list"], true)?, Test::Is(option), false));
        }
        if let Some(found) = form!(
            subject,
            r"(?:selected|chosen) (?:option|value) (?:in|of|for) (?<list>.+)|selected (?<bare>.+)"
        ) {
            return Some((
                self.options_of(any(&found, &["list", "bare"]), true)?,
                Test::Is(self.value(rest).filter(|_| is)?),
                false,
            ));
        }
        if let Some(found) = form!(subject, r"number of (?<things>.+)") {
            let (what, place) = found["things"]
                .split_once(" in ")
                .map_or((&found["things"], String::new()), |(a, b)| (a, format!(" in {b}")));
            return self.count(&format!("{rest} {what}{place}"), None).filter(|_| is);
        }
        let thing =
            self.thing(subject).or_else(|| self.cell_of_a_record(subject)).or_else(|| {
                // The page is of one record, so the word for that says nothing more.
            let label = form!(subject, r"(?:[a-z]+'s )?(?<it>§\d+)(?: (?:shown|displayed))?(?: (?:on|of) (?:this )?[a-z]+)?");
            let label = label.as_ref().map_or(subject, |found| any(found, &["it"]));
            self.name(label.trim_start_matches("value of ").trim_end_matches(" value"))
                    .map(Thing::Labelled)
            })?;
        match verb {
            "start" | "begin" => {
                Some((thing, Test::StartsWith(self.value(rest.strip_prefix("with ")?)?), false))
            }
            "end" => Some((
                thing,
                Test::EndsWith(
                    self.value(rest.strip_prefix("with ").or(rest.strip_prefix("in "))?)?,
                ),
                false,
            )),
            _ if is => self.state(thing, rest),
            _ if shows(verb) => self.content(thing, verb, rest),
            _ => None,
        }
    }

    /// Such as `the "Status" of "Ada"`.
    fn cell_of_a_record(&self, words: &str) -> Option<Thing> {
        let found = form!(words, r"(?<column>.+) (?:of|for) (?<key>§\d+)")?;
        let rows = Rows::With(vec![self.value(&found["key"])?]);
        Some(Thing::Cell { column: self.name(&found["column"]).filter(|it| it != "value")?, rows })
    }

    fn options_of(&self, list: &str, chosen: bool) -> Option<Thing> {
        let named = || {
            self.name(list.trim_end_matches(" list")).map(|name| Thing::Control {
                name,
                kind: Kind::Field,
                within: None,
            })
        };
        Some(Thing::Options { of: Box::new(self.control(list).or_else(named)?), chosen })
    }

    fn whereabouts(&self, rest: &str) -> Option<Said> {
        if let Some(title) = rest.strip_prefix("titled ") {
            return Some((Thing::Title, Test::Is(self.value(title)?), false));
        }
        let found = form!(
            rest,
            r"(?:(?:back |up )?(?:on|at)|(?:redirected|taken|sent|returned|brought)(?: back)? to) ",
            r"(?:(?:page |url |address |path )?(?<it>§\d+)(?: page)?|(?<name>[a-z ]+) page)"
        )?;
        let wanted = self.name(any(&found, &["it", "name"]))?;
        let is_an_address = wanted.starts_with('/') || wanted.contains("://");
        Some((
            if is_an_address { Thing::Address } else { Thing::NamedPage },
            Test::Is(wanted),
            false,
        ))
    }

    /// What follows "I see" or "there is".
    fn presence(&self, words: &str) -> Option<Said> {
        if let Some(said) = self.count(words, None) {
            return Some(said);
        }
        if let Some(found) = form!(
            words,
            r"(?<one>§\d+) (?:(?<before>before|above)|after|below) (?<other>§\d+)(?: in (?<place>.+))?"
        ) {
            let [one, other] = [self.value(&found["one"])?, self.value(&found["other"])?];
            let test = if found.name("before").is_some() {
                Test::Before(one, other)
            } else {
                Test::Before(other, one)
            };
            return Some((
                found.name("place").map_or(Some(Thing::Page), |it| self.thing(it.as_str()))?,
                test,
                false,
            ));
        }
        if let Some(found) = form!(
            words,
            r"(?:page )?(?:(?<title>title)|heading|headline) (?<it>§\d+)|(?<own>§\d+) (?:heading|headline)"
        ) {
            let thing = if found.name("title").is_some() { Thing::Title } else { Thing::Heading };
            return Some((thing, Test::Is(self.value(any(&found, &["it", "own"]))?), false));
        }
        if let Some(found) =
            form!(words, r"(?<it>§\d+) column(?: header)?|column (?:header )?(?<own>§\d+)")
        {
            return Some((
                Thing::Columns,
                Test::Is(self.value(any(&found, &["it", "own"]))?),
                false,
            ));
        }
        if let Some(found) = form!(
            words,
            r"(?:(?:success|confirmation|warning|validation|error|flash|info|status) )?(?:(?:text|message|error|warning|notice|notification|alert|words?|value|hint|label|badge|banner|toast) )?",
            r"(?:(?:saying|that says|reading|containing) )?(?<texts>§\d+(?:(?:,|,? and) §\d+)*)(?: (?:error message|message|error|text|label|badge|warning))?",
            r"(?: (?:(?<beside>next to|beside|under|below|beneath|near|against|for|as)|(?<on>on|at)|in|inside|within|among) (?<place>.+))?"
        ) {
            let (test, place) = (Test::Has(self.values(&found["texts"])?), any(&found, &["place"]));
            let is_a_remark = form!(words, r".*\b(?:error|message|warning|hint)\b.*").is_some();
            let thing = match self.thing(place) {
                _ if place.is_empty() && form!(words, r".*\berror\b.*").is_some() => {
                    Thing::Region("complaint", String::new())
                }
                _ if place.is_empty() && words.contains("success") => {
                    Thing::Region("good news", String::new())
                }
                _ if place.is_empty() => Thing::Page,
                Some(Thing::Control { name, within: None, .. })
                    if is_a_remark || found.name("beside").or(found.name("on")).is_some() =>
                {
                    Thing::Beside(name)
                }
                None if found.name("beside").or(found.name("on")).is_some() => Thing::Beside(
                    self.name(place.trim_end_matches(" label").trim_end_matches(" heading"))?,
                ),
                None => Thing::Region("section", self.name(place)?),
                Some(other) => other,
            };
            return Some((thing, test, false));
        }
        if let Some(found) = form!(
            words,
            r"(?:validation )?errors?(?: messages?)? (?:next to|beside|under|below|for|on) (?<field>.+)"
        ) {
            return Some((
                self.control(&found["field"])
                    .or_else(|| self.name(&found["field"]).map(Thing::Labelled))?,
                Test::State("invalid"),
                false,
            ));
        }
        if let Some(found) = form!(
            words,
            r"(?<it>.+?) (?:saying|asking|titled|that says|reading|containing|with (?:text|message|title)) (?<text>§\d+)|(?<own>§\d+) (?<its>dialog|modal|pop-?up)"
        ) && let Some(thing @ Thing::Region(..)) = self.thing(any(&found, &["it", "its"]))
        {
            return Some((
                thing,
                Test::Has(vec![self.value(any(&found, &["text", "own"]))?]),
                false,
            ));
        }
        // A table that no word finds is not the one that was named.
        self.thing(words)
            .filter(|it| !matches!(it, Thing::Page | Thing::Title | Thing::Address))
            .map(|thing| (thing, Test::Exists, false))
    }

    /// Such as `at least 2 rows in the table`. `owner` is what has them.
    fn count(&self, words: &str, owner: Option<&Thing>) -> Option<Said> {
        let found = form!(
            words,
            r"(?:(?<how>exactly|only|just|at least|at most|more than|fewer than|less than) )?(?<number>\d{1,9}|§\d+|[a-z]+) (?<what>.+?)",
            r"(?: (?:listed|shown|displayed))?(?: (?:in|on) (?<place>.+))?"
        )?;
        let number = &found["number"];
        let number = NUMBERS
            .iter()
            .position(|it| *it == number)
            .or_else(|| self.value(number)?.parse().ok())?;
        let orders = match any(&found, &["how"]) {
            "at least" => vec![Equal, Greater],
            "at most" => vec![Equal, Less],
            "more than" => vec![Greater],
            "fewer than" | "less than" => vec![Less],
            _ => vec![Equal],
        };
        let place = found
            .name("place")
            .map(|it| self.thing(it.as_str()))
            .map_or(Some(owner.cloned()), |it| it.map(Some))?;
        let thing = match (&found["what"], place) {
            ("option" | "options", Some(of @ Thing::Control { .. })) => {
                Thing::Options { of: Box::new(of), chosen: false }
            }
            ("columns", _) => Thing::Columns,
            (what, place) if let Some(Thing::Control { name, kind, .. }) = self.control(what) => {
                Thing::Control {
                    name,
                    kind,
                    within: place.filter(|it| *it != Thing::Page).map(Box::new),
                }
            }
            (what, None | Some(Thing::Page))
                if let Some(thing @ Thing::Region(..)) = self.thing(what) =>
            {
                thing
            }
            (what, None | Some(Thing::Page | Thing::Table(_)))
                if let Some(rows @ Rows::With(_)) = self.rows(&what.replacen("rows", "row", 1)) =>
            {
                Thing::Row(rows)
            }
            (
                "row" | "rows" | "data rows" | "table rows" | "results" | "result" | "records"
                | "record" | "entries" | "entry",
                None | Some(Thing::Page),
            ) => Thing::Table(String::new()),
            // One noun can only say what the rows are. With another word it might mean some of them.
            (
                "row" | "rows" | "data rows" | "result" | "results" | "record" | "records"
                | "entry" | "entries" | "item" | "items",
                Some(table @ Thing::Table(_)),
            ) => table,
            (what, Some(Thing::Table(_))) if form!(what, "[a-z]+").is_some() => {
                Thing::Table(what.to_owned())
            }
            (what, None) if form!(what, "[a-z]+s").is_some() => Thing::Table(what.to_owned()),
            _ => return None,
        };
        Some((thing, Test::Count(orders, number), false))
    }

    /// What follows "is".
    fn state(&self, thing: Thing, rest: &str) -> Option<Said> {
        let (state, is_contrary) = match rest.trim_end_matches(" by default") {
            "empty" | "blank" | "cleared" => return Some((thing, Test::Empty, false)),
            "filled" | "filled in" => return Some((thing, Test::Empty, true)),
            "checked" | "ticked" | "on" | "switched on" | "turned on" => ("checked", false),
            "unchecked" | "unticked" | "off" | "switched off" | "turned off" => ("checked", true),
            "selected" | "active" | "highlighted" | "chosen" => ("selected", false),
            "unselected" | "deselected" => ("selected", true),
            "disabled" | "greyed out" | "grayed out" => ("disabled", false),
            "enabled" | "clickable" => ("disabled", true),
            "required" | "mandatory" | "marked as required" => ("required", false),
            "optional" => ("required", true),
            "read-only" | "readonly" | "read only" => ("readonly", false),
            "editable" => ("readonly", true),
            "focused" | "in focus" => ("focused", false),
            "expanded" => ("expanded", false),
            "collapsed" => ("expanded", true),
            "invalid" | "marked as invalid" | "marked invalid" | "flagged as invalid"
            | "in error" => ("invalid", false),
            "valid" => ("invalid", true),
            _ => {
                let found = form!(
                    rest,
                    r"(?:(?:set|equal|changed) to |to |exactly |(?:pre-?)?filled (?:in )?with )?(?<value>.+)"
                )?;
                let thing = match thing {
                    Thing::Cell { column, rows: Rows::Any } => {
                        Thing::Cell { column, rows: Rows::Every }
                    }
                    other => other,
                };
                return Some((thing, Test::Is(self.value(&found["value"])?), false));
            }
        };
        matches!(thing, Thing::Control { .. } | Thing::Labelled(_)).then_some((
            thing,
            Test::State(state),
            is_contrary,
        ))
    }

    /// What follows "has" or "shows".
    fn content(&self, thing: Thing, verb: &str, rest: &str) -> Option<Said> {
        if let Some(said) = self.count(rest, Some(&thing)) {
            return Some(said);
        }
        let name = match &thing {
            Thing::Control { name, within: None, .. } | Thing::Labelled(name) => Some(name.clone()),
            _ => None,
        };
        let is_a_control = matches!(thing, Thing::Control { .. } | Thing::Labelled(_));
        let options = |chosen| Thing::Options { of: Box::new(thing.clone()), chosen };
        if let Some(found) = form!(rest, r"(?:validation )?(?:error|message|error message|hint)(?: (?:saying )?(?<text>§\d+))?|errors").filter(|_| is_a_control) {
            return Some(match found.name("text") {
                Some(text) => (Thing::Beside(name?), Test::Has(vec![self.value(text.as_str())?]), false),
                None => (thing, Test::State("invalid"), false),
            });
        }
        if let Some(found) = form!(
            rest,
            r"(?:option )?(?<chosen>§\d+) selected|option (?<offered>§\d+)|(?<own>§\d+) option"
        )
        .filter(|_| is_a_control)
        {
            return Some((
                options(found.name("chosen").is_some()),
                Test::Is(self.value(any(&found, &["chosen", "offered", "own"]))?),
                false,
            ));
        }
        if let Some(found) = form!(
            rest,
            r"(?<value>§\d+|\d+) (?:in|under) (?:its )?(?<column>.+?)(?: column)?|(?<first>§\d+|[a-z]+) (?:of |set to )?(?<then>§\d+)"
        ) && let Thing::Row(rows) = &thing
            && !["text", "value"].contains(&any(&found, &["first"]))
        {
            let cell = Thing::Cell {
                column: self.name(any(&found, &["column", "first"]))?,
                rows: rows.clone(),
            };
            return Some((cell, Test::Is(self.value(any(&found, &["value", "then"]))?), false));
        }
        let found = form!(
            rest,
            r"(?<only>only )?(?:(?<value>value|exactly)(?: of)? |text |words? |message )?(?<texts>.+)"
        )?;
        if let Some(mut texts) = self.values(&found["texts"]) {
            let is_whole = found.name("value").is_some()
                || is_a_control
                    && ["has", "show", "display", "read", "say", "hold"].contains(&verb)
                || matches!(thing, Thing::Title | Thing::Heading | Thing::Cell { .. })
                    && ["show", "display", "read", "say"].contains(&verb);
            return Some(match (thing.clone(), found.name("only")) {
                (Thing::Cell { column, rows: Rows::Any }, Some(_)) if texts.len() == 1 => {
                    (Thing::Cell { column, rows: Rows::Every }, Test::Is(texts.pop()?), false)
                }
                (thing @ Thing::Table(_), Some(_)) => (
                    thing,
                    Test::Table {
                        cells: texts.into_iter().map(|it| vec![it]).collect(),
                        in_order: false,
                        is_all: true,
                    },
                    false,
                ),
                (_, Some(_)) => return None,
                (_, None) if verb == "offer" => (options(false), Test::Has(texts), false),
                (thing, None) if is_whole && texts.len() == 1 => {
                    (thing, Test::Is(texts.pop()?), false)
                }
                (thing, None) => (thing, Test::Has(texts), false),
            });
        }
        match (self.presence(rest), rest, thing) {
            (_, "focus", thing) => Some((thing, Test::State("focused"), false)),
            (_, "rows" | "results" | "entries" | "records" | "value", thing) => {
                Some((thing, Test::Empty, true))
            }
            (Some(said @ (Thing::Row(_) | Thing::Columns, ..)), _, Thing::Table(_)) => Some(said),
            (Some((Thing::Control { name, kind, within: None }, Test::Exists, _)), _, place)
                if !is_a_control =>
            {
                Some((
                    Thing::Control { name, kind, within: Some(Box::new(place)) },
                    Test::Exists,
                    false,
                ))
            }
            _ => None,
        }
    }

    fn with_a_table(
        &self,
        subject: &str,
        verb: &str,
        rest: &str,
        cells: Vec<Vec<String>>,
    ) -> Option<Said> {
        let rest = rest
            .trim_end_matches(" values")
            .trim_end_matches(" these")
            .trim_end_matches(" following");
        let rest = [" with", " like", " matching", " containing"]
            .iter()
            .fold(rest, |rest, it| rest.trim_end_matches(it));
        let found = form!(
            rest,
            r"(?<only>(?:exactly|only) ?)?(?:as follows|(?:these|following|this) ?)?(?<what>(?:[a-z]+ )??[a-z]+)??",
            r"(?: ?(?:in|on) (?<place>(?:.+ )?(?:table|list|dialog|form|section|panel)))?(?<order>,? ?in (?:this |that |following )?order)?"
        )?;
        let what = any(&found, &["what"]);
        let thing = match (is_the_viewer(subject), found.name("place")) {
            _ if !shows(verb) && verb != "is" => return None,
            (_, None) if form!(subject, "(?:the )?(?:form )?fields").is_some() => Thing::Page,
            (true, None) => Thing::Page,
            (true, Some(place)) => self.thing(place.as_str())?,
            (false, None) => self.thing(subject)?,
            (false, Some(_)) => return None,
        };
        let thing = match thing {
            _ if what.ends_with("columns") || what.ends_with("headers") => Thing::Columns,
            of @ Thing::Control { .. } => Thing::Options { of: Box::new(of), chosen: false },
            other => other,
        };
        // An adjective would say something of them that no cell does.
        let is_plain = !what.contains(' ')
            || form!(
                what,
                r"\w+ (?:details|values|messages|information|headers|rows|errors|items)"
            )
            .is_some();
        let (in_order, is_all) =
            (found.name("order").is_some(), found.name("only").is_some() || verb == "is");
        is_plain.then_some((thing, Test::Table { cells, in_order, is_all }, false))
    }
}
