// Mirostat: μ bounds a token's surprise, and moves so that the mean surprise is τ.
#pragma once

#include "cutoffs.h"
#include "mass_estimate.h"

// The best tokens from which version 1 estimates Zipf's exponent.
constexpr u32 FITTED = 100;

DEVICE u32 mirostat_mu(const Request& request) {
    u32 tau = setting(request, EXTRA_MIROSTAT_TAU);
    return state_or(request, float_add(tau, tau));
}

// One more than the furthest distance that version 2 keeps, with some to spare, or 0.
DEVICE u32 mirostat_2_reach(const Range& range, const Request& request, u32 spare) {
    return range.past_reach(lesser(fixed(mirostat_mu(request)), 200 * ONE) + spare);
}

DEVICE Query mirostat_2_query(u32 past) {
    return uniform(past) == 0 ? Query::first_tokens(1) : Query{Test::within(past - 1)};
}

// The same from an estimate of the row's mass, with its error to spare.
DEVICE u32 guess_mirostat_2_reach(
    const SurveyedRow<true>& surveyed, const Kept& kept, const Request& request) {
    Range range = kept.range;
    range.mass = parked(estimate_mass(surveyed.group, surveyed.records, {kept.scale, range.top}));
    return mirostat_2_reach(range, request, ESTIMATE_ERROR);
}

// Whether the last token within that guess is kept whatever the error.
DEVICE bool is_proved(const Kept& kept, u32 guess, const Range& found) {
    return (found.count == 1)
        | (kept.max_score().distance(found.cutoff.key) + 2 * ESTIMATE_ERROR < guess);
}

// k = ((s − 1) × 2^μ / (1 − V^(1 − s)))^(1 / s), in logarithms. The fitted tokens are held.
DEVICE u32 zipf_top_k(Workgroup& group, const Kept& kept, const Request& request) {
    u32 rank = group.thread, step = 0, fall = 0;
    if (rank + 1 < kept.held) {
        MaxScore best = kept.max_score();
        step = negative_log2(rank + 1) - negative_log2(rank + 2);
        fall = best.distance(by_rank()[rank + 1].key) - best.distance(by_rank()[rank].key);
    }
    Wides sums = group.sum(Wides{u64(step) * fall, u64(step) * step});
    u32 exponent =
        float_divide(scaled_float(parked(sums.first), 0), scaled_float(parked(sums.second), 0));
    u32 bits = float_of_fixed(fixed_log2(parked(request.row.length)));
    u32 x = float_multiply(float_subtract(exponent, FLOAT_ONE) & ~FLOAT_SIGN, bits);
    u32 falling = float_exp2(0, fixed(x));
    // Near s = 1, the quotient would lose its digits.
    u32 ratio = x < bits_of(0.03125f)
        ? float_add(bits_of(1.442695f), float_multiply(x, bits_of(0.5f)))
        : float_divide(x, float_subtract(FLOAT_ONE, falling));
    u32 factor =
        float_multiply(float_divide(ratio, bits), exponent < FLOAT_ONE ? falling : FLOAT_ONE);
    u32 below = float_of_fixed(min_p_distance(float_multiply(factor, bits_of(0x1p-10f))));
    u32 log_factor = float_subtract(bits_of(10.0f), below);
    u32 log_k =
        fixed(float_divide(float_add(mirostat_mu(request), log_factor), greater(exponent, 1u)));
    return kept.held == 1 ? 1
                          : greater(u32(mass_at(saturating_subtract(21 * ONE, log_k)) >> 19), 1u);
}

DEVICE u32 next_mu(const Range& range, const Request& request, u32 distance) {
    u32 surprise = float_of_fixed(distance + range.least_surprise());
    u32 error = float_subtract(surprise, setting(request, EXTRA_MIROSTAT_TAU));
    return float_subtract(
        mirostat_mu(request), float_multiply(setting(request, EXTRA_MIROSTAT_ETA), error));
}
