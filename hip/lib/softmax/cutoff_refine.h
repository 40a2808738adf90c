// One pass of the search for a prefix: spreads a stretch of the ranking over the bins, by key, or
// within one key by column.
//
// A pass over the row also lists the stretch's columns, up to the list's capacity. If they all fit,
// later passes read only those.
#pragma once

#include "../sample/partials.h"
#include "../select/candidates.h"
#include "../select/radix_select.h"
#include "../select/source.h"
#include "mass_histogram.h"

// Tokens with keys from `low` to `high`, in columns from `first` to `last`.
struct Stretch {
    u32 low, high, first, last;

    DEVICE bool splits_by_key() const { return low < high; }
    DEVICE bool holds_key(u32 key) const { return high - key <= high - low; }
    DEVICE bool holds_column(u32 column) const { return column - first <= last - first; }
    DEVICE u32 shift() const {
        return bin_shift(splits_by_key() ? high - low : last - first, SURVEY_BINS);
    }

    DEVICE Stretch part(u32 bin) const {
        u32 offset = bin << shift(), extent = (1u << shift()) - 1;
        u32 top = high - offset, start = first + offset;
        if (splits_by_key()) return {top - lesser(top - low, extent), top, first, last};
        return {low, high, start, lesser(last, start + extent)};
    }
};

DEVICE u32& members_found() {
    static LDS u32 found;
    return found;
}

DEVICE void clear_own_bin(const Workgroup& group) {
    Bins::in_lds().clear(group.thread);
    if (group.thread == 0) members_found() = 0;
}

// Waits for the adds to this thread's bin, and leaves it clear.
DEVICE Weight take_own_bin(const Workgroup& group) {
    barrier();
    Weight own = Bins::in_lds().read(group.thread);
    clear_own_bin(group);
    return own;
}

struct Weighing {
    static constexpr u32 CAPACITY = 2 * SAMPLER_THREADS;

    Workgroup& group;
    const Request& request;
    const Ruler& ruler;
    Stretch stretch;
    List list{CAPACITY};

    DEVICE void weigh_column(u32 column) const {
        u32 key = request.row.key(column);
        if (!stretch.holds_key(key) || !stretch.holds_column(column)) return;
        u32 offset = stretch.splits_by_key() ? stretch.high - key : column - stretch.first;
        u32 bin = offset >> stretch.shift(), distance = ruler.distance(key);
        lds_add(&Bins::in_lds().counts[bin], 1u);
        if (distance <= weighed_reach(request))
            lds_add(&Bins::in_lds().masses[bin], mass_at(distance));
    }

    // Lists the source's members, and weighs those that the list has no room for.
    template <class Source> DEVICE void gather_members(const Source& source) const {
        constexpr u32 SPAN = Source::SPAN;
        KEEP_ROLLED
        for (u32 first = group.thread; first < source.octets; first += SPAN * group.threads) {
            Keys<SPAN> keys = source.load(spaced<SPAN>(first, group.threads));
            u32 inside = 0;
            UNROLL(step, SPAN)
                UNROLL(i, 8)
                    inside |= u32(stretch.holds_key(keys.octet[step][i])) << (8 * step + i);
            KEEP_ROLLED
            for (; inside != 0; inside &= inside - 1) {
                u32 bit = lowest_bit(inside);
                u32 column = 8 * source.place(first + bit / 8 * group.threads) + bit % 8;
                if (!stretch.holds_column(column)) continue;
                u32 slot = lds_add(&members_found(), 1u);
                if (slot < CAPACITY) {
                    list.columns[slot] = column;
                } else {
                    weigh_column(column);
                }
            }
        }
        barrier();
    }

    // Reads only the runs whose best key is in the stretch or whose second best reaches it,
    // CAPACITY of them at a time.
    DEVICE void gather_from_runs() {
        constexpr u32 SPAN = RunMaxima::SPAN, OCTET_COLUMNS = 64 * RUN_OCTETS;
        const Row& row = request.row;
        u32 octets = stretch.last / OCTET_COLUMNS + 1;
        RunMaxima maxima = {row.scratch + request.args.params.list_offset, 0, octets};
        RunMaxima seconds = {run_seconds(request.args, row), 0, octets};
        KEEP_ROLLED
        for (u32 first = stretch.first / OCTET_COLUMNS; first < octets;
            first += SPAN * group.threads) {
            Places<SPAN> places = spaced<SPAN>(first + group.thread, group.threads);
            Keys<SPAN> best = maxima.load(places), second = seconds.load(places);
            u32 reaching = 0;
            UNROLL(step, SPAN)
                UNROLL(i, 8) {
                    bool reaches = stretch.holds_key(best.octet[SPAN - 1 - step][7 - i])
                        | (second.octet[SPAN - 1 - step][7 - i] >= stretch.low);
                    reaching = own_afresh(2 * reaching + reaches);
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
                gather_members(
                    ListedRuns{row, list.keys, lesser(scan.total - done, CAPACITY) * RUN_OCTETS});
            }
        }
    }

    // `listed` counts the members that the last pass over the row found, or is NONE.
    template <bool CHUNKED> DEVICE void spread(u32 listed) {
        if (listed > CAPACITY) {
            if constexpr (CHUNKED) {
                gather_from_runs();
            } else {
                gather_members(WholeRow<>{request.row});
            }
            listed = lesser(members_found(), CAPACITY);
        }
        KEEP_ROLLED
        for (u32 entry = group.thread; entry < listed; entry += group.threads) {
            weigh_column(list.columns[entry]);
        }
    }
};
