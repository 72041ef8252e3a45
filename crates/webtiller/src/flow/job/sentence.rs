//! What one line of a job does. Whatever has none of these forms is an instruction for `act`.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use webtiller_core::placeholder::{has_placeholder, is_placeholder};
use webtiller_core::text::pattern;

use super::layout::{QUOTATION, find_unquoted};
use crate::flow::condition::{Comparison, Condition};
use crate::flow::line::Deed;

/// Why a line cannot be read, and what to write instead.
pub(super) type Fault = String;

pub(super) enum Sentence<'a> {
    Does(Deed),
    /// An `if` or a loop, with the step that follows its colon on the same line.
    Opens(Deed, Option<&'a str>),
    /// A loop over only those rows that meet the condition.
    OpensWhere(Deed, Condition, Option<&'a str>),
    /// With what follows the word.
    Else(Option<&'a str>),
    Run(&'a str),
}

/// The groups of a pattern that the whole text has, in any letter case.
macro_rules! form {
    ($text:expr, $($pattern:expr),+) => {{
        static FORM: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| webtiller_core::text::pattern(concat!("(?i)^(?:", $($pattern),+, ")$")));
        FORM.captures($text)
    }};
}

pub(in crate::flow) use form;

pub(in crate::flow) fn group<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).map_or("", |group| group.as_str())
}

pub(super) fn read(text: &str) -> Result<Sentence<'_>, Fault> {
    let cut = [": ", ", then ", " then "]
        .iter()
        .find_map(|it| Some((find_unquoted(text, it)?, it.len())));
    let (head, tail) = match cut {
        Some((at, length)) => (&text[..at], Some(text[at + length..].trim())),
        None => (text, None),
    };
    let head =
        head.trim_end_matches([':', ',', ' ']).trim_end_matches(" then").trim_end_matches(',');
    if let Some(found) = form!(text, r"(?:else|otherwise)\b[:,]?\s*(?<rest>.*)") {
        return Ok(Sentence::Else(Some(group(&found, "rest")).filter(|rest| !rest.is_empty())));
    }
    if let Some(found) = form!(head, r"(?:if|(?<not>unless)) (?<it>.+)") {
        let condition = condition_of(group(&found, "it"))?.negated_if(found.name("not").is_some());
        return Ok(Sentence::Opens(Deed::If(condition), tail));
    }
    if let Some(found) = form!(head, r"(?:repeat |loop )?(?:until|(?<not>while)) (?<it>.+)")
        && (text.ends_with(':') || text.to_lowercase().starts_with("repeat"))
    {
        let condition = condition_of(group(&found, "it"))?.negated_if(found.name("not").is_some());
        return Ok(Sentence::Opens(Deed::RepeatUntil(condition), tail));
    }
    if let Some(found) = form!(head, r"for (?:each|every) (?<it>.+)") {
        return for_each(group(&found, "it"), tail);
    }
    if text.ends_with(':') && form!(text, r"(?:repeat|for|when|elif|try)\b.*").is_some() {
        return Err(
            "no block begins so; write `if …:`, `for each row of …:` or `repeat until …:`".into()
        );
    }
    if let Some(found) =
        form!(text, r#"(?:run|include|do) (?:the job )?["“']?(?<it>.+\.steps)["”']?\.?"#)
    {
        return Ok(Sentence::Run(group(&found, "it")));
    }
    step_of(text).map(Sentence::Does)
}

fn for_each<'a>(text: &str, tail: Option<&'a str>) -> Result<Sentence<'a>, Fault> {
    let Some(found) = form!(
        text,
        r"(?:(?:row|item|card|line|record|entry)(?: (?:of|in)\b|$|\b))?\s*(?<list>.*?)",
        r"(?:,? ?\b(?:where|whose) (?:the )?(?<column>.+?) (?<test>(?:is|contains|does) .+?))?",
        r"(?:,? ?\b(?:on|of|across) (?:(?<here>this|the current) page|every page|all (?:its |the )?pages|each page))?"
    ) else {
        return Err("it names no list; write `for each row of the Invoices table:`".into());
    };
    let list = group(&found, "list").to_owned();
    if has_placeholder(&list) {
        return Err(
            "a variable cannot name a list; pick its rows with `where Town is {{town}}`".into()
        );
    }
    let deed = Deed::ForEach { list, all_pages: found.name("here").is_none() };
    let column = unquoted(group(&found, "column")).replace(|it: char| !it.is_alphanumeric(), " ");
    Ok(match found.name("test") {
        Some(test) => {
            let condition =
                condition_of(&format!("{{{{row.{}}}}} {}", column.trim(), test.as_str()))?;
            Sentence::OpensWhere(deed, condition, tail)
        }
        None => Sentence::Opens(deed, tail),
    })
}

pub(in crate::flow) fn step_of(text: &str) -> Result<Deed, Fault> {
    let bare = text.strip_suffix('.').unwrap_or(text);
    if let Some(found) =
        form!(bare, r"(?:go to|navigate to|visit|open) (?<it>\S+|\{\{[^{}]+\}\}\S*)")
        && let address = unquoted(group(&found, "it"))
        && is_an_address(address, bare)
    {
        return Ok(Deed::GoTo(address.to_owned()));
    }
    if let Some(found) =
        form!(bare, r"wait (?:for )?(?<count>\d{1,6}(?:\.\d+)?) ?(?:(?<ms>ms)|s|secs?|seconds?)")
    {
        let unit = if found.name("ms").is_some() { 1.0 } else { 1000.0 };
        return Ok(Deed::WaitMs((group(&found, "count").parse().unwrap_or(0.0) * unit) as u64));
    }
    if let Some(found) = form!(
        bare,
        r"(?:remember|note(?: down)?|capture|read|extract) (?<it>.+) (?:as|in|into) \{\{\s*(?<name>[\w.\- ]+?)\s*\}\}",
        r"|remember (?<what>.+) as (?<bare>\w+)"
    ) {
        let [description, name] = [["it", "what"], ["name", "bare"]]
            .map(|names| names.map(|it| group(&found, it)).concat());
        return Ok(Deed::Remember { description, name });
    }
    if let Some(found) = form!(bare, r"(?:expect|assert) (?:that )?(?<it>.+)") {
        let (text, condition) = (group(&found, "it"), condition_of(group(&found, "it")));
        // Rules outrank a decider, where the line quotes what it speaks of.
        let is_known = condition.as_ref().is_ok_and(|it| !matches!(it, Condition::Question(_)));
        let claim = Condition::claim(text, &[])
            .filter(|_| !is_known && (QUOTATION.is_match(text) || condition.is_err()));
        return claim.map_or(condition, Ok).map(Deed::Expect);
    }
    // "Check Gift" ticks a box, so these are checks only in a form that is known.
    let claim = form!(
        bare,
        r"(?:(?:verify|check|ensure|make sure|confirm)(?: that)?|wait (?:until|for)) (?<it>.+)"
    );
    let is_a_check =
        |it: &&str| it.contains(' ') && !is_quoted(it) || bare.to_lowercase().starts_with("wait");
    let claim = claim.map(|found| group(&found, "it")).filter(is_a_check);
    let claim = claim.or(Some(bare).filter(|it| find_unquoted(it, " should ").is_some()));
    let as_a_tester =
        |text| Condition::claim(text, &[]).filter(|_| find_unquoted(text, " should ").is_some());
    if let Some(condition) =
        claim.and_then(|text| known_condition(text).or_else(|| as_a_tester(text)))
    {
        return Ok(Deed::Expect(condition));
    }
    Ok(about_the_row(bare).unwrap_or_else(|| Deed::Act(text.to_owned())))
}

/// "Open Settings" and "open {{name}}" are clicks, but nobody says "go to" of a name in a variable.
fn is_an_address(address: &str, line: &str) -> bool {
    let opens = line.to_lowercase().starts_with("open");
    let is_a_host =
        form!(address, r"(?:(?:[a-z\d-]+\.)+[a-z]{2,}|localhost|[\d.]{7,15})(?::\d+)?(?:[/?#].*)?");
    address.contains("://")
        || address.starts_with('/')
        || address.starts_with("{{")
            && (!opens || address.ends_with(" link}}") || address.contains('/'))
        || !opens && (is_a_host.is_some() || address.ends_with(".html"))
}

fn about_the_row(text: &str) -> Option<Deed> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(?:^|,? )(?:(?:in|on|of|for|from) )?(?:the|this|that)(?: current)? row(?<owns>['’]s)?\b,?(?<other> (?:of|for|with|where|whose|that|named)\b)?",
        )
    });
    let blanked = QUOTATION.replace_all(text, |found: &Captures| "_".repeat(found[0].len()));
    let found = MENTION.captures(&blanked).filter(|found| found.name("other").is_none())?;
    let (range, article) = (found.get_match().range(), found.name("owns").map_or("", |_| " the"));
    let rest = format!("{}{article}{}", &text[..range.start], &text[range.end..]);
    Some(match rest.trim() {
        rest if form!(rest, r"click(?: on)?|open").is_some() => Deed::OpenRow,
        rest if form!(rest, r"(?:tick|select|check)(?: the (?:check ?)?box)?").is_some() => {
            Deed::TickRow
        }
        rest => Deed::ActInRow(rest.to_owned()),
    })
}

fn is_quoted(text: &str) -> bool {
    QUOTATION.find(text).is_some_and(|found| found.len() == text.len())
}

fn unquoted(text: &str) -> &str {
    let mut inner = text.chars();
    if is_quoted(text) {
        inner.next();
        inner.next_back();
    }
    inner.as_str()
}

fn condition_of(text: &str) -> Result<Condition, Fault> {
    let text = text.trim_end_matches('.');
    if let Some(known) = known_condition(text) {
        return Ok(known);
    }
    if has_placeholder(text) || [" and ", " or "].iter().any(|it| find_unquoted(text, it).is_some())
    {
        let forms = r#"`the page says "Saved"`, `the page says {{name}}` or `{{name}} is "Ada"`"#;
        return Err(format!(
            "its condition cannot be read; give one, such as {forms}, and nest an `if` for another"
        ));
    }
    let found = form!(text, r"(?<subject>.+?) (?:is|are|to be|should be) (?<rest>.+)");
    let found = found.ok_or(r#"its condition cannot be read; write one such as `Gift is ticked`, or `the page says "Saved"` with its quotes"#)?;
    Ok(Condition::Question(format!("Is {} {}?", group(&found, "subject"), group(&found, "rest"))))
}

/// One that rules decide. Its text is one quotation or one variable, so it is never read as grammar.
fn known_condition(text: &str) -> Option<Condition> {
    let operand = |found: &Captures| {
        let text = group(found, "text");
        (is_quoted(text) || is_placeholder(text)).then(|| unquoted(text).to_owned())
    };
    let is_negated = |found: &Captures| found.name("not").is_some();
    if let Some(found) = form!(
        text,
        r"(?:(?:the|this) )?(?:(?<address>address|url)|page|screen|site|it|i|you|we)",
        r"(?: (?:to|should|must|does|do|can|now|still))*(?<not> ?n['’]t| not| no longer| cannot)?(?: to)? ",
        r"(?:says?|shows?|contains?|displays?|lists?|mentions?|includes?|reads?|sees?|has|have)",
        r"(?: the (?:text|message|words?))? (?<text>.+)"
    ) {
        let text = operand(&found)?;
        let is_of_the_address = found.name("address").is_some();
        let condition =
            if is_of_the_address { Condition::AddressHas(text) } else { Condition::PageSays(text) };
        return Some(condition.negated_if(is_negated(&found)));
    }
    if let Some(found) = form!(
        text,
        r"(?:to see )?(?:the (?:text|message) )?(?<text>.+?)(?: (?:is|to be|should be|to|should|does))?",
        r"(?<not> not| no longer|n['’]t)?(?: be)?",
        r"(?: (?:shown|displayed|visible|listed|there|on the page|appears?|(?<gone>gone|disappears?)))?"
    ) && let Some(text) = operand(&found)
    {
        let is_absent = is_negated(&found) != found.name("gone").is_some();
        // A variable alone might as well ask whether it has a value.
        let is_a_bare_variable = is_placeholder(&found[0]);
        return (!is_a_bare_variable).then(|| Condition::PageSays(text).negated_if(is_absent));
    }
    comparison_of(text)
}

fn comparison_of(text: &str) -> Option<Condition> {
    let found = form!(
        text,
        r"(?<value>\{\{[^{}]+\}\})(?: (?:is|to be|should be|does|to|should))?(?<not> not|n['’]t)?(?: be)? ",
        r"(?:(?<empty>empty|blank)|(?:(?<contains>contains?)|(?<more>(?:more|greater) than|over|above|>)",
        r"|(?<less>less than|under|below|<)|(?<least>at least)|(?<most>at most)|equals?|equal to|=)? ?(?<text>.+))"
    )?;
    let (has, other) = (|name| found.name(name).is_some(), group(&found, "text"));
    let is = match () {
        _ if has("contains") => Comparison::Containing,
        _ if has("more") || has("most") => Comparison::More,
        _ if has("less") || has("least") => Comparison::Less,
        _ => Comparison::Equal,
    };
    // A word such as "missing" or "odd" might be a text, or a test that does not exist.
    let is_a_word = |it: &str| {
        !it.contains(' ') && (!it.starts_with(char::is_lowercase) || matches!(it, "yes" | "no"))
    };
    let is_an_operand =
        has("empty") || is_quoted(other) || is_placeholder(other) || is_a_word(other);
    let (value, other) = (group(&found, "value").to_owned(), unquoted(other).to_owned());
    let is_negated = has("not") != (has("least") || has("most"));
    is_an_operand.then(|| Condition::Compare { value, is, other }.negated_if(is_negated))
}

/// The field and the variable of an instruction that only gives one field a variable's value.
pub(in crate::flow) fn entry_of(instruction: &str) -> Option<(&str, &str)> {
    let found = form!(
        instruction,
        r#"(?:type|enter|put|write|choose|select|pick|upload|attach|fill in) ["“]?\{\{\s*(?<first>[^{}]+?)\s*\}\}["”]? (?:in|into|as|from|for|under|to) (?<after>.+)"#,
        r#"|(?:(?:set|change|update|fill in|fill) (?<before>.+) (?:to|with)|(?<label>[^:]+):) ["“]?\{\{\s*(?<last>[^{}]+?)\s*\}\}["”]?\.?"#
    )?;
    let first_of =
        |names: &[&str]| names.iter().find_map(|name| found.name(name)).map(|it| it.as_str());
    let field = first_of(&["after", "before", "label"])?;
    let goes_on = [" and ", " then ", ", "].iter().any(|it| find_unquoted(field, it).is_some());
    Some((unquoted(field), first_of(&["first", "last"])?)).filter(|_| !goes_on)
}

/// Whether what it means depends on the page as it then is, so that no resolution would last.
pub(in crate::flow) fn must_be_decided_anew(instruction: &str) -> bool {
    static CUES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"\b(?:(?:first|last)(?: name)?|second|third|\w+(?:rth|fth|xth|nth|hth)|\d+(?:st|nd|rd|th)|(?:row|line) \d+|\w+est|top|bottom)\b",
            r"|(?i:\b(?:wait|verify|assert|expect|ensure|sure|should|see|find|that)\b)"
        ))
    });
    let blanked = QUOTATION.replace_all(instruction, "_");
    let is_a_label = |word: &str| {
        word.ends_with(" name")
            || matches!(word, "test" | "request" | "guest" | "interest" | "month")
    };
    let is_in_a_placeholder = |at: usize| blanked[..at].rfind("{{") > blanked[..at].rfind("}}");
    CUES.find_iter(&blanked)
        .any(|found| !is_a_label(found.as_str()) && !is_in_a_placeholder(found.start()))
}

/// Whether it says yes, if it could be the answer to a page's `confirm()`.
pub(in crate::flow) fn answer_in(instruction: &str) -> Option<bool> {
    let found = form!(
        instruction,
        r#"(?:I )?(?:(?:click|press|choose|answer) (?:on )?(?:the )?["“]?(?:ok|yes|(?<no>cancel|no))["”]?(?: button)?(?: (?:in|on|to) the \w+(?: dialog)?)?"#,
        r"|(?:accept|confirm|(?<not>dismiss|cancel|decline)) the (?:browser |confirm(?:ation)? )?(?:dialog|confirmation|prompt|alert|pop-?up))\.?"
    )?;
    Some(found.name("no").or(found.name("not")).is_none())
}
