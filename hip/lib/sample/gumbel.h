// Gumbel noise from Threefry-4x32 with 13 rounds: the twin of `src/exact/gumbel.rs`.
#pragma once

#include "../base/fixed.h"

struct Noise {
    u32 seed_low, seed_high, stream, position;

    // Sixteen bits for each token of an octet: the high halves of their words, or with 1 the low.
    DEVICE Quad halves(u32 octet, u32 which) const {
        const u32 rotations[8][2] = {
            {10, 26},
            {11, 21},
            {13, 27},
            {23, 5},
            {6, 20},
            {17, 11},
            {25, 10},
            {18, 20},
        };
        const u32 parity = 0x1BD11BDA ^ seed_low ^ seed_high ^ stream;
        const u32 schedule[5] = {seed_low, seed_high, stream, 0, parity};
        Quad x = {{octet, position, 0, which}};
        UNROLL(round, 13) {
            if (round % 4 == 0) {
                UNROLL(i, 4) x.word[i] += schedule[(round / 4 + i) % 5];
                x.word[3] += round / 4;
            }
            UNROLL(side, 2) {
                u32& sum = x.word[2 * side];
                u32& mixed = x.word[(round + side) % 2 == 0 ? 1 : 3];
                u32 rotation = rotations[round % 8][side];
                sum += mixed;
                mixed = (mixed << rotation | mixed >> (32 - rotation)) ^ sum;
            }
        }
        return x;
    }

    static DEVICE u32 half_of(Quad halves, u32 token) {
        u64 early = u64(halves.word[1]) << 32 | halves.word[0];
        u64 late = u64(halves.word[3]) << 32 | halves.word[2];
        return u16((token & 4 ? late : early) >> token % 4 * 16);
    }

    DEVICE u32 word(u32 token) const {
        return half_of(halves(token / 8, 0), token) << 16 | half_of(halves(token / 8, 1), token);
    }
};

DEVICE u32 gumbel(u32 word) {
    bool small = word < 0x80000000;
    u32 odd = (small ? word : ~word) << 1 | 1;
    u32 zeros = leading_zeros(odd);
    u32 normal = odd << zeros;
    // Both cases share one polynomial.
    u32 fraction = (small ? word : ~normal) >> 7;
    u32 product = times_fraction(polynomial(LogRatio{}, fraction), small ? normal >> 8 : fraction);
    u32 inner = small ? product : ((zeros + 1) << 24) + (product >> 4);
    return negative_log2(inner) + (small ? (zeros + 4) << 24 : 0) - (2 << 24);
}

DEVICE u32 most_gumbel(u32 high_half) {
    return (high_half == 0 ? 39 : leading_zeros(high_half) - 9) << 24;
}
