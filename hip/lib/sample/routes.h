// One workgroup draws a surveyed row's token, by the cheapest way that its filters allow.
//
// The token is the kept one with the best noisy score. So top-p races first, and tests the winner:
// if it is dropped, the kept tokens are all ahead of it, and those race again. That takes
// 1 + ln(1 / p) rounds on average. What floats cannot prove goes to the exact cutoff.
#pragma once

#include "../softmax/cutoff_search.h"
#include "../softmax/nucleus.h"
#include "gumbel_max.h"
#include "small_k.h"
#include "survey.h"

// A row of 2²⁰ tokens needs more with a chance under 1e-9, unless it was made to.
constexpr u32 MOST_ROUNDS = 48;

// Each stage opens the request again, which is cheaper than holding it in registers.
template <bool LONG_ROWS> struct Stage {
    Request request;
    SurveyedRow<LONG_ROWS> surveyed;

    DEVICE Stage(const Arguments& args, Claimant& group)
        : request(reload(args)), surveyed{group, request.row, {request.args, request.row}} {}
};

template <bool LONG_ROWS> struct Routes {
    const Arguments& args;
    Claimant& group;
    Summary summary;
    // How many of the best tokens are left in `by_rank`.
    u32 ranked = 0;

    DEVICE Stage<LONG_ROWS> open() const { return {args, group}; }
    DEVICE u32 top() const { return opaque_scalar(uniform(summary.top)); }

    // The first chunk with the best key holds the first token with it.
    DEVICE Outcome draw_greedily() const {
        auto [request, surveyed] = open();
        const auto& records = surveyed.records;
        u32 top = summary.top, inverted = 0;
        records.for_rounds([&](u32 first) {
            auto maxima = records.load_round(MAXIMA, first);
            u32 flags = SurveyedRow<LONG_ROWS>::flag_records(
                [&](u32 record) { return maxima[record] == top; });
            if (flags != 0)
                inverted = greater(inverted, ~records.chunk_of(first, lowest_bit(flags)));
        });
        u32 column =
            lesser(CHUNK * ~group.max(inverted) + lane_index() % CHUNK, request.row.length - 1);
        u32 token = ~wave_max(request.row.key(column) == top ? ~column : 0);
        return {token, {top, token + 1}, 1};
    }

    // With `tests`, it leaves top-p to those. After the first round, `kept` is within top-k.
    DEVICE Cutoff search(Cutoff kept, Cutoff near, bool tests, u32 round) const {
        Cutoff among = kept;
        auto reopen = [&] { return open(); };
        Request request = open().request;
        if (request.asks_for(FLAG_MIN_P_FIRST)) among = among.within(near);
        if (request.args.constants.has_histogram | (request.weighs_whole_row() & !tests)) {
            among = Cutoff::keep_all();
        }
        bool with_top_p = request.asks_for(FLAG_TOP_P) & !tests;
        return search_cutoff(reopen, top(), among, round == 1, with_top_p).within(kept);
    }

    // `outcome` has what top-k keeps, or a little more. It may have a token from those too.
    DEVICE Outcome race_and_test(Outcome outcome) const {
        Request request = open().request;
        u32 tests = request.may_test_top_p() & floats_serve(request.filter_scale(), top());
        u32 searches = request.has_large_k() | (request.asks_for(FLAG_TOP_P) & !tests);
        Cutoff near = Cutoff::keep_all();
        if (u32 limit = request.kept_distance(); limit != NONE) {
            near.key =
                lowest_keys_within(group, {request.filter_scale(), top()}, {limit, limit}).first;
        }
        near.key = opaque_vector(near.key);
        float bar = ordered_float(summary.lead) - FIRST_LEEWAY;
        KEEP_ROLLED
        for (u32 round = 1;; round++) {
            if (searches) outcome = {NONE, search(outcome.cutoff, near, tests, round)};
            outcome.cutoff = outcome.cutoff.within(near);
            if (outcome.token == NONE) {
                auto stage = open();
                Race found = race(stage.surveyed, stage.request, top(), outcome.cutoff, bar);
                outcome.token = found.token;
                bar = found.level;
            }
            if (!tests) return outcome;
            auto stage = open();
            u32 key = uniform(stage.request.row.key(outcome.token));
            Verdict verdict = test_top_p(stage.surveyed, stage.request, top(), key, outcome.token);
            if (verdict == KEPT) return outcome;
            searches = (verdict == UNPROVED) | (round == MOST_ROUNDS);
            tests = !searches;
            // Whether or not it is kept, no token behind it can win.
            outcome = {NONE, {key, outcome.token + (verdict == UNPROVED)}};
            bar -= LATER_LEEWAY;
        }
    }

    // For a row with a token above −inf. `maxima` are for `find_best`.
    DEVICE Outcome draw(const Request& request, Quad maxima) {
        if (request.is_greedy()) return draw_greedily();
        Outcome outcome;
        if (!request.is_filtered()) outcome.kept = summary.count % SAW_NAN;
        if (request.has_small_k() | (request.has_large_k() & !args.constants.has_histogram)) {
            u32 k = request.top_k();
            Best best = find_best(open().surveyed, maxima, k);
            outcome.cutoff = best.cutoff;
            if (k <= SMALL_K) {
                ranked = rank_listed(best.count, k);
                outcome = draw_from_ranked(group, open().request, summary.top, ranked);
            }
        }
        ranked = parked(ranked);
        return open().request.may_race() ? race_and_test(outcome) : outcome;
    }
};
