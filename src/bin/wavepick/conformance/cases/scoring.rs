//! The log-probabilities and ranks of named tokens.

use super::*;
use crate::conformance::settings::Scoring;

fn case(name: &str, matrix: Matrix, options: Scoring, ids: &[u32]) -> Case {
    Case::new(name, matrix, Operation::Score(options, ids.to_vec()))
}

pub(super) fn each(tier: Tier, sink: Sink) {
    let row = Matrix::row(&[0.0, NAN, 2_f32.ln(), -INF, -0.0, NAN]);
    sink(
        case("ranks go as in top-k", row.clone(), Scoring::new(8), &[0, 1, 2, 3, 4, 5, 6, NONE])
            .where_answer(|answer| {
                let chances =
                    Vec::from_iter(answer.floats.iter().map(|own| (4.0 * own.exp()).round()));
                answer.indices == [2, 5, 1, 4, 3, 6, NONE, NONE]
                    && chances[..6] == [1.0, 0.0, 2.0, 0.0, 1.0, 0.0]
                    && chances[6..].iter().all(|own| own.is_nan())
            }),
    );
    let capped = Scoring::new(1).soft_cap(30.0);
    sink(
        case("a cap ties what it saturates", Matrix::row(&[900.0, 999.0]), capped, &[1])
            .gives_indices([2]),
    );
    sink(
        case("nothing above -inf", Matrix::row(&[-INF; 3]), Scoring::new(1), &[1])
            .gives_indices([2]),
    );
    sink(case("no tokens", row.clone(), Scoring::new(0), &[]).gives_indices([]));
    sink(case("too few ids", row.clone(), Scoring::new(2), &[1]).gives_error("ids"));
    sink(case("too many ids", row.clone(), Scoring::new(257), &[0; 257]).gives_error("ids"));
    sink(
        case("a bad temperature", row, Scoring::new(1).temperature(0.0), &[0])
            .gives_error("temperature"),
    );

    let rng = &mut Rng::with_seed(24);
    let widths = if tier == Tier::Full {
        [around([4096, 1 << 16]), vec![0, 1, 300, 1 << 20]].concat()
    } else {
        vec![0, 300, 4097, 9000]
    };
    for (turn, columns) in widths.into_iter().enumerate() {
        let patterns = &PATTERNS[..if columns < 1 << 20 { 10 } else { 2 }];
        let matrix = rows::spaced(
            &rows::matrix(ELEMENTS[turn % 3], patterns, columns, 50, rng),
            turn % 2,
            turn % 3,
        );
        let options =
            Scoring::new([5, 256, 1][turn % 3]).temperature(one_of(rng, [1.0, 0.7, 1e-3]));
        let options = if turn % 2 == 1 {
            options.soft_cap(4.0).logit_scale(1.5).order(random_order(rng))
        } else {
            options
        };
        let ids = Vec::from_iter(
            (0..patterns.len() * options.tokens).map(|_| rng.u32(..columns as u32 + 2)),
        );
        let mut case = case(&format!("scoring rows of {columns}"), matrix, options, &ids);
        case.device.binding_limit = (columns == 9000).then_some(1 << 17);
        sink(case);
    }
    for (name, matrix) in real_logits::files() {
        let ids = Vec::from_iter((0..3 * matrix.shape.rows).map(|_| rng.u32(..1000)));
        sink(case(&format!("scoring {name}"), matrix, Scoring::new(3), &ids));
    }
}
