//! A page's table or repeated cards as records, with no model.
//!
//! A `pager` walks the list, and `overlap` tells the rows that are new after each move. `export`
//! writes them to a file.

mod export;
mod overlap;
mod pager;

use std::future::IntoFuture;
use std::path::Path;

use futures_util::future::BoxFuture;
use indexmap::{IndexMap, IndexSet};
pub(crate) use overlap::identifies;
pub(crate) use pager::Pager;
use webtiller_core::text::counted;

use crate::{Error, ErrorKind, Result, Session};

/// Beyond this, rows go to a file.
const MAX_CELLS_IN_MEMORY: usize = 2_000_000;

/// A row's cells, by the names of their columns.
pub type Record = IndexMap<String, String>;

/// A reading of a list, ready to be awaited. [`Session::rows`] makes one.
#[must_use = "nothing happens until it is awaited"]
pub struct Rows<'a> {
    session: &'a Session,
    description: String,
    all_pages: bool,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(session: &'a Session) -> Self {
        Self { session, description: String::new(), all_pages: false }
    }

    /// Picks among several lists, as "the invoices" or "the second table" does.
    pub fn of(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Follows next links, page numbers, "load more" and endless scrolling.
    pub fn all_pages(self, all_pages: bool) -> Self {
        Self { all_pages, ..self }
    }

    /// Writes CSV, xlsx or JSON Lines by the file's name, and returns the number of rows.
    ///
    /// If the list stops early, the file has the rows before that, and the error says so.
    pub async fn save(self, path: impl AsRef<Path>) -> Result<usize> {
        let mut export = export::Export::new(path.as_ref())?;
        let outcome = self.each(|record| export.add(record)).await;
        if outcome.is_ok() || export.count > 0 {
            export.finish(outcome.as_ref().map_or(&[], Vec::as_slice))?;
        }
        outcome.map(|_| export.count)
    }

    /// Returns the names of the list's columns, which one with no rows has too.
    async fn each(&self, mut take: impl FnMut(Record) -> Result<()>) -> Result<Vec<String>> {
        let mut pager = Pager::open(self.session, &self.description, self.all_pages).await?;
        let (mut count, offset) = (0, self.session.offset());
        loop {
            let records = pager.next().await.map_err(|error| {
                let read = counted(count, "row");
                Error::new(error.kind(), format!("the list stopped early, after {read}: {error}"))
            });
            if pager.has_clicked() {
                self.session.note_gap(offset + 1, "rows turned a list's pages");
            }
            let Some(records) = records? else { return Ok(pager.columns) };
            count += records.len();
            records.into_iter().try_for_each(&mut take)?;
        }
    }

    async fn collect(self) -> Result<Vec<Record>> {
        let (mut records, mut cells) = (Vec::new(), 0);
        self.each(|record| {
            cells += record.len();
            records.push(record);
            require_room(cells)
        })
        .await?;
        let names = records.iter().flat_map(Record::keys).cloned();
        let names = Vec::from_iter(IndexSet::<_>::from_iter(names));
        let complete = |mut record: Record| {
            let cell = |name: &String| (name.clone(), record.swap_remove(name).unwrap_or_default());
            names.iter().map(cell).collect()
        };
        Ok(records.into_iter().map(complete).collect())
    }
}

pub(crate) fn require_room(cells: usize) -> Result<()> {
    if cells <= MAX_CELLS_IN_MEMORY {
        return Ok(());
    }
    let message = format!(
        "the list has over {MAX_CELLS_IN_MEMORY} cells; filter it, or have its rows written to a file"
    );
    Err(Error::new(ErrorKind::ActionFailed, message))
}

impl<'a> IntoFuture for Rows<'a> {
    type Output = Result<Vec<Record>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.collect())
    }
}
