// Streams tiles and writes the best key of each run of 32 values. In a large batch a workgroup
// takes several, so that few are started for nothing when rows are far shorter than their buffer.
//
// A tile that holds any of the row writes all its runs, and scratch has room for whole tiles.

#import runs

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    let across = max(MOST_STREAM_GROUPS / params.part_rows, 1u);
    for (var tile = invocation.group.x; tile < tile_count(); tile += across) {
        write_run_maxima(tile, load_tile(tile));
    }
}
