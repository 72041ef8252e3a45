//! The loop.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use webtiller_models::Meter;

use super::control::Clock;
use super::judge::{Claim, judge};
use super::memory::Memory;
use super::model::{guarded, is_fatal};
use super::nudges::Progress;
use super::prompt::{self, Sections};
use super::record::Recorder;
use super::view::View;
use super::{Agent, AgentRun, AgentStep, Vision, reply};
use crate::text::counted;
use crate::tools::{Call, Toolbox};
use crate::{
    ChatModel, ChatRequest, Error, ErrorKind, Message, Result, Role, Session, Step, Usage,
};

pub(super) struct Run {
    pub agent: Agent,
    pub toolbox: Toolbox,
    /// What tools have taken pictures of, for the next request.
    pub images: Vec<String>,
    /// Masked for the model.
    task: String,
    recorder: Recorder,
    memory: Memory,
    progress: Progress,
    view: Option<View>,
    steps: Vec<Arc<AgentStep>>,
    usage: Usage,
    /// How many calls the session's meter had when the run began.
    first_call: usize,
}

impl Run {
    pub fn new(mut agent: Agent, session: &Session) -> Result<Self> {
        let settings = &agent.settings;
        agent.model = guarded(agent.model, agent.fallback_model.take(), settings);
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
        let recorder = Recorder::new(agent.folder.take(), settings)?;
        let mut toolbox =
            Toolbox::new(session, resources, extraction, recorder.folder.join("files"))?;
        agent
            .response_format
            .take()
            .into_iter()
            .try_for_each(|schema| toolbox.expect_answer(schema))?;
        let mut memory = Memory::default();
        if let Some(offset) = agent.session_offset {
            let trajectory = session.0.trajectory.lock();
            super::in_range("session_offset", offset, 0, trajectory.len())?;
            memory.recall(&trajectory[offset..], &toolbox.mask(), settings);
        }
        Ok(Self {
            task: toolbox.mask().text(&agent.task),
            usage: Usage::nothing(settings.wants_cost()),
            first_call: session.0.meter.count(),
            agent,
            toolbox,
            recorder,
            memory,
            images: Vec::new(),
            progress: Progress::default(),
            view: None,
            steps: Vec::new(),
        })
    }

    pub async fn run(mut self) -> AgentRun {
        let error = self.work().await.err();
        self.conclude(error).await
    }

    /// Ends well when the model has ended the run, whatever it reported.
    async fn work(&mut self) -> Result<()> {
        self.open().await?;
        let (max_steps, settings) = (self.agent.max_steps, self.agent.settings.clone());
        for number in 1..=max_steps {
            self.agent.control.proceed().await?;
            self.check_budget()?;
            let is_stuck = self.progress.failures >= settings.max_failures;
            if is_stuck && !settings.final_response_after_failure {
                break;
            }
            let given_up = is_stuck.then(|| self.too_many_failures());
            let step = self.step(number, is_stuck || number == max_steps).await?;
            match (given_up, step.ending(), &step.error) {
                (Some(error), ..) => return Err(error),
                (_, Some(_), None) => return Ok(()),
                _ => {}
            }
        }
        if self.progress.failures >= settings.max_failures {
            return Err(self.too_many_failures());
        }
        let steps = counted(max_steps, "step");
        Err(Error::new(
            ErrorKind::OutOfSteps,
            format!("the task was not finished in {steps}; raise max_steps"),
        ))
    }

    /// The caller's own actions, as step 0.
    async fn open(&mut self) -> Result<()> {
        let agent = &self.agent;
        let may_guess = agent.opens_url_in_task && agent.initial_actions.is_empty();
        let url = agent.url.as_deref().or(prompt::lone_url(&agent.task).filter(|_| may_guess));
        let goto = url.map(|url| Call::trusted("goto", json!({"url": url})));
        let listed = agent.initial_actions.iter().map(|json| self.toolbox.tools.read(json));
        let listed = listed.map(|call| Ok(Call { trusted: true, ..call? }));
        let calls = goto.map(Ok).into_iter().chain(listed).collect::<Result<Vec<_>>>()?;
        if calls.is_empty() {
            return Ok(());
        }
        let (mut step, first_call) = (AgentStep::begin(0), self.meter().count());
        let mut clock = Clock::start(&self.agent.control, self.agent.settings.step_timeout);
        step.actions = self.list(&calls, None);
        let outcome = self.act(&calls, &mut step, None, &mut clock).await;
        step.url =
            self.toolbox.session.0.boundary.secrets().text(&self.toolbox.session.url().await);
        let step = self.record(step, outcome, first_call).await?;
        self.progress = Progress::default();
        let unopened = step.results().next().and_then(|result| result.error.clone());
        unopened.filter(|_| self.agent.url.is_some()).map_or(Ok(()), Err)
    }

    async fn step(&mut self, number: usize, is_last: bool) -> Result<Arc<AgentStep>> {
        self.agent.control.unless_stopped(self.agent.supervisor.step_started(number)).await?;
        self.agent.control.proceed().await?;
        let (mut step, first_call) = (AgentStep::begin(number), self.meter().count());
        let mut clock = Clock::start(&self.agent.control, self.agent.settings.step_timeout);
        let outcome = async {
            let request = clock.timed("reading the page", self.look(&mut step, is_last)).await?;
            let calls =
                clock.timed("the model's reply", self.decide(&request, &mut step, is_last)).await?;
            let page = self.view.as_ref().map(|view| view.page.clone()).unwrap_or_default();
            step.actions = self.list(&calls, Some(&page));
            clock.untimed(self.agent.supervisor.step_decided(&page, &step)).await?;
            self.act(&calls, &mut step, Some(&page), &mut clock).await?;
            clock.untimed(self.check_claim(&mut step)).await
        };
        let outcome = outcome.await;
        self.record(step, outcome, first_call).await
    }

    /// Observes the page, and writes the request.
    async fn look(&mut self, step: &mut AgentStep, is_last: bool) -> Result<ChatRequest> {
        let (settings, session) = (&self.agent.settings, &self.toolbox.session);
        let model = self.agent.compaction_model.as_deref().unwrap_or(&*self.agent.model);
        self.memory
            .compact(&self.task, &settings.message_compaction, model, &session.0.meter)
            .await;
        let earlier = self.view.take();
        let mut images = std::mem::take(&mut self.images);
        let page = match View::take(session, settings).await {
            Ok(view) => {
                if let Some(earlier) = &earlier {
                    view.news(earlier).inspect(|news| self.memory.amend(news));
                    let is_idle = view.is_as(earlier);
                    self.progress.idle_steps =
                        if is_idle { self.progress.idle_steps + 1 } else { 0 };
                }
                (step.url, step.title) = (view.page.url.clone(), view.page.title.clone());
                self.view.insert(view).render(earlier.as_ref())
            }
            Err(error) if is_fatal(&error) => return Err(error),
            // The model can still reload, or go elsewhere.
            Err(error) => self.toolbox.mask().text(&format!("The page cannot be read: {error}")),
        };
        let shows = settings.use_vision == Vision::Always;
        if self.view.is_some()
            && (shows || self.recorder.wants_pictures())
            && let Ok(picture) = self.toolbox.picture().await
        {
            step.screenshot = self.recorder.keep_picture(step.number, &picture);
            images.extend(shows.then(|| BASE64_STANDARD.encode(picture)));
        }
        images.retain(|_| settings.use_vision != Vision::Never);
        Ok(self.request(step, &page, images, is_last))
    }

    fn request(
        &self,
        step: &AgentStep,
        page: &str,
        images: Vec<String>,
        is_last: bool,
    ) -> ChatRequest {
        let (settings, mask) = (&self.agent.settings, self.toolbox.mask());
        let results = self.steps.last().into_iter().flat_map(|step| step.results());
        let shown_once =
            results.filter(|result| result.once).filter_map(|result| result.content.clone());
        let (number, most) = (step.number, self.agent.max_steps);
        let mut notes = vec![format!("This is step {number} of at most {most}.")];
        if is_last {
            notes.push("You must end now: reply with `done` alone, and report honestly what was and was not done.".into());
        } else {
            notes.extend(
                (number * 4 >= most * 3)
                    .then(|| "Few steps are left. Do what matters most.".into()),
            );
            notes.extend(self.progress.nudges(number, settings));
        }
        let state = Sections::default()
            .add("task", &self.task)
            .add("given", &mask.text(&prompt::given(&self.toolbox)))
            .add("history", &self.memory.render())
            .add("plan", &self.progress.plan())
            .add("files", &mask.text(&self.toolbox.files.listing().join("\n")))
            .add("results", &mask.text(&shown_once.collect::<Vec<_>>().join("\n\n")))
            .add("page", page)
            .add("notes", &notes.join("\n"));
        let system = Message::new(Role::System, mask.text(&prompt::system(settings)));
        let schema = reply::schema(settings, &self.toolbox, &step.url, is_last);
        ChatRequest::new(
            [system, state.message(images, settings.vision_detail_level)],
            Some(schema),
        )
    }

    async fn decide(
        &mut self,
        request: &ChatRequest,
        step: &mut AgentStep,
        is_last: bool,
    ) -> Result<Vec<Call>> {
        let completion = self.agent.model.complete_metered(request, self.meter()).await;
        let said = completion.as_ref().ok().map(|reply| self.toolbox.mask().text(&reply.text));
        self.recorder.keep_exchange(step, request, said.as_deref());
        let (thoughts, calls) = reply::read(&completion?, &self.agent.settings, &self.toolbox)?;
        step.thoughts = thoughts;
        if is_last && calls[0].name != "done" {
            return Err(Error::new(
                ErrorKind::LlmParsing,
                "the last step takes only `done`, so nothing was done",
            ));
        }
        Ok(calls)
    }

    /// A judge that fails leaves the claim as it is, and a warning.
    async fn check_claim(&mut self, step: &mut AgentStep) -> Result<()> {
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
            history: &self.memory.render(),
            page: &self.view.as_ref().map(|view| view.render(None)).unwrap_or_default(),
            answer: &mask.text(ending.answer()),
            ground_truth: &mask.text(settings.ground_truth.as_deref().unwrap_or_default()),
            images,
            detail: settings.vision_detail_level,
        };
        let model = self.agent.judge_model.as_deref().unwrap_or(&*self.agent.model);
        match judge(claim, model, self.meter()).await {
            Ok(judgement) => step
                .judgement
                .insert(judgement)
                .rejection(settings.ground_truth.is_some())
                .map_or(Ok(()), Err),
            Err(error) => {
                let message = format!("the judge failed, so the answer is unchecked: {error}");
                self.recorder.warnings.push(mask.error(Error::new(error.kind(), message)));
                Ok(())
            }
        }
    }

    /// Fails if the step's error ends the run.
    async fn record(
        &mut self,
        mut step: AgentStep,
        outcome: Result<()>,
        first_call: usize,
    ) -> Result<Arc<AgentStep>> {
        let (settings, session) = (&self.agent.settings, &self.toolbox.session);
        step.error = outcome.err().map(|error| session.0.boundary.secrets().error(error));
        step.usage = session.0.meter.since(first_call, settings.wants_cost());
        step.seconds = step.started_at.elapsed().unwrap_or_default().as_secs_f64();
        self.usage += step.usage;
        self.memory.add(&step, &self.toolbox.mask(), settings);
        self.progress.note(&step, settings);
        let step = Arc::new(step);
        session.0.trajectory.lock().push(Step::Agent(step.clone()));
        self.steps.push(step.clone());
        let told = self.agent.supervisor.step_ended(&step).await;
        step.error.clone().filter(is_fatal).map_or(told.map(|()| step), Err)
    }

    fn check_budget(&self) -> Result<()> {
        let (settings, usage) = (&self.agent.settings, self.usage);
        let tokens = usage.input_tokens + usage.output_tokens;
        let message = match (settings.max_total_tokens, settings.max_cost, usage.cost) {
            (Some(most), ..) if tokens >= most => {
                format!("the run has used {tokens} tokens, and its budget is {most}; raise max_total_tokens")
            }
            (Some(_), ..) if usage.calls > 0 && tokens == 0 => {
                "the model reports no tokens, so the budget cannot be kept; use max_steps".to_owned()
            }
            (_, Some(most), Some(cost)) if cost >= most => {
                format!("the run has cost ${cost:.4}, and its budget is ${most}; raise max_cost")
            }
            (_, Some(_), None) => {
                "the model's cost is unknown, so the budget cannot be kept; give the model a price, or use max_total_tokens".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::OverBudget, message))
    }

    fn too_many_failures(&self) -> Error {
        let last = self.steps.last().and_then(|step| step.error.as_ref());
        let cause = last.map(ToString::to_string).unwrap_or_default();
        let steps = counted(self.progress.failures, "step");
        Error::new(
            ErrorKind::TooManyFailures,
            format!("{steps} in a row failed. The last: {cause}"),
        )
    }

    async fn conclude(mut self, error: Option<Error>) -> AgentRun {
        let session = &self.toolbox.session;
        let last = self.steps.last().filter(|step| step.error.is_none());
        let ending = last.and_then(|step| step.ending());
        let reason = || error.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut run = AgentRun {
            task: session.0.boundary.secrets().text(&self.agent.task),
            success: error.is_none() && ending.is_some_and(|ending| ending.done == Some(true)),
            answer: ending.map_or_else(reason, |ending| ending.answer().to_owned()),
            error,
            steps: self.steps,
            usage: self.usage,
            usage_by_model: session
                .0
                .meter
                .by_model(self.first_call, self.agent.settings.wants_cost()),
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

    fn meter(&self) -> &Meter {
        &self.toolbox.session.0.meter
    }
}
