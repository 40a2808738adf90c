// One workgroup a row rescales the tiles' sums to the row's maximum and adds them, reading only
// the tiles of the row's length, which `top_k/log_sum_exp_reduce` has written.

#import load/row
#import softmax/log_sum_exp

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let tiles = divide_up(row.length, TILE_VALUES);
    let total = merge_exp_sums(asked_scale(), row.scratch, 2u, tiles);
    if (thread == 0u) {
        write_log_sum_exp(row.index, total);
    }
}
