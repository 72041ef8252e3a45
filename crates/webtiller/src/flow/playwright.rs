//! Writes a flow as a test for pytest-playwright, which needs nothing of webtiller.

use serde_json::json;
use webtiller_core::placeholder::{has_placeholder, names_in, placeholders_in, substitute};
use webtiller_core::text::{normalize, python_literal};

use super::Flow;
use super::condition::{Comparison, Condition};
use super::job::answer_in;
use super::line::{Deed, Line, all_of};
use super::step::{ActionStep, FlowStep};
use crate::{Action, ElementQuery, Error, Result};

type Code = Vec<String>;

impl Flow {
    /// A job must have been run, so that its lines are resolved. Each variable and secret is read from
    /// the environment variable of its name.
    pub fn to_playwright(&self) -> Result<String> {
        let mut body = Code::new();
        for (step, number) in self.steps.iter().zip(1..) {
            body.extend(
                of_step(step)
                    .ok_or_else(|| refusal(&format!("step {number} ({})", step.summary())))?,
            );
        }
        let all = all_of(&self.lines);
        body.extend(of_lines(
            &self.lines,
            &Vec::from_iter(all.iter().flat_map(|it| it.does.names())),
        )?);
        let file =
            self.source.as_ref().and_then(|path| path.file_stem()).map(|it| it.to_string_lossy());
        let name = normalize(&file.map(String::from).or(self.task.clone()).unwrap_or_default());
        let words = name.split(' ').filter(|word| !word.is_empty() && word.is_ascii()).take(6);
        let name = Some(Vec::from_iter(words).join("_")).filter(|it| !it.is_empty());
        let body = indented(body).join("\n");
        let used = |name: &str| {
            body.contains(&format!("{name}(")) || name == "named" && body.contains("labelled(")
        };
        let helpers = include_str!("playwright.py").split("\n\n\n").enumerate();
        let helpers =
            helpers.filter(|(at, it)| *at == 0 || it[4..].split('(').next().is_some_and(used));
        let head: String = helpers.map(|(_, it)| format!("{}\n\n\n", it.trim_end())).collect();
        Ok(format!(
            "{head}def test_{}(page: Page) -> None:\n{body}\n",
            name.as_deref().unwrap_or("flow")
        ))
    }
}

fn refusal(what: &str) -> Error {
    Error::invalid(format!(
        "{what} has no counterpart in Playwright; leave it out, or use --python"
    ))
}

fn indented(code: Code) -> Code {
    let code = if code.iter().all(|line| line.starts_with('#')) {
        [code, vec!["pass".to_owned()]].concat()
    } else {
        code
    };
    code.into_iter().map(|line| format!("    {line}")).collect()
}

/// `used` are the names that any line needs.
fn of_lines(lines: &[Line], used: &[&str]) -> Result<Code> {
    let mut code = Code::new();
    for line in lines {
        let unfit = || refusal(&line.summary());
        let block = |head: &str, it: &Condition| -> Result<Code> {
            let head = format!("{head} {}:", test_of(it).ok_or_else(unfit)?);
            Ok([
                vec!["page.wait_for_load_state(\"networkidle\")".to_owned(), head],
                indented(of_lines(&line.body, used)?),
            ]
            .concat())
        };
        code.push(format!("# {}", line.text.replace(char::is_control, " ")));
        code.extend(match &line.does {
            Deed::GoTo(url) if url.starts_with('/') => {
                vec![format!("page.goto(urljoin(page.url, {}))", text(url))]
            }
            Deed::GoTo(url) => vec![format!("page.goto({})", address(url))],
            Deed::WaitMs(time) => vec![format!("page.wait_for_timeout({time})")],
            Deed::Act(instruction)
                if line.resolved.is_empty() && answer_in(instruction).is_some() =>
            {
                Code::new()
            }
            Deed::Act(_) => {
                let unresolved = || {
                    Error::invalid(format!(
                        "{} is not resolved; run the job first, or name its control in the line",
                        line.summary()
                    ))
                };
                let mut steps = line.resolved.first().ok_or_else(unresolved)?.steps.clone();
                // What it sends and where it leads differ with the way that the job has come.
                for step in steps
                    .iter_mut()
                    .filter(|_| !line.resolved[0].after.is_empty() || line.resolved.len() > 1)
                {
                    if let FlowStep::Action(step) = step {
                        (step.expect.requests, step.expect.page, step.expect.text) =
                            (None, None, None);
                    }
                }
                steps.iter().map(of_step).collect::<Option<Vec<_>>>().ok_or_else(unfit)?.concat()
            }
            Deed::Expect(condition) => vec![assertion_of(condition, "").ok_or_else(unfit)?],
            Deed::If(condition) if line.otherwise.is_empty() => block("if", condition)?,
            Deed::If(condition) => [
                block("if", condition)?,
                vec!["else:".to_owned()],
                indented(of_lines(&line.otherwise, used)?),
            ]
            .concat(),
            Deed::Run => of_lines(&line.body, used)?,
            // A test has no output.
            Deed::Remember { name, .. } if !used.contains(&name.as_str()) => Code::new(),
            _ => return Err(unfit()),
        });
    }
    Ok(code)
}

fn assertion_of(condition: &Condition, not: &str) -> Option<String> {
    Some(match condition {
        Condition::Not(inner) if not.is_empty() => assertion_of(inner, "not_")?,
        Condition::PageSays(said) => {
            format!(
                "expect(page.locator(\"body\")).{not}to_contain_text({}, use_inner_text=True)",
                whole_words(said)
            )
        }
        Condition::AddressHas(part) => {
            format!("expect(page).{not}to_have_url(re.compile(re.escape({}), re.I))", text(part))
        }
        Condition::Claim { text: claim, .. } => {
            let (field, value) =
                webtiller_grounding::claim::Claim::parse(claim, &[])?.as_a_fields_value()?;
            format!(
                "expect(page.get_by_label(named({}))).{not}to_have_value({})",
                text(&field),
                text(&value)
            )
        }
        _ => format!("assert {}{}", not.replace('_', " "), test_of(condition)?),
    })
}

fn test_of(condition: &Condition) -> Option<String> {
    Some(match condition {
        Condition::Not(inner) => format!("not ({})", test_of(inner)?),
        Condition::PageSays(said) => {
            format!("{}.search(page.inner_text(\"body\"))", whole_words(said))
        }
        Condition::AddressHas(part) => format!("{} in page.url", text(part)),
        Condition::Compare { value, is: Comparison::Equal, other } => {
            format!("({}).lower() == ({}).lower()", text(value), text(other))
        }
        _ => return None,
    })
}

fn of_step(step: &FlowStep) -> Option<Code> {
    let step = step.as_action()?;
    let (expect, mut code) = (&step.expect, vec![call_for(step)?]);
    if step.action.locator().is_some_and(|it| it.press_enter == Some(true)) {
        code.push("page.keyboard.press(\"Enter\")".to_owned());
    }
    let within = |head: String, code: Code| [vec![head], indented(code)].concat();
    if let Some(request) = expect.requests.iter().flatten().next() {
        let path = format!("//*{}*", request.path);
        let test = format!(
            "it.request.method == {} and {}.search(it.url)",
            text(&request.method),
            pattern(&path)
        );
        code = within(format!("with page.expect_response(lambda it: {test}) as answer:"), code);
        code.push("assert answer.value.status < 400".to_owned());
    }
    if expect.download {
        code = within("with page.expect_download():".to_owned(), code);
    }
    if step.opens_tab {
        code = [
            within("with page.expect_popup() as popup:".to_owned(), code),
            vec!["page = popup.value".to_owned()],
        ]
        .concat();
    }
    for dialog in &expect.dialogs {
        code.insert(
            0,
            format!(
                "page.once(\"dialog\", lambda it: it.{}())",
                if dialog.accept { "accept" } else { "dismiss" }
            ),
        );
    }
    code.extend(
        expect
            .page
            .iter()
            .map(|path| format!("expect(page).to_have_url({})", pattern(&format!("//*{path}")))),
    );
    let is_shown = |said: &String| {
        format!(
            "expect({}.get_by_text({}).first).to_be_visible()",
            frame_of(step.element.as_ref()),
            pattern(said)
        )
    };
    code.extend(expect.text.iter().map(is_shown));
    match &step.element {
        Some(element) if step.optional => {
            Some(within(format!("if {}.is_visible():", locator(element)), code))
        }
        _ => Some(code),
    }
}

fn call_for(step: &ActionStep) -> Option<String> {
    let selector = step.action.locator().and_then(|it| it.selector.as_ref());
    let by_css = step
        .selectors
        .iter()
        .find_map(|it| it.strip_prefix("frame= >> ").filter(|it| it.starts_with("css=")));
    let by_selector = by_css
        .or(selector.map(String::as_str))
        .map(|it| format!("page.locator({})", python_literal(&json!(it))));
    // Of an imported step, only the name is known, and not the role.
    let is_imported = !step.selectors.is_empty();
    let by_name = |query: &ElementQuery| {
        if is_imported { format!("labelled(page, {})", text(&query.name)) } else { locator(query) }
    };
    let element = step.element.as_ref().map(by_name).or(by_selector);
    let on = |call: &str| Some(format!("{}.{call}", element.as_ref()?));
    match &step.action {
        Action::Goto { url, .. } => Some(format!("page.goto({})", address(url))),
        Action::GoBack => Some("page.go_back()".to_owned()),
        Action::GoForward => Some("page.go_forward()".to_owned()),
        Action::Reload => Some("page.reload()".to_owned()),
        Action::Wait { time_ms } => Some(format!("page.wait_for_timeout({time_ms})")),
        Action::PressKey { key } => Some(format!("page.keyboard.press({})", text(key))),
        Action::EvaluateJs { code } => {
            Some(format!("page.evaluate({})", python_literal(&json!(code))))
        }
        Action::ClickAt { x, y } => Some(format!("page.mouse.click({x}, {y})")),
        Action::SwitchTab { tab_index } => Some(format!("page = page.context.pages[{tab_index}]")),
        Action::CloseTab => Some("page = close(page)".to_owned()),
        Action::Click(_) | Action::DownloadFile(_) | Action::Expand { .. } => on("click()"),
        Action::DoubleClick(_) => on("dblclick()"),
        Action::RightClick(_) => on("click(button=\"right\")"),
        Action::Hover(_) => on("hover()"),
        Action::Check { value, .. } => on(&match &step.checked_by {
            Some(cell) => {
                format!("set_checked({}.lower() in (\"yes\", \"true\", \"1\", \"x\"))", text(cell))
            }
            None => (if *value { "check()" } else { "uncheck()" }).to_owned(),
        }),
        Action::Fill(fill) if is_imported => {
            Some(format!("change({}, {})", element?, text(fill.value.as_str())))
        }
        Action::Fill(fill) if fill.clear_before_fill => {
            on(&format!("fill({})", text(fill.value.as_str())))
        }
        Action::FallbackFill(fill) => {
            on(&format!("press_sequentially({})", text(fill.value.as_str())))
        }
        Action::SelectDropdownOption { value, .. } => {
            let is_native = step.element.as_ref().is_none_or(|it| {
                it.xpath.rsplit('/').next().is_some_and(|tag| tag.starts_with("select"))
            });
            match is_native {
                true => on(&format!("select_option({})", text(value.as_str()))),
                false => Some(format!("choose({}, {})", element?, text(value.as_str()))),
            }
        }
        Action::UploadFile { file_path, .. } => {
            let paths = Vec::from_iter(
                file_path.as_slice().iter().map(|path| text(&path.to_string_lossy())),
            );
            Some(format!("upload({}, [{}])", element?, paths.join(", ")))
        }
        Action::Drag(_) => on(&format!("drag_to({})", locator(step.onto.as_ref()?))),
        other => other.scroll().map(|_| "# Playwright scrolls by itself.".to_owned()),
    }
}

fn frame_of(query: Option<&ElementQuery>) -> String {
    let frames = query
        .iter()
        .flat_map(|it| &it.frame)
        .map(|at| format!(".locator(\"iframe, frame\").nth({at}).content_frame"));
    format!("page{}", String::from_iter(frames))
}

fn locator(query: &ElementQuery) -> String {
    let (frame, exactly) = (frame_of(Some(query)), |it: &str| {
        if it.contains('*') && has_placeholder(it) {
            pattern(it)
        } else {
            text(it) + ", exact=True"
        }
    });
    let cells =
        query.row.iter().map(|cell| format!(".filter(has={frame}.get_by_text({}))", exactly(cell)));
    let scope = match query.row.is_empty() {
        true => frame.clone(),
        false => format!(
            "{frame}.locator(\"tr, li, article, [role=row]\"){}.last",
            String::from_iter(cells)
        ),
    };
    let by_place =
        format!("{frame}.locator({})", python_literal(&json!(format!("xpath={}", query.xpath))));
    let by_role = match query.role.as_str() {
        _ if query.name.is_empty() && query.row.is_empty() => return by_place,
        "generic" | "image" => format!("{scope}.get_by_text({})", exactly(&query.name)),
        role if query.name.is_empty() => format!("{scope}.get_by_role({})", text(role)),
        role => format!("{scope}.get_by_role({}, name=named({}))", text(role), text(&query.name)),
    };
    // Playwright knows a field only by a label that is tied to it, and a custom list by what it shows.
    let is_a_field = webtiller_grounding::matching::kind_of(&query.role) != "control";
    match query.field_name.split_once('=').unwrap_or((&query.field_name, "")) {
        _ if !query.row.is_empty() || query.variables().next().is_some() => by_role + ".first",
        _ if !query.heading.is_empty() => format!("{by_role}.and_({by_place})"),
        ("", _) if is_a_field => format!("{by_role}.or_({by_place}).first"),
        (name, value) if is_a_field || query.xpath.contains("/input") => {
            let value =
                if value.is_empty() { String::new() } else { format!("[value={}]", json!(value)) };
            let css = python_literal(&json!(format!("[name={}]{value}", json!(name))));
            format!("{by_role}.or_({frame}.locator({css})).first")
        }
        _ => by_role + ".first",
    }
}

/// An expression for the text, with each placeholder as `wrap` has its value.
fn joined(
    template: &str,
    literal: impl Fn(&str) -> String,
    wrap: impl Fn(String) -> String,
) -> String {
    let (mut parts, mut end) = (Vec::new(), 0);
    for (place, name) in placeholders_in(template) {
        parts.extend((place.start > end).then(|| literal(&template[end..place.start])));
        parts.push(wrap(format!("os.environ[{}]", python_literal(&json!(name)))));
        end = place.end;
    }
    parts.extend((end < template.len() || parts.is_empty()).then(|| literal(&template[end..])));
    parts.join(" + ")
}

fn text(template: &str) -> String {
    joined(template, |it| python_literal(&json!(substitute(it, |_| None))), |value| value)
}

fn address(url: &str) -> String {
    let url = webtiller_browser::parse_url(url)
        .ok()
        .filter(|_| names_in(url).next().is_none())
        .unwrap_or(url.to_owned());
    match url.starts_with("{{") {
        true => text(&url),
        false => joined(
            &url,
            |it| python_literal(&json!(it)),
            |value| format!("quote({value}, safe=\"\")"),
        ),
    }
}

/// In which `*` is any text.
fn pattern(template: &str) -> String {
    let literal = |it: &str| python_literal(&json!(regex::escape(it).replace(r"\*", ".*")));
    format!("re.compile({})", joined(template, literal, |value| format!("re.escape({value})")))
}

fn whole_words(template: &str) -> String {
    format!("words({})", text(template))
}
