// One workgroup finds where the kept prefix of a row's ranking ends, for any filter. It has a
// thread for each bin.
//
// Top-k and top-p are both radix selection, towards a count or a mass. The survey gives the bin of
// distances where the goal is reached. Distinct logits can share a distance, so that bin becomes a
// range of keys, which passes over the row narrow: by key, and within one key by column. A pass
// drops at least eight bits, so seven reach a single token.
#pragma once

#include "cutoff_refine.h"

struct Goal {
    bool by_mass;
    u64 amount;

    DEVICE bool is_reached_by(Weight weight) const {
        return (by_mass ? weight.mass : weight.count) >= amount;
    }
};

// A bin, with the weight of those before it.
struct Bin {
    u32 index;
    Weight before, inside;
};

template <bool CHUNKED> struct PrefixSearch {
    static constexpr u32 MAX_PASSES = 7;
    static constexpr u32 LOWEST_FINITE = KEY_WORST_INFINITY + 1;

    Workgroup& group;
    const Request& request;
    const Row& row;
    Ruler ruler;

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
        Pair within = {ruler.top, ruler.top};
        u32 bits = highest_bit(group.threads);
        KEEP_ROLLED
        for (u32 doubt = ruler.top - LOWEST_FINITE; doubt > 0; doubt >>= bits) {
            u32 step = (doubt >> bits) + 1, drop = group.thread * step;
            auto lanes_within = [&](u32 key, u32 limit) {
                return count_lanes(
                    ballot(drop <= key - LOWEST_FINITE && ruler.distance(key - drop) <= limit));
            };
            u32 counts = lanes_within(within.first, first_limit);
            counts |= lanes_within(within.second, second_limit) << 16;
            counts = wave_sum(group.exchange(counts));
            within.first -= ((counts & 0xFFFF) - 1) * step;
            within.second -= ((counts >> 16) - 1) * step;
        }
        return within;
    }

    DEVICE Stretch stretch_of_bin(u32 bin) {
        u32 furthest = bin == group.threads - 1 ? 0xFFFFFFFF : ((bin + 1) << SURVEY_SHIFT) - 1;
        Pair edges = lowest_keys_within(furthest, (bin << SURVEY_SHIFT) - 1);
        return {edges.first, bin == 0 ? ruler.top : edges.second - 1, 0, row.length - 1};
    }

    // The survey of the row, as this thread's bin.
    DEVICE Weight own_survey_bin() const {
        Weight own;
        if constexpr (CHUNKED) {
            own = Bins::in_scratch(request).read(group.thread);
        } else {
            KEEP_ROLLED
            for (u32 octet = group.thread; octet < row.octets(); octet += group.threads) {
                survey_octet(request, ruler, row.load_octet(octet));
            }
            own = take_own_bin(group);
        }
        return {own.count, survey_mass(group.thread, own.mass)};
    }

    // What top-k and then top-p keep.
    DEVICE Prefix surveyed_prefix() {
        Weight surveyed = own_survey_bin();
        Scan<Weight> survey = group.scan(surveyed);
        Prefix prefix = Prefix::whole_row();
        u64 total = survey.total.mass;
        u32 last_filter = request.asks_for(FLAG_TOP_P);
        KEEP_ROLLED
        for (u32 filter = request.top_k() >= survey.total.count; filter <= last_filter; filter++) {
            bool by_mass = filter == 1;
            bool drops = by_mass && request.asks_for(FLAG_DROPS_CROSSING);
            u64 mass_goal = top_p_goal(total, request.header[SLOT_TOP_P], drops);
            Goal goal = {by_mass, by_mass ? mass_goal : request.top_k()};
            Bin found = find_reached({group.thread, survey.before, surveyed}, goal);
            Stretch stretch = stretch_of_bin(found.index);
            KEEP_ROLLED
            for (u32 pass = 0, listed = NONE; pass < MAX_PASSES; pass++) {
                u32 through = found.before.count + found.inside.count;
                if (by_mass ? found.inside.count == 1 : through == goal.amount) break;
                Request weighed = request.reopened();
                Weighing{group, weighed, ruler, stretch}.spread<CHUNKED>(listed);
                Weight own = take_own_bin(group);
                Scan<Weight> scan = group.scan(own);
                if (listed > Weighing::CAPACITY) listed = scan.total.count;
                found = find_reached({group.thread, found.before + scan.before, own}, goal);
                stretch = stretch.part(found.index);
            }
            bool ends_before = drops && found.before.mass != 0;
            prefix = prefix.within(
                ends_before ? Prefix{stretch.high, stretch.first}
                            : Prefix{stretch.low, stretch.last + 1});
            if (!request.asks_for(FLAG_WHOLE_ROW)) total = found.before.mass + found.inside.mass;
        }
        return prefix;
    }
};

// `own_top` is the best key that this thread has seen of the row.
template <bool CHUNKED>
DEVICE Prefix find_prefix(Workgroup& group, const Request& request, u32 own_top) {
    clear_own_bin(group);
    u32 top = group.max(own_top);
    Prefix prefix = Prefix::whole_row();
    if (top <= KEY_WORST_INFINITY) return prefix;
    PrefixSearch<CHUNKED> search = {group, request, request.row, {request.filter_scale(), top}};
    if (needs_survey(request)) prefix = search.surveyed_prefix();
    if (request.has_min_p()) {
        u32 reach = request.header[SLOT_MIN_P_DISTANCE];
        prefix = prefix.within({search.lowest_keys_within(reach, reach).first, NONE});
    }
    return prefix;
}
