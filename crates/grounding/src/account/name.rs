//! Which atoms of a clause say a name, and how nearly.

use std::ops::Range;

use super::atom::{Atom, Class, Used, is_a_sign};
use super::clause::Clause;
use super::control::Name;
use crate::lexicon::{WORDS, is_unspaced};
use crate::parse::Verb;
use crate::words::{Words, has_any, mentions};

/// For all the words of a name, said in another order or form.
const REWORDED: f64 = 0.2;
/// For another form of a word.
const BENT: f64 = 0.16;
const SYNONYM: f64 = 0.2;
const SLIP: f64 = 0.35;
const IN_REMARK: f64 = 0.3;
/// For the first word of the name that the clause leaves out, and for each further one.
const UNSAID: [f64; 2] = [0.4, 0.1];
const MAX_UNSAID: f64 = 0.8;
/// "Home" does not mean "Edit Home".
const UNSAID_DEED: f64 = 0.7;
/// For an element that the clause knows only by its kind, its hints or its place.
pub(super) const NAMELESS: f64 = 0.7;

#[derive(Clone, Debug)]
pub(super) struct Naming {
    /// Empty if the name is not said.
    pub used: Used,
    pub cost: f64,
    pub is_exact: bool,
    /// Whether every word of the name is said, in some form.
    pub is_whole: bool,
    /// Whether a synonym or a slip stands for one of them.
    pub is_loose: bool,
    /// Whether one of them has another ending. "Stoner" has the stem of "Stone".
    pub is_bent: bool,
}

impl Naming {
    /// By a part of the name, or by none.
    pub fn of(used: Used, cost: f64) -> Self {
        Self { used, cost, is_exact: false, is_whole: false, is_loose: false, is_bent: false }
    }
}

/// The ways in which the clause says one of the names, and last the way that it does not.
pub(super) fn namings(clause: &Clause, names: &[Name], taken: Used) -> Vec<Naming> {
    let mut all = Vec::new();
    for name in names {
        let exact = word_for_word(clause, name, taken);
        if exact.is_empty() {
            let nearly = by_its_words(clause, name, taken);
            all.extend(nearly.or_else(|| by_a_part(clause, name, taken)));
        }
        all.extend(exact);
    }
    all.push(Naming::of(Used::default(), NAMELESS));
    all
}

fn word_for_word(clause: &Clause, name: &Name, taken: Used) -> Vec<Naming> {
    let naming = |run: Range<usize>| {
        let (first, used) = (&clause.atoms[run.start], Used::of(run));
        let is_meant =
            !first.in_remark || first.is_quoted || !taken.is_empty() || clause.refers_back();
        let cost = name.cost + IN_REMARK * f64::from(first.in_remark);
        (is_meant && !taken.meets(used)).then(|| Naming {
            is_exact: true,
            is_whole: true,
            ..Naming::of(used, cost)
        })
    };
    clause.spellings(&name.squeezed).into_iter().filter_map(naming).collect()
}

/// What it costs to take the one for the other.
fn difference(said: &Atom, shown: &Atom) -> Option<f64> {
    if said.plain == shown.plain
        && !said.in_compound
        && (!shown.in_compound || shown.forms.len() > 1)
    {
        return Some(0.0);
    }
    let is_a_slip = || {
        let is_word = |atom: &Atom| atom.plain.len() >= 5 && atom.plain.is_ascii() && !atom.is_data;
        is_word(said)
            && is_word(shown)
            && !said.stands_out
            && said.class == Class::Content
            && said.plain.get(..1) == shown.plain.get(..1)
            && !shown.plain.starts_with(&said.plain)
            && strsim::osa_distance(&said.plain, &shown.plain) == 1
    };
    let is_one_form = || said.telling_forms().iter().any(|form| shown.forms.contains(form));
    let is_the_same = || {
        said.plain.trim_end_matches('s') == shown.plain.trim_end_matches('s')
            || said.in_compound
            || (said.word != said.plain || shown.word != shown.plain)
                && Words::of(&said.word).0 == Words::of(&shown.word).0
    };
    if is_one_form() {
        // "Then" and "now" have one gloss, and are not one label.
        let is_a_gloss = said.class == Class::Filler && said.word != said.plain;
        return (!is_a_gloss).then_some(if is_the_same() { 0.02 } else { BENT });
    }
    let is_synonym =
        shown.forms.iter().any(|it| said.telling_forms().iter().any(|own| own.is_synonym_of(it)));
    if is_synonym { Some(SYNONYM) } else { is_a_slip().then_some(SLIP) }
}

fn by_its_words(clause: &Clause, name: &Name, taken: Used) -> Option<Naming> {
    let (mut used, mut cost, mut unsaid) = (Used::default(), name.cost + REWORDED, Vec::new());
    let (mut is_loose, mut is_bent) = (false, false);
    let is_free = |(at, atom): &(usize, &Atom)| {
        let is_a_phrase = atom.is_quoted && atom.plain.contains(' ');
        !taken.has(*at)
            && (!atom.in_remark || clause.refers_back())
            && !is_a_phrase
            && !atom.is_a_stop_word()
    };
    let free = Vec::from_iter(clause.atoms.iter().enumerate().filter(is_free));
    let telling = name.atoms.iter().filter(|it| !it.is_a_stop_word() && !is_a_sign(it));
    for shown in telling {
        // A letter of a script without spaces is no word, unless the glossary knows it.
        let is_a_word = |it: &Atom| !is_unspaced(&it.plain) || !is_unspaced(&it.word);
        let fits = free.iter().filter(|(_, said)| is_a_word(said) && is_a_word(shown));
        let fits = fits.filter_map(|(at, said)| Some((*at, difference(said, shown)?)));
        let Some((at, least)) = fits.min_by(|a, b| a.1.total_cmp(&b.1)) else {
            unsaid.push(shown);
            continue;
        };
        cost += if used.has(at) { 0.0 } else { least };
        is_loose |= least >= SYNONYM;
        is_bent |= [BENT, SLIP].contains(&least) && !WORDS.deeds.has(&shown.word);
        atoms_of_one_word(clause, at).filter(|at| !taken.has(*at)).for_each(|at| used.add(at));
    }
    unsaid.dedup_by_key(|atom| &atom.word);
    unsaid.retain(|atom| !may_go_unsaid(atom, name));
    let said = clause.atoms.iter().enumerate().filter(|(at, _)| used.has(*at));
    let said = Vec::from_iter(said.map(|(_, atom)| atom));
    let lacks_only_a_count = unsaid.iter().all(|it| !it.plain.contains(char::is_alphabetic))
        && said.iter().all(|it| it.stands_out);
    let is_whole = unsaid.is_empty() || lacks_only_a_count;
    let cost = cost + cost_of(&unsaid, name);
    (is_enough(&said, &unsaid, name) && !is_misleading(&said, &unsaid, name, is_loose))
        .then_some(Naming { used, cost, is_exact: false, is_whole, is_loose, is_bent })
}

/// Several atoms may stand for one word, as "log in" does.
fn atoms_of_one_word<'a>(clause: &'a Clause, at: usize) -> impl Iterator<Item = usize> + 'a {
    let own = &clause.atoms[at];
    let is_of_it = move |other: &usize| {
        let other = &clause.atoms[*other];
        !own.forms.is_empty() && other.forms.first() == own.forms.first()
            || clause.tokens[other.token].is_glossed && other.word == own.word
    };
    let after = (at..clause.atoms.len()).take_while(is_of_it);
    (0..at).rev().take_while(is_of_it).chain([at]).chain(after)
}

/// "Delete this page" and "Yes, delete" say no more than "Delete".
fn may_go_unsaid(atom: &Atom, name: &Name) -> bool {
    let is_its_object =
        matches!(&name.atoms[..], [.., this, last] if this.is("this") && last.token == atom.token);
    match atom.token {
        0 => atom.is("new yes"),
        _ => is_its_object || WORDS.label_fillers.has(&atom.word),
    }
}

/// A word that any instruction may have names an element only if it is its whole name.
fn is_enough(said: &[&Atom], unsaid: &[&Atom], name: &Name) -> bool {
    let is_plainly_said = |it: &&Atom| {
        let is_its_own = name.atoms.iter().any(|own| own.plain == it.plain);
        let is_idle = it.class == Class::Noun
            || it.class == Class::Filler && !is_its_own
            || WORDS.label_fillers.has(&it.word);
        it.stands_out || !is_idle
    };
    let only_clicks = said.iter().all(|it| it.class == Class::Verb(Verb::Click));
    said.iter().any(|it| it.class == Class::Content)
        || unsaid.is_empty() && !only_clicks && said.iter().all(is_plainly_said)
}

/// What is quoted is said in full, and what a name denies or adds to its deed is never left out.
fn is_misleading(said: &[&Atom], unsaid: &[&Atom], name: &Name, is_loose: bool) -> bool {
    let is_misquoted = said.iter().any(|it| it.is_quoted) && said.len() + unsaid.len() > 1;
    let destroys = || name.atoms.iter().any(|it| WORDS.destroying_verbs.has(&it.word));
    let is_a_guess = is_loose && (unsaid.len() > 1 || !unsaid.is_empty() && destroys());
    let drops_a_denial = unsaid.iter().any(|it| has_any(&it.word, "not no don t never without"));
    let is_a_command = name.atoms.iter().any(|it| WORDS.deeds.has(&it.word));
    let does_more = |it: &&Atom| {
        let follows_and = name.atoms.iter().any(|own| own.is("and") && own.token < it.token);
        it.is("all everything") || follows_and && WORDS.sending_labels.has(&it.word)
    };
    is_misquoted || is_a_guess || drops_a_denial || is_a_command && unsaid.iter().any(does_more)
}

/// A quotation, or a run of a script without spaces, that is only a part of the name.
fn by_a_part(clause: &Clause, name: &Name, taken: Used) -> Option<Naming> {
    let whole = Vec::from_iter(name.atoms.iter().map(|atom| &*atom.plain)).join(" ");
    let is_in_it = |atom: &Atom| {
        mentions(&whole, &atom.plain)
            || is_unspaced(&atom.plain) && name.squeezed.contains(&atom.plain.replace(' ', ""))
    };
    let free = clause.atoms_left(taken);
    let (at, quoted) =
        free.filter(|(_, it)| it.is_quoted && !it.in_remark).find(|(_, it)| is_in_it(it))?;
    let said = Words::of(&quoted.plain);
    let is_unsaid = |atom: &&Atom| !atom.is_a_stop_word() && atom.match_in(&said) < 1.0;
    let unsaid = Vec::from_iter(name.atoms.iter().filter(is_unsaid));
    let cost = name.cost + 2.0 * REWORDED + cost_of(&unsaid, name);
    Some(Naming::of(Used::of(at..at + 1), cost))
}

fn cost_of(unsaid: &[&Atom], name: &Name) -> f64 {
    let Some(first) = unsaid.first() else { return 0.0 };
    let opens_it = name.atoms.first().is_some_and(|opening| opening.token == first.token);
    let omitted = (UNSAID[0] + UNSAID[1] * (unsaid.len() - 1) as f64).min(MAX_UNSAID);
    omitted + UNSAID_DEED * f64::from(opens_it && WORDS.deeds.has(&first.word))
}
