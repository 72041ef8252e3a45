//! What only the steps of Chrome's Recorder need: a choice of selectors, and waits.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_browser::Target;
use webtiller_core::ElementDescriptor;
use webtiller_core::text::alphanumeric;

use super::Replay;
use crate::flow::ActionStep;
use crate::flow::chrome::{Awaited, Stage};
use crate::flow::locate::{POLL, patience};
use crate::{Action, Error, ErrorKind, Result};

/// A page that is being drawn may lack the element, or have another in its place.
const BEFORE_ITS_NAME: Duration = Duration::from_millis(700);
const MAX_COMPARED: usize = 1000;

impl Replay<'_> {
    /// The first that finds one element, with the recorded name if there is one. `None` leaves it to
    /// that name, which can be healed.
    pub(super) async fn selector_among(&self, step: &ActionStep) -> Result<Option<String>> {
        let name = step.element.as_ref().map(|query| alphanumeric(&query.name));
        // A selector by place may find another control than it did, or a part of the right one.
        let is_it = |found: &ElementDescriptor| {
            let own = alphanumeric(&found.name);
            name.as_ref()
                .is_none_or(|name| own == *name || found.role == "generic" && own.is_empty())
        };
        let start = Instant::now();
        loop {
            for selector in &step.selectors {
                if self
                    .session
                    .describe(&Target::Selector(selector.clone()))
                    .await
                    .is_ok_and(|it| is_it(&it))
                {
                    return Ok(Some(selector.clone()));
                }
            }
            match &name {
                Some(_) if start.elapsed() >= BEFORE_ITS_NAME => return Ok(None),
                None if start.elapsed() >= patience(self.session) => {
                    let message = "none of its selectors finds one element; check the page, or record the step anew";
                    return Err(Error::new(ErrorKind::ElementNotFound, message));
                }
                _ => sleep(POLL).await,
            }
        }
    }

    /// Chrome notes a change of any control, and of a list its option's value.
    pub(super) async fn change_as_meant(&self, action: Action) -> Result<Action> {
        let Action::Fill(fill) = &action else { return Ok(action) };
        let (element, target) = (fill.element.clone(), fill.element.target()?);
        if matches!(&*self.session.describe(&target).await?.role, "checkbox" | "radio") {
            return Ok(Action::Click(element));
        }
        let Some(list) = &element.selector else { return Ok(action) };
        let option = format!("{list} >> option[value={}]", serde_json::json!(fill.value.as_str()));
        let options = self.session.matches(&option, &[], 1, true, 2000).await.unwrap_or_default().1;
        Ok(options
            .first()
            .and_then(|it| it["text"].as_str())
            .map_or(action.clone(), |label| Action::select(element, label)))
    }

    pub(super) async fn set_the_stage(&self, stage: &Stage) -> Result<()> {
        let start = Instant::now();
        loop {
            let (holds, timeout_ms) = match stage {
                Stage::SetViewport { width, height, is_mobile, has_touch } => {
                    return self
                        .session
                        .set_viewport((*width, *height), *is_mobile, *has_touch)
                        .await;
                }
                Stage::WaitForElement(awaited) => {
                    (self.has_come(awaited).await?, awaited.timeout_ms)
                }
                Stage::WaitForExpression { expression, timeout_ms } => {
                    let code = format!(
                        "(async () => !!await (\n{}\n))()",
                        expression.trim_end_matches([';', ' '])
                    );
                    (self.session.evaluate_js(&code).await? == true, *timeout_ms)
                }
            };
            if holds {
                return Ok(());
            } else if start.elapsed().as_millis() >= timeout_ms.into() {
                let message = format!("it did not come about in {timeout_ms} ms; look at the page");
                return Err(Error::new(ErrorKind::Timeout, message));
            }
            sleep(POLL).await;
        }
    }

    /// As Chrome has it, `visible: false` turns the whole test round.
    async fn has_come(&self, awaited: &Awaited) -> Result<bool> {
        let (names, mut found) =
            (Vec::from_iter(awaited.attributes.keys().cloned()), (0, Vec::new()));
        for selector in &awaited.selectors {
            found = self
                .session
                .matches(&format!("{selector} >> visible=true"), &names, MAX_COMPARED, false, 0)
                .await?;
            if found.0 > 0 {
                break;
            }
        }
        let (count, elements) = found;
        let is_as_many = match &*awaited.operator {
            "==" => count == awaited.count,
            "<=" => count <= awaited.count,
            _ => count >= awaited.count,
        };
        let fits = |it: &serde_json::Value| {
            awaited.attributes.iter().all(|(name, value)| it[name] == **value)
        };
        Ok((is_as_many && elements.iter().all(fits)) == awaited.visible)
    }
}
