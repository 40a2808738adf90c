//! The token at which the running mass crosses top-p.
//!
//! The chunks near the best token put their mass into bins of distance, so that only one bin's tokens are
//! ranked. Of those further off only the total is taken, and of the furthest only a bound. If that does
//! not settle the crossing, all go into the bins.

use multiversion::multiversion;

use super::max_score::MaxScore;
use super::ranking::{CHUNK, Entry};
use super::row::{Row, count_at_least};
use crate::exact::fixed::FRACTION_BITS;
use crate::exact::mass::{MASS_BITS, mass, mass_mantissa, scaled_mass, top_p_goal};

/// A bin is a sixteenth of a unit wide.
const BIN_BITS: u32 = FRACTION_BITS - 4;
/// From this distance on, a token weighs nothing.
const WEIGHTLESS: u32 = (MASS_BITS + 1) << FRACTION_BITS;
/// Past this one, a chunk seldom holds the crossing.
const NEAR: u32 = 12 << FRACTION_BITS;
/// Past this one, it is light.
const HEAVY: u32 = 26 << FRACTION_BITS;
const BINS: usize = (WEIGHTLESS >> BIN_BITS) as usize;

type Bins = [u64; BINS];

pub(super) struct TopP<'a> {
    pub row: &'a Row<'a>,
    pub max_score: MaxScore,
    /// A lower logit has no mass.
    pub lowest: f32,
    pub fraction: u32,
    pub drops_crossing: bool,
}

pub(super) struct Crossing {
    pub entry: Entry,
    pub rank: usize,
    /// By how much the running mass passes the goal there.
    excess: u64,
}

impl TopP<'_> {
    /// Among the row's best tokens, by their own mass or the whole row's. It leaves those that rank
    /// before the crossing at the front.
    pub fn in_list(&self, listed: &mut [Entry], of_whole_row: bool) -> Option<Crossing> {
        let total = match of_whole_row {
            true => total_mass(self.row, self.max_score, self.lowest, [f32::MIN, f32::NAN]),
            false => self.weigh(listed),
        };
        self.select(listed, top_p_goal(total, self.fraction, self.drops_crossing))
    }

    pub fn in_row(&self) -> Option<Crossing> {
        let (mut bins, [near, heavy]) =
            ([0; BINS], [NEAR - 1, HEAVY].map(|far| self.max_score.floor(far)));
        weigh_chunks(self, &mut bins, near, f32::NAN);
        let others = total_mass(self.row, self.max_score, self.lowest, [heavy, near]);
        let whole_bins = &bins[..(NEAR >> BIN_BITS) as usize];
        let found = self.in_bins(whole_bins, bins.iter().sum::<u64>() + others);
        // The goal grows by no more than the total does.
        let most_left = CHUNK as u64 * light_maxima_bound(self, heavy);
        found.filter(|crossing| crossing.excess >= most_left).or_else(|| {
            weigh_chunks(self, &mut bins, f32::MIN, near);
            self.in_bins(&bins, bins.iter().sum())
        })
    }

    fn in_bins(&self, bins: &[u64], total: u64) -> Option<Crossing> {
        let mut missing = top_p_goal(total, self.fraction, self.drops_crossing);
        let mut bin = 0;
        while *bins.get(bin)? < missing {
            (bin, missing) = (bin + 1, missing - bins[bin]);
        }
        let floor_of = |bins: usize| self.max_score.floor(((bins as u32) << BIN_BITS) - 1);
        let before = if bin == 0 { f32::NAN } else { floor_of(bin) };
        let mut entries = tokens_between(self.row, floor_of(bin + 1), before);
        let crossing = self.select(&mut entries, missing)?;
        Some(Crossing { rank: count_at_least(self.row, before) + crossing.rank, ..crossing })
    }

    /// It halves the range that holds the crossing, so it takes linear time and never sorts.
    fn select(&self, entries: &mut [Entry], goal: u64) -> Option<Crossing> {
        let (mut start, mut end, mut missing) = (0, entries.len(), goal);
        while end - start > 1 {
            let middle = start.midpoint(end);
            entries[start..end].select_nth_unstable(middle - start);
            let better_half = self.weigh(&entries[start..middle]);
            if better_half >= missing {
                end = middle;
            } else {
                missing -= better_half;
                start = middle;
            }
        }
        let excess = self.weigh(&entries[start..end]).checked_sub(missing)?;
        Some(Crossing { entry: entries[start], rank: start, excess })
    }

    fn weigh(&self, entries: &[Entry]) -> u64 {
        let logits = entries.iter().map(|&entry| self.row.logit(entry));
        let counted = logits.filter(|&logit| logit >= self.lowest);
        counted.map(|logit| mass(self.max_score.distance(logit))).sum()
    }

    /// No lower logit has mass, and from here up `near_distance` holds.
    fn floor(&self) -> f32 {
        self.lowest.max(self.max_score.floor(WEIGHTLESS - 1))
    }
}

/// Whether a logit reaches `low`, and not `high`. None reaches NaN.
#[inline(always)]
fn is_between(logit: f32, low: f32, high: f32) -> bool {
    (logit >= low) & !logit.ge(&high)
}

/// Of the tokens from a logit up, in the chunks whose maxima lie between two floors.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn total_mass(row: &Row, max_score: MaxScore, lowest: f32, between: [f32; 2]) -> u64 {
    let (floor, mut total) = (lowest.max(max_score.floor(WEIGHTLESS - 1)), 0);
    let chunks = row.chunks_reaching(between[0].max(floor));
    for chunk in chunks.filter(|&chunk| !row.maxima[chunk as usize].ge(&between[1])) {
        let (logits, mut distances) = (row.chunk(chunk), [0; CHUNK]);
        for lane in 0..CHUNK {
            let distance = max_score.near_distance(logits[lane]);
            distances[lane] = if logits[lane] >= floor { distance } else { WEIGHTLESS };
        }
        // In two sums of 32 bits, a vector has twice the lanes.
        let (mut highs, mut lows) = (0, 0);
        for distance in distances {
            let (high, low) = split_mass(distance);
            (highs, lows) = (highs + high, lows + low);
        }
        total += (u64::from(highs) << 16) + u64::from(lows);
    }
    total
}

/// A mass's bits from 16 up, and the rest, for a distance of at most `WEIGHTLESS`.
#[inline(always)]
fn split_mass(distance: u32) -> (u32, u32) {
    let (mantissa, units) = (mass_mantissa(distance), distance >> FRACTION_BITS);
    let low = mantissa << 16_u32.saturating_sub(units) >> units.saturating_sub(16);
    (mantissa >> units.min(31), low & 0xFFFF)
}

/// Adds the chunks whose maxima lie between two floors.
#[multiversion(targets("x86_64+avx2"))]
fn weigh_chunks(top_p: &TopP, bins: &mut Bins, low: f32, high: f32) {
    let (row, max_score, floor) = (top_p.row, top_p.max_score, top_p.floor());
    let chunks = row.chunks_reaching(low.max(floor));
    for chunk in chunks.filter(|&chunk| is_between(row.maxima[chunk as usize], low, high)) {
        // Short loops, each at its own width, keep more tokens in flight than one long one.
        let (logits, mut distances, mut mantissas) = (row.chunk(chunk), [0; CHUNK], [0; CHUNK]);
        for lane in 0..CHUNK {
            distances[lane] = max_score.near_distance(logits[lane]);
        }
        for lane in 0..CHUNK {
            let counts = logits[lane] >= floor;
            mantissas[lane] = if counts { mass_mantissa(distances[lane]) } else { 0 };
            // Adding nothing to one bin over and over would make each sum wait for the last.
            distances[lane] = if counts { distances[lane] } else { (lane as u32) << BIN_BITS };
        }
        for (distance, mantissa) in distances.into_iter().zip(mantissas) {
            bins[(distance >> BIN_BITS) as usize] += scaled_mass(mantissa, distance);
        }
    }
}

/// The sum, over the light chunks, of a mass that none of a chunk's tokens exceeds.
#[multiversion(targets("x86_64+avx2"))]
fn light_maxima_bound(top_p: &TopP, heavy: f32) -> u64 {
    let (max_score, floor, mut sum) = (top_p.max_score, top_p.floor(), 0);
    for &max in &top_p.row.maxima {
        let units = (max_score.near_distance(max) >> FRACTION_BITS).min(MASS_BITS);
        sum += if is_between(max, floor, heavy) { 1 << (MASS_BITS - units) } else { 0 };
    }
    sum
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn tokens_between(row: &Row, low: f32, high: f32) -> Vec<Entry> {
    let mut entries = Vec::new();
    for chunk in row.chunks_reaching(low) {
        entries.extend(row.passing(chunk, |logit| is_between(logit, low, high)));
    }
    entries
}

#[test]
fn the_two_parts_are_the_mass() {
    for distance in (0..=WEIGHTLESS).rev().step_by(4093).chain([0]) {
        let (high, low) = split_mass(distance);
        assert_eq!(u64::from(high) << 16 | u64::from(low), mass(distance), "{distance}");
    }
}

#[test]
fn a_light_tail_moves_the_crossing_as_if_every_token_were_weighed() {
    let mut rng = fastrand::Rng::with_seed(1);
    for tail in [-7.0, -8.0, -9.0, -17.0, -18.1, -22.0, -28.0, -29.0] {
        let mut logits: Vec<f32> = (0..20_000).map(|_| tail - rng.f32()).collect();
        (logits[7], logits[9000]) = (0.0, 0.0);
        let (row, max_score) = (&Row::new(logits), MaxScore::new(0.0, 1.0));
        // Around a half, and so near the whole that the tail may hold the crossing.
        for fraction in [0, (1 << 31) - 999, 1 << 31, (1 << 31) + 999, !0 << 12, !0 << 8] {
            let top_p = TopP { row, max_score, lowest: f32::MIN, fraction, drops_crossing: false };
            let crossings = [top_p.in_row(), top_p.in_list(&mut row.best(usize::MAX), false)];
            let [binned, listed] = crossings.map(|found| found.map(|at| (at.rank, at.entry.index)));
            assert!(binned.is_some() && binned == listed, "{tail}, {fraction}: {binned:?}");
        }
    }
}
