//! The ways to read the page. All but the few that say so are masked.

use serde_json::Value;
use webtiller_browser::Target;
use webtiller_core::{ElementDescriptor, ElementState, Mask};

use super::{ELEMENT_TIMEOUT, SCRIPT_TIMEOUT, Session, on_page};
use crate::{
    Element, Error, ErrorKind, Observation, PdfOptions, Reading, Result, ScrapeOptions,
    ScreenshotOptions,
};

/// The most of a page that is searched or questioned.
pub(crate) const WHOLE_PAGE_CHARS: usize = 2_000_000;

/// As [`on_page`], and masks the result too.
macro_rules! read {
    ($session:expr, $($operation:tt)*) => {
        on_page!($session, $($operation)*).map(|seen| $session.output_mask().redacted(seen))
    };
}

impl Session {
    /// Reads the viewport: its text and the controls in it.
    pub async fn observe(&self) -> Result<Observation> {
        self.catch_up().await;
        read!(self, "observe", ELEMENT_TIMEOUT, |page| page.observe())
    }

    /// The JSON value of an expression, run in the page's own world. Promises are awaited.
    pub async fn evaluate_js(&self, code: &str) -> Result<Value> {
        self.admit_script(code).await?;
        read!(self, "evaluate_js", SCRIPT_TIMEOUT, |page| {
            page.consent_to(self.consent(&Value::Null, None));
            page.evaluate(code)
        })
    }

    /// The page, or a part of it, as Markdown.
    pub async fn scrape(&self, options: &ScrapeOptions) -> Result<String> {
        let markdown = self.markdown(options).await?;
        self.record_reading(Reading { options: options.clone(), ..Reading::default() });
        Ok(markdown)
    }

    /// A picture of the page, with any secret in it covered.
    pub async fn screenshot(&self, options: ScreenshotOptions) -> Result<Vec<u8>> {
        self.screenshot_hiding(&self.callers_mask(), options).await
    }

    /// The page as it would print. It is refused while the page shows a secret, which a PDF could
    /// keep as text even when it is blanked.
    pub async fn pdf(&self, options: &PdfOptions) -> Result<Vec<u8>> {
        if self.shows_a_secret().await? {
            let message =
                "the page shows a secret, which a PDF cannot hide; take a screenshot instead";
            return Err(Error::new(ErrorKind::SecretRefused, message));
        }
        on_page!(self, "pdf", SCRIPT_TIMEOUT, |page| page.pdf(options))
    }

    pub(super) async fn shows_a_secret(&self) -> Result<bool> {
        let mask = self.output_mask();
        if mask.is_empty() {
            return Ok(false);
        }
        let texts = on_page!(self, "observe", SCRIPT_TIMEOUT, |page| page.drawn_texts())?;
        Ok(texts.iter().any(|text| mask.finds(text)))
    }

    /// The viewport as a model may see it, with each element's id drawn on it.
    pub(crate) async fn picture_for_model(&self) -> Result<Vec<u8>> {
        let mut options = ScreenshotOptions::default();
        options.marks = true;
        self.screenshot_hiding(&self.model_mask(), options).await
    }

    async fn screenshot_hiding(&self, mask: &Mask, options: ScreenshotOptions) -> Result<Vec<u8>> {
        on_page!(self, "screenshot", ELEMENT_TIMEOUT, |page| async {
            match mask.is_empty() {
                true => page.screenshot(options).await,
                false => page.screenshot_hiding(options, |text| mask.finds(text)).await,
            }
        })
    }

    pub(crate) async fn markdown(&self, options: &ScrapeOptions) -> Result<String> {
        self.admit_selector(options.selector.as_deref().unwrap_or_default()).await?;
        self.catch_up().await;
        read!(self, "scrape", SCRIPT_TIMEOUT, |page| page.scrape(options))
    }

    /// What an id or a selector names at this moment.
    pub(crate) async fn describe(&self, target: &Target) -> Result<ElementDescriptor> {
        if let Target::Selector(selector) = target {
            self.admit_selector(selector).await?;
        }
        read!(self, "observe", ELEMENT_TIMEOUT, |page| page.identify(target))
    }

    pub(crate) async fn selector_for(&self, id: &str) -> Result<String> {
        read!(self, "observe", ELEMENT_TIMEOUT, |page| page.selector_for(id))
    }

    pub(crate) async fn table(&self, selector: &str) -> Result<Vec<Vec<String>>> {
        self.admit_selector(selector).await?;
        read!(self, "read_table", ELEMENT_TIMEOUT, |page| page.table(selector))
    }

    /// How many elements match, and the first `limit` of them with up to `chars` of each one's text.
    pub(crate) async fn matches(
        &self,
        selector: &str,
        attributes: &[String],
        limit: usize,
        with_text: bool,
        chars: usize,
    ) -> Result<(usize, Vec<Value>)> {
        self.admit_selector(selector).await?;
        let (count, found) = on_page!(self, "find_elements", ELEMENT_TIMEOUT, |page| {
            page.list_matches(selector, attributes, limit, with_text, chars)
        })?;
        Ok((count, self.output_mask().redacted(found)))
    }

    /// Of each element, as HTML.
    pub(crate) async fn markup(&self, elements: &[Element]) -> Result<Vec<Option<String>>> {
        read!(self, "observe", ELEMENT_TIMEOUT, |page| page.markup(elements))
    }

    /// Those of the named attributes that each element has, unmasked.
    pub(crate) async fn attributes(
        &self,
        elements: &[&Element],
        names: &[String],
    ) -> Result<Vec<Vec<(String, String)>>> {
        on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.attributes(elements, names))
    }

    /// An element as it is now, unmasked.
    pub(crate) async fn glance(&self, target: &Target) -> Result<ElementState> {
        on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.glance(target))
    }

    /// The view, or up to that many characters of the whole page, unmasked.
    pub(crate) async fn observe_unmasked(&self, whole_page: Option<usize>) -> Result<Observation> {
        self.catch_up().await;
        on_page!(self, "observe", ELEMENT_TIMEOUT, |page| async {
            match whole_page {
                Some(limit) => page.observe_whole_page(limit, false).await,
                None => page.observe().await,
            }
        })
    }

    /// As much of the whole page, with its tables and the controls that its menus hide.
    pub(crate) async fn survey_unmasked(&self, limit: usize) -> Result<Observation> {
        self.catch_up().await;
        on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.observe_whole_page(limit, true))
    }

    /// The current tab's address, unmasked.
    pub(crate) async fn url(&self) -> String {
        self.page("url", ELEMENT_TIMEOUT).await.url()
    }

    /// Waits for a page that the last action left busy, so that nothing is decided on half of it.
    pub(super) async fn catch_up(&self) {
        self.page("wait", ELEMENT_TIMEOUT).await.catch_up().await;
    }
}
