// What the sampler first learns of a row: from its tiles' records if it is long.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "partials.h"
#include "request.h"

// This thread's share of the row's best key, and of whether it holds a NaN.
template <bool CHUNKED> DEVICE Pair own_summary(const Workgroup& group, const Request& request) {
    const Row& row = request.row;
    Pair summary = {};
    u32 part_values = CHUNKED ? request.args.constants.tile_values : 8;
    KEEP_ROLLED
    for (u32 part = group.thread; part * part_values < row.length; part += group.threads) {
        Pair own;
        if constexpr (CHUNKED) {
            Quad record = load_quad(tile_record(row, part));
            own = {record.word[0], record.word[1]};
        } else {
            Keys<1> keys = row.load_octet(part);
            own = {keys.max(), keys.has_nan()};
        }
        summary = {greater(summary.first, own.first), summary.second | own.second};
    }
    return summary;
}
