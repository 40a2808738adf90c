// A row's log-probabilities, from its survey. Only the final distribution of a filtered row reads
// its kept chunks again.
#pragma once

#include "../softmax/log_sum_exp.h"
#include "request.h"

struct Distribution {
    Row row;
    // Whether its keys are not those that the draw saw.
    bool is_raw;
    Scale scale = Scale::unit();
    u32 temperature = FLOAT_ONE;
    // Whether it has only the tokens that the draw kept, so that no survey could sum it.
    bool is_cut = false;

    DEVICE explicit Distribution(const Request& request)
        : row(request.row),
          is_raw(request.asks_for(FLAG_LOG_PROBS_RAW) & (row.adjustments.layers != 0)) {
        row.adjustments.layers = uniform(is_raw ? 0 : row.adjustments.layers);
        if (!request.asks_for(FLAG_LOG_PROBS_FINAL)) return;
        scale = request.scale();
        temperature = request.header[SLOT_TEMPERATURE];
        is_cut = request.is_greedy() | request.is_filtered() | request.asks_for(FLAG_RANGED);
    }
};
