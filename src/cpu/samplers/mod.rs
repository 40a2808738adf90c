//! The chain of every filter and draw, in which each stage narrows a range of the ranking.
//!
//! For a request that has only top-k, top-p and min-p, it keeps what `filter` does.

mod adaptive_p;
mod cutoffs;
mod dynamic_temperature;
mod mirostat;
mod range;
mod top_n_sigma;
mod typical_p;
mod xtc;

use self::range::Range;
use super::gumbel_max::{gumbel_max, noise_of};
use super::log_probs::Softmax;
use super::rejection::accept_or_redraw;
use super::row::Row;
use crate::ops::verify::Proposal;
use crate::{Draw, LogProbs, Sampling, Status};

/// With no status, and log-probabilities only if they are final.
pub(super) fn draw_from_range(
    row: &Row,
    request: &Sampling,
    draft: Option<Proposal>,
) -> Option<Draw> {
    let mut range = narrow(row, request, &mut |_, _| ())?;
    let (extras, noise, kept) = (&request.extras, noise_of(request), range.kept()?);
    let (token, state) = if extras.has_adaptive_p() {
        let (token, mean) = adaptive_p::draw(&mut range, extras, noise)?;
        (token, Some(mean))
    } else {
        let token = accept_or_redraw(row, &kept, range.temperature, noise, draft)
            .unwrap_or_else(|| gumbel_max(row, &kept, range.temperature, noise));
        (token, (extras.mirostat != 0).then(|| mirostat::next_mu(&range, extras, token)))
    };
    let (token, kept) = (Some(token), Some(kept.count as u32));
    let mut draw = Draw { token, kept, state, ..Draw::empty(Status::OK) };
    if let Some((LogProbs::Final, best)) = request.log_probs {
        let softmax = Softmax::new(range.best_logit(), range.mass(), range.temperature);
        softmax.report(&mut draw, row, range.best(best));
    }
    Some(draw)
}

type Filter = fn(&mut Range, &Sampling);

/// What the stages leave, at the draw's temperature, or `None` for a row with nothing above −inf.
pub(super) fn narrow<'a>(
    row: &'a Row,
    request: &Sampling,
    after_each: &mut dyn FnMut(&'static str, &Range),
) -> Option<Range<'a>> {
    let (extras, order) = (&request.extras, request.order);
    let is_mirostat = extras.mirostat != 0;
    let temperature = if is_mirostat { request.temperature } else { request.filter_temperature() };
    let mut range = Range::new(row, temperature)?;

    let (has_top_p, has_min_p) = (request.top_p < 1.0, request.min_p > 0.0);
    let (has_typical_p, is_whole) = (extras.typical_p < 1.0, order.top_p_of_whole_row);
    let min_p_first = order.min_p_first && !is_whole;
    let filters: [(_, bool, Filter); 12] = [
        ("top_p", has_top_p && is_whole, cutoffs::top_p),
        ("top_n_sigma", extras.top_n_sigma > 0.0, top_n_sigma::filter),
        ("min_p", has_min_p && min_p_first, cutoffs::min_p),
        ("top_k", request.top_k != 0, |range, request| range.keep_top_k(request.top_k)),
        ("typical_p", has_typical_p && order.typical_first, typical_p::filter),
        ("top_p", has_top_p && !is_whole, cutoffs::top_p),
        ("min_p", has_min_p && !min_p_first, cutoffs::min_p),
        ("typical_p", has_typical_p && !order.typical_first, typical_p::filter),
        ("epsilon_cutoff", extras.epsilon_cutoff != 0.0, cutoffs::epsilon),
        ("eta_cutoff", extras.eta_cutoff != 0.0, cutoffs::eta),
        ("xtc_probability", extras.has_xtc(), xtc::filter),
        ("dynatemp_range", extras.dynatemp_range != 0.0, dynamic_temperature::set),
    ];
    if temperature != 0.0 && is_mirostat {
        mirostat::filter(&mut range, extras);
        after_each("mirostat", &range);
    } else if temperature != 0.0 {
        for (name, _, filter) in filters.into_iter().filter(|own| own.1) {
            filter(&mut range, request);
            after_each(name, &range);
        }
        if extras.dynatemp_range == 0.0 {
            range.temperature = request.temperature;
        }
    }
    if range.temperature == 0.0 {
        range.keep_top_k(1);
        after_each("temperature", &range);
    }
    Some(range)
}
