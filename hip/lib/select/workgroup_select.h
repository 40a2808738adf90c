// One workgroup finds a short list that holds a row's best k. It is in column order, unless it
// will be ranked.
//
// The best k values lie in the best k runs, with equal maxima going to the lower run. So the runs
// are listed first, then the values in them, both in the same way: compact what passes a cut, and
// count it. A cut that passes too few or too many is replaced, at last by an exact one. Nothing is
// written past the list's capacity, which is at least k or the row's length.
#pragma once

#include "candidates.h"
#include "collect.h"

struct Shortlist {
    // Where a cut comes from, in the order that they are tried.
    enum Attempt : u32 { GIVEN, GUESSED, EXACT };

    const Arguments& args;
    Workgroup& group;
    const Row& row;
    // From 1 to the row's length.
    u32 k;
    u32 will_rank;
    List list{args.constants.capacity};
    Compactor compactor{group, list.capacity, will_rank};
    Histogram histogram{group};
    // No key is above this.
    u32 top = KEY_MAX;
    u32 runs_in_order = true;

    // Lists the columns and their keys, and returns how many. `ends` takes this thread's keys.
    template <
        bool CHUNKED, bool MAY_SAMPLE = false, u32 SPAN = NATIVE_VALUE_SPAN, bool ONE_ROUND = false>
    DEVICE u32 fill(Ends& ends) {
        Cut cut = {KEY_NAN, k};
        u32 count;
        if constexpr (CHUNKED) {
            // The runs borrow the keys' room.
            u32 runs = divide_up(row.length, RUN);
            Attempt attempt = GIVEN;
            if (needs_maxima(args, row, k)) {
                RunMaxima maxima = {row.scratch + args.params.list_offset, runs};
                // At least k values reach the cut that k maxima reach. Each spare run costs 32.
                runs =
                    list_best(maxima, list.keys, lesser(list.capacity, 2 * k + 32), cut, GUESSED);
            } else {
                KEEP_ROLLED
                for (u32 run = group.thread; run < runs; run += group.threads) list.keys[run] = run;
                barrier();
                attempt = first_attempt();
            }
            ListedRuns listed = {row, list.keys, runs * RUN_OCTETS};
            runs_in_order = attempt == GUESSED || compactor.keeps_order(cut);
            count = list_best(listed, list.columns, list.capacity, cut, attempt);
        } else if constexpr (ONE_ROUND) {
            HeldRow<SPAN> held = {
                row.load(wave_places<SPAN>(SPAN * WAVE * group.wave)), row.length};
            count = list_best(held, list.columns, list.capacity, cut, first_attempt());
        } else {
            Attempt attempt = first_attempt();
            if (MAY_SAMPLE && args.constants.samples && row.length >= SHORTEST_SAMPLED_ROW) {
                SampledRuns sample = {row, k / SAMPLED_WINNERS};
                // Its share of k, and three standard deviations or more.
                cut = guess_cut(sample, (k + k / 4) / sample.gap + 8);
                if (cut.ties != 0) cut.ties = k;
                attempt = GIVEN;
            }
            count = list_best(WholeRow<SPAN>{row}, list.columns, list.capacity, cut, attempt);
        }

        for (u32 entry = group.thread; entry < count; entry += group.threads) {
            ends.add(list.keys[entry] = row.key(list.columns[entry]));
        }
        return count;
    }

    // Calls `place(entry, rank)` for each of the best k, which are at most SMALL_K.
    template <class Place> DEVICE void rank(u32 count, const Ends& ends, Place place) {
        if (count <= COUNTING_MAX) return list.rank_among_all(group, count, k, place);
        list.rank_within_bins(group, histogram, ends.across(group), count, k, place);
    }

    // A row that is little longer than k is listed whole.
    DEVICE Attempt first_attempt() const {
        return row.length <= lesser(greater(k + k / 8, COUNTING_MAX), list.capacity) ? GIVEN
                                                                                     : GUESSED;
    }

    template <class Source>
    DEVICE u32 list_best(const Source& source, u32* listed, u32 most, Cut& cut, u32 attempt) {
        KEEP_ROLLED
        for (u32 count = 0;; attempt++) {
            if (attempt == GUESSED) cut = guess_cut(source, k);
            // A cut's ties are at most k, so here more than k keys lie above it.
            if (attempt == EXACT)
                cut = exact_cut(source, count > 2 * k ? cut.key + 1 : KEY_NAN, most);
            if (cut.ties != 0) put_in_order(source);
            count = compactor.compact(source, listed, cut);
            bool fits = lesser(k, source.size) <= count && count <= most;
            if (fits || attempt == EXACT) return lesser(count, list.capacity);
        }
    }

    // Ties go to the lower columns. Only a list of runs can be out of order.
    template <class Source> DEVICE void put_in_order(const Source&) {}

    DEVICE void put_in_order(const ListedRuns& listed) {
        if (!runs_in_order) list.sort_runs(group, listed.octets / RUN_OCTETS);
        runs_in_order = true;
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
    template <class Source> DEVICE Cut guess_cut(const Source& source, u32 wanted) {
        u32 held[8] = {};
        stride_through(source, [&](const Keys<Source::SPAN>& keys) {
            UNROLL(step, Source::SPAN)
                UNROLL(i, 8) held[i] = greater(held[i], keys.octet[step][i]);
        });
        // Fewer threads may have read anything than the plan counts on, as when the row is short.
        u32 buckets = afresh(args.constants.buckets);
        UNROLL(doubling, 3)
            if (buckets < 8 && readers(source) * buckets < 2 * wanted) buckets *= 2;
        buckets = uniform(buckets);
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
        Window all = ends.across(group);
        top = all.high;
        return histogram.find_cut(group, all, wanted, wanted + wanted / 8 + 8, tally_held);
    }

    template <class Source> DEVICE Cut exact_cut(const Source& source, u32 lowest, u32 most) {
        auto tally_source = [&](Window window, u32* bins) {
            stride_through(
                source, [&](const Keys<Source::SPAN>& keys) { window.tally(bins, keys); });
        };
        return histogram.find_cut(group, {lowest, top}, k, most, tally_source);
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
