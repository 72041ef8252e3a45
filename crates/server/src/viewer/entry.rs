use serde::Serialize;
use webtiller::{AgentAction, AgentStep, Step};

/// One step, as the viewer lists it.
#[derive(Default, Serialize)]
pub struct Entry {
    title: String,
    lines: Vec<String>,
    error: Option<String>,
    seconds: f64,
    cost: Option<f64>,
    tokens: u64,
}

impl From<&AgentStep> for Entry {
    fn from(step: &AgentStep) -> Self {
        let line = |action: &AgentAction| match (&action.result, action.skipped) {
            (Some(_), _) => action.summary(),
            (None, why) => format!(
                "Not run: {}, since {}",
                action.summary(),
                why.unwrap_or("the step had ended")
            ),
        };
        let usual =
            if step.number == 0 { "Opening".to_owned() } else { format!("Step {}", step.number) };
        Self {
            title: step.thoughts.next_goal.clone().unwrap_or(usual),
            lines: step.actions.iter().map(line).collect(),
            error: step.error.as_ref().map(ToString::to_string),
            seconds: step.seconds,
            cost: step.usage.cost.filter(|_| step.usage.calls > 0),
            tokens: step.usage.input_tokens + step.usage.output_tokens,
        }
    }
}

impl From<&Step> for Entry {
    fn from(step: &Step) -> Self {
        let (title, message, error, seconds) = match step {
            Step::Agent(step) => return (&**step).into(),
            Step::Act(step) => (
                step.instruction.clone(),
                &step.message,
                &step.error,
                step.timings.total() / 1000.0,
            ),
            Step::Execute(step) => {
                let took = step.ended_at.duration_since(step.started_at).unwrap_or_default();
                (
                    step.action.name().replace('_', " "),
                    &step.message,
                    &step.error,
                    took.as_secs_f64(),
                )
            }
            _ => return Self { title: "Read the page".to_owned(), ..Self::default() },
        };
        let lines = error.is_none().then(|| message.clone()).into_iter().collect();
        Self {
            title,
            lines,
            error: error.as_ref().map(ToString::to_string),
            seconds,
            ..Self::default()
        }
    }
}
