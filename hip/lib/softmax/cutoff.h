// One workgroup finds a row's cutoff, for any filter. It has a thread for each bin.
//
// Top-k and top-p are both radix selection, towards a count or a mass. The row's histogram gives
// the bin of distances where the goal is reached. Distinct logits can share a distance, so that bin
// becomes an interval of keys, which passes over the row narrow: by key, and within one key by
// column. A pass drops at least eight bits, so seven reach a single token.
#pragma once

#include "cutoff_refine.h"

struct Goal {
    bool by_mass;
    u64 amount;

    DEVICE bool is_reached_by(Totals totals) const {
        return (by_mass ? totals.mass : totals.count) >= amount;
    }
};

// A bin, with the weight of those before it.
struct Bin {
    u32 index;
    Totals before, inside;
};

template <bool CHUNKED, class Reopen> struct CutoffSearch {
    static constexpr u32 MAX_PASSES = 7;
    static constexpr u32 LOWEST_FINITE = KEY_WORST_INFINITY + 1;

    Workgroup& group;
    const FilteredRow& filtered;
    const Row& row;
    MaxScore max_score;
    Reopen reopen;

    // The bins before the first fall short of the goal and all of them reach it, so exactly one
    // thread answers.
    DEVICE Bin find_reached(Bin own, Goal goal) {
        static LDS Bin reached;
        barrier();
        if (!goal.is_reached_by(own.before) && goal.is_reached_by(own.before + own.inside))
            reached = own;
        barrier();
        return reached;
    }

    // The lowest finite keys within two distances of the top. Each thread probes one key a round.
    DEVICE Pair lowest_keys_within(u32 first_limit, u32 second_limit) {
        Pair within = {max_score.top, max_score.top};
        u32 bits = highest_bit(group.threads);
        KEEP_ROLLED
        for (u32 doubt = max_score.top - LOWEST_FINITE; doubt > 0; doubt >>= bits) {
            u32 step = (doubt >> bits) + 1, drop = group.thread * step;
            auto lanes_within = [&](u32 key, u32 limit) {
                return count_lanes(
                    ballot(drop <= key - LOWEST_FINITE && max_score.distance(key - drop) <= limit));
            };
            u32 counts = lanes_within(within.first, first_limit);
            counts |= lanes_within(within.second, second_limit) << 16;
            counts = wave_sum(group.exchange(counts));
            within.first -= ((counts & 0xFFFF) - 1) * step;
            within.second -= ((counts >> 16) - 1) * step;
        }
        return within;
    }

    DEVICE Interval interval_of_bin(u32 bin) {
        u32 furthest = bin == group.threads - 1 ? 0xFFFFFFFF : ((bin + 1) << DISTANCE_SHIFT) - 1;
        Pair edges = lowest_keys_within(furthest, (bin << DISTANCE_SHIFT) - 1);
        return {edges.first, bin == 0 ? max_score.top : edges.second - 1, 0, row.length - 1};
    }

    // This thread's bin of the row's histogram.
    DEVICE Totals own_histogram_bin() const {
        Totals own;
        if constexpr (CHUNKED) {
            own = Bins::in_scratch(filtered).read(group.thread);
        } else {
            KEEP_ROLLED
            for (u32 octet = group.thread; octet < row.octets(); octet += group.threads) {
                bin_octet(filtered, max_score, row.load_octet(octet));
            }
            own = take_own_bin(group);
        }
        return {own.count, unpack_bin_mass(group.thread, own.mass)};
    }

    // What top-k and then top-p keep.
    DEVICE Cutoff top_k_top_p_cutoff() {
        Totals own_bin = own_histogram_bin();
        Scan<Totals> histogram = group.scan(own_bin);
        Cutoff cutoff = Cutoff::keep_all();
        u64 total = histogram.total.mass;
        u32 last_filter = filtered.asks_for(FLAG_TOP_P);
        KEEP_ROLLED
        for (u32 filter = filtered.top_k() >= histogram.total.count; filter <= last_filter;
            filter++) {
            bool by_mass = filter == 1;
            bool drops = by_mass && filtered.asks_for(FLAG_DROPS_CROSSING);
            u64 mass_goal = top_p_goal(total, filtered.header[SLOT_TOP_P], drops);
            Goal goal = {by_mass, by_mass ? mass_goal : filtered.top_k()};
            Bin found = find_reached({group.thread, histogram.before, own_bin}, goal);
            Interval interval = interval_of_bin(found.index);
            KEEP_ROLLED
            for (u32 pass = 0, listed = NONE; pass < MAX_PASSES; pass++) {
                u32 through = found.before.count + found.inside.count;
                if (by_mass ? found.inside.count == 1 : through == goal.amount) break;
                auto reopened = reopen();
                Pass{group, reopened, max_score, interval}.spread<CHUNKED>(listed);
                Totals own = take_own_bin(group);
                Scan<Totals> scan = group.scan(own);
                if (listed > Pass::CAPACITY) listed = scan.total.count;
                found = find_reached({group.thread, found.before + scan.before, own}, goal);
                interval = interval.part(found.index);
            }
            bool ends_before = drops && found.before.mass != 0;
            cutoff = cutoff.within(
                ends_before ? Cutoff{interval.high, interval.first}
                            : Cutoff{interval.low, interval.last + 1});
            if (!filtered.asks_for(FLAG_WHOLE_ROW)) total = found.before.mass + found.inside.mass;
        }
        return cutoff;
    }
};

// `own_top` is the best key that this thread has seen of the row. `reopen()` loads `filtered`
// again, which in a pass is cheaper than holding it in registers.
template <bool CHUNKED, class Reopen>
DEVICE Cutoff find_cutoff(
    Workgroup& group, const FilteredRow& filtered, u32 own_top, Reopen reopen) {
    clear_own_bin(group);
    u32 top = group.max(own_top);
    Cutoff cutoff = Cutoff::keep_all();
    if (top <= KEY_WORST_INFINITY) return cutoff;
    CutoffSearch<CHUNKED, Reopen> search = {
        group, filtered, filtered.row, {filtered.filter_scale(), top}, reopen};
    if (needs_histogram(filtered)) cutoff = search.top_k_top_p_cutoff();
    if (u32 limit = filtered.kept_distance(); limit != NONE) {
        cutoff = cutoff.within({search.lowest_keys_within(limit, limit).first, NONE});
    }
    return cutoff;
}
