//! Writes what a person does into the trajectory, as the actions that would do the same.
//!
//! A step is written as soon as it is heard, and is improved while its effect comes in.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep, timeout};
use webtiller_browser::{Deed, Gesture, Mode};
use webtiller_core::placeholder::{Variables, placeholder};
use webtiller_core::text::normalize;
use webtiller_grounding::reading::capture;

use super::{ELEMENT_TIMEOUT, Session, WHOLE_PAGE_CHARS};
use crate::verdict::{Case, Wait, judge};
use crate::{Action, Effect, ExecutionResult, Result, Step};

const POLL: Duration = Duration::from_millis(100);
const LOOK_AROUND: Duration = Duration::from_millis(700);

/// What the person has pointed at.
#[derive(Clone)]
pub(crate) enum Note {
    Expect { text: String, field: Option<String> },
    Remember { description: String },
}

#[derive(Default)]
pub(super) struct Listener {
    /// Those of the trajectory's last steps, all of which are the person's.
    serials: Vec<String>,
    /// The trajectory's length when that was last so.
    offset: usize,
    /// The id of the tab that a replay would be in, unless one has just opened.
    tab: Option<String>,
    /// The serial of each secret's fill, with the secret's name.
    secrets: Vec<(String, String)>,
    /// Each with the offset that it comes before.
    pub notes: Vec<(usize, Note)>,
}

/// Such as `email_address`, or `email_address_2` if that is taken.
pub(crate) fn name_for(label: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let words = normalize(label);
    let name = Vec::from_iter(words.split_whitespace().take(4)).join("_");
    let name = if name.is_empty() { "value".to_owned() } else { name };
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

impl Listener {
    /// Until the person has finished, or the program goes on.
    pub async fn listen(&mut self, session: &Session) {
        let context = &session.inner.context;
        self.tab = None;
        loop {
            let look_around = async {
                loop {
                    let page = session.page("listening", ELEMENT_TIMEOUT).await;
                    let _ = timeout(LOOK_AROUND, page.open_closed_roots()).await;
                    drop(page);
                    sleep(LOOK_AROUND).await;
                }
            };
            tokio::select! { biased; () = context.await_deed(true) => {}, () = look_around => {} }
            let Some(deed) = context.take_deed() else { return };
            if let Err(error) = self.take(session, deed).await {
                session.note_gap(session.offset(), "one of a person's steps could not be recorded");
                tracing::warn!("{error}");
            }
        }
    }

    async fn take(&mut self, session: &Session, deed: Deed) -> Result<()> {
        let action = match &deed.gesture {
            Gesture::Click => json!({"type": "click"}),
            Gesture::DoubleClick => json!({"type": "double_click"}),
            Gesture::RightClick => json!({"type": "right_click"}),
            Gesture::Drag { .. } => json!({"type": "drag"}),
            Gesture::Fill { value, enter } => {
                let value = self.secret_of(&deed).unwrap_or_else(|| value.clone());
                json!({"type": "fill", "value": value, "press_enter": enter})
            }
            Gesture::Choose { value, adds: false } => {
                json!({"type": "select_dropdown_option", "value": value})
            }
            Gesture::Choose { value, .. } => {
                json!({"type": "fill", "value": value, "clear_before_fill": false})
            }
            Gesture::Check { on } => json!({"type": "check", "value": on}),
            Gesture::Upload { count: 0 } => return Ok(()),
            Gesture::Upload { .. } => {
                let page = session.page("listening", ELEMENT_TIMEOUT).await;
                json!({"type": "upload_file", "file_path": page.run(page.adopt(&deed)).await?})
            }
            Gesture::Key { key } => json!({"type": "press_key", "key": key}),
            Gesture::Goto(url) => json!({"type": "goto", "url": url}),
            Gesture::Back => json!({"type": "go_back"}),
            Gesture::Reload => json!({"type": "reload"}),
            Gesture::Answer(dialog) => {
                if let Some(Step::Execute(done)) =
                    session.steps().last_mut().filter(|_| !self.serials.is_empty())
                {
                    done.dialogs.push(session.output_mask().redacted(dialog.clone()));
                }
                return Ok(());
            }
            Gesture::Expect { .. } | Gesture::Remember { .. } => {
                return self.point(session, deed.gesture).await;
            }
        };
        let mut done = session.unfinished(&Action::from_json(action)?);
        done.element =
            deed.element.clone().filter(|_| done.action.locator().is_some()).map(Box::new);
        if let Gesture::Drag { onto } = &deed.gesture {
            done.other_element = Some(onto.clone());
        }
        (done.effect.signs.url_before, done.effect.signs.is_cut_short) = (deed.url.clone(), true);
        done.message = "A person did it".to_owned();
        if !deed.tentative {
            self.write(session, &deed, &done);
        }
        if !deed.before.is_null() {
            let context = &session.inner.context;
            tokio::select! { biased; () = context.await_deed(false) => {}, () = self.follow(session, &deed, done) => {} }
        }
        Ok(())
    }

    fn secret_of(&mut self, deed: &Deed) -> Option<String> {
        let field = deed.element.as_ref().filter(|it| it.is_password)?;
        if self.secrets.last().is_none_or(|(serial, _)| *serial != deed.serial) {
            let label = if field.name.is_empty() { "password" } else { &field.name };
            let is_taken = |name: &str| self.secrets.iter().any(|(_, own)| own == name);
            self.secrets.push((deed.serial.clone(), name_for(label, is_taken)));
        }
        self.secrets.last().map(|(_, name)| placeholder(&name.to_uppercase()))
    }

    async fn follow(&mut self, session: &Session, deed: &Deed, mut done: ExecutionResult) {
        let start = Instant::now();
        if session.page("listening", ELEMENT_TIMEOUT).await.adopt(deed).await.is_err() {
            return;
        }
        while start.elapsed() < ELEMENT_TIMEOUT {
            // The rest of a click comes when the button is let go.
            sleep(POLL).await;
            let effect =
                session.page("listening", ELEMENT_TIMEOUT).await.effect_of_the_deed().await;
            let mut effect = session.output_mask().redacted(effect);
            done.downloads.append(&mut effect.downloads);
            effect.downloads.clone_from(&done.downloads);
            let outcome = judge(&effect, Case::default());
            effect.signs.is_cut_short =
                effect.busy || outcome.wait == Wait::Server || outcome.fault.is_some();
            let (matters, has_opened) =
                (!deed.tentative || has_responded(&effect), effect.signs.opened_tab);
            (done.verdict, done.effect, done.outcome) =
                (outcome.verdict, Box::new(effect), Box::new(outcome));
            if matters {
                self.write(session, deed, &done);
                self.tab.take_if(|_| has_opened);
            }
            if start.elapsed() > 10 * POLL
                && !done.effect.busy
                && done.outcome.wait == Wait::Nothing
            {
                return;
            }
        }
    }

    fn write(&mut self, session: &Session, deed: &Deed, done: &ExecutionResult) {
        let (mut steps, (tab, index)) = (session.steps(), &deed.tab);
        if steps.len() != self.offset {
            self.serials.clear();
        }
        let (count, mut done) = (self.serials.len(), done.clone());
        if let Some(at) = self.serials.iter().position(|it| !it.is_empty() && *it == deed.serial) {
            steps.truncate(self.offset - (count - at));
            self.serials.truncate(at);
        } else if self.tab.replace(tab.clone()).is_some_and(|last| last != *tab) {
            let mut switch = session.unfinished(&Action::SwitchTab { tab_index: *index as i64 });
            switch.effect.signs.is_cut_short = true;
            steps.push(Step::Execute(Box::new(switch)));
            self.serials.push(String::new());
        }
        session.output_mask().apply(&mut done);
        steps.push(Step::Execute(Box::new(done)));
        self.serials.push(deed.serial.clone());
        self.offset = steps.len();
        session
            .inner
            .persons_steps
            .fetch_add(self.serials.len().wrapping_sub(count), Ordering::Relaxed);
    }

    async fn point(&mut self, session: &Session, gesture: Gesture) -> Result<()> {
        let (text, page) =
            (session.text().await?, session.survey_unmasked(WHOLE_PAGE_CHARS).await?);
        let gives = |(way, value): &(String, String)| {
            capture(way, &Variables::new(), &text, &page).as_ref() == Ok(value)
        };
        let found = match gesture {
            Gesture::Expect { text, field } if !text.is_empty() => {
                let notice = format!("It will expect {:.40}", session.hide(&text));
                Some((Note::Expect { text: session.hide(&text), field }, notice))
            }
            Gesture::Remember { descriptions } => {
                descriptions.into_iter().find(gives).map(|(way, _)| {
                    let description = session.hide(&way);
                    (
                        Note::Remember { description: description.clone() },
                        format!("It will remember {description:.40}"),
                    )
                })
            }
            _ => None,
        };
        let (note, notice) = found.unzip();
        self.notes.extend(note.map(|note| (session.offset(), note)));
        // What comes next is a step of its own.
        self.serials.clear();
        let failure = "That cannot be found again. Point at text that has a label";
        session.inner.context.switch_hearing(Mode::Recording, notice.as_deref().unwrap_or(failure));
        Ok(())
    }
}

fn has_responded(effect: &Effect) -> bool {
    let signs = &effect.signs;
    effect.navigation.is_some() && !signs.is_unread
        || !effect.requests.is_empty()
        || !signs.lines.is_empty()
        || signs.opened_form
        || signs.opened_tab
        || signs.form.is_taken()
}
