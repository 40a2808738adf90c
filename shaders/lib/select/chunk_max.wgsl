// The best key of each chunk of 32 values, in scratch, which has room for whole tiles. The best k
// values lie in the best k chunks, with equal maxima going to the lower chunk.

#import load/row

fn maxima_at(row: Row) -> u32 {
    return row.scratch + params.candidates_offset;
}

// Those values take one round, and chunks save nothing once the best k of them are all of the row.
fn needs_maxima(row: Row, k: u32) -> bool {
    return row.length > max(DIRECT_VALUES, 8u * CHUNK_OCTETS * k);
}

// The kernels that read maxima do so four at a time. The rest is for those that write them.
#if !SCRATCH_QUADS
#import load/tile

fn write_chunk_maximum(row: Row, octet: u32, keys: Octet) {
    let best = quad_max(octet_max(keys));
    if (thread % CHUNK_OCTETS == 0u) {
        scratch[maxima_at(row) + octet / CHUNK_OCTETS] = best;
    }
}
#endif
