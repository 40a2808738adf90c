// Adaptive-p: a token's score falls with the gap between its probability and an aim, which makes up
// for how far the draws so far have missed the target.

#import sample/slot
#import samplers/range

fn has_adaptive_p(slot: Slot) -> bool {
    return extra(slot, EXTRA_ADAPTIVE_TARGET) <= FLOAT_SIGN;
}

fn running_mean(slot: Slot) -> u32 {
    let state = extra(slot, EXTRA_STATE);
    return select(extra(slot, EXTRA_ADAPTIVE_TARGET), state, is_finite(state));
}

fn adaptive_aim(slot: Slot) -> u32 {
    let wanted = extra(slot, EXTRA_ADAPTIVE_TARGET);
    let aim = float_subtract(float_add(wanted, wanted), running_mean(slot));
    return u32(clamp(bitcast<i32>(aim), 0, i32(FLOAT_ONE)));
}

fn chance_at(range: Range, distance: u32) -> u32 {
    return float_divide(scaled_float(mass_at(distance), 0), scaled_float(range.mass, 0));
}

// The factors are one over the width of the peak, and its sharpness in log2 units.
fn reshaped_distance(chance: u32, aim: u32) -> u32 {
    let gap = float_multiply(float_subtract(chance, aim) & ~FLOAT_SIGN, bitcast<u32>(3.3333333f));
    let fall = float_divide(float_multiply(gap, gap), float_add(FLOAT_ONE, gap));
    return fixed(float_multiply(fall, bitcast<u32>(14.42695f)));
}

fn next_mean(slot: Slot, chance: u32) -> u32 {
    let decay = min(extra(slot, EXTRA_ADAPTIVE_DECAY) & ~FLOAT_SIGN, bitcast<u32>(0.99f));
    let added = float_multiply(float_subtract(FLOAT_ONE, decay), chance);
    return float_add(float_multiply(decay, running_mean(slot)), added);
}
