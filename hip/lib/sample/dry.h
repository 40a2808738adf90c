// DRY: what ends a repeat, and what a token loses for extending one. The bounds are those of
// `sample/sequences`.
#pragma once

#include "../base/float.h"
#include "../workgroup/reduce_scan.h"
#include "sequences.h"

struct Dry {
    const Slot& slot;

    // The list is long, so each step of its search has seven loads in flight.
    DEVICE bool is_breaker(u32 token) const {
        RuleList list(slot, LIST_DRY_BREAKERS);
        u32 entry = 0, is_found = false;
        KEEP_ROLLED
        for (u32 step = 1u << highest_bit(list.count | 1) / 3 * 3; step != 0 && entry < list.count;
            step /= 8) {
            u32 probed[7];
            UNROLL(i, 7) probed[i] = list.words[lesser(entry + (i + 1) * step, list.count) - 1];
            UNROLL(i, 7) {
                entry = opaque_vector(entry + (probed[i] < token ? step : 0));
                is_found = opaque_vector(is_found | (probed[i] == token));
            }
        }
        return is_found && token != NONE;
    }

    // How many of the history's last tokens it sees, or 0 if it is off.
    DEVICE u32 window(const History& history) const {
        bool is_on = !is_zero(slot.extra(EXTRA_DRY_MULTIPLIER))
            & (i32(slot.extra(EXTRA_DRY_BASE)) >= i32(FLOAT_ONE));
        return is_on ? lesser(slot.extra(EXTRA_DRY_WINDOW), history.held) : 0;
    }

    // A longer repeat loses no more, as the power has saturated. A float's bits past 1 bound its
    // logarithm from below.
    DEVICE u32 longest_that_matters() const {
        u32 saturates = 0x40000000 / greater(slot.extra(EXTRA_DRY_BASE) - FLOAT_ONE, 1u) + 2;
        u32 allowed = lesser(slot.extra(EXTRA_DRY_ALLOWED_LENGTH), LONGEST_MATCH);
        return lesser(allowed + saturates, LONGEST_MATCH);
    }

    // How many of the window's tokens follow its last breaker, up to `most`.
    DEVICE u32 since_breaker(Workgroup& group, const History& window, u32 most) const {
        u32 since = lesser(most, window.held);
        KEEP_ROLLED
        for (u32 back = group.thread; back < since; back += group.threads) {
            if (is_breaker(window[back])) since = back;
        }
        RuleList list(slot, LIST_DRY_BREAKER_SEQUENCES);
        KEEP_ROLLED
        for (u32 entry = group.thread; entry < list.count; entry += group.threads) {
            u32 token = list.last_token(entry);
            KEEP_ROLLED
            for (u32 back = 0; back < since && token != NONE; back++) {
                if (window[back] == token && list.leads_up_to(window, entry, back + 1))
                    since = back;
            }
        }
        return ~group.max(~since);
    }

    // For a finite logit, whose repeat is so much longer than is allowed.
    DEVICE u32 lowered(u32 logit, u32 excess) const {
        u32 power = FLOAT_ONE;
        KEEP_ROLLED
        for (u32 bit = 1u << highest_bit(excess | 1); bit != 0; bit /= 2) {
            u32 factor = excess & bit ? slot.extra(EXTRA_DRY_BASE) : FLOAT_ONE;
            power = float_multiply(float_multiply(power, power), factor);
        }
        return float_subtract(logit, float_multiply(slot.extra(EXTRA_DRY_MULTIPLIER), power));
    }
};
