//! The row map and the token map, which must give the draws of the rows that they stand for.

use super::adjustments::{random_adjustments, random_masks};
use super::arrays::{layout, on_arrays};
use super::drafts::verified;
use super::sample_paths::every_route;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    // These share all their kernels but the first two.
    let mut add = |case: Case| {
        sink(case.with(|script| script.options.promise = Promise::TopK(8)).prepared_for(1, SHORT));
    };
    stated(&mut add);
    faults(&mut add);
    for seed in (0..18).filter(|_| tier == Tier::Full) {
        sink(random(seed));
    }
}

fn with_row_map(case: Case, map: &[u32]) -> Case {
    case.with(|script| (script.row_map, script.options.row_map) = (Some(map.into()), true))
}

fn with_token_map(case: Case, map: &[u32], vocabulary: usize) -> Case {
    case.with(|script| {
        (script.token_map, script.options.token_map) = (Some((map.into(), vocabulary)), true);
    })
}

/// Row `r` is best at column `r`.
fn peaks() -> Matrix {
    Matrix::rows(3, &[9.0, 0.0, 1.0, 0.0, 9.0, 1.0, 0.0, 1.0, 9.0])
}

fn greedy(name: &str, matrix: Matrix, rows: usize) -> Case {
    Case::sample(name, matrix, vec![at(0.0); rows])
}

fn stated(add: Sink) {
    let (rows, tokens) = ([2, 0, 2, 2, 1], [5000, 0, 2049]);
    add(with_row_map(greedy("a row map", peaks(), 5), &rows).gives_tokens(rows));
    add(with_token_map(greedy("a token map", peaks(), 3), &tokens, 5001).gives_tokens(tokens));
    let mut both =
        with_token_map(with_row_map(greedy("both maps", peaks(), 5), &rows), &tokens, 5001);
    both.device.binding_limit = Some(9 * SHORT as u64);
    add(both.gives_tokens(rows.map(|row| tokens[row as usize])));
    let tied = greedy("a tie goes to the lower token", Matrix::row(&[1.0, 1.0, NAN]), 1);
    add(with_token_map(tied, &[7, 2, 0], 8).where_answer(|answer| {
        answer.tokens() == [Some(2)] && answer.statuses() == [Status::HAD_NAN]
    }));
    let empty = greedy("a token map of no columns", Matrix::row(&[]), 1);
    add(with_token_map(empty, &[], 9).where_answer(|own| own.statuses() == [Status::NOTHING_KEPT]));

    // More columns than a tile, in no order, and forks that share them.
    let rng = &mut Rng::with_seed(1);
    let (map, short) = (shuffled(4000, 700, rng), Vec::from_iter((0..700).map(|_| gaussian(rng))));
    let mut whole = vec![-INF; 4000];
    map.iter().zip(&short).for_each(|(&token, &logit)| whole[token as usize] = logit);
    let forks = Vec::from_iter((0..12).map(|stream| at(1.0).top_k(8).stream(stream)));
    let plain = Vec::from_iter(forks.iter().flat_map(|own| oracle::draw(&whole, None, own).token));
    let case = Case::sample("a short row has the whole one's noise", Matrix::row(&short), forks);
    add(with_token_map(with_row_map(case, &[0; 12]), &map, 4000).gives_tokens(plain));
}

/// A device gives these statuses. The host can see the fault, and names this argument.
fn refused(case: Case, statuses: Vec<Status>, argument: &'static str) -> Case {
    Case { refused: true, ..case }.where_answer(move |answer| match answer.is_from_device {
        true => answer.statuses() == statuses,
        false => answer.blames(argument),
    })
}

fn faults(add: Sink) {
    let (ok, bad) = (Status::OK, Status::BAD_MAP);
    for entry in [3, 1 << 30, NONE] {
        let rows =
            || with_row_map(greedy(&format!("a row of {entry}"), peaks(), 3), &[1, entry, 2]);
        add(refused(rows(), vec![ok, bad, ok], "row_map"));
        add(refused(with_token_map(rows(), &[4, 2, 0], 5), vec![ok, bad, ok], "row_map"));
        let case = greedy(&format!("a token of {entry}"), peaks(), 3);
        add(refused(with_token_map(case, &[0, entry, 1], 3), vec![bad; 3], "token_map"));
    }
    let case = greedy("a token in two columns", Matrix::rows(2, &[1.0, 1.0, 1.0, -INF]), 2);
    add(refused(with_token_map(case, &[1, 1], 2), vec![bad, ok], "token_map"));
    let none = Matrix::new(ElementType::F32, &[], Shape::new(0, 3));
    add(refused(with_row_map(greedy("a row of no rows", none, 1), &[0]), vec![bad], "row_map"));
    let case = with_token_map(greedy("more columns than tokens", peaks(), 3), &[0, 1, 2], 2);
    add(case.gives_error("columns"));
}

fn shuffled(vocabulary: usize, columns: usize, rng: &mut Rng) -> Vec<u32> {
    let mut tokens = Vec::from_iter(0..vocabulary as u32);
    rng.shuffle(&mut tokens);
    tokens[..columns].to_vec()
}

/// Every route and stage, under one map or both: from slots, from arrays, or in verification.
fn random(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let (maps, kind) = (seed % 3, seed / 3 % 3);
    let (vocabulary, room) = if seed < 9 { (1500, SHORT) } else { (20_000, LONG) };
    let columns = if maps == 0 { vocabulary } else { rng.usize(1..vocabulary) };
    let mut requests = every_route(rng);
    for request in &mut requests {
        *request = random_adjustments(request.clone(), vocabulary, 4, rng).soft_cap(8.0);
        request.guidance_scale = [1.0, 1.5][rng.usize(..2)];
        // Arrays share these.
        (request.log_probs, request.order) = (Some((LogProbs::Raw, 3)), Order::VLLM);
    }
    let rows = requests.len() * if kind == 2 { 2 } else { 1 };
    let patterns = vec![Pattern::Gaussian; if maps == 1 { rows } else { 4 }];
    let matrix = rows::matrix(ELEMENTS[maps as usize], &patterns, columns, 50, rng);
    let mut unconditional = matrix.clone();
    unconditional.words.reverse();
    let name = format!("maps of {columns} columns to {vocabulary}, seed {seed}");
    let mut case = match kind {
        0 => Case::sample(name, matrix, requests),
        1 => on_arrays(Case::sample(name, matrix, requests), layout(seed as usize)),
        _ => {
            let step = (0..requests.len() as u32).map(|slot| (slot, vec![slot])).collect();
            verified(&name, matrix, requests, &[step])
        }
    };
    if maps != 1 {
        case = with_row_map(case, &Vec::from_iter((0..rows).map(|_| rng.u32(..4))));
    }
    if maps != 0 {
        case = with_token_map(case, &shuffled(vocabulary, columns, rng), vocabulary);
    }
    case.device.binding_limit = Some(40 * room as u64);
    let case = case.with(|script| {
        (script.masks, script.options.masks) = (Some(random_masks(rows, vocabulary, rng)), true);
    });
    case.with_unconditional(unconditional).prepared_for(1, room)
}
