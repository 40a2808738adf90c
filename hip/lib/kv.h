// The ring of rows that attention reads.
#pragma once

#include "team.h"

struct Ring {
    const Floats* kv;
    u32 start, count, capacity, quads;

    // A start or a count that is out of range gives a count of 0.
    DEVICE explicit Ring(const Arguments& given)
        : kv(reinterpret_cast<const Floats*>(given.kv)),
          start(given.ring[0]),
          count(given.ring[1]),
          capacity(given.params.ring_capacity),
          quads(given.params.width / 4) {
        if (start >= capacity || count > lesser(capacity, MAX_RING_COUNT)) count = 0;
    }

    // A row past the count is the last.
    DEVICE const Floats* row(u32 number) const {
        u32 place = start + lesser(number, count - 1);
        return kv + lesser(place, place - capacity) * quads;
    }
};

// Where a query's scores lie, four rows at a time.
DEVICE Floats* scores_of(const Arguments& given, u32 query) {
    return reinterpret_cast<Floats*>(given.scratch + query * given.params.scratch_stride);
}
