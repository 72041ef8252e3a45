//! Tells the rows of a spreadsheet that are not data: totals, units, notes and repeated headers.

use std::sync::LazyLock;

use regex::Regex;

use crate::table::{Row, filled};
use webtiller_core::text::{alphanumeric, pattern};

/// How a line below a table begins.
const NOTES: [&str; 6] = ["exported", "generated", "printed", "downloaded", "source", "note"];
const TOTALS: &str = "total totals grandtotal sum summe gesamt gesamtsumme ergebnis gesamtergebnis totale totaal totalt totaux totalgénéral \
    suma razem итого всего 合計 合计 总计 総計 합계";
const UNITS: &str = "% $ € £ ¥ usd eur gbp chf jpy mg g kg t lb lbs oz mm cm m km ft m2 m3 m² m³ ml l s min h hrs hours \
    days pcs pieces units each stk kw kwh °c °f yyyy-mm-dd dd/mm/yyyy mm/dd/yyyy dd.mm.yyyy";

static LOST_DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d[.,]\d{2,5}E\+1[1-9]$"));

/// Excel's and Google's, and Excel's in the languages that translate them.
pub(super) fn is_formula_error(cell: &str) -> bool {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(#(N/[ADB]|NV|NAME\?|NOM\?|NOME\?|NAAM\?|¿NOMBRE\?|GETTING_DATA|#{3,})|Err:5\d\d)$|^#¡?(DIV/0|VALUE|REF|NUM|NULL|SPILL|",
            "CALC|BUSY|FIELD|BLOCKED|CONNECT|UNKNOWN|PYTHON|DATA|EXTERNAL|TIMEOUT|ERROR|WERT|BEZUG|ZAHL|ÜBERLAUF|VALEUR|NOMBRE|",
            "VALOR|VALORE|RIF|WAARDE|VERW|DEEL/0)!$",
        ))
    });
    ERROR.is_match(cell.trim())
}

fn is_filled(cell: &&String) -> bool {
    !cell.trim().is_empty()
}

/// Whichever mark is its decimal one: only a last group of one or two digits is a fraction.
fn amount(cell: &str) -> Option<f64> {
    let figure = cell.trim_matches(|each: char| !each.is_ascii_digit() && each != '-');
    let is_figure = cell.chars().filter(|each| each.is_alphabetic()).count() <= 3;
    let (whole, fraction) =
        figure.rsplit_once(['.', ',']).filter(|(_, rest)| rest.len() < 3).unwrap_or((figure, "0"));
    let whole = whole.replace(['.', ',', ' ', '\u{a0}', '\''], "");
    format!("{whole}.{fraction}").parse().ok().filter(|_| is_figure)
}

fn column(rows: &[Row], index: usize) -> impl Iterator<Item = &String> {
    rows.iter().filter_map(move |row| row.get(index)).filter(is_filled)
}

/// Why the row of that number, from 1, may not be data. `used` are the columns that the job reads.
pub(super) fn fault_in(
    header: &Row,
    rows: &[Row],
    used: &[usize],
    number: usize,
) -> Option<String> {
    let row = &rows[number - 1];
    let is_its_name =
        |column: usize| row.get(column).is_some_and(|cell| cell.trim() == header[column]);
    // Further down, one cell may have its column's name by chance.
    let is_a_header = used.iter().all(|column| is_its_name(*column))
        && (number == 1
            || filled(row) == 1
            || (0..header.len()).filter(|column| is_its_name(*column)).count() > 1);
    let is_a_note = filled(row) == 1
        && filled(header) > 1
        && number + 2 > rows.len()
        && row.iter().any(|cell| NOTES.iter().any(|word| alphanumeric(cell).starts_with(word)));
    let used_cells = || used.iter().filter_map(|column| Some((*column, row.get(*column)?)));
    let fault = if row.iter().skip(header.len()).any(|cell| is_filled(&cell)) {
        "has more cells than the header; quote a cell that holds the separator, or name its column"
    } else if is_a_header {
        "repeats the header; remove it"
    } else if row.len() == 1 && used.iter().any(|column| *column > 0) || is_a_note {
        "has only one cell; remove it if it is a note, or give it the others"
    } else if is_a_total(header, rows, number) {
        "is a total; remove it"
    } else if number == 1 && gives_units(rows) {
        "gives the columns' units; remove it"
    } else if used_cells().any(|(_, cell)| LOST_DIGITS.is_match(cell)) {
        "has a long number that a spreadsheet has cut to a form like 4.00638E+12; format that column as text, and save it again"
    } else {
        let (column, cell) = used_cells().find(|(_, cell)| is_formula_error(cell))?;
        let (error, name) = (cell.trim(), &header[column]);
        return Some(format!(
            "has a formula's error, {error}, under {name:?}; mend or empty that cell"
        ));
    };
    Some(fault.to_owned())
}

fn is_a_total(header: &Row, rows: &[Row], number: usize) -> bool {
    let (row, above) = (&rows[number - 1], &rows[..number - 1]);
    let is_the_word = |text: &str| {
        let text = alphanumeric(text);
        TOTALS.split_whitespace().any(|word| text == word)
    };
    let (figures, texts): (Vec<_>, Vec<_>) =
        row.iter().filter(is_filled).partition(|cell| amount(cell).is_some() && !is_the_word(cell));
    let is_short = filled(row) < filled(header);
    // The cells before a subtotal's label may name its group.
    let before = above.last().unwrap_or(header);
    let own_label = (row.iter().enumerate())
        .find(|(column, cell)| is_filled(cell) && before.get(*column) != Some(cell));
    if own_label.is_some_and(|(_, cell)| {
        ["subtotal", "zwischensumme", "soustotal", "小計"].contains(&&*alphanumeric(cell))
    }) {
        return true;
    }
    if number + 2 <= rows.len() {
        return is_short
            && !figures.is_empty()
            && matches!(texts[..], [label] if label.split_whitespace().next_back().is_some_and(is_the_word));
    }
    let adds_up = |(index, cell): (usize, &String)| {
        let parts: Option<Vec<_>> = column(above, index).map(|cell| amount(cell)).collect();
        let sum = parts.filter(|parts| parts.len() > 1).map(|parts| parts.iter().sum::<f64>());
        sum.zip(amount(cell))
            .is_some_and(|(sum, given)| given != 0.0 && (sum - given).abs() < 0.011)
    };
    let is_labelled = texts.first().is_some_and(|label| is_the_word(label));
    let has_the_word = |label: &&String| {
        let mut words = TOTALS.split_whitespace().filter(|word| word.len() > 3);
        label.split_whitespace().any(is_the_word)
            || words.any(|word| alphanumeric(label).contains(word))
    };
    let may_be_labelled = texts.first().is_some_and(has_the_word);
    let has_no_label = texts.is_empty() && row[0].trim().is_empty();
    is_labelled && (is_short || texts.len() == 1 && !figures.is_empty() && !above.is_empty())
        || (may_be_labelled || has_no_label) && row.iter().enumerate().any(adds_up)
}

/// Whether the first row has a unit where the rows below it have figures.
fn gives_units(rows: &[Row]) -> bool {
    let is_a_unit = |cell: &str| {
        let cell = cell.trim().to_lowercase();
        let is_bracketed = cell.starts_with(['(', '['])
            && cell.ends_with([')', ']'])
            && !cell.contains(char::is_numeric);
        is_bracketed || UNITS.split_whitespace().any(|unit| cell.trim_start_matches("in ") == unit)
    };
    let has_figures = |index: usize| {
        let mut below = column(&rows[1..], index).peekable();
        below.peek().is_some()
            && below.all(|cell| cell.contains(char::is_numeric) && !is_a_unit(cell))
    };
    // "L" and "M" are sizes too.
    let has_data =
        rows[0].iter().any(|cell| cell.contains(char::is_alphanumeric) && !is_a_unit(cell));
    let is_telling = |cell: &str| {
        !has_data || !cell.chars().all(|each| each.is_ascii_uppercase()) || cell.len() > 1
    };
    let mut cells = rows[0].iter().enumerate();
    !has_data && rows.len() > 1 && rows[0].iter().any(|cell| cell.trim() == "-")
        || cells.any(|(index, cell)| is_a_unit(cell) && is_telling(cell) && has_figures(index))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_fault(text: &str) -> Option<(usize, String)> {
        let rows = crate::table::split(text, b',');
        let used: Vec<_> = (0..rows[0].len()).collect();
        (1..rows.len())
            .find_map(|number| Some((number, fault_in(&rows[0], &rows[1..], &used, number)?)))
    }

    #[test]
    fn rows_that_are_not_data_are_named() {
        for (text, number, word) in [
            ("name,value\nA,10\nB,20\nTotal,30", 3, "total"),
            ("name,value\nA,10\nB,20\nSumme:,99", 3, "total"),
            ("name,value\nA,\"1.000,50\"\nB,2\nTotal (2 items),\"1.002,50 €\"", 3, "total"),
            ("name,value\nA,10\nB,20\n,30", 3, "total"),
            ("name,town,value\nA,X,1\nX Total,,1\nB,Y,2\nC,Y,3", 2, "total"),
            ("name,weight\n,kg\nA,10\nB,20", 1, "units"),
            ("name,weight\n-,-\nA,10", 1, "units"),
            ("name,price\ntext,(net)\nA,10", 1, "units"),
            ("name,value\nA,1\nB,#CALC!", 2, "#CALC!, under \"value\""),
            ("name,value\nA,#WERT!", 1, "#WERT!"),
            ("name,value\nA,10\nB,25\nGesamtbetrag,35", 3, "total"),
            ("name,code\nA,4.00638E+12", 1, "long number"),
        ] {
            let (found, fault) = first_fault(text).unwrap_or_default();
            assert!(found == number && fault.contains(word), "{text:?} gave {found} {fault:?}");
        }
    }

    #[test]
    fn data_that_looks_like_them_passes() {
        for text in [
            "name,value\nA,10\nB,20\nC,30",
            "company,country,staff\nShell,UK,9\nTotal,France,7",
            "company,staff\nTotal,7\nShell,9\nBP,5",
            "name,unit\nA,kg\nB,m2\nC,g",
            "name,size\nShirt,L\nShoe,42",
            "name,tag\nA,#SALE!\nB,#1",
        ] {
            assert_eq!(first_fault(text), None, "{text:?}");
        }
    }
}
