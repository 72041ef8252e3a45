//! Evidence of where an element is: its number among its kind, its neighbours, and its region.

use super::evidence::flag;
use super::{Candidate, Ranked, Ranker};
use crate::embedded::clauses::{span, tokenize};
use crate::embedded::grammar::ordinal_of;
use crate::embedded::words::{Words, is_one_of};

/// The words for a region, and the landmarks that it has.
const REGIONS: [(&str, &str); 3] = [
    ("top header navbar upper topbar toolbar", "header banner toolbar nav"),
    ("bottom footer lower", "footer contentinfo"),
    ("sidebar side left sidenav", "aside nav"),
];

/// What a clause says of place.
pub(super) struct Cues {
    ordinal: Option<(isize, Words)>,
    /// Whether the element may come after the anchor, whether before it, and the anchor.
    relation: Option<(bool, bool, Words)>,
    region: Option<usize>,
}

impl Cues {
    pub fn of(clause: &str) -> Self {
        let tokens = tokenize(clause);
        let relation = tokens.iter().enumerate().skip(1).find_map(|(at, token)| {
            let is_next_to =
                token.word == "next" && tokens.get(at + 1).is_some_and(|to| to.word == "to");
            let is_side = |side: &str| {
                token.word == side && tokens.get(at + 1).is_some_and(|of| of.word == "of")
            };
            let is_beside = is_next_to || is_one_of(&token.word, "beside near");
            let follows = is_beside
                || is_one_of(&token.word, "after below under beneath underneath between")
                || is_side("right");
            let precedes =
                is_beside || is_one_of(&token.word, "before above preceding") || is_side("left");
            // Of "between A and B", A is enough.
            let end = tokens
                .iter()
                .rposition(|each| token.word == "between" && each.word == "and")
                .filter(|end| *end > at);
            let anchor = || {
                Words::of(span(clause, &tokens[at + 1..end.unwrap_or(tokens.len())]))
                    .without(&Words::of("button link field box"))
            };
            (follows || precedes).then(|| (follows, precedes, anchor()))
        });
        let named = tokens
            .iter()
            .find_map(|token| Some((ordinal_of(&token.word)?, Words::of(&token.word))));
        // "Row 4", and "the top box".
        let numbered = || {
            tokens.windows(2).find_map(|pair| {
                match (pair[0].word.as_str(), pair[1].word.as_str()) {
                    ("row" | "item" | "result", number) => Some((
                        isize::from(number.parse::<u8>().ok()?.checked_sub(1)?),
                        Words::of(number),
                    )),
                    (end @ ("top" | "bottom"), noun)
                        if is_one_of(
                            noun,
                            "one box checkbox radio field item row result post entry",
                        ) =>
                    {
                        Some((-isize::from(end == "bottom"), Words::of(end)))
                    }
                    _ => None,
                }
            })
        };
        let names_region =
            |(words, _): &(&str, &str)| tokens.iter().any(|token| is_one_of(&token.word, words));
        Self {
            ordinal: named.or_else(numbered),
            relation,
            region: REGIONS.iter().position(names_region),
        }
    }
}

impl Ranker<'_> {
    pub(super) fn by_place(&self, each: &Ranked, cues: &Cues) -> impl Iterator<Item = f64> {
        let own = &self.candidates[each.index];
        let (place, count) =
            self.place_among(each.index, |other| other.plain_name == own.plain_name);
        let lies_in = |other: &Candidate, region: usize| {
            REGIONS[region].1.split(' ').any(|name| {
                other.element.traits.landmark.contains(name)
                    || other.shape.contains(&format!("/{name}["))
            })
        };
        let in_region = cues.region.map(|region| lies_in(own, region));
        // Reading order stands in for the region, unless landmarks single one namesake out.
        let is_outermost = cues.region.filter(|_| count > 1).map(|region| {
            let is_marked =
                |other: &Candidate| other.plain_name == own.plain_name && lies_in(other, region);
            match self.place_among(each.index, is_marked).1 {
                1 => lies_in(own, region),
                _ => place == if region == 1 { count - 1 } else { 0 },
            }
        });
        let namesakes = [flag(count > 1), flag(place > 0), signed(in_region), signed(is_outermost)];
        namesakes
            .into_iter()
            .chain(self.by_ordinal(each, cues))
            .chain(self.by_neighbours(each.index, cues))
    }

    /// Its position among those that are alike, and their number.
    fn place_among(&self, index: usize, is_alike: impl Fn(&Candidate) -> bool) -> (isize, isize) {
        let count = |candidates: &[Candidate]| {
            candidates.iter().filter(|other| is_alike(other)).count() as isize
        };
        (count(&self.candidates[..index]), count(&self.candidates))
    }

    /// A clause does not say what it counts, so there is a feature for each likely way.
    fn by_ordinal(&self, each: &Ranked, cues: &Cues) -> [f64; 9] {
        let own = &self.candidates[each.index];
        let Some((ordinal, _)) =
            cues.ordinal.as_ref().filter(|(_, word)| word.share_in(&own.name) == 0.0)
        else {
            return [0.0; 9];
        };
        let is_met = |is_alike: &dyn Fn(&Candidate) -> bool| {
            let (place, count) = self.place_among(each.index, is_alike);
            signed((count > 1).then(|| [*ordinal, count + ordinal].contains(&place)))
        };
        let kind = |of: &Candidate| {
            (of.is_field(), of.element.checked.is_some(), of.element.role == "link")
        };
        let said_of = |words: &Words| {
            self.clause_words.0.iter().map(|word| words.match_for(word) > 0.0).collect::<Vec<_>>()
        };
        let (own_name, own_place) = (said_of(&own.name), said_of(&own.place));
        let heading = |of: &Candidate| of.element.traits.heading.clone();
        [
            1.0,
            is_met(&|other| other.plain_name == own.plain_name),
            is_met(&|other| other.shape == own.shape),
            is_met(&|other| other.shape == own.shape && heading(other) == heading(own)),
            is_met(&|other| {
                other.shape == own.shape && other.element.context == own.element.context
            }),
            is_met(&|other| kind(other) == kind(own)),
            is_met(&|other| own_name.contains(&true) && said_of(&other.name) == own_name),
            is_met(&|other| {
                own_place.contains(&true)
                    && kind(other) == kind(own)
                    && said_of(&other.place) == own_place
            }),
            flag(self.place_among(each.index, |other| other.shape == own.shape).1 == 1),
        ]
    }

    fn by_neighbours(&self, index: usize, cues: &Cues) -> [f64; 6] {
        let Some((follows, precedes, anchor)) = &cues.relation else { return [0.0; 6] };
        let own = &self.candidates[index];
        let named = |index: Option<usize>| {
            index
                .and_then(|index| self.candidates.get(index))
                .map_or(0.0, |other| anchor.share_in(&other.name))
        };
        let either =
            |before: f64, after: f64| (before * flag(*follows)).max(after * flag(*precedes));
        [
            1.0,
            anchor.share_in(&own.name).max(own.name.share_in(anchor)),
            either(named(index.checked_sub(1)), named(Some(index + 1))),
            either(anchor.share_in(&own.before), anchor.share_in(&own.after)),
            either(anchor.share_in(&own.heading), 0.0),
            anchor.share_in(&own.context),
        ]
    }
}

/// 0 where the question does not arise.
fn signed(holds: Option<bool>) -> f64 {
    holds.map_or(0.0, |holds| if holds { 1.0 } else { -1.0 })
}
