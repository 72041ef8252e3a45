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

use super::commitment::{Commitment, Position};
use super::heal::way_past;
use super::locate::{POLL, not_found};
use super::record::Recorder;
use super::template::Template;
use super::{ElementQuery, Flow, FlowStep, each_path, filled_url};
use crate::action::Variables;
use crate::secrets::substitute;
use crate::session::ELEMENT_TIMEOUT;
use crate::tools::Toolbox;
use crate::verdict::{Case, judge};
use crate::{
    Action, Agent, ChatModel, Decider, Effect, Error, ErrorKind, ExecutionResult, Reading,
    Resources, Result, Session, Tools, Usage, Verdict,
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
    /// It failed, but some of it may have taken effect. Otherwise a failed replay is safe to repeat.
    pub uncertain: bool,
    /// Of the step that failed, or else of the last that sent something.
    pub verdict: Verdict,
    pub effect: Option<Box<Effect>>,
    /// That effect, in words.
    pub evidence: Option<String>,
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
    commitment: Commitment,
    /// Holds the actions to what a model may do.
    overseer: Option<&'a Toolbox>,
    /// Of the latest page. Some applications start from a 404, so it only explains a failure.
    http_status: Option<u16>,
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
            verdict: Verdict::NotSent,
            effect: None,
            evidence: None,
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
            commitment: Commitment::default(),
            overseer: None,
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

    pub(crate) fn for_a_model(self, overseer: &'a Toolbox) -> Self {
        Self { overseer: Some(overseer), ..self }
    }

    async fn run(mut self) -> Result<FlowResult> {
        let (session, boundary) = (self.session, &self.session.0.boundary);
        let names = self.flow.placeholders();
        boundary.require_named_values(names.iter().map(String::as_str), &self.variables)?;
        boundary.remember(&self.variables)?;
        let first_call = session.0.meter.count();
        let steps = &self.flow.steps;
        let last_to_send = steps.iter().rposition(FlowStep::may_send);
        for (index, step) in steps.iter().enumerate() {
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
            let position =
                Position { step, next: steps.get(index + 1), prepares: Some(index) < last_to_send };
            if let Err(error) = Box::pin(self.take(position)).await {
                let message = format!(
                    "step {} ({}) failed {}: {error}",
                    self.number,
                    step.summary(),
                    self.whereabouts().await
                );
                self.result.error =
                    Some(boundary.secrets().error(Error::new(error.kind(), message)));
                self.result.failed_step = Some(self.number);
                self.result.flow.steps.splice(kept.., steps[index..].iter().cloned());
                break;
            }
        }
        Ok(FlowResult {
            success: self.result.error.is_none(),
            uncertain: self.result.error.is_some() && self.commitment.is_made,
            url: boundary.secrets().text(&session.url().await),
            usage: session.0.meter.since(first_call, true),
            ..self.result
        })
    }

    /// Such as `on a login form ("Sign in", at https://example.com/login)`.
    async fn whereabouts(&self) -> String {
        let page = self.session.observe().await.unwrap_or_default();
        let fields: Vec<_> = page.elements.iter().filter(|each| each.traits.editable).collect();
        let passwords = fields.iter().filter(|each| each.traits.input_type == "password");
        let kind = match self.http_status {
            _ if passwords.count() == 1 && fields.len() <= 3 => "a login form".to_owned(),
            Some(status @ 400..) => format!("a page that answered HTTP {status}"),
            _ => "the page".to_owned(),
        };
        let title =
            if page.title.is_empty() { String::new() } else { format!(" {:?}", page.title) };
        format!("on {kind}{title} at {}", crate::text::clipped(&self.session.current_url(), 200))
    }

    /// Adds the step, as it should be from now on, to the result's flow.
    async fn take(&mut self, position: Position<'_>) -> Result<()> {
        let mut step = position.step.clone();
        if let Some(reading) = &step.read {
            let data = self.read(reading).await?;
            self.result.data.push(data);
        } else {
            match self.execute(&mut step, position).await {
                Ok(done) => self.conclude(&mut step, done, position).await?,
                Err(_) if step.optional => {}
                Err(error)
                    if error.kind() == ErrorKind::ElementNotFound && self.model.is_some() =>
                {
                    return self.hand_to_agent(position, error).await;
                }
                Err(error) => return Err(error),
            }
        }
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

    /// An error means that the action was not taken.
    async fn execute(
        &mut self,
        step: &mut FlowStep,
        position: Position<'_>,
    ) -> Result<ExecutionResult> {
        let mut fields = step.action.clone();
        for (name, value) in &mut fields {
            match (name.as_str(), value.as_str()) {
                ("url", Some(url)) => *value = filled_url(url, &self.variables).into(),
                ("file_path", _) => {
                    each_path(value, |path| substitute(path, |name| self.variables.get(name)))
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
        let mut action = Action::from_json(fields.into())?.with_variables(self.variables.clone());
        if let Some(overseer) = self.overseer {
            overseer.vet_replayed(&mut action).await?;
        }
        let expected = step.expect.filled(&self.variables);
        let is_draft = !expected.sends()
            && (action.only_types() && position.prepares
                || action.locator().is_none() && !action.may_submit() && !action.only_types());
        let case = Case {
            expected: Some(&expected),
            is_draft,
            prepares: position.prepares,
            ..Case::default()
        };
        // A box or a list that is already as wanted causes nothing.
        let is_set = action.sets_a_control()
            && (expected.sends()
                || expected.text.is_some()
                || expected.page.is_some()
                || expected.change)
            && self.is_already_set(&action).await;
        let case = Some(case).filter(|_| !is_set);
        let mut done = self.session.execute_as(action.clone(), case).await;
        // The engine refuses a covered element before it sends anything.
        if done.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::ElementCovered)
            && self.clear_the_way(&self.session.observe().await?).await
        {
            done = self.session.execute_as(action, case).await;
        }
        Ok(done)
    }

    async fn is_already_set(&self, action: &Action) -> bool {
        let Some(Ok(target)) = action.locator().map(crate::Locator::target) else { return false };
        let state = crate::session::on_page!(self.session, "observe", ELEMENT_TIMEOUT, |page| page
            .glance(&target));
        match (action, state) {
            (Action::Check { value, .. }, Ok(state)) => state.checked == Some(*value),
            (Action::SelectDropdownOption { value, .. }, Ok(state)) => {
                let wanted = substitute(value.as_str(), |name| self.variables.get(name));
                state.value.is_some_and(|shown| shown.trim().eq_ignore_ascii_case(wanted.trim()))
            }
            _ => false,
        }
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
                let healed = ElementQuery::of(
                    &session.identify(&target).await?,
                    &Template::of(session),
                    recorded.row.is_empty(),
                );
                self.repair(format!("{recorded} is now {healed}"), &by);
                *recorded = healed;
                return Ok(target);
            }
            if start.elapsed() >= if waits { session.patience() } else { BEFORE_HEALING } {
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
        let Some(identity) = done.element.as_ref().filter(|_| done.error.is_none()) else {
            return false;
        };
        let element = ElementQuery::of(identity, &Template::of(self.session), false);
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

    async fn conclude(
        &mut self,
        step: &mut FlowStep,
        mut done: ExecutionResult,
        position: Position<'_>,
    ) -> Result<()> {
        if position.next.is_none() && done.error.is_none() && done.action.only_types() {
            self.await_saving(&mut done).await;
        }
        self.note(&done, position);
        self.result.data.extend(done.data.as_ref().map(|data| data.structured.clone()));
        self.result.downloads.extend(done.downloads.iter().cloned());
        if let Some(error) = done.error {
            // An optional step may be out of reach, but one that was taken is held like any other.
            let is_excused =
                step.optional && done.outcome.fault.is_none() && done.verdict == Verdict::NotSent;
            return if is_excused { Ok(()) } else { Err(error) };
        }
        let Some(confirmation) = done.outcome.confirmation.as_ref() else { return Ok(()) };
        let template = Template::of(self.session);
        let values: Vec<_> = template.values().cloned().collect();
        // A recorded message that is good news may differ with each record. One that was written may not.
        if step.expect.tone.is_none()
            && step.expect.text.is_some()
            && !step.expect.filled(&self.variables).is_said_by(confirmation, &values)
        {
            let text = super::expect::generalised(&confirmation.text, &template);
            self.repair(format!("the page now confirms with {text:?}"), "its markup");
            (step.expect.text, step.expect.tone) = (Some(text), Some(confirmation.tone));
        }
        self.result.confirmation = Some(confirmation.text.clone());
        Ok(())
    }

    /// An editor that the flow ends in may save only a moment later.
    async fn await_saving(&self, done: &mut ExecutionResult) {
        let mut page = self.session.page("fill", ELEMENT_TIMEOUT).await;
        if page.await_saving(None).await {
            let (effect, outcome) = self.session.outcome(&page, Case::default(), true).await;
            (done.error, done.verdict) = (outcome.error("saving"), outcome.verdict);
            (done.effect, done.outcome) = (Box::new(effect), Box::new(outcome));
        }
    }

    fn note(&mut self, done: &ExecutionResult, position: Position) {
        self.commitment.note(done, position);
        let status = done.effect.navigation.as_ref().and_then(|navigation| navigation.status);
        self.http_status = status.or(self.http_status);
        if done.error.is_some() || done.verdict != Verdict::NotSent {
            (self.result.verdict, self.result.effect) = (done.verdict, Some(done.effect.clone()));
            self.result.evidence =
                Some(done.outcome.evidence.clone()).filter(|text| !text.is_empty());
        }
    }

    /// The agent's own actions take the step's place.
    async fn hand_to_agent(&mut self, position: Position<'_>, cause: Error) -> Result<()> {
        let step = position.step;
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
        let executions: Vec<_> = executions.collect();
        executions.iter().for_each(|done| self.note(done, position));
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
        if let Some(last) = executions.iter().rfind(|done| done.action.may_submit()) {
            let values: Vec<_> = self.variables.values().cloned().collect();
            let expected = step.expect.filled(&self.variables);
            let case = Case {
                expected: Some(&expected),
                values: &values,
                prepares: position.prepares,
                is_draft: false,
            };
            let outcome = judge(&last.effect, case);
            self.commitment.is_made |=
                outcome.fault.is_some() && outcome.verdict.may_have_taken_effect();
            outcome.error(&last.action.name()).map_or(Ok(()), Err)?;
            self.result.confirmation = outcome
                .confirmation
                .map(|message| message.text)
                .or(self.result.confirmation.take());
        }
        self.result.flow.steps.append(&mut recorder.steps);
        Ok(())
    }

    fn repair(&mut self, change: String, by: &str) {
        self.result.healed.push(Repair { step: self.number, change, by: by.to_owned() });
    }
}
