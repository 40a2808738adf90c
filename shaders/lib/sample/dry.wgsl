// DRY: what ends a repeat, and what a token loses for extending one. The bounds are those of
// `sample/sequences`.

#import base/float
#import workgroup/reduce_scan
#import sample/sequences

// The list is long, so each step of its search has seven loads in flight.
fn is_breaker(slot: Slot, token: u32) -> bool {
    let list = rule_list(slot, LIST_DRY_BREAKERS);
    var entry = 0u;
    var is_found = false;
    let first_step = 1u << (firstLeadingBit(list.count | 1u) / 3u * 3u);
    for (var step = first_step; (step != 0u) & (entry < list.count); step /= 8u) {
        var below = 0u;
#unroll i 7
        let probed = listed_word(slot, list.first + min(entry + (i + 1u) * step, list.count) - 1u);
        below += u32(probed < token);
        is_found |= probed == token;
#endunroll
        entry += below * step;
    }
    return is_found & (token != NONE);
}

// How many of the history's last tokens DRY sees, or 0 if it is off.
fn dry_window(slot: Slot, history: History) -> u32 {
    let is_on = !is_zero(extra(slot, EXTRA_DRY_MULTIPLIER))
        & (bitcast<i32>(extra(slot, EXTRA_DRY_BASE)) >= i32(FLOAT_ONE));
    return select(0u, min(extra(slot, EXTRA_DRY_WINDOW), history.held), is_on);
}

// A longer repeat loses no more, as the power has saturated. A float's bits past 1 bound its
// logarithm from below.
fn longest_that_matters(slot: Slot) -> u32 {
    let saturates = 0x40000000u / max(extra(slot, EXTRA_DRY_BASE) - FLOAT_ONE, 1u) + 2u;
    return min(min(extra(slot, EXTRA_DRY_ALLOWED_LENGTH), LONGEST_MATCH) + saturates, LONGEST_MATCH);
}

// How many of the window's tokens follow its last breaker, up to `most`.
fn since_breaker(slot: Slot, window: History, most: u32) -> u32 {
    var since = min(most, window.held);
    for (var back = thread; back < since; back += THREADS) {
        since = select(since, back, is_breaker(slot, token_back(window, back)));
    }
    let list = rule_list(slot, LIST_DRY_BREAKER_SEQUENCES);
    for (var entry = thread; entry < list.count; entry += THREADS) {
        let token = last_token(slot, list, entry);
        for (var back = 0u; (back < since) & (token != NONE); back++) {
            if (token_back(window, back) == token
                && leads_up_to(slot, window, list, entry, back + 1u)) {
                since = back;
            }
        }
    }
    return ~workgroup_max(~since);
}

// For a finite logit, whose repeat is so much longer than is allowed.
fn dried(slot: Slot, logit: u32, excess: u32) -> u32 {
    var power = FLOAT_ONE;
    for (var bit = 1u << firstLeadingBit(excess | 1u); bit != 0u; bit /= 2u) {
        let factor = select(FLOAT_ONE, extra(slot, EXTRA_DRY_BASE), (excess & bit) != 0u);
        power = float_multiply(float_multiply(power, power), factor);
    }
    return float_subtract(logit, float_multiply(extra(slot, EXTRA_DRY_MULTIPLIER), power));
}
