// One workgroup ranks a row's best k, so that each can have a thread. k is from 1 to the row's
// length, and at most SMALL_K, which is at most the workgroup's size.
#pragma once

#include "workgroup_select.h"

struct alignas(8) Ranked {
    u32 key, column;
};

// Returns the k entries, best first.
template <bool CHUNKED>
DEVICE const Ranked* rank_best(const Arguments& args, Workgroup& group, const Row& row, u32 k) {
    static LDS Ranked ranked[SMALL_K];
    Shortlist shortlist = {args, group, row, k, /*will_rank=*/1};
    const List& list = shortlist.list;
    Ends ends = {KEY_PADDING};
    u32 count = shortlist.fill<CHUNKED>(ends);
    shortlist.rank(count, ends, [&](u32 entry, u32 rank) {
        ranked[rank] = {list.keys[entry], list.columns[entry]};
    });
    barrier();
    return ranked;
}
