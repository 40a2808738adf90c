// Answers a query about up to SMALL_K ranked tokens in `by_rank`, each of which has a thread.
//
// One scan weighs them, and serves every stage until the range's first token or its scale changes.
// A query then takes one reduction, as each thread can tell whether its own token passes.
#pragma once

#include "range_search.h"

DEVICE u32 held_ahead(Workgroup& group, const Kept& kept) {
    if (uniform(kept.is_prefix)) return 0;
    Token own = by_rank()[group.thread];
    return group.sum(
        u32(group.thread < kept.held && kept.range.ahead().keeps(own.key, own.column())));
}

// What a thread knows of its token. It holds while the range has a mass.
struct Weighed {
    u32 distance = 0;
    Totals before = {};
    u64 mass = 0;
    // Through its token.
    u64 weighted = 0;

    DEVICE void weigh(Workgroup& group, const Kept& kept, u32 needs_entropy) {
        Token own = by_rank()[group.thread];
        bool is_in_range = kept.holds_own();
        distance = is_in_range ? kept.max_score().distance(own.key) : 0;
        mass = is_in_range ? mass_at(distance) : 0;
        before.count = group.thread - held_ahead(group, kept);
        before.mass = group.scan(mass).before;
        if (uniform(needs_entropy))
            weighted = group.scan(weighted_mass(distance)).before + weighted_mass(distance);
    }

    // The totals of the tokens whose places are ahead of this thread's. No search follows, so the
    // bins can hold the masses.
    DEVICE Totals nearer_the_centre(u32 held, u32 is_in_range, Token place, u32 keeps_ties) const {
        u32 thread = thread_index();
        listed_tokens()[thread] = {
            is_in_range ? place.inverted_column : 0, is_in_range ? place.key : 0};
        Bins::in_lds().masses[thread] = mass;
        barrier();
        u64 order = place.order() | (keeps_ties ? NONE : 0);
        Totals totals = {};
        KEEP_ROLLED
        for (u32 first = 0; first < (is_in_range ? held : 0); first += 4) {
            UNROLL(i, 4) {
                bool is_ahead = listed_tokens()[first + i].order() > order;
                totals = totals + Totals{is_ahead, is_ahead ? Bins::in_lds().masses[first + i] : 0};
            }
        }
        return totals;
    }

    // A range that no longer starts at the same token is left to be weighed again.
    DEVICE Range answer(Workgroup& group, const Kept& kept, const Query& query) const {
        static LDS Wides passed_sums;
        u32 thread = group.thread, is_in_range = opaque_vector(u32(kept.holds_own()));
        Token place = query.test.place(distance, by_rank()[thread]);
        u32 passes = query.test.cutoff.keeps(place.key, place.column());
        Totals through = before + Totals{1, mass};
        if (uniform(query.goal.count) != 0) {
            Totals totals = {query.drops ? through.count : before.count,
                query.drops ? through.mass : before.mass};
            if (uniform(query.test.centre) != NONE)
                totals = nearer_the_centre(kept.held, is_in_range, place, query.keeps_ties);
            passes = !reaches(totals, query.goal);
        }
        u32 own = passes & is_in_range;
        Pair ends = group.max(Pair{own ? ~thread : 0, own ? thread : 0});
        u32 first = parked(~ends.first % SMALL_K), last = parked(ends.second);
        bool starts_alike = thread - before.count == first;
        if (thread == last) passed_sums = {starts_alike ? through.mass : 0, weighted};
        barrier();
        Token top = by_rank()[first], end = by_rank()[last];
        return {top.key, top.column(), {end.key, end.column() + 1}, last + 1 - first,
            passed_sums.first, passed_sums.second};
    }
};
