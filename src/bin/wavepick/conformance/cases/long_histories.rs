//! Histories that are long enough for a slot to keep their counts from step to step.

use wavepick::probe::{self, RECOUNT_STEP};

use super::chains::chained;
use super::*;
use crate::conformance::script::Edit::*;

const COLUMNS: usize = 5000;
const RING: usize = 8 * RECOUNT_STEP + 1;
const STEPS: usize = 6;

pub(super) fn each(tier: Tier, sink: Sink) {
    for seed in 0..if tier == Tier::Full { 60 } else { 6 } {
        sink(edited(seed).prepared_for(3, [SHORT, LONG][seed as usize % 2]));
    }
    sink(rewritten().prepared_for(1, SHORT));
    sink(verified().prepared_for(1, SHORT));
    sink(spoiled().prepared_for(1, LONG));
}

/// Most are low ids, as in a real text, and a few are outside the row.
fn text(length: usize, rng: &mut Rng) -> Vec<u32> {
    (0..length).map(|_| rng.u32(..COLUMNS as u32 + 99) >> rng.u32(..3)).collect()
}

/// A wrong count would show among its best tokens, as the penalties raise what they see.
fn request(length: usize, rng: &mut Rng) -> Sampling {
    let request = at(1.0).seed(rng.u64(..)).frequency_penalty(-0.4).history(&text(length, rng));
    let request = request.repetition_penalty([1.0, 0.5][rng.usize(..2)]);
    request.prompt_length(rng.usize(..length / 2)).log_probs(LogProbs::Adjusted, 256)
}

fn case(name: &str, requests: Vec<Sampling>, rng: &mut Rng) -> Case {
    let patterns = vec![Pattern::Gaussian; STEPS * requests.len()];
    let matrix = rows::matrix(ElementType::F32, &patterns, COLUMNS, 50, rng);
    chained(name, matrix, requests, RING).with(|script| share_stages(&mut script.options))
}

/// The steps cross a recount, and the last window starts to slide.
fn edited(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let length = rng.usize(4..7) * RECOUNT_STEP - rng.usize(..STEPS);
    let sliding = request(length, rng).repetition_penalty(0.5).penalty_window(length + 2);
    let requests = vec![request(length, rng), request(length, rng), sliding];
    let edits = vec![
        (2, Truncate { slot: 0, length: length - rng.usize(..RECOUNT_STEP) }),
        (rng.usize(2..4), Append { slot: 0, tokens: text(rng.usize(..2 * RECOUNT_STEP), rng) }),
        (rng.usize(3..5), Fork { from: 0, to: 1, stream: 1 }),
    ];
    case(&format!("counts through edits {seed}"), requests, rng).with(|script| script.edits = edits)
}

fn rewritten() -> Case {
    let rng = &mut Rng::with_seed(1);
    let (length, removed) = (4 * RECOUNT_STEP + 9, 600);
    let edits = vec![
        (2, Truncate { slot: 0, length: length - removed }),
        (2, Append { slot: 0, tokens: vec![7; removed] }),
    ];
    case("counts of a text that is rewritten between steps", vec![request(length, rng)], rng)
        .with(|script| script.edits = edits)
}

fn verified() -> Case {
    let rng = &mut Rng::with_seed(2);
    let certain = request(5 * RECOUNT_STEP - 4, rng).bias(&[(3, 99.0)]);
    case("counts under a draft", vec![certain], rng).with(|script| {
        script.options.verify = true;
        script.steps = vec![0..2, 2..4, 4..6];
        (script.slot_map, script.drafts) = (Some(vec![0; STEPS]), Some(vec![3; STEPS]));
    })
}

fn spoiled() -> Case {
    let rng = &mut Rng::with_seed(3);
    let requests = Vec::from_iter((0..3).map(|_| request(2 * RECOUNT_STEP, rng)));
    case("noise in a table of counts", requests, rng).with(|script| {
        let stamp = (probe::slot_constant("SLOT_COUNT_STAMP") as usize, COLUMNS as u32 * 1024 + 2);
        let table = probe::SLOT_LISTS + RING;
        let words = (table..table + 20).map(|word| (word, rng.u32(..) >> rng.u32(..32)));
        script.noise = words.chain([stamp]).map(|(word, value)| (1, word, value)).collect();
    })
}
