// Finds a tile's best key and the lowest column that holds it. A row of one tile is done here, and so
// is one whose workgroups hand over. Otherwise the pair goes to the tile's two words of scratch. A
// workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and tiles past the row write nothing. A row
// that hands over has columns and workgroups that fit a word together.

#import workgroup/reduce_scan
#import load/tile
#import select/output
#if HANDS_OVER
#import workgroup/hand_over
#endif

fn reduce_tile(row: Row, tile: u32) -> vec2<u32> {
    let keys = load_tile(row, tile);
    let own = thread_max(keys);
    let top = workgroup_max(own);
    // Inverted, the lowest column is the largest, and 0 stands for NONE.
    var inverted = 0u;
    if (own == top && top != KEY_PADDING) {
#unroll step OCTETS
#unroll i 8
        let column = 8u * tile_octet(tile, step) + i;
        inverted = max(inverted, select(0u, ~column, keys[step][i / 4u][i % 4u] == top));
#endunroll
#endunroll
    }
    return vec2(top, workgroup_max(inverted));
}

#if HANDS_OVER
fn reduce_and_hand_over(row: Row, workgroup: u32) {
    const COLUMN_BITS = 32u - COUNT_BITS;
    const COLUMNS = NONE >> COUNT_BITS;
    var best = 0lu;
    for (var tile = workgroup; tile < tile_count(row); tile += grid_stride()) {
        let winner = reduce_tile(row, tile);
        best = max(best, (u64(winner.x) << COLUMN_BITS) | u64(winner.y & COLUMNS));
    }
    let workgroups = clamp(tile_count(row), 1u, grid_stride());
    if ((thread == 0u) & (workgroup < workgroups)) {
        if (is_last_to_raise(row.index, workgroups, &best)) {
            write_entry_alone(row, 0u, select(~u32(best) & COLUMNS, NONE, row.length == 0u));
        }
    }
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
#if HANDS_OVER
    reduce_and_hand_over(row, invocation.group.x);
#else
#if ONE_TILE
    let winner = reduce_tile(row, 0u);
    if (thread == 0u) {
        write_entry_alone(row, 0u, ~winner.y);
    }
#else
    for (var tile = invocation.group.x; as_uniform(tile < tile_count(row)); tile += grid_stride()) {
        let winner = reduce_tile(row, tile);
        if (thread == 0u) {
            scratch[row.scratch / 2u + tile] = winner;
        }
    }
#endif
#endif
}
