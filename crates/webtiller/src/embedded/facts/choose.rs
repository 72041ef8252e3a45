//! Questions with options.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::{Facts, GRAMMAR, REASONING, SURE, exact, has_any, pattern, unanimous, without};
use crate::embedded::words::{Words, plain};
use crate::{Answer, Result};

/// How much closer in meaning a kind of page must be than every other.
const CLEAR_LEAD: f64 = 0.12;
const ASKING: &str =
    "what which who where selected chosen checked ticked active set current shown displayed";

static TOPIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?:kind|type|sort) of (?:page|site|website|form)|(?:page|site|form) is this|(?:page|site|chapter|article|form) (?:about|for)",
    )
});

type Criteria = IndexMap<String, Option<String>>;

/// The index of the one that passes, if exactly one does.
fn sole(passes: impl Iterator<Item = bool>) -> Option<usize> {
    unanimous(passes.enumerate().filter(|(_, passes)| *passes).map(|(index, _)| index))
}

impl Facts<'_> {
    pub(super) fn choose(&self, question: &str, criteria: &Criteria) -> Result<Option<Answer>> {
        let asked = exact(&question.replace("n't", " not"));
        let labels: Vec<_> = criteria.keys().map(|label| exact(label)).collect();
        let chosen = if criteria.len() == 1 {
            Some(0)
        } else if TOPIC.is_match(&asked) {
            self.by_topic(criteria)?
        } else if self.page.is_cut
            || has_any(&asked, REASONING)
            || has_any(&asked, "unticked unchecked")
        {
            None
        } else if has_any(&asked, "not missing absent") {
            let is_plain =
                has_any(&asked, "shown listed offered mentioned appear present missing absent");
            sole(labels.iter().map(|label| is_plain && !self.shows(label)))
        } else {
            let values = self.values_for(&asked);
            sole(labels.iter().map(|label| values.contains(label)))
        };
        let rest = (1.0 - SURE) / (criteria.len() - 1).max(1) as f64;
        let share = if criteria.len() == 1 { 1.0 } else { SURE };
        Ok(chosen.and_then(|index| criteria.get_index(index)).map(|(choice, _)| {
            let shares = criteria
                .keys()
                .map(|label| (label.clone(), if label == choice { share } else { rest }));
            Answer::weighed(choice.clone(), share, shares.collect())
        }))
    }

    fn by_topic(&self, criteria: &Criteria) -> Result<Option<usize>> {
        let names: Vec<_> =
            self.page.elements.iter().map(|element| element.name.as_str()).take(30).collect();
        let opening: Vec<_> = self.lines.iter().skip(1).take(20).map(|line| plain(line)).collect();
        let views = [
            self.page.title.clone(),
            opening.join(" ").chars().take(400).collect(),
            names.join(", "),
        ];
        let options: Vec<_> = criteria
            .iter()
            .map(|(label, meaning)| format!("{label} {}", meaning.as_deref().unwrap_or_default()))
            .collect();
        let vectors = self.meaning.vectors(views.iter().chain(&options).map(String::as_str))?;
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
        let subject = without(&without(asked, ASKING), GRAMMAR);
        if is_the_heading(&subject) {
            let headings = self.page.elements.iter().map(|element| exact(&element.traits.heading));
            return unanimous(headings).into_iter().collect();
        }
        let held = self.controls(&subject).filter_map(|control| control.value.as_deref());
        let asks_for_choice = has_any(asked, "selected chosen checked ticked");
        let is_marked = |each: &&crate::Element| {
            asks_for_choice && each.checked.or(each.selected) == Some(true)
        };
        let marked = self.page.elements.iter().filter(is_marked).map(|each| each.name.as_str());
        // "The status of the order" is labelled "Status", on a page that is headed "Order".
        let (label, owner) = subject.split_once(" of ").unwrap_or((&subject, ""));
        let opening = Words::of(&self.lines[..self.lines.len().min(2)].join(" "));
        let is_of_the_page = Words::of(owner).without(&opening).is_empty();
        let labelled = self.lines.iter().filter_map(|line| line.split_once(": "));
        let labelled = labelled
            .filter(|(name, _)| is_of_the_page && exact(name) == label)
            .map(|(_, value)| value);
        held.chain(marked).chain(unanimous(labelled)).map(exact).collect()
    }
}

fn is_the_heading(subject: &str) -> bool {
    without(subject, "does say page s") == "heading"
}
