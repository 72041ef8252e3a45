//! Text as comparable words.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};
use webtiller_core::text::{normalize, pattern, spaced};

use crate::lexicon::{List, WORDS, is_unspaced};

const SYNONYM: f64 = 0.9;
/// A match that is at least this good is of the same word, or of a synonym.
pub(crate) const SAME: f64 = SYNONYM;
/// One word begins or ends the other, or is one slip of the keys from it.
const PARTIAL: f64 = 0.6;
const MIN_AFFIX_BYTES: usize = 4;
const MIN_SLIP_BYTES: usize = 6;

static OPPOSED: LazyLock<Vec<Words>> =
    LazyLock::new(|| WORDS.opposites.iter().map(Words::of).collect());

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

static GROUPS: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
    let lines = WORDS.synonyms.iter().enumerate();
    let words = lines.flat_map(|(group, line)| line.split(' ').map(move |word| (word, group)));
    words.map(|(word, group)| (STEMMER.stem(word).into_owned(), group)).collect()
});

pub(crate) fn is_one_of(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|each| each == word)
}

/// Whether a normalised text has one of the listed words.
pub(crate) fn has_any(text: &str, list: &str) -> bool {
    text.split(' ').any(|word| is_one_of(word, list))
}

pub(crate) fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

/// Whether `part` occurs in `text` as whole words. Both are normalised.
pub(crate) fn mentions(text: &str, part: &str) -> bool {
    let has_words = || format!(" {text} ").contains(&format!(" {part} "));
    !part.is_empty() && if is_unspaced(part) { text.contains(part) } else { has_words() }
}

/// As [`normalize`], but a number stays one word, so that "100" is not found in "100.50" or "-100".
pub(crate) fn exact(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"((?:\B-\d+(?:[.,:]\d+)*|\d+(?:[.,:]\d+)+)\b)|[\p{L}\p{M}\p{N}]+[+#]*")
    });
    let words = WORD.captures_iter(text).map(|word| {
        word.get(1).map_or_else(|| normalize(&word[0]), |number| number.as_str().to_owned())
    });
    Some(spaced(words)).filter(|words| !words.is_empty()).unwrap_or_else(|| normalize(text))
}

/// A word's stem, and the group of its synonyms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word {
    pub stem: String,
    group: Option<usize>,
}

impl Word {
    /// One that has no synonyms.
    pub fn plain(stem: String) -> Self {
        Self { stem, group: None }
    }

    pub fn is_synonym_of(&self, other: &Self) -> bool {
        self.group.is_some() && self.group == other.group
    }
}

fn is_a_compound(first: &str, second: &str) -> bool {
    WORDS.compounds.has(&format!("{first} {second}"))
}

/// The one word that two stand for, as "log in" does.
pub(crate) fn compound_of(first: &str, second: &str) -> Option<Word> {
    is_a_compound(first, second).then(|| Words::of(&format!("{first}{second}")).0.pop())?
}

/// The words of a text that carry meaning.
#[derive(Clone, Debug, Default)]
pub(crate) struct Words(pub Vec<Word>);

impl Words {
    pub fn of(text: &str) -> Self {
        let text = normalize(text);
        let is_noise = |word: &str| matches!(word, "me" | "my") || word == "+" && text != "+";
        let mut words: Vec<String> = Vec::new();
        for word in text.split_whitespace().filter(|word| !is_noise(word)) {
            match words.last_mut() {
                Some(last) if is_a_compound(last, word) => last.push_str(word),
                _ => words.push(word.to_owned()),
            }
        }
        if words.iter().any(|word| !WORDS.stop_words.has(word)) {
            words.retain(|word| !WORDS.stop_words.has(word));
        }
        let stems = words.iter().map(|word| STEMMER.stem(word).into_owned());
        Self(stems.map(|stem| Word { group: GROUPS.get(&stem).copied(), stem }).collect())
    }

    pub fn of_list(list: &List) -> Self {
        Self::of(&spaced(list.iter()))
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.0.retain(|word| !other.0.contains(word));
        self
    }

    /// Whether one of these says the opposite of one of the others, which these do not also say.
    pub fn opposes(&self, other: &Self) -> bool {
        let are_opposite = |a: &Word, b: &Word| {
            negates(&a.stem, &b.stem)
                || negates(&b.stem, &a.stem)
                || OPPOSED.iter().any(|pair| pair.0.contains(a) && pair.0.contains(b))
        };
        let (own, others) = (self.clone().without(other), other.clone().without(self));
        own.0.iter().any(|a| others.0.iter().any(|b| are_opposite(a, b)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How well the best of these matches `word`, from 0 to 1.
    pub fn match_for(&self, word: &Word) -> f64 {
        self.0.iter().map(|own| likeness(own, word)).fold(0.0, f64::max)
    }

    /// The share of these words that `other` has.
    pub fn share_in(&self, other: &Self) -> f64 {
        self.0.iter().map(|word| other.match_for(word)).sum::<f64>() / self.0.len().max(1) as f64
    }
}

fn likeness(a: &Word, b: &Word) -> f64 {
    if a.stem == b.stem {
        return 1.0;
    }
    if a.is_synonym_of(b) {
        return SYNONYM;
    }
    // "Logout" is a word of its own, and no longer "logo".
    let outgrows = |one: &Word, stem: &str| {
        one.group.is_some() && one.stem.len() > stem.len() + 1 && one.stem.starts_with(stem)
    };
    if outgrows(a, &b.stem) || outgrows(b, &a.stem) {
        return 0.0;
    }
    let (a, b) = (a.stem.as_str(), b.stem.as_str());
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    if short.len() < MIN_AFFIX_BYTES {
        return 0.0;
    }
    let is_affix = long.starts_with(short) || long.ends_with(short);
    // "Unsubscribe" is no kind of "subscribe", and 2031 no kind of 20310.
    let is_slip = || {
        let is_alike = long.len() >= MIN_SLIP_BYTES
            && long.len() <= short.len() + 1
            && long.as_bytes()[0] == short.as_bytes()[0];
        is_alike && strsim::osa_distance(short, long) == 1
    };
    let is_word = || short.is_ascii() && !short.contains(|each: char| each.is_ascii_digit());
    if (is_affix || is_slip()) && is_word() && !negates(long, short) { PARTIAL } else { 0.0 }
}

fn negates(word: &str, other: &str) -> bool {
    word.strip_suffix(other)
        .is_some_and(|prefix| other.len() > 2 && is_one_of(prefix, "un de dis in non"))
}
