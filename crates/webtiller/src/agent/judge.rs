//! A second opinion on a claim of success.

use serde_json::json;
use webtiller_models::Meter;

use super::prompt::Sections;
use crate::commands::object;
use crate::{
    ChatModel, ChatRequest, Detail, Error, ErrorKind, Judgement, Message, Observation, Result, Role,
};
use webtiller_core::text::clipped;

const MAX_ANSWER_CHARS: usize = 100_000;
const MAX_EARLIER_PAGES: usize = 6;
const MAX_EARLIER_PAGE_CHARS: usize = 4000;

/// The first page of a run and its latest ones, since an answer often rests on a page that is gone.
#[derive(Default)]
pub(crate) struct EarlierPages(Vec<String>);

impl EarlierPages {
    pub fn add(&mut self, step: usize, page: &Observation) {
        if self.0.len() == MAX_EARLIER_PAGES {
            self.0.remove(1);
        }
        let text = format!("Before step {step}, at {}\n{}", page.url, page.text);
        self.0.push(clipped(&text, MAX_EARLIER_PAGE_CHARS));
    }

    pub fn render(&self) -> String {
        self.0.join("\n\n")
    }
}

/// All of it is masked for a model.
pub(crate) struct Claim<'a> {
    pub task: &'a str,
    pub history: &'a str,
    pub earlier_pages: &'a str,
    pub page: &'a str,
    pub answer: &'a str,
    pub ground_truth: &'a str,
    pub images: Vec<String>,
    pub detail: Detail,
}

pub(crate) async fn judge(
    claim: &Claim<'_>,
    model: &(dyn ChatModel + 'static),
    meter: &Meter,
) -> Result<Judgement> {
    let evidence = Sections::default()
        .add("task", claim.task)
        .add("ground_truth", claim.ground_truth)
        .add("history", claim.history)
        .add("earlier_pages", claim.earlier_pages)
        .add("page", claim.page)
        .add("answer", &clipped(claim.answer, MAX_ANSWER_CHARS));
    let (text, flag) = (|| json!({"type": "string"}), || json!({"type": "boolean"}));
    let fields = [
        ("reasoning", text()),
        ("verdict", flag()),
        ("failure_reason", text()),
        ("impossible_task", flag()),
        ("reached_captcha", flag()),
    ];
    let messages = [
        Message::new(Role::System, include_str!("prompts/judge.txt")),
        evidence.message(claim.images.clone(), claim.detail),
    ];
    let request = ChatRequest::new(messages, Some(object(fields, ["reasoning", "verdict"])));
    let reply = model.complete_metered(&request, meter).await?;
    reply.json().and_then(serde_json::from_value).map_err(|error| {
        Error::new(ErrorKind::LlmParsing, format!("its reply was not a verdict ({error})"))
    })
}

impl Judgement {
    /// What the agent is told. The reason is kept from it if that could give the ground truth away.
    pub(crate) fn rejection(&self, has_ground_truth: bool) -> Option<Error> {
        let reasons = [&self.failure_reason, &self.reasoning];
        let reason =
            reasons.into_iter().flatten().find(|reason| !reason.is_empty() && !has_ground_truth);
        let reason = reason.map_or("it is not what was expected; check your work", String::as_str);
        let message = format!("the judge rejected the answer: {reason}");
        (!self.verdict).then(|| Error::new(ErrorKind::Rejected, message))
    }
}
