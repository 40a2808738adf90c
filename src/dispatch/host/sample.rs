//! Sampling and verification on host memory.

use std::ops::Range;

use super::{batches, upload_rows};
use crate::dispatch::{Context, Gpu, PreparedSampler, SamplerBuffers};
use crate::dispatch::{capacity::SlotCapacity, results::ResultLayout, sample::MAX_STATEFUL_ROWS};
use crate::error::reserve;
use crate::logits::RawLogits;
use crate::{Draft, Draw, NONE, Result, SamplerOptions, Sampling, Shape, Verified};

pub(crate) async fn sample<G: Gpu>(
    context: &Context<G>,
    logits: &RawLogits<'_>,
    requests: &[Sampling],
) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    let job = Job::new(logits, requests, None);
    let (largest, batches) = job.batches();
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
    drafts: &[Draft<'_>],
) -> Result<Vec<Verified>> {
    let mut verified = reserve("sequences", requests.len())?;
    let job = Job::new(logits, requests, Some(drafts));
    // A batch holds whole sequences, so at least the longest, but no more slots for that.
    let most_slots = job.batches().0.rows;
    let at_once = most_slots.clamp(job.longest_draft + 1, MAX_STATEFUL_ROWS);
    let largest = Shape::new(at_once, job.batch.columns);
    let sampler = context.prepare_sampler(logits.element, largest, &job.options)?;
    let (mut sequences, mut rows) = (0..0, 0..0);
    while sequences.end < drafts.len() {
        (sequences.start, rows.start) = (sequences.end, rows.end);
        for draft in drafts[sequences.start..].iter().take(most_slots) {
            if rows.len() + draft.tokens.len() >= at_once {
                break;
            }
            sequences.end += 1;
            rows.end += draft.tokens.len() + 1;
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
    drafts: Option<&'a [Draft<'a>]>,
    batch: Shape,
    longest_draft: usize,
    options: SamplerOptions,
    capacity: SlotCapacity,
}

impl<'a> Job<'a> {
    fn new(
        logits: &'a RawLogits<'a>,
        requests: &'a [Sampling],
        drafts: Option<&'a [Draft<'a>]>,
    ) -> Self {
        let longest_draft =
            drafts.into_iter().flatten().map(|draft| draft.tokens.len()).max().unwrap_or(0);
        let options = SamplerOptions::tightest_for(requests)
            .masks(logits.masks.bits.is_some())
            .verify(drafts.is_some())
            .trees(drafts.into_iter().flatten().any(|draft| draft.parents.is_some()))
            .draft_probs(drafts.into_iter().flatten().any(|draft| draft.probs.is_some()))
            .token_map(logits.maps.tokens.is_some())
            .count_kept(true);
        let capacity = SlotCapacity::least_for(requests, longest_draft);
        let batch = logits.maps.batch(&logits.shape);
        Self { logits, requests, drafts, batch, longest_draft, options, capacity }
    }

    fn batches(&self) -> (Shape, impl Iterator<Item = Range<usize>> + use<>) {
        let RawLogits { element, shape, maps, .. } = self.logits;
        let stride = if maps.rows.is_some() { shape.columns } else { shape.stride };
        batches(*element, &self.batch.with_stride(stride), self.row_bytes())
    }

    /// The most that a row takes of any buffer but the logits.
    fn row_bytes(&self) -> usize {
        let stages = [self.options.adjusts(), self.options.copies_rows(), self.options.draft_probs];
        let each = 5 * stages.into_iter().map(usize::from).sum::<usize>();
        let scratch = each * self.batch.columns
            + 2048 * usize::from(self.options.extra_samplers || self.options.trees);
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
        let (input, shape) = self.upload(context, self.logits.bytes, rows)?;
        let slots = context.allocate_slots(requests.len(), self.capacity)?;
        slots.write_all(&self.requests[requests.clone()])?;
        let scratch = context.create_buffer(sampler.scratch_bytes())?;
        let results = context.create_buffer(sampler.result_bytes())?;
        let mut buffers =
            SamplerBuffers::new(G::slice(&input, ..), shape, &slots, G::slice(&results, ..))
                .scratch(G::slice(&scratch, ..));

        let (unconditional, masks, mask_map, token_map, slot_map, draft_tokens, parents, probs);
        if let Some(bytes) = self.logits.unconditional.filter(|_| self.options.guidance) {
            (unconditional, _) = self.upload(context, bytes, rows)?;
            buffers = buffers.unconditional(G::slice(&unconditional, ..));
        }
        if self.options.masks {
            let (words, mask_shape, map) = self.masks_of(rows);
            (masks, mask_map) = (context.upload(&words)?, context.upload(&map)?);
            buffers =
                buffers.masks(G::slice(&masks, ..), mask_shape).mask_map(G::slice(&mask_map, ..));
        }
        if let Some((map, vocabulary)) = self.logits.maps.tokens {
            token_map = context.upload(&map[..shape.columns])?;
            buffers = buffers.token_map(G::slice(&token_map, ..), vocabulary);
        }
        if let Some(drafts) = self.drafts {
            let by_row = |entry: fn(u32, &Draft, usize) -> u32| {
                let rows = (0..).zip(&drafts[requests.clone()]).flat_map(|(slot, draft)| {
                    (0..=draft.tokens.len()).map(move |node| entry(slot, draft, node))
                });
                context.upload(&Vec::from_iter(rows))
            };
            slot_map = by_row(|slot, _, _| slot)?;
            draft_tokens = by_row(|_, draft, node| *draft.tokens.get(node).unwrap_or(&NONE))?;
            buffers = buffers.slot_map(G::slice(&slot_map, ..)).drafts(G::slice(&draft_tokens, ..));
            if self.options.trees {
                parents = by_row(|_, draft, node| {
                    draft.tokens.get(node).map_or(NONE, |_| draft.parent_of(node))
                })?;
                buffers = buffers.parents(G::slice(&parents, ..));
            }
            if self.options.draft_probs {
                probs = context.upload(&self.probs_of(&drafts[requests.clone()], rows.len())?)?;
                buffers = buffers.draft_probs(G::slice(&probs, ..));
            }
        }
        context.run(&[sampler.bind(&buffers)?])?;
        Ok(results)
    }

    /// A row map is followed here, as on the device all the logits would have to fit one binding.
    fn upload<G: Gpu>(
        &self,
        context: &Context<G>,
        bytes: &[u8],
        rows: &Range<usize>,
    ) -> Result<(G::Buffer, Shape)> {
        let RawLogits { element, shape, maps, .. } = self.logits;
        if maps.rows.is_none() {
            return upload_rows(context, &RawLogits { bytes, ..*self.logits }, rows);
        }
        let width = shape.columns * element.bytes();
        let mut copies = reserve("logits", rows.len() * width)?;
        for row in rows.clone().filter(|_| width > 0) {
            let first = shape.row_start(maps.source_of(row)) as usize * element.bytes();
            copies.extend_from_slice(&bytes[first..][..width]);
        }
        Ok((context.upload(&copies)?, Shape::new(rows.len(), shape.columns)))
    }

    /// A row for each of some drafts' rows. Zeros leave a token to be matched.
    fn probs_of(&self, drafts: &[Draft], rows: usize) -> Result<Vec<f32>> {
        let mut all = reserve("draft_probs", rows * self.batch.columns)?;
        for draft in drafts {
            let end = all.len() + (draft.tokens.len() + 1) * self.batch.columns;
            all.extend_from_slice(draft.probs.unwrap_or_default());
            all.resize(end, 0.0);
        }
        Ok(all)
    }

    /// The masks that some rows use, cut to the row's width, with their shape and their map.
    fn masks_of(&self, rows: &Range<usize>) -> (Vec<u32>, Shape, Vec<u32>) {
        let (masks, shape) = (self.logits.masks, self.batch);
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
