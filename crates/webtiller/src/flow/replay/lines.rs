//! Runs the lines of a job.

use futures_util::future::BoxFuture;
use indexmap::IndexSet;
use serde_json::Value;
use webtiller_browser::parse_url;
use webtiller_core::placeholder::{Variables, filled_url, names_in, placeholder};

use super::rows::CurrentRow;
use super::{Login, Replay};
use crate::flow::condition::Condition;
use crate::flow::job::{answer_in, entry_of, is_a_cell};
use crate::flow::line::{Deed, Line, all_of};
use crate::flow::{ActionStep, Patch};
use crate::rows::Pager;
use crate::{Action, Error, ErrorKind, ExecutionResult, Result, Verdict};

const MAX_ROUNDS: usize = 1000;
/// How many rounds in a row may send something and leave the page as it was.
const MAX_IDLE_ROUNDS: usize = 3;

#[derive(Default)]
pub(super) struct JobState<'a> {
    pub line: Option<&'a Line>,
    /// The conditions that have held on the way here.
    pub way: IndexSet<String>,
    pub patches: Vec<Patch>,
    /// The offset in the trajectory at which the job began.
    pub offset: usize,
    /// Of the list in which the line's record is being sought.
    pub pager: Option<Pager<'a>>,
    pub row: Option<CurrentRow>,
    pub loops: usize,
    /// A line that sent something, with no sign yet that the site took it.
    pub doubt: Option<&'a Line>,
    /// What the page said before that line, which therefore confirms nothing.
    pub said_before: Vec<String>,
    /// The next line declines the question that this one may cause.
    pub says_no: bool,
    /// How the latest action's question was answered.
    answered: Option<bool>,
    /// What its dialogs said.
    pub dialogs: Vec<String>,
    /// What the page has, where a claim does not hold.
    pub instead: parking_lot::Mutex<String>,
    /// Why the page's latest request for data failed.
    pub failed_read: Option<String>,
    /// The site's answer to the line's last action counts against it.
    was_turned_down: bool,
    has_broken_down: bool,
    /// How many actions have been taken, and how many of those reached the site.
    pub actions: usize,
    pub sendings: usize,
    pub keeps_login: bool,
    pub login: Option<Login>,
}

impl JobState<'_> {
    pub fn note(&mut self, done: &ExecutionResult, is_doubtful: bool) {
        self.actions += 1;
        self.sendings += usize::from(!done.outcome.writes.is_empty());
        self.was_turned_down = done.outcome.fault.is_some();
        self.has_broken_down =
            done.outcome.writes.iter().any(|it| it.status.is_none_or(|it| it >= 500));
        self.answered = done.dialogs.last().map(|it| it.accepted);
        self.dialogs = done.dialogs.iter().map(|it| it.message.clone()).collect();
        self.failed_read = done.effect.signs.failed_read.clone().or(self.failed_read.take());
        if is_doubtful || done.verdict == Verdict::Confirmed {
            self.doubt = self.line.filter(|_| is_doubtful);
        }
    }
}

fn answer_of(line: &Line) -> Option<bool> {
    if let Deed::Act(instruction) = &line.does { answer_in(instruction) } else { None }
}

impl<'a> Replay<'a> {
    /// An error comes with the line that it is of.
    pub(super) async fn run_job(&mut self) -> Result<(), (String, Error)> {
        self.job.offset = self.session.offset();
        let mut outcome = self.run_lines(&self.flow.lines, false).await;
        if let (Ok(()), Some(line)) = (&outcome, self.job.doubt) {
            self.enter(line);
            let message = "the page did not confirm it; check the site, and add a line such as: expect the page to say \"Saved\"";
            outcome = Err(Error::new(ErrorKind::ActionFailed, message));
        }
        let row = self.job.row.as_ref().map(|row| format!(", for row {} of the list,", row.number));
        let place = self.job.line.map(Line::summary).unwrap_or_default() + &row.unwrap_or_default();
        outcome.map_err(|error| (place, error))
    }

    /// `prepares` is set if a line after them all may send the job.
    pub(super) fn run_lines(
        &mut self,
        lines: &'a [Line],
        prepares: bool,
    ) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let last_to_act = lines.iter().rposition(Line::acts);
            for (at, line) in lines.iter().enumerate() {
                self.job.was_turned_down = false;
                let (next, prepares) = (lines.get(at + 1), prepares || Some(at) < last_to_act);
                // The browser holds a page until its question is answered, so that was done then.
                if answer_of(line).is_some() && answer_of(line) == self.job.answered.take() {
                    continue;
                }
                // A test may look at the question before it answers.
                let answer = lines[at + 1..]
                    .iter()
                    .find(|it| !matches!(it.does, Deed::Expect(Condition::Claim { .. })));
                self.job.says_no =
                    answer.map(|it| it.body.first().unwrap_or(it)).and_then(answer_of)
                        == Some(false);
                let is_checked = next.is_some_and(|it| matches!(it.does, Deed::Expect(_)));
                if line.acts()
                    && line.body.is_empty()
                    && (is_checked || !prepares)
                    && self.job.doubt.is_none()
                    && !self.is_a_test
                {
                    self.job.said_before =
                        self.session.text().await.map(|it| it.lines).unwrap_or_default();
                }
                // A test's steps are each held to what they send, since any may be the one under test.
                let outcome =
                    self.run_line(line, prepares && !(self.is_a_test && is_checked)).await;
                if outcome.is_err() && !self.is_foreseen(line, next).await {
                    return outcome;
                }
                self.require_no_repair()?;
            }
            Ok(())
        })
    }

    /// A refusal is no failure if the next line is an `if` for just what the page now says, or a test's
    /// assertion. A server's breakdown always is.
    async fn is_foreseen(&mut self, failed: &Line, next: Option<&Line>) -> bool {
        if self.is_a_test && next.is_some_and(|it| matches!(it.does, Deed::Expect(_))) {
            return self.job.was_turned_down
                && !self.job.has_broken_down
                && !failed.does.has_a_body();
        }
        let Some(Deed::If(says @ Condition::PageSays(_))) = next.map(|line| &line.does) else {
            return false;
        };
        self.job.was_turned_down
            && !failed.does.has_a_body()
            && !self.session.has_rehearsed()
            && self.decide(says).await == Ok(true)
    }

    pub(super) fn enter(&mut self, line: &'a Line) {
        (self.job.line, self.number) = (Some(line), line.number);
    }

    async fn run_line(&mut self, line: &'a Line, prepares: bool) -> Result<()> {
        self.enter(line);
        self.announce(line.number, &line.text);
        (self.job.pager, self.within) = (None, None);
        self.taken.clear();
        self.session
            .guard()
            .require_named_values(line.does.names().into_iter(), &self.variables)?;
        if self.leaves_its_field_alone(line)? {
            return Ok(());
        }
        if line.body.is_empty() && line.acts() || matches!(line.does, Deed::GoTo(_)) {
            self.job.failed_read = None;
        }
        self.come_to_the_row(&line.does).await?;
        match &line.does {
            Deed::GoTo(address) => self.go_to(address).await,
            Deed::WaitMs(time_ms) => {
                self.take_as_it_is(Action::Wait { time_ms: *time_ms }, prepares).await
            }
            Deed::Act(instruction) | Deed::ActInRow(instruction) => {
                Box::pin(self.act(line, instruction, prepares)).await
            }
            Deed::OpenRow => self.take_as_it_is(self.opening_the_row().await?, prepares).await,
            Deed::TickRow => self.take_as_it_is(self.ticking_the_row(), prepares).await,
            Deed::Expect(condition) => self.expect(condition).await,
            Deed::Remember { description, name } => {
                let value = self.capture(description).await?;
                self.remember(name, value)
            }
            Deed::If(condition) => self.branch(line, condition, prepares).await,
            Deed::ForEach { list, all_pages } => {
                self.for_each(line, list, *all_pages, prepares).await
            }
            Deed::RepeatUntil(condition) => self.repeat(line, condition, prepares).await,
            Deed::Run => self.run_lines(&line.body, prepares).await,
        }
    }

    /// An empty value wipes no field. Anywhere else in a step it would pick or send something by chance.
    fn leaves_its_field_alone(&self, line: &Line) -> Result<bool> {
        let (Deed::Act(text) | Deed::ActInRow(text) | Deed::GoTo(text)) = &line.does else {
            return Ok(false);
        };
        let is_empty =
            |name: &&str| self.variables.get(*name).is_some_and(|it| it.trim().is_empty());
        let entered = entry_of(text).map(|(_, name)| name);
        match line.does.names().into_iter().find(is_empty) {
            None => Ok(false),
            Some(_) if entered.as_ref().is_some_and(is_empty) => Ok(true),
            Some(name) => Err(Error::invalid(format!(
                "{} is empty; give it a value, or fill its field in a line of its own",
                placeholder(name)
            ))),
        }
    }

    async fn go_to(&mut self, address: &str) -> Result<()> {
        let filled = filled_url(address, &self.variables);
        let base =
            url::Url::parse(&self.session.url().await).ok().filter(|_| filled.starts_with('/'));
        let url = base.and_then(|base| base.join(&filled).ok()).map_or(filled, String::from);
        // A page must not have a job open this machine's files.
        let is_the_pages = |name: &str| is_a_cell(name) || self.result.values.contains_key(name);
        let is_from_a_page = names_in(address).any(is_the_pages);
        if is_from_a_page && !parse_url(&url)?.starts_with("http") {
            let message = "an address that comes from a page must be http or https; check the page";
            return Err(Error::new(ErrorKind::DomainNotAllowed, message));
        }
        if url != address {
            self.begin().await?;
        }
        self.take_as_it_is(Action::goto(url), true).await
    }

    /// An action that needs no decision, and has no recording to be held to.
    pub(super) async fn take_as_it_is(&mut self, action: Action, prepares: bool) -> Result<()> {
        self.take_one_of(&[ActionStep::new(action, None).into()], 0, prepares).await
    }

    fn remember(&mut self, name: &str, value: String) -> Result<()> {
        self.session.guard().remember(&Variables::from([(name.to_owned(), value.clone())]))?;
        self.variables.insert(name.to_owned(), value.clone());
        let known = self.result.values.entry(name.to_owned()).or_default();
        match known {
            _ if self.job.loops == 0 => *known = value.into(),
            Value::Array(earlier) => earlier.push(value.into()),
            _ => *known = vec![value].into(),
        }
        Ok(())
    }

    async fn branch(
        &mut self,
        line: &'a Line,
        condition: &Condition,
        prepares: bool,
    ) -> Result<()> {
        let (holds, logins) = (self.decide(condition).await?, self.commitment.logins);
        let lines = if holds { &line.body } else { &line.otherwise };
        self.job.way.shift_remove(&line.text);
        self.job.way.extend(holds.then(|| line.text.clone()));
        self.run_lines(lines, prepares).await?;
        if self.commitment.logins == logins {
            return Ok(());
        }
        // After a login, the site is as it would have been without the need for one.
        self.job.way.shift_remove(&line.text);
        if self.job.keeps_login && condition.reads_the_page() {
            let names = all_of(lines).into_iter().flat_map(|line| line.does.names());
            let used = names.filter_map(|name| self.variables.get_key_value(name));
            let variables = used.map(|(name, value)| (name.clone(), value.clone())).collect();
            self.job.login = Some(Login { state: self.session.storage_state().await?, variables });
        }
        Ok(())
    }

    async fn repeat(
        &mut self,
        line: &'a Line,
        condition: &Condition,
        prepares: bool,
    ) -> Result<()> {
        let (mut shown, mut idle) = (Vec::new(), 0);
        let stopped = |cause: String| {
            Error::new(ErrorKind::OutOfSteps, format!("{cause}; check its condition and its steps"))
        };
        for _ in 0..MAX_ROUNDS {
            if self.decide(condition).await? {
                return Ok(());
            }
            let sendings = self.job.sendings;
            self.run_round(line, prepares).await?;
            if self.job.sendings > sendings {
                let now = self.session.text().await?.lines;
                idle = if now == shown { idle + 1 } else { 1 };
                shown = now;
            }
            if idle == MAX_IDLE_ROUNDS && !self.decide(condition).await? {
                return Err(stopped(format!(
                    "{idle} rounds each sent something, and left the page the same"
                )));
            }
        }
        match self.decide(condition).await? {
            true => Ok(()),
            false => Err(stopped(format!("its condition does not hold after {MAX_ROUNDS} rounds"))),
        }
    }

    /// One round of a loop, whose branches say nothing of the next.
    pub(super) async fn run_round(&mut self, line: &'a Line, prepares: bool) -> Result<()> {
        let way = self.job.way.clone();
        self.job.loops += 1;
        self.run_lines(&line.body, prepares).await?;
        self.job.loops -= 1;
        self.job.way = way;
        self.enter(line);
        Ok(())
    }
}
