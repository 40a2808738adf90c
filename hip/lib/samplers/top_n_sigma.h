// Top-n-sigma, from the moments that the survey left. If the row needs another grid, one workgroup
// takes them again, from the row's own columns.
#pragma once

#include "../load/numbers.h"
#include "cutoffs.h"
#include "moments.h"

// Of a row with a finite logit.
DEVICE u32 deviation(const SurveyedRow<true>& surveyed) {
    const Row& row = surveyed.row;
    Moments own = {};
    KEEP_ROLLED
    for (u32 tile = thread_index(); tile * MOMENTS_TILE < row.length; tile += SAMPLER_THREADS) {
        own.add(Moments::of_tile(surveyed.records, tile));
    }
    Moments all = own.across(surveyed.group);
    i32 grid = Unpacked(uniform(all.largest)).exponent;
    if (grid >= LEAST_USUAL_EXPONENT && grid <= USUAL_GRID) {
        grid = USUAL_GRID;
    } else {
        own = {};
        KEEP_ROLLED
        for (u32 octet = thread_index(); octet < row.octets(); octet += SAMPLER_THREADS) {
            own.add(decode_numbers(row, row.fetch(Octets<1>{{octet}})).bits, grid);
        }
        all = own.across(surveyed.group);
    }
    u64 count = parked(all.sums.first) >> COUNT_SHIFT,
        sum = parked(all.sums.first) % (1ull << COUNT_SHIFT);
    u64 mean = fixed(
        float_add(float_divide(scaled_float(sum, -24), scaled_float(count, 0)), bits_of(0x1p-25f)));
    u64 spread = all.sums.second - mean * (2 * sum - mean * count);
    u32 distance = (64 * ONE + fixed_log2(count) - fixed_log2(spread)) / 2 - SLACK;
    return spread == 0 ? 0 : float_exp2(grid - 115, distance);
}

DEVICE Query top_n_sigma_query(
    const SurveyedRow<true>& surveyed, const Range& range, const Request& request) {
    u32 best = key_float(range.top), reach = setting(request, EXTRA_TOP_N_SIGMA);
    u32 bar = float_subtract(best, float_multiply(reach, deviation(surveyed)));
    return {{NONE, {key_of(is_finite(best) ? bar : best), NONE}}};
}
