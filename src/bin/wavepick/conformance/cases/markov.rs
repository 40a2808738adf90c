//! The Markov draft.

use wavepick::{BlockFormat, f16};

use super::*;
use crate::conformance::floats::{MarkovInputs, Noise, gaussians};

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(5);
    sizes(tier, rng, sink);
    chains(rng, sink);
    ranking(rng, sink);
    faults(rng, sink);
    noise(rng, sink);
}

fn case(name: &str, inputs: MarkovInputs, logits: Matrix) -> Case {
    let (weights, steps) = (inputs.weights.shape, logits.shape.rows);
    let name = format!("Markov draft, {} × {}, {steps} steps: {name}", weights.rows, weights.width);
    Case::new(name, logits, Operation::Markov(Box::new(inputs)))
}

fn logits(element: ElementType, steps: usize, columns: usize, rng: &mut Rng) -> Matrix {
    Matrix::new(element, &gaussians(steps * columns, rng), Shape::new(steps, columns))
}

fn sizes(tier: Tier, rng: &mut Rng, sink: Sink) {
    let (vocabularies, widths) = match tier {
        Tier::Quick => (vec![1, 3, 128, 1001], vec![32, 256, 288]),
        Tier::Full => (around([2, 32, 64, 128, 256, 1024]), vec![32, 64, 96, 224, 256, 288, 1056]),
    };
    let shapes =
        vocabularies.iter().flat_map(|&rows| widths.iter().map(move |&width| (rows, width)));
    for (turn, (rows, width)) in shapes.enumerate() {
        let inputs =
            MarkovInputs { misalignment: turn % 2 * 2, ..MarkovInputs::random(rows, width, rng) };
        let dense = logits(ELEMENTS[turn % 3], 1 + turn % 5, rows, rng);
        sink(case("sizes", inputs, rows::spaced(&dense, turn % 4, turn % 3)));
    }
    let mut shaped = |name, rows, width, steps, columns| {
        case(
            name,
            MarkovInputs::random(rows, width, rng),
            logits(ElementType::F32, steps, columns, rng),
        )
    };
    sink(shaped("more tiles than threads", 33_001, 32, 2, 33_001));
    sink(shaped("a padded vocabulary", 300, 64, 4, 131));
    sink(shaped("prepared for more steps", 300, 64, 2, 300).prepared_for(7, 0));
    sink(shaped("no steps", 5, 32, 0, 5));
    if tier == Tier::Full {
        sink(shaped("the real size", 129_280, 256, 5, 129_280));
        sink(shaped("the longest draft", 70, 32, 255, 70));
        sink(shaped("the widest", 5, 1 << 16, 2, 5));
    }
}

fn chains(rng: &mut Rng, sink: Sink) {
    let (weights, _) = real_weights::head(BlockFormat::Q8_0);
    let real = MarkovInputs {
        embeddings: weights.clone(),
        weights,
        first_token: 66,
        noise: Noise::None,
        misalignment: 0,
    };
    let wide: Vec<_> = gaussians(8 * 67, rng).iter().map(|logit| 3.0 * logit).collect();
    sink(case("GPT-2", real, Matrix::rows(8, &wide)));

    // A row's product with itself is the largest, so each token leads to the row that it copies.
    let next = |token: usize| (7 * token + 3) % 401;
    let mut inputs = MarkovInputs { first_token: 1, ..MarkovInputs::random(401, 256, rng) };
    inputs.weights = inputs.weights.with_scales(|| f16::from_f32(0.01));
    inputs.embeddings.bytes =
        (0..401).flat_map(|token| inputs.weights.row(next(token)).to_vec()).collect();
    let logits = Matrix::repeated(5, &[0.0; 401]);
    sink(case("each step follows the last", inputs, logits).gives_indices([10, 73, 113, 393, 348]));
}

fn ranking(rng: &mut Rng, sink: Sink) {
    const ROWS: usize = 517;
    let mut equal = MarkovInputs::random(ROWS, 64, rng);
    (1..ROWS).for_each(|row| equal.weights.copy_row(0, row));
    /// What fills the row, the values that differ, and the winner.
    type Step = (f32, &'static [(usize, f32)], u32);
    let steps: [Step; 9] = [
        (1.0, &[], 0),
        (1.0, &[], 0),
        (0.0, &[(516, 2.0), (130, 2.0), (131, 2.0), (135, 2.0)], 130),
        (0.0, &[(516, 2.0), (63, 2.0), (260, 2.0)], 63),
        (-INF, &[(516, -60_000.0)], 516),
        (-INF, &[], 0),
        (NAN, &[], 0),
        (NAN, &[(300, -INF), (400, -INF)], 300),
        (60_000.0, &[(0, NAN), (200, INF), (500, INF)], 200),
    ];
    let mut values = Vec::new();
    for (step, (fill, others, _)) in steps.iter().enumerate() {
        values.resize((step + 1) * ROWS, *fill);
        others.iter().for_each(|&(column, value)| values[step * ROWS + column] = value);
    }
    for element in ELEMENTS {
        let logits = Matrix::new(element, &values, Shape::new(steps.len(), ROWS));
        let name = format!("ties, infinities and NaN in {element:?}");
        sink(case(&name, equal.clone(), logits).gives_indices(steps.map(|(.., winner)| winner)));
    }
    let masked: Vec<_> =
        (0..ROWS).map(|column| if column == 77 { -1e30 } else { f32::MIN }).collect();
    sink(case("the lowest floats", equal, Matrix::row(&masked)).gives_indices([77]));

    // A thread picks among several tiles. The last has one column, and lies past the loads ahead.
    const MANY: usize = (1 << 17) + 1;
    let mut equal = MarkovInputs::random(MANY, 32, rng);
    (1..MANY).for_each(|row| equal.weights.copy_row(0, row));
    let mut values = vec![0.0; 2 * MANY];
    values[2 * MANY - 1] = 1.0;
    let name = "a tie over more tiles than threads, then the last token";
    sink(case(name, equal, Matrix::rows(2, &values)).gives_indices([0, MANY as u32 - 1]));
}

fn noise(rng: &mut Rng, sink: Sink) {
    let request =
        |temperature| Sampling::new().temperature(temperature).seed(0x1234_5678_9ABC).stream(3);
    let with = |request, inputs: &MarkovInputs| MarkovInputs {
        noise: Noise::Of(Box::new(request)),
        ..inputs.clone()
    };
    let plain = MarkovInputs::random(517, 64, rng);
    let requests = [
        request(0.0),
        request(0.7).history(&[4, 5, 6]).top_k(2),
        request(30.0).position(u32::MAX - 1),
        request(1e-30),
        request(f32::MAX),
        request(20.0).top_k(1),
    ];
    for (turn, request) in requests.into_iter().enumerate() {
        let name = format!("with noise at {:e}", request.temperature);
        sink(case(&name, with(request, &plain), logits(ELEMENTS[turn % 3], 4, 515, rng)));
    }

    // With equal weights, only noise parts equal logits.
    let mut equal = MarkovInputs::random(1 << 13, 32, rng);
    (1..1 << 13).for_each(|row| equal.weights.copy_row(0, row));
    let fills = [0.0, INF, -INF, NAN, f32::MIN];
    let mut values = fills.map(|fill| vec![fill; 1 << 13]);
    values[3][700] = -INF;
    values[4][..8000].fill(-INF);
    sink(case(
        "ties, infinities and NaN with noise",
        with(request(1.0), &equal),
        Matrix::rows(5, &values.concat()),
    ));

    let empty = MarkovInputs { noise: Noise::EmptySlot, ..plain.clone() };
    let mut empty = case("an empty slot", empty, logits(ElementType::F32, 3, 517, rng));
    empty.device.only = true;
    sink(empty.gives_status(Status::BAD_SETTINGS, "slot"));
    let bad = case(
        "a bad temperature",
        with(request(-1.0), &plain),
        logits(ElementType::F32, 1, 517, rng),
    );
    sink(bad.gives_error("temperature"));
}

fn faults(rng: &mut Rng, sink: Sink) {
    let (plain, three) = (MarkovInputs::random(70, 32, rng), logits(ElementType::F32, 3, 70, rng));
    for first_token in [70, 1 << 31, NONE] {
        let inputs = MarkovInputs { first_token, ..plain.clone() };
        let case = case("a first token out of range", inputs, three.clone());
        sink(case.gives_status(Status::BAD_TOKEN, "first_token"));
    }
    let changes: [(_, fn(&mut MarkovInputs)); 4] = [
        ("width", |inputs| inputs.weights.shape.width = 48),
        ("format", |inputs| inputs.weights.shape.format = BlockFormat::Q4K),
        ("weights", |inputs| inputs.weights.bytes.truncate(70 * 34 - 2)),
        ("embeddings", |inputs| inputs.embeddings.bytes.truncate(69 * 34)),
    ];
    for (argument, change) in changes {
        let mut inputs = plain.clone();
        change(&mut inputs);
        sink(case(&format!("bad {argument}"), inputs, three.clone()).gives_error(argument));
    }
    for (argument, steps, columns) in [("steps", 256, 70), ("columns", 1, 71), ("columns", 1, 0)] {
        let logits = logits(ElementType::F32, steps, columns, rng);
        sink(case(&format!("bad {argument}"), plain.clone(), logits).gives_error(argument));
    }
    let short = Matrix { shape: Shape::new(4, 70), ..three };
    sink(case("short logits", plain, short).gives_error("logits"));
}
