//! A cell's value as the text to type.

use calamine::DataRef;

/// Up to here, a float holds every whole number.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

/// A spreadsheet shows 15 digits, and so 0.3 for 0.1 + 0.2.
fn figures(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() <= MAX_EXACT {
        return number.to_string();
    }
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

/// A whole number in a format for codes, such as `00000`, `000-00-0000` or `"SKU-"0000`.
fn as_code(digits: &str, format: &str) -> Option<String> {
    let (mut marks, mut is_quoted) = (format.chars(), false);
    // `None` is a digit's place.
    let mut places = Vec::new();
    while let Some(mark) = marks.next() {
        match mark {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => places.push(Some(mark)),
            '\\' => places.push(Some(marks.next()?)),
            '0' => places.push(None),
            '-' | ' ' => places.push(Some(mark)),
            _ => return None,
        }
    }
    // `0" kg"` gives a unit to an amount.
    let width = places.iter().filter(|place| place.is_none()).count();
    if width < digits.len().max(2) || !digits.bytes().all(|each| each.is_ascii_digit()) {
        return None;
    }
    let mut padded = std::iter::repeat_n('0', width - digits.len()).chain(digits.chars());
    places.into_iter().map(|place| place.or_else(|| padded.next())).collect()
}

/// A sign that is quoted or escaped is only shown, and does not scale the number.
fn is_percentage(format: &str) -> bool {
    let mut unquoted = format.split('"').step_by(2);
    unquoted
        .any(|part| part.match_indices('%').any(|(at, _)| !part[..at].ends_with(['\\', '_', '*'])))
}

/// Of a number's format, only what changes its sense is kept. Nothing is rounded away.
pub(super) fn text_of(cell: &DataRef, format: &str) -> String {
    match cell {
        DataRef::Bool(flag) => flag.to_string().to_uppercase(),
        DataRef::Float(number) if is_percentage(format) => figures(number * 100.0) + "%",
        DataRef::Float(number) => {
            let plain = figures(*number);
            as_code(&plain, format).unwrap_or(plain)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let hour = match time.is_duration() {
                true => ((time.as_f64() * 86_400.0).round() / 3600.0) as u64,
                false => hour.into(),
            };
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}")
                + &if second > 0 { format!(":{second:02}") } else { String::new() };
            match time.as_f64() {
                days if days < 1.0 || time.is_duration() => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            }
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

/// Why the cell cannot be typed.
pub(super) fn fault_of(cell: &DataRef, text: &str) -> Option<String> {
    match cell {
        DataRef::Float(number) if number.abs() > MAX_EXACT && number.abs() < 1e25 => {
            Some("is too long a number for a workbook to keep its last digits; format it as text, and enter it again".to_owned())
        }
        _ if matches!(cell, DataRef::Error(_)) || crate::batch::stray_rows::is_formula_error(text) => {
            Some(format!("has a formula's error, {text}; mend or empty it"))
        }
        _ => None,
    }
}
