// Sums a tile's weights relative to its own maximum, so the sum is from 1 to the tile's size.
// A row of one tile is done here; otherwise the pair goes to the tile's two words of scratch.
//
// Scratch has room for every tile of the largest shape, and tiles past the row write nothing.

#import tile
#import log_sum

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    row.flip = 0u;
    let tile = invocation.group.x;
    if (tile > 0u && tile >= tile_count()) {
        return;
    }
    let keys = load_tile(tile);
    let top = workgroup_max(thread_max(keys));
    let top_score = score_of(asked_scale(), top);
    var sum = 0.0;
#unroll step OCTETS
#unroll i 8
    sum += relative_weight(asked_scale(), top_score, keys[step][i / 4u][i % 4u]);
#endunroll
#endunroll
    sum = workgroup_add_weights(sum);
    if (thread == 0u) {
#if ONE_TILE
        write_log_sum_exp(Weights(top, sum));
#else
        scratch[row.scratch + 2u * tile] = top;
        scratch[row.scratch + 2u * tile + 1u] = bitcast<u32>(sum);
#endif
    }
}
