// Counts and masses of tokens, binned in LDS. Sums are integers, so their order does not matter,
// and a row's total is at most 2⁶⁰.
#pragma once

#include "mass.h"
#include "request.h"
#include "workgroup.h"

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

// A mass and a count for each of `constants.bins`, which is at most MOST_SAMPLER_THREADS.
struct Bins {
    u64* masses;
    u32* counts;

    static DEVICE Bins in_lds() {
        static LDS u64 masses[MOST_SAMPLER_THREADS];
        static LDS u32 counts[MOST_SAMPLER_THREADS];
        return {masses, counts};
    }

    // A long row's survey.
    static DEVICE Bins in_scratch(const Request& request) {
        u32* words = request.row.scratch + request.given.params.bins_offset;
        return {reinterpret_cast<u64*>(words), words + 2 * request.given.constants.bins};
    }

    DEVICE Weight read(u32 bin) const { return {counts[bin], masses[bin]}; }

    DEVICE void clear(u32 bin) const {
        masses[bin] = 0;
        counts[bin] = 0;
    }
};

DEVICE void add_to_bin(u32 bin, u64 mass) {
    lds_add(&Bins::in_lds().counts[bin], 1u);
    lds_add(&Bins::in_lds().masses[bin], mass);
}

// The survey's bins divide the first 32 units of distance. The last takes all that is further.
DEVICE u32 survey_shift(u32 bins) { return 29 - highest_bit(bins); }

// Where min-p comes first, what it drops is no part of the survey.
DEVICE void survey_octet(const Request& request, const Ruler& ruler, u32 octet) {
    u32 bins = request.given.constants.bins;
    u32 reach = request.asks_for(FLAG_MIN_P_FIRST) ? request.word(SLOT_MIN_P_REACH) : 0xFFFFFFFF;
    Keys<1> keys = request.row.load_octet(octet);
    UNROLL(i, 8) {
        u32 distance = ruler.distance(keys.octet[0][i]);
        if (keys.octet[0][i] > KEY_WORST_INFINITY && distance <= reach) {
            add_to_bin(lesser(distance >> survey_shift(bins), bins - 1), mass_at(distance));
        }
    }
}

// Whether the filters of a row on the prefix route need a survey. Min-p needs only the best logit.
DEVICE bool needs_survey(const Request& request) {
    return request.asks_for(FLAG_TOP_P) | (request.top_k() < request.row.length);
}
