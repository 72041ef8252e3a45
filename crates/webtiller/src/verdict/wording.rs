//! Compares a page's messages with recorded ones, and hears doubt in their words.
//!
//! The word lists are never complete, so no verdict is made surer by them.

use webtiller_core::text::{normalize, one_line};
use webtiller_grounding::lexicon::WORDS;
use webtiller_grounding::matching::gaps;

/// A page that cuts a value short keeps at least this much of it.
const MIN_ECHO_CHARS: usize = 8;
const QUOTES: &str = "\"'“”„‘’«»「」";

/// Whether some sentence of it says that a thing was done, with nothing before that to deny it.
pub(crate) fn confirms(text: &str) -> bool {
    text.split(['.', '!', ';', '。']).any(|sentence| {
        WORDS.confirms.regex().find(sentence).is_some_and(|word| {
            let before = &sentence[..word.start()];
            !WORDS.defers.regex().is_match(before)
                && !WORDS.old_news.regex().is_match(sentence)
                && !WORDS.complains.regex().is_match(&sentence[..word.end()])
        })
    })
}

pub(crate) fn complains(text: &str) -> bool {
    // Only at its sentence's start: "they do not close" is a complaint.
    let without_plea = |found: &regex::Captures| {
        let before = text[..found.get_match().start()].trim_end().to_lowercase();
        let opens = before.is_empty() || before.ends_with(['.', '!', ',', ':']);
        if opens || before.ends_with("please") { String::new() } else { found[0].to_owned() }
    };
    let text = WORDS.pleas.regex().replace_all(text, without_plea);
    WORDS.complains.regex().is_match(&WORDS.counters.regex().replace_all(&text, ""))
}

/// A site that has broken down, or could not send its mail, may have done the deed all the same.
pub(crate) fn tells_of_a_breakdown(text: &str) -> bool {
    WORDS.breakdown.regex().is_match(text)
        || WORDS.mail.regex().is_match(text) && WORDS.sending.regex().is_match(text)
}

/// In lower case, without the values that are long enough to be told from its own words.
pub(super) fn without(text: &str, values: &[String]) -> String {
    let values = values.iter().map(|value| one_line(value).to_lowercase());
    let long = values.filter(|value| value.chars().count() > 2);
    long.fold(text.to_lowercase(), |text, value| {
        let cuts = value.char_indices().skip(MIN_ECHO_CHARS).take(200).map(|(at, _)| &value[..at]);
        let echo =
            cuts.take_while(|start| text.contains(start)).last().filter(|_| !text.contains(&value));
        text.replace(echo.unwrap_or(&value), " ")
    })
}

/// Whether the text is nothing but one of the values, as a list shows a new record.
pub(super) fn is_an_echo(text: &str, values: &[String]) -> bool {
    values.iter().any(|value| normalize(value) == normalize(text))
        || !without(text, values).contains(char::is_alphanumeric)
}

/// Whether it has most of the recorded message's words, or of its characters where there are no spaces.
pub(super) fn resembles(text: &str, recorded: &str) -> bool {
    let (text, recorded) = (normalize(text), normalize(recorded));
    let parts =
        recorded.split(' ').flat_map(|word| word.split_inclusive(|each| each >= '\u{2e80}'));
    let found: Vec<_> = parts.map(|part| text.contains(part)).collect();
    found.iter().filter(|is_found| **is_found).count() * 2 > found.len()
        && text.split(' ').all(|word| word != "0")
}

/// Whether it is the recorded message, with only numbers, quotations and the values in its gaps.
/// "Bestellung 13 nicht gespeichert" is not "Bestellung * gespeichert".
pub(super) fn is_the_same(text: &str, recorded: &str, values: &[String]) -> bool {
    let (text, given) = (one_line(text).to_lowercase(), normalize(&values.join(" ")));
    let is_given = |part: &str| given.split(' ').any(|known| known == part);
    let is_data = |word: &str| {
        let has_digit = word.contains(|each: char| each.is_ascii_digit());
        let is_a_figure = word.is_ascii() && (has_digit || word.starts_with("{{"))
            || !word.contains(char::is_alphabetic);
        is_a_figure && word != "0" || normalize(word).split(' ').all(is_given)
    };
    // Values side by side share a gap, since each may have spaces of its own, or be empty.
    let mut pattern = Vec::from_iter(recorded.split_whitespace());
    pattern.dedup_by(|one, other| *one == "*" && *other == "*");
    gaps(&text, &pattern.join(" ").to_lowercase()).is_some_and(|gaps| {
        gaps.into_iter().all(|(before, gap)| {
            // "0 imported" tells of nothing done.
            if gap == "0" {
                return values.iter().any(|value| value == gap);
            }
            before.is_some_and(|mark| QUOTES.contains(mark))
                || without(gap, values).split_whitespace().all(is_data)
        })
    })
}

/// Whether both only say that something was saved, as "Profile saved" and "Your changes have been stored" do.
pub(super) fn is_a_rewording(text: &str, recorded: &str) -> bool {
    let (text, recorded) = (normalize(text), normalize(recorded));
    let others = WORDS.saved_fillers.removed_from(&WORDS.saved.removed_from(&text));
    WORDS.saved.has_any(&text)
        && WORDS.saved.has_any(&recorded)
        && others.split_whitespace().all(|word| recorded.split(' ').any(|known| known == word))
}

/// Whether the text has the wanted pieces, and nothing before their end that denies or defers them.
pub(crate) fn affirms(text: &str, wanted: &str, values: &[String]) -> bool {
    let text = normalize(text);
    let pieces = wanted.split('*').filter(|piece| piece.contains(char::is_alphanumeric));
    let end = pieces
        .map(normalize)
        .try_fold(0, |from, piece| text[from..].find(&piece).map(|at| from + at + piece.len()));
    let doubts = |text: &str| {
        WORDS.complains.regex().find_iter(text).chain(WORDS.defers.regex().find_iter(text)).count()
    };
    end.is_some_and(|end| {
        let said = &text[..end];
        let echoed = values.iter().filter(|value| said.contains(&normalize(value)));
        doubts(said) <= echoed.map(String::as_str).chain([wanted]).map(doubts).sum()
    })
}
