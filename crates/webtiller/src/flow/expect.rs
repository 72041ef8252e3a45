//! What a step should bring about.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

use super::locate::folded;
use super::record::Template;
use crate::action::Variables;
use crate::secrets::substitute;
use crate::text::pattern;
use crate::{Action, ExecutionResult};

static CONFIRMS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(success\w*|saved|stored|thanks?|added|created|sent|submitted|confirmed|completed?|updated|changed|deleted|removed|placed|accepted|received|welcome|booked|reserved|registered|subscribed|done|(order|booking|confirmation|reference) (number|no|id))\b",
    )
});
static COMPLAINS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(errors?|fail\w*|invalid|incorrect|wrong|denied|declined|rejected|unable|cannot|not|already|required|sorry|try again|please correct|out of stock|sold out|unavailable|expired|duplicate|blocked|refused|(log|sign) ?in again)\b|\b(no|zero|0|nothing|none) (\w+ ){0,3}(\w+ed|sent)\b|n['’]t\b|\b(ca|do|does|did|wo|is|are|was|were|has|have|could)n t\b",
    )
});
/// After a POST, "payment is required" or "not yet known" does not show that nothing was done.
static REFUSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(errors?|invalid|incorrect|denied|rejected|refused|unable|please correct|out of stock|sold out|field is required|already (exists|taken|in use|registered))\b|(\bnot|n['’]t) (be |been |a )?(valid|saved|added|created|sent|submitted|placed|accepted|allowed|found|processed)\b",
    )
});
/// Before a word of confirmation, these put it in the future: "will be placed".
static DEFERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(be|being|once|until)\b"));
/// "Please do not refresh" is no complaint.
static PLEADS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|[.!,:] |please )(do not|don['’]t) (refresh|reload|reply|close|share|forget|hesitate|press)\b",
    )
});
/// A login page says these too.
static GREETS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(thanks?|welcome)\b"));
/// A site that has broken down may have done the deed all the same.
static FALTERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)went wrong|try again|timed? ?out|server|internal|unexpected|gateway|unavailable|\b5\d\d\b",
    )
});
/// A run of text with a digit in it, such as an order's number.
static SERIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w-]*\d[\w-]*"));

/// `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expectation {
    /// The path that it leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// A confirmation that appears.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The path at which it was confirmed without moving. Reaching that is no straying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed_at: Option<String>,
    /// The page changes in some way.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub change: bool,
    /// Nothing appears that reads as an error.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_error: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub download: bool,
}

pub(super) enum Verdict {
    Met,
    /// The page confirmed it in other words.
    Reworded(Expectation),
    /// The page said that it would not, as of a value that is not valid.
    Refused(String),
    Unmet(String),
}

pub(super) fn path_of(url: &str) -> String {
    let Ok(url) = Url::parse(url) else { return url.to_owned() };
    // A single-page application may keep its route in the fragment.
    let route = url
        .fragment()
        .filter(|fragment| fragment.starts_with(['/', '!']))
        .and_then(|route| route.split('?').next());
    url.path().to_owned() + &route.map(|route| format!("#{route}")).unwrap_or_default()
}

fn said(result: &ExecutionResult) -> impl Iterator<Item = &String> {
    let news = result.trace.news.iter().flat_map(|news| news.texts.iter().chain(&news.form_fault));
    let alerts =
        result.dialogs.iter().filter(|dialog| dialog.kind == "alert").map(|dialog| &dialog.message);
    news.chain(alerts)
}

/// A variable's value may have any word in it.
fn complains(text: &str, template: &Template) -> bool {
    COMPLAINS.is_match(&PLEADS.replace_all(&template.text(text), " "))
}

pub(super) fn confirmation<'a>(
    result: &'a ExecutionResult,
    template: &Template,
) -> Option<&'a String> {
    said(result).find(|text| {
        let plain = template.text(text);
        CONFIRMS.find(&plain).is_some_and(|word| !DEFERS.is_match(&plain[..word.start()]))
            && !complains(text, template)
    })
}

/// A sign-up has the fields of a login, so the button must say which it is. Enter has only the path.
pub(super) fn logs_in(result: &ExecutionResult) -> bool {
    static LOGS_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(log|sign)[ _-]?(in|on)\b"));
    match &result.trace.element {
        Some(button) if button.role == "button" => LOGS_IN.is_match(&button.name),
        _ => LOGS_IN.is_match(&path_of(&result.trace.url_before)),
    }
}

/// With `*` for the numbers, and for the variables, which a site may respell.
fn generalised(text: &str) -> String {
    static ANY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{[^}]*\}\}"));
    SERIAL.replace_all(&ANY.replace_all(text, "*"), "*").into_owned()
}

/// Whether the text has the wanted pieces, and nothing before their end that denies or defers them.
fn affirms(text: &str, wanted: &str, variables: &Variables) -> bool {
    let text = folded(text);
    let pieces = wanted.split('*').filter(|piece| piece.contains(char::is_alphanumeric));
    let end = pieces
        .map(folded)
        .try_fold(0, |from, piece| text[from..].find(&piece).map(|at| from + at + piece.len()));
    let doubts = |text: &str| COMPLAINS.find_iter(text).chain(DEFERS.find_iter(text)).count();
    let harmless: usize = variables.values().map(String::as_str).chain([wanted]).map(doubts).sum();
    end.is_some_and(|end| doubts(&text[..end]) <= harmless)
}

fn is_at(url: &str, wanted: &str) -> bool {
    let source = wanted
        .trim_end_matches('/')
        .split('*')
        .map(regex::escape)
        .collect::<Vec<_>>()
        .join("[^/]*");
    Regex::new(&format!("^{source}/?$")).is_ok_and(|path| path.is_match(&path_of(url)))
}

impl Expectation {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn of(result: &ExecutionResult, template: &Template) -> Self {
        let trace = &result.trace;
        let is_by_the_page = result.action.commits() || result.action.locator().is_some();
        let has_moved = is_by_the_page && path_of(&trace.url_before) != path_of(&trace.url_after);
        let path = generalised(&template.text(&path_of(&trace.url_after)));
        let page = has_moved.then(|| path.clone());
        let text = confirmation(result, template).map(|text| generalised(&template.text(text)));
        Self {
            confirmed_at: Some(path)
                .filter(|path| !has_moved && text.is_some() && path.contains(char::is_alphabetic)),
            change: page.is_none()
                && text.is_none()
                && trace.news.as_ref().is_some_and(|news| news.changed),
            no_error: trace.news.is_some() && !said(result).any(|text| complains(text, template)),
            page,
            text,
            download: !result.downloads.is_empty(),
        }
    }

    /// `url` is the page's now. `shown` is its text now, for a confirmation that came late.
    pub fn judge(
        &self,
        result: &ExecutionResult,
        url: &str,
        shown: &str,
        variables: &Variables,
        template: &Template,
    ) -> Verdict {
        let needed_no_click = matches!(result.action, Action::Check { .. })
            && result
                .trace
                .news
                .as_ref()
                .is_some_and(|news| news.checked.is_none() && !news.changed);
        if needed_no_click {
            return Verdict::Met;
        }
        let fill = |text: &String| substitute(text, |name| variables.get(name));
        let complaint = said(result).find(|text| complains(text, template));
        let texts = || said(result).map(String::as_str).chain(shown.lines());
        let is_confirmed = |wanted: &str| {
            texts().any(|text| {
                affirms(text, wanted, variables)
                    && (COMPLAINS.is_match(wanted) || !complains(text, template))
            })
        };
        let may_be_confirmed = confirmation(result, template).is_some()
            || self
                .text
                .iter()
                .map(fill)
                .any(|wanted| texts().any(|text| affirms(text, &wanted, variables)));
        let has_strayed = self.page.is_none()
            && path_of(&result.trace.url_before) != path_of(url)
            && !self.confirmed_at.as_ref().is_some_and(|path| is_at(url, path));
        let is_reworded = confirmation(result, template)
            .is_some_and(|text| CONFIRMS.is_match(&GREETS.replace_all(text, "")));
        let wrong_page = self.page.as_ref().map(fill).filter(|page| !is_at(url, page));
        let missing_text = self.text.as_ref().map(fill).filter(|text| !is_confirmed(text));
        let is_unchanged = result.trace.news.as_ref().is_some_and(|news| !news.changed)
            && result.trace.url_before == url
            && result.dialogs.is_empty();
        let cause = match (wrong_page, missing_text) {
            (None, None) if self.download && result.downloads.is_empty() => {
                "nothing was downloaded".to_owned()
            }
            (None, None) if self.change && is_unchanged => "the page did not change".to_owned(),
            (None, None) if self.no_error && complaint.is_some() => "an error appeared".to_owned(),
            (None, None) => return Verdict::Met,
            (None, _) if is_reworded && !has_strayed && complaint.is_none() => {
                return Verdict::Reworded(Self::of(result, template));
            }
            (Some(page), _) => format!("the page is {}, not {page}", path_of(url)),
            (_, Some(text)) => format!("{text:?} did not appear"),
        };
        let is_plain_refusal = !said(result).any(|text| FALTERS.is_match(text))
            && (!result.trace.has_posted || said(result).any(|text| REFUSES.is_match(text)));
        match complaint {
            // Beside a confirmation, a complaint may be about something else.
            Some(text) if is_plain_refusal && !may_be_confirmed => {
                Verdict::Refused(format!("{cause}, and it says {text:?}"))
            }
            Some(text) => Verdict::Unmet(format!("{cause}, and it says {text:?}")),
            None => Verdict::Unmet(cause),
        }
    }
}
