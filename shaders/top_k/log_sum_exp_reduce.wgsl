// Sums a tile's exponentials relative to its own maximum, so the sum is from 1 to the tile's size.
// A row of one tile is done here; otherwise the pair goes to the tile's two words of scratch.
// A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and tiles past the row write nothing.

#import load/tile
#import softmax/log_sum_exp

fn reduce_tile(row: Row, tile: u32) {
    let keys = load_tile(row, tile);
    let top = workgroup_max(thread_max(keys));
    let top_score = score_of(asked_scale(), top);
    var sum = 0.0;
#unroll step OCTETS
    // Padding adds nothing, but SwiftShader never finishes compiling a loop with no branch here.
    if (8u * tile_octet(tile, step) < row.length) {
#unroll i 8
        sum += relative_exp(asked_scale(), top_score, keys[step][i / 4u][i % 4u]);
#endunroll
    }
#endunroll
    sum = workgroup_add_exps(sum);
    if (thread == 0u) {
#if ONE_TILE
        write_log_sum_exp(row.index, ExpSum(top, sum));
#else
        scratch[row.scratch + 2u * tile] = top;
        scratch[row.scratch + 2u * tile + 1u] = bitcast<u32>(sum);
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
    for (var tile = invocation.group.x; as_uniform(tile < tile_count(row)); tile += grid_stride()) {
        reduce_tile(row, tile);
    }
#endif
}
