// One workgroup finds the exact cutoff of top-k and top-p. It has a thread for each bin.
//
// Top-k and top-p are both radix selection, towards a count or a mass. The row's histogram gives
// the bin of distances where the goal is reached. Distinct logits can share a distance, so that bin
// becomes an interval of keys, which passes over the row narrow: by key, and within one key by
// column. A pass drops at least eight bits, so seven reach a single token.
#pragma once

#include "cutoff_refine.h"

constexpr u32 MAX_PASSES = 7;

// A goal is a count and a mass, either of which may be 0.
DEVICE bool reaches(Totals totals, Totals goal) {
    return (totals.count >= goal.count) & (totals.mass >= goal.mass);
}

// A bin, with the weight of those before it.
struct Bin {
    u32 index;
    Totals before, inside;
};

// The bins before the first fall short of the goal and all of them reach it, so exactly one thread
// answers.
DEVICE Bin find_reached(Bin own, Totals goal) {
    static LDS Bin reached;
    barrier();
    if (!reaches(own.before, goal) && reaches(own.before + own.inside, goal)) reached = own;
    barrier();
    return reached;
}

// The lowest finite keys within two distances of the top. Each thread probes one key a round.
DEVICE Pair lowest_keys_within(Workgroup& group, const MaxScore& max_score, Pair limits) {
    constexpr u32 LOWEST_FINITE = KEY_WORST_INFINITY + 1;
    Pair within = {max_score.top, max_score.top};
    KEEP_ROLLED
    for (u32 doubt = max_score.top - LOWEST_FINITE; doubt > 0; doubt /= SAMPLER_THREADS) {
        u32 step = doubt / SAMPLER_THREADS + 1, drop = group.thread * step;
        auto lanes_within = [&](u32 key, u32 limit) {
            return count_lanes(
                ballot(drop <= key - LOWEST_FINITE && max_score.distance(key - drop) <= limit));
        };
        u32 counts = lanes_within(within.first, limits.first);
        counts |= lanes_within(within.second, limits.second) << 16;
        counts = wave_sum(group.exchange(counts));
        within.first -= ((counts & 0xFFFF) - 1) * step;
        within.second -= ((counts >> 16) - 1) * step;
    }
    return within;
}

template <class Stage> DEVICE Interval interval_of_bin(const Stage& stage, u32 top, u32 bin) {
    u32 furthest = bin == MASS_BINS - 1 ? 0xFFFFFFFF : ((bin + 1) << DISTANCE_SHIFT) - 1;
    Pair limits = {furthest, (bin << DISTANCE_SHIFT) - 1};
    Pair edges =
        lowest_keys_within(stage.surveyed.group, {stage.request.filter_scale(), top}, limits);
    return {edges.first, bin == 0 ? top : edges.second - 1, 0, stage.request.row.length - 1};
}

// This thread's bin of the row's histogram.
template <class Stage> DEVICE Totals own_histogram_bin(const Stage& stage, u32 top, Cutoff among) {
    const FilteredRow& filtered = stage.request;
    Bins::in_lds().clear(thread_index());
    Totals own;
    if (filtered.args.constants.has_histogram) {
        own = Bins::in_scratch(filtered).read(thread_index());
    } else {
        MaxScore max_score = {filtered.filter_scale(), top};
        u32 chunks = stage.surveyed.chunks_within(among);
        // A cutoff that passes few chunks usually keeps one token of each.
        u32 is_sparse =
            uniform((among.key > Cutoff::keep_all().key) & (chunks <= stage.surveyed.CAPACITY));
        stage.surveyed.walk(chunks, [&](u32 octet, Keys<1> keys) {
            u32 bits = among.kept_bits(keys, octet);
            if (is_sparse) {
                KEEP_ROLLED
                for (; bits != 0; bits &= bits - 1)
                    bin_keys(filtered, max_score, {keys.at(lowest_bit(bits))});
                return;
            }
            UNROLL(i, 8)
                keys.octet[0][i] = opaque_vector(bits >> i & 1 ? keys.octet[0][i] : KEY_PADDING);
            bin_keys(filtered, max_score, keys.octet[0]);
        });
        own = take_own_bin();
    }
    return {own.count, unpack_bin_mass(thread_index(), own.mass)};
}

// It sees only the tokens that `among` keeps. `reopen()` gives the row's `request` and its
// `surveyed` records again, which is cheaper than holding them in registers.
template <class Reopen>
DEVICE Cutoff search_cutoff(
    Reopen reopen, u32 top, Cutoff among, bool with_top_k, bool with_top_p) {
    Workgroup& group = reopen().surveyed.group;
    Totals own_bin = own_histogram_bin(reopen(), top, among);
    Scan<Totals> histogram = group.scan(own_bin);
    Cutoff cutoff = among;
    u64 total = histogram.total.mass;
    KEEP_ROLLED
    for (u32 filter = !with_top_k || reopen().request.top_k() >= histogram.total.count;
        filter <= with_top_p; filter++) {
        auto opened = reopen();
        const FilteredRow& filtered = opened.request;
        bool by_mass = filter == 1, drops = by_mass && filtered.asks_for(FLAG_DROPS_CROSSING);
        u64 mass_goal = top_p_goal(total, filtered.header[SLOT_TOP_P], drops);
        Totals goal = {by_mass ? 0 : filtered.top_k(), by_mass ? mass_goal : 0};
        Bin found = find_reached({group.thread, histogram.before, own_bin}, goal);
        Interval interval = interval_of_bin(opened, opaque_scalar(top), found.index);
        KEEP_ROLLED
        for (u32 pass = 0, listed = NONE; pass < MAX_PASSES; pass++) {
            u32 through = found.before.count + found.inside.count;
            if (uniform(by_mass ? found.inside.count == 1 : through == goal.count)) break;
            auto [request, surveyed] = reopen();
            MaxScore max_score = {request.filter_scale(), opaque_scalar(top)};
            listed =
                Pass<decltype(surveyed)>{surveyed, max_score, request.weighed_distance(), interval}
                    .spread(among, listed);
            Totals own = take_own_bin();
            found = find_reached({group.thread, found.before + group.scan(own).before, own}, goal);
            interval = interval.part(found.index);
        }
        cutoff =
            cutoff.within(drops && found.before.mass != 0 ? interval.before() : interval.through());
        if (!reopen().request.asks_for(FLAG_WHOLE_ROW))
            total = found.before.mass + found.inside.mass;
    }
    return {uniform(cutoff.key), uniform(cutoff.end_column)};
}
