// One workgroup takes a row's range through its stages, and draws from what is left.
//
// Each stage makes a query of the range, and one loop answers them all, so that there is one copy
// of each pass. A stage takes at most four turns: two to weigh the range, one for its query, and
// one to make up min-keep. Every query keeps a token. The bounds are those of `samplers/range`.
// Where shards are merged there is no row, and the tokens are held from the start.
#pragma once

#include "../sample/rejection.h"
#include "../sample/results.h"
#include "../sample/routes.h"
#include "../softmax/log_sum_exp.h"
#include "dynamic_temperature.h"
#include "held.h"
#include "range_draw.h"
#include "stages.h"
#include "typical_p.h"

template <bool MERGES> struct Chain {
    const Routes<true>& routes;
    // For `find_best`.
    Quad maxima;
    Kept kept;
    // 0 is greedy.
    u32 temperature;
    Outcome outcome;
    u32 state = NONE, drawn_key = 0;
    ExpSum total = {};
    Weighed weighed;
    // The stages that are left, and for mirostat 2 how far it reaches.
    u32 stages, reach = 0;

    DEVICE Chain(const Routes<true>& routes, const Request& request, Quad maxima)
        : routes(routes),
          maxima(maxima),
          kept{{routes.summary.top}, request.filter_scale(), request.row.length},
          temperature(request.is_greedy() ? 0 : request.header[SLOT_TEMPERATURE]) {}

    DEVICE void park() {
        Range& range = kept.range;
        range = {parked(range.top), parked(range.first_column), parked(range.cutoff),
            parked(range.count), parked(range.mass), parked(range.weighted)};
        kept = {range, {parked(kept.scale.mantissa), parked(kept.scale.shift)},
            parked(kept.candidates), parked(kept.held), parked(kept.is_prefix)};
        temperature = parked(temperature);
        routes.group.counter = parked(routes.group.counter);
        routes.group.turn = parked(routes.group.turn);
    }

    DEVICE Query query_of(u32 stage) {
        auto [request, surveyed] = routes.open();
        const Range& range = kept.range;
        if (stage & (STAGE_WHOLE_TOP_P | STAGE_TOP_P)) return top_p_query(range, request);
        if (stage & STAGE_TOP_K) return Query::first_tokens(request.header[SLOT_TOP_K]);
        if (stage & (STAGE_EARLY_MIN_P | STAGE_MIN_P)) return min_p_query(request);
        if (stage & TYPICAL_STAGES) return typical_query(range, request);
        if (stage & (STAGE_EPSILON | STAGE_ETA))
            return epsilon_query(range, request, stage & STAGE_ETA);
        if (stage & STAGE_XTC) return xtc_query(range, request);
        if (stage & TEMPERATURE_STAGES) return Query::first_tokens(1);
        if constexpr (!MERGES) {
            if (stage & STAGE_TOP_N_SIGMA) return top_n_sigma_query(surveyed, range, request);
            if (stage & STAGE_FIT) return Query::first_tokens(FITTED);
            if (stage & STAGE_ZIPF)
                return Query::first_tokens(zipf_top_k(routes.group, kept, request));
            if (stage & STAGE_GUESS) reach = guess_mirostat_2_reach(surveyed, kept, request);
            if (stage & STAGE_MIROSTAT_2) reach = mirostat_2_reach(range, request, 0);
            if (stage & (STAGE_GUESS | STAGE_MIROSTAT_2)) return mirostat_2_query(reach);
        }
        return Query::first_tokens(
            stage & STAGE_REPORT ? lesser(request.header[SLOT_BEST_COUNT], SMALL_K) : 0);
    }

    // Returns whether that leaves the best token alone.
    DEVICE bool set_temperature(u32 stage) {
        Request request = routes.open().request;
        Scale scale = stage == STAGE_TEMPERATURE ? request.scale() : Scale::unit();
        if (stage == STAGE_DYNATEMP) {
            temperature = dynamic_temperature(kept, request, temperature);
            scale = Scale::of(divisor());
        }
        if (scale.mantissa != kept.scale.mantissa || scale.shift != kept.scale.shift)
            kept.range.mass = 0;
        kept.scale = scale;
        return stage != STAGE_UNTEMPER && is_zero(uniform(temperature));
    }

    DEVICE u32 divisor() const { return is_zero(temperature) ? FLOAT_ONE : temperature; }

    DEVICE void draw(bool is_weighed) {
        {
            auto [request, surveyed] = routes.open();
            outcome = {parked(draw_from_range<MERGES>(surveyed, kept, request)), Cutoff::keep_all(),
                kept.range.count};
        }
        if (!MERGES && reload(routes.args).constants.rejects) {
            Rejection rejection = {routes, {kept.range.ahead(), kept.range.cutoff, kept.scale}};
            outcome.token = parked(rejection.accept_or_redraw(outcome.kept, outcome.token));
        }
        if (!is_weighed) return;
        Request request = routes.open().request;
        if constexpr (MERGES) {
            Token own = by_rank()[thread_index()];
            drawn_key =
                routes.group.max(kept.holds_own() && own.column() == outcome.token ? own.key : 0);
        } else {
            drawn_key = request.row.key(outcome.token);
        }
        total = {kept.range.top, float_of(scaled_float(kept.range.mass, -40))};
        if (is_stateful(request.slot)) state = next_state(kept, request, drawn_key);
    }

    // The row's records give its first tokens sooner than a search does. Up to SMALL_K are then
    // held, and need none.
    DEVICE void find_first(Query& query) {
        if (!uniform(
                (query.goal.count != 0) & (query.goal.mass == 0) & (kept.is_prefix != 0)
                & (kept.held == 0)))
            return;
        auto surveyed = routes.open().surveyed;
        u32 k = uniform(lesser(query.goal.count, surveyed.row.length));
        Best best = find_best(surveyed, maxima, k);
        kept.range.cutoff = kept.range.cutoff.within(best.cutoff);
        if (k > SMALL_K) return;
        kept.held = parked(rank_listed(best.count, k));
        kept.range.mass = 0;
        query = {};
    }

    DEVICE Range answer(Query query) {
        query = {{parked(query.test.centre), parked(query.test.cutoff)}, 0,
            {parked(query.goal.count), parked(query.goal.mass)}, parked(query.drops),
            parked(query.keeps_ties)};
        if (!MERGES) find_first(query);
        if (MERGES || uniform(kept.held) != 0) {
            if (uniform(kept.range.mass == 0))
                weighed.weigh(routes.group, kept, stages & ENTROPY_STAGES);
            return weighed.answer(routes.group, kept, query);
        }
        auto reopen = [&] { return routes.open().surveyed; };
        if (uniform(query.goal.count) != 0)
            query.test.cutoff = search_range(routes.group, reopen, kept, query);
        return kept.measure(reopen(), query.test);
    }

    // `stage` is 0 for a range that was only weighed.
    DEVICE void keep(u32 stage, const Range& found) {
        Request request = routes.open().request;
        if (stage == STAGE_XTC) return exclude_likely(kept, request, found);
        kept.range = found;
        if (stage & TYPICAL_STAGES) {
            kept.is_prefix = false;
        } else if (uniform((kept.held == 0) & (found.count <= SMALL_K))) {
            kept.held = rank_listed(uniform(found.count), SMALL_K);
            kept.range.mass = 0;
        }
        if (stage == STAGE_TOP_K)
            kept.candidates = lesser(kept.candidates, request.header[SLOT_TOP_K]);
        if (stage & DROPPING_BANNED)
            kept.candidates = greater(lesser(kept.candidates, min_keep(request)), found.count);
    }

    // Returns the tokens that min-keep is short of, or 0. With `least`, it makes them up.
    DEVICE u32 narrow(u32 own, u32 least) {
        u32 stage = uniform(own);
        Query query = uniform(least) != 0 ? Query::first_tokens(least) : query_of(stage);
        if (stage == STAGE_ZIPF && uniform(query.goal.count > FITTED && kept.held == FITTED)) {
            kept.range = {routes.summary.top};
            kept.held = 0;
        }
        u32 wanted = parked(query.least);
        Range found = answer(query);
        if (uniform(own) == STAGE_GUESS) {
            if (!uniform(is_proved(kept, reach, found))) return 0;
            stages -= STAGE_MIROSTAT_2;
        }
        if (uniform(found.count < wanted)) return wanted;
        keep(uniform(own), found);
        return 0;
    }

    DEVICE void run(const Request& request) {
        bool weighs_draw = is_stateful(request.slot) | reports_range(request);
        u32 weighing = parked(WEIGHING | STAGE_DRAW * weighs_draw), least = 0, turns = 0;
        u32 counting = parked(STAGE_DRAW * (request.args.constants.counts_kept != 0));
        stages = parked(stages_of(request, uniform(kept.range.top)));
        do {
            barrier();
            park();
            u32 waiting = weighing * (kept.range.mass == 0) | counting * (kept.range.count == NONE);
            u32 own = stages & -stages & ~waiting, stage = uniform(own);
            if (stage == STAGE_DRAW) {
                draw(uniform(weighing) & STAGE_DRAW);
            } else if ((stage & TEMPERATURE_STAGES) == 0 || set_temperature(stage)) {
                least = narrow(own, least);
            }
            stages = parked(least == 0 ? stages - own : stages);
        } while (uniform(stages != 0 && (turns = parked(turns + 1)) < MOST_TURNS));
        barrier();
    }

    // The token's final log-probability, and this thread's best token, for a request that asks.
    DEVICE u32 report(Candidate& candidate) const {
        Request request = routes.open().request;
        if (!reports_range(request)) return NONE;
        Workgroup& group = routes.group;
        Token own = by_rank()[(held_ahead(group, kept) + group.thread) % SMALL_K];
        if (group.thread < lesser(request.header[SLOT_BEST_COUNT], kept.range.count)) {
            candidate = {own.column(), key_float(own.key), log_prob(own.key, total, divisor())};
        }
        return log_prob(drawn_key, total, divisor());
    }
};
