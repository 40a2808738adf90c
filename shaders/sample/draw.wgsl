// One workgroup a row draws its token from its survey, and writes its result. It surveys a short
// row itself, which has no more chunks than its records have room for.
//
// The other bounds are those of `sample/request`, `select/chunk_list` and `select/best_tokens`.

#import sample/finalize
#import sample/report
#import sample/routes

#if !LONG_ROWS
// `maxima` gets four for `find_best`, which are finer than the chunks'.
fn survey_row(request: Request, maxima: ptr<function, vec4<u32>>) -> Summary {
    let row = request.row;
    var own = Summary();
    var raw = array(fetch_octet(row, thread), fetch_octet(row, thread + THREADS));
    for (var first = 0u; 8u * first < row.length; first += THREADS) {
        let octet = first + thread;
        let numbers = decode_numbers(row, raw[0], octet);
        let keys = decode_octet(row, raw[0], octet);
        raw = array(raw[1], fetch_octet(row, octet + 2u * THREADS));
        *maxima = max(*maxima, max(keys[0], keys[1]));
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
    let request = open_request(row);
    if (thread == 0u) {
        opened = request;
    }
    atomicStore(&bins[thread], 0u);
    var maxima = vec4(KEY_PADDING);
#if LONG_ROWS
    let own = own_tile_summaries(row);
#if HAS_FILTERS
    maxima = strided_maxima(row);
#endif
#else
    let own = survey_row(request, &maxima);
#endif
    let summary = workgroup_summary(own);

    var outcome = Outcome();
    var ranked = 0u;
    if ((refusal_of(reopened(row)) == 0u) & (summary.top > KEY_WORST_INFINITY)) {
        outcome = draw_row(reopened(row), summary, maxima, &ranked);
    }
    if ((COUNTS_KEPT == 1u) & (outcome.kept == NONE)) {
        outcome.kept = count_kept(row, outcome.cutoff);
    }
    let saw_nan = summary.count >= SAW_NAN;
    let is_drawn = finalize_row(reopened(row), ~outcome.draw.y, outcome.kept, saw_nan);
#if LOG_PROBS
    if (is_drawn & wants_log_probs(reopened(row))) {
        report_log_probs(reopened(row), summary.top, outcome, ranked);
    } else {
        write_log_probs(request.batch_row, NONE, vec3(NONE));
    }
#endif
}
