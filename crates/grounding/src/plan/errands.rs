//! The steps that are about more than one element, or about none: an address, a file, a drag, a wait.

use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::Element;
use webtiller_core::placeholder::filled_url;
use webtiller_core::text::pattern;

use super::Planner;
use crate::account::Account;
use crate::parse::tokens::{Token, implied, text_of};
use crate::parse::{Intent, UPLOAD, Verb};
use crate::words::is_one_of;
use crate::{Decision, Operation, Rivals, facts, offer};

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^([a-z][a-z\d+]*://\S+|about:blank|/\S*|(www\.\S+|localhost|[\d.]{7,15})(:\d+)?(/\S*)?)$",
    )
});
/// It might as well be a file's name.
static HOST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^([a-z\d-]+\.)+[a-z]{2,}(:\d+)?(/\S*)?$"));
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[/\\]|\.[[:alnum:]]{1,5}$"));
/// Plainly a file, and no user's name.
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)[/\\].*\.\w+$|\.(pdf|png|jpe?g|gif|svg|webp|csv|xlsx?|docx?|txt|zip|json|xml)$")
});
static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^wait (?:for )?(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?)\.?$")
});

impl Planner<'_> {
    pub(super) fn errand(&self, intent: &Intent) -> Option<Decision> {
        let [verb, rest @ ..] = &intent.tokens[..] else { return None };
        match verb.word.as_str() {
            "wait" => self.waiting(intent),
            "drag" => Some(self.dragging(rest)?),
            "upload" | "attach" => self.uploading(rest),
            "go" | "open" | "navigate" | "visit" | "browse" | "load" => self.going(intent, rest),
            _ if matches!(intent.verb, Verb::Select | Verb::Type | Verb::Other)
                && verb.is("choose select pick add") =>
            {
                let is_a_file =
                    rest.iter().any(|it| FILE.is_match(&self.instruction.filled(&text_in(it))));
                let is_an_option = || self.sole(&intent.spoken).is_some();
                self.uploading(rest)
                    .filter(|it| it.operation == Operation::Upload && is_a_file && !is_an_option())
            }
            _ => None,
        }
    }

    fn going(&self, intent: &Intent, rest: &[Token]) -> Option<Decision> {
        let mut telling = rest
            .iter()
            .filter(|it| !it.is("to the page url address site website at in browser please"));
        let (address, None) = (text_in(telling.next()?), telling.next()) else { return None };
        // Later in an address, a value is escaped.
        let filled = filled_url(&address, self.instruction.variables());
        let is_a_host = HOST.is_match(&filled) && intent.tokens[0].word != "open";
        let is_a_label = self.page.elements.iter().any(|each| each.name == filled);
        (filled.contains("://") || (ADDRESS.is_match(&filled) || is_a_host) && !is_a_label)
            .then(|| Decision { value: Some(address), ..Decision::new(Operation::Goto, Some(1.0)) })
    }

    fn uploading(&self, rest: &[Token]) -> Option<Decision> {
        let is_a_path = |it: &Token| PATH.is_match(&self.instruction.filled(&text_in(it)));
        let at = rest.iter().position(is_a_path)?;
        let place = [&implied(UPLOAD), &rest[..at], &rest[at + 1..]].concat();
        let place =
            Vec::from_iter(place.into_iter().filter(|it| !it.is("file document attachment")));
        let inputs =
            Vec::from_iter(self.page.elements.iter().filter(|it| offer::is_file_input(it)));
        // A page may have only a button or a zone that asks for the file.
        let as_a_button = [implied("click"), place[1..].to_vec()].concat();
        let element = self.sole(&place).or_else(|| {
            self.sole(&as_a_button).filter(|it| !it.traits.submits && it.role != "link")
        });
        let Some(element) = element else {
            let count = if inputs.is_empty() { "no" } else { "no one" };
            return Some(Decision::declined(
                format!("{count} field for a file fits it"),
                Rivals::MustBeSeen,
            ));
        };
        let rivals = Rivals::MustBeSeen;
        Some(Decision {
            value: Some(text_in(&rest[at])),
            rivals,
            ..Decision::on(element, Operation::Upload, 0.95)
        })
    }

    fn dragging(&self, rest: &[Token]) -> Option<Decision> {
        let rest = &rest[rest.iter().take_while(|it| it.is("and drop")).count()..];
        let ends = |at: usize| {
            let [start, end] = [&rest[..at], &rest[at + 1..]]
                .map(|it| self.sole(&[&implied("click"), it].concat()));
            start.zip(end).filter(|(start, end)| start.id != end.id && start.role != "slider")
        };
        let (start, end) =
            (1..rest.len()).filter(|at| rest[*at].is("to onto into on over")).find_map(ends)?;
        Some(Decision { onto: Some(end.clone()), ..Decision::on(start, Operation::Drag, 0.95) })
    }

    /// `None` is a wait for the page to settle.
    fn waiting(&self, intent: &Intent) -> Option<Decision> {
        if let Some(found) = DURATION.captures(&intent.text.to_lowercase()) {
            let unit = if found[2].starts_with('m') { 1.0 } else { 1000.0 };
            let value = Some(format!("{:.0}", found[1].parse::<f64>().ok()? * unit));
            return Some(Decision { value, ..Decision::new(Operation::Wait, Some(1.0)) });
        }
        let (text, is_to_go) = awaited_by(intent)?;
        let holds = facts::shows(self.page, &self.instruction.filled(&text)) != is_to_go;
        let operation = if holds { Operation::Done } else { Operation::Wait };
        Some(Decision { rivals: Rivals::MustBeSeen, ..Decision::new(operation, Some(1.0)) })
    }

    fn sole(&self, tokens: &[Token]) -> Option<&Element> {
        match self.reader.read(tokens) {
            Account::One(reading) => self.page.elements.get(reading.index),
            _ => None,
        }
    }
}

/// The text of `wait until "Saved" appears`, and whether it is to go away instead.
pub(super) fn awaited_by(intent: &Intent) -> Option<(String, bool)> {
    let is_a_name = |it: &&Token| it.literal.is_some() || it.is_capitalised();
    let rest = intent.tokens.get(1..).filter(|_| intent.command == Some(Operation::Wait))?;
    let start = rest.iter().position(|it| is_a_name(&it))?;
    let is_grammar = |it: &Token| {
        it.is("to is has appears appear shows disappears disappear goes message button text link")
    };
    let length = rest[start..].iter().position(is_grammar).unwrap_or(rest.len() - start);
    let text = rest[start].literal.clone().unwrap_or(text_of(&rest[start..start + length]));
    let leaves =
        |it: &Token| is_one_of(&it.word, "disappear disappears gone away vanishes hidden no not");
    Some((text, rest[..start].iter().chain(&rest[start + length.max(1)..]).any(leaves)))
}

fn text_in(token: &Token) -> String {
    token.literal.clone().unwrap_or(token.raw.trim_end_matches(['.', ',', ';']).to_owned())
}
