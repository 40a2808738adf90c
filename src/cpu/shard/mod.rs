//! A split vocabulary: what a shard offers, and the merge of all the offers.

mod gathered;
mod merge;
mod offer;
mod print;
pub(crate) mod top_k;

use std::borrow::Cow;

use super::cores::fill_each;
use super::verify::verify_by;
use crate::error::{reserve, zeros};
use crate::ops::record::Layout;
use crate::{Draft, Draw, Element, Logits, Result, Sampling, Shape, Status, Verified};

/// One shard's part in sampling a batch.
#[derive(Clone, Debug)]
pub(crate) struct Call<'a, T> {
    /// Without their padding.
    pub logits: Logits<'a, T>,
    pub requests: &'a [Sampling],
    pub drafts: Option<&'a [Draft<'a>]>,
    pub layout: Layout,
    /// What every shard's call must have alike.
    agreed: u32,
}

impl<'a, T: Element> Call<'a, T> {
    pub fn new(
        logits: Logits<'a, T>,
        requests: &'a [Sampling],
        drafts: Option<&'a [Draft<'a>]>,
        layout: Layout,
    ) -> Self {
        let drafted = print::drafts_print(requests, drafts.unwrap_or_default());
        let agreed = layout.agreed(logits.batch().rows).wrapping_add(drafted);
        Self { logits, requests, drafts, layout, agreed }
    }

    pub fn batch(&self) -> Shape {
        Shape::new(self.logits.batch().rows, self.layout.shard.vocabulary)
    }

    /// With the first round's records, it is the second round's.
    pub fn offer(&self, gathered: Option<&[u32]>) -> Result<Vec<u32>> {
        let (requests, width) = (self.requests_by_row()?, self.layout.words);
        let mut records = zeros("record", requests.len().saturating_mul(width))?;
        fill_each(&mut records, width, self.logits.shape.columns, |row, record| {
            let gathered = gathered.map(|all| self.open(all, row, &requests[row])).transpose()?;
            self.offer_row(row, &requests[row], gathered.as_ref(), record);
            Ok(())
        })?;
        Ok(records)
    }

    pub fn merge(&self, gathered: &[u32]) -> Result<Vec<Draw>> {
        let mut draws = reserve("draws", self.requests.len())?;
        draws.resize(self.requests.len(), Draw::empty(Status::OK));
        fill_each(&mut draws, 1, self.batch().columns, |row, own| {
            own[0] = self.merge_row(gathered, row, &self.requests[row], None)?;
            Ok(())
        })?;
        Ok(draws)
    }

    pub fn verify(&self, gathered: &[u32], drafts: &[Draft]) -> Result<Vec<Verified>> {
        verify_by(self.batch(), self.requests, drafts, |row, request, draft| {
            self.merge_row(gathered, row, request, draft)
        })
    }

    /// Each as if the drafts that lead to its row were accepted.
    fn requests_by_row(&self) -> Result<Cow<'_, [Sampling]>> {
        let Some(drafts) = self.drafts else { return Ok(self.requests.into()) };
        let mut rows = reserve("requests", self.batch().rows)?;
        for (request, draft) in self.requests.iter().zip(drafts) {
            let first = rows.len();
            rows.push(request.clone());
            for (node, &token) in draft.tokens.iter().enumerate() {
                let mut own = rows[first + draft.parent_of(node).wrapping_add(1) as usize].clone();
                own.advance(&Draw { token: Some(token), ..Draw::empty(Status::OK) });
                rows.push(own);
            }
        }
        Ok(rows.into())
    }
}
