// Counts a tile's keys above the k-th best and equal to it, into the tile's two words of scratch.
// A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and a tile's counts fit 16 bits.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    if (invocation.group.x >= tile_count()) {
        return;
    }
    let cut = final_cut();
    for (var tile = invocation.group.x; tile < tile_count(); tile += groups_across()) {
        let counts = workgroup_add(pack_counts(mark_tile(tile, cut)));
        if (thread == 0u) {
            store_tile_counts(tile, unpack_counts(counts));
        }
    }
}
