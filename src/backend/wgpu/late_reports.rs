//! A browser reports an error after the call that caused it has returned, and work that failed leaves
//! zeros or old results, which would pass for an answer. Nothing tells which buffers those are in, so
//! the first error is also that of every later call on the context.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::future::{FutureExt, Shared};

use crate::Result;
use crate::wait::Task;

type Reports = VecDeque<Shared<Task<'static, ()>>>;

/// Those that are still to come, or else an error at their front.
#[derive(Debug, Default)]
pub(super) struct LateReports(Mutex<Reports>);

impl LateReports {
    pub fn add(
        &self,
        reports: impl Iterator<Item: Future<Output = Result<()>> + Send + 'static>,
    ) -> Result<()> {
        self.lock().extend(reports.map(|report| report.boxed().shared()));
        self.check()
    }

    /// By those that have come in.
    pub fn check(&self) -> Result<()> {
        let mut reports = self.lock();
        while let Some(outcome) = reports.front().and_then(|next| next.clone().now_or_never()) {
            outcome?;
            reports.pop_front();
        }
        Ok(())
    }

    /// By all that were asked for so far.
    pub async fn wait(&self) -> Result<()> {
        let reports = self.lock().clone();
        for report in reports {
            report.await?;
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Reports> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
