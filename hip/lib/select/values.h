// Top-k's values, which are of the logits' own type. The host has checked the place.
#pragma once

#include "../load/row.h"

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
