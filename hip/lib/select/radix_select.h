// Radix selection: a range of keys that holds the k-th best is spread over the bins, and narrowed
// to the bin that holds it. Every wave searches all the bins by itself, so a pass has one barrier.
#pragma once

#include "../workgroup/compact.h"

constexpr u32 RADIX_BINS = 256;

// The shift that spreads the offsets 0 to `width` over a power of two of bins.
DEVICE u32 bin_shift(u32 width, u32 bins) {
    return greater(32 - leading_zeros(width), highest_bit(bins)) - highest_bit(bins);
}

struct KeyRange {
    u32 low, high;
    // How many keys lie above the range, and how many in it.
    u32 above, inside;

    DEVICE void count(u32* bins, u32 key, u32 times = 1) const {
        if (high - key <= high - low) {
            lds_add(&bins[(high - key) >> bin_shift(high - low, RADIX_BINS)], times);
        }
    }

    // Masked and constant rows would queue on one bin, so eight equal keys add once.
    template <u32 OCTETS> DEVICE void count(u32* bins, const Keys<OCTETS>& keys) const {
        UNROLL(step, OCTETS) {
            u32 differences = 0;
            UNROLL(i, 8) differences |= keys.octet[step][i] ^ keys.octet[step][0];
            count(bins, keys.octet[step][0], differences == 0 ? 8 : 1);
            if (differences != 0)
                UNROLL(i, 7) count(bins, keys.octet[step][i + 1]);
        }
    }

    // If the keys run out before the k-th, the result is the worst infinity alone.
    DEVICE KeyRange narrowed(const u32* bins, u32 k) const {
        constexpr u32 QUADS = RADIX_BINS / WAVE / 4;
        u32 bin = 4 * QUADS * lane_index();
        Quad counts[QUADS];
        u32 own = 0;
        UNROLL(quad, QUADS) counts[quad] = load_quad(bins + bin + 4 * quad);
        UNROLL(i, 4 * QUADS) own += counts[i / 4].word[i % 4];
        u32 through = above + wave_inclusive_sum(own);
        LaneMask reaching = ballot(through >= k);
        if (reaching == 0) return {KEY_WORST_INFINITY, KEY_WORST_INFINITY};

        // Each lane finds the crossing as if it were among its own bins.
        u32 sum = through - own, before = sum, after = through;
        UNROLL(i, 4 * QUADS - 1) {
            sum += counts[i / 4].word[i % 4];
            bin += sum < k;
            before = sum < k ? sum : before;
            after = sum < k ? after : lesser(after, sum);
        }
        u32 lane = first_lane(reaching);
        u32 shift = bin_shift(high - low, RADIX_BINS);
        u32 top = high - (broadcast(bin, lane) << shift);
        u32 bottom = top - lesser(top - low, (1u << shift) - 1);
        return {bottom, top, broadcast(before, lane), broadcast(after - before, lane)};
    }

    DEVICE bool is_narrow(u32 enough) const { return low == high || above + inside <= enough; }

    // A narrow range is taken whole if that passes from k to `enough`: then no ties are counted.
    DEVICE Threshold threshold(u32 k, u32 enough) const {
        u32 whole = above + inside;
        return k <= whole && whole <= enough ? Threshold{low - 1, 0} : Threshold{low, k - above};
    }
};

// The best and worst of some keys above a floor.
struct MinMax {
    u32 floor;
    // The worst is inverted, so that both are maxima.
    Pair ends = {floor + 1, 0};

    DEVICE void add(u32 key) {
        ends = {greater(ends.first, key), greater(ends.second, key > floor ? ~key : 0)};
    }

    DEVICE KeyRange across(Workgroup& group) const {
        Pair all = group.max(ends);
        return {lesser(~all.second, all.first), all.first};
    }
};

// Passes take turns among three sets of bins: one is filled, one may still be read, one is cleared.
struct Histogram {
    u32 turn = 0;

    // A barrier must come between this and the first pass.
    DEVICE explicit Histogram(const Workgroup& group) { clear(group); }

    static DEVICE u32* all_sets() {
        static LDS Quad sets[3 * RADIX_BINS / 4];
        return sets[0].word;
    }

    DEVICE u32* bins() const { return all_sets() + turn * RADIX_BINS; }

    // Moves on to the next set, as it was left.
    DEVICE u32* next_bins() {
        turn = turn == 2 ? 0 : turn + 1;
        return bins();
    }

    DEVICE void clear(const Workgroup& group) const {
        for (u32 quad = group.thread; quad < RADIX_BINS / 4; quad += group.threads) {
            store_quad(bins() + 4 * quad, {});
        }
    }

    // One pass, which drops eight bits of the range. `count_all(range, bins)` counts a thread's
    // keys.
    template <class Tally>
    DEVICE KeyRange narrow(const Workgroup& group, KeyRange range, u32 k, Tally count_all) {
        u32* filled = bins();
        count_all(range, filled);
        next_bins();
        clear(group);
        barrier();
        return range.narrowed(filled, k);
    }

    // A threshold that passes from k to about `enough` keys.
    template <class Tally>
    DEVICE Threshold radix_select(
        const Workgroup& group, KeyRange range, u32 k, u32 enough, Tally count_all) {
        do range = narrow(group, range, k, count_all);
        while (!range.is_narrow(enough));
        return range.threshold(k, enough);
    }

    // The same for four maxima a thread, above −inf. `top` gets a key that none is above. If k
    // threads have one, the k-th best is no worse than every thread's best. The rest would stretch
    // the range, often across zero, where keys are densest.
    DEVICE Threshold select_among_maxima(
        Workgroup& group, Quad maxima, u32 k, u32 enough, u32& top) {
        constexpr u32 LOWEST = KEY_WORST_INFINITY + 1;
        u32 own = 0;
        UNROLL(i, 4) own = greater(own, maxima.word[i]);
        CountedPair all = group.max(own >= LOWEST ? CountedPair{{own, ~own}, 1} : CountedPair{});
        top = greater(all.pair.first, LOWEST);
        KeyRange whole = {all.count >= k ? ~all.pair.second : LOWEST, top};
        return radix_select(group, whole, k, enough, [&](KeyRange range, u32* bins) {
            UNROLL(i, 4) range.count(bins, maxima.word[i]);
        });
    }
};
