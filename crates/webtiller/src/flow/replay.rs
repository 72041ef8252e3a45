//! Runs a flow. A step is sent to the page at most once.

use std::collections::HashSet;
use std::future::IntoFuture;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use webtiller_browser::Target;

use super::expect::{Verdict, confirmation, logs_in};
use super::heal::way_past;
use super::locate::{ElementQuery, PATIENCE, POLL, not_found};
use super::record::{Recorder, Template};
use super::{Flow, FlowStep, filled_url};
use crate::action::Variables;
use crate::secrets::substitute;
use crate::{
    Action, Agent, ChatModel, Decider, Error, ErrorKind, ExecutionResult, Reading, Resources,
    Result, Session, Tools, Usage,
};

/// An element that is still being drawn must not be taken for one that is gone.
const BEFORE_HEALING: Duration = Duration::from_millis(700);
const MAX_OBSTACLES: usize = 3;
const MAX_AGENT_STEPS: usize = 8;

/// What came of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FlowResult {
    pub success: bool,
    /// Why it stopped.
    pub error: Option<Error>,
    /// From 1.
    pub failed_step: Option<usize>,
    /// The failed step reached the page, so it may have taken effect.
    pub uncertain: bool,
    /// A form has been sent, or the page has confirmed a step.
    #[serde(skip)]
    pub(crate) has_committed: bool,
    pub healed: Vec<Repair>,
    /// What each reading and script gave, in order.
    pub data: Vec<Value>,
    /// The last message with which the page confirmed a step.
    pub confirmation: Option<String>,
    pub url: String,
    pub downloads: Vec<std::path::PathBuf>,
    /// Of remote models.
    pub usage: Usage,
    /// With its repairs.
    pub flow: Flow,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// From 1.
    pub step: usize,
    pub change: String,
    /// Who or what found it.
    pub by: String,
}

type Progress<'a> = Box<dyn FnMut(usize, &str) + Send + Sync + 'a>;

/// A replay, ready to be awaited. [`Session::run_flow`] makes one.
#[must_use = "nothing happens until it is awaited"]
pub struct Replay<'a> {
    session: &'a Session,
    flow: &'a Flow,
    variables: Variables,
    model: Option<Arc<dyn ChatModel>>,
    decider: Option<Arc<dyn Decider>>,
    progress: Progress<'a>,
    /// Is awaited once, before anything that is particular to this replay reaches the site.
    before_effects: Mutex<Option<BoxFuture<'a, Result<()>>>>,
    number: usize,
    /// The ids of the buttons that were pressed to clear the way.
    put_away: HashSet<String>,
    /// Of each field that was filled since the last button, whether it is a password.
    filled: Vec<bool>,
    /// Of the latest page. Some applications start from a 404, so it only explains a failure.
    http_status: Option<u64>,
    result: FlowResult,
}

impl Session {
    /// Repeats a flow. It fails only if it cannot begin; a step's failure is in the result.
    pub fn run_flow<'a>(&'a self, flow: &'a Flow) -> Replay<'a> {
        let result = FlowResult {
            success: false,
            error: None,
            failed_step: None,
            uncertain: false,
            has_committed: false,
            healed: Vec::new(),
            data: Vec::new(),
            confirmation: None,
            url: String::new(),
            downloads: Vec::new(),
            usage: Usage::default(),
            flow: Flow { steps: Vec::new(), version: flow.version, task: flow.task.clone() },
        };
        Replay {
            session: self,
            flow,
            variables: Variables::new(),
            model: None,
            decider: None,
            before_effects: Mutex::default(),
            progress: Box::new(|_, _| {}),
            number: 0,
            put_away: HashSet::new(),
            filled: Vec::new(),
            http_status: None,
            result,
        }
    }
}

impl<'a> IntoFuture for Replay<'a> {
    type Output = Result<FlowResult>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl<'a> Replay<'a> {
    pub fn variables<K: Into<String>, V: Into<String>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.variables
            .extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Allows an agent with this model to heal a step that no decider can. It also serves readings.
    pub fn model(self, model: Arc<dyn ChatModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Heals in place of the session's decider, or of the cascade.
    pub fn decider(self, decider: Arc<dyn Decider>) -> Self {
        Self { decider: Some(decider), ..self }
    }

    /// Is told each step's number and summary, before it is taken.
    pub fn progress(self, progress: impl FnMut(usize, &str) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    pub(crate) fn before_effects(self, begin: BoxFuture<'a, Result<()>>) -> Self {
        Self { before_effects: Mutex::new(Some(begin)), ..self }
    }

    async fn run(mut self) -> Result<FlowResult> {
        let (session, boundary) = (self.session, &self.session.0.boundary);
        let names = self.flow.placeholders();
        boundary.require_named_values(names.iter().map(String::as_str), &self.variables)?;
        boundary.remember(&self.variables)?;
        let first_call = session.0.meter.count();
        for (index, step) in self.flow.steps.iter().enumerate() {
            self.number = index + 1;
            (self.progress)(self.number, &step.summary());
            let only_opens = step
                .action
                .get("url")
                .and_then(Value::as_str)
                .is_some_and(|url| !url.contains("{{"));
            if let Some(begin) = self.before_effects.get_mut().take_if(|_| !only_opens) {
                begin.await?;
            }
            let kept = self.result.flow.steps.len();
            if let Err(error) = Box::pin(self.take(step.clone())).await {
                let place = (self.http_status.filter(|status| *status >= 400))
                    .map(|status| format!(" on a page that answered HTTP {status}"))
                    .unwrap_or_default();
                let message =
                    format!("step {} ({}) failed{place}: {error}", self.number, step.summary());
                self.result.error =
                    Some(boundary.secrets().error(Error::new(error.kind(), message)));
                self.result.failed_step = Some(self.number);
                self.result.flow.steps.splice(kept.., self.flow.steps[index..].iter().cloned());
                break;
            }
        }
        Ok(FlowResult {
            success: self.result.error.is_none(),
            url: boundary.secrets().text(&session.url().await),
            usage: session.0.meter.since(first_call, true),
            ..self.result
        })
    }

    /// Adds the step, as it should be from now on, to the result's flow.
    async fn take(&mut self, mut step: FlowStep) -> Result<()> {
        if let Some(reading) = &step.read {
            let data = self.read(reading).await?;
            self.result.data.push(data);
        } else {
            match self.execute(&mut step).await {
                Ok(done) => self.verify(&mut step, done).await?,
                Err(_) if step.optional && !self.result.uncertain => {}
                Err(error)
                    if error.kind() == ErrorKind::ElementNotFound && self.model.is_some() =>
                {
                    return self.hand_to_agent(&step, error).await;
                }
                Err(error) => return Err(error),
            }
        }
        self.result.uncertain = false;
        self.result.flow.steps.push(step);
        Ok(())
    }

    async fn read(&self, reading: &Reading) -> Result<Value> {
        if reading.instructions.is_none() && reading.schema.is_none() {
            return self.session.scrape(&reading.options).await.map(Value::from);
        }
        let extract = self
            .session
            .extract(reading.instructions.clone().unwrap_or_default())
            .options(reading.options.clone());
        let extract = reading.schema.clone().into_iter().fold(extract, crate::Extract::schema);
        self.model.clone().into_iter().fold(extract, crate::Extract::model).await
    }

    async fn execute(&mut self, step: &mut FlowStep) -> Result<ExecutionResult> {
        let mut fields = step.action.clone();
        for (name, value) in &mut fields {
            match (name.as_str(), value.as_str()) {
                ("url", Some(url)) => *value = filled_url(url, &self.variables).into(),
                ("file_path", Some(path)) => {
                    *value = substitute(path, |name| self.variables.get(name)).into()
                }
                _ => {}
            }
        }
        let waits = !step.optional;
        for (query, id, selector) in [
            (&mut step.element, "id", "selector"),
            (&mut step.onto, "target_id", "target_selector"),
        ] {
            let Some(query) = query else { continue };
            let given = fields.get(selector).and_then(Value::as_str).map(str::to_owned);
            if let Target::Id(found) = self.find(query, given, waits).await? {
                fields.shift_remove(selector);
                fields.insert(id.to_owned(), found.into());
            }
        }
        let action = Action::from_json(fields.into())?.with_variables(self.variables.clone());
        let mut done = self.session.try_execute(action.clone()).await;
        // The engine refuses a covered element before it sends anything.
        if done.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::ElementCovered)
            && self.clear_the_way(&self.session.observe().await?).await
        {
            done = self.session.try_execute(action.clone()).await;
        }
        self.http_status = done.trace.http_status.or(self.http_status);
        let was_refused = |error: &Error| {
            use ErrorKind::*;
            matches!(
                error.kind(),
                ElementNotFound
                    | ElementCovered
                    | ElementDisabled
                    | StaleElement
                    | InvalidArgument
                    | SecretRefused
                    | NoCredentials
                    | File
            )
        };
        self.result.uncertain =
            action.may_have_effects() && !done.error.as_ref().is_some_and(was_refused);
        done.succeeded()
    }

    /// A repair is written into the query. A selector serves while it finds the recorded element.
    async fn find(
        &mut self,
        recorded: &mut ElementQuery,
        selector: Option<String>,
        waits: bool,
    ) -> Result<Target> {
        let (session, query, start) =
            (self.session, recorded.filled(&self.variables), Instant::now());
        // A name that a variable gives is data, and has no other wording.
        let mut may_heal = waits && query.name == recorded.name;
        let mut obstacles = 0;
        loop {
            if let Some(target) = selector.clone().map(Target::Selector)
                && session
                    .identify(&target)
                    .await
                    .is_ok_and(|it| query.has_name_of(&it.role, &it.name) && query.is_in_place(&it))
            {
                return Ok(target);
            }
            let (found, page) = session.search(&query).await?;
            let is_overdue = start.elapsed() >= BEFORE_HEALING;
            let is_hindered =
                found.as_ref().map_or(page.modal && is_overdue && waits, |element| element.covered);
            if is_hindered && obstacles < MAX_OBSTACLES && self.clear_the_way(&page).await {
                obstacles += 1;
                continue;
            }
            if let Some(element) = found {
                return Ok(Target::Id(element.id));
            }
            if is_overdue
                && std::mem::take(&mut may_heal)
                && let Some((element, by)) =
                    session.successor(&query, &page, self.decider.clone()).await?
            {
                let target = Target::Id(element.id);
                let healed =
                    ElementQuery::of(&session.identify(&target).await?, &Template::of(session));
                self.repair(format!("{recorded} is now {healed}"), &by);
                *recorded = healed;
                return Ok(target);
            }
            if start.elapsed() >= if waits { PATIENCE } else { BEFORE_HEALING } {
                return Err(not_found(&query));
            }
            sleep(POLL).await;
        }
    }

    /// The click that puts a banner away becomes an optional step.
    async fn clear_the_way(&mut self, page: &crate::Observation) -> bool {
        let Some(button) = way_past(page).filter(|button| self.put_away.insert(button.id.clone()))
        else {
            return false;
        };
        let done = self.session.try_execute(Action::click(&button.id)).await;
        let Some(identity) = done.trace.element.as_ref().filter(|_| done.error.is_none()) else {
            return false;
        };
        let element = ElementQuery::of(identity, &Template::of(self.session));
        self.repair(format!("something was in the way, and {element} put it away"), "its name");
        let action = [("type".to_owned(), "click".into())].into_iter().collect();
        self.result.flow.steps.push(FlowStep {
            action,
            element: Some(element),
            optional: true,
            ..FlowStep::default()
        });
        true
    }

    async fn verify(&mut self, step: &mut FlowStep, done: ExecutionResult) -> Result<()> {
        self.result.data.extend(done.data.as_ref().map(|data| data.structured.clone()));
        self.result.downloads.extend(done.downloads.iter().cloned());
        let (session, start) = (self.session, Instant::now());
        let template = Template::of(session);
        let (mut url, mut shown, mut before) = (done.trace.url_after.clone(), String::new(), None);
        loop {
            match step.expect.judge(&done, &url, &shown, &self.variables, &template) {
                Verdict::Met => break,
                Verdict::Reworded(expectation) => {
                    self.repair(
                        format!(
                            "the page now confirms with {:?}",
                            expectation.text.as_deref().unwrap_or_default()
                        ),
                        "its wording",
                    );
                    step.expect = expectation;
                    break;
                }
                _ if step.optional => break,
                Verdict::Refused(cause) => {
                    self.result.uncertain = false;
                    return Err(Error::new(
                        ErrorKind::ActionFailed,
                        format!("{cause}; check the values"),
                    ));
                }
                Verdict::Unmet(cause) if start.elapsed() >= PATIENCE => {
                    return Err(Error::new(
                        ErrorKind::ActionFailed,
                        format!("{cause}; check the site before you run it again"),
                    ));
                }
                Verdict::Unmet(_) => sleep(POLL).await,
            }
            // A slow server answers after the action has settled. What was there already is no answer.
            let page = session.observe().await?;
            let known: &String = before.get_or_insert_with(|| {
                if page.url == done.trace.url_before { page.text.clone() } else { String::new() }
            });
            shown = page
                .text
                .lines()
                .filter(|line| !known.contains(line))
                .collect::<Vec<_>>()
                .join("\n");
            url = page.url;
        }
        let confirmed = confirmation(&done, &template).cloned();
        self.note_commitment(&done, &url, confirmed.is_some());
        self.result.confirmation = confirmed.or(self.result.confirmation.take());
        Ok(())
    }

    /// A login commits nothing, and nor does a search, which has its values in the address.
    fn note_commitment(&mut self, done: &ExecutionResult, url: &str, is_confirmed: bool) {
        let trace = &done.trace;
        if matches!(done.action, Action::Fill(_) | Action::SelectDropdownOption { .. }) {
            self.filled.push(trace.element.as_ref().is_some_and(|field| field.is_password));
        }
        let sent =
            if done.action.commits() { std::mem::take(&mut self.filled) } else { Vec::new() };
        let is_a_login = matches!(sent[..], [true] | [false, true]) && logs_in(done);
        let has_sent_a_form = !sent.is_empty() && trace.url_before != url && !url.contains('?');
        let has_posted = trace.has_posted && !matches!(done.action, Action::Goto { .. });
        self.result.has_committed |= !is_a_login && (has_posted || has_sent_a_form || is_confirmed);
    }

    /// The agent's own actions take the step's place.
    async fn hand_to_agent(&mut self, step: &FlowStep, cause: Error) -> Result<()> {
        let Some(model) = self.model.clone() else { return Err(cause) };
        let task = include_str!("prompt.txt")
            .replace("{task}", self.flow.task.as_deref().unwrap_or("(not given)"))
            .replace("{step}", &step.summary());
        let resources = Resources {
            variables: self.variables.clone(),
            tools: Tools::default().without("evaluate_js")?,
            ..Resources::default()
        };
        let agent = Agent::new(task, model.clone())
            .resources(resources)
            .opens_url_in_task(false)
            .max_steps(MAX_AGENT_STEPS);
        let run = Box::pin(agent.run(self.session)).await?;
        let mut recorder = Recorder::new(self.session);
        run.steps.iter().try_for_each(|step| recorder.add(&crate::Step::Agent(step.clone())))?;
        let executions = run
            .steps
            .iter()
            .flat_map(|step| step.results())
            .filter_map(|result| result.execution.as_deref());
        let last = executions.filter(|done| done.action.commits()).last();
        self.result.uncertain = last.is_some();
        if !run.success || recorder.steps.is_empty() {
            return Err(Error::new(
                cause.kind(),
                format!("{cause}. The agent said: {}", run.answer),
            ));
        }
        self.repair(
            format!(
                "it took these steps: {}",
                recorder.steps.iter().map(FlowStep::summary).collect::<Vec<_>>().join(", ")
            ),
            model.name(),
        );
        if let Some(last) = last {
            self.verify(&mut step.clone(), last.clone()).await?;
        }
        self.result.uncertain = false;
        self.result.flow.steps.append(&mut recorder.steps);
        Ok(())
    }

    fn repair(&mut self, change: String, by: &str) {
        self.result.healed.push(Repair { step: self.number, change, by: by.to_owned() });
    }
}
