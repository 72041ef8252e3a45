//! Holds the ranker's choice to the whole instruction.
//!
//! The ranker finds the best match, however poor. Each rule here names a part of the instruction that
//! the match leaves unexplained. A control that deletes, pays or sends has more rules to meet.

use webtiller_core::text::{normalize, spaced};
use webtiller_core::{Element, Observation};

use super::record::Record;
use super::states;
use crate::lexicon::{List, WORDS};
use crate::parse::tokens::Token;
use crate::parse::{Intent, Parse, Verb, ordinal_of};
use crate::reading::is_cut_from;
use crate::words::{Words, first_word, has_any, is_one_of, mentions};
use crate::{Instruction, Rivals};

const UNCLEAR_VALUE: &str = "it is not clear which words are the value; put that in quotes";

pub(super) struct Audit<'a> {
    intent: &'a Intent,
    page: &'a Observation,
    element: &'a Element,
    has_value: bool,
    /// The text to type, normalised, unless it is quoted or an option's.
    bare_value: Option<String>,
    /// Those that are no part of the value, with their variables filled in.
    tokens: Vec<Token>,
    /// Those tokens and the element's name, normalised.
    said: String,
    name: String,
}

impl<'a> Audit<'a> {
    pub fn new(
        intent: &'a Intent,
        instruction: &Instruction,
        page: &'a Observation,
        element: &'a Element,
        parse: &Parse,
    ) -> Self {
        let value = parse.value.as_deref().map(|value| normalize(&instruction.filled(value)));
        let mut tokens = intent.tokens.clone();
        tokens.iter_mut().for_each(|token| token.raw = instruction.filled(&token.raw));
        let is_of_value = |token: &Token| {
            let word = normalize(&token.raw);
            word.is_empty() || value.as_ref().is_some_and(|value| mentions(value, &word))
        };
        tokens.retain(|token| !is_of_value(token));
        let said = normalize(&spaced(tokens.iter().map(|token| &*token.raw)));
        Self {
            intent,
            page,
            element,
            has_value: value.is_some(),
            bare_value: value.filter(|_| {
                element.options.is_none()
                    && intent
                        .tokens
                        .iter()
                        .all(|it| it.literal != parse.value || it.literal.is_none())
            }),
            tokens,
            said,
            name: normalize(&element.name),
        }
    }

    pub fn objection(&self) -> Option<String> {
        let rules = [
            Self::limit,
            Self::prohibition,
            Self::unclear_value,
            Self::stray_value,
            Self::milder_deed,
            Self::value_without_a_field,
            Self::second_step,
            Self::other_kind,
            Self::only_its_name,
            Self::other_label,
            Self::other_field,
            Self::other_code,
            Self::longer_address,
            Self::harsher_deed,
            Self::wider_deed,
            Self::someone_elses,
            Self::other_record,
            Self::backing_out,
        ];
        rules.iter().find_map(|rule| rule(self))
    }

    /// What can still be wrong with a choice that explains every word.
    pub fn objection_to_a_reading(&self) -> Option<String> {
        let rules = [
            Self::prohibition,
            Self::unclear_value,
            Self::longer_address,
            Self::wider_deed,
            Self::someone_elses,
            Self::backing_out,
        ];
        rules.iter().find_map(|rule| rule(self))
    }

    /// Whether no element at all would do.
    pub fn is_limited(&self) -> bool {
        self.limit().or_else(|| self.prohibition()).is_some()
    }

    pub fn rivals(&self) -> Rivals {
        let is_last = |token: &Token| {
            ordinal_of(&token.word) == Some(-1) && !mentions(&self.name, &token.word)
        };
        let is_elsewhere = |name: &String| !mentions(&self.name, name);
        if self.is_risky() || self.tokens.iter().any(is_last) {
            Rivals::MustBeSeen
        } else if !mentions(&self.said, &self.name) && self.names().iter().any(is_elsewhere) {
            Rivals::MayFitBetter
        } else {
            Rivals::Irrelevant
        }
    }

    /// The verbs that ask for what the control does, for each grave thing that it does.
    fn grave_deeds(&self) -> impl Iterator<Item = (&str, &'static List)> {
        let Element { role, checked, .. } = self.element;
        let is_pressed = !self.has_value
            && checked.is_none()
            && !matches!(role.as_str(), "option" | "tab" | "textbox");
        let kinds = [
            (&WORDS.destroying_labels, &WORDS.destroying_verbs),
            (&WORDS.paying_labels, &WORDS.paying_verbs),
            (&WORDS.sending_labels, &WORDS.sending_verbs),
        ];
        // A longer name is a title, which may have any word.
        let is_a_command = self.name.split(' ').count() <= 5;
        kinds.into_iter().filter(move |_| is_pressed && is_a_command).filter_map(
            |(labels, verbs)| Some((self.name.split(' ').find(|word| labels.has(word))?, verbs)),
        )
    }

    fn is_risky(&self) -> bool {
        self.grave_deeds().next().is_some()
    }

    /// Whether it says where the element is, and so need not say what it does.
    pub fn is_by_place(&self) -> bool {
        let places = "top bottom left right above below under beside next after before upper lower";
        self.tokens.iter().any(|token| ordinal_of(&token.word).is_some() || token.is(places))
            || self
                .tokens
                .windows(2)
                .any(|pair| pair[0].is("row item line") && pair[1].word.parse::<u8>().is_ok())
    }

    /// The quotations, and the runs of capitalised words and numbers.
    fn names(&self) -> Vec<String> {
        let stands_out = |token: &Token| {
            token.literal.is_some()
                || token.is_a_code()
                || token.is_capitalised() && token.word != "i"
        };
        let past_the_verb = self.tokens.get(1..).unwrap_or_default();
        let is_one = |a: &Token, b: &Token| {
            stands_out(a)
                && stands_out(b)
                && a.literal.is_none()
                && b.literal.is_none()
                && !a.raw.ends_with([',', ':'])
        };
        let runs = past_the_verb
            .chunk_by(is_one)
            .filter(|run| stands_out(&run[0]) && ordinal_of(&run[0].word).is_none());
        let plain = |run: &[Token]| {
            normalize(&spaced(
                run.iter().map(|it| it.raw.trim_end_matches("'s").trim_end_matches("’s")),
            ))
        };
        runs.map(plain).collect()
    }

    fn limit(&self) -> Option<String> {
        let unquoted = self.tokens.iter().filter(|token| token.literal.is_none());
        let said = normalize(&spaced(unquoted.map(|token| &*token.raw)));
        let own = normalize(&format!("{} {}", self.name, self.element.context));
        let counts =
            |pair: &[Token]| ordinal_of(&pair[0].word).is_some() && WORDS.counts.has(&pair[1].word);
        if self.tokens.windows(2).any(counts) {
            return Some("it is about several; give each a step of its own".to_owned());
        }
        let mut found = WORDS.limiting.regex().find_iter(&said).map(|found| found.as_str());
        let is_for_the_reader = |word: &str| mentions(&said, &format!("{word} you"));
        if let Some(word) = found.find(|word| !mentions(&own, word) && !is_for_the_reader(word)) {
            return Some(format!("it says {word:?}, and what follows that cannot be verified"));
        }
        let spared = Words::of(first_word(said.split_once("without ")?.1));
        let does_it = spared.share_in(&Words::of(&self.name)) >= 0.9
            && !has_any(&self.name, "without not t no");
        does_it.then(|| format!("{:?} does what it says to do without", self.element.name))
    }

    /// "Don't allow comments" may mean a box to untick, and "Don't save" a button of that name.
    fn prohibition(&self) -> Option<String> {
        let is_forbidden = WORDS.forbidding.regex().is_match(&normalize(&self.intent.text));
        let is_negative = WORDS.negative_labels.has_any(&self.name)
            || has_any(
                &self.name,
                "not skip cancel discard decline reject dismiss later unsubscribe",
            );
        let is_a_state = states::holds(self.intent, self.element).is_some();
        (is_forbidden && !is_negative && !is_a_state).then(|| "it says what not to do".to_owned())
    }

    /// "Paris not London" may be a text, or say which to type.
    fn unclear_value(&self) -> Option<String> {
        let is_unclear = WORDS.unclear_values.regex().is_match(self.bare_value.as_ref()?);
        is_unclear.then(|| UNCLEAR_VALUE.to_owned())
    }

    fn stray_value(&self) -> Option<String> {
        let value = self.bare_value.as_ref().filter(|value| !value.is_empty())?;
        let mut fields =
            self.page.elements.iter().filter(|it| it.value.is_some() && it.id != self.element.id);
        let more = value
            .split_once(" and ")
            .map(|(_, more)| Words::of(first_word(more.trim_start_matches("the "))));
        let has_another_field =
            more.is_some_and(|more| fields.any(|it| more.share_in(&Words::of(&it.name)) == 1.0));
        let has_scaffolding = has_another_field || WORDS.scaffolding.regex().is_match(value);
        has_scaffolding.then(|| UNCLEAR_VALUE.to_owned())
    }

    /// "Delete it" is no click on Change or Go back, and "confirm" none on Cancel.
    fn milder_deed(&self) -> Option<String> {
        let is_idle = |word: &&str| {
            WORDS.fillers.has(word)
                || WORDS.stop_words.has(word)
                || matches!(*word, "click" | "press")
        };
        let deed = self.said.split(' ').find(|word| !is_idle(word))?;
        let own = normalize(&format!("{} {}", self.element.name, self.element.traits.hints));
        let destroys = WORDS.destroying_labels.has(deed) || is_one_of(deed, "bin trash rid");
        let does_it = WORDS.destroying_verbs.has_any(&own)
            || has_any(
                &own,
                "close cancel dismiss times yes ok confirm unsubscribe unfollow reset undo",
            );
        let is_pressed = !self.has_value
            && self.element.checked.is_none()
            && self.name.contains(char::is_alphabetic);
        let backs_out = deed == "confirm" && WORDS.answering_no.has(first_word(&self.name));
        (is_pressed && (destroys && !does_it || backs_out))
            .then(|| format!("{:?} does not do that", self.element.name))
    }

    /// `Enter "My page"` is no click on the link of that name.
    fn value_without_a_field(&self) -> Option<String> {
        let text = self.tokens.iter().find_map(|token| token.literal.as_ref())?;
        let is_typed = self.intent.verb == Verb::Type
            && !self.has_value
            && !mentions(&self.name, first_word(&self.said));
        is_typed.then(|| format!("no field is named for {text:?}"))
    }

    fn other_kind(&self) -> Option<String> {
        let wants_a_box = self.tokens.iter().any(|token| token.is("checkbox tickbox"));
        let is_of_another = has_any(&self.said, "next beside under below above after before");
        (wants_a_box
            && !is_of_another
            && self.element.checked.is_none()
            && self.element.role == "link")
            .then(|| format!("{:?} is no checkbox", self.element.name))
    }

    /// "Publish the Careers page" is no click on the link to that page.
    fn only_its_name(&self) -> Option<String> {
        let verb =
            self.tokens.first().filter(|_| self.intent.verb == Verb::Other && !self.has_value)?;
        let own = Words::of(&format!("{} {}", self.name, self.element.traits.hints));
        let is_idle = [&WORDS.fillers, &WORDS.stop_words, &WORDS.incidental]
            .iter()
            .any(|it| it.has(&verb.word));
        let is_only_named = self.names().iter().any(|name| {
            mentions(name, &self.name)
                || mentions(&self.name, name) && mentions(&self.said, &self.name)
        });
        let is_a_deed = [&WORDS.deeds, &WORDS.destroying_verbs, &WORDS.sending_verbs]
            .iter()
            .any(|verbs| verbs.has(&verb.word));
        let acts = is_only_named
            && !is_idle
            && (is_a_deed || self.element.traits.in_row && self.element.traits.landmark.is_empty());
        let removes = has_any(&self.said, "rid delete remove")
            && mentions(&self.said, &self.name)
            && !WORDS.destroying_verbs.has_any(&self.name);
        (self.element.checked.or(self.element.expanded).is_none()
            && (removes || acts && Words::of(&verb.word).share_in(&own) < 0.9))
            .then(|| format!("{:?} only names what it is about", self.element.name))
    }

    /// "Type VPN in Search, hit enter" is not done once the text is typed.
    fn second_step(&self) -> Option<String> {
        let is_a_verb = |it: &&Token| {
            (it.is("click press hit tap tick untick")
                || it.is("again") && mentions(&self.said, "and again"))
                && !it.is_capitalised()
                && !mentions(&self.name, &it.word)
        };
        let verb = self.tokens.iter().skip(3).find(is_a_verb).filter(|_| self.has_value)?;
        Some(format!("it also says {:?}; put \"then\" before that step", verb.word))
    }

    fn other_label(&self) -> Option<String> {
        // In `set Gift to "yes"`, the quotation is the box's state.
        let is_a_state = self.intent.verb == Verb::Set && self.element.checked.is_some();
        let quoted = self.tokens.iter().filter(|it| it.literal.is_some() && !is_a_state);
        let Element { name, context, traits, .. } = self.element;
        let own = Words::of(&format!(
            "{name} {context} {} {} {}",
            traits.hints,
            traits.heading,
            Record::of(self.element, self.page).text
        ));
        let is_unmet =
            |token: &&Token| Words::of(&token.raw).0.iter().any(|word| own.match_for(word) < 0.9);
        let unmet: Vec<_> = quoted.clone().filter(is_unmet).collect();
        // Another quotation may name a menu or a section, which only the page's text has.
        let is_a_place = |token: &&Token| {
            unmet.len() < quoted.clone().count()
                && mentions(&normalize(&self.page.text), &normalize(&token.raw))
        };
        let label = unmet.iter().copied().find(|token| !is_a_place(token))?.literal.as_ref()?;
        let has_a_label = name.contains(char::is_alphanumeric) && !self.is_by_place();
        has_a_label.then(|| format!("{name:?} is not {label:?}"))
    }

    /// "The body" is not the title, and "the field under Email" is not the password.
    fn other_field(&self) -> Option<String> {
        let (said, name) = (Words::of(&self.said), Words::of(&self.name));
        let kind_in = |words: &Words| {
            WORDS.field_kinds.iter().find(|kind| Words::of(kind).share_in(words) >= 0.9)
        };
        let (wanted, own) = (kind_in(&said)?, kind_in(&name)?);
        let is_named = name.0.iter().any(|word| said.match_for(word) > 0.0)
            || has_any(&self.said, "after before next above following");
        (self.has_value && !is_named)
            .then(|| format!("it names the {wanted}, and {:?} is the {own}", self.element.name))
    }

    /// "Release v3.1.0" is not "Release v2.0.0", nor one address another.
    fn other_code(&self) -> Option<String> {
        let is_a_code = |word: &&str| {
            let inner = word.trim_matches(|each: char| !each.is_alphanumeric());
            inner.contains('@')
                || inner.contains('.') && inner.contains(char::is_alphabetic) && inner.len() > 4
        };
        let own = self.element.name.split(' ').find(is_a_code).filter(|_| !self.has_value)?;
        let shown = normalize(&format!("{} {}", self.element.name, self.element.context));
        let said = self.tokens.iter().map(|token| token.raw.as_str()).find(is_a_code)?;
        (!mentions(&shown, &normalize(said))).then(|| format!("{own:?} is not {said:?}"))
    }

    /// "ann@x.example" is not "mary.ann@x.example", although it has all of its words.
    fn longer_address(&self) -> Option<String> {
        let shown = format!("{} {}", self.element.name, self.element.context);
        let words =
            self.tokens.iter().map(|it| it.raw.trim_end_matches("'s").trim_end_matches("’s"));
        let said = words
            .map(|word| word.trim_matches(|each: char| !each.is_alphanumeric()))
            .find(|word| word.contains('@') && word.contains('.') && is_cut_from(&shown, word))?;
        Some(format!("the page has {said:?} only within a longer address"))
    }

    fn harsher_deed(&self) -> Option<String> {
        let said = Words::of(&self.said);
        let is_asked =
            |verbs: &List| Words::of_list(verbs).0.iter().any(|verb| said.0.contains(verb));
        let only_points = self.intent.verb == Verb::Click && self.is_by_place();
        let (deed, _) = self.grave_deeds().find(|(_, verbs)| !is_asked(verbs) && !only_points)?;
        Some(format!("{:?} would {deed}, which it does not ask for", self.element.name))
    }

    fn wider_deed(&self) -> Option<String> {
        let destroys = WORDS.destroying_labels.has_any(&self.name)
            || matches!(first_word(&self.name), "cancel" | "close" | "end")
            || WORDS.deeds.has(first_word(&self.name)) && self.name.ends_with(" all");
        let said = Words::of(&self.said);
        let is_unsaid = |word: &&str| {
            WORDS.widening.has(word)
                && Words::of(word).share_in(&said) < 0.9
                && !has_any(&self.said, "all every everything whole entire")
        };
        let word = self
            .name
            .split(' ')
            .find(is_unsaid)
            .filter(|_| destroys && self.element.checked.is_none())?;
        Some(format!("{:?} says {word:?}, and it does not", self.element.name))
    }

    /// "Delete Bob Stone" does not mean the person whose manager he is.
    fn someone_elses(&self) -> Option<String> {
        let says_whose = has_any(&self.said, "whose with where by under");
        if !self.element.traits.in_row || !self.is_risky() || says_whose || self.is_by_place() {
            return None;
        }
        let (record, names) = (Record::of(self.element, self.page), self.names());
        let said = [self.said.split_once(' ').unwrap_or_default().1.to_owned()];
        let other = names.iter().chain(&said).find_map(|name| record.named_before(name))?;
        (!mentions(&self.said, &normalize(other)))
            .then(|| format!("the row that has that name is the one of {other:?}"))
    }

    /// A record is named whole.
    fn other_record(&self) -> Option<String> {
        let is_alike = |other: &&Element| {
            other.id != self.element.id
                && (&other.role, &other.name) == (&self.element.role, &self.element.name)
        };
        let namesakes: Vec<_> = self
            .page
            .elements
            .iter()
            .filter(is_alike)
            .filter(|it| !it.disabled && !it.covered && it.traits.in_row)
            .collect();
        let is_of_a_record =
            self.element.traits.in_row && (self.is_risky() || !namesakes.is_empty());
        if !is_of_a_record || self.is_by_place() {
            return None;
        }
        let own = Words::of(&format!("{} {}", self.name, self.element.traits.hints));
        let is_telling = |word: &&str| {
            let lists = [
                &WORDS.stop_words,
                &WORDS.incidental,
                &WORDS.record_nouns,
                &WORDS.step_verbs,
                &WORDS.destroying_verbs,
                &WORDS.paying_verbs,
                &WORDS.sending_verbs,
            ];
            Words::of(word).share_in(&own) < 0.9 && lists.iter().all(|list| !list.has(word))
        };
        let telling = |name: &str| {
            Some(spaced(name.split(' ').filter(is_telling))).filter(|it| !it.is_empty())
        };
        let mut names: Vec<_> = self.names().iter().filter_map(|name| telling(name)).collect();
        let (record, page) = (Record::of(self.element, self.page), Words::of(&self.page.text));
        let is_on_the_page = |name: &str| Words::of(name).without(&page).is_empty();
        // A note in lower case marks no name, so any word may be one.
        if names.is_empty() {
            names = self.said.split(' ').filter_map(telling).collect();
            let is_a_stranger = names.len() > 1
                && mentions(&self.said, &self.name)
                && !names.iter().any(|it| is_on_the_page(it));
            if !self.is_risky() && !is_a_stranger {
                return None;
            }
        }
        // A word that no row has may be the heading of them all.
        let is_named = !self.is_risky() || names.iter().any(|name| record.fit(name) > 0);
        let is_of_another = |name: &&String| {
            let is_a_rivals = namesakes.iter().any(|it| Record::of(it, self.page).fit(name) > 0);
            record.fit(name) == 0 && (is_a_rivals || !is_named || !is_on_the_page(name))
        };
        let name = names.iter().find(is_of_another)?;
        Some(format!("no row with {:?} has {name:?}", self.element.name))
    }

    /// Asked whether to cancel the order, "Cancel" says no.
    fn backing_out(&self) -> Option<String> {
        let object = self
            .said
            .strip_prefix("cancel ")
            .filter(|_| self.name == "cancel" && self.element.traits.in_dialog)?;
        let subject = Words::of(object);
        let asks = |line: &str| {
            line.contains('?')
                && mentions(&normalize(line), "cancel")
                && subject.share_in(&Words::of(line)) >= 0.9
        };
        self.page
            .text
            .lines()
            .any(asks)
            .then(|| "the dialog's Cancel would keep it; name the button to press".to_owned())
    }
}
