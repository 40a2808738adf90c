//! Transforms, rules and the extra samplers together: in chains, in drafts and from arrays, and where
//! their stages are missing or their slots are spoiled.

use wavepick::Setting::*;
use wavepick::probe;

use super::adjustments::random_adjustments;
use super::arrays::{layout, on_arrays};
use super::chains::chained;
use super::*;
use crate::conformance::arrays::Layout;
use crate::conformance::script::Edit;

pub(super) fn each(tier: Tier, sink: Sink) {
    let seeds = if tier == Tier::Full { 60 } else { 4 };
    for seed in 0..seeds {
        let element =
            if tier == Tier::Full { ELEMENTS[seed as usize % 3] } else { ElementType::F32 };
        sink(with_every_stage(chain(element, seed)));
        sink(with_every_stage(draft(seed)));
        let layout = Layout { has_extras: true, ..layout(seed as usize) };
        sink(on_arrays(with_every_stage(one_step(element, seed)), layout));
        sink(with_every_stage(noisy(seed)));
    }
    let mut in_parts = with_every_stage(chain(ElementType::F32, seeds));
    in_parts.device.binding_limit = Some(1 << 20);
    sink(in_parts);
    sink(bad_arrays());
    missing_stages(sink);
    without_log_probs(sink);
    if tier == Tier::Full {
        alone(sink);
    }
}

fn request(columns: usize, may_adapt: bool, rng: &mut Rng) -> Sampling {
    let plain = at(1.0).seed(rng.u64(..)).log_probs(LogProbs::Final, 2);
    let adjusted =
        random_adjustments(plain, columns, 4, rng).history(&repetitive(30, columns, rng));
    let ruled = if rng.bool() { random_rules(adjusted, rng) } else { adjusted };
    random_samplers(ruled.order(random_order(rng)), may_adapt, rng)
        .logit_scale(one_of(rng, [1.0, 1.0, 0.3, 1e30]))
        .soft_cap(one_of(rng, [0.0, 0.0, 3.0, 30.0, 1e-40]))
        .guidance_scale(one_of(rng, [1.0, 1.0, 1.5, -2.0]))
}

/// The logits, and the unconditional ones.
fn matrices(element: ElementType, rows: usize, columns: usize, rng: &mut Rng) -> [Matrix; 2] {
    let (offset, gap) = (rng.usize(..3), rng.usize(..3));
    [(); 2].map(|()| {
        let patterns = Vec::from_iter(
            (0..rows).map(|_| *PATTERNS.get(rng.usize(..25)).unwrap_or(&Pattern::Gaussian)),
        );
        rows::spaced(&rows::matrix(element, &patterns, columns, 50, rng), offset, gap)
    })
}

fn chain(element: ElementType, seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let columns = one_of(rng, [7, 2300]);
    let requests = Vec::from_iter((0..6).map(|_| request(columns, true, rng)));
    let [own, other] = matrices(element, 6 * 5, columns, rng);
    let edits = vec![
        (2, Edit::Fork { from: 0, to: 1, stream: 3 }),
        (3, Edit::Append { slot: 2, tokens: vec![1, 0] }),
    ];
    let case = chained(&format!("a chain with random extras {seed}"), own, requests, 40);
    case.with_unconditional(other).with(|script| script.edits = edits)
}

/// So few tokens that drafts are often accepted.
fn draft(seed: u64) -> Case {
    const SLOTS: u32 = 20;
    let rng = &mut Rng::with_seed(seed);
    let requests = Vec::from_iter((0..SLOTS).map(|_| request(2, false, rng).bias(&[])));
    let slot_map = Vec::from_iter((0..SLOTS).flat_map(|slot| [slot; 4]));
    let [own, other] = matrices(ElementType::F32, slot_map.len(), 2, rng);
    let case = chained(&format!("drafts with random extras {seed}"), own, requests, 40);
    case.with_unconditional(other).with(|script| {
        (script.options.verify, script.steps) =
            (true, std::iter::once(0..slot_map.len()).collect());
        script.drafts = Some(slot_map.iter().map(|_| rng.u32(..2)).collect());
        script.slot_map = Some(slot_map);
    })
}

fn one_step(element: ElementType, seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let (order, columns) = (random_order(rng), one_of(rng, [5, 700]));
    let mut requests = Vec::from_iter((0..16).map(|_| request(columns, true, rng).order(order)));
    // Some have stopped already.
    for request in requests.iter_mut().step_by(5) {
        request.stop_sequences.push(request.history[27..].to_vec());
        request.prompt_length = Some(rng.usize(26..29));
    }
    let [own, other] = matrices(element, requests.len(), columns, rng);
    Case::sample(format!("random extras {seed}"), own, requests).with_unconditional(other)
}

/// Random words over every other slot's extras and lists.
fn noisy(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let requests = Vec::from_iter((0..12).map(|_| request(300, true, rng).bias(&[])));
    let [own, _] = matrices(ElementType::F32, 2 * 12, 300, rng);
    chained(&format!("noise in the extras {seed}"), own, requests, 40).with(|script| {
        let flags = [
            "FLAG_TRANSFORMS",
            "FLAG_GUIDED",
            "FLAG_ADJUSTS",
            "FLAG_RULES",
            "FLAG_RANGED",
            "SLOT_TAG",
        ];
        for slot in (1..12).step_by(2) {
            for _ in 0..12 {
                let any = rng.u32(..);
                let value = one_of(rng, [any, any % 4, !(any % 4)]);
                script.noise.push((
                    slot,
                    rng.usize(probe::SLOT_HEADER_WORDS..probe::SLOT_LISTS + 9),
                    value,
                ));
            }
            let word = probe::slot_constant("SLOT_FLAGS") as usize;
            script.noise.push((slot, word, flags.map(probe::slot_constant).iter().sum()));
        }
    })
}

/// Each spoils its own row, between two that it must leave alone.
fn bad_arrays() -> Case {
    let floats = [
        (State, INF),
        (LogitScale, 0.0),
        (SoftCap, -1.0),
        (GuidanceScale, NAN),
        (TopNSigma, -INF),
        (TypicalP, 1.000_000_1),
        (AdaptiveTarget, 2.0),
        (AdaptiveTarget, 0.5),
    ];
    let floats = floats.map(|(setting, value)| (setting, i64::from(value.to_bits() as i32)));
    let faults = floats.into_iter().chain([
        (Mirostat, 3),
        (NoRepeatNgram, 1025),
        (DryAllowedLength, 1 << 32),
    ]);
    let respelt = Vec::from_iter(
        faults.enumerate().map(|(place, (setting, number))| (setting, 2 * place + 1, number)),
    );
    let case =
        draws("bad extras", &[1.0, 2.0, 1.5], &at(1.0).mirostat(2), 2 * respelt.len() as u32 + 1);
    let garbage = respelt.iter().map(|&(_, row, _)| (row, 0, 0)).collect();
    on_arrays(with_every_stage(case), Layout { respelt, ..layout(3) })
        .with(|script| script.garbage = garbage)
}

fn missing_stages(sink: Sink) {
    let requests = [
        at(1.0).soft_cap(9.0),
        at(1.0).guidance_scale(2.0),
        at(1.0).no_repeat_ngram(2),
        at(0.0).typical_p(0.5),
    ];
    let idle = at(1.0)
        .dry_multiplier(1.0)
        .dry_base(0.5)
        .xtc_probability(1.0)
        .xtc_threshold(0.6)
        .min_keep(9);
    let case = Case::sample(
        "the extras' stages are missing",
        Matrix::repeated(5, &[0.0; 9]),
        [&requests[..], &[idle]].concat(),
    );
    sink(case.with_options(SamplerOptions::new()).prepared_for(1, LONG).where_answer(|answer| {
        answer.statuses()[..4] == [Status::BROKEN_PROMISE; 4]
            && answer.draws[4].status == Status::OK
    }));
}

/// Those are other surveys in HIP.
fn without_log_probs(sink: Sink) {
    let rng = &mut Rng::with_seed(6);
    for has_rules in [false, true] {
        let requests = Vec::from_iter((0..6).map(|seed| {
            let plain = at(1.0).seed(seed).history(&repetitive(30, 9, rng));
            random_samplers(if has_rules { random_rules(plain, rng) } else { plain }, true, rng)
        }));
        let [matrix, _] = matrices(ElementType::F32, requests.len(), 300, rng);
        sink(Case::sample("extra samplers with no log-probabilities", matrix, requests).with(
            |script| {
                script.options =
                    script.options.clone().extra_samplers(true).history_rules(has_rules);
            },
        ));
    }
}

/// Each stage with no other, which is other kernels, on short rows and long ones.
fn alone(sink: Sink) {
    let rng = &mut Rng::with_seed(5);
    let kinds: [fn(&mut Rng) -> Sampling; 3] = [
        |rng| at(0.7).top_k(one_of(rng, [0, 40])).soft_cap(one_of(rng, [0.0, 5.0])),
        |rng| random_rules(at(1.0).history(&repetitive(30, 9, rng)), rng),
        |rng| random_samplers(at(1.0).order(random_order(rng)), true, rng),
    ];
    for (turn, kind) in kinds.iter().cycle().take(6).enumerate() {
        let (columns, promise) = [(300, Promise::Nothing), (17_000, Promise::TopK(256))][turn / 3];
        let requests = Vec::from_iter((0..20).map(|seed| kind(rng).seed(seed)));
        let [matrix, _] = matrices(ELEMENTS[turn.div_ceil(2) % 3], requests.len(), columns, rng);
        sink(Case::sample(format!("one stage of the extras {turn}"), matrix, requests).with(
            |script| {
                (script.options.promise, script.options.count_kept) = (promise, false);
            },
        ));
    }
}
