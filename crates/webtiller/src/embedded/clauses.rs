//! Splits an instruction into tokens, and into the clauses that each take one step.

use super::words::is_one_of;

const QUOTES: [(&str, &str); 7] =
    [("\"", "\""), ("“", "”"), ("'", "'"), ("‘", "’"), ("«", "»"), ("「", "」"), ("`", "`")];
/// After "and", "then" or a comma, one of these begins another step.
const STEP_VERBS: &str = "click press tap hit open go type enter fill select choose pick check uncheck tick untick set \
    submit save scroll hover close search put write change enable disable turn accept";

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    /// As typed, with any quotes and punctuation.
    pub raw: &'a str,
    /// Lower case and without punctuation around it. Empty for a literal.
    pub word: String,
    /// The text of a quotation or a `{{placeholder}}`, which is never split or read as grammar.
    pub literal: Option<&'a str>,
    pub start: usize,
}

pub(super) fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    // A quote that nothing closes is not searched for again.
    let mut unclosed = Vec::new();
    while let Some(opening) = rest.chars().next() {
        let literal = (!unclosed.contains(&opening)).then(|| literal_at(rest)).flatten();
        if literal.is_none()
            && QUOTES.iter().any(|(open, _)| open.starts_with(opening))
            && !unclosed.contains(&opening)
        {
            unclosed.push(opening);
        }
        let skip = literal.map_or(0, |(_, length)| length);
        let end = rest[skip..].find(char::is_whitespace).map_or(rest.len(), |space| skip + space);
        let raw = &rest[..end];
        let word = if literal.is_some() {
            String::new()
        } else {
            raw.trim_matches(|each: char| ",.;:!?()".contains(each)).to_lowercase()
        };
        tokens.push(Token {
            raw,
            word,
            literal: literal.map(|(inner, _)| inner),
            start: text.len() - rest.len(),
        });
        rest = rest[end..].trim_start();
    }
    tokens
}

/// The literal that `text` starts with, and how many bytes it takes up.
fn literal_at(text: &str) -> Option<(&str, usize)> {
    let ends_token = |rest: &str| {
        rest.trim_start_matches([',', '.', ';', ':', '!', '?', ')'])
            .chars()
            .next()
            .is_none_or(char::is_whitespace)
    };
    if text.starts_with("{{") {
        let end = text.find("}}")? + 2;
        return ends_token(&text[end..]).then(|| (&text[..end], end));
    }
    let (open, close) = QUOTES.iter().find(|(open, _)| text.starts_with(open))?;
    let inner = &text[open.len()..];
    let (end, _) =
        inner.match_indices(close).find(|(end, _)| ends_token(&inner[end + close.len()..]))?;
    Some((&inner[..end], open.len() + end + close.len()))
}

/// The text from the first of these tokens to the last.
pub(super) fn span<'a>(text: &'a str, tokens: &[Token<'_>]) -> &'a str {
    tokens
        .first()
        .zip(tokens.last())
        .map_or("", |(first, last)| &text[first.start..last.start + last.raw.len()])
}

/// `is_label` tells a name such as "Save and close" from two steps.
pub(super) fn split(instruction: &str, is_label: impl Fn(&str) -> bool) -> Vec<&str> {
    let tokens = tokenize(instruction);
    let is_joint = |token: &Token| is_one_of(&token.word, "and then finally");
    let mut clauses = Vec::new();
    let mut start = 0;
    for at in 1..tokens.len() {
        let end = (start..at)
            .rev()
            .find(|index| !is_joint(&tokens[*index]))
            .map_or(start, |index| index + 1);
        let said_then =
            tokens[end..at].iter().any(|token| token.word == "then") && !is_joint(&tokens[at]);
        let is_verb = is_one_of(&tokens[at].word, STEP_VERBS);
        let is_parted = end < at || tokens[at - 1].raw.ends_with([',', ';', '.']);
        // "…, fill it in" only finishes the thought before it.
        let refers_back = tokens.get(at + 1).is_some_and(|next| next.word == "it")
            && !is_one_of(&tokens[at].word, "submit save");
        // "In Notes, type hello" begins with its place.
        let only_places = is_one_of(&tokens[start].word, "in into under on for from inside at")
            && !tokens[start..end].iter().any(|token| is_one_of(&token.word, STEP_VERBS));
        if end > start
            && ((is_verb && is_parted && !refers_back && !only_places) || said_then)
            && !is_label(span(instruction, &tokens[end - 1..=at]))
        {
            clauses.push(span(instruction, &tokens[start..end]).trim_end_matches([',', ';']));
            start = at;
        }
    }
    clauses.push(span(instruction, &tokens[start..]));
    clauses
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn steps_are_split_at_their_verbs() {
        let clauses = split("type Ada in Name, choose Norway and then press Save", |_| false);
        assert_eq!(clauses, ["type Ada in Name", "choose Norway", "press Save"]);
    }

    #[test]
    fn quotations_and_labels_stay_whole() {
        assert_eq!(split(r#"type "wait, then click it" in Notes"#, |_| false).len(), 1);
        assert_eq!(split("type salt and pepper in Search", |_| false).len(), 1);
        assert_eq!(split("click Save and close", |words| words == "Save and close").len(), 1);
    }
}
