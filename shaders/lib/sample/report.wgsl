// What a row's result has beside its token, for those who ask: how many tokens were kept, and
// log-probabilities. The bounds are those of `select/chunk_list` and `select/best_tokens`.

#import softmax/wide_sums
#import sample/log_probs
#import sample/partials
#import sample/results
#import sample/small_k

fn count_kept(row: Row, cutoff: Cutoff) -> u32 {
    let chunks = chunks_within(row, cutoff);
    var count = 0u;
    for (var place = thread; place < chunks.octets; place += THREADS) {
        let octet = listed_octet(chunks, place);
        count += countOneBits(kept_bits(cutoff, load_octet(row, octet), octet));
    }
    return workgroup_add(count);
}

#if LOG_PROBS
fn sum_kept(distribution: Distribution, top: u32, cutoff: Cutoff) -> ExpSum {
    let chunks = chunks_within(distribution.row, cutoff);
    let top_score = score_of(distribution.scale, top);
    // The list's order varies, so its octets are added as integers.
    var sum = Wide(0u);
    for (var place = thread; place < chunks.octets; place += THREADS) {
        let octet = listed_octet(chunks, place);
        let keys = load_octet(distribution.row, octet);
        var octet_sum = 0.0;
        for (var bits = kept_bits(cutoff, keys, octet); bits != 0u; bits &= bits - 1u) {
            let key = key_at(keys, firstTrailingBit(bits));
            octet_sum += relative_exp(distribution.scale, top_score, key);
        }
        sum = wide_add(sum, mass_of_float(octet_sum));
    }
    let total = workgroup_add_wides(sum, Wide(0u))[0];
    return ExpSum(top, f32(total.y) * 0x1p-8f + f32(total.x) * 0x1p-40f);
}

// `ranked` of the adjusted row's best tokens are in `by_rank`.
fn report_log_probs(request: Request, top: u32, outcome: Outcome, ranked: u32) {
    let distribution = open_distribution(request);
    let row = distribution.row;
    var cutoff = KEEP_ALL;
    if (distribution.is_cut) {
        cutoff = outcome.cutoff;
    }
    let drawn = load_key(row, ~outcome.draw.y);
    var total: ExpSum;
#if LONG_ROWS
    if (as_uniform(distribution.is_cut)) {
        total = sum_kept(distribution, top, cutoff);
    } else {
        let tiles = divide_up(row.length, TILE_VALUES);
        total = merge_exp_sums(distribution.scale, exp_sum_at(row, 0u), PARTIAL_WORDS, tiles);
    }
#else
    let maxima = strided_maxima(row);
    total = sum_kept(distribution, workgroup_max(octet_max(Octet(maxima, maxima))), cutoff);
#endif

    var count = min(min(request.slot.header.best_count, params.most_best), row.length);
    if (as_uniform(count > select(0u, ranked, row.adjustments.are_on))) {
        count = rank_listed(find_best(row, glimpse_of(row), count).count, count);
    }
    let own = by_rank[thread];
    var own_best = vec3(NONE);
    if ((thread < count) & keeps(cutoff, own.x, own.y)) {
        own_best = vec3(own.y, key_float(own.x), log_prob(own.x, total, distribution.temperature));
    }
    write_log_probs(request.batch_row, log_prob(drawn, total, distribution.temperature), own_best);
}
#endif
