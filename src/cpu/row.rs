//! A row to sample from, with the maximum of each chunk, by which most chunks are passed over.

use multiversion::multiversion;

use super::ranking::{Best, CHUNK, Entry, best_of_row};

pub(super) struct Row<'a> {
    pub logits: &'a [f32],
    /// No NaN counts, so a chunk of nothing else has −inf.
    pub maxima: Vec<f32>,
}

impl<'a> Row<'a> {
    pub fn new(logits: &'a [f32]) -> Self {
        Self { logits, maxima: chunk_maxima(logits) }
    }

    pub fn logit(&self, entry: Entry) -> f32 {
        self.logits[entry.index as usize]
    }

    /// The chunks that have a logit of at least `floor`.
    pub fn chunks_reaching(&self, floor: f32) -> impl Iterator<Item = u32> {
        (0..).zip(&self.maxima).filter(move |&(_, &max)| max >= floor).map(|(chunk, _)| chunk)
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
    ) -> impl Iterator<Item = Entry> + use<'a, Test> {
        let flags =
            (0..).zip(self.chunk(chunk)).map(|(bit, logit)| u32::from(passes(logit)) << bit);
        let (mut flags, logits) = (flags.fold(0, |all, flag| all | flag), self.logits);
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
#[multiversion(targets("x86_64+avx2"))]
fn chunk_maxima(logits: &[f32]) -> Vec<f32> {
    // Its own inverse: it turns the order of negative floats around.
    let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let mut maxima = vec![0.0; logits.len().div_ceil(CHUNK)];
    for (max, chunk) in maxima.iter_mut().zip(logits.chunks(CHUNK)) {
        let mut highest = i32::MIN;
        for logit in filled(chunk) {
            let logit = if logit.is_nan() { f32::NEG_INFINITY } else { logit };
            highest = highest.max(ordered(logit.to_bits() as i32));
        }
        *max = f32::from_bits(ordered(highest) as u32);
    }
    maxima
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn count_at_least(logits: &[f32], floor: f32) -> usize {
    logits.iter().map(|&logit| u32::from(logit >= floor)).sum::<u32>() as usize
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn has_nan(logits: &[f32]) -> bool {
    logits.iter().map(|logit| u32::from(logit.is_nan())).fold(0, |any, flag| any | flag) != 0
}
