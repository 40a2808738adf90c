// A request's filters, as every route reads them. Each keeps the best tokens, down to a cutoff.
#pragma once

#include "../load/row.h"
#include "mass.h"
#include "score.h"

struct FilteredRow {
    const Arguments& args;
    Row row;
    SlotHeader header;

    DEVICE bool asks_for(u32 flags) const { return (header[SLOT_FLAGS] & flags) != 0; }
    DEVICE bool is_greedy() const { return asks_for(FLAG_GREEDY); }

    DEVICE Scale filter_scale() const {
        return {header[SLOT_FILTER_MANTISSA], header[SLOT_FILTER_SHIFT]};
    }

    // From 1 to the row's length, or 0 for an empty row.
    DEVICE u32 top_k() const { return lesser(is_greedy() ? 1 : header[SLOT_TOP_K], row.length); }

    // Whether any filter may drop a token.
    DEVICE bool is_filtered() const {
        return !is_greedy() & ((top_k() < row.length) | asks_for(FLAG_FILTERS_BY_PROBABILITY));
    }

    // No token further below the best is kept. NONE keeps all.
    DEVICE u32 kept_distance() const { return header[SLOT_MIN_P_DISTANCE]; }

    // No token further below the best weighs anything in top-p.
    DEVICE u32 weighed_distance() const {
        bool is_first = asks_for(FLAG_MIN_P_FIRST);
        return lesser(MASSLESS_BEYOND, is_first ? header[SLOT_MIN_P_DISTANCE] : NONE);
    }
};
