// Streams a tile and writes the best key of each run of 32 values.
//
// A tile that holds any of the row writes all its runs, and scratch has room for whole tiles.

#import runs

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    let tile = invocation.group.x;
    if (tile < tile_count()) {
        write_run_maxima(tile, load_tile(tile));
    }
}
