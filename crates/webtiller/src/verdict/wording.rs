//! Compares a page's messages with recorded ones, and hears doubt in their words.
//!
//! The word lists are never complete, so no verdict is made surer by them.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{folded, one_line, pattern};

static CONFIRMS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(success\w*|saved|stored|logged|thanks?|added|created|sent|submitted|confirmed|completed?|updated|changed|deleted|removed|placed|accepted|received|welcome|booked|reserved|registered|subscribed|done|(order|booking|confirmation|reference) (number|no|id))\b",
        r"|\b(gespeichert|angelegt|erstellt|hinzugefügt|erfolgreich|enregistrée?|créée?|guardad[oa]|cread[oa]|salvat[oa]|opgeslagen)\b|(保存|登録|作成|追加)(し|され)ました|已保存",
    ))
});
/// What was done by somebody else, or before, is no news of this action.
static IS_OLD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(by another|bereits|schon|déjà|ya|già|al)\b|既に|すでに"));
static COMPLAINS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(errors?|fail\w*|invalid|incorrect|wrong|denied|declined|rejected|unable|cannot|not|already|required|must|sorry|try again|please correct|out of stock|sold out|unavailable|expired|duplicate|blocked|refused|(log|sign) ?in again)\b",
        r"|\b(no|zero|0|nothing|none) (\w+ ){0,3}(\w+ed|sent)\b|n['’]t\b|\b(ca|do|does|did|wo|is|are|was|were|has|have|could)n t\b",
        r"|\b(nicht|keine?|fehler|fehlgeschlagen|pas|erreur|échec|não|erro|errore|niet|fout|не|ошибка)\b|ません|失敗|エラー|失败|错误|无法",
    ))
});
/// Before a word of confirmation, these put it in the future: "will be placed".
static DEFERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(be|being|once|until)\b"));
/// "Please do not refresh" is no complaint.
static PLEADS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|[.!,:] |please )(do not|don['’]t) (refresh|reload|reply|close|share|forget|hesitate|press)\b",
    )
});
static BREAKDOWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)went wrong|timed? ?out|server[ -]?(error|fehler)|the server|internal|unexpected|gateway|unavailable|smtp|\b(error|http|status) 5\d\d\b",
    )
});
static MAIL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)mail|notifi|benachrichtig|courriel|correo|sms|メール|通知|邮件")
});
static SENDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bsen[dt]|deliver|sende|versand|zugestellt|envo[iy]|envi[aáoí]|invi[aio]|verz[eo]nd|送信|发送",
    )
});
/// A page that cuts a value short keeps at least this much of it.
const MIN_ECHO_CHARS: usize = 8;
const QUOTES: &str = "\"'“”„‘’«»「」";

/// Whether some sentence of it says that a thing was done, with nothing before that to deny it.
pub(crate) fn confirms(text: &str) -> bool {
    text.split(['.', '!', ';', '。']).any(|sentence| {
        CONFIRMS.find(sentence).is_some_and(|word| {
            let before = &sentence[..word.start()];
            !DEFERS.is_match(before)
                && !IS_OLD.is_match(sentence)
                && !COMPLAINS.is_match(&sentence[..word.end()])
        })
    })
}

pub(crate) fn complains(text: &str) -> bool {
    COMPLAINS.is_match(&PLEADS.replace_all(text, " "))
}

/// A site that has broken down, or could not send its mail, may have done the deed all the same.
pub(super) fn tells_of_a_breakdown(text: &str) -> bool {
    BREAKDOWN.is_match(text) || MAIL.is_match(text) && SENDING.is_match(text)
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
    values.iter().any(|value| folded(value) == folded(text))
        || !without(text, values).contains(char::is_alphanumeric)
}

/// Whether it has most of the recorded message's words, or of its characters where there are no spaces.
pub(super) fn resembles(text: &str, recorded: &str) -> bool {
    let (text, recorded) = (folded(text), folded(recorded));
    let parts =
        recorded.split(' ').flat_map(|word| word.split_inclusive(|each| each >= '\u{2e80}'));
    let found: Vec<_> = parts.map(|part| text.contains(part)).collect();
    found.iter().filter(|is_found| **is_found).count() * 2 > found.len()
        && text.split(' ').all(|word| word != "0")
}

/// If the whole text fits the pattern: what each `*` stands for, after the character before it.
pub(crate) fn gaps<'a>(text: &'a str, pattern: &str) -> Option<Vec<(Option<char>, &'a str)>> {
    let mut pieces: Vec<_> = pattern.split('*').collect();
    let last = pieces.pop().unwrap_or_default();
    let Some((first, middle)) = pieces.split_first() else {
        return (text == pattern).then(Vec::new);
    };
    let mut rest = text.strip_prefix(first)?.strip_suffix(last)?;
    let mut found = Vec::new();
    for piece in middle {
        let (gap, after) = rest.split_once(piece)?;
        found.push(gap);
        rest = after;
    }
    found.push(rest);
    Some(pieces.iter().map(|piece| piece.chars().next_back()).zip(found).collect())
}

/// Whether it is the recorded message, with only numbers, quotations and the values in its gaps.
/// "Bestellung 13 nicht gespeichert" is not "Bestellung * gespeichert".
pub(super) fn is_the_same(text: &str, recorded: &str, values: &[String]) -> bool {
    let (text, given) = (one_line(text).to_lowercase(), folded(&values.join(" ")));
    let is_data = |word: &str| {
        let has_digit = word.contains(|each: char| each.is_ascii_digit());
        word.is_ascii() && (has_digit || word.starts_with("{{"))
            || !word.contains(char::is_alphabetic)
            || given.split(' ').any(|known| known == folded(word))
    };
    gaps(&text, &one_line(recorded).to_lowercase()).is_some_and(|gaps| {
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
    const SAVED: [&str; 5] = ["saved", "stored", "updated", "created", "changed"];
    const NEUTRAL: &str = "a the your all changes was were has have been is successfully";
    let (text, recorded) = (folded(text), folded(recorded));
    let says_saved = |text: &str| text.split(' ').any(|word| SAVED.contains(&word));
    let known: Vec<_> = NEUTRAL.split(' ').chain(SAVED).chain(recorded.split(' ')).collect();
    says_saved(&text) && says_saved(&recorded) && text.split(' ').all(|word| known.contains(&word))
}

/// Whether the text has the wanted pieces, and nothing before their end that denies or defers them.
pub(super) fn affirms(text: &str, wanted: &str, values: &[String]) -> bool {
    let text = folded(text);
    let pieces = wanted.split('*').filter(|piece| piece.contains(char::is_alphanumeric));
    let end = pieces
        .map(folded)
        .try_fold(0, |from, piece| text[from..].find(&piece).map(|at| from + at + piece.len()));
    let doubts = |text: &str| COMPLAINS.find_iter(text).chain(DEFERS.find_iter(text)).count();
    let harmless: usize = values.iter().map(String::as_str).chain([wanted]).map(doubts).sum();
    end.is_some_and(|end| doubts(&text[..end]) <= harmless)
}
