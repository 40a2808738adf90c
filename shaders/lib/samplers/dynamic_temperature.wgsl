// Dynamic temperature: it rises with the kept tokens' entropy, as a share of the most that they could
// have.

#import sample/slot
#import samplers/range

// For tokens that were measured at a temperature of 1.
fn dynamic_temperature(kept: Kept, slot: Slot, middle: u32) -> u32 {
    let entropy = mean_distance(kept.range) + least_surprise(kept.range);
    let most = fixed_log2(Wide(max(kept.candidates, 2u), 0u));
    let gap = saturating_subtract(fixed_log2(Wide(most, 0u)), fixed_log2(Wide(entropy, 0u)));
    let exponent = extra(slot, EXTRA_DYNATEMP_EXPONENT);
    let power = float_exp2(0, fixed(float_multiply(float_of_fixed(gap), exponent)));
    let share = select(power, 0u, (entropy == 0u) & !is_zero(exponent));
    let range = extra(slot, EXTRA_DYNATEMP_RANGE);
    let lowest = u32(max(bitcast<i32>(float_subtract(middle, range)), 0));
    let width = float_subtract(float_add(middle, range), lowest);
    return float_add(lowest, float_multiply(width, share));
}
