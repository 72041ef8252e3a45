//! Who has the mouse and the keyboard. The server alone knows, so that no window can be wrong of it.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Deserialize;
use webtiller::internal::{Feedback, Input};
use webtiller::{Action, Control};

use super::{Shared, watched};
use crate::App;
use crate::access::Scope;
use crate::error::{Failure, Reply};
use crate::sessions::Live;

pub struct Holder {
    window: String,
    /// How many steps the program had taken then.
    offset: isize,
}

/// `window` is a name that each window of the viewer makes up for itself.
#[derive(Deserialize)]
pub struct FromWindow<T> {
    window: String,
    sent: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Steering {
    Pause,
    Resume,
    Stop,
    Take,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Deed {
    Input(Input),
    Toolbar { action: Action },
    Answer { accepts: bool, text: String },
}

impl App {
    /// Of the session's agent, even while that waits in the queue.
    pub(super) fn control_of(&self, live: &Live) -> Option<Control> {
        let id = live.status().session_id;
        let of_run = self
            .runs
            .lock()
            .values()
            .find(|run| run.session_id == id)
            .map(|run| run.control.clone());
        of_run.or_else(|| live.session.control()).filter(|control| !control.is_stopped())
    }

    /// The window loses the session when an agent goes on, or its program takes a step.
    pub(super) fn holder_of(&self, live: &Live) -> Option<String> {
        let (control, mut holder) = (self.control_of(live), live.holder.lock());
        match (&control, holder.as_mut()) {
            (Some(control), Some(own)) if control.is_paused() => {
                own.offset = live.session.programs_steps()
            }
            (None, Some(own)) if own.offset >= live.session.programs_steps() => {}
            _ => *holder = None,
        }
        holder.as_ref().map(|own| own.window.clone())
    }
}

pub async fn steer(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Json(FromWindow { window, sent }): Json<FromWindow<Steering>>,
) -> Reply<()> {
    let live = watched(&app, &scope, &id)?;
    if let Some(control) = app.control_of(&live) {
        match sent {
            Steering::Pause | Steering::Take => control.pause(),
            Steering::Resume => control.resume(),
            Steering::Stop => control.stop(),
        }
    }
    match sent {
        Steering::Pause => {}
        Steering::Take => {
            *live.holder.lock() = Some(Holder { window, offset: live.session.programs_steps() })
        }
        Steering::Resume | Steering::Stop => {
            live.session.answer_for_a_person(false, "");
            *live.holder.lock() = None;
        }
    }
    Ok(Json(()))
}

pub async fn input(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Json(FromWindow { window, sent }): Json<FromWindow<Vec<Deed>>>,
) -> Reply<Vec<Feedback>> {
    let (live, session) = (watched(&app, &scope, &id)?, app.session(&id)?);
    let mut feedback = Vec::new();
    for deed in sent {
        if app.holder_of(&live).as_ref() != Some(&window) {
            return Err(Failure::new(
                StatusCode::CONFLICT,
                "this window has no control; take over again",
            ));
        }
        match deed {
            Deed::Input(input) => feedback.push(session.forward(&input).await?),
            Deed::Toolbar { action } => session.navigate_for_a_person(action).await?,
            Deed::Answer { accepts, text } => session.answer_for_a_person(accepts, &text),
        }
    }
    Ok(Json(feedback))
}
