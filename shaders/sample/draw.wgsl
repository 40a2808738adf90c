// One workgroup a row draws its token from its survey, and writes its result. It surveys a short
// row itself, which has no more chunks than its records have room for.
//
// The other bounds are those of `sample/request`, `select/chunk_list` and `select/best_tokens`.

#import sample/finalize
#import sample/report
#import sample/routes
#if RANGED
#import samplers/chain
#endif
#if REJECTS
#import sample/rejection
#endif

#if !LONG_ROWS
fn survey_row(request: Request, glimpse: Glimpse) -> Summary {
    let row = request.row;
    var own = Summary();
    // A small top-k needs only the maxima, and has the keys for those.
    if (as_uniform((HAS_FILTERS == 1u) & (COUNTS_KEPT + LOG_PROBS == 0u) & !may_race(request))) {
#unroll step 4
        if (as_uniform(has_octets(row, step))) {
            let best = quad_max(octet_max(glimpse.keys[step]));
            if (thread % CHUNK_OCTETS == 0u) {
                store_record(row, MAXIMA, step * THREADS + thread, best);
            }
            let count = u32(octet_has_nan(glimpse.keys[step])) * SAW_NAN;
            own = merge_summaries(own, Summary(best, 0u, count));
        }
#endunroll
        return own;
    }
    for (var first = 0u; as_uniform(8u * first < row.length); first += THREADS) {
        let octet = first + thread;
        let numbers = decode_numbers(row, fetch_octet(row, octet), octet);
        own = merge_summaries(own, survey_octet(request, octet, numbers));
        if (LOG_PROBS * (MASKED + ADJUSTED) != 0u) {
            record_raw_maximum(row, octet, load_octet(open_distribution(request).row, octet));
        }
    }
    return own;
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_and_shelve(row);
    atomicStore(&bins[thread], 0u);
    var glimpse = Glimpse();
#if HAS_FILTERS
    glimpse = glimpse_of(row);
#endif
#if LONG_ROWS
    let own = own_tile_summaries(row);
#else
    let own = survey_row(request, glimpse);
#endif
    var summary = workgroup_summary(own);

    var outcome = Outcome();
    var ranked = 0u;
    var state = NONE;
    let has_token = (refusal_of(reopened(request)) == 0u) & (summary.top > KEY_WORST_INFINITY);
#if RANGED
    var reported = vec3(NONE);
    if (as_uniform(has_token & is_ranged(opened))) {
        let chain = draw_in_stages(summary, glimpse, 0u);
        summary = surveyed;
        if (as_uniform(reports_range(opened))) {
            reported = report_range(chain);
        }
        outcome = drawn.outcome;
        state = drawn.state;
    } else
#endif
    if (as_uniform(has_token)) {
        outcome = draw_row(reopened(request), summary, glimpse, &ranked);
#if REJECTS
        if (thread == 0u) {
            supported = Support(Cutoff(summary.top, 0u), outcome.cutoff, opened.scale);
        }
#endif
    }
#if REJECTS
    workgroupBarrier();
    if (as_uniform(outcome.draw.y != 0u)) {
        outcome.draw = accept_or_redraw(reopened(request), supported, outcome.kept, outcome.draw);
    }
#endif
    if (as_uniform((COUNTS_KEPT == 1u) & (outcome.kept == NONE))) {
        outcome.kept = count_kept(opened.row, outcome.cutoff);
    }
    let saw_nan = summary.count >= SAW_NAN;
    let is_drawn = finalize_row(reopened(request), ~outcome.draw.y, outcome.kept, state, saw_nan);
#if LOG_PROBS
#if RANGED
    if (as_uniform(is_drawn & reports_range(opened))) {
        let key = load_key(opened.row, ~outcome.draw.y);
        write_log_probs(opened.batch_row, log_prob_in_range(key), reported);
        return;
    }
#endif
    if (as_uniform(is_drawn & wants_log_probs(opened))) {
        report_log_probs(opened, summary.top, outcome, ranked);
    } else {
        write_log_probs(opened.batch_row, NONE, vec3(NONE));
    }
#endif
}
