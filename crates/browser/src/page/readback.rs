//! Judges whether a field took what was typed: it may add formatting, but lose or alter nothing.

use super::dates;
use crate::context::answers::words;
use crate::{Error, Result};

pub(super) fn holds(wanted: &str, shown: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
    let (wanted, shown) = (squeezed(wanted), squeezed(shown));
    if wanted == shown {
        return true;
    }
    if wanted.is_empty() {
        // An emptied mask still shows its frame.
        return !shown.contains(char::is_alphanumeric);
    }
    let is_figures = wanted.chars().all(|each| each.is_ascii_digit() || "+-()/.,:".contains(each));
    if is_figures { holds_figures(&wanted, &shown) } else { holds_text(&wanted, &shown) }
}

/// Whether a value means the same after the page has tidied the field that was left.
pub(super) fn survives(typed: &str, shown: &str) -> bool {
    // A code may gain its name, and an address its scheme.
    let is_completed =
        typed.contains(char::is_alphabetic) && crate::context::requests::holds(shown, typed);
    let national = digits(typed).trim_start_matches('0').to_owned();
    let is_dialled =
        national.len() > 6 && shown.starts_with('+') && digits(shown).ends_with(&national);
    holds(typed, shown) || is_completed || is_dialled || dates::is_respelled(typed, shown)
}

/// The changes that no suggestion or picker makes.
pub(super) fn is_cut_or_capped(typed: &str, shown: &str) -> bool {
    let is_suspect = typed.starts_with(shown) || is_amount(typed) && is_amount(shown);
    !shown.is_empty() && is_suspect && !survives(typed, shown)
}

/// A number as `<input type=number>` takes it, which would otherwise drop a comma unseen.
pub(super) fn plain_number(text: &str) -> Result<String> {
    let bare: String =
        text.chars().filter(|each| !each.is_whitespace() && !"'’".contains(*each)).collect();
    if !bare.contains(',') && bare.matches('.').count() < 2 {
        return Ok(bare);
    }
    let could_be_either = bare.matches(['.', ',']).count() == 1
        && bare
            .split_once(',')
            .is_some_and(|(whole, rest)| are_thousands(whole, rest) && digits(whole).len() <= 3);
    if could_be_either || !is_amount(&bare) {
        return Err(Error::failed(
            "it takes a number, and a comma or point in this one could be read in two ways; write it as 1234.5",
        ));
    }
    let sign = if bare.starts_with('-') { "-" } else { "" };
    let last = bare.rfind(['.', ',']).unwrap_or_default();
    let (whole, rest) = bare.split_at(last);
    Ok(match whole.contains(&rest[..1]) {
        true => format!("{sign}{}", digits(&bare)),
        false => format!("{sign}{}.{}", digits(whole), digits(rest)),
    })
}

/// Whether its marks stand where those of an amount do, as they do not in a date or a phone number.
fn is_amount(text: &str) -> bool {
    let text = text.trim_matches(|each: char| "$€£¥+- \u{a0}".contains(each));
    let groups: Vec<_> = text.split(['.', ',']).collect();
    let marks: Vec<_> = text.matches(['.', ',']).collect();
    let ends_well = match marks[..] {
        [.., before, last] if before == last => groups.last().is_some_and(|group| group.len() == 3),
        _ => true,
    };
    !digits(text).is_empty()
        && ends_well
        && groups.iter().all(|group| group.bytes().all(|each| each.is_ascii_digit()))
        && groups.iter().rev().skip(1).rev().skip(1).all(|group| group.len() == 3)
}

/// Whether each word has newly appeared in a text, as when a tag input turns it into a chip.
pub(super) fn appeared(wanted: &str, before: &str, after: &str) -> bool {
    // An error message may quote a rejected value, but then says more besides.
    let little_else = after.chars().count() <= before.chars().count() + 2 * wanted.chars().count();
    words(wanted).next().is_some()
        && little_else
        && words(wanted).all(|word| after.matches(word).count() > before.matches(word).count())
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

/// Whether the digits after the last mark are a group of thousands.
fn are_thousands(whole: &str, rest: &str) -> bool {
    rest.len() == 3 && digits(whole).contains(|digit| digit != '0')
}

/// The whole and fractional digits of an amount such as `$1,200.50`.
fn amount(text: &str) -> (String, String) {
    let text = text.trim_end_matches(|each: char| !each.is_ascii_digit());
    match text.rfind(['.', ',']).map(|mark| text.split_at(mark)) {
        Some((whole, fraction)) if !are_thousands(whole, &fraction[1..]) => {
            (digits(whole), digits(fraction).trim_end_matches('0').to_owned())
        }
        _ => (digits(text), String::new()),
    }
}

fn holds_figures(wanted: &str, shown: &str) -> bool {
    if wanted.starts_with('-') != shown.trim_start_matches(['$', '€', '£']).starts_with('-') {
        return false;
    }
    let marks = |text: &str| text.matches(['.', ',']).count();
    let is_decimal = marks(wanted) == 1
        && wanted.split_once(['.', ',']).is_some_and(|(whole, rest)| !are_thousands(whole, rest));
    // 1.250 may be a fraction, which a field that drops the point makes a thousand times larger.
    if marks(wanted) == 1 && wanted.contains('.') && !is_decimal {
        if !shown.contains(['.', '-', '/']) {
            return false;
        }
        if wanted.parse::<f64>().is_ok_and(|number| shown.parse() == Ok(number)) {
            return true;
        }
    }
    // A mask that fills cents first turns 25 into 0.25, which is another amount.
    if is_decimal || is_amount(wanted) && is_amount(shown) && marks(wanted) + marks(shown) > 0 {
        return amount(wanted) == amount(shown);
    }
    let prefix = digits(shown).strip_suffix(&digits(wanted)).map(str::len);
    let is_dialling_code = |length| length <= 3 && shown.starts_with('+');
    prefix.is_some_and(|length| length == 0 || is_dialling_code(length))
        || amount(wanted) == amount(shown)
}

/// Every character is there in order, with only punctuation added.
fn holds_text(wanted: &str, shown: &str) -> bool {
    let mut missing = wanted.chars().peekable();
    shown.chars().all(|each| missing.next_if_eq(&each).is_some() || !each.is_alphanumeric())
        && missing.peek().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_field_gets_one_spelling() {
        for (given, typed) in [
            ("1.234,50", "1234.50"),
            ("1,234.50", "1234.50"),
            ("-1 234,5", "-1234.5"),
            ("0,125", "0.125"),
            ("1,234,567", "1234567"),
            ("1.234", "1.234"),
        ] {
            assert_eq!(plain_number(given).ok().as_deref(), Some(typed));
        }
        for unclear in ["1,234", "1,2,3", "9.3.2031"] {
            assert!(plain_number(unclear).is_err(), "{unclear}");
        }
    }

    #[test]
    fn tidying_a_field_that_is_left_is_no_change() {
        for (typed, shown, is_the_same) in [
            ("2031-03-09", "09/03/2031", true),
            ("2031-03-09", "Mar 9, 2031", true),
            ("3/9/31", "03/09/2031", true),
            ("030 1234567", "+49 30 1234567", true),
            ("example.com", "https://example.com", true),
            ("9:5", "09:05", true),
            ("2031-03-09", "2031-03-10", false),
            ("03/09/2031", "09/03/2031", false),
            ("GPL-3.0", "AGPL-3.0", false),
            ("AB-three-and-more", "AB-three", false),
            ("50", "10", false),
            ("12.345", "12.35", false),
        ] {
            assert_eq!(survives(typed, shown), is_the_same, "{typed:?} as {shown:?}");
        }
    }

    #[test]
    fn formatting_is_accepted() {
        for (wanted, shown) in [
            ("2025550142", "(202) 555-0142"),
            ("202-555-0142", "+1 202 555 0142"),
            ("2025550142", "202.555.0142"),
            ("4111111111111111", "4111 1111 1111 1111"),
            ("1200", "$1,200.00"),
            ("1200.5", "1.200,50 €"),
            ("1,250", "1250"),
            ("1.250", "1.25"),
            ("1.250", "1.250,00 €"),
            ("12/29", "12 / 29"),
            ("ab12cd", "AB1-2CD"),
            ("two\nlines", "two\n\nlines"),
            ("", "(___) ___"),
        ] {
            assert!(holds(wanted, shown), "{wanted:?} as {shown:?}");
        }
    }

    #[test]
    fn another_value_is_not() {
        for (wanted, shown) in [
            ("2025550142", "(202) 555-01"),
            ("5", "15"),
            ("1.5", "15"),
            ("1.250", "1250"),
            ("1.250", "$1,250"),
            ("12.00", "1200"),
            ("0.125", "0125"),
            ("25", "0.25"),
            ("1250", "12,50"),
            ("1.234,50", "1.23450"),
            ("1,234.50", "123450"),
            ("2500", "25.00"),
            ("-5", "5"),
            ("a.b@example.com", "abexamplecom"),
            ("Ada", "GraceAda"),
            ("Ada", ""),
            ("", "Ada"),
        ] {
            assert!(!holds(wanted, shown), "{wanted:?} as {shown:?}");
        }
    }
}
