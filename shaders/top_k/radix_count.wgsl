// Counts a tile's keys above the k-th best and equal to it, into the tile's two words of scratch.
// A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and a tile's counts fit 16 bits.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    if (as_uniform(invocation.group.x >= tile_count(row))) {
        return;
    }
    let threshold = final_threshold(row);
    for (var tile = invocation.group.x; as_uniform(tile < tile_count(row)); tile += grid_stride()) {
        let counts = workgroup_add(pack_counts(flag_tile(row, tile, threshold)));
        if (thread == 0u) {
            store_tile_counts(row, tile, unpack_counts(counts));
        }
    }
}
