//! A job's conditions, expectations and captured values.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_core::outline::Region;
use webtiller_core::placeholder::is_placeholder;
use webtiller_core::text::{clipped, spaced};
use webtiller_grounding::claim::Claim;
use webtiller_grounding::lexicon::WORDS;
use webtiller_grounding::reading::{capture, folded, says};

use super::Replay;
use crate::flow::condition::{Condition, undecided};
use crate::flow::locate::{POLL, patience};
use crate::session::WHOLE_PAGE_CHARS;
use crate::verdict::wording::{affirms, complains, confirms};
use crate::{Ask, Decider, Error, ErrorKind, Question, Result, deciders};

/// How long a page may show that it is loading.
const LOADING: Duration = Duration::from_secs(15);
/// An answer that is less sure picks no branch.
const SURE: f64 = 0.9;

/// "Not saved" does not say "saved", and "No results for Ada" does not show the value Ada.
fn is_said_in(lines: &[String], wanted: &str, is_a_value: bool) -> bool {
    let is_good_news = !is_a_value && confirms(wanted);
    let denies = |sentence: &str| says(sentence, wanted) && !affirms(sentence, wanted, &[]);
    let misleads = |line: &str| match is_a_value {
        true => says(line, wanted) && WORDS.search_echoes.regex().is_match(line),
        false => is_good_news && line.split(['.', '!']).any(denies),
    };
    says(&spaced(lines.iter().map(String::as_str).filter(|line| !misleads(line))), wanted)
}

impl Replay<'_> {
    /// The one that was named, or else the embedded one. A key alone sends no page away.
    pub(super) fn decider_of_the_job(&self) -> Result<Arc<dyn Decider>> {
        let named = self.decider.clone().or_else(|| self.session.given_decider());
        let decider = named.map_or_else(deciders::healing_decider, |named| Ok(Some(named)))?;
        let message = "this build has no embedded decider for a job's lines; name another";
        decider.ok_or_else(|| Error::new(ErrorKind::DeciderNotAvailable, message))
    }

    /// Waits while the page is loading.
    pub(super) async fn decide(&self, condition: &Condition) -> Result<bool> {
        let deadline = Instant::now() + self.session.time_limit(LOADING);
        loop {
            match self.holds_now(condition, false).await? {
                Some(holds) => return Ok(holds),
                None if Instant::now() >= deadline => {
                    return Err(undecided("the page is still loading"));
                }
                None => sleep(POLL).await,
            }
        }
    }

    /// Waits until the condition holds.
    pub(super) async fn expect(&mut self, condition: &Condition) -> Result<()> {
        let start = Instant::now();
        loop {
            let mut holds = self.holds_now(condition, true).await?;
            if holds == Some(true) && self.is_only_a_label(condition).await? {
                holds = Some(false);
            }
            let limit = if holds.is_some() {
                patience(self.session)
            } else {
                self.session.time_limit(LOADING)
            };
            let is_final = start.elapsed() >= limit || !condition.reads_the_page();
            match holds {
                // In a test, the assertions are the verdict.
                Some(true) if self.job.doubt.is_none() || self.is_a_test => {
                    self.job.doubt = None;
                    return Ok(());
                }
                Some(true) if self.is_news(condition).await? => {
                    self.job.doubt = None;
                    return Ok(());
                }
                Some(true) if is_final => return Ok(()),
                _ if is_final => {
                    return Err(Error::new(ErrorKind::ActionFailed, self.why_not(condition)));
                }
                _ => sleep(POLL).await,
            }
        }
    }

    /// Whether a condition that holds tells of the latest write. A menu's "Saved searches" does not.
    async fn is_news(&self, condition: &Condition) -> Result<bool> {
        let Condition::PageSays(wanted) = condition else { return Ok(condition.reads_the_page()) };
        let (wanted, before) = (self.filled(wanted), &self.job.said_before);
        let count = |lines: &[String]| lines.iter().filter(|line| says(line, &wanted)).count();
        let mut now = self.session.text().await?.lines;
        now.retain(|line| is_said_in(std::slice::from_ref(line), &wanted, false));
        Ok(!says(&before.join(" "), &wanted)
            || count(&now) > count(before)
            || now.iter().any(|line| says(line, &wanted) && !before.contains(line)))
    }

    /// Whether good news that is expected after a write stands only on links and buttons that were there before.
    async fn is_only_a_label(&self, condition: &Condition) -> Result<bool> {
        let Condition::PageSays(wanted) = condition else { return Ok(false) };
        if self.job.sendings == 0 || !confirms(wanted) || self.is_news(condition).await? {
            return Ok(false);
        }
        let (wanted, page) =
            (self.filled(wanted), self.session.survey_unmasked(WHOLE_PAGE_CHARS).await?);
        let labels = page.elements.iter().filter(|it| says(&it.name, &wanted)).count();
        Ok(labels >= self.job.said_before.iter().filter(|line| says(line, &wanted)).count().max(1))
    }

    fn why_not(&self, condition: &Condition) -> String {
        let shown = |text| format!("{:?}", clipped(&self.filled(text), 200));
        let cause = match condition {
            Condition::PageSays(text) => format!("the page does not say {}", shown(text)),
            Condition::Compare { value, .. } => format!("{value} is {}", shown(value)),
            Condition::Claim { .. } => format!("it does not hold: {}", self.job.instead.lock()),
            _ => "it does not hold".to_owned(),
        };
        format!("{cause}; look at the page, or correct the line")
    }

    /// `None` while the page is loading. With `takes_a_yes`, a text that is there counts even then.
    async fn holds_now(&self, condition: &Condition, takes_a_yes: bool) -> Result<Option<bool>> {
        Ok(match condition {
            Condition::Not(inner) => {
                Box::pin(self.holds_now(inner, false)).await?.map(|holds| !holds)
            }
            Condition::PageSays(text) => self.page_says(text, takes_a_yes).await?,
            Condition::AddressHas(text) => {
                Some(folded(&self.session.url().await).contains(&folded(&self.filled(text))))
            }
            Condition::Compare { value, is, other } => {
                Some(is.holds(&self.filled(value), &self.filled(other))?)
            }
            Condition::Claim { text, table } => self.bears_out(text, table).await?,
            Condition::Question(question) => Some(self.answer(question).await?),
        })
    }

    async fn page_says(&self, template: &str, takes_a_yes: bool) -> Result<Option<bool>> {
        let wanted = &self.filled(template);
        if wanted.trim().is_empty() {
            return Err(undecided("the text to look for is empty"));
        }
        let text = self.session.text().await?;
        let is_said = is_said_in(&text.lines, wanted, is_placeholder(template));
        let is_about_that =
            is_said && (complains(wanted) || WORDS.logs_in.regex().is_match(wanted));
        if let Some(cause) =
            self.job.failed_read.as_ref().filter(|_| !takes_a_yes && !is_about_that)
        {
            return Err(undecided(&format!("the page's request for data {cause}")));
        }
        let asks_about_loading = text.lines.iter().any(|line| {
            line.len() < wanted.len() + 4 && says(line, wanted) && says(line, "loading")
        });
        match (is_said, self.http_status) {
            (true, _) if takes_a_yes || asks_about_loading => Ok(Some(true)),
            _ if text.is_loading => Ok(None),
            (false, _) if text.is_cut => Err(undecided("a part of the page cannot be read")),
            (false, Some(status @ (401 | 403 | 429 | 500..))) => {
                Err(undecided(&format!("the page answered HTTP {status}")))
            }
            _ => Ok(Some(is_said)),
        }
    }

    async fn bears_out(&self, claim: &str, table: &[Vec<String>]) -> Result<Option<bool>> {
        let claim = Claim::parse_filled(claim, table, |value| self.filled(value));
        let claim =
            claim.ok_or_else(|| undecided("it is not understood, or a value in it is empty"))?;
        let text = self.session.text().await?;
        let mut page = self.session.outline().await?;
        page.is_cut |= text.is_cut;
        // The browser's own dialog has been answered by now.
        let dialog = |text: &String| Region {
            kind: "dialog".to_owned(),
            name: String::new(),
            lines: vec![text.clone()],
        };
        page.regions
            .extend(self.job.dialogs.iter().filter(|_| claim.quotes_a_dialog()).map(dialog));
        let breakdown = self
            .http_status
            .filter(|status| matches!(status, 404 | 500..))
            .map(|status| format!("was answered HTTP {status}"));
        if let Some(cause) =
            breakdown.or(self.job.failed_read.clone()).filter(|_| claim.is_of_an_absence())
        {
            return Err(undecided(&format!("the page or its request for data {cause}")));
        }
        let verdict = claim.judge(&page);
        let is_settled = !text.is_loading || verdict.is_ok() && !claim.is_of_an_absence();
        let holds = verdict.is_ok();
        *self.job.instead.lock() = verdict.err().unwrap_or_default();
        Ok(is_settled.then_some(holds))
    }

    async fn answer(&self, question: &str) -> Result<bool> {
        let asked = Question::Noul { instructions: question.to_owned() };
        match Ask::<f64>::new(self.session, asked, Some(self.decider_of_the_job()?)).await {
            Ok(yes) if yes.max(1.0 - yes) >= SURE => Ok(yes > 0.5),
            Ok(_) => Err(undecided("the decider is unsure")),
            Err(error) if error.kind() == ErrorKind::ModelNeeded => {
                Err(undecided("the page's words do not settle it"))
            }
            Err(error) => Err(error),
        }
    }

    /// Waits until the page shows the value.
    pub(super) async fn capture(&self, description: &str) -> Result<String> {
        if is_placeholder(description) {
            return Ok(self.filled(description));
        }
        if let Some(cell) = self.job.row.as_ref().and_then(|row| row.cell_meant_by(description)) {
            return Ok(cell.to_owned());
        }
        let (session, start) = (self.session, Instant::now());
        loop {
            let text = session.text().await?;
            let page =
                session.output_mask().redacted(session.survey_unmasked(WHOLE_PAGE_CHARS).await?);
            let value = capture(description, &self.variables, &text, &page);
            if start.elapsed() >= patience(session) || value.is_ok() && !text.is_loading {
                return value;
            }
            sleep(POLL).await;
        }
    }
}
