//! Chooses the element of one intent: by its words where they settle it, and else by the ranker.

use indexmap::IndexSet;
use webtiller_core::text::{clipped, spaced};
use webtiller_core::{Element, Observation, Result};

use super::audit::Audit;
use super::{Planner, rows, states};
use crate::account::{Account, Reading, is_under};
use crate::parse::Intent;
use crate::rank::{Ranked, Ranker};
use crate::{Decision, Goal, Operation, Rivals, SentenceEncoder};

/// Below this it blocks, and names the nearest candidates instead.
const MIN_CONFIDENCE: f64 = 0.65;
/// The same, for a control that deletes, pays or sends, or a page that is not in English.
const MIN_GRAVE_CONFIDENCE: f64 = 0.8;
/// Of a reading that has the element's very name, and of any other.
const ACCOUNTED_CONFIDENCE: [f64; 2] = [0.99, 0.92];
/// The least that the ranker must give such a reading.
const MIN_AGREEMENT: f64 = 0.12;
/// In another language there is no ranker to agree. The second is for a reading that is borne out.
const MAX_FOREIGN_COST: [f64; 2] = [1.25, 1.5];
const MAX_OFFERS: usize = 3;

impl Planner<'_> {
    /// With `retypes`, a field that has the text is filled all the same, since a further step sends it.
    pub(super) fn carry_out(&self, intent: &Intent, retypes: bool) -> Result<Decision> {
        let special = self.look(intent).or_else(|| self.errand(intent));
        if let Some(decision) = special.or_else(|| self.on_the_page(intent)) {
            return Ok(decision);
        }
        Ok(self.in_its_mood(intent, self.choose(intent, retypes)?))
    }

    /// Any control may be called a menu's, but one that is in a menu has the better claim.
    fn sole_in_a_menu<'r>(&self, intent: &Intent, readings: &'r [Reading]) -> Option<&'r Reading> {
        let is_in_one = |it: &&Reading| self.reader.element(it).traits.landmark.ends_with("menu");
        let names_one =
            intent.spoken.iter().any(|token| token.literal.is_none() && token.is("menu dropdown"));
        match Vec::from_iter(readings.iter().filter(is_in_one))[..] {
            [sole] if names_one && self.reader.element(sole).traits.zone == 0 => Some(sole),
            _ => None,
        }
    }

    fn choose(&self, intent: &Intent, retypes: bool) -> Result<Decision> {
        let mut decision = match self.reader.read(&intent.spoken) {
            Account::One(reading) if self.stands_alone(&reading) => {
                self.by_reading(intent, &reading, retypes)
            }
            Account::One(reading) if let Some(encoder) = self.encoder => {
                self.by_both(intent, &reading, encoder, retypes)?
            }
            Account::Tie(ref readings)
                if let Some(reading) = self.sole_in_a_menu(intent, readings) =>
            {
                self.by_reading(intent, reading, retypes)
            }
            Account::Tie(readings) if self.is_a_true_tie(&readings) => {
                let objection = format!(
                    "{} controls fit it equally; say which, by a cell of its row or by its number",
                    readings.len()
                );
                let offers = readings.iter().map(|each| self.by_reading(intent, each, retypes));
                return Ok(Decision {
                    offers: offered(offers),
                    ..Decision::declined(objection, Rivals::MustBeSeen)
                });
            }
            _ if let Some(encoder) = self.encoder => {
                let ranked = Ranker::new(intent, self.page, self.instruction).rank(encoder)?;
                self.by_ranking(intent, ranked, retypes)
            }
            _ => Decision::new(Operation::Blocked, Some(1.0)),
        };
        if decision.operation == Operation::Blocked && !decision.is_accounted_for {
            decision.probes = self.probes_for(intent);
            if let (None, Some(word)) = (&decision.objection, self.reader.limit_in(&intent.spoken))
            {
                decision.objection = Some(format!("it says {word:?}, and that cannot be verified"));
            }
        }
        Ok(decision)
    }

    /// Whether it needs no ranker to agree.
    fn stands_alone(&self, reading: &Reading) -> bool {
        let most = MAX_FOREIGN_COST[usize::from(reading.is_borne_out)];
        reading.is_borne_out && self.instruction.glossary().is_none()
            || self.reader.is_foreign() && reading.total() <= most
    }

    /// The ranker may break a tie, but not between rows or between grave controls.
    fn is_a_true_tie(&self, readings: &[Reading]) -> bool {
        let is_a_rival =
            |each: &Reading| self.reader.has_twins(each.index) || self.reader.is_grave(each.index);
        self.instruction.glossary().is_some()
            || readings.iter().all(is_a_rival) && readings[0].index != readings[1].index
    }

    fn other_object(&self, intent: &Intent, index: usize) -> Option<String> {
        let word = self.reader.unmet_object(&intent.spoken, index)?;
        Some(format!("nothing shows that {:?} is for the {word}", self.page.elements[index].name))
    }

    fn audit<'a>(&'a self, intent: &'a Intent, chosen: &'a Ranked) -> Audit<'a> {
        let element = &self.page.elements[chosen.index];
        Audit::new(intent, self.instruction, self.page, element, &chosen.parse)
    }

    fn by_reading(&self, intent: &Intent, reading: &Reading, retypes: bool) -> Decision {
        let page = self.page;
        let confidence = ACCOUNTED_CONFIDENCE[usize::from(!reading.is_exact)];
        if let Some(at) = reading.index.checked_sub(page.elements.len()) {
            let folded = &page.folded[at];
            let Some(opener) = page.element(&folded.opener) else {
                return Decision::new(Operation::Blocked, Some(1.0));
            };
            if !folded.hovers && !self.reader.is_safe_to_open(&opener.id) {
                let objection =
                    format!("only {:?} shows it, and that may change data", opener.name);
                return Decision::declined(objection, Rivals::Irrelevant);
            }
            let operation = if folded.hovers { Operation::Hover } else { Operation::Click };
            let revealing = Decision::on(opener, operation, confidence);
            return Decision { goal: Some(Goal::Reveal), is_accounted_for: true, ..revealing };
        }
        let mut chosen =
            Ranked::given(reading.index, reading.value.clone(), reading.option, confidence);
        // The verb says what state is wanted, wherever in the clause it stands.
        let restated = reading.verb_token.filter(|at| {
            reading.verb != intent.verb
                && intent.tokens.first().is_none_or(|it| it.span != intent.spoken[*at].span)
        });
        let verb_at = |at: usize| spaced(intent.spoken[at..].iter().take(2).map(|it| &*it.word));
        let restated = restated.map(|at| Intent::implied(&verb_at(at), "it"));
        let stated = restated.as_ref().unwrap_or(intent);
        if states::unfolding(stated).is_some() {
            chosen.index = section_of(chosen.index, page);
        }
        let audit = self.audit(intent, &chosen);
        let rivals = match audit.rivals() {
            Rivals::MustBeSeen => Rivals::MustBeSeen,
            _ if reading.is_counted || self.reader.is_grave(reading.index) => Rivals::MustBeSeen,
            _ if reading.is_plain() => Rivals::Irrelevant,
            _ => Rivals::MayFitBetter,
        };
        let objection = audit.objection_to_a_reading();
        let decision = match objection.or_else(|| self.other_object(intent, reading.index)) {
            Some(objection) => Decision::declined(objection, rivals),
            None => self.step_for(stated, &[chosen], confidence, retypes),
        };
        Decision { rivals, is_accounted_for: true, ..decision }
    }

    /// A reading of only a part of a name stands unless the ranker has another favourite.
    fn by_both(
        &self,
        intent: &Intent,
        reading: &Reading,
        encoder: &SentenceEncoder,
        retypes: bool,
    ) -> Result<Decision> {
        let ranked = Ranker::new(intent, self.page, self.instruction).rank(encoder)?;
        // A step that has the words of a menu and of one of its items means the item.
        let is_for_it = |index: usize| {
            index == reading.index
                || is_under(self.reader.element(reading), &self.page.elements[index])
        };
        let share = |is_it: bool| {
            let own = ranked.iter().filter(|each| is_for_it(each.index) == is_it);
            own.map(|each| each.probability).fold(0.0, f64::max)
        };
        let is_folded = reading.index >= self.page.elements.len();
        let is_agreed = share(true) >= share(false).max(MIN_AGREEMENT)
            || is_folded && share(false) < MIN_CONFIDENCE;
        Ok(if is_agreed {
            self.by_reading(intent, reading, retypes)
        } else {
            self.by_ranking(intent, ranked, retypes)
        })
    }

    fn by_ranking(&self, intent: &Intent, mut ranked: Vec<Ranked>, retypes: bool) -> Decision {
        let page = self.page;
        let wanted = rows::wanted_by(intent, self.instruction);
        if states::unfolding(intent).is_some() {
            ranked.iter_mut().for_each(|each| each.index = section_of(each.index, page));
        }
        for each in ranked.iter_mut().filter(|each| each.parse.value.is_none()) {
            let button = rows::button_meant_by(&wanted, &page.elements[each.index], page);
            each.index = button.unwrap_or(each.index);
        }
        let Some(best) = ranked.first() else { return self.blocked(&ranked, 1.0) };
        let (element, value) = (&page.elements[best.index], &best.parse.value);
        let is_as_good = |each: &&Ranked| {
            each.parse.value == *value && is_same_link(&page.elements[each.index], element)
        };
        let confidence = ranked.iter().filter(is_as_good).map(|each| each.probability);
        let confidence = confidence.sum::<f64>().min(1.0);
        let stands_in = value.is_none() && rows::stands_in_for_a_button(&wanted, element, page);
        let is_weighty = self.reader.is_grave(best.index) || self.reader.is_foreign();
        let least = if is_weighty { MIN_GRAVE_CONFIDENCE } else { MIN_CONFIDENCE };
        // Which row is meant is never a matter of likelihood.
        let has_twins = self.reader.has_twins(best.index);
        if has_twins && let Some(reading) = self.row_of_the_favourite(intent, &ranked) {
            return self.by_reading(intent, &reading, retypes);
        }
        let audit = self.audit(intent, best);
        let is_a_gamble = has_twins && (self.reader.is_grave(best.index) || !audit.is_by_place());
        if confidence < least || stands_in || is_a_gamble {
            let likeliest = (0..ranked.len().min(2 * MAX_OFFERS)).map(|at| &ranked[at..]);
            let sound = likeliest.filter(|rest| self.may_be_offered(intent, &rest[0]));
            let offers =
                sound.map(|rest| self.step_for(intent, rest, rest[0].probability, retypes));
            return Decision { offers: offered(offers), ..self.blocked(&ranked, 1.0 - confidence) };
        }
        let leftover = || {
            let word = self.reader.leftover(&intent.spoken, best.index, value.as_deref())?;
            Some(format!(
                "the likeliest, {:?}, does not account for {word:?}",
                clipped(&element.name, 60)
            ))
        };
        let other_object = || self.other_object(intent, best.index);
        if let objection @ Some(_) = audit.objection().or_else(leftover).or_else(other_object) {
            return Decision { objection, ..self.blocked(&ranked, confidence) };
        }
        let rivals = audit.rivals().max(Rivals::MayFitBetter);
        Decision { rivals, ..self.step_for(intent, &ranked, confidence, retypes) }
    }

    /// Nobody is asked whether Bob means the row of Ada.
    fn may_be_offered(&self, intent: &Intent, candidate: &Ranked) -> bool {
        let (index, value) = (candidate.index, candidate.parse.value.as_deref());
        let is_anothers = || self.reader.leftover(&intent.spoken, index, value).is_some();
        !(self.audit(intent, candidate).is_limited()
            || self.reader.has_twins(index) && is_anothers())
    }

    /// If the ranker is sure which of a row's controls is meant, the words may say of which row.
    fn row_of_the_favourite(&self, intent: &Intent, ranked: &[Ranked]) -> Option<Reading> {
        let (page, best) = (self.page, &ranked[0]);
        let name = &page.elements[best.index].name;
        let namesakes = ranked.iter().filter(|each| page.elements[each.index].name == *name);
        let share: f64 = namesakes.map(|each| each.probability).sum();
        if best.parse.value.is_some() || share < MIN_GRAVE_CONFIDENCE {
            return None;
        }
        let Account::One(reading) = self.reader.read_as(&intent.spoken, name) else { return None };
        let element = page.elements.get(reading.index)?;
        let audit = Audit::new(intent, self.instruction, page, element, &best.parse);
        audit.objection().is_none().then_some(reading)
    }
}

/// The first few that act on an element, each on another.
fn offered(steps: impl Iterator<Item = Decision>) -> Vec<Decision> {
    let mut seen = IndexSet::new();
    let is_new = |step: &Decision| {
        step.goal != Some(Goal::Reveal)
            && step.element.as_ref().is_some_and(|it| seen.insert(it.id.clone()))
    };
    steps.filter(is_new).take(MAX_OFFERS).collect()
}

/// A tree's item may offer its label and its arrow too, but only the item knows whether it is open.
fn section_of(index: usize, page: &Observation) -> usize {
    let part = &page.elements[index];
    let is_its_section = |other: &Element| {
        other.expanded.is_some()
            && other.name.contains(&part.name)
            && part.xpath.starts_with(&other.xpath)
    };
    page.elements[..=index].iter().rposition(is_its_section).unwrap_or(index)
}

/// A page often has one link twice, in its menu and its footer, and either will do.
fn is_same_link(other: &Element, element: &Element) -> bool {
    other.id == element.id
        || (element.role == "link"
            && (&other.role, &other.name, &other.traits.hints)
                == (&element.role, &element.name, &element.traits.hints))
}
