// Top-k's output: k slots a row, which the host checked against the buffers.
#pragma once

#include "../base/ids.h"
#include "../load/row.h"
#include "pages.h"

DEVICE Ids row_indices(const Arguments& args, const Row& row) {
    return Ids{args.indices, args.params.wide_ids}.from(row.index * args.params.k);
}

// A spare slot holds the infinity that ranks last.
DEVICE void write_value(const Arguments& args, const Row& row, u32 slot, u32 column) {
    if (!args.values) return;
    u32 place = row.index * args.params.k + slot;
    u32 infinity = row.element() == ELEMENT_F16 ? 0x7C000000 : FLOAT_INFINITY;
    u32 worst = infinity | (FLOAT_SIGN ^ row.flip);
    if (row.element() == ELEMENT_F32) {
        reinterpret_cast<u32*>(args.values)[place] = column == NONE ? worst : row.own_bits(column);
    } else {
        u32 bits = column == NONE ? worst >> 16 : row.own_bits(column);
        reinterpret_cast<u16*>(args.values)[place] = u16(bits);
    }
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
