// The distribution that a row's log-probabilities come from, once its token is drawn.
#pragma once

#include "../softmax/log_sum_exp.h"
#include "partials.h"
#include "request.h"
#include "results.h"

struct Distribution {
    Row row;
    u32 token;
    bool is_wanted;
    Scale scale = {UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT};
    u32 temperature = FLOAT_ONE;
    Cutoff cutoff = Cutoff::keep_all();

    // It goes by the row's result, as a chained step may have stopped the slot since it drew.
    DEVICE explicit Distribution(const Request& request) : row(request.row) {
        Result drawn = read_draw(request.args, request.batch_row);
        token = drawn.token;
        is_wanted = drawn.is_new() && request.asks_for(FLAG_LOG_PROBS);
        row.adjustments.layers =
            uniform(request.asks_for(FLAG_LOG_PROBS_RAW) ? 0 : row.adjustments.layers);
        if (!is_wanted || !request.asks_for(FLAG_LOG_PROBS_FINAL)) return;
        scale = request.scale();
        temperature = request.header[SLOT_TEMPERATURE];
        if (request.is_greedy()) cutoff = {row.key(token), token + 1};
        if (request.is_filtered()) cutoff = stored_cutoff(row);
    }
};
