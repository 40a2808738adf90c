// Streams one or more tiles and writes the best key of each chunk of 32 values.
//
// A tile that holds any of a long enough row writes all its chunks, and scratch has room for whole
// tiles.

#import select/chunk_max

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    if (!needs_maxima(row, params.k)) {
        return;
    }
    for (var tile = invocation.group.x; tile < tile_count(row); tile += grid_stride()) {
        write_chunk_maxima(row, tile, load_tile(row, tile));
    }
}
