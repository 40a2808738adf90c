// The best key of each chunk of 32 values, in scratch, which has room for whole tiles. The best k
// values lie in the best k chunks, with equal maxima going to the lower chunk.
#pragma once

#include "../load/tile.h"

DEVICE u32* chunk_maxima(const Arguments& args, const Row& row) {
    return row.scratch + args.params.candidates_offset;
}

// The chunks' second best keys follow their maxima, at a multiple of the largest tile's chunks.
DEVICE u32* chunk_seconds(const Arguments& args, const Row& row) {
    u32 chunks = divide_up(row.length, LARGEST_TILE) * (LARGEST_TILE / CHUNK);
    return chunk_maxima(args, row) + chunks;
}

// Chunks save nothing once the best k of them are all of the row. The candidates have room for all
// the chunks of such a row.
DEVICE bool needs_maxima(const Arguments& args, const Row& row, u32 k) {
    return row.length > greater(args.constants.direct_values, CHUNK * k);
}

template <u32 OCTETS>
DEVICE void write_chunk_maxima(u32* maxima, Octets<OCTETS> places, const Keys<OCTETS>& keys) {
    UNROLL(step, OCTETS) {
        u32 best = quad_max(keys.max_of(step));
        if (places.octet[step] % CHUNK_OCTETS == 0)
            maxima[places.octet[step] / CHUNK_OCTETS] = best;
    }
}

// Each chunk's second best key. That may skip keys that equal the best.
template <u32 OCTETS>
DEVICE void write_chunk_seconds(u32* seconds, Octets<OCTETS> places, const Keys<OCTETS>& keys) {
    UNROLL(step, OCTETS) {
        u32 best = KEY_PADDING, second = KEY_PADDING;
        UNROLL(i, 8) {
            second = greater(second, lesser(best, keys.octet[step][i]));
            best = greater(best, keys.octet[step][i]);
        }
        second = quad_max(best == quad_max(best) ? second : best);
        if (places.octet[step] % CHUNK_OCTETS == 0)
            seconds[places.octet[step] / CHUNK_OCTETS] = second;
    }
}
