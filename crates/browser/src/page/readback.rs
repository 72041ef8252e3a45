//! Judges whether a field took what was typed: it may add formatting, but lose or alter nothing.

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

/// Whether each word has newly appeared in a text, as when a tag input turns it into a chip.
pub(super) fn appeared(wanted: &str, before: &str, after: &str) -> bool {
    let mut words = wanted
        .split(|each: char| !each.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .peekable();
    // An error message may quote a rejected value, but then says more besides.
    let little_else = after.chars().count() <= before.chars().count() + 2 * wanted.chars().count();
    words.peek().is_some()
        && little_else
        && words.all(|word| after.matches(word).count() > before.matches(word).count())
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
    let became_decimal =
        shown.matches('.').count() == 1 && !shown.contains(['-', '/']) && marks(wanted) == 0;
    if is_decimal || became_decimal {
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
    use super::holds;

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
