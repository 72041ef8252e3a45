//! Hands out the rows, here or to workers, and records what comes of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;

use super::assignment::{Assignment, Collected, Report, Workers};
use super::input::Table;
use super::journal::Journal;
use super::pace::Pace;
use super::station::Station;
use super::{Batch, BatchSummary, RowStatus};
use crate::{ChatModel, Error, ErrorKind, Flow, Result};
use webtiller_core::Mask;
use webtiller_core::placeholder::filled_url;

/// Half of what Temporal takes in one message.
pub const MAX_SENT_BYTES: usize = 1 << 20;

pub(super) struct Dispatch<'a> {
    pub batch: &'a Batch,
    pub table: &'a Table,
    pub journal: Mutex<Journal<'a>>,
    /// What all rows share, with the flow as earlier rows have learned or repaired it.
    pub common: Mutex<Assignment>,
    pub model: Option<Arc<dyn ChatModel>>,
    pub mask: &'a Mask,
    pub pace: Pace,
}

impl Dispatch<'_> {
    pub async fn run(self, mut stations: Vec<Station>, rows: Vec<usize>) -> Result<BatchSummary> {
        let rows = Mutex::new(rows.into_iter());
        let next = || rows.lock().next();
        self.show_progress();
        // One row at a time is solved, until there is a flow for the others to replay. A job's first
        // row runs alone too, and logs in for the others.
        let is_first = AtomicBool::new(true);
        let runs_alone = |flow: &Flow| flow.is_a_job() && is_first.swap(false, Ordering::Relaxed);
        let unsolved =
            || self.common.lock().flow.as_ref().is_none_or(runs_alone).then(next).flatten();
        let first = self.serve(&mut stations[0], unsolved).await;
        let others = join_all(stations.iter_mut().map(|station| self.serve(station, next))).await;
        join_all(stations.into_iter().map(Station::close)).await;
        let mut journal = self.journal.lock();
        journal.write_output()?;
        first.and(others.into_iter().collect()).map(|()| journal.summary())
    }

    fn show_progress(&self) {
        let summary = self.journal.lock().summary();
        (self.batch.progress)(&summary);
    }

    async fn serve(&self, station: &mut Station, next: impl Fn() -> Option<usize>) -> Result<()> {
        let control = &self.batch.control;
        while control.proceed().await.is_ok()
            && let Some(row) = next()
        {
            let is_blank = self.table.variables(row).values().all(|cell| cell.trim().is_empty());
            let report = match &self.batch.workers {
                _ if is_blank => Ok(Some(Report::of(
                    RowStatus::Failed,
                    Error::invalid("every cell that the job uses is empty, so it was not run"),
                ))),
                Some(workers) => self.on_workers(row, workers.as_ref()).await,
                None => self.here(row, station).await,
            };
            // Rows that are running end as they would, so that none becomes uncertain.
            report
                .and_then(|report| report.map_or(Ok(()), |report| self.record(row, report)))
                .inspect_err(|_| control.stop())?;
        }
        Ok(())
    }

    /// With its first address.
    fn assign(&self, row: usize) -> (Assignment, String) {
        let mut assignment = self.common.lock().clone();
        assignment.variables.extend(self.table.variables(row));
        let url = filled_url(assignment.first_url().unwrap_or_default(), &assignment.variables);
        (assignment, url)
    }

    /// `None` if the batch is stopped first.
    async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        self.batch.control.unless_stopped(wait.map(Ok)).await.ok()
    }

    async fn here(&self, row: usize, station: &mut Station) -> Result<Option<Report>> {
        let (assignment, url) = self.assign(row);
        let Some(()) = self.unless_stopped(self.pace.wait_for_turn(&url)).await else {
            return Ok(None);
        };
        let begin = async { self.journal.lock().start(row) };
        station.run(&assignment, self.model.clone(), begin.boxed()).await.map(Some)
    }

    async fn on_workers(&self, row: usize, workers: &dyn Workers) -> Result<Option<Report>> {
        loop {
            let earlier = self.journal.lock().ticket(row);
            let ticket = if let Some(ticket) = earlier {
                ticket
            } else {
                let (assignment, url) = self.assign(row);
                let turn = async {
                    (self.pace.place_in_queue(&url).await, self.pace.wait_for_turn(&url).await).0
                };
                let Some(place) = self.unless_stopped(turn).await else { return Ok(None) };
                if let Err(error) = self.may_leave(&assignment) {
                    return Ok(Some(Report::of(RowStatus::Failed, error)));
                }
                let ticket = self.journal.lock().send(row)?;
                workers.send(&ticket, &assignment).await?;
                if place.is_some() {
                    self.unless_stopped(workers.await_start(&ticket)).await.transpose()?;
                    self.pace.note_start(&url);
                }
                ticket
            };
            match workers.collect(&ticket, &self.batch.control).await? {
                Collected::Ran(report) => return Ok(Some(*report)),
                Collected::Left => return Ok(None),
                Collected::Withdrawn => self.journal.lock().take_back(row)?,
                Collected::Refused(error) => {
                    return self.journal.lock().take_back(row).and(Err(error));
                }
            }
        }
    }

    /// What is sent to workers stays in the queue's history.
    fn may_leave(&self, assignment: &Assignment) -> Result<()> {
        let plain = json!(assignment);
        let mut masked = plain.clone();
        self.mask.apply(&mut masked);
        if masked != plain {
            return Err(Error::new(
                ErrorKind::SecretRefused,
                "the row or the job holds a secret's value, so it was not sent; write the secret's {{name}} in the job instead",
            ));
        }
        if plain.to_string().len() > MAX_SENT_BYTES {
            return Err(Error::invalid(
                "the row and its flow are over 1 MiB, so it was not sent; shorten it",
            ));
        }
        Ok(())
    }

    fn record(&self, row: usize, mut report: Report) -> Result<()> {
        let fatal_error = report.fatal_error();
        if let (Some(error), RowStatus::Failed) = (&fatal_error, report.status) {
            return self.journal.lock().take_back(row).and(Err(error.clone()));
        }
        if let Some(flow) = report.flow.take() {
            let mut common = self.common.lock();
            common.task.iter().try_for_each(|task| self.journal.lock().learn(task, &flow))?;
            common.flow = Some(flow);
        }
        if let Some(flow) = self.common.lock().flow.as_mut().filter(|_| !report.patches.is_empty())
        {
            flow.patch(&report.patches);
            flow.save_beside_its_job();
        }
        self.journal.lock().end(row, report)?;
        self.show_progress();
        fatal_error.map_or(Ok(()), Err)
    }
}
