// Mirostat: μ bounds a token's surprise, and moves so that the mean surprise is τ.

#import sample/slot
#import samplers/mass_estimate
#import samplers/range_search

// The best tokens from which version 1 estimates Zipf's exponent.
const FITTED = 100u;

fn mirostat_mu(slot: Slot) -> u32 {
    let tau = extra(slot, EXTRA_MIROSTAT_TAU);
    return select(float_add(tau, tau), extra(slot, EXTRA_STATE), is_finite(extra(slot, EXTRA_STATE)));
}

// One more than the furthest distance that version 2 keeps, with some to spare, or 0.
fn mirostat_2_reach(range: Range, slot: Slot, spare: u32) -> u32 {
    return past_reach(range, min(fixed(mirostat_mu(slot)), 200u * ONE) + spare);
}

fn mirostat_2_query(past: u32) -> Query {
    if (past == 0u) {
        return first_tokens(1u);
    }
    return passing(up_to_distance(past - 1u), 0u);
}

// The same from an estimate of the row's mass, with its error to spare.
fn guess_mirostat_2_reach(kept: Kept, slot: Slot) -> u32 {
    var range = kept.range;
    range.mass = estimate_mass(opened.row, kept.scale, range.top);
    return mirostat_2_reach(range, slot, ESTIMATE_ERROR);
}

// Whether the last token within that guess is kept whatever the error.
fn is_proved(kept: Kept, guess: u32, found: Range) -> bool {
    return (found.count == 1u) | (distance_in(kept, found.cutoff.key) + 2u * ESTIMATE_ERROR < guess);
}

// k = ((s − 1) × 2^μ / (1 − V^(1 − s)))^(1 / s), in logarithms. The fitted tokens are held.
fn zipf_top_k(kept: Kept, slot: Slot) -> u32 {
    var step = 0u;
    var fall = 0u;
    if (thread + 1u < kept.held) {
        let top_score = score_of(kept.scale, kept.range.top);
        step = negative_log2(thread + 1u) - negative_log2(thread + 2u);
        fall = distance_below(top_score, score_of(kept.scale, by_rank[thread + 1u].x))
            - distance_below(top_score, score_of(kept.scale, by_rank[thread].x));
    }
    let sums = workgroup_add_wides(wide_multiply(step, fall), wide_multiply(step, step));
    let exponent = float_divide(scaled_float(sums[0], 0), scaled_float(sums[1], 0));
    let bits = float_of_fixed(fixed_log2(Wide(opened.row.length, 0u)));
    let x = float_multiply(float_subtract(exponent, FLOAT_ONE) & ~FLOAT_SIGN, bits);
    let falling = float_exp2(0, fixed(x));
    var ratio = float_divide(x, float_subtract(FLOAT_ONE, falling));
    // Near s = 1, the quotient would lose its digits.
    if (x < bitcast<u32>(0.03125f)) {
        ratio = float_add(bitcast<u32>(1.442695f), float_multiply(x, bitcast<u32>(0.5f)));
    }
    let factor =
        float_multiply(float_divide(ratio, bits), select(FLOAT_ONE, falling, exponent < FLOAT_ONE));
    let below = float_of_fixed(min_p_distance(float_multiply(factor, bitcast<u32>(0x1p-10f))));
    let log_factor = float_subtract(bitcast<u32>(10.0f), below);
    let log_k = fixed(float_divide(float_add(mirostat_mu(slot), log_factor), max(exponent, 1u)));
    let k = wide_shift_right(mass_at(saturating_subtract(21u * ONE, log_k)), 19u).x;
    return select(max(k, 1u), 1u, kept.held == 1u);
}

fn next_mu(range: Range, slot: Slot, distance: u32) -> u32 {
    let surprise = float_of_fixed(distance + least_surprise(range));
    let error = float_subtract(surprise, extra(slot, EXTRA_MIROSTAT_TAU));
    return float_subtract(mirostat_mu(slot), float_multiply(extra(slot, EXTRA_MIROSTAT_ETA), error));
}
