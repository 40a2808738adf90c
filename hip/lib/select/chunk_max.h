// The best key of each chunk of 32 values, in scratch, which has room for whole tiles. The best k
// values lie in the best k chunks, with equal maxima going to the lower chunk.
#pragma once

#include "../load/tile.h"

DEVICE u32* chunk_maxima(const Arguments& args, const Row& row) {
    return row.scratch + args.params.candidates_offset;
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
