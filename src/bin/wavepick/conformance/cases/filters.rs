//! Top-n-sigma, typical-p, XTC, the epsilon and eta cutoffs, and min-keep.

use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let sink: Sink = &mut |case| sink(with_every_stage(case));
    stated(sink);
    let rng = &mut Rng::with_seed(23);
    let widths: &[_] =
        if tier == Tier::Full { &[1, 2, 255, 257, 2049, 9000, 120_000] } else { &[30, 2500] };
    for &columns in widths {
        for _ in 0..if tier == Tier::Full { 3 + 9000 / (columns + 300) } else { 3 } {
            let request = |rng: &mut Rng| {
                let request = at(1.0).seed(rng.u64(..)).order(random_order(rng));
                random_samplers(request, true, rng)
                    .log_probs(LogProbs::Final, one_of(rng, [0, 3, 256]))
            };
            let patterns = [PATTERNS, [Pattern::Gaussian; 10]].concat();
            let requests = Vec::from_iter(patterns.iter().map(|_| request(rng)));
            let matrix = rows::matrix(ElementType::F32, &patterns, columns, 50, rng);
            sink(Case::sample(format!("random filters on {columns}"), matrix, requests));
        }
    }
    if tier == Tier::Full {
        let request = at(0.9)
            .top_n_sigma(9.0)
            .typical_p(0.9)
            .top_p(0.99)
            .top_k(900_000)
            .order(Order::LLAMA_CPP);
        let request = request.eta_cutoff(1e-9).dynatemp_range(0.2).log_probs(LogProbs::Final, 9);
        let matrix = rows::matrix(
            ElementType::F32,
            &[Pattern::SixValues, Pattern::Clustered],
            1 << 20,
            0,
            rng,
        );
        sink(Case::sample("many stages on the longest row", matrix, vec![request; 2]));
    }
    for (request, argument) in [
        (at(1.0).top_n_sigma(NAN), "top_n_sigma"),
        (at(1.0).typical_p(1.5), "typical_p"),
        (at(1.0).xtc_probability(-0.1), "xtc_probability"),
        (at(1.0).xtc_threshold(NAN), "xtc_threshold"),
        (at(1.0).epsilon_cutoff(2.0), "epsilon_cutoff"),
        (at(1.0).eta_cutoff(-1.0), "eta_cutoff"),
    ] {
        sink(draws("a bad filter", &[0.0], &request, 1).gives_error(argument));
    }
}

fn stated(sink: Sink) {
    let (row, llama) = (logs(&[0.4, 0.2, 0.15, 0.12, 0.08, 0.05]), at(1.0).order(Order::LLAMA_CPP));
    let mut add =
        |name, row: &[f32], request, tokens: &[u32]| sink(keeping(name, row, request, tokens));
    // The deviation is 2.
    let spread = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0, -INF, NAN];
    add("top-n-sigma reaches its bar", &spread, at(1.0).top_n_sigma(1.0), &[7, 6]);
    add(
        "top-n-sigma is of the whole row",
        &spread,
        at(9.0).top_n_sigma(2.2).top_k(5),
        &[7, 6, 4, 5],
    );
    for scale in [1e-42, 1e-3, 1e3, 3e37] {
        add(
            "top-n-sigma at any size",
            &spread.map(|own| own * scale),
            at(1.0).top_n_sigma(1.5),
            &[7, 6],
        );
    }
    add("top-n-sigma under +inf", &[1.0, INF, 0.0, INF], at(1.0).top_n_sigma(9.0), &[1, 3]);

    add("typical-p drops the best", &row, at(1.0).typical_p(0.3), &[1, 2]);
    add("typical-p after top-p", &row, at(1.0).typical_p(0.4).top_p(0.55), &[0]);
    add("typical-p before top-p", &row, llama.clone().typical_p(0.4).top_p(0.55), &[1, 2]);
    add("typical-p keeps ties", &[0.0; 4], at(1.0).typical_p(0.5), &[0, 1, 2, 3]);
    add("or passes its share", &[0.0; 4], llama.clone().typical_p(0.5), &[0, 1, 2]);
    add(
        "typical-p beside a banned token",
        &[&row[..], &[-INF]].concat(),
        llama.clone().typical_p(0.3),
        &[1, 2],
    );

    let xtc = llama.clone().xtc_probability(1.0);
    add("XTC", &row, xtc.clone(), &[3, 4, 5]);
    add("XTC needs two", &row, xtc.clone().xtc_threshold(0.3), &[0, 1, 2, 3, 4, 5]);
    add("XTC at a tie with its threshold", &[0.0; 2], xtc.clone().xtc_threshold(0.5), &[1]);
    add("XTC leaves min-keep", &row, xtc.clone().top_k(5).min_keep(3), &[0, 1, 2, 3, 4]);
    add("XTC, then greedy", &row, xtc.clone().temperature(0.0), &[3]);
    add("greedy, then XTC", &row, xtc.clone().temperature(0.0).order(Order::TRANSFORMERS), &[0]);

    add("epsilon", &row, at(1.0).epsilon_cutoff(0.1), &[0, 1, 2, 3]);
    add("epsilon keeps the best's ties", &[1.0, 0.0, 1.0], at(1.0).epsilon_cutoff(0.9), &[0, 2]);
    add("eta", &row, at(1.0).eta_cutoff(0.1), &[0, 1, 2, 3, 4]);
    add("min-keep under top-p", &row, at(1.0).top_p(0.1).min_keep(3), &[0, 1, 2]);
    add("min-keep under min-p", &row, at(1.0).min_p(0.9).min_keep(2), &[0, 1]);
    add("min-keep restores nothing", &row, at(1.0).top_k(2).min_p(0.9).min_keep(4), &[0, 1]);

    sink(draws("XTC's coin", &row, &xtc.xtc_probability(0.25), 400).where_answer(|answer| {
        (70..130).contains(&answer.draws.iter().filter(|draw| draw.kept == Some(3)).count())
    }));
}
