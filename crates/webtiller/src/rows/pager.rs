//! Walks a list to its end: through its virtual rows, and across its pages.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_browser::{ListState, Onward};
use webtiller_core::ListKey;
use webtiller_core::text::normalize;
use webtiller_grounding::reading::pick_list;

use super::Record;
use super::overlap::{self, Drawn};
use crate::session::Answering;
use crate::verdict::wording::tells_of_a_breakdown;
use crate::{Action, Error, ErrorKind, Result, Session, Tone};

const MAX_MOVES: usize = 100_000;
/// How long a page that shows no sign of work gets to change, and one that does.
const GRACE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(50);

pub(crate) struct Pager<'a> {
    session: &'a Session,
    pub key: ListKey,
    pub columns: Vec<String>,
    all_pages: bool,
    /// The column and the normalised text that a record must have, as "overdue invoices" asks.
    filter: Option<(String, String)>,
    /// The rows of the last reading, and how many the list had drawn in all.
    drawn: Vec<Drawn>,
    count: usize,
    /// Read, and not yet handed out.
    waiting: Option<Vec<Drawn>>,
    /// Of each page, since the last may lead back to the first.
    digests: HashSet<u64>,
    moves: usize,
    clicks: usize,
    /// The last move added rows to those that were drawn.
    has_grown: bool,
    has_ended: bool,
}

/// A list as it is drawn now. Rows come with the number of all that it has drawn.
enum Reading {
    Absent,
    Unchanged,
    Grown(Vec<Drawn>, usize),
    Whole(Vec<Drawn>, usize),
}

#[derive(Clone, Copy)]
struct Signs {
    is_loading: bool,
    has_failed: bool,
}

fn stopped(cause: &str) -> Error {
    Error::new(ErrorKind::ActionFailed, format!("{cause}; look at the page, and try again"))
}

impl<'a> Pager<'a> {
    /// On the list that the description means, or else on the page's main one.
    pub async fn open(session: &'a Session, description: &str, all_pages: bool) -> Result<Self> {
        let start = Instant::now();
        let (key, qualifier) = loop {
            let (lists, text) = (session.lists_unmasked().await?, session.text().await?);
            let title = format!("{} {}", text.heading, session.observe().await?.title);
            let patience = if text.is_loading { session.time_limit(PATIENCE) } else { GRACE };
            match pick_list(description, &lists, &title) {
                _ if text.is_loading && start.elapsed() < patience => {}
                Ok(pick) => break (lists[pick.index].key.clone(), pick.qualifier),
                Err(error) if start.elapsed() >= patience => {
                    return Err(session.output_mask().redacted(error));
                }
                Err(_) => {}
            }
            sleep(POLL).await;
        };
        let mut pager = Self::on(session, key, all_pages).await?;
        if !qualifier.is_empty() {
            pager.filter = Some((pager.column_with(&qualifier)?, qualifier));
        }
        Ok(pager)
    }

    /// Across its pages. `None` if the page has no list.
    pub async fn on_the_main_list(session: &'a Session) -> Result<Option<Self>> {
        let lists = session.lists_unmasked().await?;
        let Ok(pick) = pick_list("", &lists, "") else { return Ok(None) };
        Self::on(session, lists[pick.index].key.clone(), true).await.map(Some)
    }

    /// On a list that is known, from its first drawn row.
    pub async fn on(session: &'a Session, key: ListKey, all_pages: bool) -> Result<Self> {
        session.rewind_list(&key).await?;
        let sheet = session.list_rows(&key, 0).await?.sheet.unwrap_or_default();
        let (columns, count) = (overlap::columns_of(&sheet), sheet.count);
        let drawn = overlap::drawn_in(sheet);
        Ok(Self {
            session,
            key,
            columns,
            all_pages,
            filter: None,
            count,
            waiting: Some(drawn.clone()),
            digests: HashSet::from([digest_of(&drawn)]),
            drawn,
            moves: 0,
            clicks: 0,
            has_grown: false,
            has_ended: false,
        })
    }

    fn column_with(&self, text: &str) -> Result<String> {
        let cells = self.drawn.iter().flat_map(|row| &row.record);
        let columns = cells.filter(|(_, cell)| normalize(cell) == text).map(|(name, _)| name);
        match Vec::from_iter(HashSet::<_>::from_iter(columns))[..] {
            [column] => Ok(column.clone()),
            _ => Err(Error::new(
                ErrorKind::ElementNotFound,
                format!(
                    "{text:?} names no list, and no one column has it on this page; name the list by its heading. In a job, pick rows with: where Status is \"Overdue\""
                ),
            )),
        }
    }

    pub fn has_clicked(&self) -> bool {
        self.clicks > 0
    }

    /// The records that are drawn at first, and then those that each move brings. `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Record>>> {
        let rows = match self.waiting.take() {
            None => self.advance().await?,
            first => first,
        };
        let Some(rows) = rows else { return Ok(None) };
        let mut records = Vec::from_iter(rows.into_iter().map(|row| row.record));
        if let Some((column, text)) = &self.filter {
            let cell =
                |record: &Record| record.get(column).map(|it| normalize(it)).unwrap_or_default();
            // "Overdue 30 days" is overdue, but "Paid in part" is not paid.
            if let Some(longer) =
                records.iter().map(cell).find(|it| it.starts_with(&format!("{text} ")))
            {
                let advice = format!("in a job, write: where {column} is (or contains) {text:?}");
                return Err(Error::invalid(format!(
                    "{longer:?} may or may not be {text:?}; {advice}"
                )));
            }
            records.retain(|record| cell(record) == *text);
        }
        Ok(Some(records))
    }

    /// Moves on, and returns whether there was anywhere to go.
    pub async fn turn(&mut self) -> Result<bool> {
        self.has_ended = self.has_ended || self.advance().await?.is_none();
        Ok(!self.has_ended)
    }

    async fn advance(&mut self) -> Result<Option<Vec<Drawn>>> {
        self.moves += 1;
        if self.moves > MAX_MOVES {
            return Err(stopped(&format!("it goes on for over {MAX_MOVES} pages or scrolls")));
        }
        let session = self.session;
        let has_pages = self.digests.len() > 1;
        match session.go_on_in_list(&self.key, self.all_pages, !has_pages).await? {
            None => Ok(None),
            Some(Onward::Unknown) => Err(stopped(
                "the page counts further rows or pages, and no link to the next can be told",
            )),
            Some(Onward::Scrolled) => self.after_scrolling().await.map(Some),
            Some(Onward::Click { id, is_sure }) => {
                self.clicks += 1;
                let click = session.answering(Answering::No);
                let done = click.execute_unrecorded(Action::click(id), None).await.succeeded()?;
                match done.effect.navigation.as_ref().and_then(|it| it.status) {
                    Some(status @ 400..) => {
                        Err(stopped(&format!("the next page answered HTTP {status}")))
                    }
                    _ => {
                        let complaint =
                            done.effect.signs.lines.iter().any(|line| tells_of_a_breakdown(line))
                                || done.effect.messages.iter().any(|it| it.tone == Tone::Error);
                        let has_stayed = done.effect.navigation.is_none();
                        self.after_clicking(is_sure || complaint && has_stayed, done.effect.busy)
                            .await
                    }
                }
            }
        }
    }

    /// A scroll may bring nothing, and the list still go on.
    async fn after_scrolling(&mut self) -> Result<Vec<Drawn>> {
        let (start, mut has_skipped) = (Instant::now(), false);
        loop {
            let (reading, signs) = self.read().await?;
            match reading {
                Reading::Grown(added, count) => return Ok(self.append(added, count)),
                Reading::Whole(now, count) => {
                    let new = overlap::after_scrolling(&self.drawn, &now);
                    has_skipped = new.is_none();
                    if let Some(new) = new.filter(|new| !new.is_empty()) {
                        (self.drawn, self.count, self.has_grown) = (now, count, false);
                        return Ok(new);
                    }
                }
                Reading::Unchanged | Reading::Absent => {}
            }
            if !self.goes_on_waiting(start, signs).await? {
                return if has_skipped {
                    Err(stopped("it jumped over some rows"))
                } else {
                    Ok(Vec::new())
                };
            }
        }
    }

    async fn after_clicking(&mut self, is_sure: bool, is_busy: bool) -> Result<Option<Vec<Drawn>>> {
        let start = Instant::now();
        loop {
            if !self.has_grown {
                self.session.rewind_list(&self.key).await?;
            }
            let (reading, signs) = self.read().await?;
            let is_absent = matches!(reading, Reading::Absent);
            match reading {
                Reading::Grown(added, count) => return Ok(Some(self.append(added, count))),
                Reading::Whole(now, count)
                    if !now.is_empty() && self.digests.insert(digest_of(&now)) =>
                {
                    let before = std::mem::replace(&mut self.drawn, now.clone());
                    (self.count, self.has_grown) = (count, false);
                    return Ok(Some(overlap::without_repeats(&before, now)));
                }
                _ => {}
            }
            if !self
                .goes_on_waiting(start, Signs { is_loading: signs.is_loading || is_busy, ..signs })
                .await?
            {
                return match (is_absent, is_sure) {
                    (true, _) => Err(stopped("the next page does not have the list")),
                    (false, true) => Err(stopped("the next page did not appear")),
                    (false, false) => Ok(None),
                };
            }
        }
    }

    /// Of a list that has only grown, the earlier rows are not read again.
    async fn read(&self) -> Result<(Reading, Signs)> {
        let ListState { sheet, is_loading, has_failed } =
            self.session.list_rows(&self.key, self.count.saturating_sub(1)).await?;
        let signs = Signs { is_loading, has_failed };
        let Some(sheet) = sheet else { return Ok((Reading::Absent, signs)) };
        let (count, tail) = (sheet.count, overlap::drawn_in(sheet));
        let goes_on =
            tail.first().zip(self.drawn.last()).is_some_and(|(first, last)| first.is(last));
        let reading = match () {
            _ if goes_on && count > self.count => Reading::Grown(tail[1..].to_vec(), count),
            _ if is_loading || goes_on && self.has_grown => Reading::Unchanged,
            _ => match self.session.list_rows(&self.key, 0).await?.sheet {
                Some(whole) => Reading::Whole(overlap::drawn_in(whole.clone()), whole.count),
                None => Reading::Absent,
            },
        };
        Ok((reading, signs))
    }

    fn append(&mut self, rows: Vec<Drawn>, count: usize) -> Vec<Drawn> {
        (self.count, self.has_grown) = (count, true);
        let new = overlap::without_repeats(&self.drawn, rows.clone());
        if !rows.is_empty() {
            self.drawn = rows;
        }
        new
    }

    /// False once a quiet page has had its time.
    async fn goes_on_waiting(&self, start: Instant, signs: Signs) -> Result<bool> {
        let Signs { is_loading: is_busy, has_failed } = signs;
        let patience = if is_busy { self.session.time_limit(PATIENCE) } else { GRACE };
        match (start.elapsed() < patience, has_failed, is_busy) {
            (true, ..) => sleep(POLL).await,
            (false, true, _) => return Err(stopped("the request for more rows failed")),
            (false, false, true) => return Err(stopped("more rows are still loading")),
            (false, false, false) => return Ok(false),
        }
        Ok(true)
    }
}

fn digest_of(rows: &[Drawn]) -> u64 {
    let mut hasher = DefaultHasher::new();
    rows.iter().for_each(|row| row.content().hash(&mut hasher));
    hasher.finish()
}
