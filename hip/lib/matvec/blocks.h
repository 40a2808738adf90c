// A lane's piece of a block, for each format. A piece is WORDS packed words. It holds 4 × WORDS
// weights from each of GROUPS groups, whose columns lie GROUP_GAP quads apart.
//
// A weight is `size × value + offset`, for one of `values` and its group's `group_scale`.
// A piece reads nothing outside its block.
#pragma once

#include "logical_warp.h"

struct GroupScale {
    float size, offset;
};

template <u32 FORMAT> struct Piece;

DEVICE Floats byte_values(u32 bytes) {
    Floats values;
    UNROLL(i, 4) values.at[i] = byte_as_float(bytes, i);
    return values;
}

template <bool IS_F16> DEVICE Floats widen_quad(u32 low, u32 high) {
    auto widen = [](u32 bits) { return float_of(IS_F16 ? widen_f16(bits) : bits << 16); };
    return {{widen(low), widen(low >> 16), widen(high), widen(high >> 16)}};
}
