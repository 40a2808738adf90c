//! The output head. Every case also checks that each token by itself gets the same bits.

use wavepick::BlockFormat::{self, *};
use wavepick::{WeightShape, f16};

use super::*;
use crate::conformance::floats::{HeadInputs, Quantised, gaussians};

pub(super) fn each(tier: Tier, sink: Sink) {
    for format in [Q4K, Q5K, Q6K, Q8_0] {
        let rng = &mut Rng::with_seed(format as u64);
        real(format, sink);
        sizes(format, tier, rng, sink);
        values(format, rng, sink);
        places(format, rng, sink);
        faults(format, rng, sink);
    }
}

fn inputs(weights: Quantised) -> HeadInputs {
    HeadInputs { weights, cuts: Vec::new(), misalignment: 0, gap: 0 }
}

fn case(name: &str, inputs: HeadInputs, hidden: &[f32]) -> Case {
    let WeightShape { format, rows, width } = inputs.weights.shape;
    let shape = Shape::new(hidden.len().div_ceil(width.max(1)), width);
    let name = format!("{format} head, {rows} × {width}, {} tokens: {name}", shape.rows);
    Case::new(name, Matrix::new(ElementType::F32, hidden, shape), Operation::Head(Box::new(inputs)))
}

fn random(format: BlockFormat, rows: usize, blocks: usize, rng: &mut Rng) -> Quantised {
    Quantised::random(WeightShape::new(format, rows, blocks * format.block_weights()), rng)
}

fn with_tokens(name: &str, inputs: HeadInputs, tokens: usize, rng: &mut Rng) -> Case {
    let hidden = gaussians(tokens * inputs.weights.shape.width, rng);
    case(name, inputs, &hidden)
}

fn real(format: BlockFormat, sink: Sink) {
    let (weights, published) = real_weights::head(format);
    sink(case("GPT-2", inputs(weights), &real_weights::hidden()).where_answer(move |answer| {
        let mut pairs = answer.floats.iter().zip(&published);
        pairs.all(|(&found, expected)| (f64::from(found) - expected).abs() < 2e-4)
    }));
}

fn sizes(format: BlockFormat, tier: Tier, rng: &mut Rng, sink: Sink) {
    for tokens in 0..=32 {
        let weights = random(format, rng.usize(1..12) | 1, 1 + tokens % 3, rng);
        sink(with_tokens("every batch", inputs(weights), tokens, rng));
    }
    let (rows, blocks) = match tier {
        Tier::Quick => (vec![1, 64, 131], vec![1, 17]),
        Tier::Full => (around([2, 16, 32, 64, 128, 1024]), around([2, 4, 8, 16, 32])),
    };
    for (turn, (&rows, &blocks)) in
        rows.iter().flat_map(|a| blocks.iter().map(move |b| (a, b))).enumerate()
    {
        let weights = random(format, rows, if rows > 200 { 1 + blocks % 3 } else { blocks }, rng);
        sink(with_tokens("sizes", inputs(weights), [1, 2, 6][turn % 3], rng));
    }
    if tier == Tier::Full {
        let widest = random(format, 5, (1 << 16) / format.block_weights(), rng);
        sink(with_tokens("the widest", inputs(widest), 9, rng));
        sink(with_tokens("over 65,535 rows", inputs(random(format, 70_001, 1, rng)), 1, rng));
    }
}

fn values(format: BlockFormat, rng: &mut Rng, sink: Sink) {
    let width = 2 * format.block_weights();
    type Scale = fn(&mut Rng) -> f16;
    let scales: [(_, Scale); 3] = [
        ("subnormal scales", |rng| f16::from_bits(rng.u16(..) & 0x83FF)),
        ("the largest scales", |rng| if rng.bool() { f16::MAX } else { f16::MIN }),
        ("zero scales", |rng| f16::from_bits(rng.u16(..) & 0x8000)),
    ];
    for (name, scale) in scales {
        let weights = random(format, 9, 2, rng).with_scales(|| scale(rng));
        sink(with_tokens(name, inputs(weights), 2, rng));
    }
    for (name, byte) in [("all bits set", 0xFF), ("the most negative bytes", 0x80)] {
        let mut weights = random(format, 3, 2, rng);
        weights.bytes.fill(byte);
        sink(case(name, inputs(weights.with_scales(|| f16::ONE)), &vec![0.1; width]));
    }
    // Each logit is then one weight, which no other can hide.
    for first in (0..format.block_weights()).step_by(32) {
        let one_hot = |at: usize| f32::from(at % width == width / 2 + first + at / width);
        let hidden: Vec<_> = (0..32 * width).map(one_hot).collect();
        sink(case("single weights", inputs(random(format, 5, 2, rng)), &hidden));
    }
    let mut twins = random(format, 71, 2, rng);
    (1..71).for_each(|row| twins.copy_row(0, row));
    sink(
        with_tokens("equal rows tie", inputs(twins), 1, rng)
            .where_answer(|answer| answer.floats.iter().all(|logit| *logit == answer.floats[0])),
    );
    let outliers = gaussians(2 * width, rng).into_iter().map(|x| x * 10_f32.powi(rng.i32(-20..20)));
    let outliers: Vec<_> = outliers.collect();
    sink(case("hidden values of any size", inputs(random(format, 9, 2, rng)), &outliers));
}

fn places(format: BlockFormat, rng: &mut Rng, sink: Sink) {
    let plain = inputs(random(format, 203, 3, rng));
    let row = plain.weights.shape.row_bytes();
    let misalignment = format.alignment();
    let layouts = [
        ("the least alignment", HeadInputs { misalignment, ..plain.clone() }),
        ("logits with gaps", HeadInputs { gap: 3, ..plain.clone() }),
        ("several buffers", HeadInputs { cuts: vec![row, row, 78 * row], gap: 1, ..plain.clone() }),
    ];
    for (name, inputs) in layouts {
        sink(with_tokens(name, inputs.clone(), 2, rng));
        let mut split = with_tokens(&format!("{name}, past one binding"), inputs, 2, rng);
        split.device.binding_limit = Some(21 * row as u64);
        sink(split);
    }
}

fn faults(format: BlockFormat, rng: &mut Rng, sink: Sink) {
    let plain = inputs(random(format, 5, 1, rng));
    sink(with_tokens("too many", plain.clone(), 33, rng).gives_error("tokens"));
    let mut short = plain.clone();
    short.weights.bytes.truncate(short.weights.bytes.len() - 2);
    sink(with_tokens("short weights", short, 1, rng).gives_error("weights"));
    let hidden = gaussians(2 * format.block_weights() - 4, rng);
    sink(case("short hidden states", plain.clone(), &hidden).gives_error("hidden"));
    for width in [0, format.block_weights() / 2, format.block_weights() + 4, (1 << 16) + 256] {
        let mut odd = plain.clone();
        odd.weights.shape.width = width;
        sink(with_tokens("a bad width", odd, 1, rng).gives_error("width"));
    }
    let misalignment = format.alignment() / 2;
    let on_device = [
        ("misaligned", HeadInputs { misalignment, ..plain.clone() }),
        ("cut within a row", HeadInputs { cuts: vec![2 * format.block_bytes() + 2], ..plain }),
    ];
    for (name, inputs) in on_device {
        let mut case = with_tokens(name, inputs, 1, rng).gives_error("weights");
        case.device.only = true;
        sink(case);
    }
}
