// XTC: at the toss of a coin, the range starts at the last token that reaches the threshold.
#pragma once

#include "cutoffs.h"

DEVICE bool xtc_acts(const Request& request) {
    u32 chance = request.slot.extra(EXTRA_XTC_PROBABILITY) & ~FLOAT_SIGN;
    if (chance == 0 || (request.slot.extra(EXTRA_XTC_THRESHOLD) & ~FLOAT_SIGN) > bits_of(0.5f))
        return false;
    return chance == FLOAT_ONE || request.noise().halves(0, 2).word[0] < top_p_fraction(chance);
}

// For the tokens that reach the threshold. If none does, it takes the best alone.
DEVICE Query xtc_query(const Range& range, const Request& request) {
    u32 past = range.past_reach(min_p_distance(setting(request, EXTRA_XTC_THRESHOLD)));
    Test near = Test::within(past - 1);
    if (past == 0) near = {NONE, {range.top, range.first_column + 1}};
    return {near};
}

DEVICE void exclude_likely(Kept& kept, const Request& request, const Range& likely) {
    u32 dropped = likely.count - 1;
    if (!uniform(dropped != 0 && kept.candidates - dropped >= min_keep(request))) return;
    kept.range = {likely.cutoff.key, likely.cutoff.end_column - 1, kept.range.cutoff,
        kept.range.count - dropped};
    kept.candidates -= dropped;
    kept.is_prefix = false;
}
