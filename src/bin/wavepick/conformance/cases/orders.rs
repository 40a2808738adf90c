//! The four settings of an order, and its presets.

use super::sample_paths::{scattered, under_each_promise};
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    stated(&mut |make| on_every_path(make, sink));

    let rng = &mut Rng::with_seed(5);
    let few = [Pattern::Gaussian, Pattern::SixValues, Pattern::Clustered];
    for &pattern in if tier == Tier::Full { &PATTERNS[..] } else { &few } {
        for (columns, room) in [(2000, SHORT), (17_000, LONG)] {
            let filters = [
                at(0.6).top_k(200).top_p(0.7).min_p(0.03),
                at(2.5).top_k(900).top_p(0.4).min_p(0.002),
                at(1.7).top_p(0.05),
            ];
            let in_order = |order| filters.clone().map(|request| request.order(order));
            let requests = every_order().into_iter().flat_map(in_order);
            let requests: Vec<_> = requests.map(|request| scattered(request, rng)).collect();
            let row = rows::matrix(ElementType::F32, &[pattern], columns, 50, rng);
            let name = format!("every order on a {pattern:?} row of {columns}");
            under_each_promise(&name, &row, &requests, room, sink);
        }
    }
}

pub(super) fn every_order() -> [Order; 16] {
    std::array::from_fn(|bits| {
        Order::TRANSFORMERS
            .temperature_last(bits & 1 != 0)
            .min_p_first(bits & 2 != 0)
            .top_p_of_whole_row(bits & 4 != 0)
            .drop_crossing_token(bits & 8 != 0)
    })
}

fn stated(add: EveryPath) {
    // At temperature 0.5 the shares are 53.3, 30, 13.3 and 3.3%.
    let row = [0.4_f32, 0.3, 0.2, 0.1].map(f32::ln);
    let presets = [Order::TRANSFORMERS, Order::VLLM, Order::LLAMA_CPP, Order::FISH];
    for (request, counts) in [
        (at(0.5).top_p(0.8), [2, 2, 3, 2]),
        (at(0.5).min_p(0.4), [2, 2, 3, 3]),
        (at(1.0).top_p(0.75).min_p(0.4), [3, 2, 3, 2]),
        (at(1.0).top_k(3).top_p(0.95), [3, 3, 3, 3]),
        (at(1.0).top_k(3).top_p(0.75), [2, 2, 2, 2]),
        (at(1.0).top_k(2).top_p(0.55), [1, 1, 1, 1]),
        (at(1.0).top_p(0.45), [2, 2, 2, 1]),
        (at(1.0).top_p(0.0), [1, 1, 1, 1]),
    ] {
        for (order, kept) in presets.into_iter().zip(counts) {
            let request = request.clone().order(order);
            add(&|| keeps(draws(&format!("{request:?}"), &row, &request, 4), kept));
        }
    }
    add(&|| {
        let request = at(1.0).order(Order::FISH).top_p(0.5);
        keeps(draws("a running sum of exactly p stays", &[0.0; 4], &request, 4), 2)
    });
    for (top_k, top_p, kept) in
        [(100, 0.0625, 64), (100, 0.5, 100), (700, 0.5, 512), (700, 0.9, 700)]
    {
        add(&|| {
            let request = at(1.0).order(Order::FISH).top_k(top_k).top_p(top_p);
            keeps(draws("top-p of the whole row, in a tie", &[0.0; 1024], &request, 4), kept)
        });
    }
}
