//! Speculative verification, which must give the text of plain decoding.

use wavepick::probe::MAX_DRAFT;

use super::adjustments::random_masks;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    stated(&mut |make| on_every_path(make, sink));
    for seed in 0..if tier == Tier::Full { 12 } else { 1 } {
        for (room, temperature) in [(SHORT, 0.0), (SHORT, 1.0), (LONG, 0.0), (LONG, 1.0)] {
            for share_right in [0.0, 0.7, 1.0] {
                let mut case = as_plain_decoding(temperature, share_right, seed);
                // Parts of a few rows, which cut through sequences.
                case.device.binding_limit = (share_right == 0.7).then_some(13 * room as u64);
                sink(case.prepared_for(1, room));
            }
        }
    }
}

/// A step's sequences, as (slot, draft).
pub(super) type Step = Vec<(u32, Vec<u32>)>;

pub(super) fn verified(
    name: &str,
    matrix: Matrix,
    requests: Vec<Sampling>,
    steps: &[Step],
) -> Case {
    Case::sample(name, matrix, requests).with(|script| {
        let (mut slots, mut drafts) = (Vec::new(), Vec::new());
        script.steps.clear();
        for step in steps {
            let first = slots.len();
            for (slot, draft) in step {
                // The last row's entry is ignored, even where it would match.
                drafts.extend(draft.iter().chain([&1]));
                slots.resize(drafts.len(), *slot);
            }
            script.steps.push(first..slots.len());
        }
        (script.slot_map, script.drafts) = (Some(slots), Some(drafts));
        script.options = script.options.clone().verify(true).chain(true);
        script.capacity.history = 8;
    })
}

fn stated(add: EveryPath) {
    let ones = |rows| Matrix::repeated(rows, &[0.0, 3.5]);
    add(&|| {
        let steps = [vec![(0, vec![1, 1, 1])], vec![(0, vec![])]];
        verified("state does not lag", ones(5), vec![at(0.0).frequency_penalty(1.0)], &steps)
            .where_answer(|answer| {
                answer.accepted == [3, 0] && answer.tokens() == [1, 1, 1, 1, 0].map(Some)
            })
    });
    add(&|| {
        let (matrix, request) = (Matrix::repeated(7, &[4.0, 3.0, 2.0, 1.0]), at(0.0));
        let steps = [vec![(0, vec![0, 1, 2, 0, 1, 2])]];
        verified(
            "a draft longer than the ring",
            matrix,
            vec![request.presence_penalty(9.0).penalty_window(2)],
            &steps,
        )
        .with(|script| script.capacity.history = 2)
        .where_answer(|answer| answer.accepted == [6] && answer.progress[0].history == [2, 0])
    });
    for placeholder in [NONE, 2, 1 << 31] {
        add(&|| {
            let matrix = Matrix::rows(2, &[-INF, -INF, 0.0, 0.0]);
            verified("a placeholder draft", matrix, vec![at(1.0)], &[vec![(0, vec![placeholder])]])
                .where_answer(|answer| {
                    answer.accepted == [0]
                        && answer.statuses() == [Status::NOTHING_KEPT, Status::SKIPPED]
                        && answer.progress[0].position == 0
                })
        });
    }
    add(&|| {
        let step = vec![(2, vec![1, 0, 1]), (NONE, vec![1]), (0, vec![]), (1, vec![1, 1, NONE])];
        let requests = vec![at(0.0).log_probs(LogProbs::Raw, 2); 3];
        verified("drafts of different lengths", ones(11), requests, &[step]).where_answer(
            |answer| {
                answer.accepted == [1, 0, 2]
                    && answer.progress.iter().map(|slot| slot.position).eq([1, 3, 2])
            },
        )
    });
    add(&|| {
        let request = at(0.0).presence_penalty(9.0).stop_tokens(&[0]);
        let steps = [vec![(0, vec![1, 0, 1])], vec![(0, vec![0])]];
        verified("a stop token in the draft", ones(6), vec![request], &steps).where_answer(
            |answer| {
                let slot = &answer.progress[0];
                answer.accepted == [1, 0] && slot.stopped_at == Some(0) && slot.history == [1, 0]
            },
        )
    });
    add(&|| {
        let step = vec![(0, vec![1; MAX_DRAFT]), (1, vec![1; MAX_DRAFT + 1]), (2, vec![1])];
        verified(
            "the longest draft, and a longer",
            ones(2 * MAX_DRAFT + 5),
            vec![at(0.0); 3],
            &[step],
        )
        .where_answer(|answer| answer.accepted == [MAX_DRAFT, 0, 1])
    });
    for chain in [false, true] {
        add(&|| {
            let step = vec![(0, vec![1]), (1, vec![1]), (0, vec![1]), (7, vec![1])];
            let accepted = if chain { [0, 1, 0, 0] } else { [1, 1, 1, 0] };
            verified("a slot in two sequences", ones(8), vec![at(0.0); 2], &[step])
                .with(|script| script.options.chain = chain)
                .where_answer(move |answer| answer.accepted == accepted)
        });
    }
}

pub(super) const COLUMNS: usize = 300;
pub(super) const MASKS: usize = 3;

/// A model whose logits and mask depend on the last token, and which likes to repeat a few.
pub(super) fn model(last: u32) -> (Vec<f32>, u32) {
    let rng = &mut Rng::with_seed(last.into());
    let logit = |token| gaussian(rng) + if token < 6 { 5.0 } else { 0.0 };
    ((0..COLUMNS).map(logit).collect(), [0, 1, 2, NONE, NONE][last as usize % 5])
}

/// Decodes each request plainly, then states that verifying drafts gives the same text.
fn as_plain_decoding(temperature: f32, share_right: f32, seed: u64) -> Case {
    const STEPS: usize = 4;
    const LONGEST: usize = 6;
    let rng = &mut Rng::with_seed(seed);
    let (mut words, shape) = random_masks(MASKS, COLUMNS, rng);
    (0..MASKS).for_each(|mask| words[shape.offset + mask * shape.stride] |= 0b1011 << mask);
    let base = at(temperature).history(&[3, 1, 4]).repetition_penalty(1.3).frequency_penalty(0.4);
    let requests = [
        base.clone().penalty_window(8).prompt_length(5),
        base.clone().penalty_window(2).top_k(20).presence_penalty(1.0),
        base.penalty_window(8).top_p(0.9).log_probs(LogProbs::Final, 3),
    ]
    .map(|request| request.seed(rng.u64(..)));

    let plain_text = |mut request: Sampling| {
        for _ in 0..STEPS * (LONGEST + 1) {
            let (row, mask) = model(request.history[request.history.len() - 1]);
            let first = (mask != NONE).then(|| shape.offset + mask as usize * shape.stride);
            let mask = first.map(|first| &words[first..][..shape.columns]);
            oracle::draw(&row, mask, &request)
                .token
                .into_iter()
                .for_each(|token| request.append(token));
        }
        request.history[2..].to_vec()
    };
    // Each starts with the prompt's last token.
    let texts = requests.clone().map(plain_text);

    let (mut values, mut mask_map, mut steps, mut done) = (vec![], vec![], vec![], [0; 3]);
    for _ in 0..STEPS {
        let mut step = Step::new();
        for slot in [2, 0, 1] {
            let right = &texts[slot][done[slot] + 1..][..rng.usize(..=LONGEST)];
            let guess = |&token: &u32| if rng.f32() < share_right { token } else { token + 1 };
            let draft: Vec<_> = right.iter().map(guess).collect();
            for (row, mask) in
                [texts[slot][done[slot]]].iter().chain(&draft).map(|&last| model(last))
            {
                values.extend(row);
                mask_map.push(mask);
            }
            done[slot] += 1 + draft.iter().zip(right).take_while(|(a, b)| a == b).count();
            step.push((slot as u32, draft));
        }
        steps.push(step);
    }

    let name = format!("drafts {share_right} right at temperature {temperature}, seed {seed}");
    let case = verified(&name, Matrix::rows(mask_map.len(), &values), requests.to_vec(), &steps);
    let case = case.with(|script| {
        (script.masks, script.mask_map) = (Some((words, shape)), Some(mask_map));
        share_stages(&mut script.options);
        script.capacity.history = if seed.is_multiple_of(2) { 40 } else { 8 };
    });
    case.where_answer(move |answer| {
        answer.progress.iter().zip(&texts).zip(done).all(|((slot, text), done)| {
            let (found, plain) = (slot.history.iter().rev(), text[..=done].iter().rev());
            slot.position as usize == 3 + done && found.zip(plain).all(|(a, b)| a == b)
        })
    })
}
