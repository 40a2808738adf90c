// Writes the best key of each run of 32 values in a tile. Scratch has room for whole tiles.

#import load/tile
#import base/scratch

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

// With HAS_CUTOFF, also each run's second best. That may skip keys that equal the best.
fn write_run_maxima(tile: u32, keys: TileKeys) {
#unroll step OCTETS
    let run = tile_octet(tile, step) / RUN_OCTETS;
    let best = quad_max(octet_max(keys[step]));
    if (thread % RUN_OCTETS == 0u) {
        scratch[maxima_at() + run] = best;
    }
#if HAS_CUTOFF
    let own = octet_best_two(keys[step]);
    let second = quad_max(select(own.x, own.y, own.x == best));
    if (thread % RUN_OCTETS == 0u) {
        scratch[seconds_at() + run] = second;
    }
#endif
#endunroll
}
