//! One shard's record of a row. The row has −inf for the tokens before the shard, so that the sampler's
//! own stages see its ids.

use super::Call;
use super::gathered::Gathered;
use super::print::{lists_print, settings_print};
use crate::cpu::adjust::{adjusted, biased, has_other_token};
use crate::cpu::filter::Kept;
use crate::cpu::gumbel_max::{gumbel_max, noise_of};
use crate::cpu::log_probs::Softmax;
use crate::cpu::max_score::MaxScore;
use crate::cpu::ranking::Entry;
use crate::cpu::row::{Row, count_at_least, has_nan};
use crate::cpu::transform::transformed;
use crate::exact::mass::{mass, min_p_distance};
use crate::ops::exchange::Route;
use crate::ops::record::*;
use crate::{Element, Exchange, LogProbs, Sampling};

impl<T: Element> Call<'_, T> {
    /// `record` is zeroed.
    pub(super) fn offer_row(
        &self,
        number: usize,
        request: &Sampling,
        gathered: Option<&Gathered>,
        record: &mut [u32],
    ) {
        let Self { logits, layout, .. } = self;
        let tokens = layout.shard.tokens(logits.shape.columns);
        record[SENT_SETTINGS] = settings_print(request, self.agreed);
        record[SENT_LISTS] = lists_print(request);
        (record[SENT_FIRST], record[SENT_TOKENS]) = (tokens.start as u32, tokens.len() as u32);
        if layout.exchange == Exchange::Logits {
            return self.send_logits(number, request, &mut record[SENT_HEADER..]);
        }
        let route = Route::of(request, layout.shard.vocabulary, false);
        let Some(route) = route.filter(|_| request.ended().is_none()) else { return };

        let mut raw = vec![f32::NEG_INFINITY; tokens.start];
        raw.extend_from_slice(&transformed(logits, number, request));
        let mask = logits.masks.of_row(number);
        let row = adjusted(&raw, mask, request);
        let is_too_short = request.length() < request.min_length();
        let has_other = is_too_short && has_other_token(&biased(&raw, mask, request), request);
        let offers = offers(&row, request, route);
        let is_cut_short = !matches!(route, Route::Listed(_)) && offers.len() > LONGEST_FRONT;
        let offers = &offers[..if is_cut_short { LONGEST_FRONT } else { offers.len() }];
        record[SENT_FLAGS] = u32::from(has_nan(&raw)) * SAYS_NAN
            + u32::from(has_other) * SAYS_OTHER
            + u32::from(is_cut_short) * SAYS_PART
            + u32::from(gathered.is_some()) * SAYS_SUMS;
        record[SENT_TOP] = row.maxima.iter().copied().fold(f32::NEG_INFINITY, f32::max).to_bits();
        record[SENT_FINITE] = count_at_least(&row, f32::MIN) as u32;
        record[SENT_OFFERS] = write_list(&mut record[SENT_HEADER..], &row, offers);
        if let Some(start) = layout.raws() {
            let words = record[start..].iter_mut().zip(offers);
            words.for_each(|(word, entry)| *word = raw[entry.index as usize].to_bits());
        }
        match (request.log_probs, route) {
            (None, _) | (Some((LogProbs::Final, _)), Route::Listed(_)) => {}
            (Some((LogProbs::Final, best)), _) => {
                self.describe(&row, request.temperature, best, record)
            }
            (Some((LogProbs::Raw, best)), _) => {
                self.describe(&Row::new(&raw[..]), 1.0, best, record)
            }
            (Some((_, best)), _) => self.describe(&row, 1.0, best, record),
        }
        if let Some(gathered) = gathered.filter(|_| route == Route::Weighed) {
            weigh(&row, request, gathered, &mut record[layout.sums..][..SUM_WORDS]);
        }
    }

    fn send_logits(&self, number: usize, request: &Sampling, words: &mut [u32]) {
        let (logits, floats) = (&self.logits, transformed(&self.logits, number, request));
        let bytes = match self.layout.element.bytes() {
            4 => bytemuck::cast_slice(&floats),
            _ => bytemuck::cast_slice(logits.row(logits.maps.source_of(number))),
        };
        bytemuck::cast_slice_mut::<_, u8>(words)[..bytes.len()].copy_from_slice(bytes);
    }

    /// Its part of the distribution that log-probabilities come from.
    fn describe(&self, row: &Row, temperature: f32, most_best: usize, record: &mut [u32]) {
        let sum = Softmax::of_row(row, None, temperature).log_sum_exp();
        record[SENT_EXP_SUM..][..2].copy_from_slice(&[sum.max, sum.log_sum].map(f32::to_bits));
        record[SENT_BEST] = write_list(&mut record[self.layout.best..], row, &row.best(most_best));
    }
}

fn write_list(words: &mut [u32], row: &Row, entries: &[Entry]) -> u32 {
    for (pair, &entry) in words.chunks_mut(2).zip(entries) {
        pair.copy_from_slice(&[row.logit(entry).to_bits(), entry.index]);
    }
    entries.len() as u32
}

/// Of a front, one more than a record has room for.
fn offers(row: &Row, request: &Sampling, route: Route) -> Vec<Entry> {
    if let Route::Listed(k) = route {
        return row.best(k);
    }
    let Some(&first) = row.best(1).first() else { return Vec::new() };
    let race = |kept: Kept| {
        let token = gumbel_max(row, &kept, request.temperature, noise_of(request));
        Entry::new(row.logits[token as usize], token, false)
    };
    let winner = race(Kept::down_to(row, first, f32::MIN));
    let next = |&last: &Entry| {
        (route != Route::Plain && last != first).then(|| race(Kept::ahead_of(row, first, last)))
    };
    std::iter::successors(Some(winner), next).take(LONGEST_FRONT + 1).collect()
}

/// Adds each token to the sums for the number of the front's tokens that it is ahead of.
fn weigh(row: &Row, request: &Sampling, gathered: &Gathered, sums: &mut [u32]) {
    let Some(top) = gathered.top() else { return };
    let (front, order) = (gathered.front(request), request.order);
    let max_score = MaxScore::new(top, request.filter_temperature());
    let follows_min_p = order.min_p_first && !order.top_p_of_whole_row;
    let reach = if follows_min_p { min_p_distance(request.min_p) } else { u32::MAX };
    let mut totals = [(0, 0); LONGEST_FRONT + 1];
    for entry in row.chunks_reaching(f32::MIN).flat_map(|at| row.passing(at, |own| own >= f32::MIN))
    {
        let passed = front.iter().take(LONGEST_FRONT).take_while(|own| entry < own.entry).count();
        let distance = max_score.distance(row.logit(entry));
        totals[passed].0 += 1;
        totals[passed].1 += if distance <= reach { mass(distance) } else { 0 };
    }
    for (words, (count, mass)) in sums.chunks_mut(4).zip(totals) {
        let [low, middle, high] = [0, 21, 42].map(|shift| (mass >> shift) as u32 & 0x1F_FFFF);
        words.copy_from_slice(&[count, low, middle, high]);
    }
}
