// One pass of the search for a cutoff: spreads an interval of the ranking over the bins, by key, or
// within one key by column.
//
// A pass over the row also lists the interval's columns as candidates, up to CAPACITY. If they all
// fit, later passes read only those.
#pragma once

#include "../select/candidates.h"
#include "../select/radix_select.h"
#include "../select/source.h"
#include "mass_histogram.h"

// Tokens with keys from `low` to `high`, in columns from `first` to `last`.
struct Interval {
    u32 low, high, first, last;

    DEVICE bool splits_by_key() const { return low < high; }
    DEVICE bool holds_key(u32 key) const { return high - key <= high - low; }
    DEVICE bool holds_column(u32 column) const { return column - first <= last - first; }
    DEVICE u32 shift() const {
        return bin_shift(splits_by_key() ? high - low : last - first, MASS_BINS);
    }

    DEVICE Interval part(u32 bin) const {
        u32 offset = bin << shift(), extent = (1u << shift()) - 1;
        u32 top = high - offset, start = first + offset;
        if (splits_by_key()) return {top - lesser(top - low, extent), top, first, last};
        return {low, high, start, lesser(last, start + extent)};
    }
};

DEVICE u32& candidates_found() {
    static LDS u32 found;
    return found;
}

DEVICE void clear_own_bin(const Workgroup& group) {
    Bins::in_lds().clear(group.thread);
    if (group.thread == 0) candidates_found() = 0;
}

// Waits for the adds to this thread's bin, and leaves it clear.
DEVICE Totals take_own_bin(const Workgroup& group) {
    barrier();
    Totals own = Bins::in_lds().read(group.thread);
    clear_own_bin(group);
    return own;
}

struct Pass {
    static constexpr u32 CAPACITY = 2 * SAMPLER_THREADS;

    Workgroup& group;
    const FilteredRow& filtered;
    const MaxScore& max_score;
    Interval interval;
    Candidates list{CAPACITY};

    DEVICE void bin_column(u32 column) const {
        u32 key = filtered.row.key(column);
        if (!interval.holds_key(key) || !interval.holds_column(column)) return;
        u32 offset = interval.splits_by_key() ? interval.high - key : column - interval.first;
        u32 bin = offset >> interval.shift(), distance = max_score.distance(key);
        lds_add(&Bins::in_lds().counts[bin], 1u);
        if (distance <= filtered.weighed_distance())
            lds_add(&Bins::in_lds().masses[bin], mass_at(distance));
    }

    // Lists the source's tokens that are in the interval, and bins those that there is no room for.
    template <class Source> DEVICE void gather(const Source& source) const {
        constexpr u32 SPAN = Source::SPAN;
        KEEP_ROLLED
        for (u32 first = group.thread; first < source.octets; first += SPAN * group.threads) {
            Keys<SPAN> keys = source.load(strided<SPAN>(first, group.threads));
            u32 inside = 0;
            UNROLL(step, SPAN)
                UNROLL(i, 8)
                    inside |= u32(interval.holds_key(keys.octet[step][i])) << (8 * step + i);
            KEEP_ROLLED
            for (; inside != 0; inside &= inside - 1) {
                u32 bit = lowest_bit(inside);
                u32 column = 8 * source.place(first + bit / 8 * group.threads) + bit % 8;
                if (!interval.holds_column(column)) continue;
                u32 slot = lds_add(&candidates_found(), 1u);
                if (slot < CAPACITY) {
                    list.columns[slot] = column;
                } else {
                    bin_column(column);
                }
            }
        }
        barrier();
    }

    // Reads only the chunks whose best key is in the interval or whose second best reaches it,
    // CAPACITY of them at a time.
    DEVICE void gather_from_chunks() {
        constexpr u32 SPAN = ChunkMaxima::SPAN, OCTET_COLUMNS = 64 * CHUNK_OCTETS;
        const Row& row = filtered.row;
        u32 octets = interval.last / OCTET_COLUMNS + 1;
        ChunkMaxima maxima = {chunk_maxima(filtered.args, row), 0, octets};
        ChunkMaxima seconds = {chunk_seconds(filtered.args, row), 0, octets};
        KEEP_ROLLED
        for (u32 first = interval.first / OCTET_COLUMNS; first < octets;
            first += SPAN * group.threads) {
            Octets<SPAN> places = strided<SPAN>(first + group.thread, group.threads);
            Keys<SPAN> best = maxima.load(places), second = seconds.load(places);
            u32 reaching = 0;
            UNROLL(step, SPAN)
                UNROLL(i, 8) {
                    bool reaches = interval.holds_key(best.octet[SPAN - 1 - step][7 - i])
                        | (second.octet[SPAN - 1 - step][7 - i] >= interval.low);
                    reaching = opaque_vector(2 * reaching + reaches);
                }
            Scan<u32> scan = group.scan(count_ones(reaching));
            KEEP_ROLLED
            for (u32 done = 0, slot = scan.before; done < scan.total; done += CAPACITY) {
                for (; reaching != 0 && slot < done + CAPACITY; reaching &= reaching - 1) {
                    u32 bit = lowest_bit(reaching);
                    list.keys[slot++ - done] =
                        8 * (places.octet[0] + bit / 8 * group.threads) + bit % 8;
                }
                barrier();
                gather(
                    ListedChunks{
                        row, list.keys, lesser(scan.total - done, CAPACITY) * CHUNK_OCTETS});
            }
        }
    }

    // `listed` counts the tokens that the last pass over the row found, or is NONE.
    template <bool CHUNKED> DEVICE void spread(u32 listed) {
        if (listed > CAPACITY) {
            if constexpr (CHUNKED) {
                gather_from_chunks();
            } else {
                gather(WholeRow<>{filtered.row});
            }
            listed = lesser(candidates_found(), CAPACITY);
        }
        KEEP_ROLLED
        for (u32 entry = group.thread; entry < listed; entry += group.threads) {
            bin_column(list.columns[entry]);
        }
    }
};
