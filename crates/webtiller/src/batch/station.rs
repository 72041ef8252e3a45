//! Runs one row, in a session of its own. It is the same on this machine and on a worker.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use webtiller_grounding::lexicon::WORDS;

use super::RowStatus;
use super::assignment::{Assignment, Report};
use crate::agent::heal;
use webtiller_core::placeholder::{Variables, filled_url};

use crate::flow::{self, Aftermath, Login};
use crate::{
    Action, Agent, ChatModel, Error, ErrorKind, ExecutionResult, Flow, FlowResult, Replay,
    Resources, Result, Session, SessionBuilder, Verdict,
};

/// A crash costs the rows of one browser, and no others.
const ROWS_PER_BROWSER: usize = 8;
/// For a row whose browser dies before it can have taken effect.
const MAX_ATTEMPTS: usize = 3;
const MAX_AGENT_STEPS: usize = 100;
const PICTURE_TIMEOUT: Duration = Duration::from_secs(5);

/// Where rows run, one at a time.
pub struct Station {
    builder: SessionBuilder,
    /// The last row's session, which keeps the browser alive for the next.
    held: Option<Session>,
    /// The latest that a row has made, with the digest of its job. Neighbours share it.
    login: Arc<Mutex<Option<(String, Login)>>>,
}

fn is_a_crash(error: &Error) -> bool {
    use ErrorKind::{BrowserGone, SessionClosed, TabCrashed};
    matches!(error.kind(), BrowserGone | TabCrashed | SessionClosed)
}

impl Station {
    /// Neighbours share a browser. None starts yet.
    pub fn many(session: &SessionBuilder, count: usize) -> Result<Vec<Self>> {
        let builder = session.for_many()?;
        let login = Arc::default();
        let station = |number| {
            let builder = builder.in_browser(number / ROWS_PER_BROWSER);
            Self { builder, held: None, login: Arc::clone(&login) }
        };
        Ok((0..count).map(station).collect())
    }

    pub async fn open(&mut self) -> Result<Session> {
        let session = self.builder.clone().start().await?;
        Ok(self.held.insert(session).clone())
    }

    /// Waits for its browser to end, which a process that exits next would leave a profile of.
    pub async fn close(self) {
        if let Some(session) = self.held {
            // It has no cookie file to write.
            let _ = session.stop().await;
        }
    }

    /// Returns the step that would have been the first write.
    pub(super) async fn rehearse(
        &mut self,
        flow: &Flow,
        variables: Variables,
    ) -> Result<Option<String>> {
        let session = self.open().await?;
        session.rehearse();
        let (result, aftermath) =
            Replay::new(&session, flow, heal).variables(variables).run().await?;
        match result.error {
            _ if session.has_rehearsed() => Ok(Some(aftermath.stopped_at)),
            error => error.map_or(Ok(None), Err),
        }
    }

    /// Gives the session the login of an earlier row, if this one would log in just so.
    async fn lend_login(&self, session: &Session, row: &Assignment) -> Result<bool> {
        let is_its_own = |(job, login): &(String, Login)| {
            *job == digest_of_its_job(row)
                && login
                    .variables
                    .iter()
                    .all(|(name, value)| row.variables.get(name) == Some(value))
        };
        let Some((_, login)) = self.login.lock().clone().filter(is_its_own) else {
            return Ok(false);
        };
        session.restore(login.state).await.map(|()| true)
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
            let (guard, names) = (session.guard(), row.placeholders());
            guard.require_named_values(names.iter().map(String::as_str), &row.variables)?;
            let outcome = match (&row.flow, model.clone()) {
                (Some(flow), model) => {
                    let is_lent = attempts == 1 && self.lend_login(&session, row).await == Ok(true);
                    match replay(&session, row, flow, model, begin.clone().boxed()).await {
                        // The login has expired within the row, before it had sent anything.
                        Ok((report, Aftermath { is_logged_out: true, .. }))
                            if is_lent && report.status == RowStatus::Failed =>
                        {
                            continue;
                        }
                        Ok((report, Aftermath { login: Some(login), .. })) => {
                            *self.login.lock() = Some((digest_of_its_job(row), login));
                            Ok(report)
                        }
                        outcome => outcome.map(|(report, _)| report),
                    }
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
            (report.usage, report.url) = (session.usage(true), Some(session.current_url()));
            if report.status != RowStatus::Succeeded {
                report.picture = picture_of(&session).await;
            }
            return Ok(report);
        }
    }
}

fn digest_of_its_job(row: &Assignment) -> String {
    Assignment { flow: row.flow.clone(), ..Assignment::default() }.digest()
}

/// A page that hangs has none.
async fn picture_of(session: &Session) -> Option<String> {
    let picture =
        tokio::time::timeout(PICTURE_TIMEOUT, session.screenshot(Default::default())).await;
    Some(BASE64_STANDARD.encode(picture.ok()?.ok()?))
}

async fn replay<'a>(
    session: &'a Session,
    row: &Assignment,
    flow: &'a Flow,
    model: Option<Arc<dyn ChatModel>>,
    begin: BoxFuture<'a, Result<()>>,
) -> Result<(Report, Aftermath)> {
    let mut replay = Replay::new(session, flow, heal).variables(row.variables.clone());
    if let Some(model) = model {
        replay = replay.model(model);
    }
    let (result, mut aftermath) = replay.before_effects(begin).keeping_its_login().run().await?;
    let FlowResult {
        error,
        uncertain,
        evidence,
        healed,
        mut data,
        values,
        confirmation,
        flow,
        usage,
        ..
    } = result;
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
    let flow = (error.is_none() && !healed.is_empty() && !flow.is_a_job()).then_some(flow);
    let patches = std::mem::take(&mut aftermath.patches);
    let report = Report {
        status,
        answer,
        error,
        evidence,
        flow,
        patches,
        values,
        usage,
        ..Report::success()
    };
    Ok((report, aftermath))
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
        let rejection = || Error::new(ErrorKind::Rejected, &run.answer);
        let error = run.error.clone().or(fault).unwrap_or_else(rejection);
        return Ok(Report { evidence, ..Report::of(status, error) });
    }
    // A flow that lacks one of the task's variables would repeat this row's value.
    let is_general = |flow: &Flow| {
        let filled = flow.placeholders();
        let is_kept = |name: &String| filled.contains(name) || !row.variables.contains_key(name);
        row.placeholders().iter().all(is_kept)
    };
    let flow = flow::record(session, 0, Default::default()).ok().filter(is_general).map(|flow| {
        let must_read = wants_an_answer(task) && !flow.reads();
        if must_read { flow.with_extraction(task, None) } else { flow }.with_task(task)
    });
    let (answer, usage) = (Some(run.answer.into()), session.usage(true));
    Ok(Report { answer, evidence, flow, usage, ..Report::success() })
}

/// Whether the task wants something from the page, which a flow does not store.
fn wants_an_answer(task: &str) -> bool {
    task.split_whitespace().any(|word| word.ends_with('?'))
        || WORDS.wants_an_answer.regex().is_match(task)
}
