// What weights multiply: hidden states, or a draft's embedding. A token or a quad past the end is
// read as the last one.
#pragma once

#include "blocks.h"

struct VectorPlace {
    u32 token, quad;
};

struct Vectors {
    const void* start;
    u32 element, first_token, tokens, quads;

    static DEVICE Vectors hidden(const Arguments& args, u32 first_token) {
        return {args.hidden, args.constants.element, first_token, args.params.columns,
            args.params.width / 4};
    }

    // The quads at `place(0)` and on, as they lie, so that nothing waits for them yet. One branch
    // serves them all.
    template <u32 COUNT, class Place> DEVICE void load(Floats (&loaded)[COUNT], Place place) const {
        auto at = [&](u32 i) {
            VectorPlace own = place(i);
            return lesser(first_token + own.token, tokens - 1) * quads
                + lesser(own.quad, quads - 1);
        };
        if (element == ELEMENT_F32) {
            UNROLL(i, COUNT) loaded[i] = static_cast<const Floats*>(start)[at(i)];
            return;
        }
        UNROLL(i, COUNT) {
            u64 narrow = static_cast<const u64*>(start)[at(i)];
            loaded[i] = {{float_of(u32(narrow)), float_of(narrow >> 32)}};
        }
    }

    template <u32 COUNT> DEVICE void widen(Floats (&loaded)[COUNT]) const {
        auto word = [&](u32 i, u32 place) { return bits_of(loaded[i].at[place]); };
        if (element == ELEMENT_F16) {
            UNROLL(i, COUNT) loaded[i] = widen_quad<true>(word(i, 0), word(i, 1));
        } else if (element != ELEMENT_F32) {
            UNROLL(i, COUNT) loaded[i] = widen_quad<false>(word(i, 0), word(i, 1));
        }
    }
};
