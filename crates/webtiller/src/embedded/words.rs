//! Text as comparable words.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

const SYNONYM: f64 = 0.9;
/// One word begins or ends the other, or is one slip of the keys from it.
const PARTIAL: f64 = 0.6;
const MIN_AFFIX_BYTES: usize = 4;
const MIN_SLIP_BYTES: usize = 6;

const STOP_WORDS: &str = "a an the of to in on at for from by with into as and or is are be it its this that these my me i \
    our your you we please s want would like can do some any there too also";

/// Pairs that mean one thing, and are compared as one word.
const COMPOUNDS: &str = "log in,log on,log out,log off,sign in,sign up,sign out,e mail,user name,first name,last name,\
    family name,given name,check out,check in,look up,home page,wish list,post code,postal code,zip code,full screen,\
    security code,verification code,validation code";

static PAIRS: LazyLock<HashSet<(&str, &str)>> =
    LazyLock::new(|| COMPOUNDS.split(',').filter_map(|pair| pair.split_once(' ')).collect());
static STOPS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_whitespace().collect());

/// Words that an encoder finds close, and that must not stand for each other.
const OPPOSITES: &str = "import export,next previous,next prev,login logout,signin signout,signin signup,up down,open close,show hide,\
    enable disable,start stop,add remove,add delete,accept reject,accept decline,upload download,undo redo,first last,yes no,\
    increase decrease,plus minus,expand collapse,older newer,ascending descending,sent inbox,buy sell,play pause,minimize maximize,save cancel";

static OPPOSED: LazyLock<Vec<Words>> =
    LazyLock::new(|| OPPOSITES.split(',').map(Words::of).collect());

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

static GROUPS: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
    let groups =
        include_str!("synonyms.txt").lines().filter(|line| !line.starts_with('#')).enumerate();
    groups
        .flat_map(|(group, line)| {
            line.split(' ').map(move |word| (STEMMER.stem(word).into_owned(), group))
        })
        .collect()
});

pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|each| each == word)
}

/// Lower case, unaccented, and with single spaces for punctuation. Symbols stay if that is all there is.
pub(super) fn plain(text: &str) -> String {
    let is_accent = |each: &char| ('\u{300}'..='\u{36f}').contains(each);
    let folded =
        text.nfkd().filter(|each| !is_accent(each)).nfc().collect::<String>().to_lowercase();
    let is_part =
        |each: char| each.is_alphanumeric() || unicode_normalization::char::is_combining_mark(each);
    let words: Vec<_> =
        folded.split(|each| !is_part(each)).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { folded.trim().to_owned() } else { words.join(" ") }
}

/// Whether `part` occurs in `text` as whole words. Both are [`plain`].
pub(super) fn mentions(text: &str, part: &str) -> bool {
    let unspaced = part.chars().any(|each| each >= '\u{2e80}');
    !part.is_empty()
        && if unspaced {
            text.contains(part)
        } else {
            format!(" {text} ").contains(&format!(" {part} "))
        }
}

/// A word's stem, and the group of its synonyms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Word {
    pub stem: String,
    group: Option<usize>,
}

/// The words of a text that carry meaning.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(pub Vec<Word>);

impl Words {
    pub fn of(text: &str) -> Self {
        let plain = plain(text);
        let mut words: Vec<String> = Vec::new();
        for word in plain.split_whitespace().filter(|word| !matches!(*word, "me" | "my")) {
            match words.last_mut() {
                Some(last) if PAIRS.contains(&(last.as_str(), word)) => last.push_str(word),
                _ => words.push(word.to_owned()),
            }
        }
        if words.iter().any(|word| !STOPS.contains(word.as_str())) {
            words.retain(|word| !STOPS.contains(word.as_str()));
        }
        let stems = words.iter().map(|word| STEMMER.stem(word).into_owned());
        Self(stems.map(|stem| Word { group: GROUPS.get(&stem).copied(), stem }).collect())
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
    if a.group.is_some() && a.group == b.group {
        return SYNONYM;
    }
    // "Logout" is a word of its own, and no longer "logo".
    if [(a, b), (b, a)].iter().any(|(one, other)| {
        one.group.is_some()
            && one.stem.len() > other.stem.len() + 1
            && one.stem.starts_with(&other.stem)
    }) {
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
