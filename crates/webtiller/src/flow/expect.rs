//! Makes a step's expectation of what its recording saw.

use std::sync::LazyLock;

use regex::Regex;
use webtiller_browser::FormFate;

use super::template::Template;
use crate::text::pattern;
use crate::verdict::{Expectation, ExpectedRequest, is_redirect, path_of, wording};
use crate::{ExecutionResult, PageMessage, Tone};

/// What differs from one record to the next: a variable, which a site may respell, a quotation, and
/// a run of text with a digit in it, such as an order's number.
static VARIES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(["“„«「])[^"“”»」]+(["“”»」])|\{\{[^}]*\}\}|[0-9A-Za-z_-]*[0-9][0-9A-Za-z_-]*"#)
});

pub(super) fn generalised(text: &str, template: &Template) -> String {
    let starred = |found: &regex::Captures| match &found[0] {
        // "0 skipped" is a part of the good news.
        "0" if text.contains(' ') => "0".to_owned(),
        _ => [1, 2].map(|mark| found.get(mark).map_or("", |mark| mark.as_str())).join("*"),
    };
    VARIES.replace_all(&template.text(text), starred).into_owned()
}

fn squeezed(text: &str) -> String {
    text.to_lowercase().replace(|each: char| !each.is_alphanumeric(), "")
}

/// Writes paths with `*` for the parts that name a record.
#[derive(Default)]
pub(super) struct Paths {
    /// Parts that came with the choice of a record, and that nothing else explains.
    of_records: Vec<String>,
}

impl Paths {
    fn generalised(&self, url: &str, template: &Template) -> String {
        let slugs: Vec<_> = template
            .values()
            .filter(|value| value.len() > 2)
            .map(|value| squeezed(value))
            .collect();
        let part = |part: &str| {
            let names_a_record = self.of_records.iter().any(|known| known == part)
                || part.contains('%')
                || !part.is_empty() && slugs.contains(&squeezed(part));
            if names_a_record { "*".to_owned() } else { generalised(part, template) }
        };
        path_of(url).split('/').map(part).collect::<Vec<_>>().join("/")
    }

    /// After a click on the record that a variable picks.
    pub fn learn(&mut self, result: &ExecutionResult, template: &Template) {
        let before = path_of(&result.effect.signs.url_before);
        let requested = result.outcome.writes.iter().map(|request| &request.url);
        for url in requested.chain([&result.effect.signs.url]) {
            if !self.generalised(url, template).contains('*') {
                let path = path_of(url);
                let new = path.split('/').filter(|part| !before.split('/').any(|old| old == *part));
                self.of_records.extend(new.filter(|part| !part.is_empty()).map(str::to_owned));
            }
        }
    }
}

/// The message that a replay must see again. Ordinary text serves only where nothing surer does.
fn confirmation(result: &ExecutionResult, template: &Template) -> Option<PageMessage> {
    let (effect, writes) = (&result.effect, &result.outcome.writes);
    let has_words = |message: &PageMessage| {
        let text = generalised(&message.text, template);
        text.contains(char::is_alphabetic) && !wording::complains(&text)
    };
    let has_moved_on = writes.iter().any(is_redirect)
        || !effect.signs.new_document
            && matches!(effect.signs.form, FormFate::Reset | FormFate::Gone);
    let tells = |message: &&PageMessage| match message.tone {
        Tone::Alert => !writes.is_empty(),
        Tone::Plain => !writes.is_empty() && !has_moved_on,
        _ => false,
    };
    let others = effect.messages.iter().filter(tells).cloned();
    result.outcome.confirmation.clone().into_iter().chain(others).find(has_words)
}

pub(super) fn expectation_of(
    result: &ExecutionResult,
    template: &Template,
    paths: &Paths,
) -> Expectation {
    let (action, effect, signs) = (&result.action, &result.effect, &result.effect.signs);
    let is_by_the_page = action.may_submit() || action.locator().is_some();
    let has_moved = is_by_the_page && path_of(&signs.url_before) != path_of(&signs.url);
    let path = paths.generalised(&signs.url, template);
    let is_heard =
        action.may_submit() || action.sets_a_control() || !result.outcome.writes.is_empty();
    let confirmation = confirmation(result, template).filter(|_| is_heard);
    let mut requests: Vec<ExpectedRequest> = Vec::new();
    let answered = result
        .outcome
        .writes
        .iter()
        .filter(|request| request.status.is_some_and(|status| status < 400));
    // A search leaves its form as it is, or leads to another page.
    let takes_the_form =
        effect.navigation.is_none() && matches!(signs.form, FormFate::Reset | FormFate::Gone);
    for request in answered.filter(|request| {
        !crate::verdict::is_lookup(request)
            || takes_the_form && !request.traits.is_query && request.traits.carries_input
    }) {
        let (method, redirects) = (request.method.clone(), is_redirect(request));
        let expected =
            ExpectedRequest { method, path: paths.generalised(&request.url, template), redirects };
        if !requests.contains(&expected) {
            requests.push(expected);
        }
    }
    let sends = !requests.is_empty();
    let is_usual = |message: &&PageMessage| {
        Some(*message) != confirmation.as_ref()
            && is_heard
            && (wording::complains(&template.text(&message.text))
                || message.tone == Tone::Error
                || sends
                    && message.tone != Tone::Success
                    && (message.tone != Tone::Plain || confirmation.is_none()))
    };
    let usual =
        effect.messages.iter().filter(is_usual).map(|message| generalised(&message.text, template));
    let is_an_error_page =
        effect.navigation.as_ref().is_some_and(|navigation| navigation.status >= Some(400));
    Expectation {
        requests: (sends || action.may_submit()).then_some(requests),
        confirmed_at: Some(path.clone()).filter(|path| {
            !has_moved && confirmation.is_some() && path.contains(char::is_alphabetic)
        }),
        page: has_moved.then_some(path),
        usual: usual.filter(|text| text.contains(|each: char| !"* ".contains(each))).collect(),
        password: sends && signs.asks_for_password,
        leaves_form: sends && matches!(signs.form, FormFate::Reset | FormFate::Gone),
        change: action.may_submit()
            && !has_moved
            && !sends
            && confirmation.is_none()
            && signs.changed,
        no_error: is_heard && !is_an_error_page,
        download: !effect.downloads.is_empty(),
        text: confirmation.as_ref().map(|message| generalised(&message.text, template)),
        tone: confirmation.map(|message| message.tone),
    }
}
