// One workgroup ranks a row's best k, for k from 1 to the row's length and at most SMALL_K. A rank
// is the number of candidates that are ahead, so each is given once, whatever their order.
#pragma once

#include "workgroup_select.h"

struct Ranker : Candidates {
    DEVICE bool is_ahead(u32 entry, u32 key, u32 column) const {
        return keys[entry] + (columns[entry] < column) > key;
    }

    // Calls `place(entry, rank)` for the best k. Four threads count what is ahead of an entry:
    // quadratic, but with one barrier.
    template <class Place>
    DEVICE void rank_among_all(const Workgroup& group, u32 count, u32 k, Place place) const {
        if (group.thread < (0 - count) % 4) {
            keys[count + group.thread] = KEY_PADDING;
            columns[count + group.thread] = NONE;
        }
        barrier();
        u32 share = group.thread % 4;
        for (u32 first = 0; first < count; first += group.threads / 4) {
            u32 entry = first + group.thread / 4;
            u32 ahead = 0;
            if (entry < count) {
                u32 key = keys[entry], column = columns[entry];
                for (u32 four = 4 * share; four < count; four += 16) {
                    Quad others = load_quad(keys + four), places = load_quad(columns + four);
                    UNROLL(i, 4) ahead += others.word[i] + (places.word[i] < column) > key;
                }
            }
            u32 rank = quad_sum(ahead);
            if (entry < count && rank < k && share == 0) place(entry, rank);
        }
    }

    // The same for a longer list, whose keys lie in `range`. A counting sort by bin leaves an
    // entry only its own bin's few to compare with. The planner gives such a list no more capacity
    // than the largest workgroup has threads.
    template <class Place>
    DEVICE void rank_within_bins(
        const Workgroup& group, Histogram& histogram, KeyRange range, u32 count, u32 k,
        Place place) const {
        static LDS u16 by_bin[MOST_TOP_K_THREADS];
        static LDS u8 bin_of[MOST_TOP_K_THREADS];
        auto for_own_entries = [&](auto visit) {
            KEEP_ROLLED
            for (u32 entry = group.thread; entry < count; entry += group.threads) {
                visit(entry, bin_of[entry]);
            }
        };
        u32 shift = bin_shift(range.high - range.low, RADIX_BINS);
        constexpr u32 OWN_BINS = RADIX_BINS / WAVE;
        u32 *counts, *ends, starts[OWN_BINS];
        // Where ties or an outlier crowd the winners into one bin, it starts again with splitters.
        KEEP_ROLLED
        for (bool by_key = true;; by_key = false) {
            counts = histogram.bins();
            for_own_entries([&](u32 entry, u8& bin) {
                bin = by_key ? (range.high - keys[entry]) >> shift : splitters_ahead(entry, count);
                lds_add(&counts[bin], 1u);
            });
            ends = histogram.next_bins();
            histogram.clear(group);
            barrier();
            u32 sizes[OWN_BINS], sum = 0, most = 0;
            UNROLL(i, OWN_BINS) sum += sizes[i] = counts[OWN_BINS * lane_index() + i];
            u32 start = wave_inclusive_sum(sum) - sum;
            UNROLL(i, OWN_BINS) {
                starts[i] = start;
                most = greater(most, start < k ? sizes[i] : 0);
                start += sizes[i];
            }
            if (!by_key || ballot(most > CROWDED_BIN) == 0) break;
        }
        if (group.wave == 0)
            UNROLL(i, OWN_BINS) ends[OWN_BINS * group.thread + i] = starts[i];
        barrier();
        for_own_entries([&](u32 entry, u32 bin) { by_bin[lds_add(&ends[bin], 1u)] = entry; });
        barrier();
        for_own_entries([&](u32 entry, u32 bin) {
            u32 start = ends[bin] - counts[bin], rank = start;
            u32 key = keys[entry], column = columns[entry];
            for (u32 at = start, end = start < k ? ends[bin] : 0; at < end; at++) {
                rank += is_ahead(by_bin[at], key, column);
            }
            if (rank < k) place(entry, rank);
        });
    }

    // Splitters are entries at even steps through the list. They divide ties too, whatever the
    // keys' range.
    DEVICE u32 splitters_ahead(u32 entry, u32 count) const {
        u32 ahead = 0, key = keys[entry], column = columns[entry];
        KEEP_ROLLED
        for (u32 splitter = 1; splitter <= SPLITTERS; splitter++) {
            ahead += is_ahead(splitter * count / (SPLITTERS + 1), key, column);
        }
        return ahead;
    }
};

// Calls `place(entry, rank)` for each of the best k.
template <class Place>
DEVICE void rank_candidates(WorkgroupSelect& select, u32 count, const MinMax& ends, Place place) {
    Ranker ranker = {select.list};
    Workgroup& group = select.group;
    if (count <= COUNTING_MAX) return ranker.rank_among_all(group, count, select.k, place);
    ranker.rank_within_bins(group, select.histogram, ends.across(group), count, select.k, place);
}
