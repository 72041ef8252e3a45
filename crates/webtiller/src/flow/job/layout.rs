//! The lines of a job's text, without what an editor or a writer puts around them.

use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::text::pattern;

const TAB: usize = 4;

/// A number or a bullet, and the one space after it.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:step \d+[.:)]?|\d+(?:\.\d+)*[.):]|\d+(?:\.\d+)+|\(?[a-z]\)|[a-z]\.|[-*•◦▪–])\s|^\d+\t",
    )
});
/// A quotation, in which no mark counts.
pub(super) static QUOTATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""[^"]*"|[“„”][^“”]*[”“]|«[^»]*»|\B['‘][^'’]*['’]\B"#));

#[derive(Debug, PartialEq)]
pub(super) struct TextLine {
    pub number: usize,
    pub indent: usize,
    /// Numbers that are set flush right move a line by one column.
    pub is_numbered: bool,
    pub text: String,
}

pub(super) fn lines_of(text: &str) -> Vec<TextLine> {
    let text =
        text.replace("\r\n", "\n").replace('\u{a0}', " ").replace(['\u{200b}', '\u{feff}'], "");
    let line = |(whole, number): (&str, usize)| {
        let marker = MARKER.find(whole.trim_start());
        let rest = &whole.trim_start()[marker.map_or(0, |found| found.end())..];
        let text = without_comment(rest.trim()).trim_end();
        let indent = indent_of(whole) + indent_of(rest);
        let is_a_fence = text.starts_with("```");
        (!text.is_empty() && !is_a_fence).then(|| TextLine {
            number,
            indent,
            is_numbered: marker.is_some(),
            text: text.to_owned(),
        })
    };
    text.split(['\n', '\r']).zip(1..).filter_map(line).collect()
}

fn indent_of(text: &str) -> usize {
    let spaces = text.chars().take_while(|each| each.is_whitespace());
    spaces.fold(0, |at, each| if each == '\t' { (at / TAB + 1) * TAB } else { at + 1 })
}

/// Later in a line, the sign stands between spaces, since "#12" and "#ff0000" are values.
fn without_comment(text: &str) -> &str {
    match text.starts_with('#') {
        true => "",
        false => find_unquoted(&text.replace('\t', " "), " # ").map_or(text, |at| &text[..at]),
    }
}

pub(super) fn find_unquoted(text: &str, mark: &str) -> Option<usize> {
    let blank = |found: &regex::Captures| "_".repeat(found[0].len());
    QUOTATION.replace_all(text, blank).find(mark)
}
