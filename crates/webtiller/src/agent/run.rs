//! The loop, which an Agent and a CodeAgent share. Each brings its own [`Method`] of taking a step.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use webtiller_models::Meter;

use super::judge::{Claim, EarlierPages, judge};
use super::model::{check_budget, guarded, is_fatal};
use super::output::Recorder;
use super::view::View;
use super::{Agent, AgentRun, AgentStep, Vision, prompt};
use crate::commands::{Call, Dispatcher, FrontEnd, Toolbox};
use crate::control::Clock;
use crate::{ChatModel, ChatRequest, Completion, Error, ErrorKind, Result, Session, Step, Usage};
use webtiller_core::text::counted;

pub(crate) trait Method {
    /// The caller's own actions have run, as step 0.
    async fn opened(&mut self, run: &mut Run, step: &AgentStep) -> Result<()>;

    async fn step(
        &mut self,
        run: &mut Run,
        step: &mut AgentStep,
        is_last: bool,
        clock: &mut Clock,
    ) -> Result<()>;
}

pub(crate) struct Run {
    pub(super) agent: Agent,
    pub toolbox: Toolbox,
    /// What tools have taken pictures of, for the next request.
    pub images: Vec<String>,
    /// Masked for the model.
    pub task: String,
    /// The page of this step, and of the one before.
    pub(super) view: Option<View>,
    pub(super) earlier_view: Option<View>,
    pub(super) steps: Vec<Arc<AgentStep>>,
    earlier_pages: EarlierPages,
    /// Why its claim of success could not be checked.
    unverified: Option<Error>,
    recorder: Recorder,
    usage: Usage,
    /// How many calls the session's meter had when the run began, and when its last step ended.
    first_call: usize,
    counted_calls: usize,
    /// As they were when the step began.
    interventions: usize,
    time_held: std::time::Duration,
}

impl Run {
    pub fn new(mut agent: Agent, session: &Session, front_end: FrontEnd) -> Result<Self> {
        let settings = &agent.settings;
        agent.model = guarded(agent.model, agent.fallback_model.clone(), settings);
        agent.fallback_model = agent.fallback_model.map(|model| guarded(model, None, settings));
        let or_else = |own: Option<Arc<dyn ChatModel>>, usual: &Arc<dyn ChatModel>| {
            own.map_or_else(|| usual.clone(), |model| guarded(model, None, settings))
        };
        let mut resources = std::mem::take(&mut agent.resources);
        let extraction = or_else(resources.extraction_model.take(), &agent.model);
        agent.judge_model = Some(or_else(agent.judge_model.take(), &agent.model));
        agent.compaction_model = Some(or_else(agent.compaction_model.take(), &extraction));
        if settings.use_vision == Vision::Never {
            resources.tools.remove_built_in("screenshot");
        }
        if !agent.supervisor.has_person() {
            resources.tools.remove_built_in("ask_person");
        }
        let files = agent.folder.as_ref().map(|folder| folder.join("files"));
        let files = files.map_or_else(crate::workspace::new_folder, Ok)?;
        let recorder = Recorder::new(agent.folder.take(), settings)?;
        resources.extraction_model = Some(extraction);
        if !session.is_for_a_model() {
            session.guard().sites.name_those_in(&agent.task);
        }
        let mut dispatcher = Dispatcher::new(session, super::heal);
        dispatcher.supervisor = agent.supervisor.clone();
        let mut toolbox = Toolbox::new(dispatcher, front_end, resources, files)?;
        if let Some(schema) = agent.response_format.take() {
            toolbox.expect_answer(schema)?;
        }
        Ok(Self {
            task: toolbox.mask().redact(&agent.task),
            usage: Usage::nothing(settings.wants_cost()),
            first_call: session.meter().count(),
            interventions: session.interventions(),
            time_held: agent.control.time_held(),
            agent,
            toolbox,
            unverified: None,
            recorder,
            images: Vec::new(),
            view: None,
            earlier_view: None,
            earlier_pages: EarlierPages::default(),
            counted_calls: session.meter().count(),
            steps: Vec::new(),
        })
    }

    pub async fn run(mut self, method: &mut impl Method) -> AgentRun {
        let session = self.toolbox.session().clone();
        let outer = session.replace_control(Some(self.agent.control.clone()));
        let error = self.work(method).await.err();
        session.replace_control(outer);
        self.conclude(error).await
    }

    /// Ends well when the model has ended the run, whatever it reported.
    async fn work(&mut self, method: &mut impl Method) -> Result<()> {
        self.open(method).await?;
        let (max_steps, settings) = (self.agent.max_steps, self.agent.settings.clone());
        for number in 1..=max_steps {
            self.agent.control.proceed().await?;
            self.check_budget()?;
            let is_stuck = self.failures() >= settings.max_failures;
            if is_stuck && !settings.final_response_after_failure {
                break;
            }
            let given_up = is_stuck.then(|| self.too_many_failures());
            let step = self.step(method, number, is_stuck || number == max_steps).await?;
            match (given_up, step.ending(), &step.error) {
                (Some(error), ..) => return Err(error),
                (_, Some(_), None) => return Ok(()),
                _ => {}
            }
        }
        if self.failures() >= settings.max_failures {
            return Err(self.too_many_failures());
        }
        let steps = counted(max_steps, "step");
        let message = format!("the task was not finished in {steps}; raise max_steps");
        Err(Error::new(ErrorKind::OutOfSteps, message))
    }

    /// The caller's own actions, as step 0.
    async fn open(&mut self, method: &mut impl Method) -> Result<()> {
        let agent = &self.agent;
        let may_guess = agent.opens_url_in_task && agent.initial_actions.is_empty();
        let url = agent.url.as_deref().or(prompt::lone_url(&agent.task).filter(|_| may_guess));
        let goto = url.map(Call::opening);
        let listed = agent.initial_actions.iter().map(|json| self.toolbox.tools.read(json));
        let listed = listed.map(|call| Ok(Call { trusted: true, ..call? }));
        let calls = goto.map(Ok).into_iter().chain(listed).collect::<Result<Vec<_>>>()?;
        if calls.is_empty() {
            return Ok(());
        }
        let mut step = AgentStep::begin(0);
        let mut clock = Clock::start(&self.agent.control, self.agent.settings.step_timeout);
        step.actions = calls.iter().map(|call| self.list(call, None)).collect();
        let outcome = self.act(&calls, &mut step, None, &mut clock).await;
        step.url = self.toolbox.session().output_mask().redact(&self.toolbox.session().url().await);
        let step = self.record(step, outcome).await?;
        method.opened(self, &step).await?;
        let unopened = step.results().next().and_then(|result| result.error.clone());
        unopened.filter(|_| self.agent.url.is_some()).map_or(Ok(()), Err)
    }

    async fn step(
        &mut self,
        method: &mut impl Method,
        number: usize,
        is_last: bool,
    ) -> Result<Arc<AgentStep>> {
        self.agent.control.unless_stopped(self.agent.supervisor.step_started(number)).await?;
        self.agent.control.proceed().await?;
        self.interventions = self.toolbox.session().interventions();
        self.time_held = self.agent.control.time_held();
        let mut step = AgentStep::begin(number);
        let mut clock = Clock::start(&self.agent.control, self.agent.settings.step_timeout);
        // Boxed here and below, or a debug build overflows a thread's stack.
        let outcome = Box::pin(method.step(self, &mut step, is_last, &mut clock)).await;
        self.record(step, outcome).await
    }

    /// Whether a person has worked on the page since the step looked at it.
    pub fn was_taken_over(&self) -> bool {
        self.toolbox.session().interventions() != self.interventions
    }

    /// A step is recorded when it ends, and so after what a person did in the middle of it.
    pub fn note_a_mixed_step(&self) {
        let session = self.toolbox.session();
        session.note_gap(session.offset(), "a person took over in the middle of a step");
    }

    /// The page as the model reads it, and the pictures that go with it.
    pub async fn look(&mut self, step: &mut AgentStep) -> Result<(String, Vec<String>)> {
        let (settings, session) = (&self.agent.settings, self.toolbox.session());
        self.earlier_view = self.view.take();
        let mut images = std::mem::take(&mut self.images);
        let questions = session.show_questions();
        let mut page = match View::take(session, settings).await {
            Ok(view) => {
                let earlier = self.earlier_view.as_ref();
                if let Some(earlier) =
                    earlier.filter(|earlier| earlier.page.fingerprint != view.page.fingerprint)
                {
                    self.earlier_pages.add(step.number - 1, &earlier.page);
                }
                (step.url, step.title) = (view.page.url.clone(), view.page.title.clone());
                self.view.insert(view).render(earlier)
            }
            Err(error) if is_fatal(&error) => return Err(error),
            // The model can still reload, or go elsewhere.
            Err(error) => self.toolbox.mask().redact(&format!("The page cannot be read: {error}")),
        };
        for question in questions {
            page += &self
                .toolbox
                .mask()
                .redact(&format!("\n(The page asked {question:?}, and was told no.)"));
        }
        let shows = settings.use_vision == Vision::Always;
        if self.view.is_some()
            && (shows || self.recorder.wants_pictures())
            && let Ok(picture) = self.toolbox.session().picture_for_model().await
        {
            step.screenshot = self.recorder.keep_picture(step.number, &picture);
            images.extend(shows.then(|| BASE64_STANDARD.encode(picture)));
        }
        images.retain(|_| settings.use_vision != Vision::Never);
        Ok((page, images))
    }

    /// For a judge, when the step has acted before its claim.
    pub async fn look_again(&mut self) {
        self.view = View::take(self.toolbox.session(), &self.agent.settings).await.ok();
    }

    pub async fn ask(&mut self, request: &ChatRequest, step: &AgentStep) -> Result<Completion> {
        let completion = self.agent.model.complete_metered(request, self.meter()).await;
        let said = completion.as_ref().ok().map(|reply| self.toolbox.mask().redact(&reply.text));
        self.recorder.keep_exchange(step, request, said.as_deref());
        completion
    }

    /// A claim that neither the judge nor its stand-in can check ends the run unverified.
    pub async fn check_claim(&mut self, step: &mut AgentStep, history: &str) -> Result<()> {
        let (settings, mask) = (&self.agent.settings, self.toolbox.mask());
        let Some(ending) =
            step.ending().filter(|ending| settings.use_judge && ending.done == Some(true))
        else {
            return Ok(());
        };
        let pictures = self.steps.iter().map(|step| &**step).chain([&*step]).rev();
        let pictures = pictures.filter_map(|step| std::fs::read(step.screenshot.as_ref()?).ok());
        let shown = if settings.use_vision == Vision::Always { 3 } else { 0 };
        let mut images: Vec<_> =
            pictures.take(shown).map(|bytes| BASE64_STANDARD.encode(bytes)).collect();
        images.reverse();
        let claim = Claim {
            task: &self.task,
            history,
            earlier_pages: &self.earlier_pages.render(),
            page: &self.view.as_ref().map(|view| view.render(None)).unwrap_or_default(),
            answer: &mask.redact(ending.answer()),
            ground_truth: &mask.redact(settings.ground_truth.as_deref().unwrap_or_default()),
            images,
            detail: settings.vision_detail_level,
        };
        let model = self.agent.judge_model.as_deref().unwrap_or(&*self.agent.model);
        let mut judgement = judge(&claim, model, self.meter()).await;
        if judgement.is_err() {
            let stand_in = self.agent.fallback_model.as_deref().unwrap_or(model);
            judgement = judge(&claim, stand_in, self.meter()).await;
        }
        match judgement {
            Ok(judgement) => {
                let judgement = step.judgement.insert(judgement);
                judgement.rejection(settings.ground_truth.is_some()).map_or(Ok(()), Err)
            }
            Err(error) => {
                let message = format!(
                    "the judge failed, so the answer is unverified; check the site before you run it again: {error}"
                );
                self.unverified = Some(mask.redacted(Error::new(error.kind(), message)));
                Ok(())
            }
        }
    }

    /// Fails if the step's error ends the run.
    async fn record(&mut self, mut step: AgentStep, outcome: Result<()>) -> Result<Arc<AgentStep>> {
        let (settings, session) = (&self.agent.settings, self.toolbox.session());
        step.error = outcome.err().map(|error| session.output_mask().redacted(error));
        step.usage = session.meter().since(self.counted_calls, settings.wants_cost());
        self.counted_calls = session.meter().count();
        let held = self.agent.control.time_held() - self.time_held;
        step.seconds =
            step.started_at.elapsed().unwrap_or_default().saturating_sub(held).as_secs_f64();
        self.usage += step.usage;
        let step = Arc::new(step);
        session.record(Step::Agent(step.clone()));
        self.steps.push(step.clone());
        tracing::debug!("step {} took {:.1} s", step.number, step.seconds);
        let told = self.agent.supervisor.step_ended(&step).await;
        step.error.clone().filter(is_fatal).map_or(told.map(|()| step), Err)
    }

    fn too_many_failures(&self) -> Error {
        let last = self.steps.last().and_then(|step| step.error.as_ref());
        let cause = last.map(ToString::to_string).unwrap_or_default();
        let message =
            format!("{} in a row failed. The last: {cause}", counted(self.failures(), "step"));
        Error::new(ErrorKind::TooManyFailures, message)
    }

    async fn conclude(mut self, error: Option<Error>) -> AgentRun {
        let (session, error) = (self.toolbox.session(), error.or(self.unverified.take()));
        let last = self.steps.last().filter(|step| step.error.is_none());
        let ending = last.and_then(|step| step.ending());
        let reason = || error.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut run = AgentRun {
            task: session.output_mask().redact(&self.agent.task),
            success: error.is_none() && ending.is_some_and(|ending| ending.done == Some(true)),
            answer: ending.map_or_else(reason, |ending| ending.answer().to_owned()),
            error,
            steps: self.steps,
            usage: self.usage,
            usage_by_model: session
                .meter()
                .by_model(self.first_call, self.agent.settings.wants_cost()),
            files: self.toolbox.files().folder().to_owned(),
            warnings: Vec::new(),
        };
        self.recorder.finish(&run).await;
        run.warnings = self.recorder.warnings;
        if let Some(notifier) = &self.agent.notifier {
            run.warnings.extend(
                session.notify(&**notifier, &run.task, run.success, &run.answer).await.err(),
            );
        }
        run
    }

    /// It counts the calls of the step that is under way.
    pub fn check_budget(&self) -> Result<()> {
        let mut usage = self.usage;
        usage += self.meter().since(self.counted_calls, self.agent.settings.wants_cost());
        check_budget(&self.agent.settings, usage)
    }

    /// How many of the model's steps in a row have failed.
    pub fn failures(&self) -> usize {
        self.steps.iter().rev().take_while(|step| step.number > 0 && step.error.is_some()).count()
    }

    pub(super) fn meter(&self) -> &Meter {
        self.toolbox.session().meter()
    }
}
