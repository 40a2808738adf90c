// Finds a tile's best key and the lowest column that holds it. A row of one tile is done here;
// otherwise the pair goes to the tile's two words of scratch. A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and tiles past the row write nothing.

#import workgroup/reduce_scan
#import load/tile
#import select/output

fn reduce_tile(row: Row, tile: u32) {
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
    inverted = workgroup_max(inverted);
    if (thread == 0u) {
#if ONE_TILE
        write_entry(row, 0u, ~inverted);
#else
        scratch[row.scratch / 2u + tile] = vec2(top, inverted);
#endif
    }
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
#if ONE_TILE
    reduce_tile(row, 0u);
#else
    for (var tile = invocation.group.x; tile < tile_count(row); tile += grid_stride()) {
        reduce_tile(row, tile);
    }
#endif
}
