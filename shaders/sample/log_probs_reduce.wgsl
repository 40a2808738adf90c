// For log-probabilities: writes a tile's chunk maxima, and the sum of its exponentials relative to
// its best key. That sum is at most the tile's size, and scratch has room for whole tiles.

#import select/chunk_max
#import sample/log_probs

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let adjusted_row = open_row(invocation.group.y);
    start_workgroup();
    let tile = invocation.group.x;
    let distribution = open_distribution(open_request(adjusted_row));
    let row = distribution.row;
    if (!distribution.is_wanted || tile >= tile_count(row)) {
        return;
    }
    let keys = load_tile(row, tile);
    write_chunk_maxima(row, tile, keys);
    let top = workgroup_max(thread_max(keys));
    let top_score = score_of(distribution.scale, top);
    var sum = 0.0;
#unroll step OCTETS
#unroll i 8
    let key = keys[step][i / 4u][i % 4u];
    let is_kept = keeps(distribution.cutoff, key, 8u * tile_octet(tile, step) + i);
    sum += select(0.0, relative_exp(distribution.scale, top_score, key), is_kept);
#endunroll
#endunroll
    sum = workgroup_add_exps(sum);
    if (thread < 2u) {
        scratch[4u * partial_at(row, tile) + thread] = select(top, bitcast<u32>(sum), thread == 1u);
    }
}
