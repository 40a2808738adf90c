//! The sampler on every pattern of row with every kind of filter, across its boundaries.

use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(2);
    filters(tier, rng, sink);
    scales(tier, rng, sink);
    widths(tier, rng, sink);
    hidden_crossings(rng, sink);
    if tier == Tier::Full {
        far_tiles(rng, sink);
        overlaid_rounds(rng, sink);
    }

    let level = Matrix::repeated(32, &rows::level_runs(151_936, 20, rng));
    let requests = (0..32).map(|_| scattered(Sampling::new().top_k(50), rng)).collect();
    sink(Case::sample("a top-k that ends among level runs", level, requests));

    let dense = rows::matrix(ElementType::F32, &[Pattern::Gaussian; 13], 9001, 50, rng);
    let mut split = Case::sample("a split batch", rows::spaced(&dense, 1, 2), every_route(rng));
    split.device.binding_limit = Some(130_000);
    sink(split.prepared_for(1, LONG));
}

/// Thirteen requests, which take every route and every combination of filters.
pub(super) fn every_route(rng: &mut Rng) -> Vec<Sampling> {
    let warm = || Sampling::new().temperature(0.8);
    let requests = [
        warm().temperature(0.0),
        warm(),
        warm().top_k(1),
        warm().top_k(50).top_p(0.8),
        warm().top_k(129).min_p(0.01),
        warm().top_k(256).top_p(0.99).min_p(1e-4),
        warm().top_k(257),
        warm().top_k(3000).top_p(0.95),
        warm().top_k(3000).min_p(1e-3),
        warm().top_p(0.9),
        warm().top_p(0.3).temperature(5.0),
        warm().top_p(0.999).min_p(1e-5),
        warm().min_p(0.05),
    ];
    requests.map(|request| scattered(request, rng)).to_vec()
}

pub(super) fn scattered(request: Sampling, rng: &mut Rng) -> Sampling {
    request.seed(rng.u64(..)).stream(rng.u32(..)).position(rng.u32(..))
}

/// Runs the requests on one row with no promise, and then those that keep each promise under it.
/// Where the kept tokens are not counted, top-p needs no cutoff, so they run that way too.
pub(super) fn under_each_promise(
    name: &str,
    row: &Matrix,
    requests: &[Sampling],
    room: usize,
    sink: Sink,
) {
    let mut any = Script::new(requests.to_vec()).options;
    share_stages(&mut any);
    // With the optional stages, a promise changes nothing that depends on the element type.
    let skipped = if any.masks && row.element != ElementType::F32 { 2 } else { 0 };
    let promises = [
        any.clone().promise_top_k(256),
        any.clone().promise_no_filters(),
        any.clone().count_kept(false),
        any,
    ];
    for options in promises.into_iter().skip(skipped) {
        let keeps = |request: &&Sampling| !oracle::breaks(&options, request, row.shape.columns);
        let requests: Vec<_> = requests.iter().filter(keeps).cloned().collect();
        let shape = Shape { rows: requests.len(), stride: 0, ..row.shape };
        let case = Case::sample(
            format!("{name}, {:?}, counted: {}", options.promise, options.count_kept),
            Matrix { shape, ..row.clone() },
            requests,
        );
        sink(case.with_options(options).prepared_for(1, room));
    }
}

fn filters(tier: Tier, rng: &mut Rng, sink: Sink) {
    let mut sizes = vec![
        (ElementType::F32, 5000, SHORT),
        (ElementType::F32, 20_001, LONG),
        (ElementType::Bf16, 20_001, LONG),
    ];
    if tier == Tier::Full {
        sizes.extend(
            ELEMENTS
                .into_iter()
                .flat_map(|element| [(element, SHORT, SHORT), (element, 151_936, 0)]),
        );
        sizes.push((ElementType::F32, 1 << 20, 0));
    }
    for (element, columns, room) in sizes {
        for pattern in PATTERNS {
            let row = rows::matrix(element, &[pattern], columns, 50, rng);
            under_each_promise(
                &format!("{element:?} {pattern:?} row of {columns}"),
                &row,
                &every_route(rng),
                room,
                sink,
            );
        }
    }
}

/// Logits and temperatures of every size, around where Gumbel-max stops trusting floats.
fn scales(tier: Tier, rng: &mut Rng, sink: Sink) {
    let temperatures =
        [1e-45, 1e-38, 1e-19, 2e-18, 1e-9, 1e-4, 1.0, 1e6, 1e18, 3e18, 1e30, f32::MAX];
    let draws = if tier == Tier::Full { 8 } else { 1 };
    for temperature in temperatures {
        // Spread over a few units of noise, and then moved to where floats are coarser than that.
        for centre in [0.0, -1e4, 3e6, -3e9, 1e13] {
            let logit =
                |_| (f64::from(temperature) * (centre + f64::from(rows::gaussian(rng)))) as f32;
            let row = Matrix::row(&(0..2500).map(logit).collect::<Vec<_>>());
            let plain = Sampling::new().temperature(temperature);
            let kinds = [
                plain.clone().top_k(40),
                plain.clone().top_p(0.7),
                plain.clone().min_p(0.2),
                plain,
            ];
            let requests: Vec<_> = kinds
                .iter()
                .cycle()
                .take(4 * draws)
                .map(|kind| scattered(kind.clone(), rng))
                .collect();
            under_each_promise(
                &format!("logits near {centre:e} × {temperature:e}"),
                &row,
                &requests,
                LONG,
                sink,
            );
        }
    }
}

/// The filters end among tokens that each share a run with one better token, or with two that tie.
/// Those runs are few, or more than a list holds. A NaN lies in a run that no filter keeps.
fn hidden_crossings(rng: &mut Rng, sink: Sink) {
    for (runs, leaders) in [(300, &[3][..]), (300, &[3, 20]), (300, &[3, 4]), (600, &[31])] {
        let mut row = vec![-20.0; 20_000];
        for run in row.chunks_mut(32).take(runs) {
            leaders.iter().for_each(|&place| run[place] = 1.0);
            run[11] = rng.f32() / 50.0;
        }
        row[19_999] = f32::NAN;
        let past_leaders = (leaders.len() as f32 + 0.2) / (leaders.len() as f32 + 0.37);
        let requests = [
            Sampling::new().top_p(past_leaders),
            Sampling::new().top_k(runs * leaders.len() + runs / 2),
            Sampling::new().top_p(0.01),
        ];
        let requests = requests.map(|request| scattered(request, rng));
        let name = format!("a cut behind places {leaders:?} of {runs} runs");
        under_each_promise(&name, &Matrix::row(&row), &requests, LONG, sink);
    }
}

/// Only a lone row just short of the limit has more tiles than a workgroup has threads. Its best
/// token and its NaN lie in those.
fn far_tiles(rng: &mut Rng, sink: Sink) {
    let mut row = rows::row(Pattern::Gaussian, 1_000_000, 1, rng);
    (row[900_000], row[950_000]) = (30.0, f32::NAN);
    let (plain, any) = (Sampling::new(), SamplerOptions::new().count_kept(true));
    for (request, options) in [
        (plain.clone(), any.clone().promise_no_filters()),
        (plain.clone().top_k(50), any.clone().promise_top_k(50)),
        (plain.top_p(0.9).min_p(1e-3), any),
    ] {
        let name = format!("a winner in a far tile, {:?}", options.promise);
        let case = Case::sample(name, Matrix::row(&row), vec![request]);
        sink(case.with_options(options).gives_tokens([900_000]));
    }
}

/// With every stage, a row that is too short for runs and too long for one round.
fn overlaid_rounds(rng: &mut Rng, sink: Sink) {
    for pattern in PATTERNS {
        let row = rows::matrix(ElementType::F32, &[pattern], 12_001, 50, rng);
        let history: Vec<_> = (0..500).map(|_| rng.u32(..12_001)).collect();
        let penalised = |request: Sampling| request.history(&history).presence_penalty(-2.0);
        let requests: Vec<_> = every_route(rng).into_iter().map(penalised).collect();
        under_each_promise(&format!("a penalised {pattern:?} row"), &row, &requests, 0, sink);
    }
}

fn widths(tier: Tier, rng: &mut Rng, sink: Sink) {
    let powers = if tier == Tier::Full { (1..=17).collect() } else { vec![3, 8, 11, 13] };
    for columns in around(powers.into_iter().map(|power| 1 << power)) {
        let row = rows::spaced(
            &rows::matrix(ElementType::F32, &[Pattern::Ascending], columns, 50, rng),
            columns % 3,
            0,
        );
        let room = if columns <= SHORT { SHORT } else { LONG };
        let room = if tier == Tier::Full { 0 } else { room };
        under_each_promise(&format!("a row of {columns}"), &row, &every_route(rng), room, sink);
    }
    if tier == Tier::Full {
        for count in [26, 78] {
            let patterns: Vec<_> = PATTERNS.into_iter().cycle().take(count).collect();
            let requests = (0..count / 13).flat_map(|_| every_route(rng)).collect();
            let matrix = rows::matrix(ElementType::F32, &patterns, LONG, 50, rng);
            sink(Case::sample(format!("a mixed batch of {count}"), matrix.clone(), requests));
            let plain = (0..count).map(|_| scattered(Sampling::new(), rng)).collect();
            let case = Case::sample(format!("a plain batch of {count}"), matrix, plain);
            sink(case.with_options(SamplerOptions::new().promise_no_filters()));
        }
        // The most work that one thread can get: two selections, each through a tie of the row. They
        // may each weigh the row too, or be followed by a sum over what they keep.
        let deep = Sampling::new().temperature(1e-3).top_k(1_000_001).top_p(0.999);
        for level in [0.0, -1.5] {
            let flat = Matrix::row(&vec![level; 1 << 20]);
            sink(Case::sample("two cuts in the widest tie", flat, vec![deep.clone()]));
        }
        let unproved = Sampling::new().top_k(5000).top_p(0.0).order(Order::SGLANG);
        let requests = vec![unproved, deep.log_probs(LogProbs::Final, 3)];
        let zeros = Matrix::repeated(2, &vec![0.0; 1 << 20]);
        let case = Case::sample("two cuts in the widest tie, with no count", zeros, requests);
        sink(case.with(|script| script.options.count_kept = false));
        let many = (0..65_537).map(|seed| Sampling::new().seed(seed)).collect();
        sink(Case::sample("more rows than a grid", Matrix::repeated(65_537, &[0.0, 0.5]), many));
    }
}
