// Counts a tile's keys above the k-th best and equal to it, into the tile's two words of scratch.
// Scratch has room for every tile of the largest shape, and a tile's counts fit 16 bits.

#import radix

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let tile = invocation.group.x;
    if (tile * TILE >= row.length) {
        return;
    }
    let counts = workgroup_add(pack_counts(mark_tile(tile, final_cut())));
    if (thread == 0u) {
        store_tile_counts(tile, unpack_counts(counts));
    }
}
