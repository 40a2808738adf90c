//! Top-k on every pattern of row, across the boundaries of tiles, paths and bindings.

use wavepick::probe::{
    CHUNK, COLUMNS_PER_WINNER, COUNT_BITS, COUNTING_MAX, EDGE, LARGEST_WORKGROUP_K,
    LEAST_SAMPLED_K, LONGEST_FOR_CHUNKS, MOST_STREAM_GROUPS, SAMPLED_WINNERS, SHORT_ROW,
    SHORTEST_SAMPLED_ROW, SMALL_K, SORT_BLOCK,
};

use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(1);
    paths(tier, rng, sink);
    lengths(tier, rng, sink);
    splits(rng, sink);
    crowds(rng, sink);
    samples(rng, sink);
    tied_runs(rng, sink);
    direct_rows(rng, sink);
    nominees(tier, &mut Rng::with_seed(22), sink);
    edges(tier, &mut Rng::with_seed(23), sink);
    if tier == Tier::Full {
        boundaries(rng, sink);
        peers(rng, sink);
        giants(rng, sink);
        shared_general_tiles(rng, sink);
    }
}

fn patterned(
    element: ElementType,
    patterns: &[Pattern],
    columns: usize,
    options: TopK,
    rng: &mut Rng,
) -> Case {
    let name = format!("{element:?}, {} × {columns}, {options:?}", patterns.len());
    Case::top_k(name, rows::matrix(element, patterns, columns, options.k, rng), options)
}

/// Each path, in every order and both directions.
fn paths(tier: Tier, rng: &mut Rng, sink: Sink) {
    let shapes =
        [(300, 1), (LONG, 1), (4096, 50), (LONG, 50), (LONG, 512), (9000, 300), (20_000, 5000)];
    for (turn, (columns, k)) in shapes.into_iter().enumerate() {
        let elements = if tier == Tier::Full { &ELEMENTS[..] } else { &ELEMENTS[turn % 3..][..1] };
        for &element in elements {
            let ranked = TopK::new(k);
            let others = [TopK::index_order, TopK::any_order, TopK::smallest];
            for options in others.map(|set| set(ranked.clone(), true)).into_iter().chain([ranked]) {
                sink(patterned(
                    element,
                    &PATTERNS,
                    columns,
                    options.values(true).log_sum_exp(0.8),
                    rng,
                ));
            }
        }
    }
}

/// Every length around each octet, run, list and tile, read on the device from aligned and
/// unaligned starts. A rising row puts a winner at the very end, and a better value just past it.
fn lengths(tier: Tier, rng: &mut Rng, sink: Sink) {
    let mut edges = around((3..=14).map(|power| 1 << power).chain([50, 50 * 32, 3 * 2048]));
    edges.extend(0..7);
    if tier == Tier::Full {
        edges.extend((7..300).chain(2040..2090).chain(4090..4130).chain(8185..8230));
    }
    for (k, columns) in [(1, SHORT_ROW as usize), (1, LONG), (50, 4096), (50, LONG), (5000, 20_000)]
    {
        let edges: Vec<i32> =
            edges.iter().filter(|&&edge| edge <= columns).map(|&edge| edge as i32).collect();
        for (pattern, start) in
            [(Pattern::Ascending, 0), (Pattern::Ascending, 3), (Pattern::SixValues, 8)]
        {
            let matrix =
                Matrix::repeated(edges.len(), &rows::row(pattern, columns.min(20_000), k, rng));
            let name = format!("lengths of {pattern:?} rows from {start}, k = {k} of {columns}");
            let case = Case::top_k(name, matrix, TopK::new(k).log_sum_exp(2.0));
            let case = Case { starts: Some(vec![start; edges.len()]), ..case };
            sink(case.with_lengths(edges.clone()).prepared_for(1, columns));
        }
    }
}

/// Winners that share one bin when they are ranked, and tiles that share a workgroup.
fn crowds(rng: &mut Rng, sink: Sink) {
    for (columns, levels) in [(4096, 3), (4096, 200), (LONG, 40)] {
        let level = |_| f32::from_bits(1f32.to_bits() + rng.u32(..levels));
        let mut row: Vec<_> = (0..columns).map(level).collect();
        row[columns / 2] = 1e30;
        let name = format!("an outlier above {levels} close values in {columns}");
        sink(Case::top_k(name, Matrix::row(&row), TopK::new(SMALL_K as usize)));
    }
    let rows = MOST_STREAM_GROUPS as usize / 3;
    let matrix = Matrix::repeated(rows, &rows::row(Pattern::Gaussian, LONG, 20, rng));
    let lengths = (0..rows).map(|row| if row % 500 == 0 { LONG - row } else { row % 50 } as i32);
    for k in [1, 20] {
        let name = format!("a large batch with few long rows, k = {k}");
        let case = Case::top_k(name, matrix.clone(), TopK::new(k).log_sum_exp(1.0));
        sink(case.with_lengths(lengths.clone().collect()));
    }
    let rising = Matrix::repeated(rows, &rows::row(Pattern::Ascending, LONG, 1, rng));
    let lengths = (0..rows).map(|row| if row % 150 == 0 { LONG * row / rows } else { 1 } as i32);
    let case = Case::top_k(
        "a large batch with a winner in each tile",
        rising,
        TopK::new(1).log_sum_exp(1.0),
    );
    sink(case.with_lengths(lengths.collect()));
}

/// The best runs have no tie to count, so they are listed in any order. Their values have too many.
fn tied_runs(rng: &mut Rng, sink: Sink) {
    for peaks in [0, 20, 49] {
        let row = rows::level_runs(151_936, peaks, rng);
        let name = format!("{peaks} peaks on level runs");
        sink(Case::top_k(name, Matrix::row(&row), TopK::new(50)));
    }
}

/// Lengths on both sides of each place where a row may start to need its chunk maxima.
fn direct_rows(rng: &mut Rng, sink: Sink) {
    for k in [50, 300] {
        let edges = around((10..=15).map(|power| 1 << power).chain([CHUNK as usize * k]));
        let matrix = Matrix::repeated(edges.len(), &rows::row(Pattern::Gaussian, LONG, k, rng));
        let name = format!("rows near the first to need maxima, k = {k}");
        let lengths = edges.into_iter().map(|edge| edge as i32).collect();
        sink(Case::top_k(name, matrix, TopK::new(k)).with_lengths(lengths));
    }
}

/// A batch so large that the general path's workgroups take several tiles each.
fn shared_general_tiles(rng: &mut Rng, sink: Sink) {
    let rows = MOST_STREAM_GROUPS as usize / 3;
    let matrix = Matrix::repeated(rows, &rows::row(Pattern::Clustered, LONG, 0, rng));
    let lengths = (0..rows).map(|row| if row % 500 == 0 { (LONG - row) as i32 } else { 0 });
    let options = TopK::new(LARGEST_WORKGROUP_K as usize + 1).index_order(true);
    sink(
        Case::top_k("a large batch with a large k", matrix, options)
            .with_lengths(lengths.collect()),
    );
}

/// Rows whose cut is guessed from a sample, and two that the sample misleads in either direction.
fn samples(rng: &mut Rng, sink: Sink) {
    let (columns, k) = (SHORTEST_SAMPLED_ROW as usize + 77, LEAST_SAMPLED_K as usize);
    let mut rows = PATTERNS.map(|pattern| rows::row(pattern, columns, k, rng)).to_vec();
    for lift in [20.0, -20.0] {
        let is_sampled =
            |column| column as u32 % (CHUNK * LEAST_SAMPLED_K / SAMPLED_WINNERS) < CHUNK;
        let value = |column| rng.f32() + if is_sampled(column) { lift } else { 0.0 };
        rows.push((0..columns).map(value).collect());
    }
    let matrix = Matrix::new(ElementType::F32, &rows.concat(), Shape::new(rows.len(), columns));
    sink(Case::top_k("rows that are sampled", matrix, TopK::new(k).index_order(true)));
}

/// The k-th best lies among about as many keys as the edge holds, which tie or are only close. The
/// last rows have their best far above it, or all their values in a part of one power of two.
fn edges(tier: Tier, rng: &mut Rng, sink: Sink) {
    let mut kinds = vec![(ElementType::F32, 3000), (ElementType::Bf16, 70_001)];
    if tier == Tier::Full {
        kinds.push((ElementType::F32, LONG));
        kinds.extend([ElementType::F16, ElementType::Bf16].map(|element| (element, 9001)));
    }
    let (k, edge) = (300, EDGE as usize);
    for (element, columns) in kinds {
        let mut rows = Vec::new();
        let ties = [(edge, 1, 0), (edge, edge, 1), (edge + 1, 9, 0), (edge + 1, edge + 1, 0)];
        for (inside, winners, step) in ties.into_iter().chain([(3 * edge, edge, 1)]) {
            let close = (0..inside as u32).map(|at| f32::from_bits(2f32.to_bits() + at * step));
            let mut row =
                Vec::from_iter(close.chain((winners..k).map(|at| 3.0 + at as f32 / 99.0)));
            row.resize_with(columns, || rng.f32());
            rng.shuffle(&mut row);
            rows.extend(row);
        }
        rows.extend((0..columns).map(|at| if at == 77 { 6e4 } else { rng.f32() }));
        rows.extend((0..columns).map(|_| -80.0 - 20.0 * rng.f32()));
        let matrix = Matrix::new(element, &rows, Shape::new(7, columns));
        for any_order in [false, true] {
            let name = format!("edges among {columns} of {element:?}, any order {any_order}");
            sink(Case::top_k(name, matrix.clone(), TopK::new(k).any_order(any_order)));
        }
    }
}

/// Rows whose nominees prove the best k, with and without a tie at the cut, and rows whose winners
/// so crowd one tile that it passes its quota or its room.
fn nominees(tier: Tier, rng: &mut Rng, sink: Sink) {
    let mut shapes = vec![(LONG, 512)];
    if tier == Tier::Full {
        shapes.extend([(30_000, SMALL_K as usize + 1), (100_001, 1024), (1_100_000, 300)]);
    }
    for (columns, k) in shapes {
        let tiles = columns.div_ceil(SHORT_ROW as usize);
        let mut rows = Vec::new();
        for (coarseness, crowd) in [(0.0, 0), (0.05, 0), (0.0, k / tiles * 2), (0.0, 3 * k)] {
            let mut row = rows::row(Pattern::Gaussian, columns, k, rng);
            if coarseness > 0.0 {
                row.iter_mut().for_each(|value| *value -= *value % coarseness);
            }
            let first_tile = row.chunks_mut(CHUNK as usize).step_by(tiles).flatten();
            first_tile.take(crowd).for_each(|value| *value += 30.0);
            rows.extend(row);
        }
        let matrix = Matrix::new(ElementType::F32, &rows, Shape::new(4, columns));
        for any_order in [false, true] {
            let options = TopK::new(k).any_order(any_order).values(true);
            let name = format!("nominees among {columns}, {options:?}");
            sink(Case::top_k(name.clone(), matrix.clone(), options.clone()));
            let lengths =
                [columns / 2, columns / 3, 32 * k + 1, 32 * k].map(|length| length as i32);
            let case = Case::top_k(name + ", of shorter rows", matrix.clone(), options);
            sink(case.with_lengths(lengths.into()));
        }
    }
}

/// Batches larger than a binding, with sequences and 16-bit values that straddle the parts.
fn splits(rng: &mut Rng, sink: Sink) {
    for (element, columns, k) in
        [(ElementType::F16, 301, 1), (ElementType::F32, 9001, 51), (ElementType::Bf16, 9001, 4999)]
    {
        let dense = rows::matrix(element, &[Pattern::Gaussian; 15], columns, k, rng);
        let options = TopK::new(k).values(true).log_sum_exp(1.0);
        let mut case =
            Case::top_k(format!("a split batch, k = {k}"), rows::spaced(&dense, 5, 2), options);
        case.device.binding_limit = Some((columns * element.bytes() * 7 / 2 + 256) as u64);
        case.starts = Some((0..15).collect());
        case.spelling.wide = [k == 1, k > 1];
        case.sequences = Sequences { rows_each: 5, compression: 1 };
        sink(case.with_lengths(vec![columns as i32, 3, 200]).prepared_for(1, columns.max(k)));
    }
}

/// Shapes on both sides of each place where the planner changes its mind.
fn boundaries(rng: &mut Rng, sink: Sink) {
    let few = [Pattern::Gaussian, Pattern::SixValues, Pattern::Ascending, Pattern::Striped];
    for columns in around((5..=15).map(|power| 1 << power)) {
        for k in [1, 20] {
            sink(patterned(ElementType::F32, &few, columns, TopK::new(k).log_sum_exp(1.0), rng));
        }
    }
    let limits =
        [COUNTING_MAX, SMALL_K, 512, SORT_BLOCK, 2 * SORT_BLOCK, 4 * SORT_BLOCK, 8 * SORT_BLOCK];
    for k in around(limits.map(|limit| limit as usize)) {
        let runs_from = COLUMNS_PER_WINNER as usize * k;
        for columns in [k + 1, runs_from - 1, runs_from] {
            sink(patterned(
                ElementType::F32,
                &few,
                columns,
                TopK::new(k).index_order(columns % 2 == 1),
                rng,
            ));
        }
    }
    for (count, columns, k) in
        [(600, 256, 8), (600, 4096, 32), (20, LONG, 50), (80, LONG, 50), (80, LONG, 1)]
    {
        let patterns: Vec<_> = PATTERNS.into_iter().cycle().take(count).collect();
        sink(patterned(ElementType::F32, &patterns, columns, TopK::new(k).log_sum_exp(1.0), rng));
    }
}

/// The shapes that llama.cpp and vLLM test their own top-k with.
fn peers(rng: &mut Rng, sink: Sink) {
    for k in [1, 2, 3, 7, 15, 100, 500, 1023, 9999] {
        for columns in (0..20).flat_map(|power| [1 << power, (1 << power) + 11]) {
            let with_and_without_ties = [Pattern::Gaussian, Pattern::SixValues];
            let case =
                patterned(ElementType::F32, &with_and_without_ties, columns, TopK::new(k), rng);
            sink(case.prepared_for(1, if columns <= 4200 { 4200 } else { 600_000 }));
        }
    }
    for columns in [16, 60, 1023, 1024, 1025, 2047, 2048, 2049] {
        let case =
            patterned(ElementType::F32, &[Pattern::Gaussian; 200], columns, TopK::new(15), rng);
        sink(case.prepared_for(1, 4200));
    }
    for k in [512, 1024, 2048, 3000] {
        let mut lengths = vec![0, 1, 511, 512, 513, 1023, 1024, 16_000];
        for pattern in [
            Pattern::Gaussian,
            Pattern::Constant,
            Pattern::SixValues,
            Pattern::Clustered,
            Pattern::Masked,
        ] {
            let mut case = patterned(
                ElementType::F32,
                &[pattern; 8],
                16_000,
                TopK::new(k).index_order(true),
                rng,
            );
            case.device.earlier_lengths = vec![lengths.clone()];
            lengths.rotate_left(3);
            sink(case.with_lengths(lengths.clone()).prepared_for(1, 200_000));
        }
    }
}

fn giants(rng: &mut Rng, sink: Sink) {
    for k in [50, 512] {
        sink(patterned(
            ElementType::F32,
            &PATTERNS,
            1_000_000,
            TopK::new(k).index_order(k > 256),
            rng,
        ));
    }
    let longest = LONGEST_FOR_CHUNKS as usize;
    for (columns, k) in [(longest, 1), (longest, 100), (longest + 1, 100), (1_000_003, 1_000_000)] {
        let options = TopK::new(k).log_sum_exp(1.0);
        sink(patterned(
            ElementType::Bf16,
            &[Pattern::Gaussian, Pattern::Striped],
            columns,
            options,
            rng,
        ));
    }
    let level = Matrix::new(ElementType::Bf16, &vec![1.0; longest + 1], Shape::new(1, longest + 1));
    sink(Case::top_k("a tie over more tiles than threads", level, TopK::new(1)).gives_indices([0]));
    // The most workgroups that hand over, and the most columns. Every tile raises the maximum.
    for columns in [(1 << (32 - COUNT_BITS)) - 1, 1 << (32 - COUNT_BITS)] {
        let mut rising = Vec::from_iter((0..columns).map(|column| column as f32));
        rising[columns - 1] = f32::INFINITY;
        let case = Case::top_k(format!("{columns} rising"), Matrix::row(&rising), TopK::new(1));
        sink(case.gives_indices([columns as u32 - 1]));
    }
    // 140 MiB, against 128 MiB a binding on default limits.
    let mut far_apart = vec![0.0; 35 << 20];
    (0..8).for_each(|row| far_apart[row * (5 << 20) - row * 100 + row] = 1.0);
    let shape = Shape::new(8, 100).with_stride((5 << 20) - 100);
    let matrix = Matrix::new(ElementType::F32, &far_apart, shape);
    sink(Case::top_k("rows far apart", matrix, TopK::new(1)).gives_indices(0..8));
}
