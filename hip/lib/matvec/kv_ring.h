// The ring of rows that attention reads.
#pragma once

#include "logical_warp.h"

struct Ring {
    const Floats* kv;
    u32 start, count, capacity, quads;

    // A start or a count that is out of range gives a count of 0.
    DEVICE explicit Ring(const Arguments& args)
        : kv(reinterpret_cast<const Floats*>(args.kv)),
          start(args.ring ? load_uniform(args.ring) : args.params.given_start),
          count(args.ring ? load_uniform(args.ring + 1) : args.params.given_count),
          capacity(args.params.ring_capacity),
          quads(args.params.width / 4) {
        if (start >= capacity || count > lesser(capacity, MAX_RING_COUNT)) count = 0;
    }

    // A row past the count is the last.
    DEVICE const Floats* row(u32 number) const {
        u32 place = start + lesser(number, count - 1);
        return kv + lesser(place, place - capacity) * quads;
    }
};

// Where a query's scores lie, four rows at a time.
DEVICE Floats* scores_of(const Arguments& args, u32 query) {
    return reinterpret_cast<Floats*>(args.scratch + query * args.params.scratch_stride);
}
