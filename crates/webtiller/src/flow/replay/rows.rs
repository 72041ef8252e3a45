//! A job's loop over the rows of a list.
//!
//! The whole list is read first, so that a round which deletes or reorders rows skips none. Each
//! round then finds its row again, by a cell that no other row has.

use std::sync::Arc;

use webtiller_core::ListKey;
use webtiller_core::placeholder::is_placeholder;
use webtiller_core::text::{alphanumeric, clipped, normalize};
use webtiller_grounding::lexicon::WORDS;
use webtiller_grounding::matching::VOLATILE_TEXT;

use super::Replay;
use crate::flow::job::is_a_cell;
use crate::flow::line::{Deed, Line, all_of};
use crate::rows::{Pager, Record, identifies, require_room};
use crate::session::WHOLE_PAGE_CHARS;
use crate::{Action, Error, ErrorKind, Locator, Result};

const MAX_ROWS: usize = 100_000;

#[derive(Clone)]
pub(super) struct CurrentRow {
    /// From 1.
    pub number: usize,
    record: Record,
    list: ListKey,
    key_column: Option<String>,
    /// Of the list's first page, and of the one that had the row.
    first_url: Arc<str>,
    url: Arc<str>,
    /// The round has begun to work on a page, so it is no longer taken back to the list.
    has_begun: bool,
}

impl CurrentRow {
    /// "The Total of the row".
    pub fn cell_meant_by(&self, description: &str) -> Option<&str> {
        let said = normalize(description);
        let endings = [" of the row", " in the row", " of this row", " in this row"];
        let column = endings
            .iter()
            .find_map(|it| said.strip_suffix(it))
            .or(said.strip_prefix("the row s "))?;
        cell_of(&self.record, column.trim_start_matches("the ")).map(String::as_str)
    }

    /// Its key alone, or every cell that does not change by itself.
    fn texts(&self, is_whole: bool) -> Vec<(String, String)> {
        let is_wanted = |(name, cell): &(&String, &String)| match &self.key_column {
            Some(key) if !is_whole => key == *name,
            _ => !cell.is_empty() && !name.ends_with(" link") && !VOLATILE_TEXT.is_match(cell),
        };
        self.record
            .iter()
            .filter(is_wanted)
            .map(|(name, cell)| (name.clone(), cell.clone()))
            .collect()
    }
}

fn cell_of<'a>(record: &'a Record, column: &str) -> Option<&'a String> {
    let is_named_so = |name: &&String| alphanumeric(name) == alphanumeric(column);
    record.get(column).or_else(|| record.get(record.keys().find(is_named_so)?))
}

/// The first column that tells the rows apart. One that only numbers them changes as they go.
fn key_column_of(rows: &[(Record, Arc<str>)]) -> Option<String> {
    let records = || rows.iter().map(|(record, _)| record);
    let is_steady = |name: &&String| {
        let cells = || records().filter_map(|record| record.get(*name));
        let only_counts = cells()
            .zip(1..)
            .all(|(cell, number): (_, usize)| cell.trim_end_matches('.') == number.to_string());
        !only_counts && !cells().any(|cell| VOLATILE_TEXT.is_match(cell))
    };
    records().next()?.keys().filter(is_steady).find(|name| identifies(name, records())).cloned()
}

fn not_found(message: &str) -> Error {
    Error::new(ErrorKind::ElementNotFound, message)
}

impl<'a> Replay<'a> {
    pub(super) async fn for_each(
        &mut self,
        line: &'a Line,
        list: &str,
        all_pages: bool,
        prepares: bool,
    ) -> Result<()> {
        let mut pager = Pager::open(self.session, list, all_pages).await?;
        let first_url: Arc<str> = self.session.url().await.into();
        let (mut rows, mut cells) = (Vec::new(), 0);
        while let Some(records) = pager.next().await? {
            let url: Arc<str> = self.session.url().await.into();
            cells += records.iter().map(Record::len).sum::<usize>();
            rows.extend(records.into_iter().map(|record| (record, url.clone())));
            require_room(cells)?;
            webtiller_core::in_range("the number of the list's rows", rows.len(), 0, MAX_ROWS)?;
        }
        let names = self.cells_named_in(line, &rows)?;
        let (key_column, outer) = (key_column_of(&rows), self.job.row.take());
        let outer_cells =
            Vec::from_iter(self.variables.clone().into_iter().filter(|it| is_a_cell(&it.0)));
        for ((record, url), number) in rows.into_iter().zip(1..) {
            self.set_cells(&record, key_column.as_ref(), &names);
            let (list, key_column, first_url) =
                (pager.key.clone(), key_column.clone(), first_url.clone());
            self.job.row = Some(CurrentRow {
                number,
                record,
                list,
                key_column,
                first_url,
                url,
                has_begun: false,
            });
            self.run_round(line, prepares).await?;
            self.variables.retain(|name, _| !is_a_cell(name));
            self.variables.extend(outer_cells.clone());
        }
        self.job.row = outer;
        Ok(())
    }

    /// The placeholders of the loop's lines that its list fills. Another must be an outer or inner loop's.
    fn cells_named_in(&self, line: &'a Line, rows: &[(Record, Arc<str>)]) -> Result<Vec<&'a str>> {
        let lines = all_of(&line.body);
        let names = lines.iter().flat_map(|line| line.does.names()).filter(|name| is_a_cell(name));
        let (own, others): (Vec<_>, Vec<_>) = names
            .partition(|name| rows.iter().any(|(record, _)| cell_of(record, &name[4..]).is_some()));
        let has_a_loop = lines.iter().any(|line| matches!(line.does, Deed::ForEach { .. }));
        let missing =
            others.iter().find(|name| !has_a_loop && !self.variables.contains_key(**name));
        match (missing, rows.first()) {
            (Some(name), Some((record, _))) => {
                let columns = clipped(&Vec::from_iter(record.keys().cloned()).join(", "), 300);
                Err(Error::invalid(format!(
                    "no column fills {{{{{name}}}}}; the list has {columns}"
                )))
            }
            _ => Ok(own),
        }
    }

    /// The key is a variable too, since a control's name may have it: "Delete Ada".
    fn set_cells(&mut self, record: &Record, key_column: Option<&String>, names: &[&str]) {
        let key = key_column.and_then(|name| record.get_key_value(name));
        self.variables
            .extend(key.map(|(name, cell)| (format!("row.{}", alphanumeric(name)), cell.clone())));
        for name in names {
            let cell = cell_of(record, &name[4..]).cloned().unwrap_or_default();
            self.variables.insert((*name).to_owned(), cell);
        }
    }

    /// Before a round's first line that needs the page, it goes back to the row.
    pub(super) async fn come_to_the_row(&mut self, deed: &Deed) -> Result<()> {
        let needs_the_page = match deed {
            Deed::Expect(it) | Deed::If(it) | Deed::RepeatUntil(it) => it.reads_the_page(),
            Deed::WaitMs(_) | Deed::Run => false,
            _ => true,
        };
        let Some(row) = self.job.row.as_mut().filter(|_| needs_the_page) else {
            let is_astray = deed.is_about_the_row();
            return if is_astray {
                Err(Error::invalid("it is in no loop; put it in one"))
            } else {
                Ok(())
            };
        };
        if matches!(deed, Deed::Remember { description, .. } if is_placeholder(description) || row.cell_meant_by(description).is_some())
        {
            return Ok(());
        }
        let goes_back =
            !std::mem::replace(&mut row.has_begun, true) && !matches!(deed, Deed::GoTo(_));
        let row = row.clone();
        let xpath = match goes_back {
            true => self.return_to(&row).await?,
            false if deed.is_about_the_row() => self.find_here(&row).await?.ok_or_else(|| {
                not_found("its row is not on this page; go back to the list first")
            })?,
            false => return Ok(()),
        };
        self.within = deed.is_about_the_row().then_some(xpath);
        Ok(())
    }

    async fn find_here(&self, row: &CurrentRow) -> Result<Option<String>> {
        for is_whole in [false, true] {
            let mut found = self.session.find_rows(&row.list, &row.texts(is_whole)).await?;
            if found.len() <= 1 {
                return Ok(found.pop());
            }
        }
        Err(not_found(
            "another row reads just as its own does; show a column that tells them apart",
        ))
    }

    /// Earlier rounds may have left the list, or moved the row to another page of it.
    async fn return_to(&self, row: &CurrentRow) -> Result<String> {
        let session = self.session;
        let nearby = if row.url == row.first_url { (None, true) } else { (Some(&row.url), false) };
        for (url, turns_pages) in [(None, false), nearby, (Some(&row.first_url), true)] {
            if let Some(url) = url
                && session.execute_unrecorded(Action::goto(&**url), None).await.error.is_some()
            {
                continue;
            }
            let mut pager = None;
            if turns_pages {
                pager = Some(Pager::on(session, row.list.clone(), true).await?);
            }
            loop {
                if let Some(xpath) = self.find_here(row).await? {
                    return Ok(xpath);
                }
                let Some(pager) = &mut pager else { break };
                if !pager.turn().await? {
                    break;
                }
            }
        }
        Err(not_found(
            "its row is no longer in the list, or no address leads back to that list; check the site",
        ))
    }

    /// Its first link that does nothing but open it, or else its first cell with no control.
    pub(super) async fn opening_the_row(&self) -> Result<Action> {
        let row = self.within.clone().unwrap_or_default();
        let page = self.session.observe_unmasked(Some(WHOLE_PAGE_CHARS)).await?;
        let only_opens = |name: &str| {
            let first = normalize(name).split(' ').next().unwrap_or_default().to_owned();
            first == "edit"
                || !WORDS.deeds.has(&first)
                    && !WORDS.committing_labels.has(&first)
                    && !WORDS.destroying_verbs.has(&first)
        };
        let mut links =
            page.elements.iter().filter(|it| it.role == "link" && it.xpath.starts_with(&row));
        let link = links.find(|it| only_opens(&it.name)).map(|it| it.xpath.clone());
        let cell = format!(
            "{row}/*[normalize-space() and not(descendant-or-self::*[self::a or self::button or self::input])][1]"
        );
        Ok(Action::click(at_xpath(&link.unwrap_or(cell))))
    }

    pub(super) fn ticking_the_row(&self) -> Action {
        let row = self.within.as_deref().unwrap_or_default();
        let element = at_xpath(&format!("{row}//*[@type='checkbox' or @role='checkbox']"));
        Action::Check { element, value: true }
    }

    /// Moves on in the page's main list, in search of a record. False if there is nowhere to go.
    pub(super) async fn turn_the_page(&mut self) -> Result<bool> {
        if self.job.pager.is_none() && self.flow.is_a_job() {
            self.job.pager = Pager::on_the_main_list(self.session).await?;
        }
        match &mut self.job.pager {
            Some(pager) => pager.turn().await,
            None => Ok(false),
        }
    }
}

fn at_xpath(xpath: &str) -> Locator {
    Locator { selector: Some(format!("xpath={xpath}")), ..Locator::default() }
}
