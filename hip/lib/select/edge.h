// Lists exactly the best k of the keys in a workgroup's registers, in any order: a whole row's, or
// its candidates'.
//
// Radix selection stops at the edge: a range that holds the k-th best and at most EDGE keys, which
// one pass usually finds. A longer tie goes on by its columns. The keys above the edge claim their
// slots, and its own are ranked by counting. So k of the list's columns are written. The edge
// borrows its keys' room, which is larger.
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

    // A key in the place of one, in the same order, that tells the keys of a tie apart.
    DEVICE u32 untied(KeyRange tie, u32 key, u32 column) const {
        return opaque_vector(
            key == tie.low      ? row.length - column
                : key > tie.low ? KEY_MAX
                                : KEY_PADDING);
    }

    // It has no keys inside if they run out. `each(visit)` calls `visit` with each of this thread's
    // keys, which it may replace, and a function for its column.
    template <class Tally, class Each>
    DEVICE KeyRange find(KeyRange edge, Tally count_all, Each each) const {
        while (edge = histogram.narrow(group, edge, k, count_all), edge.inside > EDGE) {
            // A crowd is often a tie, which would take three more passes to show.
            Pair gaps = {};
            each([&](u32 key, auto) {
                bool is_inside = edge.high - key <= edge.high - edge.low;
                gaps.first = opaque_vector(greater(gaps.first, is_inside ? edge.high - key : 0));
                gaps.second = opaque_vector(greater(gaps.second, is_inside ? key - edge.low : 0));
            });
            gaps = group.max(gaps);
            edge = {edge.high - gaps.first, edge.low + gaps.second, edge.above};
            if (edge.low != edge.high) continue;
            each([&](u32& key, auto column) { key = untied(edge, key, column()); });
            edge = {1, row.length, edge.above};
        }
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

    // No key is above `whole`. It fails, and lists nothing, if that has fewer than k.
    DEVICE bool list_items(Items own, KeyRange whole) const {
        auto count_all = [&](KeyRange range, u32* bins) {
            UNROLL(i, 8) range.count(bins, own.keys[i]);
        };
        KeyRange edge = find(whole, count_all, [&](auto visit) {
            UNROLL(i, 8) visit(own.keys[i], [&] { return own.columns[i]; });
        });
        if (edge.inside == 0) return false;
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

    // For a row of one round. The first pass spreads only the EDGE_OCTAVES below the best key,
    // where the k-th usually is.
    template <u32 SPAN> DEVICE void list_row() const {
        RowInRegisters<SPAN> whole = {
            row.load(strided<SPAN>(group.thread, group.threads)), row.length};
        auto column_of = [&](u32 bit) {
            return 8 * (bit / 8 * group.threads + opaque_vector(group.thread)) + bit % 8;
        };
        auto count_all = [&](KeyRange range, u32* bins) { range.count(bins, whole.load({})); };
        auto each = [&](auto visit) {
            UNROLL(bit, 8 * SPAN)
                visit(whole.keys.octet[bit / 8][bit % 8], [&] { return column_of(bit); });
        };
        constexpr u32 WINDOW = EDGE_OCTAVES << 23;
        u32 top = group.max(whole.keys.max());
        KeyRange edge = {};
        KEEP_ROLLED
        for (u32 low = greater(top, WINDOW) - WINDOW + 1; edge.inside == 0; low = KEY_NAN) {
            edge = find({low, top}, count_all, each);
        }
        u32 above = flag_each(whole.load({}), [&](u32 key) { return key > edge.high; });
        u32 inside = flag_each(whole.load({}), [&](u32 key) { return key >= edge.low; }) ^ above;
        Counts places = claim({above, inside});
        for (; inside != 0; inside &= inside - 1) {
            u32 column = column_of(lowest_bit(inside));
            edge_list()[places.equal++] = {row.key(column), column};
        }
        for (; above != 0; above &= above - 1)
            list.columns[places.above++] = column_of(lowest_bit(above));
        settle(edge);
    }
};
