// One workgroup a row writes its shard's record from the survey: its best k tokens, the winner of
// its race, or its front. That is each winner in turn, of the tokens that rank ahead of the last.
//
// A list is no longer than its room. The other bounds are those of `sample/draw` and `shard/print`.

#include "../lib/sample/log_probs.h"
#include "../lib/sample/min_length.h"
#include "../lib/sample/partials.h"
#include "../lib/sample/routes.h"
#include "../lib/shard/parts.h"
#include "../lib/shard/print.h"
#include "../lib/shard/route.h"

namespace offer {

DEVICE void write_token(const Arguments& args, u32 offset, u32 place, Token token) {
    u32* words = own_record(args) + (offset + 2 * place);
    words[0] = token.key;
    words[1] = args.params.token_base + token.column();
}

DEVICE void write_offer(const Request& request, u32 place, Token token) {
    const Arguments& args = request.args;
    write_token(args, SENT_HEADER, place, token);
    if (has_raws(args))
        own_record(args)[raws_offset(args) + place] =
            key_of(request.row.float_bits(token.column()));
}

// Returns how many it offers, or NONE for a front that is longer than its room.
DEVICE u32 front(const Routes<true>& routes, u32 first) {
    Cutoff cutoff = Cutoff::keep_all();
    float bar = ordered_float(routes.summary.lead) - FIRST_LEEWAY;
    KEEP_ROLLED
    for (u32 count = 0; count < lesser(reload(routes.args).constants.most_offers, LONGEST_FRONT);
        count++) {
        auto stage = routes.open();
        u32 first_octet = stage.request.args.params.token_base / 8;
        Race found = race(stage.surveyed, stage.request, routes.top(), cutoff, bar, first_octet);
        Request request = routes.open().request;
        cutoff = {request.row.key(found.token), found.token};
        if (thread_index() == 0) write_offer(request, count, {~found.token, cutoff.key});
        if (uniform((first == NONE) | (found.token == first))) return count + 1;
        bar = found.level - LATER_LEEWAY;
    }
    return NONE;
}

// For a row with a token above −inf.
DEVICE u32 by_route(const Routes<true>& routes, u32 route, Quad maxima) {
    u32 first = parked(route == 1 || route > ROUTE_PLAIN ? routes.draw_greedily().token : NONE);
    if (route >= ROUTE_PLAIN) return front(routes, first);
    u32 count = 1;
    Token own = {~first, routes.summary.top};
    if (route != 1) {
        count = rank_listed(find_best(routes.open().surveyed, maxima, route).count, route);
        own = by_rank()[thread_index()];
    }
    if (thread_index() < count) write_offer(routes.open().request, thread_index(), own);
    return count;
}

// Its part of the distribution. `ranked` of the adjusted row's best tokens are in `by_rank`.
DEVICE void describe(const Routes<true>& routes, u32 ranked) {
    auto [request, surveyed] = routes.open();
    Distribution distribution(request);
    surveyed.row = distribution.row;
    surveyed.maxima = distribution.is_raw ? RAW_MAXIMA : MAXIMA;
    u32 tiles = divide_up(request.row.length, request.args.constants.tile_values);
    ExpSum total = merge_exp_sums(
        routes.group, distribution.scale, tile_exp_sum_words(request.row, 0), PARTIAL_WORDS, tiles);
    if (thread_index() == 0) store_exp_sum(own_record(request.args) + SENT_EXP_SUM, total);
    u32 count = uniform(total.top > KEY_WORST_INFINITY ? request.header[SLOT_BEST_COUNT] : 0);
    if (count > (distribution.is_raw ? 0 : uniform(ranked)))
        count = rank_listed(find_best(surveyed, strided_maxima(surveyed), count).count, count);
    const Arguments& args = reload(routes.args);
    u32 thread = thread_index();
    if (thread < count) write_token(args, best_offset(args), thread, by_rank()[thread]);
    if (thread == 0) own_record(args)[SENT_BEST] = count;
}

DEVICE bool has_other_token(const Request& request) {
    static LDS u32 found;
    if (thread_index() == 0) found = 0;
    barrier();
    seek_other_token(request, &found);
    barrier();
    return found != 0;
}

}  // namespace offer

DEVICE void shard_offer(const Arguments& args) {
    Claimant group(SAMPLER_THREADS);
    Request request(args);
    Quad maxima = strided_maxima(SurveyedRow<true>{group, request.row, {args, request.row}});
    Routes<true> routes = {args, group, group.max(own_tile_summaries(args, request.row))};
    Summary& summary = routes.summary;
    summary = {parked(summary.top), parked(summary.lead), parked(summary.count)};

    u32 route = parked(request.refusal() == 0 ? route_of(request, args.params.vocabulary) : NONE),
        count = 0;
    if (uniform(route != NONE && summary.top > KEY_WORST_INFINITY))
        count = offer::by_route(routes, uniform(route), maxima);
    count = parked(count);
    u32 flags = (summary.count >= SAW_NAN ? SAYS_NAN : 0) | (count == NONE ? SAYS_PART : 0);
    if (Request own = request.reopened(); uniform(route != NONE) && own.is_too_short())
        flags |= SAYS_OTHER * offer::has_other_token(own);
    write_header(group, args, parked(flags));

    Request last = request.reopened();
    if (group.thread == 0) {
        u32* record = own_record(last.args);
        record[SENT_TOP] = summary.top;
        record[SENT_FINITE] = summary.count % SAW_NAN;
        record[SENT_OFFERS] = count;
    }
    bool is_cut = last.asks_for(FLAG_LOG_PROBS_FINAL) & (route != ROUTE_PLAIN);
    if (uniform((route != NONE) & last.asks_for(FLAG_LOG_PROBS) & !is_cut))
        offer::describe(routes, route - 2 < SMALL_K - 1 ? count : 0);
}
