// Counts and masses of tokens, binned in LDS. Sums are integers, so their order does not matter,
// and a row's total is at most 2⁶⁰.
#pragma once

#include "../sample/request.h"
#include "../workgroup/reduce_scan.h"
#include "mass.h"

struct Weight {
    u32 count;
    u64 mass;
};

DEVICE Weight operator+(Weight a, Weight b) { return {a.count + b.count, a.mass + b.mass}; }
DEVICE Weight operator-(Weight a, Weight b) { return {a.count - b.count, a.mass - b.mass}; }
DEVICE Weight wave_sum(Weight own) { return {wave_sum(own.count), wave_sum(own.mass)}; }

DEVICE Weight wave_sum_through(Weight own) {
    return {wave_sum_through(own.count), wave_sum_through(own.mass)};
}

// Every kernel that has bins has a thread for each.
constexpr u32 SURVEY_BINS = SAMPLER_THREADS;
static_assert(SURVEY_BINS == STREAM_THREADS);

struct Bins {
    u64* masses;
    u32* counts;

    static DEVICE Bins in_lds() {
        static LDS u64 masses[SURVEY_BINS];
        static LDS u32 counts[SURVEY_BINS];
        return {masses, counts};
    }

    // A long row's survey.
    static DEVICE Bins in_scratch(const Request& request) {
        u32* words = request.row.scratch + request.args.params.bins_offset;
        return {reinterpret_cast<u64*>(words), words + 2 * SURVEY_BINS};
    }

    DEVICE Weight read(u32 bin) const { return {counts[bin], masses[bin]}; }

    DEVICE void clear(u32 bin) const {
        masses[bin] = 0;
        counts[bin] = 0;
    }
};

// The survey's bins divide the first 32 units of distance. The last takes all that is further.
constexpr u32 SURVEY_SHIFT = 21;
static_assert(SURVEY_BINS << SURVEY_SHIFT == 32 << 24);

// Where min-p comes first, what it drops weighs nothing.
DEVICE u32 weighed_reach(const Request& request) {
    bool is_first = request.asks_for(FLAG_MIN_P_FIRST);
    return lesser(WEIGHED_REACH, is_first ? request.header[SLOT_MIN_P_DISTANCE] : NONE);
}

// The masses in a near bin all end in the same zeros, which `survey_mass` puts back. So a token
// adds one word. Only top-k needs the counts.
DEVICE void survey_octet(const Request& request, const Ruler& ruler, const Keys<1>& keys) {
    u32 reach = weighed_reach(request), bins[8];
    UNROLL(i, 8) {
        u32 distance = ruler.distance(keys.octet[0][i]);
        bins[i] = lesser(distance >> SURVEY_SHIFT, SURVEY_BINS - 1);
        if (keys.octet[0][i] > KEY_WORST_INFINITY && distance <= reach) {
            u32 mass = mass_mantissa(Exp2{}, distance) >> (greater(distance >> 24, 16u) - 16);
            lds_add(&Bins::in_lds().masses[bins[i]], u64(mass));
        }
    }
    if (request.top_k() == request.row.length) return;
    UNROLL(i, 8)
        if (keys.octet[0][i] > KEY_WORST_INFINITY) lds_add(&Bins::in_lds().counts[bins[i]], 1u);
}

DEVICE u64 survey_mass(u32 bin, u64 sum) {
    return sum << 16 >> lesser(bin >> (24 - SURVEY_SHIFT), 16u);
}

// Whether the filters of a row on the prefix route need a survey. Min-p needs only the best logit.
DEVICE bool needs_survey(const Request& request) {
    return request.asks_for(FLAG_TOP_P) | (request.top_k() < request.row.length);
}
