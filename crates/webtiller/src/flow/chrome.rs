//! Reads a recording of Chrome's Recorder as a flow. A step that cannot be honoured is refused by name.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use webtiller_core::placeholder::escaped;

use super::step::{ActionStep, FlowStep};
use super::{Flow, MAX_STEPS, VERSION};
use crate::verdict::path_of;
use crate::{Action, ElementQuery, Error, Result};

const MODIFIERS: [&str; 4] = ["Control", "Alt", "Meta", "Shift"];
/// Chrome notes any press over a third of a second, which is still a click.
const LONG_PRESS_MS: f64 = 1500.0;
const DEFAULT_TIMEOUT_MS: u64 = 5000;

/// A step of Chrome's that is no action.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Stage {
    SetViewport { width: u32, height: u32, is_mobile: bool, has_touch: bool },
    WaitForElement(Awaited),
    WaitForExpression { expression: String, timeout_ms: u64 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Awaited {
    pub selectors: Vec<String>,
    pub operator: String,
    pub count: usize,
    pub visible: bool,
    pub attributes: BTreeMap<String, String>,
    pub timeout_ms: u64,
}

pub(super) fn is_a_recording(json: &Value) -> bool {
    json.get("version").is_none()
        && (json["steps"][0]["type"].is_string() || json["title"].is_string())
}

pub(super) fn read(recording: &Value) -> Result<Flow> {
    let all = recording["steps"].as_array().map_or(&[][..], Vec::as_slice);
    let mut reader = Reader { targets: vec!["main".to_owned()], ..Reader::default() };
    reader.timeout_ms = recording["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT_MS);
    for (index, step) in all.iter().enumerate().take(MAX_STEPS + 1) {
        reader.add(step, all.get(index + 1).unwrap_or(&Value::Null)).map_err(|cause| {
            let name = step["type"].as_str().unwrap_or("no type");
            Error::invalid(format!("step {} ({name:.40}) cannot be run: {cause}; change or remove it in Chrome's Recorder", index + 1))
        })?;
    }
    webtiller_core::in_range("the number of steps", reader.steps.len(), 1, MAX_STEPS)?;
    let task = recording["title"].as_str().map(str::to_owned);
    Ok(Flow { version: VERSION, task, steps: reader.steps, lines: Vec::new(), source: None })
}

#[derive(Default)]
struct Reader {
    steps: Vec<FlowStep>,
    /// The tabs, in the order of their first steps.
    targets: Vec<String>,
    current: usize,
    held: Vec<String>,
    /// Where each area was last scrolled to.
    scrolled: HashMap<String, [i64; 2]>,
    timeout_ms: u64,
}

impl Reader {
    fn add(&mut self, step: &Value, next: &Value) -> Result<(), String> {
        let text = |name: &str| step[name].as_str().ok_or_else(|| format!("it has no {name}"));
        let timeout_ms = step["timeout"].as_u64().unwrap_or(self.timeout_ms).min(30_000);
        self.go_to_the_tab(step["target"].as_str().unwrap_or("main"));
        let action = match text("type")? {
            "navigate" if text("url")?.starts_with("chrome://new") => return Ok(()),
            "navigate" => json!({"type": "goto", "url": text("url")?}),
            "click" | "doubleClick" if !self.held.is_empty() => {
                return Err("a key is held during it".into());
            }
            "click" | "doubleClick" if step["duration"].as_f64() > Some(LONG_PRESS_MS) => {
                return Err("it is a long press".into());
            }
            "click" | "doubleClick" if is_on_a_canvas(step) => {
                return Err("it is at a place on a canvas".into());
            }
            // The change says all that the click did.
            "click" if next["type"] == "change" && next["selectors"] == step["selectors"] => {
                return Ok(());
            }
            "click" => match step["button"].as_str().unwrap_or("primary") {
                "primary" => json!({"type": "click"}),
                "secondary" => json!({"type": "right_click"}),
                other => return Err(format!("it uses the {other:.20} button")),
            },
            "doubleClick" => json!({"type": "double_click"}),
            "hover" => json!({"type": "hover"}),
            "change" if text("value")?.starts_with(r"C:\fakepath") => {
                return Err("Chrome does not record which file was chosen".into());
            }
            "change" => json!({"type": "fill", "value": escaped(text("value")?)}),
            kind @ ("keyDown" | "keyUp") => {
                let key = text("key")?.to_owned();
                self.held.retain(|held| *held != key);
                match (kind, MODIFIERS.contains(&&*key)) {
                    ("keyDown", false) => {
                        json!({"type": "press_key", "key": ([&self.held[..], &[key]].concat().join("+"))})
                    }
                    ("keyDown", true) => {
                        self.held.push(key);
                        return Ok(());
                    }
                    _ => return Ok(()),
                }
            }
            "scroll" => return self.scroll(step),
            "close" => {
                self.targets[self.current].clear();
                json!({"type": "close_tab"})
            }
            "setViewport" => {
                let size = |name: &str| {
                    step[name]
                        .as_u64()
                        .filter(|it| (1..=10_000).contains(it))
                        .ok_or("its size is out of range")
                };
                let (is_mobile, has_touch) = (step["isMobile"] == true, step["hasTouch"] == true);
                return self.stage(Stage::SetViewport {
                    width: size("width")? as u32,
                    height: size("height")? as u32,
                    is_mobile,
                    has_touch,
                });
            }
            "waitForElement" if step.get("properties").is_some() => {
                return Err("`properties` are not compared".into());
            }
            "waitForElement" => {
                let operator = step["operator"].as_str().unwrap_or(">=").to_owned();
                if !matches!(&*operator, ">=" | "==" | "<=") {
                    return Err("its operator is unknown".into());
                }
                return self.stage(Stage::WaitForElement(Awaited {
                    selectors: selectors_of(step)?,
                    operator,
                    count: step["count"].as_u64().unwrap_or(1) as usize,
                    visible: step["visible"] != false,
                    attributes: Option::deserialize(&step["attributes"])
                        .map_err(|_| "an attribute is no text")?
                        .unwrap_or_default(),
                    timeout_ms,
                }));
            }
            "waitForExpression" if step["frame"][0].is_number() => {
                return Err("it is in a frame".into());
            }
            "waitForExpression" => {
                return self.stage(Stage::WaitForExpression {
                    expression: text("expression")?.to_owned(),
                    timeout_ms,
                });
            }
            "emulateNetworkConditions" => return Err("webtiller does not slow the network".into()),
            "customStep" => return Err("only its extension knows what it does".into()),
            _ => return Err("its type is unknown".into()),
        };
        self.act(action, step)
    }

    fn stage(&mut self, stage: Stage) -> Result<(), String> {
        self.steps.push(FlowStep::Stage { stage });
        Ok(())
    }

    /// A tab that opens becomes current by itself, but the switch shows that it has opened.
    fn go_to_the_tab(&mut self, target: &str) {
        let at = self.targets.iter().position(|it| it == target).unwrap_or_else(|| {
            self.targets.push(target.to_owned());
            self.targets.len() - 1
        });
        if std::mem::replace(&mut self.current, at) != at {
            let tab_index = self.targets[..at].iter().filter(|it| !it.is_empty()).count() as i64;
            self.steps.push(ActionStep::new(Action::SwitchTab { tab_index }, None).into());
        }
    }

    fn scroll(&mut self, step: &Value) -> Result<(), String> {
        let selector = step
            .get("selectors")
            .map(|_| selectors_of(step))
            .transpose()?
            .and_then(|mut all| all.pop());
        let place =
            ["x", "y"].map(|name| step[name].as_f64().unwrap_or_default().clamp(0.0, 1e9) as i64);
        let before = self.scrolled.insert(step["selectors"].to_string(), place).unwrap_or_default();
        for (axis, ways) in
            [["scroll_left", "scroll_right"], ["scroll_up", "scroll_down"]].iter().enumerate()
        {
            let way = place[axis] - before[axis];
            let action = json!({"type": ways[usize::from(way > 0)], "amount": way.abs(), "selector": selector});
            let mut step = ActionStep::new(
                Action::from_json(action).map_err(|error| error.to_string())?,
                None,
            );
            step.optional = true;
            self.steps.extend((way != 0).then(|| step.into()));
        }
        Ok(())
    }

    fn act(&mut self, action: Value, step: &Value) -> Result<(), String> {
        let mut own =
            ActionStep::new(Action::from_json(action).map_err(|error| error.to_string())?, None);
        if own.action.locator().is_some() {
            own.selectors = selectors_of(step)?;
            let usual_role = if own.action.only_types() { "textbox" } else { "button" };
            let named = alternatives_in(step).find_map(|parts| {
                aria_of(parts.iter().rfind(|part| !is_an_ornament(part))?)
                    .filter(|(name, _)| !name.is_empty())
            });
            own.element =
                named.map(|(name, role)| ElementQuery::new(role.unwrap_or(usual_role), name));
        }
        let events = step["assertedEvents"].as_array().into_iter().flatten();
        let mut urls =
            events.filter_map(|event| event["url"].as_str()).filter(|url| url.starts_with("http"));
        if let Some(url) = urls.next().filter(|_| !own.action.navigates()) {
            // A part with a digit names a record, and the next run makes another.
            let path = path_of(url);
            let parts = path
                .split('/')
                .map(|part| if part.contains(char::is_numeric) { "*" } else { part });
            own.expect.page = Some(Vec::from_iter(parts).join("/"));
        }
        if own.action.navigates() || own.expect.page.is_some() {
            self.scrolled.clear();
        }
        self.steps.push(own.into());
        Ok(())
    }
}

/// Each is a chain, whose every part is sought within the one before.
fn alternatives_in(step: &Value) -> impl Iterator<Item = Vec<&str>> {
    let all = step["selectors"].as_array().into_iter().flatten();
    all.map(|it| {
        it.as_array()
            .map_or(std::slice::from_ref(it), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str)
            .collect()
    })
}

/// The name and the role in `aria/Save[role="button"]`.
fn aria_of(part: &str) -> Option<(&str, Option<&str>)> {
    let query = part.strip_prefix("aria/")?;
    let with_role = query.strip_suffix("\"]").and_then(|it| it.rsplit_once("[role=\""));
    Some(with_role.map_or((query, None), |(name, role)| (name, Some(role))))
}

fn is_on_a_canvas(step: &Value) -> bool {
    let last_tag = |part: &str| {
        part.rsplit([' ', '>', '/'])
            .next()
            .map(|it| it.split(['.', '#', '[', ':']).next() == Some("canvas"))
    };
    alternatives_in(step).any(|parts| parts.last().and_then(|it| last_tag(it)) == Some(true))
}

/// An icon or a span within the control.
fn is_an_ornament(part: &str) -> bool {
    matches!(aria_of(part), Some(("", Some("generic" | "image" | "none"))))
}

/// In our own spelling.
fn selectors_of(step: &Value) -> Result<Vec<String>, String> {
    let frames = step["frame"].as_array().into_iter().flatten().map(Value::to_string);
    let frame = format!("frame={}", Vec::from_iter(frames).join("/"));
    let part = |part: &&str| match (aria_of(part), part.split_once('/')) {
        _ if is_an_ornament(part) => None,
        (Some(("", role)), _) => Some(format!("role={}", role.unwrap_or("none"))),
        (Some((name, _)), _) => Some(format!("label={}", json!(name))),
        (_, Some(("xpath", path))) => Some(format!("xpath={path}")),
        (_, Some(("pierce", css))) => Some(format!("css={css}")),
        (_, Some(("text", text))) => Some(format!("text={}", json!(text))),
        _ => Some(format!("css={part}")),
    };
    let chains = alternatives_in(step).map(|parts| Vec::from_iter(parts.iter().filter_map(part)));
    let all = Vec::from_iter(
        chains
            .filter(|parts| !parts.is_empty())
            .map(|parts| format!("{frame} >> {}", parts.join(" >> "))),
    );
    if (1..=20).contains(&all.len()) { Ok(all) } else { Err("it needs 1 to 20 selectors".into()) }
}
