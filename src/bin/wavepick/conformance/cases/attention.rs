//! Ring attention.

use wavepick::AttentionShape;

use super::*;
use crate::conformance::floats::{AttentionInputs, gaussians};

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(6);
    sizes(tier, rng, sink);
    extremes(rng, sink);
    not_a_number(rng, sink);
    faults(rng, sink);
}

fn case(name: &str, inputs: AttentionInputs, queries: &[f32]) -> Case {
    let name = format!("attention, {:?}, ring {:?}: {name}", inputs.shape, inputs.ring);
    Case::new(name, Matrix::row(queries), Operation::Attention(Box::new(inputs)))
}

/// Prepared for the largest count, so that the cases share their kernels.
fn inputs(sizes: [usize; 4], ring: [usize; 2], rng: &mut Rng) -> AttentionInputs {
    let shape = AttentionShape::new(sizes[0], sizes[1], sizes[2], sizes[3]);
    let inputs = AttentionInputs::random(shape, ring.map(|value| value as u32), rng);
    AttentionInputs { largest_capacity: shape.capacity.max(8192), ..inputs }
}

fn with_queries(name: &str, inputs: AttentionInputs, rng: &mut Rng) -> Case {
    let queries = gaussians(inputs.shape.tokens * inputs.shape.heads * inputs.shape.width, rng);
    case(name, inputs, &queries)
}

fn sizes(tier: Tier, rng: &mut Rng, sink: Sink) {
    let (counts, widths) = match tier {
        Tier::Quick => (vec![1, 2, 7, 64, 133, 601], vec![4, 68, 512]),
        Tier::Full => {
            (around([2, 4, 32, 64, 128, 256, 512]), vec![4, 8, 60, 64, 68, 128, 132, 512])
        }
    };
    for (count, width) in counts.iter().flat_map(|&a| widths.iter().map(move |&b| (a, b))) {
        let capacity = count + rng.usize(..3) * rng.usize(..40);
        let sizes = [rng.usize(1..4), rng.usize(1..5), width, capacity];
        let inputs = inputs(sizes, [rng.usize(..capacity), count], rng);
        sink(with_queries("sizes", inputs, rng));
    }
    let mut shaped = |name, sizes, ring, change: fn(&mut AttentionInputs)| {
        let mut inputs = inputs(sizes, ring, rng);
        change(&mut inputs);
        with_queries(name, inputs, rng)
    };
    sink(shaped("wrapped after one row", [5, 3, 64, 160], [159, 133], |_| ()));
    sink(shaped("full and wrapped", [2, 3, 32, 133], [70, 133], |_| ()));
    sink(shaped("the largest count", [1, 2, 8, 9000], [8000, 8192], |_| ()));
    sink(shaped("a ring of one", [2, 2, 8, 1], [0, 1], |inputs| inputs.largest_capacity = 1));
    let mut split =
        shaped("past one binding", [9, 7, 64, 12], [9, 11], |inputs| inputs.largest_capacity = 12);
    split.device.binding_limit = Some(3500);
    sink(split);
    if tier == Tier::Full {
        sink(shaped("the real size", [5, 64, 512, 160], [100, 133], |inputs| {
            inputs.largest_capacity = 160
        }));
        sink(shaped("the widest", [1, 2, 1 << 16, 6], [4, 5], |_| ()));
    }
    let hidden = real_weights::hidden();
    let real = AttentionInputs {
        kv: hidden.clone(),
        ..inputs([1, 3, real_weights::WIDTH, 3], [1, 3], rng)
    };
    // At full size, one row would take all the weight.
    let queries: Vec<_> = hidden.iter().map(|value| value / 256.0).collect();
    sink(case("GPT-2's hidden states", real, &queries));
}

/// Every score here is exact, so the answers are stated tightly however large the scores are.
fn extremes(rng: &mut Rng, sink: Sink) {
    const COUNT: usize = 300;
    // The first column sets the score, and the second tells the rows apart.
    let row = |row: usize| [if matches!(row, 20 | 280) { 2.0 } else { 1.0 }, row as f32, 0.0, 8.0];
    let kv: Vec<_> = (0..COUNT).flat_map(row).collect();
    let mut expect = |name: &str, query: f32, sink_value: f32, expected: [f32; 4]| {
        let inputs = inputs([1, 1, 4, COUNT], [250, COUNT], rng);
        let inputs = AttentionInputs { kv: kv.clone(), sinks: vec![sink_value], ..inputs };
        let name = format!("{name}, query {query:e}, sink {sink_value:e}");
        sink(case(&name, inputs, &[query, 0.0, 0.0, 0.0]).where_answer(move |answer| {
            answer
                .floats
                .iter()
                .zip(expected)
                .all(|(found, value)| (found - value).abs() <= 1e-5 * value)
        }));
    };
    let (best_two, the_rest) = ([2.0, 150.0, 0.0, 8.0], [1.0, 44_550.0 / 298.0, 0.0, 8.0]);
    for size in [512.0, 1e6, 2_f32.powi(120)] {
        expect("two rows win", size, 0.0, best_two);
        expect("two rows win", size, f32::MIN, best_two);
        expect("they tie with the sink", size, size, best_two.map(|value| value * 2.0 / 3.0));
        expect("all far below zero", -size, -INF, the_rest);
        for sink_value in [0.0, f32::MAX, INF] {
            expect("the sink takes all", -size, sink_value, [0.0; 4]);
        }
    }
    expect("equal scores", 0.0, -INF, [302.0 / 300.0, 149.5, 0.0, 8.0]);
    expect("equal scores", 0.0, 0.0, [302.0 / 301.0, 44_850.0 / 301.0, 0.0, 2400.0 / 301.0]);
}

/// Two tokens of three heads. A NaN reaches all of each query that it feeds, and no other.
fn not_a_number(rng: &mut Rng, sink: Sink) {
    const WIDTH: usize = 8;
    type Spoil = fn(&mut AttentionInputs, &mut [f32]);
    let spoilers: [(_, Spoil, &[usize]); 5] = [
        ("a query", |_, queries| queries[4 * WIDTH + 5] = NAN, &[4]),
        ("a query, negative", |_, queries| queries[0] = -NAN, &[0]),
        ("a sink", |inputs, _| inputs.sinks[1] = NAN, &[1, 4]),
        ("the ring", |inputs, _| inputs.kv[139 * WIDTH] = NAN, &[0, 1, 2, 3, 4, 5]),
        ("a row outside the count", |inputs, _| inputs.kv[140 * WIDTH] = NAN, &[]),
    ];
    for (place, spoil, spoiled) in spoilers {
        let mut inputs = inputs([2, 3, WIDTH, 150], [1, 139], rng);
        let mut queries = gaussians(6 * WIDTH, rng);
        spoil(&mut inputs, &mut queries);
        sink(case(&format!("a NaN in {place}"), inputs, &queries).where_answer(move |answer| {
            let mut values = answer.floats.iter().enumerate();
            values.all(|(at, value)| value.is_nan() == spoiled.contains(&(at / WIDTH)))
        }));
    }
}

fn faults(rng: &mut Rng, sink: Sink) {
    let rings = [
        ("start", 10, [10, 1]),
        ("start", 10, [NONE as usize, 2]),
        ("count", 10, [0, 0]),
        ("count", 10, [3, 11]),
        ("count", 10, [9, NONE as usize]),
        ("count", 9000, [0, 8193]),
    ];
    for (argument, capacity, ring) in rings {
        let inputs = inputs([2, 3, 8, capacity], ring, rng);
        sink(with_queries("out of range", inputs, rng).gives_status(Status::BAD_RING, argument));
    }
    let changes: [(_, fn(&mut AttentionInputs)); 6] = [
        ("width", |inputs| inputs.shape.width = 6),
        ("heads", |inputs| inputs.shape.heads = 0),
        ("capacity", |inputs| inputs.shape.capacity = 0),
        ("queries", |inputs| inputs.shape.tokens = 3),
        ("kv", |inputs| inputs.kv.truncate(79)),
        ("sinks", |inputs| inputs.sinks.truncate(2)),
    ];
    for (argument, change) in changes {
        let mut inputs = inputs([2, 3, 8, 10], [0, 4], rng);
        change(&mut inputs);
        sink(case(&format!("bad {argument}"), inputs, &[1.0; 48]).gives_error(argument));
    }
}
