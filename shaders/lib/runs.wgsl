// Writes the best key of each run of 32 values in a tile. Scratch has room for whole tiles.

#import tile
#import scratch_words

fn write_run_maxima(tile: u32, keys: TileKeys) {
#unroll step OCTETS
    let best = quad_max(octet_max(keys[step]));
    if (thread % RUN_OCTETS == 0u) {
        scratch[row.scratch + params.list_offset + tile_octet(tile, step) / RUN_OCTETS] = best;
    }
#endunroll
}
