// One workgroup a row rescales the tiles' sums to the row's maximum and adds them, reading only
// the tiles of the row's length, which `log_sum_reduce` has written.

#import log_sum

@group(0) @binding(3) var<storage, read_write> scratch: array<vec2<u32>>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    var top = KEY_PADDING;
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        top = max(top, scratch[row.scratch / 2u + tile].x);
    }
    top = workgroup_max(top);
    var sum = 0.0;
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        let part = scratch[row.scratch / 2u + tile];
        sum += bitcast<f32>(part.y) * relative_weight(scaled(top), part.x);
    }
    sum = workgroup_add_weights(sum);
    if (thread == 0u) {
        write_log_sum_exp(top, sum);
    }
}
