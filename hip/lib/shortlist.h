// One workgroup finds a short list that holds a row's best k, in column order.
//
// The best k values lie in the best k runs, with equal maxima going to the lower run. So the runs
// are listed first, then the values in them, both in the same way: compact what passes a cut, and
// count it. A cut that passes too few or too many is replaced, at last by an exact one. Nothing is
// written past the list's capacity, which is at least k or the row's length.
#pragma once

#include "list.h"
#include "marks.h"
#include "source.h"

struct Shortlist {
    // Where a cut comes from, in the order that they are tried.
    enum Attempt : u32 { GIVEN, GUESSED, EXACT };

    const Arguments& given;
    Workgroup& group;
    const Row& row;
    // From 1 to the row's length.
    u32 k;
    List list{given.constants.capacity};
    Histogram histogram{group};

    // Lists the columns and their keys. A list longer than `enough`, which is at least k, is
    // trimmed to exactly the best k. Returns its length.
    template <bool RUNS> DEVICE u32 fill(u32 enough) {
        Cut cut = {KEY_NAN, k};
        u32 count;
        if constexpr (RUNS) {
            u32 runs = divide_up(row.length, 8 * RUN_OCTETS);
            RunMaxima maxima = {row.scratch + given.params.list_offset, runs};
            // The runs borrow the keys' room. At least k values reach the cut that k maxima reach.
            runs = list_best(maxima, list.keys, cut, runs <= k ? GIVEN : GUESSED);
            count =
                list_best(ListedRuns{row, list.keys, runs * RUN_OCTETS}, list.columns, cut, GIVEN);
        } else {
            Attempt attempt = row.length <= list.capacity ? GIVEN : GUESSED;
            count = list_best(WholeRow{row}, list.columns, cut, attempt);
        }

        Ends ends = {KEY_PADDING};
        for (u32 entry = group.thread; entry < count; entry += group.threads) {
            ends.add(list.keys[entry] = row.key(list.columns[entry]));
        }
        if (count > enough) {
            trim(ends.across(group), count);
            count = k;
        }
        if (group.thread < (0 - count) % 4) list.keys[count + group.thread] = KEY_PADDING;
        barrier();
        return count;
    }

    template <class Source>
    DEVICE u32 list_best(const Source& source, u32* listed, Cut& cut, u32 attempt) {
        KEEP_ROLLED
        for (;; attempt++) {
            if (attempt == GUESSED) cut = guess_cut(source);
            if (attempt == EXACT) cut = exact_cut(source);
            u32 count = compact(source, listed, cut);
            bool fits = lesser(k, source.size) <= count && count <= list.capacity;
            if (fits || attempt == EXACT) return lesser(count, list.capacity);
        }
    }

    template <class Source, class Visit>
    DEVICE void stride_through(const Source& source, Visit visit) {
        constexpr u32 SPAN = Source::SPAN;
        KEEP_ROLLED
        for (u32 first = group.thread; first < source.octets; first += SPAN * group.threads) {
            visit(source.load(spaced<SPAN>(first, group.threads)));
        }
    }

    // Each thread keeps a few strided maxima, and the k-th best of all those is a little below the
    // k-th best key. Strides keep winners apart when they crowd together, as at low token ids.
    template <class Source> DEVICE Cut guess_cut(const Source& source) {
        u32 held[8] = {};
        stride_through(source, [&](const Keys<Source::SPAN>& keys) {
            UNROLL(step, Source::SPAN)
                UNROLL(i, 8) held[i] = greater(held[i], keys.octet[step][i]);
        });
        u32 buckets = afresh(given.constants.buckets);
        if (buckets <= 4)
            UNROLL(i, 4) held[i] = greater(held[i], held[i + 4]);
        if (buckets <= 2)
            UNROLL(i, 2) held[i] = greater(held[i], held[i + 2]);
        if (buckets <= 1) held[0] = greater(held[0], held[1]);

        Ends ends = {KEY_WORST_INFINITY};
        UNROLL(i, 8)
            if (i < buckets) ends.add(held[i]);
        auto tally_held = [&](Window window, u32* bins) {
            UNROLL(i, 8)
                if (i < afresh(buckets)) window.tally(bins, held[i]);
        };
        return histogram.find_cut(group, ends.across(group), k, k + k / 8 + 8, tally_held);
    }

    template <class Source> DEVICE Cut exact_cut(const Source& source) {
        auto tally_source = [&](Window window, u32* bins) {
            stride_through(
                source, [&](const Keys<Source::SPAN>& keys) { window.tally(bins, keys); });
        };
        return histogram.find_cut(group, {KEY_NAN, KEY_MAX}, k, list.capacity, tally_source);
    }

    // Lists what passes the cut, as far as it fits, and returns how much passed.
    template <class Source> DEVICE u32 compact(const Source& source, u32* listed, Cut cut) {
        constexpr u32 SPAN = Source::SPAN;
        Counts counted = {};
        KEEP_ROLLED
        for (u32 round = 0; round < source.octets; round += SPAN * group.threads) {
            u32 wave_first = round + SPAN * WAVE * group.wave;
            Marks marks = {};
            if (wave_first < source.octets)
                marks = mark(source.load(wave_places<SPAN>(wave_first)), cut);
            Scan<u32> scan = group.scan(marks.packed_counts());
            Counts before = counted.plus(scan.before);
            counted = counted.plus(scan.total);

            u32 first = round + SPAN * group.thread;
            u32 slot = before.chosen(cut);
            for (u32 bits = marks.chosen(cut, before); bits != 0 && slot < list.capacity;
                bits &= bits - 1) {
                u32 bit = lowest_bit(bits);
                listed[slot++] = 8 * source.place(first + bit / 8) + bit % 8;
            }
        }
        barrier();
        return counted.chosen(cut);
    }

    // Keeps the best k in place. An entry only moves down, after the barrier that follows its read.
    DEVICE void trim(Window all, u32 count) {
        Cut cut = histogram.find_cut(group, all, k, k, [&](Window window, u32* bins) {
            for (u32 entry = group.thread; entry < count; entry += group.threads) {
                window.tally(bins, list.keys[entry]);
            }
        });
        Counts counted = {};
        KEEP_ROLLED
        for (u32 first = 0; first < count; first += group.threads) {
            u32 entry = first + group.thread;
            u32 key = entry < count ? list.keys[entry] : KEY_PADDING;
            u32 column = entry < count ? list.columns[entry] : NONE;
            LaneMask above = ballot(key > cut.key), equal = ballot(key == cut.key);
            Scan<u32> scan =
                group.scan_waves(Counts{count_lanes(above), count_lanes(equal)}.packed());
            Counts before = counted.plus(
                scan.before + Counts{lanes_before(above), lanes_before(equal)}.packed());
            counted = counted.plus(scan.total);
            if (key > cut.key || (key == cut.key && before.equal < cut.ties)) {
                list.keys[before.chosen(cut)] = key;
                list.columns[before.chosen(cut)] = column;
            }
        }
    }
};
