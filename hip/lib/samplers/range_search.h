// What a stage asks of the range, and the search for where its count and its mass reach a goal.
//
// That is radix selection on the tokens' places. A pass drops eight bits of a key and then of a
// column, so seven reach one token.
#pragma once

#include "range.h"

// By default, all of the range.
struct Query {
    Test test;
    // If fewer pass the test, the range's first so many are kept instead.
    u32 least = 0;
    // Unless its count is 0, the test's cutoff is the token at which this is reached.
    Totals goal = {};
    // Whether that token is left out.
    u32 drops = false;
    // Whether those that share its key are kept.
    u32 keeps_ties = false;

    static DEVICE Query reaching(u32 centre, Totals goal, u32 drops = false) {
        return {{centre}, 0, goal, drops};
    }
    static DEVICE Query first_tokens(u32 count) { return reaching(NONE, {count, 0}); }
};

DEVICE void bin_toured(
    const SurveyedRow<true>& surveyed, const Kept& kept, Test test, Interval interval) {
    MaxScore best = kept.max_score();
    bool is_by_rank = test.centre == NONE;
    kept.tour(surveyed, is_by_rank ? interval.through() : Cutoff::keep_all(), [&](Token token) {
        if (test.centre == NONE && !interval.holds(token.key, token.column())) return;
        u32 distance = best.distance(token.key);
        Token place = test.place(distance, token);
        if (!interval.holds(place.key, place.column())) return;
        u32 bin = interval.bin_of(place.key, place.column());
        lds_add(&Bins::in_lds().counts[bin], 1u);
        lds_add(&Bins::in_lds().masses[bin], mass_at(distance));
    });
}

// Every place passes if the range falls short of the goal. `reopen()` gives the surveyed row.
template <class Reopen>
DEVICE Cutoff search_range(Workgroup& group, Reopen reopen, const Kept& kept, const Query& query) {
    Interval interval = {Test::every_place().key, NONE, 0, 2 * MIDDLE - 1};
    if (query.test.centre == NONE)
        interval = {kept.range.cutoff.key, kept.range.top, 0, reopen().row.length - 1};
    Bins::in_lds().clear(group.thread);
    barrier();
    Bin found = {};
    KEEP_ROLLED
    for (u32 pass = 0; pass < MAX_PASSES; pass++) {
        bin_toured(reopen(), kept, query.test, interval);
        Totals own = take_own_bin();
        Scan<Totals> scan = group.scan(own);
        if (!uniform(reaches(found.before + scan.total, query.goal))) return Test::every_place();
        found = find_reached({group.thread, found.before + scan.before, own}, query.goal);
        interval = interval.part(parked(found.index));
        if (uniform(found.inside.count) == 1) break;
    }
    return {query.drops ? interval.high : interval.low,
        query.keeps_ties  ? NONE
            : query.drops ? interval.first
                          : interval.last + 1};
}
