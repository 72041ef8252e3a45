//! What the words around an atom or a name say of it, whatever the page holds.

use super::atom::{Atom, Class, Used, squeezed};
use super::clause::Clause;
use super::control::Control;
use super::name::Naming;
use crate::lexicon::{WORDS, is_unspaced};

/// These set a name off from the rest of a text.
const BOUNDS: &str = "|–—·()[]\"“”<>«»「」";

/// The name that the atom is a part of: a run of capitalised words, or of a script without spaces.
pub(super) fn phrase_at<'a>(clause: &'a Clause, at: usize, used: Used) -> &'a [Atom] {
    let belongs = |at: usize| {
        let atom = &clause.atoms[at];
        let is_a_name = atom.stands_out && !atom.is_data || is_unspaced(&atom.word);
        is_a_name && atom.class == Class::Content && !used.has(at)
    };
    let is_joined = |at: &usize| clause.runs_on(*at) && belongs(*at) && belongs(at + 1);
    let start = (0..at).rev().take_while(is_joined).last().unwrap_or(at);
    let end = (at..clause.atoms.len()).take_while(is_joined).last().map_or(at, |last| last + 1);
    &clause.atoms[start..=end]
}

/// Whether the text has the phrase as a name of its own, and not as the start of a longer one.
pub(super) fn is_bounded(text: &str, phrase: &[Atom], by_numbers: bool) -> bool {
    let said: String = phrase.iter().flat_map(|atom| atom.plain.split(' ')).collect();
    // "Bob" may be Bob Stone, as long as there is no other Bob.
    let is_one_word = matches!(phrase, [one] if !one.is_quoted && !one.is_data);
    if is_one_word && parts_of_a_name(text).is_some_and(|it| it.map(squeezed).contains(&said)) {
        return true;
    }
    let numbered = text.split_once(". ").filter(|(head, _)| head.parse::<u32>().is_ok());
    let text = numbered.map_or(text, |(_, rest)| rest);
    let text = text.replace(" - ", "|").replace(": ", "|").replace(", ", "|");
    let is_a_code = phrase.iter().all(|atom| atom.is_data && !atom.is_quoted);
    let is_aside =
        |word: &&str| word.contains('@') || by_numbers && !word.contains(char::is_alphabetic);
    text.split(|each| BOUNDS.contains(each)).any(|piece| {
        let words = Vec::from_iter(piece.split(' '));
        let bare = Vec::from_iter(words.iter().copied().filter(|word| !is_aside(word)));
        // A heading may say what kind of record it is, and a row may begin with its buttons.
        let is_a_label = |word: &&&str| {
            let word = squeezed(word);
            WORDS.record_nouns.has(&word) || WORDS.deeds.has(&word)
        };
        let named = Vec::from_iter(bare.iter().filter(|word| !is_a_label(word)).copied());
        [words, bare, named].iter().any(|words| squeezed(&words.join(" ")) == said)
            || is_a_code && piece.split(' ').any(|word| squeezed(word) == said)
    })
}

/// A person's first and last name, if that is all the text is.
fn parts_of_a_name(text: &str) -> Option<[&str; 2]> {
    let is_a_name =
        |word: &str| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic);
    text.split_once(' ').map(<[_; 2]>::from).filter(|parts| parts.iter().all(|it| is_a_name(it)))
}

/// Whether the word narrows the name, as in "save as draft", so that the page's subject will not do.
pub(super) fn qualifies(clause: &Clause, at: usize, naming: &Naming, control: &Control) -> bool {
    let atom = &clause.atoms[at];
    let is_a_manner = at > 0 && clause.atoms[at - 1].is("as with without") && !control.is_a_field();
    let is_of_the_name = touches(clause, at, naming)
        && !control.is_a_command()
        && (!control.is_a_field() || !naming.is_whole);
    // In "the user's email", the last word says which field it is.
    let is_the_head = control.is_a_field()
        && at > 0
        && naming.used.has(at - 1)
        && clause.tokens[clause.atoms[at - 1].token].word.ends_with("'s");
    is_the_head || !atom.is_a_record_noun() && (is_a_manner || is_of_the_name)
}

pub(super) fn touches(clause: &Clause, at: usize, naming: &Naming) -> bool {
    naming.used.has(at + 1) && clause.runs_on(at)
        || at > 0 && naming.used.has(at - 1) && clause.runs_on(at - 1)
}

pub(super) fn is_counted(clause: &Clause, at: usize, used: Used) -> bool {
    at > 0
        && !used.has(at - 1)
        && !clause.atoms[at].stands_out
        && matches!(clause.atoms[at - 1].class, Class::Ordinal(_))
}

/// "From the Forms menu" says where something else is.
pub(super) fn is_a_place(clause: &Clause, naming: &Naming) -> bool {
    let (span, is_skipped) =
        (naming.used.span(), |it: &&Atom| it.is("the") || it.class == Class::Noun);
    if naming.used.is_empty() || clause.is_unspaced() {
        let next = clause.atoms[span.end..].iter().find(|it| it.class != Class::Noun);
        return !naming.used.is_empty() && next.is_some_and(|it| it.is("of in beside"));
    }
    let mut before = clause.atoms[..span.start].iter().rev().skip_while(is_skipped);
    let is_in = before.next().is_some_and(|it| it.is("in from under within inside"));
    let mut earlier = before.skip_while(|it| it.is("you please"));
    let is_a_row =
        clause.atoms[..span.start].last().is_some_and(|it| it.is("row line column section"));
    is_in && (is_a_row || earlier.next().is_none_or(|it| !matches!(it.class, Class::Verb(_))))
}

/// "The post from Priya" and "Priya's order" are not the link to Priya, but her profile is.
pub(super) fn says_whose(clause: &Clause, naming: &Naming, control: &Control) -> bool {
    let (span, atoms) = (naming.used.span(), &clause.atoms);
    if naming.used.is_empty()
        || control.element.role != "link"
        || control.is_a_command()
        || clause.is_foreign
    {
        return false;
    }
    let is_a_thing = |it: &Atom| {
        it.class == Class::Content && !it.is("profile account user details record name")
    };
    let last = &atoms[span.end - 1];
    let is_possessive = {
        let word = &clause.tokens[last.token].word;
        word.ends_with('s') && control.names[0].atoms.iter().all(|own| own.plain != *word)
    };
    let follows_one = match &atoms[..span.start] {
        [.., thing, joint] => is_a_thing(thing) && joint.is("from by"),
        _ => false,
    };
    follows_one && control.is_a_record()
        || is_possessive && atoms.get(span.end).is_some_and(is_a_thing)
}

/// The "green" of "in the green list".
pub(super) fn describes_a_part(clause: &Clause, at: usize, used: Used) -> bool {
    let is_plain =
        |other: &usize| !used.has(*other) && clause.atoms[*other].class == Class::Content;
    let noun = (at..clause.atoms.len()).find(|other| !is_plain(other));
    let is_a_part = |noun: usize| {
        let atom = &clause.atoms[noun];
        !used.has(noun)
            && WORDS.containers.has(&atom.word)
            && !atom.is("row column tab card section line")
    };
    let mut before = clause.atoms[..at].iter().rev().take(3);
    noun.is_some_and(|noun| noun - at <= 2 && is_a_part(noun))
        && before.any(|it| it.is("in on from of at"))
}
