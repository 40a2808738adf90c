// Writes a tile's winners in column order, after those of earlier tiles. The cut is exact, so
// the row has min(k, length) of them. A workgroup may take several tiles.

#import select/device_select

fn scatter_tile(tile: u32, cut: Cut) {
    let placement = place_marks(mark_tile(tile, cut), cut, load_tile_counts(tile));
    var slot = placement.first_slot;
    for (var bits = placement.chosen; bits != 0u; bits &= bits - 1u) {
        let column = 8u * first_marked_octet(tile) + firstTrailingBit(bits);
        store_winner(params.list_in_scratch, slot, column);
        slot++;
    }
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    if (invocation.group.x >= tile_count()) {
        return;
    }
    let cut = final_cut();
    for (var tile = invocation.group.x; tile < tile_count(); tile += groups_across()) {
        scatter_tile(tile, cut);
    }
}
