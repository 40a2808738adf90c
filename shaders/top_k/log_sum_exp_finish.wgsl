// One workgroup a row rescales the tiles' sums to the row's maximum and adds them, reading only
// the tiles of the row's length, which `top_k/log_sum_exp_reduce` has written.

#import softmax/log_sum

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let weights = merge_weights(asked_scale(), row.scratch, 2u, divide_up(row.length, TILE_VALUES));
    if (thread == 0u) {
        write_log_sum_exp(weights);
    }
}
