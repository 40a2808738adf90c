//! Every size of tile, and of row that a wave or a quad holds. The planner takes those from the largest shape, so small
//! inputs reach them all.

use wavepick::probe::{LONGEST_QUAD_ROW, QUAD_K, QUAD_ROWS_PER_WINNER, WAVE_K};

use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(9);
    tiles(rng, sink);
    short_rows(tier, rng, sink);
    tournaments(rng, sink);
}

/// Larger batches get two octets a thread, and then four.
fn tiles(rng: &mut Rng, sink: Sink) {
    let patterns = [Pattern::Gaussian, Pattern::SixValues, Pattern::Ascending];
    for batch in [20, 280] {
        let matrix = rows::matrix(ElementType::F32, &patterns, 20_001, 50, rng);
        for options in [TopK::new(1).log_sum_exp(0.7), TopK::new(50)] {
            let name = format!("tiles for {batch} rows, {options:?}");
            sink(Case::top_k(name, matrix.clone(), options).prepared_for(batch, LONG));
        }
        let name = format!("tiles for {batch} rows with a small top-k");
        let case = Case::sample(name, matrix.clone(), vec![Sampling::new().top_k(50); 3]);
        sink(case.with_options(SamplerOptions::new().promise_top_k(256)).prepared_for(batch, LONG));
        let base = Sampling::new().seed(5).log_probs(LogProbs::Final, 3);
        let requests = vec![base.clone().top_p(0.9), base.clone().top_k(50), base];
        sink(
            Case::sample(format!("tiles for {batch} rows"), matrix, requests)
                .prepared_for(batch, LONG),
        );
    }
}

/// A native wave holds 8, 16 or 32 values a lane, and several rows share a workgroup.
fn short_rows(tier: Tier, rng: &mut Rng, sink: Sink) {
    let most = WAVE_K as usize;
    let shapes = [(256, 8, false), (512, most, false), (1000, 33, true), (2048, 8, false)];
    for (columns, k, index_order) in shapes {
        let options = TopK::new(k).index_order(index_order).values(true);
        let matrix = rows::matrix(ElementType::F32, &PATTERNS, columns, k, rng);
        sink(Case::top_k(format!("short rows of {columns}, {options:?}"), matrix, options.clone()));

        let mut lengths = around([1, k, 8 * k.min(31), columns - 1]);
        if tier == Tier::Full {
            lengths.extend(0..300);
        }
        for pattern in [Pattern::Gaussian, Pattern::SixValues, Pattern::Ascending] {
            let matrix = Matrix::repeated(lengths.len(), &rows::row(pattern, columns, k, rng));
            let name = format!("lengths of short {pattern:?} rows of {columns}, {options:?}");
            let case = Case::top_k(name, matrix, options.clone());
            sink(case.with_lengths(lengths.iter().map(|&length| length as i32).collect()));
        }
    }
}

/// In a large batch, a quad takes a short row. Its workgroup's 64 rows can differ in every way.
fn tournaments(rng: &mut Rng, sink: Sink) {
    let shapes =
        [(100, 2, true), (256, 8, false), (LONGEST_QUAD_ROW, QUAD_K, false), (77, 1, false)];
    for ((columns, k, smallest), element) in
        shapes.into_iter().zip(ELEMENTS.into_iter().rev().cycle())
    {
        let options = TopK::new(k).smallest(smallest).values(true);
        let patterns: Vec<_> = PATTERNS.into_iter().cycle().take(150).collect();
        let dense = rows::matrix(element, &patterns, columns, k, rng);
        let case = |name: &str, matrix| {
            let name = format!("a tournament in {name} of {columns} {element:?}, {options:?}");
            Case::top_k(name, matrix, options.clone())
                .prepared_for(QUAD_ROWS_PER_WINNER * k.max(2), columns)
        };
        sink(case("whole rows", dense.clone()));

        let mut split = case("parts of rows", rows::spaced(&dense, 3, 1));
        split.starts = Some((0..150).map(|_| rng.i32(0..9)).collect());
        split.device.binding_limit = Some((70 * columns * element.bytes()) as u64);
        let length = |row| if row < 75 { row / 2 } else { rng.i32(0..=columns as i32) };
        sink(split.with_lengths((0..150).map(length).collect()));
    }
}
