//! A row to sample from, with the maximum of each chunk, by which most chunks are passed over.

use std::borrow::Cow;

use multiversion::multiversion;

use super::ranking::{Best, CHUNK, Entry, best_of_row};

pub(super) struct Row<'a> {
    pub logits: Cow<'a, [f32]>,
    /// No NaN counts, so a chunk of nothing else has −inf.
    pub maxima: Vec<f32>,
}

impl<'a> Row<'a> {
    pub fn new(logits: impl Into<Cow<'a, [f32]>>) -> Self {
        let logits = logits.into();
        Self { maxima: chunk_maxima(&logits), logits }
    }

    pub fn logit(&self, entry: Entry) -> f32 {
        self.logits[entry.index as usize]
    }

    /// The chunks that have a logit of at least `floor`.
    pub fn chunks_reaching(&self, floor: f32) -> impl Iterator<Item = u32> {
        (0..).zip(&self.maxima).filter(move |&(_, &max)| max >= floor).map(|(chunk, _)| chunk)
    }

    /// The same with no branch, for where many may.
    pub fn list_reaching(&self, floor: f32) -> Vec<u32> {
        let (mut chunks, mut count) = (vec![0; self.maxima.len()], 0);
        for (chunk, &max) in (0..).zip(&self.maxima) {
            chunks[count] = chunk;
            count += usize::from(max >= floor);
        }
        chunks.truncate(count);
        chunks
    }

    #[inline(always)]
    pub fn chunk(&self, chunk: u32) -> [f32; CHUNK] {
        filled(&self.logits[chunk as usize * CHUNK..])
    }

    /// A chunk's tokens whose logits pass a test.
    #[inline(always)]
    pub fn passing<Test: Fn(f32) -> bool>(
        &self,
        chunk: u32,
        passes: Test,
    ) -> impl Iterator<Item = Entry> {
        let flags =
            (0..).zip(self.chunk(chunk)).map(|(bit, logit)| u32::from(passes(logit)) << bit);
        let (mut flags, logits) = (flags.fold(0, |all, flag| all | flag), &self.logits[..]);
        (0..flags.count_ones()).map(move |_| {
            let token = chunk * CHUNK as u32 + flags.trailing_zeros();
            flags &= flags - 1;
            Entry::new(logits[token as usize], token, false)
        })
    }

    /// The first `k` tokens above −inf, in no order. None is below the k-th best maximum.
    pub fn best(&self, k: usize) -> Vec<Entry> {
        let chunks = best_of_row(&self.maxima, k, false);
        let worst = chunks.iter().max().filter(|_| chunks.len() == k);
        let floor = worst.map_or(f32::MIN, |chunk| self.maxima[chunk.index as usize].max(f32::MIN));
        let mut best = Best::new(k);
        for chunk in self.chunks_reaching(floor) {
            // A tie goes to the entry that was dropped, as its index is lower.
            let dropped = best.first_dropped.map(|dropped| self.logit(dropped));
            let may_enter = |logit: f32| dropped.map_or(logit >= floor, |bar| logit > bar);
            if may_enter(self.maxima[chunk as usize]) {
                self.passing(chunk, may_enter).for_each(|entry| best.offer(entry));
            }
        }
        best.finish()
    }
}

/// The first chunk, filled up with NaN, which passes no floor.
#[inline(always)]
pub(super) fn filled(logits: &[f32]) -> [f32; CHUNK] {
    logits.first_chunk().copied().unwrap_or_else(|| {
        let mut chunk = [f32::NAN; CHUNK];
        chunk[..logits.len()].copy_from_slice(logits);
        chunk
    })
}

/// It compares integers, as on aarch64 a maximum of floats is lost to a signalling NaN.
#[inline(always)]
pub(super) fn max_of(chunk: [f32; CHUNK]) -> f32 {
    // Its own inverse: it turns the order of negative floats around.
    let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let mut highest = i32::MIN;
    for logit in chunk {
        let logit = if logit.is_nan() { f32::NEG_INFINITY } else { logit };
        highest = highest.max(ordered(logit.to_bits() as i32));
    }
    f32::from_bits(ordered(highest) as u32)
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn chunk_maxima(logits: &[f32]) -> Vec<f32> {
    let mut maxima = vec![0.0; logits.len().div_ceil(CHUNK)];
    for (max, chunk) in maxima.iter_mut().zip(logits.chunks(CHUNK)) {
        *max = max_of(filled(chunk));
    }
    maxima
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn count_at_least(row: &Row, floor: f32) -> usize {
    let count = |logits: &[f32]| {
        logits.iter().map(|&logit| u32::from(logit >= floor)).sum::<u32>() as usize
    };
    match count(&row.maxima) < row.maxima.len() / 4 {
        true => row.chunks_reaching(floor).map(|chunk| count(&row.chunk(chunk))).sum(),
        false => count(&row.logits),
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn has_nan(logits: &[f32]) -> bool {
    logits.iter().map(|logit| u32::from(logit.is_nan())).fold(0, |any, flag| any | flag) != 0
}
