// A lane's piece of a block, for each format by its bits. A piece is WORDS packed words. It holds
// 4 × WORDS weights from each of GROUPS groups, whose columns lie GROUP_GAP quads apart.
//
// A weight is `size × byte + offset`, for a byte of `values` and its group's `group_scale`.
// A piece reads nothing outside its block.
#pragma once

#include "../base/layout.h"

struct GroupScale {
    float size, offset;
};

template <u32 BITS> struct Piece;
