// One workgroup finds a few candidates among which are a row's best k. They are in column order,
// unless `any_order`.
//
// The best chunks are collected first, then the values in them, both in the same way: compact what
// passes a threshold, and count it. A threshold that passes too few or too many is replaced, at
// last by an exact one. Nothing is written past the capacity, which is at least k or the row's
// length.
#pragma once

#include "candidates.h"
#include "collect.h"
#include "radix_select.h"

struct WorkgroupSelect {
    // Where a threshold comes from, in the order that they are tried.
    enum Attempt : u32 { GIVEN, GUESSED, EXACT };

    const Arguments& args;
    Workgroup& group;
    const Row& row;
    // From 1 to the row's length.
    u32 k;
    u32 any_order;
    Candidates list{args.constants.capacity};
    Collector collector{group, list.capacity, any_order};
    Histogram histogram{group};
    // No key is above this.
    u32 top = KEY_MAX;
    u32 chunks_in_order = true;

    // Lists the columns and their keys, and returns how many. `ends` takes this thread's keys.
    template <bool CHUNKED, u32 SPAN, bool ONE_ROUND> DEVICE u32 fill(MinMax& ends) {
        Threshold threshold = {KEY_NAN, k};
        u32 count;
        if constexpr (CHUNKED) {
            // The chunks borrow the keys' room.
            u32 chunks = divide_up(row.length, CHUNK);
            Attempt attempt = GIVEN;
            // Putting a long list in order for a tie would be quadratic.
            collector.any_order = uniform(any_order & (k <= SMALL_K));
            if (needs_maxima(args, row, k)) {
                ChunkMaxima maxima = {chunk_maxima(args, row), chunks};
                // At least k values reach the threshold that k maxima reach. Each spare chunk
                // costs 32.
                chunks = collect_best(
                    maxima, list.keys, lesser(list.capacity, 2 * k + 32), threshold, GUESSED);
            } else {
                KEEP_ROLLED
                for (u32 chunk = group.thread; chunk < chunks; chunk += group.threads)
                    list.keys[chunk] = chunk;
                barrier();
                attempt = first_attempt();
            }
            ListedChunks listed = {row, list.keys, chunks * CHUNK_OCTETS};
            chunks_in_order = attempt == GUESSED || collector.keeps_order(threshold);
            collector.any_order = any_order;
            count = collect_best(listed, list.columns, list.capacity, threshold, attempt);
        } else if constexpr (ONE_ROUND) {
            RowInRegisters<SPAN> whole = {
                row.load(wave_octets<SPAN>(SPAN * WAVE * group.wave)), row.length};
            count = collect_best(whole, list.columns, list.capacity, threshold, first_attempt());
        } else {
            Attempt attempt = first_attempt();
            if (args.constants.samples && row.length >= SHORTEST_SAMPLED_ROW) {
                SampledChunks sample = {row, k / SAMPLED_WINNERS};
                // Its share of k, and three standard deviations or more.
                threshold = guess_threshold(sample, (k + k / 4) / sample.gap + 8);
                if (threshold.ties != 0) threshold.ties = k;
                attempt = GIVEN;
            }
            count =
                collect_best(WholeRow<SPAN>{row}, list.columns, list.capacity, threshold, attempt);
        }

        for (u32 entry = group.thread; entry < count; entry += group.threads) {
            ends.add(list.keys[entry] = row.key(list.columns[entry]));
        }
        return count;
    }

    // A row that is little longer than k is listed whole.
    DEVICE Attempt first_attempt() const {
        return row.length <= lesser(greater(k + k / 8, COUNTING_MAX), list.capacity) ? GIVEN
                                                                                     : GUESSED;
    }

    template <class Source>
    DEVICE u32 collect_best(
        const Source& source, u32* listed, u32 most, Threshold& threshold, u32 attempt) {
        KEEP_ROLLED
        for (u32 count = 0;; attempt++) {
            if (attempt == GUESSED) threshold = guess_threshold(source, k);
            // A threshold's ties are at most k, so here more than k keys lie above it.
            if (attempt == EXACT)
                threshold =
                    exact_threshold(source, count > 2 * k ? threshold.key + 1 : KEY_NAN, most);
            if (threshold.ties != 0) put_in_order(source);
            count = collector.collect(source, listed, threshold);
            bool fits = lesser(k, source.size) <= count && count <= most;
            if (fits || attempt == EXACT) return lesser(count, list.capacity);
        }
    }

    // Ties go to the lower columns. Only a list of chunks can be out of order.
    template <class Source> DEVICE void put_in_order(const Source&) {}

    DEVICE void put_in_order(const ListedChunks& listed) {
        if (!chunks_in_order) list.sort_chunks(group, listed.octets / CHUNK_OCTETS);
        chunks_in_order = true;
    }

    template <class Source, class Visit>
    DEVICE void stride_through(const Source& source, Visit visit) {
        constexpr u32 SPAN = Source::SPAN;
        KEEP_ROLLED
        for (u32 first = group.thread; first < source.octets; first += SPAN * group.threads) {
            visit(source.load(strided<SPAN>(first, group.threads)));
        }
    }

    // Each thread keeps a few strided maxima, and the k-th best of all those is a little below the
    // k-th best key. Strides keep winners apart when they crowd together, as at low token ids.
    template <class Source> DEVICE Threshold guess_threshold(const Source& source, u32 wanted) {
        u32 maxima[8] = {};
        stride_through(source, [&](const Keys<Source::SPAN>& keys) {
            UNROLL(step, Source::SPAN)
                UNROLL(i, 8) maxima[i] = greater(maxima[i], keys.octet[step][i]);
        });
        // Fewer threads may have read anything than the plan counts on, as when the row is short.
        u32 buckets = opaque_scalar(args.constants.buckets);
        UNROLL(doubling, 3)
            if (buckets < 8 && readers(source) * buckets < 2 * wanted) buckets *= 2;
        buckets = uniform(buckets);
        if (buckets <= 4)
            UNROLL(i, 4) maxima[i] = greater(maxima[i], maxima[i + 4]);
        if (buckets <= 2)
            UNROLL(i, 2) maxima[i] = greater(maxima[i], maxima[i + 2]);
        if (buckets <= 1) maxima[0] = greater(maxima[0], maxima[1]);

        MinMax ends = {KEY_WORST_INFINITY};
        UNROLL(i, 8)
            if (i < buckets) ends.add(maxima[i]);
        auto count_maxima = [&](KeyRange range, u32* bins) {
            UNROLL(i, 8)
                if (i < opaque_scalar(buckets)) range.count(bins, maxima[i]);
        };
        KeyRange all = ends.across(group);
        top = all.high;
        return histogram.radix_select(group, all, wanted, wanted + wanted / 8 + 8, count_maxima);
    }

    template <class Source>
    DEVICE Threshold exact_threshold(const Source& source, u32 lowest, u32 most) {
        auto count_source = [&](KeyRange range, u32* bins) {
            stride_through(
                source, [&](const Keys<Source::SPAN>& keys) { range.count(bins, keys); });
        };
        return histogram.radix_select(group, {lowest, top}, k, most, count_source);
    }

    // Keeps the best k columns of a list in order. An entry only moves down, after the barrier that
    // follows its read.
    DEVICE void trim(KeyRange all, u32 count) {
        Threshold threshold =
            histogram.radix_select(group, all, k, k, [&](KeyRange range, u32* bins) {
                for (u32 entry = group.thread; entry < count; entry += group.threads) {
                    range.count(bins, list.keys[entry]);
                }
            });
        Counts counted = {};
        KEEP_ROLLED
        for (u32 first = 0; first < count; first += group.threads) {
            u32 entry = first + group.thread;
            u32 key = entry < count ? list.keys[entry] : KEY_PADDING;
            u32 column = entry < count ? list.columns[entry] : NONE;
            LaneMask above = ballot(key > threshold.key), equal = ballot(key == threshold.key);
            Scan<u32> scan =
                group.scan_waves(Counts{count_lanes(above), count_lanes(equal)}.packed());
            Counts before = counted.plus(
                scan.before + Counts{lanes_before(above), lanes_before(equal)}.packed());
            counted = counted.plus(scan.total);
            if (key > threshold.key || (key == threshold.key && before.equal < threshold.ties)) {
                list.columns[before.selected(threshold)] = column;
            }
        }
    }
};
