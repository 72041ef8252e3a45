//! Text as comparable words.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

const SYNONYM: f64 = 0.9;
const AFFIX: f64 = 0.6;
const MIN_AFFIX_CHARS: usize = 4;

const STOP_WORDS: &str = "a an the of to in on at for from by with into as and or is are be it its this that these my me i \
    our your you we please s want would like can do some any there too also";

/// Pairs that mean one thing, and are compared as one word.
const COMPOUNDS: &str = "log in,log on,log out,log off,sign in,sign up,sign out,e mail,user name,first name,last name,\
    family name,given name,check out,check in,look up,home page,wish list,post code,postal code,zip code,full screen,\
    security code,verification code,validation code";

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

/// The stems of the words that carry meaning.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(pub Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let plain = plain(text);
        let mut words: Vec<String> = Vec::new();
        for word in plain.split_whitespace().filter(|word| !is_one_of(word, "me my")) {
            match words.last_mut() {
                Some(last)
                    if COMPOUNDS
                        .split(',')
                        .any(|pair| pair.split_once(' ') == Some((last, word))) =>
                {
                    last.push_str(word)
                }
                _ => words.push(word.to_owned()),
            }
        }
        if words.iter().any(|word| !is_one_of(word, STOP_WORDS)) {
            words.retain(|word| !is_one_of(word, STOP_WORDS));
        }
        Self(words.iter().map(|word| STEMMER.stem(word).into_owned()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How well the best of these matches `word`, from 0 to 1.
    pub fn match_for(&self, word: &str) -> f64 {
        self.0.iter().map(|own| likeness(own, word)).fold(0.0, f64::max)
    }

    /// The share of these words that `other` has.
    pub fn share_in(&self, other: &Self) -> f64 {
        self.0.iter().map(|word| other.match_for(word)).sum::<f64>() / self.0.len().max(1) as f64
    }
}

fn likeness(a: &str, b: &str) -> f64 {
    if a == b {
        return 1.0;
    }
    if GROUPS.get(a).is_some_and(|group| GROUPS.get(b) == Some(group)) {
        return SYNONYM;
    }
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    // "Unsubscribe" is no kind of "subscribe", and 2031 no kind of 20310.
    let is_opposite =
        long.strip_suffix(short).is_some_and(|prefix| is_one_of(prefix, "un de dis in non"));
    let is_affix = long.starts_with(short) || long.ends_with(short);
    let is_word = short.chars().count() >= MIN_AFFIX_CHARS
        && !short.contains(|each: char| each.is_ascii_digit());
    if is_affix && is_word && !is_opposite { AFFIX } else { 0.0 }
}
