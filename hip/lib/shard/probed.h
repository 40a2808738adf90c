// What `shard/probe` leaves in scratch for `shard/weigh`.
#pragma once

#include "../select/best_tokens.h"
#include "../softmax/score.h"

struct Probed {
    // Of the front's tokens.
    u32 count;
    u32 top;
    Scale scale;
    // No token further below the best weighs anything.
    u32 reach;
    Token tokens[LONGEST_FRONT];
};

DEVICE Probed& probed_of(const Arguments& args) {
    u32 first = group_y() * args.params.scratch_stride + args.params.bins_offset;
    return *reinterpret_cast<Probed*>(in_global(args.scratch) + first);
}
