// The best key of each chunk of 32 values, in scratch, which has room for whole tiles. The best k
// values lie in the best k chunks, with equal maxima going to the lower chunk.

#import base/fixed
#import load/row

fn maxima_at(row: Row) -> u32 {
    return row.scratch + params.candidates_offset;
}

// The chunks' second best keys follow their maxima, at a multiple of the largest tile's chunks.
fn seconds_at(row: Row) -> u32 {
    let chunks = divide_up(row.length, LARGEST_TILE) * (LARGEST_TILE / (8u * CHUNK_OCTETS));
    return maxima_at(row) + chunks;
}

#if DIRECT_VALUES
// Those values take one round, and chunks save nothing once the best k of them are all of the row.
fn needs_maxima(row: Row, k: u32) -> bool {
    return row.length > max(DIRECT_VALUES, 8u * CHUNK_OCTETS * k);
}
#endif

// The kernels that read maxima do so four at a time. The rest is for those that write them.
#if !SCRATCH_QUADS
#import load/tile

// The two best of two pairs, each of which has its better key first.
fn best_two(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(max(a.x, b.x), max(min(a.x, b.x), max(a.y, b.y)));
}

fn octet_best_two(keys: Octet) -> vec2<u32> {
    let high = max(keys[0], keys[1]);
    let low = min(keys[0], keys[1]);
    let first = best_two(vec2(high.x, low.x), vec2(high.y, low.y));
    return best_two(first, best_two(vec2(high.z, low.z), vec2(high.w, low.w)));
}

// With HAS_CUTOFF, also each chunk's second best. That may skip keys that equal the best.
fn write_chunk_maxima(row: Row, tile: u32, keys: TileKeys) {
#unroll step OCTETS
    let chunk = tile_octet(tile, step) / CHUNK_OCTETS;
    let best = quad_max(octet_max(keys[step]));
    if (thread % CHUNK_OCTETS == 0u) {
        scratch[maxima_at(row) + chunk] = best;
    }
#if HAS_CUTOFF
    let own = octet_best_two(keys[step]);
    let second = quad_max(select(own.x, own.y, own.x == best));
    if (thread % CHUNK_OCTETS == 0u) {
        scratch[seconds_at(row) + chunk] = second;
    }
#endif
#endunroll
}
#endif
