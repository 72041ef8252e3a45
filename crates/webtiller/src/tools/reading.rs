//! The tools that read the page.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::RegexBuilder;
use serde::Deserialize;
use serde_json::json;

use super::{Call, ToolResult, Toolbox};
use crate::action::Scroll;
use crate::session::{ELEMENT_TIMEOUT, on_page};
use crate::text::{counted, one_line};
use crate::{
    Action, Error, ErrorKind, ImageFormat, PdfOptions, Result, ScrapeOptions, ScreenshotOptions,
};

const MAX_RESULTS: usize = 10_000;
const MAX_CONTEXT_CHARS: usize = 2000;

impl Toolbox {
    pub(super) async fn dropdown_options(&self, call: &Call) -> Result<ToolResult> {
        let id = call.text("id");
        let page = self.session.observe_unmasked(Some(usize::MAX)).await?;
        // A cell may give a selector.
        let mut element = page.element(id);
        if element.is_none() {
            self.vet_selector(id).await?;
            let found = self
                .session
                .identify(&webtiller_browser::Target::Selector(id.to_owned()))
                .await
                .ok();
            element = found.and_then(|found| {
                page.elements
                    .iter()
                    .find(|each| each.xpath == found.xpath && each.name == found.name)
            });
        }
        let Some(options) = element.and_then(|element| element.options.as_ref()) else {
            return Err(Error::invalid(format!(
                "{id} is not a native select on this page; click it to see what it offers"
            )));
        };
        let labels: Vec<_> = options.iter().map(|option| option.label.as_str()).collect();
        let message = format!("{id} has {}", counted(labels.len(), "option"));
        Ok(ToolResult::read(message, labels.join("\n")).with_value(json!(labels)))
    }

    pub async fn extract(&self, call: &Call) -> Result<ToolResult> {
        let options = scrape_options(
            call.get("extract_links")?.unwrap_or_default(),
            call.get("extract_images")?.unwrap_or_default(),
            None,
        );
        let mut query = call.text("query").to_owned();
        if let Some(known) = call.get::<Vec<String>>("already_collected")? {
            query += &format!("\nLeave out these, which are known: {}", json!(known));
        }
        let extract = self.session.extract(query).options(options);
        let extract = call.get("schema")?.into_iter().fold(extract, crate::Extract::schema);
        let data = extract.model(self.extraction_model.clone()).run().await?;
        let text = data.as_str().map_or_else(|| data.to_string(), str::to_owned);
        Ok(ToolResult::read("Extracted", text).with_value(data))
    }

    /// Searches the masked text, so that a match tells nothing of a secret.
    pub(super) async fn search_page(&self, call: &Call) -> Result<ToolResult> {
        let scope: Option<String> = call.get("css_scope")?;
        if let Some(selector) = &scope {
            self.vet_selector(selector).await?;
        }
        let page = self.visible_text(scope).await?;
        let pattern = match call.get("regex")? {
            Some(true) => call.text("pattern").to_owned(),
            _ => regex::escape(&one_line(call.text("pattern"))),
        };
        let pattern = RegexBuilder::new(&pattern)
            .case_insensitive(call.get("case_sensitive")? != Some(true))
            .build()
            .map_err(|error| Error::invalid(format!("the pattern is not valid: {error}")))?;
        let around = call.get("context_chars")?.unwrap_or(150).min(MAX_CONTEXT_CHARS);
        let matches = || pattern.find_iter(&page).filter(|found| !found.is_empty());
        let shown: Vec<_> = matches()
            .take(call.get("max_results")?.unwrap_or(25).min(MAX_RESULTS))
            .map(|found| {
                let start = page.floor_char_boundary(found.start().saturating_sub(around));
                &page[start..page.ceil_char_boundary(found.end() + around)]
            })
            .collect();
        let message = format!("Found it {}", counted(matches().count(), "time"));
        Ok(ToolResult::read(message, shown.join("\n")).with_value(json!(shown)))
    }

    pub(super) async fn find_text(&self, call: &Call) -> Result<ToolResult> {
        let wanted = one_line(call.text("text"));
        let page = self.visible_text(None).await?.to_lowercase();
        if wanted.is_empty() || !page.contains(&wanted.to_lowercase()) {
            return Err(Error::new(
                ErrorKind::ElementNotFound,
                "that text is not on the page; try fewer words",
            ));
        }
        // `>>` would start another selector.
        let words = wanted.split(">>").next().unwrap_or_default();
        let selector = Some(format!("~{words} >> nth=0"));
        let scroll = Scroll { selector, into_view: true, ..Scroll::default() };
        Ok(self.session.carry_out(Action::ScrollDown(scroll)).await.into())
    }

    async fn visible_text(&self, selector: Option<String>) -> Result<String> {
        let markdown = self.session.markdown(&scrape_options(false, false, selector)).await?;
        // Markdown's own marks would keep "a **b**" from matching "a b".
        Ok(self.mask().text(&one_line(&markdown.replace("**", "").replace(['\\', '`'], ""))))
    }

    pub(super) async fn find_elements(&self, call: &Call) -> Result<ToolResult> {
        let selector = call.text("selector");
        self.vet_selector(selector).await?;
        let names: Vec<String> = call.get("attributes")?.unwrap_or_default();
        let limit = call.get("max_results")?.unwrap_or(50).min(MAX_RESULTS);
        let with_text = call.get("include_text")?.unwrap_or(true);
        let (count, found) = on_page!(self.session, "find_elements", ELEMENT_TIMEOUT, |page| page
            .list_matches(selector, &names, limit, with_text, MAX_CONTEXT_CHARS))?;
        let lines: Vec<_> = found.iter().map(ToString::to_string).collect();
        let message = format!("Found {}", counted(count, "element"));
        Ok(ToolResult::read(message, lines.join("\n")).with_value(found.into()))
    }

    pub(super) async fn screenshot(&self, call: &Call) -> Result<ToolResult> {
        let Some(name) = call.get::<String>("file_name")? else {
            let images = vec![BASE64_STANDARD.encode(self.picture().await?)];
            return Ok(ToolResult { images, .."Took a screenshot".into() });
        };
        let mut options = ScreenshotOptions::default();
        options.format = ImageFormat::Png;
        self.attach(&name, "png", &self.session.screenshot(options).await?)
    }

    /// The viewport as a model may see it, with each element's id drawn on it.
    pub async fn picture(&self) -> Result<Vec<u8>> {
        let mut options = ScreenshotOptions::default();
        options.marks = true;
        self.session.screenshot_hiding(&self.mask(), options).await
    }

    pub(super) async fn save_as_pdf(&self, call: &Call) -> Result<ToolResult> {
        let options = PdfOptions::deserialize(&call.arguments)
            .map_err(|error| Error::invalid(format!("save_as_pdf is malformed: {error}")))?;
        let name = call.get::<String>("file_name")?.unwrap_or_else(|| "page".to_owned());
        self.attach(&name, "pdf", &self.session.pdf(&options).await?)
    }

    fn attach(&self, name: &str, extension: &str, bytes: &[u8]) -> Result<ToolResult> {
        let name = format!("{}.{extension}", name.trim_end_matches(&format!(".{extension}")));
        let attachments = vec![self.files.write(&name, bytes, false)?];
        Ok(ToolResult { attachments, ..format!("Saved {name}").into() })
    }
}

fn scrape_options(links: bool, images: bool, selector: Option<String>) -> ScrapeOptions {
    let mut options = ScrapeOptions::default();
    (options.links, options.images, options.selector) = (links, images, selector);
    options
}
