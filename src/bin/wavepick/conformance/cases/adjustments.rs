//! Masks, bias and penalties: alone, together, and on every route.

use wavepick::probe::{MAX_BIAS, MAX_HISTORY};

use super::random::pick;
use super::sample_paths::{every_route, under_each_promise};
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let add: EveryPath = &mut |make| on_every_path(make, sink);
    masks(add);
    bias(add);
    penalties(add);
    let rng = &mut Rng::with_seed(4);
    one_stage_alone(tier, rng, sink);
    together(tier, rng, sink);
    arithmetic(tier, rng, sink);
    long_lists(tier, rng, sink);
}

/// States a row's adjusted logits, through its best tokens.
fn adjusts_to(name: &str, row: &[f32], request: Sampling, adjusted: &'static [f32]) -> Case {
    let case = draws(name, row, &request.log_probs(LogProbs::Adjusted, row.len()), 1);
    case.where_answer(move |answer| {
        let mut found = vec![-INF; adjusted.len()];
        answer.draws[0].best.iter().for_each(|best| found[best.token as usize] = best.logit);
        found == adjusted
    })
}

fn masks(add: EveryPath) {
    let every_kind = || vec![at(0.0), at(1.0), at(1.0).top_k(2), at(1.0).top_p(0.9)];
    add(&|| {
        let mut row = [0.0; 70];
        row[69] = 100.0;
        Case::sample("a mask narrower than the row", Matrix::repeated(4, &row), every_kind())
            .with_masks(&[1 << 3, 0].repeat(4), 2)
            .gives_tokens([3; 4])
    });
    for width in [0, 1] {
        add(&|| {
            Case::sample("a fully masked row", Matrix::repeated(4, &[1.0, 2.0]), every_kind())
                .with_masks(&[!3; 4], width)
                .where_answer(|answer| {
                    answer.tokens() == [None; 4] && answer.statuses() == [Status::NOTHING_KEPT; 4]
                })
        });
    }
    add(&|| {
        let case = draws("a mask wider than the row", &[0.0; 3], &at(1.0), 2);
        keeps(case.with_masks(&[u32::MAX; 4000], 2000), 3)
    });
    add(&|| {
        draws("a mask bans +inf, and a NaN still shows", &[INF, NAN, 0.0], &at(1.0), 1)
            .with_masks(&[0b100], 1)
            .where_answer(|answer| {
                answer.tokens() == [Some(2)] && answer.statuses() == [Status::HAD_NAN]
            })
    });
    add(&|| {
        let case = draws("rows share masks, or have none", &[1.0, 2.0, 3.0], &at(0.0), 4);
        let case = case.with_masks(&[], 0).with(|script| {
            let shape = Shape::new(2, 1).with_stride(3).with_offset(1);
            script.masks = Some((vec![7, 0b001, 7, 7, 0b011], shape));
            script.mask_map = Some(vec![1, NONE, 0, 1]);
        });
        case.gives_tokens([1, 2, 0, 1])
    });
}

fn bias(add: EveryPath) {
    for temperature in [0.0, 1.0] {
        add(&|| {
            draws("a ban on +inf makes no NaN", &[INF, 0.0], &at(temperature).bias(&[(0, -INF)]), 1)
                .where_answer(|answer| {
                    answer.tokens() == [Some(1)] && answer.statuses() == [Status::OK]
                })
        });
    }
    add(&|| {
        let list = [(1, 1e8), (0, 0.5), (1, -1e8), (2, -1e8), (1, 0.25), (2, 0.25), (2, 1e8)];
        adjusts_to("bias adds in list order", &[1.0; 3], at(1.0).bias(&list), &[1.5, 0.25, 0.0])
    });
    add(&|| {
        let list = [(0, 3e38), (1, -3e38), (2, -5.0), (3, 5.0), (4, 5.0), (5, -INF), (5, 9.0)];
        let row = [3e38, -3e38, INF, -INF, NAN, 1.0];
        let adjusted = &[f32::MAX, f32::MIN, INF, -INF, -INF, -INF];
        adjusts_to("bias saturates, and leaves infinities", &row, at(1.0).bias(&list), adjusted)
    });
    add(&|| {
        let far = [60_000, 1 << 20, 1 << 31, NONE];
        let request = at(1.0).bias(&far.map(|id| (id, 9.0))).history(&far).presence_penalty(1.0);
        adjusts_to("ids outside the vocabulary are ignored", &[1.0, 2.0], request, &[1.0, 2.0])
    });
}

fn penalties(add: EveryPath) {
    const ROW: [f32; 4] = [4.0, -4.0, 0.0, 1.0];
    let seen = || at(1.0).history(&[0, 1, 0, 2, 0]);
    let all = || seen().repetition_penalty(2.0).frequency_penalty(0.5).presence_penalty(0.25);
    let stated: [(_, _, &[f32]); 10] = [
        ("repetition, once a token", seen().repetition_penalty(2.0), &[2.0, -8.0, 0.0, 1.0]),
        ("frequency", seen().frequency_penalty(0.5), &[2.5, -4.5, -0.5, 1.0]),
        ("presence", seen().presence_penalty(-0.25), &[4.25, -3.75, 0.25, 1.0]),
        ("all penalties", all(), &[0.25, -8.75, -0.75, 1.0]),
        ("a window", all().penalty_window(2), &[1.25, -4.0, -0.75, 1.0]),
        ("no window", all().penalty_window(0), &ROW),
        ("a prompt", all().prompt_length(3), &[1.25, -8.0, -0.75, 1.0]),
        (
            "a window in the prompt",
            all().prompt_length(4).penalty_window(3),
            &[1.25, -4.0, 0.0, 1.0],
        ),
        ("only a prompt", all().prompt_length(usize::MAX), &[2.0, -8.0, 0.0, 1.0]),
        ("bias before penalties", all().bias(&[(1, 6.0), (3, 1.0)]), &[0.25, 0.25, -0.75, 2.0]),
    ];
    for (name, request, adjusted) in stated {
        add(&|| adjusts_to(name, &ROW, request.clone(), adjusted));
    }
    // Around the most that a tile lists, and the longest window that has a thread for each token.
    for count in [64, 65, 256, 257] {
        add(&|| {
            let history = Vec::from_iter(0..count);
            let request = at(1.0).history(&history).presence_penalty(9.0).min_p(0.5);
            keeps(
                draws(&format!("{count} tokens in the window"), &[0.0; 300], &request, 1),
                300 - count,
            )
        });
    }
    add(&|| {
        let request = seen().repetition_penalty(1e-45).frequency_penalty(3e38);
        let adjusted = &[0.0, -3e38, INF, 1.0];
        adjusts_to("penalties saturate", &[4.0, -1e-9, INF, 1.0], request, adjusted)
    });
    for (amounts, token) in
        [([1.5, 0.0, 0.0], 2), ([1.0, 0.8, 0.0], 1), ([1.0, 0.0, 1.2], 2), ([1.3, 0.5, 0.7], 2)]
    {
        add(&|| {
            let request = at(0.0).history(&[0, 0, 1]).repetition_penalty(amounts[0]);
            let request = request.frequency_penalty(amounts[1]).presence_penalty(amounts[2]);
            draws("greedy with penalties", &[4.0, 3.9, 3.0], &request, 1).gives_tokens([token])
        });
    }
}

/// Ids that crowd low and repeat, as a real text's do, with a few outside the vocabulary.
fn random_id(columns: usize, rng: &mut Rng) -> u32 {
    match rng.u8(..16) {
        0 => rng.u32(..),
        1..8 => rng.u32(..columns as u32 + 2),
        _ => (columns as f32).powf(rng.f32()) as u32 - 1,
    }
}

pub(super) fn random_adjustments(
    request: Sampling,
    columns: usize,
    most_history: usize,
    rng: &mut Rng,
) -> Sampling {
    let length = rng.usize(most_history / 2..=most_history);
    let history: Vec<_> = (0..length).map(|_| random_id(columns, rng)).collect();
    let entry = |rng: &mut Rng| {
        let amount = 6.0 * rows::gaussian(rng);
        (random_id(columns, rng), pick(rng, &[amount, amount, amount, -INF]))
    };
    let bias: Vec<_> = (0..pick(rng, &[0, 3, 300])).map(|_| entry(rng)).collect();
    let (repetition, part) = (0.5 + rng.f32(), rng.usize(..=length));
    request
        .history(&history)
        .bias(&bias)
        .repetition_penalty(pick(rng, &[1.0, repetition, repetition]))
        .frequency_penalty(rows::gaussian(rng) * pick(rng, &[0.0, 0.3]))
        .presence_penalty(rows::gaussian(rng) * pick(rng, &[0.0, 4.0]))
        .penalty_window(pick(rng, &[usize::MAX, part]))
        .prompt_length(pick(rng, &[0, length / 3, length - part]))
}

/// Masks from sparse to nearly full, a little narrower than the row, with gaps between them.
pub(super) fn random_masks(count: usize, columns: usize, rng: &mut Rng) -> (Vec<u32>, Shape) {
    let width = (columns - columns / 50).div_ceil(32);
    let shape = Shape::new(count, width).with_stride(width + 1).with_offset(1);
    let mut words = vec![u32::MAX; shape.extent() as usize];
    for mask in words[1..].chunks_mut(width + 1) {
        let share = pick(rng, &[0.002, 0.5, 0.98]);
        for word in &mut mask[..width] {
            *word = (0..32).fold(0, |word, bit| word | (u32::from(rng.f32() < share) << bit));
        }
    }
    (words, shape)
}

fn adjusted_routes(columns: usize, most_history: usize, rng: &mut Rng) -> Vec<Sampling> {
    let routes = every_route(rng).into_iter();
    routes.map(|request| random_adjustments(request, columns, most_history, rng)).collect()
}

fn masked(case: Case, rng: &mut Rng) -> Case {
    let Shape { rows, columns, .. } = case.matrix.shape;
    case.with(|script| {
        script.masks = Some(random_masks(rows, columns, rng));
        script.options.masks = true;
    })
}

/// Each stage without the other, which are kernels of their own. Masks alone keep 16-bit keys.
fn one_stage_alone(tier: Tier, rng: &mut Rng, sink: Sink) {
    let rooms: &[usize] = if tier == Tier::Full { &[SHORT, LONG] } else { &[LONG] };
    for &room in rooms {
        let top_k = SamplerOptions::new().count_kept(true).promise_top_k(256);
        let options =
            if tier == Tier::Full { SamplerOptions::new().count_kept(true) } else { top_k };
        for element in [ElementType::F16, ElementType::Bf16] {
            let matrix = rows::matrix(element, &[Pattern::Gaussian; 13], 5001, 50, rng);
            let case = if element == ElementType::Bf16 {
                let case = Case::sample("masks alone", matrix, every_route(rng));
                masked(case.with_options(options.clone()), rng)
            } else {
                Case::sample("bias and penalties alone", matrix, adjusted_routes(5001, 600, rng))
                    .with_options(options.clone().bias_and_penalties(true))
            };
            sink(case.prepared_for(1, room));
        }
    }
}

fn together(tier: Tier, rng: &mut Rng, sink: Sink) {
    let all = &PATTERNS[..];
    let mut sizes =
        vec![(ElementType::F32, 5000, SHORT, all), (ElementType::F32, 20_001, LONG, all)];
    if tier == Tier::Full {
        let few = &[Pattern::Gaussian, Pattern::SixValues, Pattern::AnyBits][..];
        for element in [ElementType::F16, ElementType::Bf16] {
            sizes.extend([(element, SHORT, SHORT, all), (element, 20_001, LONG, all)]);
        }
        sizes.push((ElementType::F32, 151_936, 0, few));
        let widths = around([8, 32, 2048, 4096]).into_iter();
        sizes.extend(widths.map(|columns| (ElementType::F32, columns, LONG, few)));
    }
    for (element, columns, room, patterns) in sizes {
        for &pattern in patterns {
            let row =
                rows::spaced(&rows::matrix(element, &[pattern], columns, 50, rng), columns % 2, 0);
            let name = format!("an adjusted {element:?} {pattern:?} row of {columns}");
            let requests = adjusted_routes(columns, 600, rng);
            under_each_promise(&name, &row, &requests, room, &mut |case| sink(masked(case, rng)));
        }
    }
    let dense = rows::matrix(ElementType::F32, &[Pattern::Gaussian; 13], 9001, 50, rng);
    let split = Case::sample("an adjusted, split batch", dense, adjusted_routes(9001, 600, rng));
    let mut split = masked(split, rng).with(|script| share_stages(&mut script.options));
    split.device.binding_limit = Some(800_000);
    sink(split.prepared_for(1, LONG));
}

/// Any bits, through every operation. The best tokens show each result exactly.
fn arithmetic(tier: Tier, rng: &mut Rng, sink: Sink) {
    let elements = &ELEMENTS[..if tier == Tier::Full { 3 } else { 1 }];
    for &element in elements {
        let mut matrix = rows::matrix(element, &[Pattern::AnyBits; 40], 256, 50, rng);
        if element != ElementType::F32 {
            matrix.words.fill_with(|| rng.u16(..).into());
        }
        let request = |_| {
            let mut finite = || f32::from_bits(rng.u32(1..0x7F80_0000) | (rng.u32(..2) << 31));
            let bias: Vec<_> = (0..256).step_by(3).map(|token| (token, finite())).collect();
            let history: Vec<_> = (0..400).map(|place| place * place % 251).collect();
            let request = at(1.0).bias(&bias).history(&history).prompt_length(200);
            let request = request.repetition_penalty(finite().abs()).frequency_penalty(finite());
            request.presence_penalty(finite()).log_probs(LogProbs::Adjusted, 256)
        };
        let case = Case::sample("adjustments of any size", matrix, (0..40).map(request).collect());
        sink(case.with(|script| share_stages(&mut script.options)).prepared_for(1, SHORT));
    }
}

fn long_lists(tier: Tier, rng: &mut Rng, sink: Sink) {
    let shared = |case: Case, room| {
        case.with(|script| share_stages(&mut script.options)).prepared_for(1, room)
    };
    let mut batches = vec![(13, 3000, SHORT), (13, LONG, LONG)];
    if tier == Tier::Full {
        batches.push((2, 1 << 20, 0));
    }
    for (count, columns, room) in batches {
        let matrix =
            rows::matrix(ElementType::F32, &vec![Pattern::Gaussian; count], columns, 50, rng);
        let requests = std::iter::repeat_with(|| adjusted_routes(columns, 40_000, rng)).flatten();
        let name = format!("{count} rows of {columns} with long histories");
        sink(shared(Case::sample(name, matrix, requests.take(count).collect()), room));
    }

    // The most work that one thread can get.
    let longest = if tier == Tier::Full { MAX_HISTORY } else { 1 << 17 };
    let request = at(1.0).history(&vec![1; longest]).frequency_penalty(2.0 / longest as f32);
    let request = request.bias(&vec![(1, 0.5); MAX_BIAS]);
    sink(shared(
        adjusts_to("the longest lists, on one token", &[0.0; 2], request, &[0.0, 16_382.0]),
        LONG,
    ));

    let request = at(1.0).history(&[0, 0, 1, 2, 1]).penalty_window(3).frequency_penalty(1.0);
    let case = adjusts_to("a history longer than the ring", &[0.0; 3], request, &[0.0, -2.0, -1.0]);
    sink(shared(case, SHORT));
    let request = at(1.0).history(&[0, 1, 2]).presence_penalty(1.0);
    let mut case = draws("a window longer than the ring", &[0.0; 3], &request, 1)
        .with(|script| script.capacity = SlotCapacity::defaults().history(2))
        .gives_error("history");
    case.device.only = true;
    sink(shared(case, SHORT));
}
