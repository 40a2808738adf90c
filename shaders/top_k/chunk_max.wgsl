// Streams one or more tiles and writes the best key of each run of 32 values.
//
// A tile that holds any of a long enough row writes all its runs, and scratch has room for whole
// tiles.

#import select/chunk_max
#import select/direct

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    if (!needs_maxima(params.k)) {
        return;
    }
    for (var tile = invocation.group.x; tile < tile_count(); tile += groups_across()) {
        write_run_maxima(tile, load_tile(tile));
    }
}
