//! The methods of [`Session`] that are built on it. Nothing below this file calls them.

use std::collections::BTreeMap;

use crate::agent::heal;
use crate::commands::Dispatcher;
use crate::{
    Act, Ask, Choice, Element, ElementQuery, Extract, Flow, Question, Reading, Replay, Result,
    Rows, Session, flow,
};

impl Session {
    /// Takes one step of a plain-language instruction.
    pub fn act(&self, instruction: impl Into<String>) -> Act<'_> {
        Act::new(self, instruction.into())
    }

    /// Picks the option that answers a question about the page.
    pub fn choose(
        &self,
        question: impl Into<String>,
        options: impl IntoIterator<Item = impl Into<String>>,
    ) -> Ask<'_, Choice> {
        let criteria = options.into_iter().map(|option| (option.into(), None)).collect();
        Ask::new(self, Question::Choice { instructions: question.into(), criteria }, None)
    }

    /// The probability that the answer to a question about the page is yes.
    pub fn check(&self, question: impl Into<String>) -> Ask<'_, f64> {
        Ask::new(self, Question::Noul { instructions: question.into() }, None)
    }

    /// Has a language model take data from the whole page.
    pub fn extract(&self, instructions: impl Into<String>) -> Extract<'_> {
        let reading = Reading { instructions: Some(instructions.into()), ..Reading::default() };
        Extract::new(self, reading, None)
    }

    /// The page's table or repeated cards, as records.
    pub fn rows(&self) -> Rows<'_> {
        Rows::new(self)
    }

    /// The one element that fits, anywhere on the page. It waits up to five seconds for that.
    pub async fn locate(&self, query: &ElementQuery) -> Result<Element> {
        flow::locate(self, query).await
    }

    /// The actions that took effect and the readings, from this position of the trajectory on.
    pub fn flow(&self, offset: usize) -> Result<Flow> {
        flow::record(self, offset, BTreeMap::new())
    }

    /// As [`Session::flow`], with `{{name}}` in place of each of these values too.
    pub fn flow_with(&self, offset: usize, variables: BTreeMap<String, String>) -> Result<Flow> {
        flow::record(self, offset, variables)
    }

    /// Repeats a flow. It fails only if it cannot begin; a step's failure is in the result.
    pub fn run_flow<'a>(&'a self, flow: &'a Flow) -> Replay<'a> {
        Replay::new(self, flow, heal)
    }

    /// The command layer, for webtiller's own front ends.
    #[doc(hidden)]
    pub fn commands(&self) -> Dispatcher {
        Dispatcher::new(self, heal)
    }
}
