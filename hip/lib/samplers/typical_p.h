// Typical-p: the tokens are taken by how near their distance is to the mean, from both sides of it.
#pragma once

#include "cutoffs.h"

DEVICE Query typical_query(const Range& range, const Request& request) {
    u32 fraction = top_p_fraction(setting(request, EXTRA_TYPICAL_P));
    u64 mass = top_p_goal(range.mass, fraction, request.slot.has_order(ORDER_TYPICAL_FIRST));
    return Query::reaching(range.mean_distance(), {min_keep(request), mass});
}

// Where it comes last, it keeps the ties of the token that reached its goal.
DEVICE Cutoff typical_cutoff(const Request& request, Cutoff found) {
    return {found.key, request.slot.has_order(ORDER_TYPICAL_FIRST) ? found.end_column : NONE};
}
