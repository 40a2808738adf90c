//! The sampler where it goes by floats and by lists: at the edge of each bound, and of each list.

use wavepick::probe::{FEWEST_LISTED_CHUNKS, LISTED_TOKENS, MOST_LISTED_CHUNKS};

use super::oracle::arithmetic::{gumbel, word};
use super::sample_paths::scattered;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(21);
    close_races(sink);
    tested_winners(tier, rng, sink);
    if tier == Tier::Full {
        full_lists(rng, sink);
    }
}

fn uncounted(case: Case) -> Case {
    case.with_options(SamplerOptions::new().chain(false))
}

/// Two tokens race, and one wins by a hair. The high half of one's word understates its noise as far
/// as it can, and that of the other overstates it.
fn close_races(sink: Sink) {
    const COLUMNS: u32 = 4000;
    let (mut rows, mut requests, mut winners) = (Vec::new(), Vec::new(), Vec::new());
    for lucky_words in [0..1 << 13, 1 << 16..9 << 13, 1 << 31..129 << 24] {
        let mut places =
            (0..).flat_map(|position| (64..COLUMNS).map(move |token| (position, token)));
        let is_lucky = |&(position, token): &_| lucky_words.contains(&word(7, 0, position, token));
        let (position, lucky) = places.find(is_lucky).expect("the positions have no end");
        let noise = |token| gumbel(word(7, 0, position, token));
        let unlucky = (0..64).min_by_key(|&token| noise(token)).expect("there are tokens");
        let lag = (noise(lucky) - noise(unlucky)) as f32 / 16_777_216.0 * std::f32::consts::LN_2;
        for (hair, winner) in [(1e-4, lucky), (-1e-4, unlucky)] {
            let mut row = vec![-INF; COLUMNS as usize];
            (row[unlucky as usize], row[lucky as usize]) = (0.0, hair - lag);
            rows.extend(row);
            requests.push(Sampling::new().seed(7).position(position));
            winners.push(winner);
        }
    }
    let matrix = Matrix::new(ElementType::F32, &rows, Shape::new(winners.len(), COLUMNS as usize));
    for room in [SHORT, LONG] {
        let name = format!("races that are won by a hair, prepared for {room}");
        let case = uncounted(Case::sample(name, matrix.clone(), requests.clone()));
        sink(case.gives_tokens(winners.clone()).prepared_for(1, room));
    }
}

/// With no count to make, top-p tests each winner by floats. These rows have many draws whose winner
/// is dropped, needs its chunks read again, or lies just where floats cannot tell.
fn tested_winners(tier: Tier, rng: &mut Rng, sink: Sink) {
    let real = real_logits::example_row();
    let mut rows = vec![
        ("four ties", vec![1.0; 4], SHORT, 40),
        ("ties in two chunks", (0..40).map(|at| [-INF, 2.0][at % 5 / 4]).collect(), LONG, 40),
        ("a flat row", (0..3000).map(|_| gaussian(rng)).collect(), SHORT, 12),
        ("a real row", real[..9000].to_vec(), LONG, 12),
    ];
    if tier == Tier::Full {
        rows.push(("a whole real row", real, LONG, 40));
        rows.push(("more chunks in doubt than a list holds", vec![0.5; 140_000], 0, 4));
    }
    for (name, row, room, draws) in rows {
        let orders = [Order::TRANSFORMERS, Order::FISH];
        let kinds = [0.0, 1e-6, 0.25, 0.5, 0.75, 0.9, 1.0_f32.next_down()]
            .into_iter()
            .flat_map(|top_p| orders.map(|order| at(1.3).top_p(top_p).order(order)));
        let kinds = Vec::from_iter(kinds.chain([at(1.3).top_k(3).top_p(0.5).order(Order::SGLANG)]));
        let requests = kinds.iter().cycle().take(draws * kinds.len());
        let requests = Vec::from_iter(requests.map(|kind| scattered(kind.clone(), rng)));
        let matrix = Matrix::repeated(requests.len(), &row);
        let case = Case::sample(format!("winners that are tested on {name}"), matrix, requests);
        sink(uncounted(case).prepared_for(1, room));
    }
}

/// About as many chunks, or tokens, are kept as a list holds. Each is the best of its chunk.
fn full_lists(rng: &mut Rng, sink: Sink) {
    let lists = [LISTED_TOKENS, FEWEST_LISTED_CHUNKS, MOST_LISTED_CHUNKS];
    for kept in around(lists.map(|most| most as usize)) {
        let mut row = vec![-9.0; 100_000];
        row.chunks_mut(32).take(kept).for_each(|chunk| chunk[rng.usize(..32)] = rng.f32() / 64.0);
        let near = Sampling::new().min_p(0.5);
        let kinds =
            [near.clone().top_k(256), near.clone().top_k(300), near.clone().top_p(0.4), near];
        let requests = Vec::from_iter(kinds.map(|kind| scattered(kind, rng)));
        let case = || {
            let name = format!("{kept} tokens that fill a list");
            Case::sample(name, Matrix::repeated(requests.len(), &row), requests.clone())
        };
        sink(uncounted(case()));
        sink(case());
    }
}
