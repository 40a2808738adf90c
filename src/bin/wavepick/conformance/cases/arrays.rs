//! Sampling from an engine's arrays: the other files' cases again, and what only arrays can hold.

use wavepick::Setting::{self, *};

use super::*;
use crate::conformance::arrays::{Layout, can_take};

pub(super) fn each(tier: Tier, sink: Sink) {
    spellings(sink);
    faults(sink);
    lists(sink);
    streams(255, sink);
    // A browser's software GPU takes many minutes over a whole grid.
    if tier == Tier::Full {
        streams(65_535, sink);
    }
    let mut turn = 0;
    let mut again = |case: Case| {
        let takes = matches!(&case.operation, Operation::Sample(script) if can_take(script));
        let Shape { rows, columns, .. } = case.matrix.shape;
        if !takes || case.refused || case.device.binding_limit.is_some() || rows * columns > 1 << 20
        {
            return;
        }
        turn += 1;
        if tier == Tier::Full || turn % 7 == 0 {
            sink(on_arrays(case, layout(turn)));
        }
    };
    for each in
        [sample_faults::each, adjustments::each, orders::each, log_probs::each, lengths::each]
    {
        each(Tier::Quick, &mut again);
    }
}

pub(super) fn layout(turn: usize) -> Layout {
    let (is_all_arrays, is_scattered) = (turn % 3 == 1, turn % 3 == 2);
    Layout { is_all_arrays, is_wide: turn % 2 == 1, is_scattered, ..Layout::default() }
}

pub(super) fn on_arrays(case: Case, layout: Layout) -> Case {
    let Layout { is_all_arrays, is_wide, is_scattered, .. } = layout;
    let words = [("all", is_all_arrays), ("wide", is_wide), ("scattered", is_scattered)];
    let how = String::from_iter(
        words.iter().filter(|(_, is_on)| *is_on).map(|(word, _)| format!(" {word}")),
    );
    Case { name: format!("{}, from{how} arrays", case.name), ..case }.with(|script| {
        let widest = |width: fn(&Sampling) -> usize| script.requests.iter().map(width).max();
        script.capacity.history = widest(|request| request.history.len()).unwrap_or(0);
        script.options.slot_map = false;
        // A row with a short list has padding, which needs the stage too.
        script.options.bias_and_penalties |= script.capacity.bias > 0;
        let lists = Vec::from_iter(script.requests.iter().map(Sampling::rule_lists));
        let widest = |list: usize| lists.iter().map(|own| own[list].len()).max().unwrap_or(0);
        script.capacity.sequences = (0..4).map(widest).sum();
        script.arrays = Some(layout);
    })
}

fn on_ramp(name: &str, requests: Vec<Sampling>, layout: Layout) -> Case {
    let ramp = Vec::from_iter((0..40).map(|token| 4.0 - token as f32 / 8.0));
    let case = Case::sample(name, Matrix::repeated(requests.len(), &ramp), requests);
    on_arrays(case.with(|script| share_stages(&mut script.options)), layout).prepared_for(1, SHORT)
}

/// Numbers that engines write for "off", and those past 32 bits.
fn spellings(sink: Sink) {
    let plain = Sampling::new().history(&[0, 1, 0]).frequency_penalty(0.5).stop_tokens(&[0]);
    let plain = plain.prompt_length(3);
    let rows: [(Setting, i64, Sampling); 15] = [
        (TopK, -1, plain.clone()),
        (TopK, (1 << 32) + 2, plain.clone()),
        (TopK, i64::MIN + 2, plain.clone()),
        (PenaltyWindow, -1, plain.clone().repetition_penalty(2.0)),
        (PenaltyWindow, 1 << 32, plain.clone().repetition_penalty(2.0)),
        (MaxTokens, -1, plain.clone()),
        (MaxTokens, 1 << 40, plain.clone()),
        (MinTokens, -1, plain.clone().temperature(0.0)),
        (PromptLength, -1, plain.clone().stop_tokens(&[9]).prompt_length(0)),
        (Position, (5 << 32) + 9, plain.clone().position(9)),
        (Position, -1, plain.clone().position(u32::MAX)),
        (Stream, (1 << 33) + 4, plain.clone().stream(4)),
        (Seed, -2, plain.clone().seed(u64::MAX - 1)),
        (History, 1 << 32, plain.clone().history(&[NONE, 1]).repetition_penalty(9.0)),
        (StopTokens, 1 << 32, plain.clone().temperature(0.0).stop_tokens(&[NONE])),
    ];
    for turn in 0..6 {
        let fitting =
            rows.iter().filter(|(_, number, _)| turn % 2 == 1 || number.unsigned_abs() < 9);
        let (respelt, requests) =
            fitting.enumerate().map(|(row, own)| ((own.0, row, own.1), own.2.clone())).unzip();
        sink(on_ramp("other spellings", requests, Layout { respelt, ..layout(turn) }));
    }
}

/// Each spoils its own row, between two that it must leave alone.
fn faults(sink: Sink) {
    let floats = [
        (Temperature, -1e-45),
        (Temperature, INF),
        (Temperature, NAN),
        (TopP, 1.000_000_1),
        (TopP, -0.1),
        (MinP, 2.0),
        (MinP, NAN),
        (RepetitionPenalty, 0.0),
        (RepetitionPenalty, INF),
        (FrequencyPenalty, NAN),
        (PresencePenalty, -INF),
        (BiasAmounts, INF),
        (BiasAmounts, NAN),
    ];
    let floats = floats.map(|(setting, value)| (setting, i64::from(value.to_bits() as i32)));
    let integers = [
        (HistoryLength, 3),
        (HistoryLength, -1),
        (HistoryLength, 1 << 32),
        (MinTokens, 8),
        (IndexMap, -1),
        (IndexMap, 41),
        (IndexMap, 1 << 32),
    ];
    let faults = floats.iter().chain(&integers).enumerate();
    let respelt =
        Vec::from_iter(faults.map(|(place, &(setting, number))| (setting, 2 * place + 1, number)));
    let request = Sampling::new().history(&[3, 4]).bias(&[(2, 1.0)]).max_tokens(7);
    let requests = (0..=2 * respelt.len() as u64).map(|seed| request.clone().seed(seed)).collect();
    let garbage = respelt.iter().map(|&(_, row, _)| (row, 0, 0)).collect();
    let case = on_ramp("bad numbers", requests, Layout { respelt, ..layout(5) });
    sink(case.with(|script| script.garbage = garbage));
}

fn lists(sink: Sink) {
    let mut rng = Rng::with_seed(20);
    for (turn, (longest, history)) in [(3, 5), (257, 4097), (1024, 70_000)].into_iter().enumerate()
    {
        let request = |length: usize| {
            let amounts = [-INF, 0.1, 1e8, -1e8, 2.5, -3.0];
            let bias = (0..length).map(|_| (rng.u32(..300), amounts[rng.usize(..6)]));
            let request = Sampling::new().seed(length as u64).bias(&Vec::from_iter(bias));
            let stops = Vec::from_iter((0..length).map(|_| 2 * rng.u32(..3000)));
            let history = Vec::from_iter((0..history * length / longest).map(|_| rng.u32(..300)));
            let request = request.stop_tokens(&stops).history(&history).frequency_penalty(0.01);
            request.min_tokens(length % 2).log_probs(LogProbs::Adjusted, 256)
        };
        let requests = Vec::from_iter([longest, 0, longest - 1, 2].map(request));
        let case = Case::sample("lists in any order", Matrix::repeated(4, &[0.5; 300]), requests);
        let case = on_arrays(case.with(|script| share_stages(&mut script.options)), layout(turn));
        sink(case.prepared_for(1, SHORT));
    }
    let ended = Sampling::new().stop_tokens(&[7, 2, 5]).prompt_length(1).max_tokens(3);
    let histories = [&[5][..], &[1, 5], &[5, 1], &[1, 1, 1], &[1, 1, 1, 1]];
    let requests = histories.map(|history| ended.clone().history(history));
    sink(on_ramp("requests that have ended", requests.into(), layout(3)));
}

/// More rows than a dispatch has, which share a seed.
fn streams(grid: u32, sink: Sink) {
    let requests = (0..grid + 5).map(|row| Sampling::new().seed(3).stream(row + 10)).collect();
    let matrix = Matrix::repeated(grid as usize + 5, &[0.0; 5]);
    let name = format!("a stream for each row, past a grid of {grid}");
    let mut case = on_arrays(Case::sample(name, matrix, requests), layout(0));
    case.device.grid_limit = Some(grid);
    sink(case.where_answer(move |answer| {
        (0..5).all(|token| answer.tokens()[grid as usize - 35..].contains(&Some(token)))
    }));
}
