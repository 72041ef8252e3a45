//! Gives the words of another language their English meanings, from `words/glossary`.
//!
//! A token keeps the text that was typed, so a label or a value is never translated.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use webtiller_core::Observation;
use webtiller_core::text::{normalize, without_accents};

use crate::lexicon::{WORDS, is_unspaced};
use crate::parse::tokens::{Token, tokenize, tokenize_unspaced, without_elisions};
use crate::words::{Word, Words};

/// In tokens, which are single characters in Japanese and Chinese.
const MAX_PHRASE: usize = 10;
/// A shorter word is looked up only as it is.
const MIN_STEMMED_CHARS: usize = 5;
const MAX_HEAD_CHARS: usize = 16;
const MAX_SAMPLED_LABELS: usize = 150;

macro_rules! glossaries {
    ($($code:ident: $stemmer:expr),*) => {
        [$(Glossary::read(include_str!(concat!("../words/glossary/", stringify!($code), ".toml")), $stemmer)),*]
    };
}

static ALL: LazyLock<[Glossary; 6]> = LazyLock::new(|| {
    use Algorithm::*;
    glossaries!(de: Some(German), fr: Some(French), es: Some(Spanish), pt: Some(Portuguese), zh: None, ja: None)
});

static ENGLISH: LazyLock<HashSet<Word>> = LazyLock::new(|| {
    let lists = [&WORDS.stop_words, &WORDS.fillers, &WORDS.step_verbs, &WORDS.incidental];
    let meanings = ALL.iter().flat_map(|glossary| glossary.phrases.values().map(String::as_str));
    let words: HashSet<_> =
        lists.into_iter().flat_map(|list| list.iter()).chain(meanings).collect();
    words.into_iter().flat_map(|word| Words::of(word).0).collect()
});

pub(crate) struct Glossary {
    /// By the phrase without its spaces and accents.
    phrases: HashMap<String, String>,
    stems: HashMap<String, String>,
    /// `None` for a language that puts no spaces between words.
    stemmer: Option<Stemmer>,
}

impl Glossary {
    fn read(file: &str, algorithm: Option<Algorithm>) -> Self {
        let stemmer = algorithm.map(Stemmer::create);
        let mut glossary = Self { phrases: HashMap::new(), stems: HashMap::new(), stemmer };
        let entries: indexmap::IndexMap<String, String> = toml::from_str(file).expect("valid TOML");
        for (english, phrases) in &entries {
            for phrase in phrases.split(", ") {
                glossary.phrases.insert(key_of(phrase), english.clone());
                let is_inflected = !phrase.contains(' ')
                    && !WORDS.stop_words.has(english)
                    && !WORDS.fillers.has(english);
                if let Some(stem) = glossary.stem_of(phrase).filter(|_| is_inflected) {
                    glossary.stems.entry(stem.stem).or_insert_with(|| english.clone());
                }
            }
        }
        glossary
    }

    /// `None` for English. A label that it quotes may be in any language.
    pub fn of_instruction(text: &str) -> Option<&'static Self> {
        let tokens = if is_unspaced(text) { tokenize_unspaced(text) } else { tokenize(text) };
        let opens_in_english = tokens.iter().take(4).any(|it| WORDS.step_verbs.has(&it.word))
            && tokens.first().is_some_and(|it| it.word.is_ascii() && it.literal.is_none())
            && is_unspaced(text);
        let unquoted = tokens.into_iter().filter(|token| token.literal.is_none());
        Self::likeliest(&Vec::from_iter(unquoted.take(MAX_SAMPLED_LABELS)))
            .filter(|_| !opens_in_english)
    }

    pub fn of_page(page: &Observation) -> Option<&'static Self> {
        // A row's text is data, which may be in any language.
        let labels = page.elements.iter().filter(|each| each.traits.column.is_empty());
        let labels = labels
            .take(MAX_SAMPLED_LABELS)
            .flat_map(|each| tokenize_unspaced(&each.name).into_iter().take(MAX_PHRASE));
        Self::likeliest(&Vec::from_iter(labels))
    }

    fn likeliest(tokens: &[Token]) -> Option<&'static Self> {
        let is_english = |word: &str| {
            WORDS.stop_words.has(word)
                || word.is_ascii() && Words::of(word).0.iter().any(|it| ENGLISH.contains(it))
        };
        let (english, others): (Vec<_>, Vec<_>) =
            tokens.iter().cloned().partition(|it| is_english(&it.word));
        let count = |glossary: &Self| match glossary.stemmer {
            Some(_) => {
                others.iter().filter(|it| glossary.phrases.contains_key(&key_of(&it.word))).count()
            }
            None => glossary
                .glossed(others.clone())
                .iter()
                .filter(|it| it.is_glossed && is_unspaced(&it.raw))
                .count(),
        };
        let (glossary, count) =
            ALL.iter().map(|it| (it, count(it))).max_by_key(|(_, count)| *count)?;
        let is_its_own = |token: &&Token| !glossary.phrases.contains_key(&key_of(&token.word));
        (count > english.iter().filter(is_its_own).count()).then_some(glossary)
    }

    /// The text's tokens, each with its English meaning as its `word`.
    pub fn tokenize(&self, text: &str) -> Vec<Token> {
        let mut tokens = self.glossed(match self.stemmer {
            Some(_) => without_elisions(tokenize(text)),
            None => tokenize_unspaced(text),
        });
        // "Remove the tick" is said for "untick", in whatever order.
        for step in tokens.split_mut(|token| token.is("and then")) {
            if step.iter().any(|token| token.word == "checkmark") {
                let removes = step.iter().any(|token| token.is("remove delete clear take off"));
                let verbs = step
                    .iter_mut()
                    .filter(|it| it.is("checkmark remove delete clear take off set put make"));
                verbs.for_each(|it| it.word = if removes { "untick" } else { "tick" }.to_owned());
            }
        }
        tokens
    }

    fn glossed(&self, mut tokens: Vec<Token>) -> Vec<Token> {
        let mut at = 0;
        while at < tokens.len() {
            let rest = &tokens[at..tokens.len().min(at + MAX_PHRASE)];
            let (mut key, mut found) = (String::new(), None);
            for (index, token) in rest.iter().take_while(|it| it.literal.is_none()).enumerate() {
                key += &key_of(&token.word);
                found = self.phrases.get(&key).map(|english| (english, index + 1)).or(found);
                if token.pauses() {
                    break;
                }
            }
            let Some((english, length)) =
                found.or_else(|| Some((self.inflected(&rest[0].word)?, 1)))
            else {
                at += 1;
                continue;
            };
            for token in &mut tokens[at..at + length] {
                (token.word, token.is_glossed) = (english.clone(), true);
            }
            at += length;
        }
        tokens
    }

    /// The meaning of another form of a listed word, or of one with a pronoun joined to it.
    fn inflected(&self, word: &str) -> Option<&String> {
        let is_a_pronoun =
            |tail: &str| self.phrases.get(tail).is_some_and(|it| WORDS.stop_words.has(it));
        let word =
            word.rsplit_once('-').filter(|(_, tail)| is_a_pronoun(tail)).map_or(word, |it| it.0);
        let known = |word: &str| {
            self.phrases.get(&key_of(word)).or_else(|| self.stems.get(&self.stem_of(word)?.stem))
        };
        // German joins "user" and "list" into one word.
        let is_a_part =
            |it: &&String| WORDS.containers.has(it) || WORDS.control_kinds.has(it) || *it == "name";
        let head = |(at, _): (usize, char)| {
            self.phrases
                .get(&key_of(&word[at..]))
                .filter(is_a_part)
                .and_then(|_| known(&word[..at]))
        };
        let unjoined = || {
            ["la", "lo", "le", "las", "los"].iter().find_map(|it| {
                self.phrases.get(&key_of(word.strip_suffix(it).filter(|it| it.len() > 4)?))
            })
        };
        known(word)
            .or_else(unjoined)
            .or_else(|| word.char_indices().skip(4).take(MAX_HEAD_CHARS).find_map(head))
    }

    pub fn stem_of(&self, word: &str) -> Option<Word> {
        let stemmer =
            self.stemmer.as_ref().filter(|_| word.chars().count() >= MIN_STEMMED_CHARS)?;
        Some(Word::plain(without_accents(&stemmer.stem(word))))
    }
}

fn key_of(phrase: &str) -> String {
    normalize(phrase).replace(' ', "")
}
