//! The tokens that are still kept, their statistics, and the ways to keep fewer.

use crate::cpu::filter::Kept;
use crate::cpu::log_probs::COLDEST;
use crate::cpu::max_score::MaxScore;
use crate::cpu::ranking::Entry;
use crate::cpu::row::{Row, count_at_least};
use crate::cpu::top_p::{tokens_between, total_mass};
use crate::exact::mass::{MASS_BITS, mass, weighted_mass};
use crate::exact::real::{ONE, fixed, fixed_log2, scaled_float};

/// Added to a bar on the distance, so that a probability which equals its bar passes.
pub(super) const SLACK: u32 = 64;

pub(in crate::cpu) struct Range<'a> {
    pub row: &'a Row<'a>,
    /// What its masses are measured at.
    pub temperature: f32,
    /// How many llama.cpp would have in its list, which holds banned tokens until a filter drops them.
    pub candidates: usize,
    first: Entry,
    /// In any order. `None` is all of the row.
    listed: Option<Vec<Entry>>,
}

impl<'a> Range<'a> {
    pub fn new(row: &'a Row, temperature: f32) -> Option<Self> {
        let first = *row.best(1).first()?;
        Some(Self { row, temperature, candidates: row.logits.len(), first, listed: None })
    }

    pub fn best_logit(&self) -> f32 {
        self.row.logit(self.first)
    }

    pub(super) fn max_score(&self) -> MaxScore {
        MaxScore::new(self.best_logit(), self.temperature.max(COLDEST))
    }

    pub fn count(&self) -> usize {
        self.listed.as_ref().map_or_else(|| count_at_least(self.row, f32::MIN), Vec::len)
    }

    pub(super) fn kept(&self) -> Option<Kept> {
        match &self.listed {
            Some(entries) => Kept::listed(self.row, entries),
            None => Some(Kept::down_to(self.row, self.first, f32::MIN)),
        }
    }

    /// Each token with its distance.
    pub(super) fn distances(&mut self) -> impl Iterator<Item = (Entry, u32)> {
        let (row, max_score) = (self.row, self.max_score());
        let entries = self.listed.get_or_insert_with(|| tokens_between(row, f32::MIN, f32::NAN));
        entries.iter().map(move |&entry| (entry, max_score.distance(row.logit(entry))))
    }

    pub fn mass(&self) -> u64 {
        let max_score = self.max_score();
        let weigh = |&entry: &Entry| mass(max_score.distance(self.row.logit(entry)));
        match &self.listed {
            Some(entries) => entries.iter().map(weigh).sum(),
            None => total_mass(self.row, max_score, f32::MIN, [f32::MIN, f32::NAN]),
        }
    }

    /// The surprise of its best token. Any other's is that and its distance.
    pub fn least_surprise(&self) -> u32 {
        fixed_log2(self.mass()).saturating_sub(MASS_BITS * ONE)
    }

    /// The distance of a token whose surprise is the entropy.
    pub fn mean_distance(&mut self) -> u32 {
        let weighted = self.distances().map(|(_, distance)| weighted_mass(distance)).sum();
        fixed(scaled_float(weighted, 0) / scaled_float(self.mass(), 0))
    }

    /// The furthest distance at which a token has no more surprise than this, if any has.
    pub fn reach_of(&self, surprise: u32) -> Option<u32> {
        match surprise {
            u32::MAX => Some(surprise),
            _ => (surprise + SLACK).checked_sub(self.least_surprise()),
        }
    }

    /// Its first `k` tokens, in any order.
    pub(super) fn best(&self, k: usize) -> Vec<Entry> {
        let Some(mut entries) = self.listed.clone() else { return self.row.best(k) };
        if k < entries.len() {
            entries.select_nth_unstable(k);
            entries.truncate(k);
        }
        entries
    }

    pub(super) fn reaching(&self, floor: f32) -> Vec<Entry> {
        let reaches = |entry: &&Entry| self.row.logit(**entry) >= floor;
        match &self.listed {
            Some(entries) => entries.iter().filter(reaches).copied().collect(),
            None => tokens_between(self.row, floor, f32::NAN),
        }
    }

    /// Keeps some of its tokens, and at least one.
    pub(super) fn keep(&mut self, entries: Vec<Entry>) {
        self.first = entries.iter().copied().min().unwrap_or(self.first);
        self.listed = Some(entries);
    }

    pub fn keep_top_k(&mut self, k: usize) {
        self.keep(self.best(k));
        self.candidates = self.candidates.min(k);
    }

    /// As a filter by probability does, for which banned tokens can only make up `min_keep`.
    pub(super) fn keep_at_least(&mut self, entries: Vec<Entry>, min_keep: u32) {
        self.candidates = self.candidates.min(min_keep as usize).max(entries.len());
        self.keep(entries);
    }

    pub fn keep_within(&mut self, distance: u32, min_keep: u32) {
        let near = self.reaching(self.max_score().floor(distance));
        let is_enough = near.len() >= min_keep as usize;
        self.keep_at_least(if is_enough { near } else { self.best(min_keep as usize) }, min_keep);
    }
}

/// How many tokens come before the one at which their mass reaches a goal, in the order of their places.
pub(super) fn before_crossing<Place: Ord>(tokens: &mut [(Place, u64)], goal: u64) -> usize {
    let (mut start, mut end, mut missing) = (0, tokens.len(), goal);
    while end - start > 1 {
        let middle = start.midpoint(end);
        tokens[start..end].select_nth_unstable(middle - start);
        match missing.checked_sub(tokens[start..middle].iter().map(|(_, mass)| mass).sum()) {
            Some(rest @ 1..) => (start, missing) = (middle, rest),
            _ => end = middle,
        }
    }
    start
}
