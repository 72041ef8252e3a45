//! Carries out one action.

use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use serde_json::Value;
use webtiller_browser::{Attention, Button, Direction, Drop, Page, Target, Typing};
use webtiller_core::text::as_text;

use super::builder::MAX_TIMEOUT;
use super::diagnostics::blanked;
use super::outcome::no_effect_reason;
use super::{ELEMENT_TIMEOUT, NAVIGATION_TIMEOUT, SCRIPT_TIMEOUT, Session};
use crate::action::{Scroll, target_of};
use crate::verdict::Case;
use crate::{Action, Data, Effect, Error, ErrorKind, ExecutionResult, Result, Step, Verdict};

const MAX_WAIT_MS: u64 = 30_000;

#[rustfmt::skip]
const FORM_KEYS: [&str; 26] = [
    "title", "first_name", "middle_name", "last_name", "full_name", "email", "company", "address1",
    "address2", "address3", "city", "state", "postal_code", "country", "phone", "cc_name",
    "cc_number", "cc_exp_month", "cc_exp_year", "cc_exp", "cc_cvv", "username", "current_password",
    "password", "new_password", "totp",
];

/// What an action reports, and a script's value.
type Report = (String, Option<Value>);

impl Session {
    /// Carries out an action, checks that it took effect, and waits for what it started.
    pub async fn execute(&self, action: Action) -> Result<ExecutionResult> {
        self.try_execute(action).await.succeeded()
    }

    /// As [`Session::execute`], but a failure is a result with its `error` set.
    pub async fn try_execute(&self, action: Action) -> ExecutionResult {
        self.execute_as(action, None).await
    }

    /// A replay gives the `case`, which has what its recording saw.
    pub(crate) async fn execute_as(
        &self,
        action: Action,
        case: Option<Case<'_>>,
    ) -> ExecutionResult {
        let result = self.execute_unrecorded(action, case).await;
        self.record(Step::Execute(Box::new(result.clone())));
        result
    }

    /// Boxed, since the future is too deep for the compiler to see through from an agent's loop.
    pub(crate) fn execute_unrecorded<'a>(
        &'a self,
        action: Action,
        case: Option<Case<'a>>,
    ) -> BoxFuture<'a, ExecutionResult> {
        Box::pin(self.watch_and_perform(action, case))
    }

    async fn watch_and_perform(
        &self,
        mut action: Action,
        case: Option<Case<'_>>,
    ) -> ExecutionResult {
        let given = if self.is_for_a_model() { action.to_json() } else { Value::Null };
        let admitted = self.admit(&mut action).await;
        let mut result = self.unfinished(&action);
        let target = match admitted.and_then(|()| check(&action)) {
            Ok(target) => target,
            Err(error) => return self.finish(result, Err(error)),
        };
        let what =
            target.as_ref().map_or(action.name(), |target| format!("{} {target}", action.name()));
        let mut page = self.page_for(&action, &what).await;
        page.end_take_over();
        if action.navigates() || action == Action::CloseTab {
            page.await_saving(None).await;
        } else if !matches!(action, Action::Wait { .. } | Action::SwitchTab { .. }) {
            page.catch_up().await;
        }
        if let (Action::Click(_), Some(target)) = (&action, &target) {
            page.await_saving(Some(target)).await;
        }
        if let Err(error) = self.watch(&page, &action, target.as_ref(), &mut result).await {
            return self.finish(result, Err(error));
        }
        let holds_writes =
            match self.rehearse_action(&page, &action, result.element.as_deref()).await {
                Ok(holds_writes) => holds_writes,
                Err(error) => return self.finish(result, Err(error)),
            };
        page.consent_to(self.consent(&given, result.element.as_deref()));
        let url_before = page.url();
        let report = Box::pin(self.perform(&page, &action, target.as_ref())).await;
        // What a step that was told no has left undone is no news of the site.
        let was_told_no = page.dialogs().iter().any(|it| it.is_a_question() && !it.accepted);
        if action == Action::Reload && report.is_ok() && page.tab_count() == 1 {
            self.guard().exposure.forget_scripts();
        }

        let values: Vec<_> = self.guard().values_in_use().values().cloned().collect();
        // A grid's cell is saved by the fill itself.
        let is_a_cell = result.element.as_ref().is_some_and(|element| element.role == "generic");
        let is_draft = action.only_types() && !is_a_cell
            || action.navigates()
            || action.scroll().is_some()
            || matches!(action, Action::EvaluateJs { .. } | Action::Hover(_) | Action::Wait { .. });
        let unheld = Case { is_draft, ..Case::default() };
        let case = Case {
            values: &values,
            ..case
                .filter(|case| report.is_ok() && (!was_told_no || case.expects_to_say_no()))
                .unwrap_or(unheld)
        };
        let (mut effect, outcome) = self.outcome(&page, case, report.is_ok()).await;
        effect.problems.iter_mut().for_each(|line| *line = blanked(line));
        let no_effect =
            no_effect_reason(&action, result.element.as_deref(), &effect).map(|cause| {
                Error::new(
                    ErrorKind::ActionFailed,
                    format!("{what} failed: {cause}; look at the page"),
                )
            });
        if !self.is_for_a_model() && page.url() != url_before {
            self.guard().sites.reach(&page.url());
        }
        let unanswered = self.unanswered_question(
            given,
            result.element.as_deref(),
            &effect.dialogs,
            outcome.verdict.may_have_taken_effect(),
        );
        let report = match (report, outcome.error(&what).or(no_effect)) {
            _ if holds_writes && let Some(end) = self.write_held_back(&outcome) => Err(end),
            _ if let Some(error) = unanswered => Err(error),
            (Ok(_), Some(error)) => Err(error),
            (Ok((message, value)), None) => Ok((message + &outcome.remarks(&effect), value)),
            (Err(error), _) if outcome.evidence.is_empty() => Err(error),
            (Err(error), _) => {
                Err(Error::new(error.kind(), format!("{error} ({})", outcome.evidence)))
            }
        };
        let report = report.map_err(|error| with_its_problems(error, &effect));
        (result.dialogs, result.downloads) = (effect.dialogs.clone(), effect.downloads.clone());
        (result.verdict, result.effect, result.outcome) =
            (outcome.verdict, Box::new(effect), Box::new(outcome));
        self.finish(result, report)
    }

    /// Begins the record of the action's effect, and notes what its elements are.
    async fn watch(
        &self,
        page: &Page<'_>,
        action: &Action,
        target: Option<&Target>,
        result: &mut ExecutionResult,
    ) -> Result<()> {
        let attention = match action {
            _ if action.may_submit() || action.sets_a_control() => Attention::Full,
            Action::PressKey { .. } | Action::DragAt { .. } | Action::FormFill { .. } => {
                Attention::Changes
            }
            _ if target.is_some() => Attention::Changes,
            _ => Attention::Browser,
        };
        if let Action::Drag(drag) = action
            && let Some(end) = target_of(&drag.target_id, &drag.target_selector)
        {
            result.other_element =
                page.run(page.watch(Some(&end), Attention::Browser)).await?.map(Box::new);
        }
        result.element = page.run(page.watch(target, attention)).await?.map(Box::new);
        Ok(())
    }

    /// The result of an action whose effect the page already shows, without taking it.
    pub(crate) async fn result_without_acting(&self, action: Action) -> Result<ExecutionResult> {
        let mut result = self.unfinished(&action);
        if let Some(target) = check(&action)? {
            result.element = Some(Box::new(self.describe(&target).await?));
        }
        Ok(self.finish(result, Ok(("It already holds".to_owned(), None))))
    }

    /// Waits until the page changes and settles, for at most three seconds.
    pub(crate) async fn await_change(&self, action: Action) -> ExecutionResult {
        let mut result = self.unfinished(&action);
        let page = self.page("wait", ELEMENT_TIMEOUT).await;
        let waited = page.run(page.wait_for_change()).await;
        let Effect { dialogs, downloads, .. } = self.outcome(&page, Case::default(), false).await.0;
        (result.dialogs, result.downloads) = (dialogs, downloads);
        self.finish(
            result,
            waited.map(|()| ("Waited for the page".to_owned(), None)).map_err(Error::from),
        )
    }

    async fn page_for(&self, action: &Action, what: &str) -> Page<'_> {
        let own = action.locator().and_then(|element| element.timeout).filter(|ms| *ms > 0);
        match (own, action) {
            (Some(ms), _) => {
                self.inner.context.page(what, Duration::from_millis(ms).min(MAX_TIMEOUT)).await
            }
            (_, Action::Wait { time_ms }) => {
                self.inner
                    .context
                    .page(what, Duration::from_millis(*time_ms) + ELEMENT_TIMEOUT)
                    .await
            }
            _ if action.navigates() => self.page(what, NAVIGATION_TIMEOUT).await,
            (_, Action::EvaluateJs { .. } | Action::FormFill { .. }) => {
                self.page(what, SCRIPT_TIMEOUT).await
            }
            _ => self.page(what, ELEMENT_TIMEOUT).await,
        }
    }

    async fn perform(
        &self,
        page: &Page<'_>,
        action: &Action,
        target: Option<&Target>,
    ) -> Result<Report> {
        let Some(target) = target else {
            return match action {
                Action::EvaluateJs { code } => Ok((
                    "Ran the script".to_owned(),
                    Some(page.run(page.evaluate_and_settle(code)).await?),
                )),
                Action::FormFill { value } => Ok((self.fill_form(page, value).await?, None)),
                Action::EmailRead(query) => self.read_inbox(false, query).await,
                Action::SmsRead(query) => self.read_inbox(true, query).await,
                _ => Ok((page.run(on_tab(page, action)).await?, None)),
            };
        };
        let verb = match action {
            Action::Fill(fill) | Action::FallbackFill(fill) | Action::MultiFactorFill(fill) => {
                let typing = Typing {
                    append: !fill.clear_before_fill,
                    slowly: !matches!(action, Action::Fill(_)),
                    ..Typing::default()
                };
                self.fill(page, target, &fill.value, typing).await.map(|()| "Filled")?
            }
            Action::SelectDropdownOption { value, .. } => {
                self.select(page, target, value).await.map(|()| "Chose that option of")?
            }
            _ => page.run(on_element(page, action, target)).await?,
        };
        if action.locator().is_some_and(|element| element.press_enter == Some(true)) {
            page.run(page.press_enter_on(target)).await?;
            return Ok((format!("{verb} {target}, and pressed Enter"), None));
        }
        Ok((format!("{verb} {target}"), None))
    }

    /// The result of an action that has yet to cause anything.
    pub(super) fn unfinished(&self, action: &Action) -> ExecutionResult {
        let mut effect = Box::<Effect>::default();
        (effect.signs.url_before, effect.signs.url) = (self.current_url(), self.current_url());
        ExecutionResult {
            action: action.clone(),
            message: String::new(),
            error: None,
            verdict: Verdict::NotSent,
            effect,
            data: None,
            dialogs: Vec::new(),
            downloads: Vec::new(),
            started_at: SystemTime::now(),
            ended_at: SystemTime::now(),
            outcome: Box::default(),
            element: None,
            other_element: None,
        }
    }

    fn finish(&self, mut result: ExecutionResult, report: Result<Report>) -> ExecutionResult {
        let mask = self.output_mask();
        match report {
            Ok((message, value)) => {
                let data = |structured| Data { markdown: as_text(&structured), structured };
                (result.message, result.data) = (message, mask.redacted(value).map(data));
            }
            Err(error) => (result.message, result.error) = (error.to_string(), Some(error)),
        }
        self.limits.iter().for_each(|limits| limits.files.admit(&result.downloads));
        let result = mask.redacted(ExecutionResult { ended_at: SystemTime::now(), ..result });
        let milliseconds = result.started_at.elapsed().unwrap_or_default().as_millis();
        tracing::debug!("{} took {milliseconds} ms: {}", result.action.name(), result.message);
        result
    }
}

/// Of an action that the page did not take, its own errors often tell why.
fn with_its_problems(error: Error, effect: &Effect) -> Error {
    // The verdict's evidence has the requests that write.
    let is_told = |line: &&String| {
        effect.requests.iter().any(|it| line.contains(&format!(" {} {}", it.method, it.url)))
    };
    let news =
        Vec::from_iter(effect.problems.iter().filter(|line| !is_told(line)).take(3).cloned());
    if news.is_empty() || error.kind() != ErrorKind::ActionFailed {
        return error;
    }
    Error::new(error.kind(), format!("{error} [{}]", news.join("; ")))
}

/// Refuses what no page could carry out, and returns the element that the action is for.
fn check(action: &Action) -> Result<Option<Target>> {
    let fault = match action {
        Action::Wait { time_ms } if *time_ms > MAX_WAIT_MS => {
            format!("wait is too long; give time_ms up to {MAX_WAIT_MS}")
        }
        Action::FormFill { value }
            if value.is_empty() || !value.keys().all(|key| FORM_KEYS.contains(&key.as_str())) =>
        {
            format!(
                "form_fill has no keys, or one that it does not know; use {}",
                FORM_KEYS.join(", ")
            )
        }
        Action::Drag(drag)
            if target_of(&drag.target_id, &drag.target_selector).is_none()
                && drag.offset_x.or(drag.offset_y).is_none() =>
        {
            "drag has nowhere to go; give target_id, target_selector or an offset".to_owned()
        }
        Action::UploadFile { file_path, .. } if file_path.as_slice().is_empty() => {
            "upload_file has no file; give file_path".to_owned()
        }
        _ if action.scroll().is_some_and(|area| {
            area.into_view && target_of(&area.id, &area.selector).is_none()
        }) =>
        {
            "into_view has no element; give an id or a selector".to_owned()
        }
        _ => return action.locator().map(|element| element.target()).transpose(),
    };
    Err(Error::invalid(fault))
}

/// Returns the verb that reports it.
async fn on_element(
    page: &Page<'_>,
    action: &Action,
    target: &Target,
) -> webtiller_browser::Result<&'static str> {
    match action {
        Action::DoubleClick(_) => {
            page.click(target, Button::Double).await.map(|()| "Double-clicked")
        }
        Action::RightClick(_) => page.click(target, Button::Right).await.map(|()| "Right-clicked"),
        Action::Hover(_) => page.hover(target).await.map(|()| "Hovered over"),
        Action::Check { value, .. } => page
            .set_checked(target, *value)
            .await
            .map(|()| if *value { "Checked" } else { "Unchecked" }),
        Action::Expand { value, .. } => page
            .set_expanded(target, *value)
            .await
            .map(|()| if *value { "Expanded" } else { "Collapsed" }),
        Action::UploadFile { file_path, .. } => {
            page.upload(target, file_path.as_slice()).await.map(|()| "Uploaded to")
        }
        Action::DownloadFile(_) => page.download(target).await.map(|()| "Downloaded from"),
        Action::Drag(drag) => {
            let end = target_of(&drag.target_id, &drag.target_selector);
            let offset = (drag.offset_x.unwrap_or_default(), drag.offset_y.unwrap_or_default());
            page.drag(target, Drop { target: end.as_ref(), offset }).await.map(|()| "Dragged")
        }
        _ => page.click(target, Button::Left).await.map(|()| "Clicked"),
    }
}

async fn on_tab(page: &Page<'_>, action: &Action) -> webtiller_browser::Result<String> {
    let arrival = || format!("Opened {}", page.url());
    match action {
        Action::Goto { url, wait_until } => page.goto(url, *wait_until).await.map(|_| arrival()),
        Action::GotoNewTab { url } => page.goto_new_tab(url).await.map(|_| arrival()),
        Action::SwitchTab { tab_index } => {
            page.switch_tab(*tab_index).await.map(|()| format!("Switched to {}", page.url()))
        }
        Action::CloseTab => page.close_tab().await.map(|()| "Closed the tab".to_owned()),
        Action::GoBack => page.traverse_history(-1).await.map(|()| arrival()),
        Action::GoForward => page.traverse_history(1).await.map(|()| arrival()),
        Action::Reload => page.reload().await.map(|()| arrival()),
        Action::PressKey { key } => page.press_key(key).await.map(|()| format!("Pressed {key}")),
        Action::ClickAt { x, y } => {
            page.click_at(*x, *y).await.map(|()| format!("Clicked at {x}, {y}"))
        }
        Action::DragAt { x, y, to_x, to_y } => page
            .drag_at((*x, *y), (*to_x, *to_y))
            .await
            .map(|()| format!("Dragged from {x}, {y} to {to_x}, {to_y}")),
        Action::ScrollUp(area) => scroll(page, Direction::Up, area).await,
        Action::ScrollDown(area) => scroll(page, Direction::Down, area).await,
        Action::ScrollLeft(area) => scroll(page, Direction::Left, area).await,
        Action::ScrollRight(area) => scroll(page, Direction::Right, area).await,
        Action::Wait { time_ms } => {
            tokio::time::sleep(Duration::from_millis(*time_ms)).await;
            Ok(format!("Waited {time_ms} ms"))
        }
        other => unreachable!("{other:?} has an element, or is carried out by `perform`"),
    }
}

async fn scroll(
    page: &Page<'_>,
    direction: Direction,
    scroll: &Scroll,
) -> webtiller_browser::Result<String> {
    match target_of(&scroll.id, &scroll.selector) {
        Some(target) if scroll.into_view => {
            page.reveal(&target).await.map(|()| format!("Scrolled to {target}"))
        }
        target => {
            let amount = scroll.amount.filter(|pixels| *pixels > 0);
            Ok(match page.scroll(direction, amount, target.as_ref()).await? {
                (0, _) => "The area is already at its end".to_owned(),
                (pixels, false) => format!("Scrolled by {pixels} pixels"),
                (pixels, true) => format!(
                    "The area had ended, so it went {pixels} pixels sideways, and to its other end"
                ),
            })
        }
    }
}
