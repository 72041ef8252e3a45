//! What a step's recording saw, and so what its replay is held to.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;
use webtiller_grounding::matching::gaps;

use super::{is_redirect, wording};
use crate::{Effect, PageMessage, Request, Tone};
use webtiller_core::ElementDescriptor;
use webtiller_core::placeholder::{Variables, substitute};

/// `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Expectation {
    /// The writes that it makes. An empty list says that it makes none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<Vec<ExpectedRequest>>,
    /// The path that it leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// A confirmation that appears.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// That confirmation is a whole message of this tone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
    /// The path at which it was confirmed without moving. Reaching that is no straying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed_at: Option<String>,
    /// Other messages that appear, and so are no cause for doubt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub usual: Vec<String>,
    /// The form closes, or is emptied.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub leaves_form: bool,
    /// It leads to a password field, which otherwise means that the login has expired.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub password: bool,
    /// The page changes in some way.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub change: bool,
    /// Nothing appears that looks or reads as an error.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_error: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub download: bool,
    /// The questions that the page may ask. Any other is dismissed, and stops the flow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<ExpectedDialog>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExpectedDialog {
    pub text: String,
    pub accept: bool,
}

impl ExpectedDialog {
    /// What a question may call the element's record: its cells, and the names and codes around it.
    pub fn names_beside(element: &ElementDescriptor) -> Vec<String> {
        let is_a_label =
            |text: &str| element.beside.iter().chain([&element.name]).any(|it| it.contains(text));
        let cells =
            element.lines.iter().filter(|cell| element.in_row && !cell.contains(&element.name));
        let words =
            element.lines.iter().chain([&element.heading]).flat_map(|it| it.split_whitespace());
        let words = words.map(|word| word.trim_matches(|each: char| !each.is_alphanumeric()));
        let names = words
            .filter(|word| word.starts_with(char::is_uppercase) || word.contains(char::is_numeric));
        let all = cells.map(String::as_str).chain(names);
        all.filter(|name| name.chars().count() > 1 && !is_a_label(name))
            .map(str::to_owned)
            .collect()
    }

    /// `data` is what may stand for a `*`, beside numbers and quotations.
    pub fn is(&self, text: &str, data: &[String]) -> bool {
        wording::is_the_same(text, &self.text, data)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExpectedRequest {
    pub method: String,
    pub path: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redirects: bool,
}

impl ExpectedRequest {
    pub fn is_like(&self, request: &Request) -> bool {
        self.method.eq_ignore_ascii_case(&request.method) && is_at(&request.url, &self.path)
    }
}

impl fmt::Display for ExpectedRequest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path)
    }
}

pub(crate) fn path_of(url: &str) -> String {
    let Ok(url) = Url::parse(url) else { return url.to_owned() };
    // A single-page application may keep its route in the fragment.
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!']));
    let route = route.and_then(|route| route.split('?').next());
    url.path().to_owned() + &route.map(|route| format!("#{route}")).unwrap_or_default()
}

pub(super) fn is_at(url: &str, wanted: &str) -> bool {
    let path = path_of(url);
    let [found, wanted] =
        [&path, wanted].map(|path| path.trim_end_matches('/').split('/').collect::<Vec<_>>());
    found.len() == wanted.len()
        && found.iter().zip(wanted).all(|(found, wanted)| gaps(found, wanted).is_some())
}

/// Whether the paths differ only in one part after the first, which may be a record's name.
pub(super) fn is_beside(url: &str, wanted: &str) -> bool {
    let path = path_of(url);
    let [found, wanted] =
        [&path, wanted].map(|path| path.trim_matches('/').split('/').collect::<Vec<_>>());
    let others = found.iter().zip(&wanted).filter(|(found, wanted)| gaps(found, wanted).is_none());
    found.len() == wanted.len() && found[0] == wanted[0] && others.count() == 1
}

impl Expectation {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether its recording made a request that writes.
    pub fn sends(&self) -> bool {
        self.requests.as_ref().is_some_and(|requests| !requests.is_empty())
    }

    pub fn filled(&self, variables: &Variables) -> Self {
        let mut filled = self.clone();
        filled.texts_mut().for_each(|text| *text = substitute(text, |name| variables.get(name)));
        filled
    }

    /// Those that may hold placeholders.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let paths = self.requests.iter_mut().flatten().map(|request| &mut request.path);
        let texts = [&mut self.page, &mut self.text, &mut self.confirmed_at].into_iter().flatten();
        let dialogs = self.dialogs.iter_mut().map(|dialog| &mut dialog.text);
        texts.chain(paths).chain(&mut self.usual).chain(dialogs)
    }

    pub(super) fn is_usual(&self, message: &PageMessage) -> bool {
        self.usual.iter().any(|usual| gaps(&message.text, usual).is_some())
    }

    /// Whether something that it usually says is not among the texts.
    pub(super) fn lacks_the_usual<'a>(
        &self,
        texts: impl Iterator<Item = &'a String> + Clone,
    ) -> bool {
        self.usual.iter().any(|usual| texts.clone().all(|text| gaps(text, usual).is_none()))
    }

    pub fn is_said_by(&self, message: &PageMessage, values: &[String]) -> bool {
        let wanted = self.text.as_deref().unwrap_or_default();
        match self.tone {
            Some(tone) => {
                (message.tone == tone || tone == Tone::Plain || message.tone == Tone::Success)
                    && wording::is_the_same(&message.text, wanted, values)
            }
            None => wording::affirms(&message.text, wanted, values),
        }
    }

    /// Whether it has come to a page that the recording did not, such as a login.
    pub(super) fn has_strayed(&self, effect: &Effect) -> bool {
        let signs = &effect.signs;
        self.page.is_none()
            && path_of(&signs.url_before) != path_of(&signs.url)
            && !self.confirmed_at.as_ref().is_some_and(|path| is_at(&signs.url, path))
    }

    /// How the requests, all of which were accepted, differ from the recorded ones.
    pub(super) fn other_answer(&self, writes: &[&Request]) -> Option<String> {
        let recorded = self.requests.as_ref()?;
        // A path may hold a record's name where nothing showed that it does.
        let has_moved = |expected: &ExpectedRequest, request: &Request| {
            recorded.len() == 1
                && expected.method == request.method
                && request.traits.carries_input
                && expected.path.split('/').count() == path_of(&request.url).split('/').count()
                && (self.text.is_some() || self.page.is_some())
        };
        recorded.iter().find_map(|expected| {
            let Some(request) =
                writes.iter().find(|each| expected.is_like(each) || has_moved(expected, each))
            else {
                return Some(format!("{expected} was not sent"));
            };
            (is_redirect(request) != expected.redirects)
                .then(|| format!("{expected} was answered otherwise than when it was recorded"))
        })
    }
}
