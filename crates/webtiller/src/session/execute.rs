//! Carries out one action.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Serialize, Serializer};
use serde_json::Value;
use webtiller_browser::{Button, Direction, Drop, Effects, Identity, News, Page, Target, Typing};

use super::builder::MAX_TIMEOUT;
use super::{ELEMENT_TIMEOUT, NAVIGATION_TIMEOUT, SCRIPT_TIMEOUT, Session};
use crate::action::{Scroll, target_of};
use crate::secrets::Mask;
use crate::tools::require_web;
use crate::{Action, Dialog, Error, Result, Step};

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
    pub data: Option<Data>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<PathBuf>,
    #[serde(serialize_with = "as_seconds")]
    pub started_at: SystemTime,
    #[serde(serialize_with = "as_seconds")]
    pub ended_at: SystemTime,
    #[serde(skip)]
    pub(crate) trace: Box<Trace>,
}

/// What a flow is made of.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub element: Option<Identity>,
    /// Where a drag ended.
    pub other_element: Option<Identity>,
    pub url_before: String,
    pub url_after: String,
    /// Of an action that may commit something.
    pub news: Option<News>,
    pub has_posted: bool,
    /// Of the page that it loaded.
    pub http_status: Option<u64>,
}

impl Trace {
    /// What a click that landed has plainly failed to do.
    pub fn shortfall(&self) -> Option<&str> {
        let news = self.news.as_ref()?;
        let is_radio = self.element.as_ref().is_some_and(|each| each.role.ends_with("radio"));
        match news.checked {
            Some((false, false)) => Some("the page left it unchecked"),
            Some((true, true)) if !is_radio => Some("the page left it checked"),
            _ => news.form_fault.as_deref(),
        }
    }

    fn hide(&mut self, mask: &Mask) {
        let identities = [&mut self.element, &mut self.other_element].into_iter().flatten();
        let of_elements = identities.flat_map(|each| {
            let single = [
                &mut each.name,
                &mut each.heading,
                &mut each.landmark,
                &mut each.hints,
                &mut each.field_name,
            ];
            let columns = each.columns.iter_mut().flat_map(|(header, cell)| [header, cell]);
            single.into_iter().chain(columns).chain(&mut each.lines).chain(&mut each.beside)
        });
        let news =
            self.news.iter_mut().flat_map(|news| news.texts.iter_mut().chain(&mut news.form_fault));
        of_elements
            .chain(news)
            .chain([&mut self.url_before, &mut self.url_after])
            .for_each(|text| mask.apply(text));
    }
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
    pub(crate) fn succeeded(self) -> Result<Self> {
        self.error.clone().map_or(Ok(self), Err)
    }
}

/// What an action reports, and a script's value.
type Outcome = (String, Option<Value>);

impl Session {
    /// Carries out an action, checks that it took effect, and waits for what it started.
    pub async fn execute(&self, action: Action) -> Result<ExecutionResult> {
        self.try_execute(action).await.succeeded()
    }

    /// As [`Session::execute`], but a failure is a result with its `error` set.
    pub async fn try_execute(&self, action: Action) -> ExecutionResult {
        let result = self.carry_out(action).await;
        self.0.trajectory.lock().push(Step::Execute(Box::new(result.clone())));
        result
    }

    pub(crate) async fn carry_out(&self, action: Action) -> ExecutionResult {
        let started_at = SystemTime::now();
        let mut trace = Box::<Trace>::default();
        let (outcome, effects) = match self.require_confined(&action).and_then(|()| check(&action))
        {
            Ok(target) => {
                let page = self.page_for(&action, target.as_ref()).await;
                let outcome =
                    Box::pin(self.perform_traced(&page, &action, target.as_ref(), &mut trace))
                        .await;
                (trace.has_posted, trace.http_status) = (page.has_posted(), page.http_status());
                if action == Action::Reload && outcome.is_ok() && page.tab_count() == 1 {
                    self.0.boundary.exposure.forget_scripts();
                }
                (outcome, page.take_effects())
            }
            Err(error) => (Err(error), Effects::default()),
        };
        trace.hide(&self.0.boundary.secrets());
        ExecutionResult { trace, ..self.report(action, outcome, effects, started_at) }
    }

    /// The result of an action whose effect the page already shows, without taking it.
    pub(crate) async fn pass_over(&self, action: Action) -> Result<ExecutionResult> {
        let started_at = SystemTime::now();
        let element = match check(&action)? {
            Some(target) => Some(self.identify(&target).await?),
            None => None,
        };
        let url = self.0.boundary.secrets().text(&self.page("act", ELEMENT_TIMEOUT).await.url());
        let trace = Trace { element, url_before: url.clone(), url_after: url, ..Trace::default() };
        let outcome = Ok(("It already holds".to_owned(), None));
        let result = self.report(action, outcome, Effects::default(), started_at);
        Ok(ExecutionResult { trace: Box::new(trace), ..result })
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
        let started_at = SystemTime::now();
        let page = self.page("wait", ELEMENT_TIMEOUT).await;
        let outcome = page
            .run(page.wait_for_change())
            .await
            .map(|()| ("Waited for the page".to_owned(), None));
        self.report(action, outcome.map_err(Error::from), page.take_effects(), started_at)
    }

    async fn page_for(&self, action: &Action, target: Option<&Target>) -> Page<'_> {
        let what = target.map_or(action.name(), |target| format!("{} {target}", action.name()));
        let own = action.locator().and_then(|element| element.timeout).filter(|ms| *ms > 0);
        match (own, action) {
            (Some(ms), _) => {
                self.0.context.page(what, Duration::from_millis(ms).min(MAX_TIMEOUT)).await
            }
            (_, Action::Wait { time_ms }) => {
                self.0.context.page(what, Duration::from_millis(*time_ms) + ELEMENT_TIMEOUT).await
            }
            (
                _,
                Action::Goto { .. }
                | Action::GotoNewTab { .. }
                | Action::GoBack
                | Action::GoForward
                | Action::Reload,
            ) => self.page(what, NAVIGATION_TIMEOUT).await,
            (_, Action::EvaluateJs { .. } | Action::FormFill { .. }) => {
                self.page(what, SCRIPT_TIMEOUT).await
            }
            _ => self.page(what, ELEMENT_TIMEOUT).await,
        }
    }

    async fn perform_traced(
        &self,
        page: &Page<'_>,
        action: &Action,
        target: Option<&Target>,
        trace: &mut Trace,
    ) -> Result<Outcome> {
        trace.url_before = page.url();
        // A page may save a setting as soon as its box is clicked.
        let listens = action.commits() || matches!(action, Action::Check { .. });
        let listening = match target {
            Some(target) => {
                let listening;
                (trace.element, listening) = page.run(page.identify(target, listens)).await?;
                Some(listening).filter(|_| listens)
            }
            None if listens => Some(page.run(page.listen()).await?),
            None => None,
        };
        if let Action::Drag(drag) = action
            && let Some(end) = target_of(&drag.target_id, &drag.target_selector)
        {
            trace.other_element = page.run(page.identify(&end, false)).await?.0;
        }
        let (mut message, value) = self.perform(page, action, target).await?;
        if let Some(listening) = listening {
            trace.news = page.news(listening).await;
            // A double click undoes itself, and a box that is as wanted gets none.
            for news in trace.news.iter_mut().filter(|_| !matches!(action, Action::Click(_))) {
                news.checked.take_if(|(before, after)| before == after);
            }
        }
        trace.url_after = page.url();
        message.extend(trace.shortfall().map(|cause| format!("; {cause}")));
        Ok((message, value))
    }

    /// What an id or a selector names at this moment, without secrets.
    pub(crate) async fn identify(&self, target: &Target) -> Result<Identity> {
        let identity =
            super::on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.identify_now(target))?;
        let mut trace = Trace { element: Some(identity), ..Trace::default() };
        trace.hide(&self.0.boundary.secrets());
        Ok(trace.element.unwrap_or_default())
    }

    async fn perform(
        &self,
        page: &Page<'_>,
        action: &Action,
        target: Option<&Target>,
    ) -> Result<Outcome> {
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

    fn report(
        &self,
        mut action: Action,
        outcome: Result<Outcome>,
        mut effects: Effects,
        started_at: SystemTime,
    ) -> ExecutionResult {
        let mask = self.0.boundary.secrets();
        mask.action(&mut action);
        effects.dialogs.iter_mut().for_each(|dialog| mask.apply(&mut dialog.message));
        let (message, value, error) = match outcome.map_err(|error| mask.error(error)) {
            Ok((message, value)) => (mask.text(&(message + &remarks(&effects))), value, None),
            Err(error) => (error.to_string(), None, Some(error)),
        };
        let data = value.map(|mut structured| {
            mask.json(&mut structured);
            Data {
                markdown: structured.as_str().map_or_else(|| structured.to_string(), str::to_owned),
                structured,
            }
        });
        let Effects { dialogs, downloads, .. } = effects;
        ExecutionResult {
            action,
            message,
            error,
            data,
            dialogs,
            downloads,
            started_at,
            ended_at: SystemTime::now(),
            trace: Box::default(),
        }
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
        Action::ScrollUp(scroll) | Action::ScrollDown(scroll)
            if scroll.into_view && target_of(&scroll.id, &scroll.selector).is_none() =>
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
    let arrival = |status: Option<u64>| match status.filter(|status| *status >= 400) {
        Some(status) => format!("Opened {}, which answered HTTP {status}", page.url()),
        None => format!("Opened {}", page.url()),
    };
    match action {
        Action::Goto { url, wait_until } => page.goto(url, *wait_until).await.map(arrival),
        Action::GotoNewTab { url } => page.goto_new_tab(url).await.map(arrival),
        Action::SwitchTab { tab_index } => {
            page.switch_tab(*tab_index).await.map(|()| format!("Switched to {}", page.url()))
        }
        Action::CloseTab => page.close_tab().await.map(|()| "Closed the tab".to_owned()),
        Action::GoBack => page.traverse_history(-1).await.map(|()| arrival(None)),
        Action::GoForward => page.traverse_history(1).await.map(|()| arrival(None)),
        Action::Reload => page.reload().await.map(|()| arrival(None)),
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
            let pixels = page
                .scroll(direction, scroll.amount.filter(|pixels| *pixels > 0), target.as_ref())
                .await?;
            Ok(if pixels == 0 {
                "The area is already at its end".to_owned()
            } else {
                format!("Scrolled by {pixels} pixels")
            })
        }
    }
}

fn remarks(effects: &Effects) -> String {
    let dialogs = effects.dialogs.iter().take(3).map(|dialog| {
        format!(
            "{} the {} {:?}",
            if dialog.accepted { "accepted" } else { "dismissed" },
            dialog.kind,
            dialog.message
        )
    });
    let downloads = effects.downloads.iter().map(|path| format!("saved {}", path.display()));
    let tab = effects.opened_tab.then(|| "a new tab opened and is now current".to_owned());
    let loading = effects.still_loading.then(|| "the next page is still loading".to_owned());
    dialogs.chain(downloads).chain(tab).chain(loading).map(|remark| format!("; {remark}")).collect()
}
