//! Runs one row, in a session of its own. It is the same on this machine and on a worker.

use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use regex::Regex;

use super::RowStatus;
use super::assignment::{Assignment, Report};
use crate::flow::filled_url;
use crate::text::pattern;
use crate::{
    Action, Agent, ChatModel, Error, ErrorKind, ExecutionResult, Flow, FlowResult, Replay,
    Resources, Result, Session, SessionBuilder, Verdict,
};

/// A crash costs the rows of one browser, and no others.
const ROWS_PER_BROWSER: usize = 8;
/// For a row whose browser dies before it can have taken effect.
const MAX_ATTEMPTS: usize = 3;
const MAX_AGENT_STEPS: usize = 100;

/// A task with one of these wants an answer from the page, which a flow does not store.
static ASKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\?(\s|$)|\b(what|which|how (many|much)|extract|report|return|tell me|answer|find out)\b|^(find|get|read|look up)\b",
    )
});

/// Where rows run, one at a time.
pub struct Station {
    builder: SessionBuilder,
    /// The last row's session, which keeps the browser alive for the next.
    held: Option<Session>,
}

fn is_a_crash(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::BrowserGone | ErrorKind::TabCrashed | ErrorKind::SessionClosed
    )
}

impl Station {
    /// Neighbours share a browser. None starts yet.
    pub fn many(session: &SessionBuilder, count: usize) -> Result<Vec<Self>> {
        let builder = session.for_many()?;
        let station =
            |number| Self { builder: builder.in_browser(number / ROWS_PER_BROWSER), held: None };
        Ok((0..count).map(station).collect())
    }

    pub async fn open(&mut self) -> Result<Session> {
        let session = self.builder.clone().start().await?;
        Ok(self.held.insert(session).clone())
    }

    /// Awaits `begin` before anything of the row reaches the site. An error means that nothing did.
    pub async fn run(
        &mut self,
        row: &Assignment,
        model: Option<Arc<dyn ChatModel>>,
        begin: BoxFuture<'_, Result<()>>,
    ) -> Result<Report> {
        let (begin, model) = (begin.shared(), row.model(model)?);
        let mut attempts = 0;
        loop {
            attempts += 1;
            let may_repeat = |error: &Error| is_a_crash(error) && attempts < MAX_ATTEMPTS;
            let session = match self.open().await {
                Err(error) if may_repeat(&error) => continue,
                opened => opened?,
            };
            let (boundary, names) = (&session.0.boundary, row.placeholders());
            boundary.require_named_values(names.iter().map(String::as_str), &row.variables)?;
            let outcome = match (&row.flow, model.clone()) {
                (Some(flow), model) => {
                    replay(&session, row, flow, model, begin.clone().boxed()).await
                }
                (None, Some(model)) => {
                    begin.clone().await?;
                    solve(&session, row, model).await
                }
                (None, None) => {
                    return Err(Error::invalid("the row has no flow or task; give one"));
                }
            };
            let has_begun = begin.peek().cloned().transpose()?.is_some();
            let mut report = outcome.unwrap_or_else(|error| Report::of(RowStatus::Failed, error));
            match &report.error {
                Some(error) if !has_begun && may_repeat(error) => continue,
                Some(error) if has_begun && is_a_crash(error) => {
                    report.status = RowStatus::Uncertain;
                }
                _ => {}
            }
            return Ok(Report {
                usage: session.usage(true),
                url: Some(session.current_url()),
                ..report
            });
        }
    }
}

async fn replay<'a>(
    session: &'a Session,
    row: &Assignment,
    flow: &'a Flow,
    model: Option<Arc<dyn ChatModel>>,
    begin: BoxFuture<'a, Result<()>>,
) -> Result<Report> {
    let replay = session.run_flow(flow).variables(row.variables.clone()).before_effects(begin);
    let FlowResult {
        error, uncertain, evidence, healed, mut data, confirmation, flow, usage, ..
    } = model.into_iter().fold(replay, Replay::model).await?;
    let status = match &error {
        None => RowStatus::Succeeded,
        Some(_) if uncertain => RowStatus::Uncertain,
        Some(_) => RowStatus::Failed,
    };
    let answer = match data.len() {
        0 => confirmation.map(Into::into),
        1 => data.pop(),
        _ => Some(data.into()),
    };
    let flow = (error.is_none() && !healed.is_empty()).then_some(flow);
    Ok(Report { status, answer, error, url: None, evidence, flow, usage })
}

async fn solve(session: &Session, row: &Assignment, model: Arc<dyn ChatModel>) -> Result<Report> {
    let task = row.task.as_deref().unwrap_or_default();
    if let Some(url) = row.first_url() {
        session.execute(Action::goto(filled_url(url, &row.variables))).await?;
    }
    let resources = Resources { variables: row.variables.clone(), ..Resources::default() };
    let run = Agent::new(task, model)
        .resources(resources)
        .opens_url_in_task(false)
        .max_steps(MAX_AGENT_STEPS)
        .run(session)
        .await?;
    let results = run.steps.iter().flat_map(|step| step.results());
    let executions: Vec<_> = results.filter_map(|result| result.execution.as_deref()).collect();
    let was_to_send = |done: &&&ExecutionResult| {
        done.verdict != Verdict::NotSent && !done.action.only_types()
            || done.outcome.fault.is_some()
    };
    let last_sent = executions.iter().rfind(was_to_send);
    let evidence =
        last_sent.map(|done| done.outcome.evidence.clone()).filter(|text| !text.is_empty());
    // The site's answer outranks the model's claim.
    let fault = last_sent.and_then(|done| done.error.clone());
    if !run.success || fault.is_some() {
        let may_have_acted = executions.iter().any(|done| done.may_have_taken_effect());
        let status = if may_have_acted { RowStatus::Uncertain } else { RowStatus::Failed };
        let error = run
            .error
            .clone()
            .or(fault)
            .unwrap_or_else(|| Error::new(ErrorKind::Rejected, &run.answer));
        return Ok(Report { evidence, ..Report::of(status, error) });
    }
    // A flow that lacks one of the task's variables would repeat this row's value.
    let is_general = |flow: &Flow| {
        let filled = flow.placeholders();
        row.placeholders()
            .iter()
            .all(|name| filled.contains(name) || !row.variables.contains_key(name))
    };
    let flow = session.flow(0).ok().filter(is_general).map(|flow| {
        let must_read = ASKS.is_match(task) && !flow.reads();
        if must_read { flow.with_extraction(task, None) } else { flow }.with_task(task)
    });
    let (answer, usage) = (Some(run.answer.into()), session.usage(true));
    Ok(Report {
        status: RowStatus::Succeeded,
        answer,
        error: None,
        url: None,
        evidence,
        flow,
        usage,
    })
}
