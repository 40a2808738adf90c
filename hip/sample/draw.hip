// One workgroup a row draws its token from its survey, and writes its result. It surveys a short
// row itself, which has no more chunks than its records have room for.
//
// The other bounds are those of `sample/request`, `select/chunk_list` and `select/best_tokens`.

#include "../lib/sample/finalize.h"
#include "../lib/sample/report.h"
#include "../lib/samplers/chain.h"

// `maxima` gets four for `find_best`, which are finer than the chunks'.
DEVICE Summary survey_row(const Request& request, Quad& maxima) {
    const Row& row = request.row;
    Records<false> records(request.args, row);
    Summary own = {};
    Fetched<1> fetched = row.fetch(Octets<1>{{thread_index()}});
    KEEP_ROLLED
    for (u32 first = 0; first < row.octets(); first += SAMPLER_THREADS) {
        Numbers<1> numbers = decode_numbers(row, fetched);
        fetched = row.fetch(Octets<1>{{numbers.places.octet[0] + SAMPLER_THREADS}});
        UNROLL(i, 8) maxima.word[i % 4] = greater(maxima.word[i % 4], numbers.keys().octet[0][i]);
        own.merge(survey(request, records, numbers));
    }
    return own;
}

DEVICE void record_raw_maxima(const Request& request) {
    Distribution distribution(request);
    Records<false> records(request.args, request.row);
    KEEP_ROLLED
    for (u32 first = 0; distribution.is_raw && first < request.row.octets();
        first += SAMPLER_THREADS) {
        u32 octet = first + thread_index();
        records.store(RAW_MAXIMA, octet, quad_max(distribution.row.load_octet(octet).max()));
    }
}

// For a row that keeps no range. A sampler that rejects takes every row for a long one.
template <bool LONG_ROWS>
DEVICE Outcome draw_by_route(Routes<LONG_ROWS>& routes, const Request& request, Quad maxima) {
    Outcome outcome = routes.draw(request, maxima);
    if constexpr (LONG_ROWS) {
        if (!reload(routes.args).constants.rejects) return outcome;
        Scale scale = routes.open().request.scale();
        Support support = {{parked(routes.summary.top), 0}, parked(outcome.cutoff),
            {parked(scale.mantissa), parked(scale.shift)}};
        outcome.token = Rejection{routes, support}.accept_or_redraw(outcome.kept, outcome.token);
    }
    return outcome;
}

template <bool LONG_ROWS, bool RANGED> DEVICE void sample_draw(const Arguments& args) {
    Claimant group(SAMPLER_THREADS);
    Request request(args);
    Quad maxima = {};
    Summary own;
    if constexpr (LONG_ROWS) {
        if (args.constants.has_filters) {
            maxima = strided_maxima(SurveyedRow<true>{group, request.row, {args, request.row}});
        }
        own = own_tile_summaries(args, request.row);
    } else {
        own = survey_row(request, maxima);
        if (args.constants.log_probs) record_raw_maxima(request.reopened());
    }
    Routes<LONG_ROWS> routes = {args, group, group.max(own)};
    // It is needed only at the end, and scalar registers are scarce.
    u32 count = routes.summary.count = opaque_vector(routes.summary.count);

    Outcome outcome = {NONE, {}, 0};
    Request opened = LONG_ROWS ? request : request.reopened();
    u32 refusal = opened.refusal(), verdict = parked(refusal);
    u32 state = NONE, log_prob = NONE;
    Candidate own_best;
    bool has_token = refusal == 0 && routes.summary.top > KEY_WORST_INFINITY;
    if constexpr (RANGED) {
        // The chain leaves no scalar register for what the other routes need.
        Summary held =
            routes.summary = {parked(routes.summary.top), parked(routes.summary.lead), count};
        u32 is_plain = parked(u32(has_token && !opened.asks_for(FLAG_RANGED)));
        if (has_token && opened.asks_for(FLAG_RANGED)) {
            Chain<false> chain(routes, opened, maxima);
            chain.run(opened);
            outcome = chain.outcome, state = chain.state;
            log_prob = chain.report(own_best);
        }
        routes.summary = {uniform(held.top), uniform(held.lead), count};
        if (uniform(is_plain)) outcome = draw_by_route(routes, request.reopened(), maxima);
    } else if (has_token) {
        outcome = draw_by_route(routes, opened, maxima);
    }
    if (reload(args).constants.counts_kept && uniform(outcome.kept) == NONE) {
        outcome.kept = count_kept(routes.open().surveyed, outcome.cutoff);
    }
    Request last = request.reopened();
    bool is_drawn =
        finalize_row(group, last, uniform(verdict), outcome.token, outcome.kept, count >= SAW_NAN);
    if (RANGED) write_state(last, is_drawn ? state : NONE);
    if (!last.args.constants.log_probs) return;
    if (RANGED && is_drawn && reports_range(last)) {
        return write_log_probs(last.args, last.batch_row, log_prob, own_best);
    }
    if (is_drawn && last.asks_for(FLAG_LOG_PROBS)) return report_log_probs(routes, outcome);
    write_log_probs(last.args, last.batch_row, NONE, {});
}
