//! What a scenario's steps do. One that asserts is read by rules, and never goes to a decider.

use gherkin::{Step, StepType};
use webtiller_core::placeholder::{Variables, has_placeholder, placeholder};
use webtiller_core::text::{normalize, one_line};

use crate::Error;
use crate::flow::condition::Condition;
use crate::flow::job::{MAX_LINE_CHARS, form, group, quoted, step_of};
use crate::flow::line::{Deed, Line};

pub(in crate::flow) const NOT_UNDERSTOOD: &str = r#"the assertion is not understood; quote what the page shows, as in: I should see "Saved", or: the "Name" field should be "Ada". docs/tests.md has the forms"#;

pub(super) fn lines_of(
    file: &str,
    steps: &[&Step],
    fill: &dyn Fn(&str) -> String,
    variables: &mut Variables,
) -> Result<Vec<Line>, (usize, Error)> {
    let mut lines = Vec::new();
    for step in steps {
        let (number, text) = (step.position.line, fill(step.value.trim()));
        let rows = step.table.iter().flat_map(|table| &table.rows);
        let table =
            Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().map(|cell| fill(cell)))));
        let mut reader = Reader { kind: step.ty, variables };
        let long_text = step.docstring.as_deref().map(|it| fill(it.trim_matches('\n')));
        let deeds = reader.deeds_of(&text, &table, long_text).map_err(|cause| {
            (number, Error::invalid(format!("{file}:{number} ({text:.200}): {cause}")))
        })?;
        let is_one = deeds.len() == 1;
        for does in deeds {
            // A line is known again by its text, so that has all that it does.
            let text = match &does {
                Deed::Act(own) if !is_one || !table.is_empty() => format!("{text} {own}"),
                _ => text.clone(),
            };
            lines.push(Line::new(file, number, &text, does));
        }
    }
    Ok(lines)
}

struct Reader<'a> {
    kind: StepType,
    variables: &'a mut Variables,
}

impl Reader<'_> {
    fn deeds_of(
        &mut self,
        text: &str,
        table: &[Vec<String>],
        long_text: Option<String>,
    ) -> Result<Vec<Deed>, String> {
        if text.chars().count() > MAX_LINE_CHARS {
            return Err(format!(
                "it has over {MAX_LINE_CHARS} characters; put long text in a doc string"
            ));
        }
        let order = form!(text, r"(?:(?:I|we|you|the user|they) )?(?:have )?(?<it>.*?)\.?")
            .map_or(text, |found| group(&found, "it"));
        if let Some(found) = form!(order, "(?:leaves?|left) (?<field>.+) (?:blank|empty)") {
            let claim = format!("{} should be empty", group(&found, "field"));
            return Ok(vec![Deed::Expect(Condition::claim(&claim, table).ok_or(NOT_UNDERSTOOD)?)]);
        }
        let is_then = self.kind == StepType::Then;
        let acts = form!(
            order,
            r"(?:(?:double|right)[- ])?(?:click|press|tap|type|enter|fill|select|choose|pick|tick|untick|uncheck|set|clear|open|close|go|navigate|visit|reload|refresh",
            r#"|upload|attach|hover|scroll|drag|search|submit|expand|collapse|accept|dismiss|switch|remember|sort|log)(?:e?s)?\b.*|checks? (?:the )?["“'].*|wait (?:for )?\d.*"#
        );
        let acts = acts.is_some()
            && form!(text, r#"(?:[^"]*"[^"]*")*[^"]*\b(?:should|must)\b.*"#).is_none();
        // "Close button is hidden" only begins as an order does.
        let has_a_doer = form!(text, "(?:I|we|you|the user|they) .*").is_some();
        let is_an_order = || {
            Condition::claim(text, table).is_none()
                && (!is_then || form!(order, "(?:click|press|go to) .*").is_some())
        };
        let acts = acts && (has_a_doer || is_an_order());
        if let Some(address) = address_in(order).filter(|_| acts || !is_then) {
            return Ok(vec![Deed::GoTo(address)]);
        }
        let claims = form!(
            order,
            r#"(?:see|can|do not|don't|am|is|are|there|verify|check that|ensure|expect|make sure|wait)\b.*|(?:[^"]*"[^"]*")*[^"]*\b(?:should|must|is|are)\b.*"#
        );
        if !acts && (is_then || claims.is_some() || Condition::claim(text, table).is_some()) {
            let claim = form!(order, r"(?:wait (?:until|for)|make sure(?: that)?) (?<it>.+)")
                .map_or(text, |found| group(&found, "it"));
            let whole = long_text.map(|it| {
                format!("{} {}", claim.trim_end_matches(':'), self.variable(one_line(&it)))
            });
            let claim = whole.as_deref().unwrap_or(claim);
            let condition = Condition::claim(claim, table).or_else(|| {
                Condition::claim(&format!("I see {claim}"), table)
                    .filter(|_| order.starts_with("wait"))
            });
            return Ok(vec![Deed::Expect(condition.ok_or(NOT_UNDERSTOOD)?)]);
        }
        if let Some(value) = long_text {
            let found = form!(
                order,
                r"(?:fill(?:s)?(?: in)? (?<it>.+?) with|(?:enter|type|write)s? (?:(?:this|the following)(?: text)? )?in(?:to)? (?<field>.+?)):?"
            );
            let found = found
                .ok_or("a doc string is typed by a step such as: I fill in \"Notes\" with:")?;
            return Ok(vec![Deed::Act(format!(
                "type {} in {}{}",
                self.variable(value),
                group(&found, "it"),
                group(&found, "field")
            ))]);
        }
        if !table.is_empty() {
            return self.entries(order, table);
        }
        // A job's own forms have no subject, and `act` knows a tester's voice.
        Ok(vec![match step_of(order)? {
            Deed::Act(_) | Deed::ActInRow(_) | Deed::OpenRow | Deed::TickRow => {
                Deed::Act(text.to_owned())
            }
            other => other,
        }])
    }

    /// Each field with its value: in two columns, or in a header and one row.
    fn entries(&mut self, order: &str, table: &[Vec<String>]) -> Result<Vec<Deed>, String> {
        let advice = "a data table is typed by a step such as: I fill in the form with:, and has a field and a value in each row";
        form!(order, r"(?:fill|complete|enter|type|set|update|change)s?(?: (?:in|out|the|this|these|following|form|fields?|values?|details|data|with|as|follows|to|\w+ form))*:?").ok_or(advice)?;
        let is_a_header = table[0].len() == 2 && normalize(&table[0][1]) == "value";
        let pairs: Vec<(&String, &String)> = match table {
            _ if table[0].len() == 2 => {
                table[usize::from(is_a_header)..].iter().map(|row| (&row[0], &row[1])).collect()
            }
            [names, values] => names.iter().zip(values).collect(),
            _ => return Err(advice.to_owned()),
        };
        let entry = |(field, value): (&String, &String)| {
            let field = quoted(field).ok_or(advice)?;
            Ok(Deed::Act(match value.as_str() {
                "" => format!("clear {field}"),
                _ if has_placeholder(value) => {
                    format!("set {field} to {}", quoted(value).ok_or(advice)?)
                }
                _ => format!("set {field} to {}", self.variable(value.clone())),
            }))
        };
        pairs.into_iter().map(entry).collect()
    }

    fn variable(&mut self, value: String) -> String {
        let name = format!("cell{}", self.variables.len() + 1);
        self.variables.insert(name.clone(), value);
        placeholder(&name)
    }
}

/// Of "go to the page "/contacts"" and its like. The home page is `/`.
fn address_in(order: &str) -> Option<String> {
    let found = form!(
        order,
        r"(?:(?:am|is|are) (?:on|at)|(?:go|goes|navigates?|browses?|returns?)(?: back| directly| straight)? to|visits?|opens?) ",
        r#"(?:(?<home>the (?:home ?page|start page|site|application))|(?:the )?(?:[\w -]*?(?:page|url|address|path) (?:at )?)?["“']?(?<it>(?:/|https?://)[^"”']*)["”']?(?: page)?(?: directly| again)?)"#
    )?;
    Some(found.name("it").map_or("/", |it| it.as_str()).to_owned())
}
