//! Reads a clause against the page, and accounts for every word of it.
//!
//! A [`Reading`] gives each word a use: the verb, the value, the element's name, a place that the
//! element really has, or filler. Each use has a cost, and a word with no use rules the reading out.
//! The order of the words matters little, so one reader serves every language that has a glossary.
//!
//! A `clause` is made of `atom`s, each with a `class` and perhaps in a `remark`. For each `control`,
//! the reader tries each `value` and `name` that the clause may give it. If the verb suits its `role`,
//! an `attempt` explains what is left: a `noun`, a `position`, a `neighbour`, or any other `word`.

mod atom;
mod attempt;
mod class;
mod clause;
mod control;
mod edges;
mod fairness;
mod leftover;
mod mood;
mod name;
mod neighbour;
mod noun;
mod page;
mod phrase;
mod position;
mod remark;
mod role;
mod value;
mod word;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use atom::{Atom, Class, Used};
use attempt::{Attempt, Tally};
use clause::Clause;
use control::Control;
pub(crate) use mood::Mood;
use name::Naming;
pub(crate) use page::is_under;
use webtiller_core::{Element, Observation};

use crate::Instruction;
use crate::glossary::Glossary;
use crate::lexicon::WORDS;
use crate::parse::Verb;
use crate::parse::tokens::Token;
use crate::words::Words;

/// A dearer reading is left to the ranker.
const MAX_COST: f64 = 2.0;
/// A reading that is no dearer says the element's very name, and little else.
const PLAIN_COST: f64 = 0.32;
/// Two readings that are closer than this are a tie.
const MARGIN: f64 = 0.14;
/// For a name that is the clause's only verb.
const TAKEN_VERB: f64 = 0.6;
/// For an element in a closed menu, unless its very name is said.
const FOLDED: f64 = 0.3;
/// In words.
const MAX_PARAPHRASE: usize = 2;
/// How many open menus and tabs an element may be said to be in.
const MAX_OPEN: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// Among the elements that the reader was given.
    pub index: usize,
    /// With its placeholders.
    pub value: Option<String>,
    pub option: Option<usize>,
    pub verb: Verb,
    /// Whether the clause has the element's whole name, word for word.
    pub is_exact: bool,
    /// Whether its whole name or its place leaves no doubt. Any other needs the ranker to agree.
    pub is_borne_out: bool,
    /// Whether an ordinal or a side picks it among its namesakes.
    pub is_counted: bool,
    /// The indices of the tokens that say the name, the value and the verb.
    pub name_tokens: Range<usize>,
    pub value_tokens: Range<usize>,
    pub verb_token: Option<usize>,
    is_whole: bool,
    cost: f64,
    /// What speaks against the element, whatever the clause says. Counting leaves it out.
    bias: f64,
    /// The atoms that the name and the value take.
    used: Used,
}

impl Reading {
    pub fn total(&self) -> f64 {
        self.cost + self.bias
    }

    /// Whether nothing out of view is likely to fit better.
    pub fn is_plain(&self) -> bool {
        self.is_exact && self.total() <= PLAIN_COST
    }
}

pub(crate) enum Account {
    One(Reading),
    Tie(Vec<Reading>),
    /// No element explains all of the words.
    None,
}

pub(crate) struct Reader<'a> {
    page: &'a Observation,
    instruction: &'a Instruction,
    controls: Vec<Control<'a>>,
    /// The indices of the controls that have each name.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// What the page as a whole is about.
    subject: Words,
    /// The words of all of its controls' names.
    label_words: Words,
    /// The same, of its fields alone.
    field_words: Words,
    row_words: OnceCell<Words>,
    text_words: OnceCell<Words>,
    /// `None` if the page and the instruction are in English.
    glossary: Option<&'static Glossary>,
    /// The form that the focus is in, or 0.
    form_in_use: u32,
}

impl<'a> Reader<'a> {
    /// It reads the page's elements, then its folded ones, then those of `earlier` pages.
    pub fn new(page: &'a Observation, earlier: &'a [Element], asked: &'a Instruction) -> Self {
        let glossary = Glossary::of_page(page).or(asked.glossary());
        let open = page.elements.iter().filter(|it| it.expanded.or(it.selected) == Some(true));
        // A menu that opens on hover seldom says that it is open.
        let pairs = page.elements.windows(2).filter(|pair| is_under(&pair[1], &pair[0]));
        let open = Vec::from_iter(open.chain(pairs.map(|pair| &pair[0])).take(MAX_OPEN));
        let shown = |element: &'a Element| {
            let is_an_item = element.role.starts_with("menuitem") || element.role == "option";
            let holds_it = |opener: &&&Element| {
                let parent = opener.xpath.rsplit_once('/').unwrap_or_default().0;
                is_an_item || opener.role == "tab" || element.xpath.starts_with(parent)
            };
            let within = open.iter().filter(holds_it).filter(|it| it.id != element.id);
            Control::new(element, within.map(|opener| &*opener.name).collect(), glossary)
        };
        let folded = page.folded.iter().map(|each| {
            let opener = page.element(&each.opener).map(|opener| &*opener.name);
            Control::new(&each.element, Vec::from_iter(opener), glossary)
        });
        let controls =
            page.elements.iter().map(shown).chain(folded).chain(earlier.iter().map(shown));
        let focused = page.elements.iter().find(|it| it.focused && it.role != "button");
        let mut controls = Vec::from_iter(controls);
        control::share_entries(&mut controls);
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (at, control) in controls.iter().enumerate() {
            by_name.entry(&*control.element.name).or_default().push(at);
        }
        let words_of = |is_meant: fn(&Control) -> bool| {
            let names =
                controls.iter().filter(|it| is_meant(it)).flat_map(|control| &control.names);
            let forms: HashSet<_> =
                names.flat_map(|name| &name.atoms).flat_map(|atom| &atom.forms).collect();
            Words(forms.into_iter().cloned().collect())
        };
        Self {
            page,
            instruction: asked,
            label_words: words_of(|_| true),
            field_words: words_of(|it| it.is_a_field()),
            controls,
            by_name,
            row_words: OnceCell::new(),
            text_words: OnceCell::new(),
            glossary,
            subject: control::subject_of(page, glossary),
            form_in_use: focused.map_or(0, |field| field.traits.form),
        }
    }

    /// Whether the element at that index deletes, pays or sends, in whatever language.
    pub fn is_grave(&self, index: usize) -> bool {
        self.controls[index].is_grave()
    }

    /// Whether it may be clicked only to see what it hides.
    pub fn is_safe_to_open(&self, id: &str) -> bool {
        self.controls
            .iter()
            .find(|it| it.element.id == id)
            .is_some_and(|it| !it.is_grave() && !WORDS.committing_labels.has(it.opening_word()))
    }

    /// Whether its name is a verb, or it is a button.
    pub fn is_a_command(&self, index: usize) -> bool {
        self.controls[index].is_a_command()
    }

    /// Whether the page or the instruction is in another language than English.
    pub fn is_foreign(&self) -> bool {
        self.glossary.is_some()
    }

    pub fn is_a_record(&self, index: usize) -> bool {
        self.controls[index].is_a_record()
    }

    /// Whether each row has one, so that only a row's own words can pick it.
    pub fn has_twins(&self, index: usize) -> bool {
        self.controls.iter().any(|other| self.controls[index].is_a_twin_of(other))
    }

    pub fn read(&self, tokens: &[Token]) -> Account {
        Clause::new(tokens, self.instruction)
            .map_or(Account::None, |it| self.account_for(&it, self.readings(&it)))
    }

    /// Which row's control of that name is meant, if the clause says what it does in other words.
    pub fn read_as(&self, tokens: &[Token], name: &str) -> Account {
        let Some(clause) = Clause::new(tokens, self.instruction) else { return Account::None };
        let is_a_paraphrase = |(_, atom): &(usize, &Atom)| {
            let is_plain =
                matches!(atom.class, Class::Content | Class::Verb(_)) && !atom.stands_out;
            is_plain && !atom.in_remark && !atom.is_among(self.row_words())
        };
        let mut used = Used::default();
        clause
            .atoms_left(used)
            .filter(is_a_paraphrase)
            .take(MAX_PARAPHRASE)
            .for_each(|(at, _)| used.add(at));
        let naming = Naming { is_whole: true, is_loose: true, ..Naming::of(used, 0.0) };
        let named = (0..self.controls.len())
            .filter(|at| self.controls[*at].element.name == name && !used.is_empty());
        let readings = named.filter_map(|at| self.reading(&clause, at, &naming, None));
        self.account_for(&clause, readings.filter(|it| it.is_borne_out).collect())
    }

    /// Only the present page counts.
    fn account_for(&self, clause: &Clause, mut readings: Vec<Reading>) -> Account {
        readings.retain(|each| each.index < self.page.elements.len() + self.page.folded.len());
        self.apply_position(clause, &mut readings);
        readings.sort_by(|a, b| a.total().total_cmp(&b.total()));
        let Some(least) = readings.first().map(Reading::total) else { return Account::None };
        let mut best: Vec<Reading> = Vec::new();
        for each in readings.into_iter().take_while(|each| each.total() < least + MARGIN) {
            match best.iter_mut().find(|other| self.are_one(other, &each)) {
                Some(same) => same.is_borne_out |= each.is_borne_out,
                None => best.push(each),
            }
        }
        self.settle(clause, best)
    }

    /// Breaks a tie where a person would see none. The cheapest is first.
    fn settle(&self, clause: &Clause, mut best: Vec<Reading>) -> Account {
        // A name that is said whole outweighs one that is said in part.
        if best[0].is_whole {
            best.retain(|each| each.is_whole || each.name_tokens.is_empty());
        }
        // A menu may have the name of its own first link.
        let name = &self.element(&best[0]).name;
        let is_a_menu = |it: &Reading| self.element(it).traits.unfolds;
        if best.iter().any(|it| !is_a_menu(it) && self.element(it).name == *name) {
            best.retain(|it| !is_a_menu(it) || clause.says("menu expand dropdown tab", it.used));
        }
        // A record is often linked from its row and from a sidebar.
        let is_a_link_to_it = |each: &Reading| {
            let element = self.element(each);
            each.is_exact
                && element.role == "link"
                && element.name == self.element(&best[0]).name
                && !self.controls[each.index].is_a_command()
                && !self.has_twins(each.index)
        };
        let is_one_record =
            best.iter().all(is_a_link_to_it) && best.iter().any(|it| self.is_a_record(it.index));
        match best.len() == 1 || is_one_record {
            true => Account::One(best.remove(0)),
            false => {
                best.sort_by_key(|reading| reading.index);
                Account::Tie(best)
            }
        }
    }

    /// The cheapest reading, though others may be as good, or its page be an earlier one.
    pub fn best(&self, tokens: &[Token]) -> Option<Reading> {
        let readings = self.readings(&Clause::new(tokens, self.instruction)?);
        readings.into_iter().min_by(|a, b| a.total().total_cmp(&b.total()))
    }

    pub fn element(&self, reading: &Reading) -> &'a Element {
        self.controls[reading.index].element
    }

    fn readings(&self, clause: &Clause) -> Vec<Reading> {
        let (texts, mut readings) = (value::texts_in(clause, &self.field_words), Vec::new());
        for (index, control) in self.controls.iter().enumerate() {
            let typed = texts.iter().filter(|_| control.takes_text()).cloned();
            let values = typed.chain(value::options_in(clause, control)).map(Some);
            for value in values.chain([None]) {
                let taken = value.as_ref().map_or(Used::default(), |value| value.used);
                for naming in name::namings(clause, &control.names, taken) {
                    readings.extend(self.reading(clause, index, &naming, value.as_ref()));
                }
            }
        }
        readings
    }

    fn reading(
        &self,
        clause: &Clause,
        index: usize,
        naming: &Naming,
        value: Option<&value::Value>,
    ) -> Option<Reading> {
        let control = &self.controls[index];
        let used = naming.used | value.map_or(Used::default(), |value| value.used);
        let verb = clause.verb_beside(used);
        // "Open the control panel" is not about a tab named Open.
        let takes_the_verb = clause.verb_at(Used::default()).is_some_and(|at| {
            naming.used == Used::of(at..at + 1)
                && clause.atoms[at].is("open select go click choose press")
        });
        let cost = naming.cost
            + TAKEN_VERB * f64::from(takes_the_verb && clause.atoms.len() > 1)
            + value.map_or(Some(0.0), |value| edges::cost_of(value, clause, naming))?
            + role::cost(clause, control, naming, verb, value)?;
        if cost > MAX_COST {
            return None;
        }
        let (has_value, tally) = (value.is_some(), Tally::default());
        let attempt = Attempt { reader: self, clause, control, naming, has_value, used, tally };
        let rest = attempt.explain_the_rest()?;
        let cost = cost + rest.cost;
        let is_borne_out = naming.is_whole && !naming.is_loose && !rest.is_lax
            || rest.is_verified
                && (naming.is_whole || naming.used.is_empty() || control.is_a_record())
            || naming.used.is_empty() && rest.submits
            || value.is_some_and(|it| it.option.is_some() && it.is_exact()) && !rest.is_lax;
        let cleared = (verb == Verb::Clear && control.takes_text()).then(String::new);
        (cost + rest.stray <= MAX_COST).then(|| Reading {
            index,
            value: value.map(|value| value.text.clone()).or(cleared),
            option: value.and_then(|value| value.option),
            verb,
            is_exact: naming.is_exact,
            is_borne_out,
            is_whole: naming.is_whole,
            is_counted: naming.is_whole
                && clause
                    .atoms_left(used)
                    .any(|(_, it)| matches!(it.class, Class::Ordinal(_) | Class::Side)),
            name_tokens: clause.tokens_of(naming.used),
            value_tokens: clause.tokens_of(value.map_or(Used::default(), |value| value.used)),
            verb_token: clause.verb_at(used).map(|at| clause.atoms[at].token),
            cost,
            bias: self.bias_against(control)
                + rest.stray
                + FOLDED * f64::from(control.is_folded() && !naming.is_exact),
            used,
        })
    }

    fn bias_against(&self, control: &Control) -> f64 {
        let Element { role, covered, disabled, traits, .. } = control.element;
        let is_of_another_form = self.form_in_use != 0 && traits.form != self.form_in_use;
        // Rows out of view are rivals as much as those in it.
        let is_out_of_view = traits.zone != 0 && (control.is_folded() || !control.is_a_record());
        let is_behind_a_dialog = !traits.in_dialog && self.page.modal;
        [
            (is_of_another_form, 0.2),
            (is_out_of_view, 0.15),
            (control.is_folded(), 0.15),
            (is_behind_a_dialog, 0.3),
            (*covered, 0.15),
            (*disabled, 0.15),
            (role == "generic", 0.2),
        ]
        .iter()
        .map(|(holds, bias)| bias * f64::from(*holds))
        .sum()
    }

    /// Whether they would do the same: a page often has one link or one Save button twice.
    fn are_one(&self, a: &Reading, b: &Reading) -> bool {
        let (one, other) = (self.element(a), self.element(b));
        let is_nested = one.name == other.name
            && (one.xpath.starts_with(&other.xpath) || other.xpath.starts_with(&one.xpath))
            && one.xpath != other.xpath;
        let lead_alike = one.traits.destination == other.traits.destination;
        (&a.value, a.option) == (&b.value, b.option)
            && (a.index == b.index || is_nested || lead_alike && one.traits.destination != 0)
    }
}
