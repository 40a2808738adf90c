// Applies a row's bias and penalties, a tile a workgroup. The library's file of this name has the
// method and its bounds.

#import sample/penalties

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    if (as_uniform(invocation.group.x < tile_count(row))) {
        _ = adjust_tile(open_request(row), invocation.group.x);
    }
}
