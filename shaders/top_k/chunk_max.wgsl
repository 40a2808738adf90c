// Streams one or more tiles and writes the best key of each chunk of 32 values.
//
// A tile that holds any of a long enough row writes all its chunks, and scratch has room for whole
// tiles.

#import select/chunk_max

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    if (as_uniform(!needs_maxima(row, params.k))) {
        return;
    }
    for (var tile = invocation.group.x; as_uniform(tile < tile_count(row)); tile += grid_stride()) {
        let keys = load_tile(row, tile);
#unroll step OCTETS
        write_chunk_maximum(row, tile_octet(tile, step), keys[step]);
#endunroll
    }
}
