//! Maps from rows to slots, and garbage in the slots or the maps.

use wavepick::probe::{self, slot_constant};

use super::chains::chained;
use super::*;

const PROMISES: [Promise; 3] = [Promise::Nothing, Promise::TopK(256), Promise::NoFilters];

pub(super) fn each(tier: Tier, sink: Sink) {
    for promise in [Promise::Nothing, Promise::NoFilters] {
        let add: EveryPath = &mut |make| {
            on_every_path(&|| make().with(|script| script.options.promise = promise), sink);
        };
        maps(add);
        bad_slots(add);
    }
    missing_stages(sink);
    for seed in 0..if tier == Tier::Full { 120 } else { 6 } {
        sink(noise_in_slots(seed));
    }
}

fn mapped(name: &str, requests: Vec<Sampling>, steps: &[&[u32]]) -> Case {
    let map = steps.concat();
    let matrix = Matrix::repeated(map.len(), &[0.0; 40]);
    chained(name, matrix, requests, 4).with(|script| {
        let mut end = 0;
        let rows = |step: &&[u32]| {
            end += step.len();
            end - step.len()..end
        };
        script.steps = steps.iter().map(rows).collect();
        script.slot_map = Some(map);
        script.options.slot_map = true;
    })
}

fn maps(add: EveryPath) {
    let twins = || vec![at(1.0).seed(1), at(1.0).seed(2), at(1.0).seed(1)];
    add(&|| {
        let steps: [&[u32]; 4] = [&[0, 1], &[1, NONE, 2, 0], &[NONE, NONE], &[2]];
        mapped("a batch changes its members and order", twins(), &steps).where_answer(|answer| {
            answer.progress[0] == answer.progress[2]
                && answer.progress[0].history != answer.progress[1].history
                && (answer.tokens()[3], answer.statuses()[3]) == (None, Status::SKIPPED)
        })
    });
    let (ok, bad) = (Status::OK, Status::BAD_MAP);
    add(&|| {
        mapped("garbage in the map", twins(), &[&[3, 0, NONE - 1, 1 << 27, 2]])
            .where_answer(move |answer| answer.statuses() == [bad, ok, bad, bad, ok])
    });
    for (chain, statuses) in [(true, [bad, ok, bad]), (false, [ok; 3])] {
        add(&|| {
            mapped("two rows share a slot", twins(), &[&[0, 1, 0]])
                .with(|script| script.options.chain = chain)
                .where_answer(move |answer| {
                    answer.statuses() == statuses && answer.progress[0].position == 0
                })
        });
    }
    add(&|| {
        mapped("garbage in the mask map", twins(), &[&[0, 1, 2]])
            .with_masks(&[7; 3], 1)
            .with(|script| script.mask_map = Some(vec![3, 2, NONE - 1]))
            .where_answer(move |answer| answer.statuses() == [bad, ok, bad])
    });
}

fn word(name: &str) -> usize {
    slot_constant(name) as usize
}

fn spoiled(request: &Sampling, garbage: &[(usize, u32)]) -> Case {
    let rows = 2 * garbage.len() as u32 + 1;
    let case = draws("garbage in every other slot", &[1.0, 2.0, 1.5], request, rows);
    let spoil = |(place, &(word, value))| (2 * place + 1, word, value);
    let case = case.with(|script| {
        script.garbage = garbage.iter().enumerate().map(spoil).collect();
        script.options.chain = true;
    });
    case.where_answer(|answer| {
        let stated = [Status::OK, Status::BAD_SETTINGS].into_iter().cycle();
        answer.statuses().into_iter().zip(stated).all(|(found, stated)| found == stated)
    })
}

fn bad_slots(add: EveryPath) {
    let in_any_slot = [
        (word("SLOT_FLAGS"), 0),
        (word("SLOT_FLAGS"), u32::MAX),
        (word("SLOT_SCALE_MANTISSA"), 1),
        (word("SLOT_SCALE_SHIFT"), 0),
        (word("SLOT_SCALE_SHIFT"), u32::MAX),
        (word("SLOT_FILTER_MANTISSA"), 1),
        (word("SLOT_FILTER_SHIFT"), u32::MAX),
        (word("SLOT_TOP_K"), 0),
        (word("SLOT_STOPPED"), 1 << 21),
        (word("SLOT_STOP_COUNT"), 1),
        (word("SLOT_STOP_COUNT"), u32::MAX),
    ];
    add(&|| spoiled(&at(1.0), &in_any_slot));

    let bias = probe::SLOT_LISTS;
    let in_two_distributions = ["SLOT_TAG", "FLAG_LOG_PROBS_RAW", "FLAG_LOG_PROBS_FINAL"];
    let in_later_stages = [
        (word("SLOT_FLAGS"), in_two_distributions.map(slot_constant).iter().sum()),
        (word("SLOT_REPETITION"), 0),
        (word("SLOT_REPETITION"), (-1.0_f32).to_bits()),
        (word("SLOT_REPETITION"), INF.to_bits()),
        (word("SLOT_FREQUENCY"), NAN.to_bits()),
        (word("SLOT_PRESENCE"), (-INF).to_bits()),
        (word("SLOT_BIAS_COUNT"), 3),
        (word("SLOT_BIAS_COUNT"), u32::MAX),
        (word("SLOT_TEMPERATURE"), 0),
        (word("SLOT_BEST_COUNT"), 257),
        (bias, 2),
        (bias + 1, INF.to_bits()),
        (bias + 3, NAN.to_bits()),
    ];
    let request = at(1.0).bias(&[(0, 1.0), (1, -1.0)]).history(&[2]).presence_penalty(1.0);
    add(&|| spoiled(&request.clone().log_probs(LogProbs::Final, 2), &in_later_stages));
}

fn missing_stages(sink: Sink) {
    let requests = vec![
        at(0.0).bias(&[(0, 1.0)]),
        at(1.0).presence_penalty(1.0),
        at(1.0).presence_penalty(1.0).penalty_window(0),
        at(1.0).log_probs(LogProbs::Raw, 0),
        at(1.0).log_probs(LogProbs::Raw, 6),
    ];
    let (ok, broken) = (Status::OK, Status::BROKEN_PROMISE);
    let few_best = SamplerOptions::new().promise_top_k(256).log_probs(5);
    for (options, room, statuses) in [
        (SamplerOptions::new(), LONG, [broken, broken, ok, broken, broken]),
        (few_best, SHORT, [broken, broken, ok, ok, broken]),
    ] {
        let case =
            Case::sample("a missing stage", Matrix::repeated(5, &[0.0; 9]), requests.clone());
        let case = case.with_options(options).prepared_for(1, room);
        sink(case.where_answer(move |answer| answer.statuses() == statuses));
    }
}

/// Random words over every other slot, in a few chained steps with every stage.
fn noise_in_slots(seed: u64) -> Case {
    const SLOTS: usize = 24;
    let rng = &mut Rng::with_seed(seed);
    let promise = PROMISES[seed as usize % 3];
    let mut request = at(0.9).bias(&[(5, 1.0), (6, 2.0)]).history(&[1, 2, 3]).stop_tokens(&[7]);
    request = request.repetition_penalty(1.2).log_probs(LogProbs::Final, 3);
    if promise != Promise::NoFilters {
        request = request.top_k(if promise == Promise::Nothing { 400 } else { 40 }).top_p(0.9);
    }
    let matrix = rows::matrix(ElementType::F32, &[Pattern::Gaussian; 2 * SLOTS], 2100, 50, rng);
    let case = chained(&format!("noise in slots {seed}"), matrix, vec![request; SLOTS], 4);
    let case = case.with(|script| {
        let tag = slot_constant("SLOT_TAG");
        for slot in (1..SLOTS).step_by(2) {
            for _ in 0..4 {
                let value = [rng.u32(..), rng.u32(..4), NONE - rng.u32(..4)][rng.usize(..3)];
                script.noise.push((
                    slot,
                    rng.usize(..probe::slot_words(script.capacity.build())),
                    value,
                ));
            }
            script.noise.push((
                slot,
                word("SLOT_FLAGS"),
                tag | rng.u32(..=slot_constant("ALL_FLAGS")),
            ));
        }
        script.options.promise = promise;
        share_stages(&mut script.options);
    });
    case.prepared_for(1, [SHORT, LONG][seed as usize % 2])
}
