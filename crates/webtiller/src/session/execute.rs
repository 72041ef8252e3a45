//! Carries out one action.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::future::BoxFuture;
use serde::{Serialize, Serializer};
use serde_json::Value;
use webtiller_browser::{Attention, Button, Direction, Drop, Identity, Page, Target, Typing};

use super::builder::MAX_TIMEOUT;
use super::outcome::inaction;
use super::{ELEMENT_TIMEOUT, NAVIGATION_TIMEOUT, SCRIPT_TIMEOUT, Session};
use crate::action::{Scroll, target_of};
use crate::tools::require_web;
use crate::verdict::{self, Case};
use crate::{Action, Dialog, Effect, Error, ErrorKind, Result, Step, Verdict};

const MAX_WAIT_MS: u64 = 30_000;

#[rustfmt::skip]
const FORM_KEYS: [&str; 26] = [
    "title", "first_name", "middle_name", "last_name", "full_name", "email", "company", "address1",
    "address2", "address3", "city", "state", "postal_code", "country", "phone", "cc_name",
    "cc_number", "cc_exp_month", "cc_exp_year", "cc_exp", "cc_cvv", "username", "current_password",
    "password", "new_password", "totp",
];

/// What came of an action.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExecutionResult {
    pub action: Action,
    pub message: String,
    /// Why it did not take effect.
    pub error: Option<Error>,
    /// What came of it at the site.
    pub verdict: Verdict,
    /// The evidence for that.
    pub effect: Box<Effect>,
    pub data: Option<Data>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<PathBuf>,
    #[serde(serialize_with = "as_seconds")]
    pub started_at: SystemTime,
    #[serde(serialize_with = "as_seconds")]
    pub ended_at: SystemTime,
    #[serde(skip)]
    pub(crate) outcome: Box<verdict::Outcome>,
    #[serde(skip)]
    pub(crate) element: Option<Box<Identity>>,
    /// Where a drag ended.
    #[serde(skip)]
    pub(crate) other_element: Option<Box<Identity>>,
}

/// What a script returned or an inbox held: as text, and as its JSON value.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Data {
    pub markdown: String,
    pub structured: Value,
}

pub(crate) fn as_seconds<S: Serializer>(time: &SystemTime, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64())
}

impl ExecutionResult {
    /// The requests and messages that the verdict rests on, in words. Empty if there are none.
    pub fn evidence(&self) -> &str {
        &self.outcome.evidence
    }

    pub(crate) fn succeeded(self) -> Result<Self> {
        self.error.clone().map_or(Ok(self), Err)
    }

    pub(crate) fn may_have_taken_effect(&self) -> bool {
        use ErrorKind::*;
        // What cut it off may have kept us from seeing what it sent.
        let was_cut_off = self.error.as_ref().is_some_and(|error| {
            matches!(
                error.kind(),
                Timeout
                    | PageUnresponsive
                    | Protocol
                    | Script
                    | BrowserGone
                    | TabCrashed
                    | SessionClosed
            )
        });
        let may_send = self.action.may_submit()
            || matches!(
                self.action,
                Action::EvaluateJs { .. } | Action::Drag(_) | Action::DragAt { .. }
            );
        self.verdict.may_have_taken_effect() || was_cut_off && may_send
    }
}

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
        let result = self.boxed_carry_out(action, case).await;
        self.0.trajectory.lock().push(Step::Execute(Box::new(result.clone())));
        result
    }

    pub(crate) async fn carry_out(&self, action: Action) -> ExecutionResult {
        self.boxed_carry_out(action, None).await
    }

    /// The future is too deep for the compiler to see through from an agent's loop.
    fn boxed_carry_out<'a>(
        &'a self,
        action: Action,
        case: Option<Case<'a>>,
    ) -> BoxFuture<'a, ExecutionResult> {
        Box::pin(self.carry_out_as(action, case))
    }

    async fn carry_out_as(&self, action: Action, case: Option<Case<'_>>) -> ExecutionResult {
        let mut result = self.unfinished(&action);
        let target = match self.require_confined(&action).and_then(|()| check(&action)) {
            Ok(target) => target,
            Err(error) => return self.finish(result, Err(error)),
        };
        let what =
            target.as_ref().map_or(action.name(), |target| format!("{} {target}", action.name()));
        let mut page = self.page_for(&action, &what).await;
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
        let report = Box::pin(self.perform(&page, &action, target.as_ref())).await;
        if action == Action::Reload && report.is_ok() && page.tab_count() == 1 {
            self.0.boundary.exposure.forget_scripts();
        }

        let values: Vec<_> = self.0.boundary.for_models().values().cloned().collect();
        // A grid's cell is saved by the fill itself.
        let is_a_cell = result.element.as_ref().is_some_and(|element| element.role == "generic");
        let is_draft = action.only_types() && !is_a_cell
            || action.navigates()
            || action.scroll().is_some()
            || matches!(action, Action::EvaluateJs { .. } | Action::Hover(_) | Action::Wait { .. });
        let unheld = Case { is_draft, ..Case::default() };
        let case = Case { values: &values, ..case.filter(|_| report.is_ok()).unwrap_or(unheld) };
        let (effect, outcome) = self.outcome(&page, case, report.is_ok()).await;
        let inaction = inaction(&action, result.element.as_deref(), &effect).map(|cause| {
            Error::new(ErrorKind::ActionFailed, format!("{what} failed: {cause}; look at the page"))
        });
        let report = match (report, outcome.error(&what).or(inaction)) {
            (Ok(_), Some(error)) => Err(error),
            (Ok((message, value)), None) => Ok((message + &outcome.remarks(&effect), value)),
            (Err(error), _) if outcome.evidence.is_empty() => Err(error),
            (Err(error), _) => {
                Err(Error::new(error.kind(), format!("{error} ({})", outcome.evidence)))
            }
        };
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
    pub(crate) async fn pass_over(&self, action: Action) -> Result<ExecutionResult> {
        let mut result = self.unfinished(&action);
        if let Some(target) = check(&action)? {
            result.element = Some(Box::new(self.identify(&target).await?));
        }
        Ok(self.finish(result, Ok(("It already holds".to_owned(), None))))
    }

    fn require_confined(&self, action: &Action) -> Result<()> {
        let Some(folder) = &self.0.confinement else { return Ok(()) };
        let is_inside = |path: &PathBuf| {
            let real = path.canonicalize().ok().zip(folder.canonicalize().ok());
            real.is_some_and(|(path, folder)| path.starts_with(folder))
        };
        match action {
            Action::Goto { url, .. } | Action::GotoNewTab { url } => require_web(url),
            Action::UploadFile { file_path, .. } if !file_path.as_slice().iter().all(is_inside) => {
                Err(Error::new(
                    crate::ErrorKind::File,
                    "this session uploads only its own downloads; give the path of one",
                ))
            }
            _ => Ok(()),
        }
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
                self.0.context.page(what, Duration::from_millis(ms).min(MAX_TIMEOUT)).await
            }
            (_, Action::Wait { time_ms }) => {
                self.0.context.page(what, Duration::from_millis(*time_ms) + ELEMENT_TIMEOUT).await
            }
            _ if action.navigates() => self.page(what, NAVIGATION_TIMEOUT).await,
            (_, Action::EvaluateJs { .. } | Action::FormFill { .. }) => {
                self.page(what, SCRIPT_TIMEOUT).await
            }
            _ => self.page(what, ELEMENT_TIMEOUT).await,
        }
    }

    /// What an id or a selector names at this moment, without secrets.
    pub(crate) async fn identify(&self, target: &Target) -> Result<Identity> {
        let mut identity =
            super::on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.identify(target))?;
        let mask = self.0.boundary.secrets();
        identity.texts_mut().for_each(|text| mask.apply(text));
        Ok(identity)
    }

    async fn perform(
        &self,
        page: &Page<'_>,
        action: &Action,
        target: Option<&Target>,
    ) -> Result<Report> {
        let Some(target) = target else {
            return match action {
                Action::Goto { url, .. } | Action::GotoNewTab { url }
                    if self.0.boundary.secrets().placeholders_in(url).next().is_some() =>
                {
                    Err(Error::new(
                        crate::ErrorKind::SecretRefused,
                        "a secret's placeholder is filled only in typed text; write the address out",
                    ))
                }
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
    fn unfinished(&self, action: &Action) -> ExecutionResult {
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
        let mask = self.0.boundary.secrets();
        mask.action(&mut result.action);
        for identity in [&mut result.element, &mut result.other_element].into_iter().flatten() {
            identity.texts_mut().for_each(|text| mask.apply(text));
        }
        let (message, value, error) = match report.map_err(|error| mask.error(error)) {
            Ok((message, value)) => (mask.text(&message), value, None),
            Err(error) => (error.to_string(), None, Some(error)),
        };
        let data = value.map(|mut structured| {
            mask.json(&mut structured);
            Data {
                markdown: structured.as_str().map_or_else(|| structured.to_string(), str::to_owned),
                structured,
            }
        });
        ExecutionResult { message, error, data, ended_at: SystemTime::now(), ..result }
    }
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
