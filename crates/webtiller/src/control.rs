//! How a person or a program steers a run: from outside by a [`Control`], and from within by a
//! [`Supervisor`].

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::{AgentStep, Cell, Element, Error, ErrorKind, Observation, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Running,
    Paused,
    Stopped,
}

/// Pauses, resumes and stops a run. Clones steer the same run.
#[derive(Clone, Default)]
pub struct Control(watch::Sender<State>, Arc<Mutex<Duration>>);

impl Control {
    /// Holds the run before its next step or action.
    pub fn pause(&self) {
        self.set(State::Paused);
    }

    pub fn resume(&self) {
        self.set(State::Running);
    }

    /// Ends the run at once, and for good. It still returns its history.
    pub fn stop(&self) {
        self.set(State::Stopped);
    }

    pub fn is_paused(&self) -> bool {
        *self.0.borrow() == State::Paused
    }

    pub fn is_stopped(&self) -> bool {
        *self.0.borrow() == State::Stopped
    }

    /// How long its pauses have held a run up.
    pub(crate) fn time_held(&self) -> Duration {
        *self.1.lock()
    }

    /// Waits until it has been stopped.
    pub async fn stopped(&self) {
        let _ = self.0.subscribe().wait_for(|state| *state == State::Stopped).await;
    }

    fn set(&self, wanted: State) {
        self.0.send_modify(|state| *state = if *state == State::Stopped { *state } else { wanted });
    }

    /// Waits out a pause, and says if there was one.
    pub(crate) async fn proceed(&self) -> Result<bool> {
        let paused = self.is_paused();
        let mut changes = self.0.subscribe();
        let resumed =
            async { Ok(changes.wait_for(|state| *state == State::Running).await.is_ok()) };
        let (start, outcome) = (Instant::now(), self.unless_stopped(resumed).await);
        *self.1.lock() += start.elapsed();
        outcome.map(|_| paused)
    }

    pub(crate) async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        tokio::select! {
            biased;
            () = self.stopped() => Err(Error::new(ErrorKind::Stopped, "the run was stopped before it had finished")),
            outcome = work => outcome,
        }
    }
}

/// One step's deadline, which stands still while the run waits for a person.
pub(crate) struct Clock {
    control: Control,
    /// What it times, and the setting that limits that.
    subject: (&'static str, &'static str),
    limit: Duration,
    deadline: Instant,
}

impl Clock {
    pub fn start(control: &Control, seconds: f64) -> Self {
        let (subject, limit) = (("step", "step_timeout"), Duration::from_secs_f64(seconds));
        Self { control: control.clone(), subject, limit, deadline: Instant::now() + limit }
    }

    pub fn for_cell(control: &Control, seconds: f64) -> Self {
        Self { subject: ("cell", "cell_timeout"), ..Self::start(control, seconds) }
    }

    pub async fn timed<T>(&self, what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        // Work that is always ready would never meet the timer.
        let in_time = (Instant::now() < self.deadline)
            .then(|| timeout_at(self.deadline, self.control.unless_stopped(work)));
        let outcome = futures_util::future::OptionFuture::from(in_time).await.and_then(Result::ok);
        outcome.unwrap_or_else(|| {
            let ((subject, setting), seconds) = (self.subject, self.limit.as_secs_f64());
            let message = format!("the {subject} timed out after {seconds} s, during {what}; raise {setting} if it needs longer");
            Err(Error::new(ErrorKind::Timeout, message))
        })
    }

    pub async fn untimed<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let start = Instant::now();
        let outcome = self.control.unless_stopped(work).await;
        self.deadline += start.elapsed();
        outcome
    }
}

/// Whether an action may run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    Granted,
    /// With a reason for the model, which may be empty.
    Denied(String),
}

impl Approval {
    pub(crate) fn granted(self) -> Result<()> {
        let Self::Denied(reason) = self else { return Ok(()) };
        let reason = if reason.is_empty() { "do not try it again" } else { &reason };
        let message = format!("the user did not approve this action: {reason}");
        Err(Error::new(ErrorKind::Rejected, message))
    }
}

/// Is told of a run's progress, and asked for what needs a person. Its error ends the run.
#[async_trait]
pub trait Supervisor: Send + Sync {
    async fn step_started(&self, _number: usize) -> Result<()> {
        Ok(())
    }

    /// The model has replied, and none of the step's actions has run.
    async fn step_decided(&self, _page: &Observation, _step: &AgentStep) -> Result<()> {
        Ok(())
    }

    async fn step_ended(&self, _step: &AgentStep) -> Result<()> {
        Ok(())
    }

    /// A cell of a CodeAgent has begun to run, or has ended.
    async fn cell_changed(&self, _cell: &Cell) -> Result<()> {
        Ok(())
    }

    /// Says what is wrong with a successful answer, beyond its schema. The model is then told.
    async fn fault_in(&self, _answer: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// Comes before each action of the model's but `done`. One that would say yes to a page's
    /// `confirm()` has its text as `dialog`.
    async fn approve(&self, _action: &Value, _element: Option<&Element>) -> Result<Approval> {
        Ok(Approval::Granted)
    }

    /// The embedded decider cannot tell which of up to three elements an instruction means. The
    /// answer is an index, which is remembered for the site, or `None` to decline the step.
    async fn pick(&self, _instruction: &str, _candidates: &[Element]) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Whether the model is offered `ask_person`.
    fn has_person(&self) -> bool {
        false
    }

    async fn ask_person(&self, _question: &str) -> Result<String> {
        Err(Error::invalid("there is nobody to ask; implement ask_person"))
    }
}

pub(crate) struct Unattended;

impl Supervisor for Unattended {}
