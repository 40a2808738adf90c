// Lists exactly the best k of the keys in a workgroup's registers, in any order.
//
// Radix selection stops at the edge: a range that holds the k-th best and at most EDGE keys, which
// one pass usually finds. The keys above it claim their slots, and its own are ranked by counting.
// So k of the list's columns are written. The edge borrows its keys' room, which is larger.
#pragma once

#include "candidates.h"
#include "radix_select.h"
#include "source.h"

// A thread's share of a list. Spare ones have padding for a key.
struct Items {
    u32 keys[8], columns[8];
};

struct EdgeSelect {
    Workgroup& group;
    Histogram& histogram;
    const Candidates& list;
    const Row& row;
    u32 k;

    // A barrier must come between this and listing.
    DEVICE void start() const {
        if (group.thread == 0) claimed() = 0;
    }

    static DEVICE u32& claimed() {
        static LDS u32 packed;
        return packed;
    }

    // Keys, each with its column.
    DEVICE Pair* edge_list() const { return reinterpret_cast<Pair*>(list.keys); }

    // The first places for so many keys above the edge, and in it.
    DEVICE Counts claim(Flags flags) const {
        return Counts{}.plus(lds_add(&claimed(), flags.packed_counts()));
    }

    // It gives up at a range with more than `crowd` keys, and has none inside if they run out.
    template <class Tally> DEVICE KeyRange find(KeyRange edge, u32 crowd, Tally count_all) const {
        do edge = histogram.narrow(group, edge, k, count_all);
        while (!edge.is_narrow(k) & (edge.inside > EDGE) & (edge.inside <= crowd));
        return edge;
    }

    // Four threads count what is ahead of each of its keys.
    DEVICE void settle(KeyRange edge) const {
        barrier();
        u32 place = group.thread / 4, share = group.thread % 4, ahead = 0;
        Pair own = {};
        if (place < edge.inside) {
            own = edge_list()[place];
            KEEP_ROLLED
            for (u32 four = 4 * share; four < edge.inside; four += 16) {
                UNROLL(i, 4) {
                    Pair other = edge_list()[lesser(four + i, edge.inside - 1)];
                    bool is_ahead = other.first + (other.second < own.second) > own.first;
                    ahead += is_ahead & (four + i < edge.inside);
                }
            }
        }
        u32 slot = edge.above + quad_sum(ahead);
        if (place < edge.inside && slot < k && share == 0) list.columns[slot] = own.second;
    }

    // Of a tie that is too long for the edge, those that lose are found by selecting among their
    // columns.
    DEVICE void drop_later_ties(Items& own, u32 key, u32 ties) const {
        auto inverted = [&](u32 i) {
            return opaque_vector(own.keys[i]) == key ? ~own.columns[i] : 0;
        };
        auto count_ties = [&](KeyRange range, u32* bins) {
            UNROLL(i, 8) range.count(bins, inverted(i));
        };
        u32 last =
            histogram.radix_select(group, {0 - row.length, NONE}, ties, ties, count_ties).key;
        UNROLL(i, 8) own.keys[i] = inverted(i) - 1 < last ? KEY_PADDING : own.keys[i];
    }

    // No key is above `whole`. It fails, and lists nothing, if that has fewer than k.
    DEVICE bool list_items(Items own, KeyRange whole) const {
        KeyRange edge = find(whole, NONE, [&](KeyRange range, u32* bins) {
            UNROLL(i, 8) range.count(bins, own.keys[i]);
        });
        if (edge.inside == 0) return false;
        if (edge.inside > EDGE) {
            if (edge.above + edge.inside > k) drop_later_ties(own, edge.low, k - edge.above);
            edge = {edge.low, edge.low - 1, k, 0};
        }
        Flags flags = {};
        UNROLL(i, 8) {
            flags.above = opaque_vector(2 * flags.above + (own.keys[i] > edge.high));
            flags.equal = opaque_vector(2 * flags.equal + (own.keys[i] >= edge.low));
        }
        Counts places = claim({flags.above, flags.equal ^ flags.above});
        UNROLL(i, 8) {
            u32 key = opaque_vector(own.keys[i]);
            if (key > edge.high) {
                list.columns[places.above++] = own.columns[i];
            } else if (key >= edge.low) {
                edge_list()[places.equal++] = {key, own.columns[i]};
            }
        }
        settle(edge);
        return true;
    }

    // The same for a row of one round, with no guess. It fails if the k-th best is more than
    // EDGE_OCTAVES below the best, or in a crowd.
    template <u32 SPAN> DEVICE bool list_row() const {
        RowInRegisters<SPAN> whole = {
            row.load(strided<SPAN>(group.thread, group.threads)), row.length};
        u32 top = group.max(whole.keys.max());
        constexpr u32 WINDOW = EDGE_OCTAVES << 23;
        KeyRange window = {greater(top, WINDOW) - WINDOW + 1, top};
        KeyRange edge = find(window, whole.octets, [&](KeyRange range, u32* bins) {
            range.count(bins, whole.load({}));
        });
        if (edge.inside - 1 >= EDGE) return false;
        u32 above = flag_each(whole.load({}), [&](u32 key) { return key > edge.high; });
        u32 inside = flag_each(whole.load({}), [&](u32 key) { return key >= edge.low; }) ^ above;
        Counts places = claim({above, inside});
        auto column_of = [&](u32 bit) {
            return 8 * (bit / 8 * group.threads + group.thread) + bit % 8;
        };
        for (; inside != 0; inside &= inside - 1) {
            u32 column = column_of(lowest_bit(inside));
            edge_list()[places.equal++] = {row.key(column), column};
        }
        for (; above != 0; above &= above - 1)
            list.columns[places.above++] = column_of(lowest_bit(above));
        settle(edge);
        return true;
    }
};
