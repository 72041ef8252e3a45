//! Turns dates and times as people write them into the one form that an input takes.

use crate::{Error, Result};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];

/// What is not understood is left as it is, for the input to refuse.
pub(super) fn for_input(kind: &str, text: &str) -> Result<String> {
    let text = text.trim();
    let parsed = match kind {
        "date" => date(text)?,
        "time" => time(text),
        "month" => date(&format!("1 {text}"))
            .ok()
            .flatten()
            .filter(|_| text.contains(char::is_alphabetic))
            .map(|date| date[..7].to_owned()),
        "datetime-local" => {
            let start = text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T']));
            let (day, clock) =
                start.map_or((text, ""), |start| (&text[..start], &text[start + 1..]));
            date(day)?.zip(time(clock)).map(|(day, clock)| format!("{day}T{clock}"))
        }
        _ => None,
    };
    Ok(parsed.unwrap_or_else(|| text.to_owned()))
}

/// A date in the standard form, respelled for a text field whose placeholder is such as `DD.MM.YYYY`.
pub(super) fn as_placeholder_shows(placeholder: &str, text: &str) -> Option<String> {
    let standard = date(text).ok()?.filter(|standard| standard == text.trim())?;
    let mark = placeholder.chars().find(|each| "./-".contains(*each))?;
    let part = |name: &str| match name.trim().to_lowercase().as_str() {
        "yyyy" | "jjjj" | "aaaa" => standard.get(..4),
        "mm" => standard.get(5..7),
        "dd" | "tt" | "jj" | "gg" => standard.get(8..),
        _ => None,
    };
    let parts: Vec<_> = placeholder.split(mark).map(part).collect::<Option<_>>()?;
    (parts.len() == 3).then(|| parts.join(&mark.to_string()))
}

/// Whether a page has only respelled or completed a typed date or time.
pub(super) fn is_respelled(typed: &str, shown: &str) -> bool {
    let numbers = |text: &str| -> Vec<u32> {
        let groups = text.split(|each: char| !each.is_ascii_digit());
        groups.filter_map(|group| group.parse::<u32>().ok()).map(|number| number % 2000).collect()
    };
    let (given, found) = (numbers(typed), numbers(shown));
    match (date(typed), date(shown)) {
        (Ok(Some(typed)), Ok(Some(shown))) => typed == shown,
        // The page's order of day and month is its own affair.
        (Ok(Some(typed)), Err(_)) => matches!((&numbers(&typed)[..], &found[..]),
            (&[year, month, day], &[one, other, last]) if last == year && [(month, day), (day, month)].contains(&(one, other))),
        // "Today" is for the page to work out.
        (_, Ok(Some(_)) | Err(_)) if given.is_empty() => true,
        _ if typed.contains(':') && time(typed).is_some() && time(typed) == time(shown) => true,
        _ => {
            (given.len() > 2 || typed.contains([':', '/']))
                && given.len() > 1
                && found.starts_with(&given)
        }
    }
}

fn date(text: &str) -> Result<Option<String>> {
    let text = text.to_lowercase();
    let words = text.split(|each: char| !each.is_alphanumeric());
    let named = words.clone().find_map(|word| {
        MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(word))
    });
    let numbers: Vec<usize> =
        words.filter_map(|word| word.trim_end_matches(char::is_alphabetic).parse().ok()).collect();
    let (year, month, day) = match (named, numbers.as_slice()) {
        (Some(month), &[day, year @ 1000..=9999] | &[year @ 1000..=9999, day]) => {
            (year, month + 1, day)
        }
        (None, &[year @ 1000..=9999, month, day]) => (year, month, day),
        (None, &[month, day @ 13..=31, year @ 1000..=9999]) => (year, month, day),
        // No country writes the month first with dots.
        (None, &[day, month, year @ 1000..=9999])
            if day > 12 || day == month || text.contains('.') =>
        {
            (year, month, day)
        }
        (None, &[_, _, 1000..=9999]) => {
            return Err(Error::failed(
                "the date could be day-first or month-first; write it as YYYY-MM-DD, or name the month",
            ));
        }
        _ => return Ok(None),
    };
    Ok(Some(format!("{year}-{month:02}-{day:02}")))
}

fn time(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let (clock, words) = text.split_at(text.find(['a', 'p']).unwrap_or(text.len()));
    let half = match words.replace([' ', '.'], "").as_str() {
        "" => None,
        "am" => Some(0),
        "pm" => Some(12),
        _ => return None,
    };
    let parts: Vec<usize> =
        clock.split([':', '.', 'h']).map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    let hour = match (half, &parts[..]) {
        (_, [_, _, _, _, ..]) => return None,
        (None, [hour, ..]) => *hour,
        (Some(half), [hour @ 1..=12, ..]) => hour % 12 + half,
        _ => return None,
    };
    let seconds = parts.get(2).map(|seconds| format!(":{seconds:02}")).unwrap_or_default();
    Some(format!("{hour:02}:{:02}{seconds}", parts.get(1).unwrap_or(&0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_gives_the_order_of_a_date() {
        let spelled = |placeholder| as_placeholder_shows(placeholder, "2031-03-09");
        assert_eq!(spelled("TT.MM.JJJJ").as_deref(), Some("09.03.2031"));
        assert_eq!(spelled("mm/dd/yyyy").as_deref(), Some("03/09/2031"));
        assert_eq!(spelled("e.g. today"), None);
        assert_eq!(as_placeholder_shows("dd/mm/yyyy", "09/03/2031"), None);
    }

    #[test]
    fn usual_spellings_are_understood() {
        for (kind, text, expected) in [
            ("date", "2031-03-09", "2031-03-09"),
            ("date", "9 March 2031", "2031-03-09"),
            ("date", "Sunday, Mar 9th, 2031", "2031-03-09"),
            ("date", "9.3.2031", "2031-03-09"),
            ("date", "3/19/2031", "2031-03-19"),
            ("date", "19/3/2031", "2031-03-19"),
            ("month", "March 2031", "2031-03"),
            ("month", "2031-03", "2031-03"),
            ("time", "2:30 p.m.", "14:30"),
            ("time", "9.15am", "09:15"),
            ("time", "14h30", "14:30"),
            ("time", "25pm", "25pm"),
            ("time", "14:30:05.250", "14:30:05.250"),
            ("time", "12am", "00:00"),
            ("datetime-local", "2031-03-09T14:30", "2031-03-09T14:30"),
            ("datetime-local", "9 March 2031 at 2:30 PM", "2031-03-09T14:30"),
        ] {
            assert_eq!(for_input(kind, text).expect(text), expected);
        }
    }

    #[test]
    fn an_ambiguous_date_is_refused() {
        assert!(for_input("date", "03/09/2031").is_err());
    }
}
