// Writes a tile's winners in column order, after those of earlier tiles. The threshold is exact, so
// the row has min(k, length) of them. A workgroup may take several tiles.

#import select/device_select

fn scatter_tile(row: Row, tile: u32, threshold: Threshold) {
    let flags = flag_tile(row, tile, threshold);
    let placement = scan_flags(flags, threshold, load_tile_counts(row, tile));
    var slot = placement.first_slot;
    for (var bits = placement.selected; bits != 0u; bits &= bits - 1u) {
        let column = 8u * first_flagged_octet(tile) + firstTrailingBit(bits);
        store_winner(row, params.winners_in_scratch, slot, column);
        slot++;
    }
}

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
        scatter_tile(row, tile, threshold);
    }
}
