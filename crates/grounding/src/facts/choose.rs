//! Questions with options.

use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::text::{clipped, normalize, pattern, spaced};
use webtiller_core::{Element, Result};
use webtiller_models::Answer;

use super::{Facts, SURE, exact, unanimous, without};
use crate::lexicon::WORDS;
use crate::offer::Criteria;
use crate::words::{Words, has_any, mentions};

/// How much closer in meaning a kind of page must be than every other.
const CLEAR_LEAD: f64 = 0.12;

static TOPIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?:kind|type|sort) of (?:page|site|website|form)|(?:page|site|form) is this|(?:page|site|chapter|article|form) (?:about|for)",
    )
});

/// The index of the one that passes, if exactly one does.
fn sole(passes: impl Iterator<Item = bool>) -> Option<usize> {
    unanimous(passes.enumerate().filter(|(_, passes)| *passes).map(|(index, _)| index))
}

impl Facts<'_> {
    pub(crate) fn choose(&self, question: &str, criteria: &Criteria) -> Result<Option<Answer>> {
        let asked = exact(&question.replace("n't", " not"));
        let labels: Vec<_> = criteria.keys().map(|label| exact(label)).collect();
        let chosen = if criteria.len() == 1 {
            Some(0)
        } else if TOPIC.is_match(&asked) {
            self.by_topic(criteria)?
        } else if self.page.is_cut
            || WORDS.reasoning.has_any(&asked)
            || has_any(&asked, "unticked unchecked")
        {
            None
        } else if has_any(&asked, "not missing absent") {
            let is_plain =
                has_any(&asked, "shown listed offered mentioned appear present missing absent");
            sole(labels.iter().map(|label| is_plain && !self.shows(label)))
        } else {
            let values = self.values_for(&asked);
            let by_value = sole(labels.iter().map(|label| values.contains(label)));
            by_value
                .or_else(|| self.in_its_row(&asked, &labels))
                .or_else(|| self.beside_its_label(&asked, &labels))
        };
        let rest = (1.0 - SURE) / (criteria.len() - 1).max(1) as f64;
        let share = if criteria.len() == 1 { 1.0 } else { SURE };
        Ok(chosen.and_then(|index| criteria.get_index(index)).map(|(choice, _)| {
            let weigh = |it: &String| (it.clone(), if it == choice { share } else { rest });
            Answer::weighed(choice.clone(), share, criteria.keys().map(weigh).collect())
        }))
    }

    /// The only option that the page shows, on or under a line with the words that ask for it.
    fn beside_its_label(&self, asked: &str, labels: &[String]) -> Option<usize> {
        let subject = WORDS.about_records.removed_from(&WORDS.asking.removed_from(asked));
        let subject = Words::of(&without(&subject, "how many much whom when"));
        let has_it = |line: &String| subject.share_in(&Words::of(line)) >= 0.9;
        let options_in = |line: &String| {
            let shown = Vec::from_iter(labels.iter().filter(|label| mentions(line, label)));
            // "Editors in chief" has "Editors" in it.
            let is_longest = |label: &String| {
                shown.contains(&label)
                    && shown.iter().all(|it| *it == label || !mentions(it, label))
            };
            Vec::from_iter((0..labels.len()).filter(|at| is_longest(&labels[*at])))
        };
        let labelled = self
            .exact_lines
            .iter()
            .enumerate()
            .filter(|(at, line)| has_it(line) && !self.lines[*at].contains(" | "));
        let found = labelled.flat_map(|(at, line)| {
            let is_bare = Words::of(line).share_in(&subject) >= 0.9;
            let next = self.exact_lines.get(at + 1).filter(|next| is_bare && labels.contains(next));
            options_in(next.unwrap_or(line))
        });
        unanimous(found).filter(|_| !subject.is_empty())
    }

    fn by_topic(&self, criteria: &Criteria) -> Result<Option<usize>> {
        let names: Vec<_> = self.page.elements.iter().map(|each| &*each.name).take(30).collect();
        let opening = spaced(self.lines.iter().skip(1).take(20).map(|line| normalize(line)));
        let views = [self.page.title.clone(), clipped(&opening, 400), names.join(", ")];
        let meanings = criteria.values().map(|meaning| meaning.as_deref().unwrap_or_default());
        let options: Vec<_> =
            criteria.keys().zip(meanings).map(|(label, it)| format!("{label} {it}")).collect();
        let Some(encoder) = self.encoder else { return Ok(None) };
        let vectors = encoder.vectors(views.iter().chain(&options).map(String::as_str))?;
        let mean = |option: &String| {
            views.iter().map(|view| vectors.closeness(option, view)).sum::<f64>()
                / views.len() as f64
        };
        let scores: Vec<_> = options.iter().map(mean).collect();
        let best = scores.iter().copied().fold(0.0, f64::max);
        Ok(sole(scores.iter().map(|score| *score > best - CLEAR_LEAD)))
    }

    /// What the page gives for the thing asked about: in a control, or after its label and a colon.
    fn values_for(&self, asked: &str) -> Vec<String> {
        let subject = WORDS.auxiliaries.removed_from(&WORDS.asking.removed_from(asked));
        if without(&subject, "does say page s") == "heading" {
            let headings = self.page.elements.iter().map(|element| exact(&element.traits.heading));
            return unanimous(headings).into_iter().collect();
        }
        let held = self.value_of(&without(&subject, "does say hold contain in to"));
        let asks_for_choice = has_any(asked, "selected chosen checked ticked");
        // "Which colour is selected?" is not answered by a box that is ticked under "Size".
        let topic = Words::of(&without(&subject, "option one item of these following page"));
        let is_marked = |each: &&Element| {
            let Element { role, name, context, traits, .. } = each;
            let around = format!("{role} {name} {context} {} {}", traits.heading, traits.hints);
            asks_for_choice
                && each.checked.or(each.selected) == Some(true)
                && (subject.is_empty() || topic.clone().without(&Words::of(&around)).is_empty())
        };
        let marked = self.page.elements.iter().filter(is_marked).map(|each| each.name.as_str());
        // "The status of the order" is labelled "Status", on a page that is headed "Order".
        let (label, owner) = subject.split_once(" of ").unwrap_or((&subject, ""));
        let opening = Words::of(&self.lines[..self.lines.len().min(2)].join(" "));
        let is_of_the_page = Words::of(owner).without(&opening).is_empty();
        let labelled = self.lines.iter().filter_map(|line| line.split_once(": "));
        let labelled = labelled.filter(|(name, _)| is_of_the_page && exact(name) == label);
        held.as_deref()
            .into_iter()
            .chain(marked)
            .chain(unanimous(labelled.map(|(_, value)| value)))
            .map(exact)
            .collect()
    }
}
