//! Kinds of fault that have shipped in other libraries' samplers, with their answers.

use super::*;
use crate::conformance::oracle::arithmetic;

pub(super) fn each(tier: Tier, sink: Sink) {
    let add: EveryPath = &mut |make| on_every_path(make, sink);
    special_values(add);
    filters(add);
    noise(add);
    promises(sink);
    tails(tier, sink);
    refusals(sink);
}

fn special_values(add: EveryPath) {
    add(&|| {
        let matrix = Matrix::rows(3, &[NAN, NAN, -INF, 0.0, 0.0, NAN]);
        Case::sample("a NaN row beside others", matrix, vec![at(1.0); 3]).where_answer(|answer| {
            let flags = [Status::HAD_NAN | Status::NOTHING_KEPT, Status::OK, Status::HAD_NAN];
            answer.tokens() == [None, Some(1), Some(0)] && answer.statuses() == flags
        })
    });
    add(&|| {
        let mut row = [-INF; 32];
        (row[0], row[1], row[31]) = (0.0, 0.0, f32::from_bits(0x7F80_0001));
        draws("a signalling NaN hides no token", &row, &at(1.0), 20).where_answer(|answer| {
            [Some(0), Some(1)].iter().all(|token| answer.tokens().contains(token))
        })
    });
    for temperature in [1e-4, 1e-38, 1e-45] {
        add(&|| {
            draws("a tiny temperature", &[11.0, 12.0], &at(temperature), 20).gives_tokens([1; 20])
        });
    }
    add(&|| {
        let requests = vec![at(0.0), at(1.0), at(-0.0)];
        Case::sample("greedy beside random", Matrix::repeated(3, &[-INF, 0.0]), requests)
            .gives_tokens([1; 3])
    });
    for row in [&[-INF, -INF][..], &[]] {
        add(&|| {
            let requests =
                vec![at(0.0), at(1.0), at(1.0).top_k(1), at(1.0).top_p(0.5), at(1.0).min_p(0.5)];
            Case::sample("an empty row", Matrix::repeated(5, row), requests).where_answer(
                |answer| {
                    answer.tokens() == [None; 5] && answer.statuses() == [Status::NOTHING_KEPT; 5]
                },
            )
        });
    }
    for temperature in [1e-45, 1.0, f32::MAX] {
        add(&|| {
            let case = draws("+inf shares the mass", &[INF, f32::MAX, INF], &at(temperature), 40);
            case.where_answer(|answer| {
                let count =
                    |token| answer.tokens().iter().filter(|&&drawn| drawn == Some(token)).count();
                count(0) > 10 && count(2) > 10 && count(1) == 0
            })
        });
    }
    add(&|| {
        let shape = Shape::new(30, 3).with_stride(4);
        let matrix = Matrix::new(ElementType::F32, &[0.0, 0.0, 0.0, 100.0].repeat(30), shape);
        Case::sample(
            "padding is not drawn",
            matrix,
            (0..30).map(|seed| at(1.0).seed(seed)).collect(),
        )
        .where_answer(|answer| answer.tokens().iter().all(|token| matches!(token, Some(0..3))))
    });
}

fn filters(add: EveryPath) {
    for top_p in [1e-8, 1e-45, 0.0] {
        add(&|| {
            draws("top-p near 0", &[0.0, 1.0, 0.0], &at(1.0).top_p(top_p), 10).gives_tokens([1; 10])
        });
    }
    add(&|| keeps(draws("top-p near 1", &[0.5; 32_000], &at(1.0).top_p(0.999_999_9), 2), 32_000));
    add(&|| keeps(draws("top-p through a tie", &[0.0; 4], &at(1.0).top_p(0.5), 8), 2));
    add(&|| keeps(draws("the crossing token stays", &[0.0; 4], &at(1.0).top_p(0.51), 8), 3));
    add(&|| keeps(draws("top-k through a tie", &[0.0; 1000], &at(1.0).top_k(700), 8), 700));
    add(&|| {
        keeps(draws("top-p after top-k", &[0.0; 1000], &at(1.0).top_k(600).top_p(0.25), 8), 150)
    });
    add(&|| keeps(draws("top-k keeps no -inf", &[0.0, -INF, NAN, 1.0], &at(1.0).top_k(3), 8), 2));
    add(&|| keeps(draws("min-p of 1", &[2.0, 1.0, 2.0], &at(1.0).min_p(1.0), 8), 2));
    add(&|| keeps(draws("the least min-p", &[0.0, -103.0, -104.0], &at(1.0).min_p(1e-45), 2), 2));
    add(&|| {
        // All of these share one distance, so only their own keys can order them.
        let rising: Vec<_> = (0..1000_u16).map(f32::from).collect();
        draws("a huge temperature", &rising, &at(1e30).top_p(0.25), 20).where_answer(|answer| {
            answer.draws.iter().all(|draw| draw.kept == Some(250) && draw.token >= Some(750))
        })
    });
    add(&|| {
        let requests = vec![at(1.0).top_k(1), at(1.0), at(1.0).top_k(usize::MAX)];
        Case::sample("mixed k", Matrix::repeated(3, &[0.0, 1.0, 0.5]), requests).where_answer(
            |answer| answer.draws.iter().map(|draw| draw.kept).eq([1, 3, 3].map(Some)),
        )
    });
}

/// (token, word, seed, position), found by search: there the token's word is all zeros or ones.
const EXTREME_WORDS: [(u32, u32, u64, u32); 6] = [
    (0, 0, 0, 2_313_125_360),
    (1, 0, 0, 1_174_456_691),
    (2, 0, 1, 328_518_828),
    (0, u32::MAX, 2, 1_883_629_453),
    (1, u32::MAX, 0, 342_777_002),
    (2, u32::MAX, 3, 3_135_957_222),
];

fn noise(add: EveryPath) {
    let extreme =
        || EXTREME_WORDS.map(|(.., seed, position)| at(1.0).seed(seed).position(position)).to_vec();
    add(&|| {
        let case =
            Case::sample("extreme words", Matrix::repeated(6, &[-INF, 0.0, -100.0]), extreme());
        case.where_answer(|answer| {
            let is_extreme =
                |&(token, word, seed, position)| arithmetic::word(seed, 0, position, token) == word;
            EXTREME_WORDS.iter().all(is_extreme) && answer.tokens() == [Some(1); 6]
        })
    });
    add(&|| {
        Case::sample(
            "the luckiest word wins from afar",
            Matrix::repeated(6, &[-INF, 0.0, -18.0]),
            extreme(),
        )
        .gives_tokens([1, 1, 2, 1, 1, 1])
    });

    let interleaved = |variants: [Sampling; 3]| -> Vec<_> {
        (0..100)
            .flat_map(|position| variants.clone().map(|request| request.position(position)))
            .collect()
    };
    let agreeing = |answer: &Answer, a: usize, b: usize| {
        answer.draws.chunks(3).filter(|three| three[a].token == three[b].token).count()
    };
    let seeded = |seed| at(1.0).seed(seed);
    for (name, other) in [
        ("the seed, not the row, decides", seeded(6)),
        ("the seed's high word counts", seeded(5 + (1 << 32))),
        ("streams are independent", seeded(5).stream(1)),
    ] {
        add(&|| {
            let requests = interleaved([seeded(5), other.clone(), seeded(5)]);
            Case::sample(name, Matrix::repeated(300, &[0.0; 1000]), requests).where_answer(
                move |answer| agreeing(answer, 0, 2) == 100 && agreeing(answer, 0, 1) <= 2,
            )
        });
    }
    add(&|| {
        let requests = interleaved([at(1.0), at(1.0).top_k(1), at(1.0).top_k(4)]);
        Case::sample(
            "settings that keep all change nothing",
            Matrix::repeated(300, &[0.0, 1.0, 2.0, 3.0]),
            requests,
        )
        .where_answer(move |answer| agreeing(answer, 0, 2) == 100 && agreeing(answer, 0, 1) < 90)
    });
}

fn promises(sink: Sink) {
    let requests =
        vec![at(0.0).top_p(0.5), at(1.0).top_k(40), at(1.0).top_k(41), at(1.0), at(1.0).min_p(0.1)];
    let (ok, broken) = (Status::OK, Status::BROKEN_PROMISE);
    for columns in [SHORT, LONG] {
        for (options, flags) in [
            (SamplerOptions::new().promise_top_k(40), [ok, ok, broken, broken, broken]),
            (SamplerOptions::new().promise_top_k(400), [ok, ok, ok, broken, broken]),
            (SamplerOptions::new().promise_no_filters(), [ok, broken, broken, ok, broken]),
        ] {
            let case = Case::sample(
                format!("{options:?}"),
                Matrix::repeated(5, &[0.0; 500]),
                requests.clone(),
            );
            sink(
                case.with_options(options)
                    .prepared_for(1, columns)
                    .where_answer(move |answer| answer.statuses() == flags),
            );
        }
    }
}

/// One peak and a flat tail, which coarse masses get wrong.
fn tails(tier: Tier, sink: Sink) {
    let tails = [(1 << 18, -20.0_f32), (1 << 20, -22.9)];
    for (columns, low) in tails.into_iter().take(if tier == Tier::Full { 2 } else { 1 }) {
        let mut values = vec![low; columns];
        values[0] = 0.0;
        if columns == 1 << 18 {
            // The first two positions where the tail wins, as it does 5.4 times in 10,000.
            let requests = [875, 876, 2318].map(|position| at(1.0).position(position)).to_vec();
            let case = Case::sample("the tail is drawn", Matrix::repeated(3, &values), requests);
            sink(case.gives_tokens([0, 185_535, 213_435]));
        }
        let (each, top_p) = (f64::from(low).exp(), 0.999_95_f32);
        let total = 1.0 + each * (columns - 1) as f64;
        let case =
            draws(&format!("top-p in a tail of {columns}"), &values, &at(1.0).top_p(top_p), 1);
        sink(case.where_answer(move |answer| {
            let share = (1.0 + each * (f64::from(answer.draws[0].kept.unwrap_or(0)) - 1.0)) / total;
            (share - f64::from(top_p)).abs() < 1e-6
        }));
    }
}

fn refusals(sink: Sink) {
    let refused =
        |request, argument| draws("bad settings", &[0.0, 1.0], &request, 1).gives_error(argument);
    for bad in [-1.0, -1e-45, INF, NAN] {
        sink(refused(at(bad), "temperature"));
    }
    for bad in [-0.1, 1.000_000_1, INF, NAN] {
        sink(refused(at(1.0).top_p(bad), "top_p"));
        sink(refused(at(1.0).min_p(bad), "min_p"));
    }
    for bad in [0.0, -1.0, INF, NAN] {
        sink(refused(at(1.0).repetition_penalty(bad), "repetition_penalty"));
    }
    for bad in [INF, -INF, NAN] {
        sink(refused(at(1.0).frequency_penalty(bad), "frequency_penalty"));
        sink(refused(at(1.0).presence_penalty(bad), "presence_penalty"));
    }
    for bad in [INF, NAN] {
        sink(refused(at(1.0).bias(&[(0, 1.0), (9, bad)]), "bias"));
    }
    sink(refused(at(1.0).bias(&[(0, 1.0); 32_769]), "bias"));
    sink(refused(at(1.0).log_probs(LogProbs::Raw, 257), "log_probs"));
    sink(draws("short masks", &[0.0], &at(1.0), 2).with_masks(&[1], 1).gives_error("masks"));
    sink(draws("too many columns", &vec![0.0; (1 << 20) + 1], &at(1.0), 1).gives_error("columns"));
}
