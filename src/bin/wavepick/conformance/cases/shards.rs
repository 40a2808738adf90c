//! A split vocabulary, which must give the answers of the whole one. The full tier splits the other files'
//! cases too.

use std::ops::Range;

use wavepick::Exchange::{self, *};

use super::adjustments::{random_adjustments, random_masks};
use super::arrays::{layout, on_arrays};
use super::drafts::verified;
use super::sample_paths::{every_route, scattered};
use super::*;
use crate::conformance::answer::Answer;
use crate::conformance::split::Split;

pub(super) fn each(tier: Tier, sink: Sink) {
    top_k(tier, sink);
    for seed in 0..if tier == Tier::Full { 120 } else { 4 } {
        routes(seed, tier, sink);
    }
    edges(sink);
    stop_tokens(sink);
    chain_of_drafts(sink);
    super::shard_faults::each(sink);
    if tier == Tier::Full {
        others(sink);
    }
}

/// Ways to cut a vocabulary, of which the first two need no shard to be copied.
fn cuts(turn: usize, columns: usize) -> Vec<Range<usize>> {
    let even = |shards: usize, multiple| {
        let width = columns.div_ceil(shards).next_multiple_of(multiple);
        Vec::from_iter((0..shards).map(|rank| rank * width..(rank + 1) * width))
    };
    let (third, last) = (columns / 3, columns.saturating_sub(1).max(columns / 3));
    match turn % 7 {
        0 => even(2, 32),
        1 => even(3, 64),
        2 => vec![last..columns, 0..third, third..third, third..last],
        3 => even(8, 1),
        4 => even(1, 1),
        5 => even(5, 8).into_iter().rev().collect(),
        _ => even(if turn % 70 == 6 && columns <= 6000 { 256 } else { 13 }, 1),
    }
}

pub(super) fn split_at(case: Case, parts: Vec<Range<usize>>, exchange: Exchange) -> Case {
    let name = format!("{}, on {} shards by {exchange}", case.name, parts.len());
    let split = Some(Split { parts, exchange, dissent: None, skips_weighing: false });
    Case { name, split, ..case }
}

fn split(case: Case, turn: usize, exchange: Exchange) -> Case {
    let parts = cuts(turn, case.matrix.shape.columns);
    split_at(case, parts, exchange)
}

/// The stages that the quick tier's cases share, so that they share their kernels.
pub(super) fn staged(case: Case) -> Case {
    case.with(|script| {
        let options = script.options.clone().masks(true).history_rules(true).slot_map(true);
        script.options = options.transforms(true).log_probs(20).count_kept(false);
    })
}

fn top_k(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(1);
    let quick = [(1, 3000), (50, 3000), (50, 20), (0, 9)];
    let full = [(1, 151_936), (50, 151_936), (257, 40_000), (5000, 20_000), (9, 0), (300, 300)];
    let sizes = quick.into_iter().chain(full.into_iter().filter(|_| tier == Tier::Full));
    for (number, (k, columns)) in sizes.enumerate() {
        for turn in (0..if tier == Tier::Full { 7 } else { 2 }).map(|turn| 2 * turn + number) {
            let matrix = rows::matrix(ELEMENTS[turn % 3], &PATTERNS, columns, k, rng);
            let options = TopK::new(k).smallest(turn % 4 == 3).values(turn % 5 != 0);
            let options = TopK { log_sum_exp: (turn % 2 == 1).then_some(0.7), ..options };
            let case = Case::top_k(
                format!("the top {k} of {columns}"),
                rows::spaced(&matrix, 1, 3),
                options,
            );
            sink(split(case, turn, Candidates));
        }
    }
}

/// Every route that each exchange serves, over two chained steps.
fn routes(seed: u64, tier: Tier, sink: Sink) {
    let (rng, turn) = (&mut Rng::with_seed(seed), seed as usize);
    let columns = match tier {
        Tier::Full if turn % 25 == 1 => 151_936,
        Tier::Full => [6000, 2500, 900, 40, 20_000][turn % 5],
        _ => 6000,
    };
    let element = if tier == Tier::Full { ELEMENTS[turn / 5 % 3] } else { ElementType::F32 };
    let (is_plain, is_ranged) = (turn % 4 == 0, turn % 4 == 3);
    let mut requests = [every_route(rng), every_route(rng)].concat();
    for request in &mut requests {
        request.order = random_order(rng);
        if !is_plain {
            let kinds = [LogProbs::Raw, LogProbs::Adjusted, LogProbs::Final];
            *request = random_rules(random_adjustments(request.clone(), columns, 60, rng), rng);
            request.log_probs = rng.bool().then(|| (one_of(rng, kinds), one_of(rng, [0, 5, 20])));
            request.soft_cap = one_of(rng, [0.0, 0.0, 8.0]);
        }
        if is_ranged {
            *request = random_samplers(request.clone(), true, rng).top_k(one_of(rng, [40, 256]));
        }
    }
    let exchanges: &[_] = match (tier, turn) {
        (Tier::Full, _) | (_, 0) => &[Candidates, Masses, Logits],
        (_, 3) => &[Candidates],
        _ => &[Masses],
    };
    for &exchange in exchanges {
        let serves =
            |own: &&Sampling| Exchange::least_for(&own.build(), columns, false) <= exchange;
        let requests = Vec::from_iter(requests.iter().filter(serves).cloned());
        let count = requests.len();
        let patterns = Vec::from_iter((0..2 * count).map(|_| match rng.bool() {
            true => Pattern::Gaussian,
            false => one_of(rng, PATTERNS),
        }));
        let matrix = rows::matrix(element, &patterns, columns, 50, rng);
        let case = Case::sample(format!("every route of {columns}, seed {seed}"), matrix, requests);
        let case = case.with(|script| {
            script.options = script.options.clone().chain(true).count_kept(false);
            (script.steps, script.capacity.history) = (vec![0..count, count..2 * count], 64);
            script.masks = (!is_plain).then(|| random_masks(2 * count, columns, rng));
            script.options.extra_samplers = is_ranged;
        });
        sink(split(if is_plain { case } else { staged(case) }, turn, exchange));
    }
}

/// Rows so short that a token at the very edge of a filter often wins.
fn edges(sink: Sink) {
    let rng = &mut Rng::with_seed(3);
    let kinds = [
        at(1.0).top_k(2).top_p(0.99).order(Order::SGLANG),
        at(1.0).top_p(0.6).order(Order::FISH),
        at(1.0).top_p(0.5),
    ];
    let requests = Vec::from_iter((0..36).map(|row| scattered(kinds[row % 3].clone(), rng)));
    let case = Case::sample("the edges of the filters", Matrix::repeated(36, &[0.0; 4]), requests);
    let both = |answer: &Answer| [0, 1].map(|token| answer.tokens().contains(&Some(token)));
    let case = staged(case).where_answer(move |answer| {
        answer.tokens().iter().all(|token| token.is_some_and(|own| own < 2))
            && both(answer) == [true; 2]
    });
    sink(split_at(case, vec![0..1, 1..4], Masses));

    // Arrays must take the route that the host expects of these settings, which do nothing.
    let requests = vec![at(1.0).min_keep(2), at(1.0).xtc_probability(1.0).xtc_threshold(0.6)];
    let case = Case::sample("idle samplers", Matrix::repeated(2, &[0.0; 300]), requests);
    let case = staged(case).with(|script| script.options.extra_samplers = true);
    sink(split(on_arrays(case, layout(1)), 0, Candidates));
}

/// A shard that has nothing but stop tokens cannot tell by itself whether they are banned.
fn stop_tokens(sink: Sink) {
    let request = Sampling::new().stop_tokens(&[0, 1]).min_tokens(1);
    let requests = [
        request.clone().temperature(0.0).log_probs(LogProbs::Raw, 3),
        request.clone().log_probs(LogProbs::Final, 3),
        request.clone().top_k(1).log_probs(LogProbs::Adjusted, 3),
        request.clone().top_p(0.1),
        request.min_p(0.9),
    ];
    for (other, token) in [(-30.0, 3), (-INF, 0)] {
        let matrix = Matrix::repeated(requests.len(), &[90.0, 1.0, NAN, other]);
        let case = Case::sample(format!("stop tokens beside {other}"), matrix, requests.to_vec());
        sink(split_at(staged(case), vec![0..2, 2..4], Masses).gives_tokens([token; 5]));
    }
}

/// Each draft is the token of plain decoding, up to one that is wrong.
fn chain_of_drafts(sink: Sink) {
    let rng = &mut Rng::with_seed(2);
    let matrix = rows::matrix(ElementType::F32, &[Pattern::Gaussian; 8], 700, 0, rng);
    let requests =
        [at(1.0).top_k(9), at(1.0).top_p(0.9)].map(|own| scattered(own.presence_penalty(3.0), rng));
    let draft = |slot: usize, right: usize| {
        let mut request = requests[slot].clone();
        for row in 4 * slot..4 * slot + 3 {
            let values = bytemuck::cast_slice(matrix.row_words(row));
            let token = oracle::draw(values, None, &request).token.expect("the row is finite");
            request.append(token + u32::from(row % 4 >= right));
        }
        (slot as u32, request.history.to_vec())
    };
    let step = vec![draft(0, 3), draft(1, 2)];
    let case = verified("drafts", matrix.clone(), requests.to_vec(), &[step]);
    sink(split(staged(case), 2, Masses).where_answer(|answer| answer.accepted == [3, 2]));
}

fn others(sink: Sink) {
    let mut turn = 0;
    let mut again = |mut case: Case| {
        let Operation::Sample(script) = &mut case.operation else { return };
        let Shape { rows, columns, .. } = case.matrix.shape;
        if case.refused || script.token_map.is_some() || rows > 5000 {
            return;
        }
        turn += 1;
        // Without the count, more rows take the small exchanges. A statement may be about it.
        if turn % 4 != 0 {
            (script.options.count_kept, case.statement) = (false, None);
        }
        let SamplerOptions { count_kept, draft_probs, .. } = script.options;
        let each = script
            .requests
            .iter()
            .map(|own| Exchange::least_for(&own.build(), columns, count_kept));
        let exchange = each.chain(draft_probs.then_some(Logits)).fold(Candidates, Exchange::max);
        // The gathered records must fit one binding.
        let fits =
            |&limit: &u64| exchange != Logits && turn % 7 < 2 && 3 * 4096 * rows as u64 <= limit;
        case.device.binding_limit = case.device.binding_limit.filter(fits);
        sink(split(case, turn, exchange));
    };
    for each in [
        sample_faults::each,
        sample_paths::each,
        adjustments::each,
        orders::each,
        log_probs::each,
        chains::each,
        drafts::each,
        trees::each,
        maps::each,
        rejection::each,
        edits::each,
        long_histories::each,
        lengths::each,
        serving::each,
        arrays::each,
        rules::each,
        filters::each,
        real::each,
    ] {
        each(Tier::Quick, &mut again);
    }
    transforms::each(&mut again);
    adaptive::each(&mut again);
}
