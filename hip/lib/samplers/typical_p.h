// Typical-p: the tokens are taken by how near their distance is to the mean, from both sides of it.
#pragma once

#include "cutoffs.h"

// Where it comes last, it keeps the ties of the token that reached its goal.
DEVICE Query typical_query(const Range& range, const Request& request) {
    bool comes_first = request.slot.has_order(ORDER_TYPICAL_FIRST);
    u64 mass =
        top_p_goal(range.mass, top_p_fraction(setting(request, EXTRA_TYPICAL_P)), comes_first);
    Query query = Query::reaching(range.mean_distance(), {min_keep(request), mass});
    query.keeps_ties = !comes_first;
    return query;
}
