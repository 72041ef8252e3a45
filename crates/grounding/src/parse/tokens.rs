//! An instruction's words, each with its place in the text.

use std::ops::Range;

use crate::words::is_one_of;

#[rustfmt::skip]
const QUOTES: [(&str, &str); 13] = [
    ("\"", "\""), ("“", "”"), ("'", "'"), ("‘", "’"), ("`", "`"), ("«", "»"), ("»", "«"), ("„", "“"),
    ("„", "\""), ("「", "」"), ("『", "』"), ("【", "】"), ("［", "］"),
];
const PAUSES: &str = ",.;:!?，。、；：！？";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    /// As typed, with any quotes and punctuation.
    pub raw: String,
    /// Lower case and without punctuation around it. Empty for a literal.
    pub word: String,
    /// The text of a quotation or a `{{placeholder}}`, which is never split or read as grammar.
    pub literal: Option<String>,
    /// Its bytes in the instruction. Empty for a word that the instruction only implies.
    pub span: Range<usize>,
    /// Its `word` is the English for what was typed.
    pub is_glossed: bool,
    /// The white space before it.
    gap: String,
}

impl Token {
    /// Whether it is one of the listed words.
    pub fn is(&self, words: &str) -> bool {
        is_one_of(&self.word, words)
    }

    pub fn is_capitalised(&self) -> bool {
        self.raw.starts_with(char::is_uppercase)
    }

    /// Whether punctuation follows it.
    pub fn pauses(&self) -> bool {
        let is_a_sign = self.literal.is_none() && matches!(&*self.raw, "-" | "–" | "—");
        is_a_sign || self.raw.ends_with(|each| PAUSES.contains(each))
    }

    /// The same place, with another word.
    pub fn respelled(&self, word: &str) -> Self {
        Self { raw: word.to_owned(), word: word.to_owned(), ..self.clone() }
    }

    pub fn in_english(&self) -> Self {
        Self { gap: " ".to_owned(), ..self.respelled(&self.word) }
    }

    /// Whether it has a digit or an `@`.
    pub fn is_data(&self) -> bool {
        self.raw.contains(|each: char| each.is_ascii_digit() || each == '@')
    }

    /// The same, or a name such as "ada.king" or "price_list".
    pub fn is_a_code(&self) -> bool {
        self.is_data() || self.word.contains(['.', '_']) && self.word.len() > 4
    }
}

pub(crate) fn tokenize(text: &str) -> Vec<Token> {
    tokens_of(text, |rest| rest.find(char::is_whitespace).unwrap_or(rest.len()), true)
}

/// Where words have no spaces between them, each character is a token.
pub(crate) fn tokenize_unspaced(text: &str) -> Vec<Token> {
    let is_apart = |each: char| each.is_whitespace() || each >= '\u{2e80}' || "“”{".contains(each);
    let length_of = |rest: &str| {
        let first = rest.chars().next().unwrap_or_default();
        let mut ends = rest.char_indices().skip(1);
        let end = ends.find(|(_, each)| first >= '\u{2e80}' || is_apart(*each));
        let end = end.map_or(rest.len(), |(end, _)| end);
        rest.len() - rest[end..].trim_start_matches(|each| PAUSES.contains(each)).len()
    };
    tokens_of(text, length_of, false)
}

fn tokens_of(text: &str, length_of: impl Fn(&str) -> usize, is_spaced: bool) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = text.trim_start();
    // A quote that nothing closes is not searched for again.
    let mut unclosed = Vec::new();
    while let Some(opening) = rest.chars().next() {
        let literal = (!unclosed.contains(&opening)).then(|| literal_at(rest, is_spaced)).flatten();
        let is_a_quote = QUOTES.iter().any(|(open, _)| open.starts_with(opening));
        if literal.is_none() && is_a_quote && !unclosed.contains(&opening) {
            unclosed.push(opening);
        }
        let is_a_mark = |each| PAUSES.contains(each) || each == ')';
        let end = match literal {
            Some((_, length)) => rest.len() - rest[length..].trim_start_matches(is_a_mark).len(),
            None => length_of(rest),
        };
        let raw = &rest[..end];
        let word = if literal.is_some() { "" } else { raw };
        let start = text.len() - rest.len();
        tokens.push(Token {
            raw: raw.to_owned(),
            word: word
                .trim_matches(|each| is_a_mark(each) || "(¿¡（）".contains(each))
                .to_lowercase(),
            literal: literal.map(|(inner, _)| inner.to_owned()),
            span: start..start + end,
            is_glossed: false,
            gap: tokens.last().map_or(" ", |last| &text[last.span.end..start]).to_owned(),
        });
        rest = rest[end..].trim_start();
    }
    tokens
}

/// The literal that `text` starts with, and how many bytes it takes up.
fn literal_at(text: &str, is_spaced: bool) -> Option<(&str, usize)> {
    let ends_token = |rest: &str| {
        let rest = rest.trim_start_matches(|each| PAUSES.contains(each) || each == ')');
        !is_spaced || rest.is_empty() || rest.starts_with(char::is_whitespace)
    };
    if text.starts_with("{{") {
        let end = text.find("}}")?;
        let end = text.len() - text[end..].trim_start_matches('}').len();
        return ends_token(&text[end..]).then(|| (&text[..end], end));
    }
    QUOTES.iter().find_map(|(open, close)| {
        let inner = text.strip_prefix(open)?;
        let (end, _) =
            inner.match_indices(close).find(|(end, _)| ends_token(&inner[end + close.len()..]))?;
        // French puts a space inside each of its marks.
        let quoted = if *open == "«" { inner[..end].trim() } else { &inner[..end] };
        Some((quoted, open.len() + end + close.len()))
    })
}

/// "L'historique" as two tokens.
pub(crate) fn without_elisions(tokens: Vec<Token>) -> Vec<Token> {
    let parted = |token: Token| {
        let elided = token.raw.split_once(['\'', '’']).filter(|(head, tail)| {
            is_one_of(&head.to_lowercase(), "l d j n s c m t qu jusqu") && !tail.is_empty()
        });
        let Some((_, tail)) = elided else { return vec![token] };
        let length = token.raw.len() - tail.len();
        let (start, head) = (token.span.start + length, &token.raw[..length]);
        let rest = tokenize(tail).into_iter();
        let rest = rest.map(|it| Token { span: start..token.span.end, gap: String::new(), ..it });
        let head = Token { span: token.span.start..start, ..token.respelled(head) };
        [head].into_iter().chain(rest).collect()
    };
    tokens.into_iter().flat_map(parted).collect()
}

/// Words that are not in the instruction, such as the name of an element.
pub(crate) fn implied(words: &str) -> Vec<Token> {
    tokenize(words).into_iter().map(|token| Token { span: 0..0, ..token }).collect()
}

/// The tokens as they were typed.
pub(crate) fn text_of(tokens: &[Token]) -> String {
    tokens.iter().flat_map(|token| [&*token.gap, &token.raw]).skip(1).collect()
}

/// From the first of them in the instruction to the last.
pub(crate) fn span_of(tokens: &[Token]) -> Range<usize> {
    let spans = tokens.iter().map(|token| token.span.clone()).filter(|span| !span.is_empty());
    spans.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end)).unwrap_or_default()
}

/// Without those marks at their end.
pub(crate) fn trimmed(tokens: &[Token], marks: &[char]) -> Vec<Token> {
    let mut tokens = tokens.to_vec();
    if let Some(last) = tokens.last_mut() {
        let length = last.raw.trim_end_matches(marks).len();
        last.span.end = last.span.end.min(last.span.start + length);
        last.raw.truncate(length);
    }
    tokens.pop_if(|last| last.raw.is_empty());
    tokens
}
