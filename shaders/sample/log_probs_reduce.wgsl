// For log-probabilities: writes a tile's run maxima, and the sum of its tokens' weights relative
// to its best key. That sum is at most the tile's size, and scratch has room for whole tiles.

#import select/chunk_max
#import sample/log_probs

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let tile = invocation.group.x;
    let report = open_report();
    if (!report.is_wanted || tile >= tile_count()) {
        return;
    }
    let keys = load_tile(tile);
    write_run_maxima(tile, keys);
    let top = workgroup_max(thread_max(keys));
    let top_score = score_of(report.scale, top);
    var sum = 0.0;
#unroll step OCTETS
#unroll i 8
    let key = keys[step][i / 4u][i % 4u];
    let is_kept = is_in_prefix(report.prefix, key, 8u * tile_octet(tile, step) + i);
    sum += select(0.0, relative_weight(report.scale, top_score, key), is_kept);
#endunroll
#endunroll
    sum = workgroup_add_weights(sum);
    if (thread < 2u) {
        scratch[4u * tile_record(tile) + thread] = select(top, bitcast<u32>(sum), thread == 1u);
    }
}
