//! The output head. Every case also checks that each token by itself gets the same bits.

use wavepick::BlockFormat::{self, *};
use wavepick::Products::{self, *};
use wavepick::{WeightShape, f16};

use super::*;
use crate::conformance::floats::{HeadInputs, Quantised, gaussians};

const FORMATS: [BlockFormat; 7] = [Q4K, Q5K, Q6K, Q8_0, Q4_0, F16, Bf16];

pub(super) fn each(tier: Tier, sink: Sink) {
    for (turn, format) in FORMATS.into_iter().enumerate() {
        let rng = &mut Rng::with_seed(format as u64);
        let plain =
            Head { format, products: Vectors, hidden: ElementType::F32, most_tokens: usize::MAX };
        plain.sizes(tier, rng, sink);
        plain.single_weights(rng, sink);
        plain.values(rng, sink);
        plain.places(rng, sink);
        plain.faults(rng, sink);
        if tier == Tier::Quick {
            let products = [Matrices, RoundedMatrices][turn % 2];
            Head { products, ..plain }.few_sizes(rng, sink);
            if [Q4K, Bf16].contains(&format) {
                Head { products: Matrices, ..plain }.values(rng, sink);
                // Each tile of each type is a kernel to compile.
                let hidden = if format == Q4K { ElementType::Bf16 } else { ElementType::F16 };
                for products in [Vectors, Matrices] {
                    Head { format, products, hidden, most_tokens: 1 }.places(rng, sink);
                }
            }
            continue;
        }
        for (products, hidden) in [Vectors, Matrices, RoundedMatrices]
            .into_iter()
            .flat_map(|own| ELEMENTS.map(|hidden| (own, hidden)))
            .skip(1)
        {
            let head = Head { products, hidden, ..plain };
            head.few_sizes(rng, sink);
            head.values(rng, sink);
            head.places(rng, sink);
            if hidden == ElementType::F32 {
                head.single_weights(rng, sink);
                head.widest(rng, sink);
            }
        }
    }
}

/// What chooses a head's kernels.
#[derive(Clone, Copy)]
struct Head {
    format: BlockFormat,
    products: Products,
    hidden: ElementType,
    /// Larger batches are cut to this.
    most_tokens: usize,
}

impl Head {
    /// Rows of floats are made of as many weights at a time as the shortest quantised block.
    fn block(self) -> usize {
        self.format.block_weights().max(32)
    }

    fn inputs(self, weights: Quantised) -> HeadInputs {
        HeadInputs { weights, products: self.products, cuts: Vec::new(), misalignment: 0, gap: 0 }
    }

    fn random(self, rows: usize, width: usize, rng: &mut Rng) -> Quantised {
        Quantised::random(WeightShape::new(self.format, rows, width), rng)
    }

    fn case(self, name: &str, inputs: HeadInputs, hidden: &[f32]) -> Case {
        let WeightShape { format, rows, width } = inputs.weights.shape;
        let hidden = &hidden[..hidden.len().min(self.most_tokens.saturating_mul(width.max(1)))];
        let shape = Shape::new(hidden.len().div_ceil(width.max(1)), width);
        let name = format!(
            "{format} head by {:?}, {rows} × {width}, {} tokens in {:?}: {name}",
            self.products, shape.rows, self.hidden
        );
        Case::new(name, Matrix::new(self.hidden, hidden, shape), Operation::Head(Box::new(inputs)))
    }

    fn with_tokens(self, name: &str, inputs: HeadInputs, tokens: usize, rng: &mut Rng) -> Case {
        let hidden = gaussians(tokens * inputs.weights.shape.width, rng);
        self.case(name, inputs, &hidden)
    }

    fn sized(self, name: &str, [rows, width, tokens]: [usize; 3], rng: &mut Rng) -> Case {
        self.with_tokens(name, self.inputs(self.random(rows, width, rng)), tokens, rng)
    }

    fn real(self, sink: Sink) {
        let (weights, published) = real_weights::head(self.format);
        let case = self.case("GPT-2", self.inputs(weights), &real_weights::hidden());
        let tolerance = match (self.products, self.hidden) {
            (Vectors | Matrices, ElementType::F32) => 2e-4,
            (_, ElementType::Bf16) => 0.5,
            _ => 0.15,
        };
        sink(case.where_answer(move |answer| {
            let mut pairs = answer.floats.iter().zip(&published);
            pairs.all(|(&found, expected)| (f64::from(found) - expected).abs() < tolerance)
        }));
    }

    fn sizes(self, tier: Tier, rng: &mut Rng, sink: Sink) {
        self.real(sink);
        let block = self.format.block_weights();
        for tokens in 0..=33 {
            let size = [rng.usize(1..12) | 1, (1 + tokens % 3) * block, tokens];
            sink(self.sized("every batch", size, rng));
        }
        let (rows, blocks) = match tier {
            Tier::Quick => (vec![1, 64, 131], vec![1, 17]),
            Tier::Full => (around([2, 16, 32, 64, 128, 1024]), around([2, 4, 8, 16, 32])),
        };
        for (turn, (&rows, &blocks)) in
            rows.iter().flat_map(|a| blocks.iter().map(move |b| (a, b))).enumerate()
        {
            let blocks = if rows > 200 { 1 + blocks % 3 } else { blocks };
            sink(self.sized("sizes", [rows, blocks * block, [1, 2, 6][turn % 3]], rng));
        }
        if tier == Tier::Full {
            self.widest(rng, sink);
            sink(self.sized("over 65,535 rows", [70_001, block, 1], rng));
            sink(self.sized("many tokens", [3, block, 1001], rng));
        }
    }

    /// Past the edges of the matrices' tiles, with rows that end within a round.
    fn few_sizes(self, rng: &mut Rng, sink: Sink) {
        self.real(sink);
        let block = self.format.block_weights();
        for size in [
            [1, block, 1],
            [129, 3 * block, 3],
            [33, block, 33],
            [17, block, 65],
            [257, 2 * block, 2],
        ] {
            sink(self.sized("tiles", size, rng));
        }
    }

    /// Errors of one sign add up most where all the products are positive.
    fn widest(self, rng: &mut Rng, sink: Sink) {
        sink(self.sized("the widest", [5, 1 << 16, 9], rng));
        let mut weights = self.random(1, 1 << 16, rng);
        weights.bytes.fill(if self.format == Q8_0 { 0x7F } else { 0x3F });
        let hidden = Vec::from_iter((0..1 << 16).map(|_| 1.0 + rng.f32()));
        sink(self.case("the widest, all of one sign", self.inputs(weights), &hidden));
        sink(self.sized("several tiles each way", [300, 2 * self.block(), 131], rng));
    }

    /// Each logit is one weight, which no other can hide.
    fn single_weights(self, rng: &mut Rng, sink: Sink) {
        let width = 2 * self.block();
        for first in (0..self.block()).step_by(32) {
            let one_hot = |at: usize| f32::from(at % width == width / 2 + first + at / width);
            let hidden: Vec<_> = (0..32 * width).map(one_hot).collect();
            sink(self.case("single weights", self.inputs(self.random(5, width, rng)), &hidden));
        }
    }

    fn values(self, rng: &mut Rng, sink: Sink) {
        let width = 2 * self.block();
        type Scale = fn(&mut Rng) -> f16;
        let scales: [(_, Scale); 4] = [
            ("subnormal scales", |rng| f16::from_bits(rng.u16(..) & 0x83FF)),
            ("the largest scales", |rng| if rng.bool() { f16::MAX } else { f16::MIN }),
            ("zero scales", |rng| f16::from_bits(rng.u16(..) & 0x8000)),
            ("scales of any size", |rng| f16::from_bits(rng.u16(..0x7C00))),
        ];
        for (name, scale) in scales {
            let weights = self.random(9, width, rng).with_scales(|| scale(rng));
            sink(self.with_tokens(name, self.inputs(weights), 2, rng));
        }
        for (name, byte) in [("all bits set", 0xFF), ("the most negative bytes", 0x80)] {
            let mut weights = self.random(3, width, rng);
            weights.bytes.fill(byte);
            sink(self.case(name, self.inputs(weights.with_scales(|| f16::ONE)), &vec![0.1; width]));
        }
        let mut twins = self.random(71, width, rng);
        (1..71).for_each(|row| twins.copy_row(0, row));
        let case = self.with_tokens("equal rows tie", self.inputs(twins), 1, rng);
        sink(
            case.where_answer(|answer| {
                answer.floats.iter().all(|logit| *logit == answer.floats[0])
            }),
        );

        // The second token is ordinary, and keeps its bits beside the first.
        let most = if self.hidden == ElementType::F16 { 4 } else { 20 };
        for (name, run) in [
            ("hidden values of any size", 1),
            ("runs of any size", 8),
            ("a token of any size", width),
        ] {
            let mut hidden = gaussians(2 * width, rng);
            for values in hidden[..width].chunks_mut(run) {
                let size = 10_f32.powi(rng.i32(-2 * most.min(10)..most));
                values.iter_mut().for_each(|value| *value *= size);
            }
            sink(self.case(name, self.inputs(self.random(9, width, rng)), &hidden));
        }
        let hidden = vec![1024_f32.next_down(); width];
        sink(self.case("values that round up", self.inputs(self.random(3, width, rng)), &hidden));
        if self.format == Bf16 {
            let mut weights = self.random(9, width, rng);
            // The high byte holds all of the exponent but a bit.
            for row in weights.bytes.chunks_mut(2 * width) {
                let high = rng.u8(0x20..0x58);
                row.iter_mut().skip(1).step_by(2).for_each(|byte| *byte = *byte & 0x80 | high);
            }
            sink(self.with_tokens("rows of any size", self.inputs(weights), 2, rng));
        }
    }

    fn places(self, rng: &mut Rng, sink: Sink) {
        let plain = self.inputs(self.random(203, 3 * self.block(), rng));
        let row = plain.weights.shape.row_bytes();
        let misalignment = self.format.alignment();
        let layouts = [
            ("the least alignment", HeadInputs { misalignment, ..plain.clone() }),
            ("logits with gaps", HeadInputs { gap: 3, ..plain.clone() }),
            (
                "several buffers",
                HeadInputs { cuts: vec![row, row, 78 * row], gap: 1, ..plain.clone() },
            ),
        ];
        for (name, inputs) in layouts {
            sink(self.with_tokens(name, inputs.clone(), 2, rng));
            let mut split = self.with_tokens(&format!("{name}, past one binding"), inputs, 2, rng);
            split.device.binding_limit = Some(21 * row as u64);
            sink(split);
        }
        let inputs = HeadInputs { gap: 1, ..self.inputs(self.random(70, self.block(), rng)) };
        let mut split = self.with_tokens("tokens past one binding", inputs, 11, rng);
        split.device.binding_limit = Some(1400);
        sink(split);
    }

    fn faults(self, rng: &mut Rng, sink: Sink) {
        let (block, block_bytes) = (self.format.block_weights(), self.format.block_bytes());
        let plain = self.inputs(self.random(5, block, rng));
        let mut short = plain.clone();
        short.weights.bytes.truncate(short.weights.bytes.len() - 2);
        sink(self.with_tokens("short weights", short, 1, rng).gives_error("weights"));
        let hidden = gaussians(2 * block - 4, rng);
        sink(self.case("short hidden states", plain.clone(), &hidden).gives_error("hidden"));
        for width in [0, block / 2, block + 4, (1 << 16) + 256] {
            let mut odd = plain.clone();
            odd.weights.shape.width = width;
            sink(self.with_tokens("a bad width", odd, 1, rng).gives_error("width"));
        }
        let misalignment = self.format.alignment() / 2;
        let on_device = [
            ("misaligned", HeadInputs { misalignment, ..plain.clone() }),
            ("cut within a row", HeadInputs { cuts: vec![2 * block_bytes + 2], ..plain }),
        ];
        for (name, inputs) in on_device {
            let mut case = self.with_tokens(name, inputs, 1, rng).gives_error("weights");
            case.device.only = true;
            sink(case);
        }
    }
}
