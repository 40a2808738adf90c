//! Sampling and verification on host memory.

use std::ops::Range;

use super::{batches, upload_rows};
use crate::dispatch::{Context, Gpu, PreparedSampler, SamplerBuffers};
use crate::dispatch::{capacity::SlotCapacity, results::ResultLayout, sample::MAX_STATEFUL_ROWS};
use crate::error::reserve;
use crate::logits::RawLogits;
use crate::{Draw, NONE, Result, SamplerOptions, Sampling, Shape, Verified};

pub(crate) async fn sample<G: Gpu>(
    context: &Context<G>,
    logits: &RawLogits<'_>,
    requests: &[Sampling],
) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    let job = Job::new(logits, requests, None);
    let (largest, batches) = batches(logits.element, &logits.shape, job.row_bytes());
    let sampler = context.prepare_sampler(logits.element, largest, &job.options)?;
    for rows in batches {
        let results = job.submit(context, &sampler, &rows, &rows)?;
        draws.append(&mut sampler.read_draws_async(G::slice(&results, ..), rows.len()).await?);
    }
    Ok(draws)
}

pub(crate) async fn verify<G: Gpu>(
    context: &Context<G>,
    logits: &RawLogits<'_>,
    requests: &[Sampling],
    drafts: &[&[u32]],
) -> Result<Vec<Verified>> {
    let mut verified = reserve("sequences", requests.len())?;
    let job = Job::new(logits, requests, Some(drafts));
    // A batch holds whole sequences, so at least the longest, but no more slots for that.
    let most_slots = batches(logits.element, &logits.shape, job.row_bytes()).0.rows;
    let at_once = most_slots.clamp(job.longest_draft + 1, MAX_STATEFUL_ROWS);
    let largest = Shape::new(at_once, logits.shape.columns);
    let sampler = context.prepare_sampler(logits.element, largest, &job.options)?;
    let (mut sequences, mut rows) = (0..0, 0..0);
    while sequences.end < drafts.len() {
        (sequences.start, rows.start) = (sequences.end, rows.end);
        for draft in drafts[sequences.start..].iter().take(most_slots) {
            if rows.len() + draft.len() >= at_once {
                break;
            }
            sequences.end += 1;
            rows.end += draft.len() + 1;
        }
        let results = job.submit(context, &sampler, &sequences, &rows)?;
        verified
            .append(&mut sampler.read_verified_async(G::slice(&results, ..), rows.len()).await?);
    }
    Ok(verified)
}

/// One call of the sampler, with or without drafts.
struct Job<'a> {
    logits: &'a RawLogits<'a>,
    requests: &'a [Sampling],
    drafts: Option<&'a [&'a [u32]]>,
    longest_draft: usize,
    options: SamplerOptions,
    capacity: SlotCapacity,
}

impl<'a> Job<'a> {
    fn new(
        logits: &'a RawLogits<'a>,
        requests: &'a [Sampling],
        drafts: Option<&'a [&'a [u32]]>,
    ) -> Self {
        let longest_draft =
            drafts.into_iter().flatten().map(|draft| draft.len()).max().unwrap_or(0);
        let options = SamplerOptions::tightest_for(requests)
            .masks(logits.masks.bits.is_some())
            .verify(drafts.is_some())
            .count_kept(true);
        let capacity = SlotCapacity::least_for(requests, longest_draft);
        Self { logits, requests, drafts, longest_draft, options, capacity }
    }

    /// The most that a row takes of any buffer but the logits.
    fn row_bytes(&self) -> usize {
        let each =
            5 * (usize::from(self.options.adjusts()) + usize::from(self.options.has_transforms()));
        let scratch =
            each * self.logits.shape.columns + 2048 * usize::from(self.options.extra_samplers);
        let results = ResultLayout::new(1, &self.options).words() as usize;
        scratch.max(4 * self.capacity.words().max(results))
    }

    /// Runs some of the requests on their rows, and returns the buffer that gets their results.
    fn submit<G: Gpu>(
        &self,
        context: &Context<G>,
        sampler: &PreparedSampler<G>,
        requests: &Range<usize>,
        rows: &Range<usize>,
    ) -> Result<G::Buffer> {
        let (input, shape) = upload_rows(context, self.logits, rows)?;
        let slots = context.allocate_slots(requests.len(), self.capacity)?;
        slots.write_all(&self.requests[requests.clone()])?;
        let scratch = context.create_buffer(sampler.scratch_bytes())?;
        let results = context.create_buffer(sampler.result_bytes())?;
        let mut buffers =
            SamplerBuffers::new(G::slice(&input, ..), shape, &slots, G::slice(&results, ..))
                .scratch(G::slice(&scratch, ..));

        let (unconditional, masks, mask_map, slot_map, draft_tokens);
        if let Some(bytes) = self.logits.unconditional.filter(|_| self.options.guidance) {
            (unconditional, _) = upload_rows(context, &RawLogits { bytes, ..*self.logits }, rows)?;
            buffers = buffers.unconditional(G::slice(&unconditional, ..));
        }
        if self.options.masks {
            let (words, mask_shape, map) = self.masks_of(rows);
            (masks, mask_map) = (context.upload(&words)?, context.upload(&map)?);
            buffers =
                buffers.masks(G::slice(&masks, ..), mask_shape).mask_map(G::slice(&mask_map, ..));
        }
        if let Some(drafts) = self.drafts {
            let by_row = (0..).zip(&drafts[requests.clone()]).flat_map(|(slot, draft)| {
                draft.iter().chain([&NONE]).map(move |&token| (slot, token))
            });
            let (map, tokens): (Vec<u32>, Vec<u32>) = by_row.unzip();
            (slot_map, draft_tokens) = (context.upload(&map)?, context.upload(&tokens)?);
            buffers = buffers.slot_map(G::slice(&slot_map, ..)).drafts(G::slice(&draft_tokens, ..));
        }
        context.run(&[sampler.bind(&buffers)?])?;
        Ok(results)
    }

    /// The masks that some rows use, cut to the row's width, with their shape and their map.
    fn masks_of(&self, rows: &Range<usize>) -> (Vec<u32>, Shape, Vec<u32>) {
        let RawLogits { masks, shape, .. } = self.logits;
        let width =
            masks.bits.map_or(0, |(_, masks)| masks.columns.min(shape.columns.div_ceil(32)));
        let (mut words, mut map, mut count) = (Vec::new(), Vec::new(), 0);
        for mask in rows.clone().map(|row| masks.of_row(row)) {
            map.push(mask.map_or(NONE, |_| count as u32));
            words.extend_from_slice(mask.map_or(&[], |mask| &mask[..width]));
            count += usize::from(mask.is_some());
        }
        (words, Shape::new(count, width), map)
    }
}
