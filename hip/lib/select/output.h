// Top-k's output: k slots a row, which the host checked against the buffers.
#pragma once

#include "../base/ids.h"
#include "pages.h"
#include "values.h"

DEVICE Ids row_indices(const Arguments& args, const Row& row) {
    return Ids{args.indices, args.params.wide_ids}.from(row.index * args.params.k);
}

// Says whether the entry is lost, as it has no place in the cache.
template <bool PAGED>
DEVICE bool write_entry(const Arguments& args, const Row& row, u32 slot, u32 column) {
    u32 id = PAGED && column != NONE ? place_of(args, row.index, column) : column;
    row_indices(args, row).write(slot, id);
    if constexpr (!PAGED) write_value(args, row, slot, column);
    return PAGED && id == NONE && column != NONE;
}

template <bool PAGED> DEVICE void write_argmax(const Arguments& args, const Row& row, u32 column) {
    bool is_lost = write_entry<PAGED>(args, row, 0, column);
    if constexpr (PAGED) write_status(args, row.index, is_lost);
}
