//! The commands that look for something on the page.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde_json::json;
use webtiller_browser::Target;
use webtiller_core::text::{counted, one_line, pattern};

use super::command::{FindElements, SearchPage};
use super::{Dispatcher, FrontEnd};
use crate::action::Scroll;
use crate::{Action, Error, ErrorKind, ExecutionResult, Result, ScrapeOptions, ToolResult};

const MAX_PASSAGES: usize = 10_000;
const MAX_CONTEXT_CHARS: usize = 2000;
const MAX_FOUND_ELEMENTS: usize = 50_000;
const MAX_FOUND_CHARS: usize = 1_000_000;

/// Code is written before the pages that it will meet have ids, so it may give a selector for one.
pub(super) fn is_an_id(text: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[LBIOFM]\d+$"));
    ID.is_match(text)
}

impl Dispatcher {
    pub(super) async fn selector_for(&self, id: String) -> Result<String> {
        if is_an_id(&id) { self.session.selector_for(&id).await } else { Ok(id) }
    }

    pub(super) async fn dropdown_options(&self, id: &str) -> Result<ToolResult> {
        let page = self.session.observe_unmasked(Some(usize::MAX)).await?;
        let element = if is_an_id(id) {
            page.element(id)
        } else {
            let found = self.session.describe(&Target::Selector(id.to_owned())).await?;
            page.elements.iter().find(|each| each.xpath == found.xpath && each.name == found.name)
        };
        let Some(options) = element.and_then(|element| element.options.as_ref()) else {
            return Err(Error::invalid(format!(
                "{id} is not a native select on this page; click it to see what it offers"
            )));
        };
        let labels: Vec<_> = options.iter().map(|option| option.label.as_str()).collect();
        let message = format!("{id} has {}", counted(labels.len(), "option"));
        Ok(ToolResult::read(message, labels.join("\n")).with_value(json!(labels)))
    }

    pub(super) async fn search_page(&self, search: SearchPage) -> Result<ToolResult> {
        let page = self.searchable_text(search.css_scope).await?;
        let pattern =
            if search.regex { search.pattern } else { regex::escape(&one_line(&search.pattern)) };
        let pattern = RegexBuilder::new(&pattern)
            .case_insensitive(!search.case_sensitive)
            .build()
            .map_err(|error| Error::invalid(format!("the pattern is not valid: {error}")))?;
        let around = search.context_chars.unwrap_or(150).min(MAX_CONTEXT_CHARS);
        let matches = || pattern.find_iter(&page).filter(|found| !found.is_empty());
        let mut shown: Vec<_> = matches()
            .take(search.max_results.unwrap_or(25).min(MAX_PASSAGES))
            .map(|found| {
                let start = page.floor_char_boundary(found.start().saturating_sub(around));
                &page[start..page.ceil_char_boundary(found.end() + around)]
            })
            .collect();
        shown.dedup();
        let message = format!("Found it {}", counted(matches().count(), "time"));
        Ok(ToolResult::read(message, shown.join("\n")).with_value(json!(shown)))
    }

    pub(super) async fn find_text(&self, text: &str) -> Result<ExecutionResult> {
        let (wanted, page) = (one_line(text), self.searchable_text(None).await?.to_lowercase());
        if wanted.is_empty() || !page.contains(&wanted.to_lowercase()) {
            let message = "that text is not on the page; try fewer words";
            return Err(Error::new(ErrorKind::ElementNotFound, message));
        }
        // `>>` would start another selector.
        let words = wanted.split(">>").next().unwrap_or_default();
        let selector = Some(format!("~{words} >> nth=0"));
        let scroll = Action::ScrollDown(Scroll { selector, into_view: true, ..Scroll::default() });
        // The selector compares text, but only text that the masked page has.
        Ok(self.execute(&self.session.unlimited(), scroll).await)
    }

    /// It is masked, so that a match tells nothing of a secret.
    async fn searchable_text(&self, selector: Option<String>) -> Result<String> {
        let mut options = ScrapeOptions::default();
        (options.links, options.selector) = (false, selector);
        let markdown = self.session.markdown(&options).await?;
        // Markdown's own marks would keep "a **b**" from matching "a b".
        let text = one_line(&markdown.replace("**", "").replace(['\\', '`'], ""));
        Ok(self.session.callers_mask().redact(&text))
    }

    /// An agent gets a sample. Code cannot see that data was cut short, so it gets all or an error.
    pub(super) async fn find_elements(&self, query: FindElements) -> Result<ToolResult> {
        let is_a_sample = matches!(self.front_end, FrontEnd::Agent | FrontEnd::Mcp);
        let (usual, chars) =
            if is_a_sample { (50, MAX_CONTEXT_CHARS) } else { (usize::MAX, MAX_FOUND_CHARS) };
        let (wanted, names) =
            (query.max_results.unwrap_or(usual), query.attributes.unwrap_or_default());
        let (limit, with_text) =
            (wanted.min(MAX_FOUND_ELEMENTS), query.include_text != Some(false));
        let (count, found) =
            self.session.matches(&query.selector, &names, limit, with_text, chars).await?;
        if found.len() < count.min(wanted) {
            return Err(Error::invalid(format!(
                "{count} elements match, and at most {MAX_FOUND_ELEMENTS} are listed; narrow the selector"
            )));
        }
        let lines: Vec<_> = found.iter().filter(|_| is_a_sample).map(ToString::to_string).collect();
        let message = format!("Found {}", counted(count, "element"));
        Ok(ToolResult::read(message, lines.join("\n")).with_value(found.into()))
    }
}
