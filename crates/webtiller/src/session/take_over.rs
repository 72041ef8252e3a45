//! A person at the session's mouse and keyboard, in its window or through the viewer.

use std::sync::atomic::Ordering;

use webtiller_browser::{Feedback, Input, Mode, Standing, parse_url};

use super::{ELEMENT_TIMEOUT, Note, Session, on_page};
use crate::{Action, Error, ErrorKind, Result};

#[doc(hidden)]
impl Session {
    pub async fn forward(&self, input: &Input) -> Result<Feedback> {
        if !matches!(input, Input::Move { .. } | Input::Wheel { .. }) {
            self.note_intervention();
        }
        self.record_a_person(false);
        let mask = self.output_mask();
        // The picture covers a secret, and a piece of one would pass the mask.
        if matches!(input, Input::Copy) {
            let focused = on_page!(self, "copy", ELEMENT_TIMEOUT, |page| page.focus())?;
            if focused.iter().any(|it| it.has_secret || mask.finds(&it.text)) {
                let message = "the selection is in a secret; select other text";
                return Err(Error::new(ErrorKind::SecretRefused, message));
            }
        }
        let mut feedback = on_page!(self, "input", ELEMENT_TIMEOUT, |page| page.forward(input))?;
        mask.apply(&mut feedback.copied);
        feedback.options.iter_mut().flatten().for_each(|(label, _)| mask.apply(label));
        Ok(feedback)
    }

    /// What a browser's toolbar does.
    pub async fn navigate_for_a_person(&self, action: Action) -> Result<()> {
        match &action {
            Action::Goto { url, .. } if parse_url(url)?.starts_with("http") => {}
            Action::GoBack | Action::GoForward | Action::Reload => {}
            Action::SwitchTab { .. } | Action::CloseTab => {}
            _ => return Err(Error::invalid("the viewer opens only web addresses; give one")),
        }
        self.note_intervention();
        self.inner.persons_steps.fetch_add(1, Ordering::Relaxed);
        let done = self.try_execute(action).await;
        self.record_a_person(false);
        done.succeeded().map(drop)
    }

    pub fn answer_for_a_person(&self, accepts: bool, text: &str) {
        self.inner.context.answer_question(accepts, text);
    }

    /// From now on, what the person does joins the trajectory. Without a bar, that lasts until the
    /// program goes on.
    pub fn record_a_person(&self, has_bar: bool) {
        if self.inner.context.start_hearing(has_bar) {
            let session = self.clone();
            tokio::spawn(async move { session.inner.listener.lock().await.listen(&session).await });
        }
    }

    /// Waits until the bar's Finish has been pressed or the last window closed.
    pub async fn await_the_recording(&self) {
        self.inner.context.await_end_of_hearing().await;
    }

    /// Returns what the person has pointed at.
    pub(crate) async fn end_the_recording(&self) -> Vec<(usize, Note)> {
        self.inner.context.switch_hearing(Mode::Off, "");
        let mut listener = self.inner.listener.lock().await;
        listener.listen(self).await;
        listener.notes.clone()
    }

    /// The length of the trajectory, without a person's steps.
    pub fn programs_steps(&self) -> isize {
        self.steps()
            .len()
            .wrapping_sub(self.inner.persons_steps.load(Ordering::Relaxed))
            .cast_signed()
    }

    pub fn hand_to_a_person(&self) {
        self.inner.context.hand_to_a_person();
    }

    /// Waits until the person has closed its last window.
    pub async fn deserted(&self) {
        self.inner.context.deserted().await;
    }

    pub fn standing(&self) -> Standing {
        self.output_mask().redacted(self.inner.context.standing())
    }

    /// How often a person has done something here.
    pub fn interventions(&self) -> usize {
        self.inner.interventions.load(Ordering::Relaxed)
    }

    fn note_intervention(&self) {
        self.inner.interventions.fetch_add(1, Ordering::Relaxed);
    }
}
