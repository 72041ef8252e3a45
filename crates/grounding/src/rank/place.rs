//! Evidence of where an element is: its number among its kind, its neighbours, and its region.

use super::evidence::flag;
use super::{Candidate, Ranked, Ranker};
use crate::parse::ordinal_of;
use crate::parse::tokens::{Token, text_of};
use crate::words::Words;

/// The words for a region, and the landmarks that it has.
const REGIONS: [(&str, &str); 3] = [
    ("top header navbar upper topbar toolbar", "header banner toolbar nav"),
    ("bottom footer lower", "footer contentinfo"),
    ("sidebar side left sidenav", "aside nav"),
];

/// What a clause says of place.
pub(crate) struct Cues {
    ordinal: Option<(isize, Words)>,
    /// Whether the element may come after the anchor, whether before it, and the anchor.
    relation: Option<(bool, bool, Words)>,
    region: Option<usize>,
}

impl Cues {
    pub fn of(tokens: &[Token]) -> Self {
        let relation = tokens.iter().enumerate().skip(1).find_map(|(at, token)| {
            let is_pair = |first: &str, second: &str| {
                token.is(first) && tokens.get(at + 1).is_some_and(|next| next.is(second))
            };
            let is_beside = is_pair("next", "to") || token.is("beside near");
            let is_below = token.is("after below under beneath underneath between");
            let follows = is_beside || is_below || is_pair("right", "of");
            let precedes = is_beside || token.is("before above preceding") || is_pair("left", "of");
            // Of "between A and B", A is enough.
            let and = tokens.iter().rposition(|each| token.is("between") && each.is("and"));
            let rest = &tokens[at + 1..and.filter(|and| *and > at).unwrap_or(tokens.len())];
            let anchor = || Words::of(&text_of(rest)).without(&Words::of("button link field box"));
            (follows || precedes).then(|| (follows, precedes, anchor()))
        });
        let named = tokens.iter().find_map(|it| Some((ordinal_of(&it.word)?, Words::of(&it.word))));
        // "Row 4", and "the top box".
        let things = "one box checkbox radio field item row result post entry";
        let numbered = |pair: &[Token]| match (pair[0].word.as_str(), pair[1].word.as_str()) {
            ("row" | "item" | "result", number) => {
                Some((isize::from(number.parse::<u8>().ok()?.checked_sub(1)?), Words::of(number)))
            }
            (end @ ("top" | "bottom"), _) if pair[1].is(things) => {
                Some((-isize::from(end == "bottom"), Words::of(end)))
            }
            _ => None,
        };
        let region = REGIONS.iter().position(|(words, _)| tokens.iter().any(|it| it.is(words)));
        Self { ordinal: named.or_else(|| tokens.windows(2).find_map(numbered)), relation, region }
    }
}

impl Ranker<'_> {
    pub(crate) fn by_place(&self, each: &Ranked, cues: &Cues) -> impl Iterator<Item = f64> {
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
        // Parse order stands in for the region, unless landmarks single one namesake out.
        let is_outermost = cues.region.filter(|_| count > 1).map(|region| {
            let is_marked =
                |other: &Candidate| other.plain_name == own.plain_name && lies_in(other, region);
            match self.place_among(each.index, is_marked).1 {
                1 => lies_in(own, region),
                _ => place == if region == 1 { count - 1 } else { 0 },
            }
        });
        let namesakes = [flag(count > 1), flag(place > 0), signed(in_region), signed(is_outermost)];
        let (ordinal, neighbours) =
            (self.by_ordinal(each, cues), self.by_neighbours(each.index, cues));
        namesakes.into_iter().chain(ordinal).chain(neighbours)
    }

    /// Its position among those that are alike, and their number.
    fn place_among(&self, index: usize, is_alike: impl Fn(&Candidate) -> bool) -> (isize, isize) {
        let count = |some: &[Candidate]| some.iter().filter(|it| is_alike(it)).count() as isize;
        (count(&self.candidates[..index]), count(&self.candidates))
    }

    /// A clause does not say what it counts, so there is a feature for each likely way.
    fn by_ordinal(&self, each: &Ranked, cues: &Cues) -> [f64; 9] {
        let own = &self.candidates[each.index];
        let cue = cues.ordinal.as_ref().filter(|(_, word)| word.share_in(&own.name) == 0.0);
        let Some((ordinal, _)) = cue else { return [0.0; 9] };
        let is_met = |is_alike: &dyn Fn(&Candidate) -> bool| {
            let (place, count) = self.place_among(each.index, is_alike);
            signed((count > 1).then(|| [*ordinal, count + ordinal].contains(&place)))
        };
        let kind = |of: &Candidate| {
            (of.is_field(), of.element.checked.is_some(), of.element.role == "link")
        };
        let said_of = |words: &Words| {
            self.intent_words.0.iter().map(|word| words.match_for(word) > 0.0).collect::<Vec<_>>()
        };
        let (own_name, own_place) = (said_of(&own.name), said_of(&own.place));
        let heading = |of: &Candidate| of.element.traits.heading.clone();
        let is_of_its_place =
            |of: &Candidate| own_place.contains(&true) && said_of(&of.place) == own_place;
        [
            1.0,
            is_met(&|other| other.plain_name == own.plain_name),
            is_met(&|other| other.shape == own.shape),
            is_met(&|other| other.shape == own.shape && heading(other) == heading(own)),
            is_met(&|it| it.shape == own.shape && it.element.context == own.element.context),
            is_met(&|other| kind(other) == kind(own)),
            is_met(&|other| own_name.contains(&true) && said_of(&other.name) == own_name),
            is_met(&|other| kind(other) == kind(own) && is_of_its_place(other)),
            flag(self.place_among(each.index, |other| other.shape == own.shape).1 == 1),
        ]
    }

    fn by_neighbours(&self, index: usize, cues: &Cues) -> [f64; 6] {
        let Some((follows, precedes, anchor)) = &cues.relation else { return [0.0; 6] };
        let own = &self.candidates[index];
        let named = |index: Option<usize>| {
            let other = index.and_then(|index| self.candidates.get(index));
            other.map_or(0.0, |other| anchor.share_in(&other.name))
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
