//! A row's draw, from every shard's record of it.

use half::{bf16, f16};

use super::Call;
use super::gathered::{Gathered, Offer};
use crate::cpu::log_probs::Softmax;
use crate::cpu::max_score::MaxScore;
use crate::cpu::row::Row;
use crate::cpu::sample::{after_the_end, draw_adjusted, draw_from, with_status};
use crate::cpu::top_k::joined;
use crate::cpu::transform::as_f32;
use crate::exact::mass::{mass, top_p_fraction, top_p_goal};
use crate::ops::exchange::Route;
use crate::ops::record::*;
use crate::ops::verify::Proposal;
use crate::{
    Draw, Element, ElementType, Error, Exchange, LogProbs, LogSumExp, Result, Sampling, Status,
};

impl<T: Element> Call<'_, T> {
    pub(super) fn merge_row(
        &self,
        gathered: &[u32],
        row: usize,
        request: &Sampling,
        draft: Option<Proposal>,
    ) -> Result<Draw> {
        let (gathered, Layout { shard, exchange, .. }) =
            (self.open(gathered, row, request)?, self.layout);
        if let Some(draw) = after_the_end(request) {
            return Ok(draw);
        }
        let route = Route::of(request, shard.vocabulary, false);
        let Some(route) = route.filter(|_| exchange != Exchange::Logits) else {
            return Ok(draw_from(
                &self.whole_row(&gathered),
                self.logits.masks.of_row(row),
                request,
                draft,
            ));
        };
        if exchange == Exchange::Masses
            && gathered.0.iter().any(|own| own.words[SENT_FLAGS] & SAYS_SUMS == 0)
        {
            return Err(Error::invalid(
                "gathered",
                "from the first round",
                "from `weigh`, the second",
            ));
        }
        let drawn = match route {
            Route::Listed(_) => {
                let mut logits = vec![f32::NEG_INFINITY; shard.vocabulary];
                let offers = gathered.counted().flat_map(|own| &own.offers);
                offers.for_each(|own| logits[own.entry.index as usize] = own.logit);
                draw_adjusted(&Row::new(logits), request, None)
            }
            _ => self.draw_from_front(&gathered, row, request, route)?,
        };
        let mut draw = with_status(drawn, request, gathered.has_flag(SAYS_NAN));
        if let Some(asked) = request.log_probs.filter(|_| draw.log_prob.is_none()) {
            report(&mut draw, &gathered, asked, request.temperature);
        }
        Ok(draw)
    }

    fn whole_row(&self, gathered: &Gathered) -> Vec<f32> {
        let mut row = vec![0.0; self.layout.shard.vocabulary];
        for sent in gathered.0.iter().filter(|own| !own.tokens.is_empty()) {
            let words = &sent.words[SENT_HEADER..];
            let floats = match self.layout.element {
                ElementType::F32 => as_f32::<f32>(bytemuck::cast_slice(words)),
                ElementType::F16 => as_f32::<f16>(bytemuck::cast_slice(words)),
                ElementType::Bf16 => as_f32::<bf16>(bytemuck::cast_slice(words)),
            };
            row[sent.tokens.clone()].copy_from_slice(&floats[..sent.tokens.len()]);
        }
        row
    }

    /// The last of the front's tokens that the filters keep.
    fn draw_from_front(
        &self,
        gathered: &Gathered,
        row: usize,
        request: &Sampling,
        route: Route,
    ) -> Result<Option<Draw>> {
        let front = gathered.front(request);
        let Some(top) = gathered.top().filter(|_| !front.is_empty()) else { return Ok(None) };
        let totals_from = |passed: usize| {
            let sums = gathered
                .counted()
                .flat_map(|own| own.words[self.layout.sums..][4 * passed..SUM_WORDS].chunks(4));
            sums.fold((0_u64, 0_u64), |(count, mass), own| {
                let piece = |at: usize| u64::from(own[1 + at]) << (21 * at);
                (count + u64::from(own[0]), (0..3).map(piece).fold(mass, u64::wrapping_add))
            })
        };
        let drops = request.order.drop_crossing_token;
        let is_kept = |&(place, own): &(usize, &Offer)| {
            let (count, ahead) = totals_from(place + 1);
            let own = mass(MaxScore::new(top, request.filter_temperature()).distance(own.logit));
            let goal =
                top_p_fraction(request.top_p).map(|p| top_p_goal(totals_from(0).1, p, drops));
            let is_in_nucleus =
                goal.is_none_or(|goal| ahead.saturating_add(u64::from(drops) * own) < goal);
            count == 0 || (is_in_nucleus && (request.top_k == 0 || count < request.top_k as u64))
        };
        let mut tried = front.iter().take(LONGEST_FRONT).enumerate();
        let winner = if route == Route::Weighed { tried.find(is_kept) } else { tried.next() };
        let Some((_, winner)) = winner.filter(|_| !gathered.has_flag(SAYS_PART)) else {
            let requirement = format!("logits for row {row}, whose logits follow their own noise");
            return Err(Error::invalid("exchange", self.layout.exchange, requirement));
        };
        let finite = gathered.counted().map(|own| own.words[SENT_FINITE]);
        let kept = (route == Route::Plain).then(|| finite.fold(0, u32::wrapping_add));
        Ok(Some(Draw { token: Some(winner.entry.index), kept, ..Draw::empty(Status::OK) }))
    }
}

/// Log-probabilities over all of the row.
fn report(draw: &mut Draw, gathered: &Gathered, (kind, most): (LogProbs, usize), temperature: f32) {
    let sent = gathered.0.iter().filter(|own| own.counts || kind == LogProbs::Raw);
    let mut offers = sent.clone().flat_map(|own| &own.offers);
    let Some(drawn) = offers.find(|own| Some(own.entry.index) == draw.token) else { return };
    let temperature = if kind == LogProbs::Final { temperature } else { 1.0 };
    let sums = sent.clone().map(|own| {
        let [max, log_sum] = [0, 1].map(|at| f32::from_bits(own.words[SENT_EXP_SUM + at]));
        LogSumExp { max, log_sum }
    });
    let softmax = Softmax::with_log_sum(joined(sums, temperature), temperature);
    let mut best = Vec::from_iter(sent.flat_map(|own| &own.best));
    best.sort_unstable_by_key(|own| own.entry);
    draw.best =
        best.iter().take(most).map(|own| softmax.candidate(own.entry.index, own.logit)).collect();
    draw.log_prob =
        Some(softmax.log_prob(if kind == LogProbs::Raw { drawn.raw } else { drawn.logit }));
}
