//! Seeded random cases: any shape, layout, range and setting.

use super::adjustments::{random_adjustments, random_masks};
use super::orders::every_order;
use super::sample_paths::scattered;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    for seed in 0..if tier == Tier::Full { 600 } else { 40 } {
        let rng = &mut Rng::with_seed(seed);
        let room = pick(rng, &[SHORT, LONG]);
        // The quick tier keeps to a few sizes of k, whose kernels other cases have compiled.
        let k = match tier {
            Tier::Full if seed % 2 == 0 => any_size(rng, 6000),
            _ => pick(rng, &[1, 50, 50, 5000]),
        };
        sink(top_k(format!("random top-k {seed}"), k, room, rng).prepared_for(1, room));

        let matrix = matrix(room, k, &ELEMENTS, rng);
        let requests = (0..matrix.shape.rows).map(|_| request(rng)).collect();
        sink(
            Case::sample(format!("random sampling {seed}"), matrix, requests).prepared_for(1, room),
        );
        sink(serving(format!("random serving {seed}"), tier, room, rng));
    }
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// From 1 to `most`, with every order of magnitude as likely.
fn any_size(rng: &mut Rng, most: usize) -> usize {
    (most as f64).powf(rng.f64()) as usize
}

fn matrix(room: usize, k: usize, elements: &[ElementType], rng: &mut Rng) -> Matrix {
    let columns = any_size(rng, room).max(any_size(rng, room));
    let patterns: Vec<_> = (0..2 * rng.usize(1..4)).map(|_| pick(rng, &PATTERNS)).collect();
    let dense = rows::matrix(pick(rng, elements), &patterns, columns, k, rng);
    rows::spaced(&dense, rng.usize(..10), rng.usize(..10))
}

fn top_k(name: String, k: usize, room: usize, rng: &mut Rng) -> Case {
    let mut options = TopK::new(k).smallest(rng.bool()).index_order(rng.bool()).values(rng.bool());
    options.any_order = options.values && options.smallest;
    if rng.bool() {
        options = options.log_sum_exp(pick(rng, &[1e-40, 0.01, 1.0, 1e30]));
    }
    let mut case = Case::top_k(name, matrix(room, k, &ELEMENTS, rng), options);
    let (rows, columns) = (case.matrix.shape.rows, case.matrix.shape.columns as i32);
    if rng.bool() {
        case.starts = Some((0..rows).map(|_| rng.i32(-3..columns / 2 + 3)).collect());
    }
    if rng.bool() {
        case.sequences = Sequences { rows_each: rng.u32(1..3), compression: rng.u32(1..4) };
        case.lengths = Some((0..rows).map(|_| rng.i32(-3..2 * columns + 3)).collect());
        case.spelling.has_ends =
            (case.sequences.rows_each, case.sequences.compression) == (1, 1) && k.is_multiple_of(2);
    }
    case.spelling.wide = [columns % 2 == 0, columns % 3 == 0];
    case
}

fn request(rng: &mut Rng) -> Sampling {
    let (temperature, top_k) = (0.1 + 2.0 * rng.f32(), any_size(rng, 20_000));
    let (top_p, min_p) = (rng.f32(), rng.f32().powi(6));
    let request = Sampling::new()
        .temperature(pick(rng, &[temperature, temperature, temperature, 0.0, 1e-3, 1e25]))
        .top_k(pick(rng, &[0, top_k]))
        .top_p(pick(rng, &[1.0, top_p]))
        .min_p(pick(rng, &[0.0, 0.0, min_p]));
    scattered(request, rng)
}

/// Two chained steps of a batch in which every request has its own settings of every kind.
fn serving(name: String, tier: Tier, room: usize, rng: &mut Rng) -> Case {
    let matrix = matrix(room, 50, &ELEMENTS[..if tier == Tier::Full { 3 } else { 1 }], rng);
    let (rows, columns) = (matrix.shape.rows, matrix.shape.columns);
    let request = |_| {
        let kind = pick(rng, &[LogProbs::Raw, LogProbs::Adjusted, LogProbs::Final]);
        let (order, best) = (pick(rng, &every_order()), any_size(rng, 256) - 1);
        let mut request = random_adjustments(request(rng).order(order), columns, 300, rng);
        request.log_probs = rng.bool().then_some((kind, best));
        let least = rng.usize(..400);
        request = request.min_tokens(least).max_tokens(pick(rng, &[usize::MAX, least]));
        request.stop_tokens(&[rng.u32(..3), columns as u32 - 1])
    };
    let requests = (0..rows).map(request).collect();
    let case = Case::sample(name, matrix, requests).with(|script| {
        script.steps = vec![0..rows / 2, rows / 2..rows];
        let mut slots: Vec<_> = (0..rows as u32 / 2).chain([NONE]).collect();
        let mut step = || {
            rng.shuffle(&mut slots);
            slots[1..].to_vec()
        };
        script.slot_map = Some([step(), step()].concat());
        script.masks = Some(random_masks(2, columns, rng));
        script.mask_map = Some((0..rows).map(|_| pick(rng, &[0, 1, NONE])).collect());
        script.options = script.options.clone().masks(true).chain(true);
        share_stages(&mut script.options);
    });
    case.prepared_for(1, room)
}
