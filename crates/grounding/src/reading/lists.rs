//! Which of a page's lists a description means.

use webtiller_core::text::{clipped, counted, normalize, spaced};
use webtiller_core::{Error, ErrorKind, ListSummary, Result};

use crate::lexicon::WORDS;
use crate::parse::ordinal_of;
use crate::words::{SAME, Words};

/// A list with less than this share of the weightiest one's weight is not meant unless it is named.
const MINOR: f64 = 0.25;

#[derive(Debug, PartialEq, Eq)]
pub struct Pick {
    pub index: usize,
    /// The words that say nothing of the list, and so must pick among its rows, as "overdue" does.
    pub qualifier: String,
}

/// `title` is the page's, which is true of all of its lists.
pub fn pick_list(description: &str, lists: &[ListSummary], title: &str) -> Result<Pick> {
    let description = normalize(description);
    let is_telling = |word: &&str| {
        !word.is_empty() && !WORDS.stop_words.has(word) && !WORDS.list_fillers.has(word)
    };
    let mut words = Vec::from_iter(description.split(' ').filter(is_telling));
    let most = lists.iter().map(|list| list.weight).fold(0.0, f64::max);
    let is_major = |at: &usize| lists[*at].weight >= most * MINOR;
    let ordinal = words.first().and_then(|word| ordinal_of(word));
    words.drain(..usize::from(ordinal.is_some()));
    let names_columns = description.split(' ').any(|word| word == "with");
    let fits = |list: &ListSummary| Fit::of(&words, list, title, names_columns);
    let fits = Vec::from_iter(lists.iter().map(fits));
    let best = fits.iter().map(|fit| fit.score).max().unwrap_or_default();
    let mut fitting = Vec::from_iter((0..lists.len()).filter(|at| fits[*at].score == best));
    if best == 0 || fitting.iter().any(is_major) {
        fitting.retain(is_major);
    }
    let index = match (ordinal, &fitting[..]) {
        (Some(-1), all) => all.last(),
        (Some(place), all) => all.get(place.unsigned_abs()),
        (None, [sole]) => Some(sole),
        (None, all) if words.is_empty() => {
            all.iter().rev().max_by(|a, b| lists[**a].weight.total_cmp(&lists[**b].weight))
        }
        (None, _) => None,
    };
    let pick =
        |index: &usize| Pick { index: *index, qualifier: spaced(fits[*index].unmet.clone()) };
    index.map(pick).ok_or_else(|| none_fits(&description, lists))
}

struct Fit<'a> {
    score: usize,
    unmet: Vec<&'a str>,
}

impl<'a> Fit<'a> {
    fn of(words: &[&'a str], list: &ListSummary, title: &str, names_columns: bool) -> Self {
        let hints = list.hints.replace(['-', '_', '.', '>'], " ");
        let [label, columns, hints, title] =
            [&list.key.label, &list.columns.join(" "), &hints, title].map(Words::of);
        let mut fit = Self { score: 0, unmet: Vec::new() };
        for (at, word) in words.iter().enumerate() {
            // The last word says what its records are, and a page may call them otherwise.
            let is_the_noun = at + 1 == words.len();
            let is_in = |texts: &Words| Words::of(word).share_in(texts) >= SAME;
            match () {
                _ if is_in(&label) => fit.score += 3,
                _ if is_in(&hints) || is_in(&columns) && (is_the_noun || names_columns) => {
                    fit.score += 2
                }
                _ if is_in(&title) || is_the_noun && word.ends_with('s') => {}
                _ => fit.unmet.push(word),
            }
        }
        fit
    }
}

fn none_fits(description: &str, lists: &[ListSummary]) -> Error {
    let describe = |list: &ListSummary| {
        let name =
            [list.key.label.clone(), list.columns.join(", ")].into_iter().find(|it| !it.is_empty());
        format!("{:?} ({})", clipped(&name.unwrap_or_default(), 60), counted(list.count, "row"))
    };
    let names = Vec::from_iter(lists.iter().take(6).map(describe)).join(", ");
    let message = match lists {
        [] => "the page has no table and no repeated cards; check that it is the right page"
            .to_owned(),
        _ => format!(
            "no one list fits {description:?}; name one by its heading or its place. The page has {names}"
        ),
    };
    Error::new(ErrorKind::ElementNotFound, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_picks_one_list_or_none() {
        let list = |label: &str, columns: &str, weight| {
            let columns = columns.split(' ').map(str::to_owned).collect();
            let mut list = ListSummary { columns, weight, ..Default::default() };
            list.key.label = label.to_owned();
            list
        };
        let lists = [
            list("Shortcuts", "", 1.0),
            list("Open invoices", "Number Overdue", 50.0),
            list("Payments", "Date Amount", 90.0),
        ];
        for (description, wanted) in [
            ("", Some((2, ""))),
            ("the invoices table", Some((1, ""))),
            ("overdue invoice", Some((1, "overdue"))),
            ("the first table", Some((1, ""))),
            ("the table with Date and Amount", Some((2, ""))),
            ("shortcuts", Some((0, ""))),
            ("the orders", None),
            ("the third table", None),
        ] {
            let pick = pick_list(description, &lists, "Billing").ok();
            assert_eq!(pick.as_ref().map(|it| (it.index, &*it.qualifier)), wanted, "{description}");
        }
    }
}
