//! The page's lists and its text, for `rows` and for jobs.

use webtiller_browser::{ListState, Onward};
use webtiller_core::outline::Outline;
use webtiller_core::{ListKey, ListSummary, PageText};
use webtiller_grounding::lexicon::WORDS;

use super::{SCRIPT_TIMEOUT, Session, on_page};
use crate::Result;

impl Session {
    pub(crate) async fn text(&self) -> Result<PageText> {
        self.catch_up().await;
        let text = on_page!(self, "reading the page", SCRIPT_TIMEOUT, |page| page.text())?;
        Ok(self.output_mask().redacted(text))
    }

    pub(crate) async fn outline(&self) -> Result<Outline> {
        let outline = on_page!(self, "reading the page", SCRIPT_TIMEOUT, |page| page.outline())?;
        Ok(self.output_mask().redacted(outline))
    }

    /// Unmasked, since a key must find its list again.
    pub(crate) async fn lists_unmasked(&self) -> Result<Vec<ListSummary>> {
        self.catch_up().await;
        on_page!(self, "rows", SCRIPT_TIMEOUT, |page| page.lists())
    }

    /// Its drawn rows, from that index on.
    pub(crate) async fn list_rows(&self, key: &ListKey, from: usize) -> Result<ListState> {
        self.catch_up().await;
        let mut state = on_page!(self, "rows", SCRIPT_TIMEOUT, |page| page.list_rows(key, from))?;
        let mask = self.output_mask();
        if let Some(sheet) = &mut state.sheet {
            mask.apply(&mut sheet.columns);
            sheet.rows.iter_mut().for_each(|row| mask.apply(&mut row.cells));
        }
        Ok(state)
    }

    /// The XPaths of its drawn rows that have these texts, each given with its column.
    pub(crate) async fn find_rows(
        &self,
        key: &ListKey,
        texts: &[(String, String)],
    ) -> Result<Vec<String>> {
        self.catch_up().await;
        on_page!(self, "rows", SCRIPT_TIMEOUT, |page| page.find_rows(key, texts))
    }

    pub(crate) async fn rewind_list(&self, key: &ListKey) -> Result<()> {
        on_page!(self, "rows", SCRIPT_TIMEOUT, |page| page.rewind_list(key))
    }

    pub(crate) async fn go_on_in_list(
        &self,
        key: &ListKey,
        all_pages: bool,
        may_be_endless: bool,
    ) -> Result<Option<Onward>> {
        let lists = all_pages.then(|| [&WORDS.next_labels, &WORDS.more_labels]);
        let labels = lists.map(|lists| lists.map(|list| Vec::from_iter(list.iter()).join("|")));
        on_page!(self, "rows", SCRIPT_TIMEOUT, |page| page.go_on_in_list(
            key,
            labels,
            may_be_endless
        ))
    }
}
