//! Makes a step's expectation of what its recording saw.

use std::sync::LazyLock;

use regex::Regex;

use super::binder::VariableBinder;
use crate::verdict::{
    Expectation, ExpectedDialog, ExpectedRequest, is_lookup, is_redirect, path_of, wording,
};
use crate::{Dialog, ExecutionResult, PageMessage, Request, Tone};
use webtiller_core::Mask;
use webtiller_core::text::{alphanumeric, pattern};

/// What differs from one record to the next: a variable, which a site may respell, a quotation, and
/// a run of text with a digit in it, such as an order's number.
static VARIES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(["“„«「])[^"“”»」]+(["“”»」])|\{\{[^}]*\}\}|[0-9A-Za-z_-]*[0-9][0-9A-Za-z_-]*"#)
});

pub(super) fn generalised(text: &str, binder: &VariableBinder) -> String {
    let starred = |found: &regex::Captures| match &found[0] {
        // "0 skipped" is a part of the good news.
        "0" if text.contains(' ') => "0".to_owned(),
        _ => [1, 2].map(|mark| found.get(mark).map_or("", |mark| mark.as_str())).join("*"),
    };
    VARIES.replace_all(&binder.words(text), starred).into_owned()
}

/// Writes paths with `*` for the parts that name a record.
#[derive(Default)]
pub(super) struct Paths {
    /// Parts that came with the choice of a record, and that nothing else explains.
    of_records: Vec<String>,
}

impl Paths {
    fn generalised(&self, url: &str, binder: &VariableBinder) -> String {
        let values = binder.values().filter(|value| value.len() > 2);
        let slugs: Vec<_> = values.map(|value| alphanumeric(value)).collect();
        let part = |part: &str| {
            let names_a_record = self.of_records.iter().any(|known| known == part)
                || part.contains('%')
                || !part.is_empty() && slugs.contains(&alphanumeric(part));
            if names_a_record { "*".to_owned() } else { generalised(part, binder) }
        };
        path_of(url).split('/').map(part).collect::<Vec<_>>().join("/")
    }

    /// After a click on the record that a variable picks.
    pub fn learn(&mut self, result: &ExecutionResult, binder: &VariableBinder) {
        let before = path_of(&result.effect.signs.url_before);
        let requested = result.outcome.writes.iter().map(|request| &request.url);
        for url in requested.chain([&result.effect.signs.url]) {
            if !self.generalised(url, binder).contains('*') {
                let path = path_of(url);
                let new = path.split('/').filter(|part| !before.split('/').any(|old| old == *part));
                self.of_records.extend(new.filter(|part| !part.is_empty()).map(str::to_owned));
            }
        }
    }
}

/// The message that a replay must see again. Ordinary text serves only where nothing surer does.
fn confirmation(result: &ExecutionResult, binder: &VariableBinder) -> Option<PageMessage> {
    let (effect, writes) = (&result.effect, &result.outcome.writes);
    let has_words = |message: &PageMessage| {
        let text = generalised(&message.text, binder);
        text.contains(char::is_alphabetic) && !wording::complains(&text)
    };
    let has_moved_on = writes.iter().any(is_redirect)
        || !effect.signs.new_document && effect.signs.form.is_taken();
    let tells = |message: &&PageMessage| match message.tone {
        Tone::Alert => !writes.is_empty(),
        Tone::Plain => !writes.is_empty() && !has_moved_on,
        _ => false,
    };
    let others = effect.messages.iter().filter(tells).cloned();
    result.outcome.confirmation.clone().into_iter().chain(others).find(has_words)
}

/// A question often names its record, and another is named otherwise. A count stays as it is.
pub(super) fn dialogs_of(result: &ExecutionResult, binder: &VariableBinder) -> Vec<ExpectedDialog> {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(["“„«「])[^"“”»」]+(["“”»」])|\{\{[^}]*\}\}( \{\{[^}]*\}\})*|#\d+|\d+(\?)"#)
    });
    let expected = |dialog: &Dialog| {
        let mut record = Mask::default();
        let names = result.element.as_deref().map(ExpectedDialog::names_beside);
        names.iter().flatten().for_each(|name| drop(record.add("record", name)));
        let text = record.redact(&binder.text(&dialog.message));
        ExpectedDialog {
            text: NAMES.replace_all(&text, "$1*$2$4").into_owned(),
            accept: dialog.accepted,
        }
    };
    result.dialogs.iter().filter(|dialog| dialog.is_a_question()).map(expected).collect()
}

pub(super) fn expectation_of(
    result: &ExecutionResult,
    binder: &VariableBinder,
    paths: &Paths,
) -> Expectation {
    let (action, effect, signs) = (&result.action, &result.effect, &result.effect.signs);
    if signs.is_cut_short {
        return Expectation { dialogs: dialogs_of(result, binder), ..Expectation::default() };
    }
    let is_by_the_page = action.may_submit() || action.locator().is_some();
    let has_moved = is_by_the_page && path_of(&signs.url_before) != path_of(&signs.url);
    let path = paths.generalised(&signs.url, binder);
    let writes = &result.outcome.writes;
    let is_heard = action.may_submit() || action.sets_a_control() || !writes.is_empty();
    let confirmation = confirmation(result, binder).filter(|_| is_heard);
    let mut requests: Vec<ExpectedRequest> = Vec::new();
    let answered = writes.iter().filter(|it| it.status.is_some_and(|status| status < 400));
    // A search leaves its form as it is, or leads to another page.
    let takes_the_form = effect.navigation.is_none() && signs.form.is_taken();
    let is_a_form = |it: &Request| takes_the_form && !it.traits.is_query && it.traits.carries_input;
    for request in answered.filter(|request| !is_lookup(request) || is_a_form(request)) {
        let (method, redirects) = (request.method.clone(), is_redirect(request));
        let expected =
            ExpectedRequest { method, path: paths.generalised(&request.url, binder), redirects };
        if !requests.contains(&expected) {
            requests.push(expected);
        }
    }
    let sends = !requests.is_empty();
    let is_usual = |message: &&PageMessage| {
        let PageMessage { text, tone, .. } = message;
        let is_bad = wording::complains(&binder.text(text)) || *tone == Tone::Error;
        let is_aside = *tone != Tone::Success && (*tone != Tone::Plain || confirmation.is_none());
        Some(*message) != confirmation.as_ref() && is_heard && (is_bad || sends && is_aside)
    };
    let usual =
        effect.messages.iter().filter(is_usual).map(|message| generalised(&message.text, binder));
    let is_an_error_page =
        effect.navigation.as_ref().is_some_and(|navigation| navigation.status >= Some(400));
    let is_silent = !has_moved && !sends && confirmation.is_none();
    Expectation {
        requests: (sends || action.may_submit()).then_some(requests),
        confirmed_at: Some(path.clone()).filter(|path| {
            !has_moved && confirmation.is_some() && path.contains(char::is_alphabetic)
        }),
        page: has_moved.then_some(path),
        usual: usual.filter(|text| text.contains(|each: char| !"* ".contains(each))).collect(),
        password: sends && signs.asks_for_password,
        leaves_form: sends && signs.form.is_taken(),
        change: action.may_submit() && is_silent && signs.changed,
        no_error: is_heard && !is_an_error_page,
        download: !effect.downloads.is_empty(),
        dialogs: dialogs_of(result, binder),
        text: confirmation.as_ref().map(|message| generalised(&message.text, binder)),
        tone: confirmation.map(|message| message.tone),
    }
}
