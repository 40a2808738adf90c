// Counts and masses of tokens, binned in LDS. Sums are integers, so their order does not matter,
// and a row's total is at most 2⁶⁰.
#pragma once

#include "../select/radix_select.h"
#include "filters.h"

struct Totals {
    u32 count;
    u64 mass;
};

DEVICE Totals operator+(Totals a, Totals b) { return {a.count + b.count, a.mass + b.mass}; }
DEVICE Totals operator-(Totals a, Totals b) { return {a.count - b.count, a.mass - b.mass}; }
DEVICE Totals wave_sum(Totals own) { return {wave_sum(own.count), wave_sum(own.mass)}; }

DEVICE Totals wave_inclusive_sum(Totals own) {
    return {wave_inclusive_sum(own.count), wave_inclusive_sum(own.mass)};
}

// Every kernel that has bins has a thread for each.
constexpr u32 MASS_BINS = SAMPLER_THREADS;
static_assert(MASS_BINS == STREAM_THREADS && MASS_BINS == RADIX_BINS);

struct Bins {
    u64* masses;
    u32* counts;

    static DEVICE Bins at(u32* words) {
        return {reinterpret_cast<u64*>(words), words + 2 * MASS_BINS};
    }

    // They borrow the room of radix selection, which never runs at the same time.
    static DEVICE Bins in_lds() { return at(Histogram::all_sets()); }

    // A long row's histogram.
    static DEVICE Bins in_scratch(const FilteredRow& filtered) {
        return at(filtered.row.scratch + filtered.args.params.bins_offset);
    }

    DEVICE Totals read(u32 bin) const { return {counts[bin], masses[bin]}; }

    DEVICE void clear(u32 bin) const {
        masses[bin] = 0;
        counts[bin] = 0;
    }
};

// A row's histogram divides the first 32 units of distance. Its last bin takes all that is further.
constexpr u32 DISTANCE_SHIFT = 21;
static_assert(MASS_BINS << DISTANCE_SHIFT == 32 << 24);

// The masses in a near bin all end in the same zeros, which `unpack_bin_mass` puts back. So a token
// adds one word. Only top-k needs the counts.
template <u32 COUNT>
DEVICE void bin_keys(
    const FilteredRow& filtered, const MaxScore& max_score, const u32 (&keys)[COUNT]) {
    u32 reach = filtered.weighed_distance(), bins[COUNT], masses[COUNT];
    UNROLL(i, COUNT) {
        u32 distance = max_score.distance(keys[i]), units = lesser(distance >> 24, 47u);
        u32 mass = mass_mantissa(Exp2{}, distance) >> (greater(units, 16u) - 16);
        bins[i] = lesser(distance >> DISTANCE_SHIFT, MASS_BINS - 1);
        bool weighs = (keys[i] > KEY_WORST_INFINITY) & (distance <= reach);
        masses[i] = opaque_vector(weighs ? mass : 0);
    }
    UNROLL(i, COUNT)
        if (masses[i] != 0) lds_add(&Bins::in_lds().masses[bins[i]], u64(masses[i]));
    if (filtered.top_k() == filtered.row.length) return;
    UNROLL(i, COUNT)
        if (keys[i] > KEY_WORST_INFINITY) lds_add(&Bins::in_lds().counts[bins[i]], 1u);
}

DEVICE u64 unpack_bin_mass(u32 bin, u64 sum) {
    return sum << 16 >> lesser(bin >> (24 - DISTANCE_SHIFT), 16u);
}
