// One workgroup a row picks the best of the tiles' winners, reading only the tiles of the row's
// length, which `top_k/argmax_reduce` has written.

#import workgroup/reduce_scan
#import select/output

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    var best = vec2(KEY_PADDING, 0u);
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        let winner = scratch[row.scratch / 2u + tile];
        best = select(best, winner, winner.x > best.x);
    }
    let top = workgroup_max(best.x);
    let inverted = workgroup_max(select(0u, best.y, best.x == top));
    if (thread == 0u) {
        write_entry_alone(row, 0u, ~inverted);
    }
}
