//! What a command returns. It has to be [`Redact`], so nothing leaves without passing the mask.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use webtiller_core::text::as_text;
use webtiller_core::{Mask, Redact, redact_fields};

use crate::{
    ActResult, Choice, Cookie, Element, Error, ErrorKind, ExecutionResult, Flow, FlowResult,
    Observation, Status, ToolResult,
};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Output {
    Nothing,
    Data(Value),
    /// From what was masked already. Masking it again could garble the keys of its schema.
    Extracted(Value),
    Page(Box<Observed>),
    Element(Box<Element>),
    Execution(Box<ExecutionResult>),
    Steps(Vec<ActResult>),
    Choice(Choice),
    /// Of yes.
    Probability(f64),
    Flow(Flow),
    Replay(Box<FlowResult>),
    Cookies(Vec<Cookie>),
    Base64(String),
    /// Words for a model, and a value for code.
    #[serde(serialize_with = "as_value")]
    Report(Box<ToolResult>),
}

#[derive(Serialize)]
pub struct Observed {
    #[serde(flatten)]
    pub page: Observation,
    /// A JPEG in base64.
    pub screenshot: Option<String>,
}

redact_fields!(Observed { page } except { screenshot });

impl Redact for Output {
    fn redact(&mut self, mask: &Mask) {
        match self {
            Self::Data(data) => mask.apply(data),
            Self::Page(page) => mask.apply(page),
            Self::Element(element) => mask.apply(element),
            Self::Execution(done) => mask.apply(done),
            Self::Steps(steps) => mask.apply(steps),
            Self::Replay(result) => mask.apply(result),
            Self::Report(report) => mask.apply(report),
            // A choice is one of the caller's own labels, a flow has placeholders, and a picture is
            // masked as it is taken. Cookies must work elsewhere, and no model is offered them.
            Self::Choice(_) | Self::Flow(_) | Self::Base64(_) | Self::Cookies(_) => {}
            Self::Nothing | Self::Probability(_) | Self::Extracted(_) => {}
        }
    }
}

fn as_value<S: Serializer>(report: &ToolResult, out: S) -> Result<S::Ok, S::Error> {
    report.clone().into_value().serialize(out)
}

/// A front end that knows its command takes the output as that type.
macro_rules! convertible {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<$type> for Output {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }

        impl Outputs for $type {
            fn taken_from(output: Output) -> Option<Self> {
                if let Output::$variant(value) = output { Some(*Box::<Self>::from(value)) } else { None }
            }
        }
    )*};
}

convertible!(
    Data(Value),
    Page(Observed),
    Element(Element),
    Execution(ExecutionResult),
    Steps(Vec<ActResult>),
    Choice(Choice),
    Probability(f64),
    Flow(Flow),
    Replay(FlowResult),
    Cookies(Vec<Cookie>),
    Report(ToolResult)
);

pub trait Outputs: Sized {
    fn taken_from(output: Output) -> Option<Self>;
}

impl Output {
    /// Why an action, an instruction or a replay that ran did not succeed.
    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Execution(done) => done.error.as_ref(),
            Self::Steps(steps) => steps.last()?.error.as_ref(),
            Self::Replay(result) => result.error.as_ref(),
            _ => None,
        }
    }

    pub fn take<T: Outputs>(self) -> crate::Result<T> {
        let message = "a command gave another kind of result than its own; please report it";
        let output = if let Self::Extracted(data) = self { Self::Data(data) } else { self };
        T::taken_from(output).ok_or_else(|| Error::new(ErrorKind::Protocol, message))
    }
}

/// As a model is told of it.
impl From<Output> for ToolResult {
    fn from(output: Output) -> Self {
        match output {
            Output::Report(report) => *report,
            Output::Execution(done) => (*done).into(),
            Output::Steps(steps) => of_steps(&steps),
            Output::Replay(result) => of_replay(*result),
            Output::Page(observed) => {
                let Observation { url, title, text, elements, .. } = observed.page;
                let brief = |Element { id, role, name, context, value, checked, .. }| json!({"id": id, "role": role, "name": name, "context": context, "value": value, "checked": checked});
                let elements: Value = elements.into_iter().map(brief).collect();
                Self::read("Read the page", format!("URL: {url}\nTitle: {title}\n{text}"))
                    .with_value(
                        json!({"url": url, "title": title, "text": text, "elements": elements}),
                    )
            }
            Output::Probability(yes) => {
                let answer = if yes >= 0.5 { "yes" } else { "no" };
                Self::from(format!("{answer} ({yes:.2})")).with_value((yes >= 0.5).into())
            }
            Output::Flow(flow) => {
                let names = flow.placeholders();
                format!("Saved, with the placeholders {names:?}. The next flow begins here.").into()
            }
            other => {
                let data = json!(other);
                Self::read("", as_text(&data)).with_value(data)
            }
        }
    }
}

fn of_steps(steps: &[ActResult]) -> ToolResult {
    let executed = steps.iter().filter(|step| step.status != Status::Done || steps.len() == 1);
    let messages: Vec<_> = executed.map(|step| step.message.as_str()).collect();
    let error = steps.last().and_then(|step| step.error.clone());
    error.map_or_else(|| messages.join("; ").into(), ToolResult::failed)
}

fn of_replay(result: FlowResult) -> ToolResult {
    if let Some(error) = result.error {
        let safety = match result.uncertain {
            true => "Some of the flow may have taken effect.",
            false => "Nothing took effect, so the flow is safe to run again.",
        };
        return ToolResult::failed(Error::new(error.kind(), format!("{error}. {safety}")));
    }
    let evidence = result.evidence.iter().map(|evidence| format!(": {evidence}"));
    let repairs =
        result.healed.iter().map(|it| format!("\nHealed step {}: {}", it.step, it.change));
    let data = result.data.iter().map(|data| format!("\n{data}"));
    let values = result.values.iter().map(|(name, value)| format!("\n{name}: {value}"));
    format!("Replayed{}", evidence.chain(repairs).chain(data).chain(values).collect::<String>())
        .into()
}
