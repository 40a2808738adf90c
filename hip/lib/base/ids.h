// An output array of indices or tokens, which are of 32 bits or of 64.
#pragma once

#include "layout.h"

struct Ids {
    u32* words;
    u32 is_wide;

    // The low word, which is all that a kernel reads.
    DEVICE u32& operator[](u32 place) const { return words[place << is_wide]; }
    DEVICE Ids from(u32 place) const { return {&(*this)[place], is_wide}; }

    DEVICE void write(u32 place, u32 id) const {
        u32* low = &(*this)[place];
        low[0] = id;
        if (is_wide) low[1] = id == NONE ? NONE : 0;
    }
};
