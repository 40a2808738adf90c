//! One row's draw. Adjustments are done in f64 and rounded, which gives the same f32.

use wavepick::probe::blank_draw;
use wavepick::{Candidate, Draw, LogProbs, Order, Status};

use super::arithmetic::{mass, min_p_distance, scores};
use super::samplers::Chain;
use super::{ranking, rules};
use crate::conformance::settings::Sampling;

pub fn draw(raw: &[f32], mask: Option<&[u32]>, request: &Sampling) -> Draw {
    draw_against(raw, mask, request, None)
}

/// With a draft's token and its probabilities, for rejection sampling.
pub(super) fn draw_against(
    raw: &[f32],
    mask: Option<&[u32]>,
    request: &Sampling,
    draft: Option<(u32, &[f32])>,
) -> Draw {
    let mut draw = blank_draw(Status::OK);
    if raw.iter().any(|value| value.is_nan()) {
        draw.status = Status::HAD_NAN;
    }
    let values = rules::applied(adjusted(raw, mask, request), request);
    let all = eligible(&values);
    if all.is_empty() {
        return blank_draw(draw.status | Status::NOTHING_KEPT);
    }
    let mut chain = Chain::new(&values, &all, request);
    if request.has_extra_samplers() {
        chain.filter();
    } else if request.temperature != 0.0 {
        chain.kept = &all[..kept_count(&values, &all, request)];
    }
    let (plain, state) = chain.draw();
    let token =
        draft.and_then(|(token, probs)| chain.accept_or_redraw(token, probs)).unwrap_or(plain);
    let (kept, temperature) = (chain.kept, chain.temperature);
    (draw.token, draw.kept, draw.state) = (Some(token), Some(kept.len() as u32), state);
    if rules::stops(request, &[&request.history[..], &[token]].concat(), generated(request) + 1) {
        draw.status = draw.status | Status::STOPPED;
    }
    if generated(request) + 1 == request.max_tokens as i128 {
        draw.status = draw.status | Status::MAX_TOKENS;
    }
    if let Some((kind, best)) = request.log_probs {
        draw.best = match kind {
            LogProbs::Raw => softmax(raw, &eligible(raw), 1.0),
            LogProbs::Adjusted => softmax(&values, &all, 1.0),
            _ => softmax(&values, kept, temperature),
        };
        let drawn = draw.best.iter().find(|candidate| Some(candidate.token) == draw.token);
        draw.log_prob = drawn.map(|candidate| candidate.log_prob);
        draw.best.truncate(best);
    }
    draw
}

/// Below 0 while the history is shorter than the prompt.
pub(super) fn generated(request: &Sampling) -> i128 {
    let length = request.history.len();
    length as i128 - request.prompt_length.unwrap_or(length - request.drawn) as i128
}

pub(super) fn eligible(values: &[f32]) -> Vec<u32> {
    let mut ranked = ranking(values, false);
    ranked.retain(|&token| values[token as usize] > f32::NEG_INFINITY);
    ranked
}

pub(super) fn rounded(exact: f64) -> f64 {
    f64::from((exact as f32).clamp(f32::MIN, f32::MAX))
}

fn adjusted(raw: &[f32], mask: Option<&[u32]>, request: &Sampling) -> Vec<f32> {
    let mut values: Vec<f64> = raw.iter().map(|&value| value.into()).collect();
    for (token, value) in values.iter_mut().enumerate() {
        let word = mask.map_or(u32::MAX, |mask| mask.get(token / 32).copied().unwrap_or(0));
        if word & (1 << (token % 32)) == 0 {
            *value = f64::NEG_INFINITY;
        }
    }
    for &(token, amount) in request.bias.iter().filter(|(token, _)| *token < raw.len() as u32) {
        let value = &mut values[token as usize];
        if amount.is_infinite() {
            *value = f64::NEG_INFINITY;
        } else if value.is_finite() {
            *value = rounded(*value + f64::from(amount));
        }
    }

    let (mut seen, mut counts) = (vec![false; raw.len()], vec![0.0; raw.len()]);
    for (place, &token) in request.history.iter().enumerate().rev().take(request.penalty_window) {
        if (token as usize) < raw.len() {
            seen[token as usize] = true;
            counts[token as usize] += f64::from(place >= request.prompt_length.unwrap_or(0));
        }
    }
    let [repetition, frequency, presence] =
        [request.repetition_penalty, request.frequency_penalty, request.presence_penalty]
            .map(f64::from);
    for (token, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_finite()) {
        if seen[token] {
            *value = rounded(if *value > 0.0 { *value / repetition } else { *value * repetition });
        }
        if counts[token] > 0.0 {
            *value = rounded(*value - rounded(rounded(frequency * counts[token]) + presence));
        }
    }
    let values: Vec<_> = values.into_iter().map(|value| value as f32).collect();
    if request.min_tokens == 0 || generated(request) >= request.min_tokens as i128 {
        return values;
    }
    let mut without_stops = values.clone();
    for &stop in request.stop_tokens.iter().filter(|&&stop| stop < raw.len() as u32) {
        without_stops[stop as usize] = f32::NEG_INFINITY;
    }
    if without_stops.iter().any(|&value| value > f32::NEG_INFINITY) {
        without_stops
    } else {
        values
    }
}

fn kept_count(values: &[f32], ranked: &[u32], request: &Sampling) -> usize {
    let order = request.order;
    let is_on = |switch: fn(Order, bool) -> Order| switch(order, true) == order;
    let score = scores(if is_on(Order::temperature_last) { 1.0 } else { request.temperature });
    let top = score(values[ranked[0] as usize]);
    let distances: Vec<_> =
        ranked.iter().map(|&token| top.abs_diff(score(values[token as usize]))).collect();
    let by_top_k = if request.top_k == 0 { ranked.len() } else { request.top_k.min(ranked.len()) };
    let reach = min_p_distance(request.min_p);
    let by_min_p = distances.iter().filter(|&&distance| distance <= reach).count();
    if request.top_p == 1.0 {
        return by_top_k.min(by_min_p);
    }

    let measured = match (is_on(Order::top_p_of_whole_row), is_on(Order::min_p_first)) {
        (true, _) => ranked.len(),
        (false, true) => by_top_k.min(by_min_p),
        (false, false) => by_top_k,
    };
    let weigh = |&distance: &u64| u128::from(mass(distance));
    let fraction = (f64::from(request.top_p) * 2f64.powi(32)).ceil() as u128;
    let bar = distances[..measured].iter().map(weigh).sum::<u128>() * fraction;
    let mut through = 0;
    let stays = |distance: &&u64| {
        let before = through;
        through += weigh(distance) << 32;
        if is_on(Order::drop_crossing_token) { through <= bar } else { before < bar }
    };
    distances.iter().take_while(stays).count().max(1).min(by_top_k).min(by_min_p)
}

pub(super) fn softmax(values: &[f32], ranked: &[u32], temperature: f32) -> Vec<Candidate> {
    let top = ranked.first().map_or(0.0, |&best| values[best as usize]);
    let lag = |token: u32| match values[token as usize] {
        value if value == top => 0.0,
        value => (f64::from(value) - f64::from(top)) / f64::from(temperature),
    };
    let log_sum = ranked.iter().map(|&token| lag(token).exp()).sum::<f64>().ln();
    let candidate = |&token: &u32| {
        let exact = lag(token) - log_sum;
        let log_prob = if exact.is_finite() { rounded(exact) } else { exact } as f32;
        wavepick::probe::candidate(token, values[token as usize], log_prob)
    };
    ranked.iter().map(candidate).collect()
}
