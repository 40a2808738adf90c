// Applies a row's bias and penalties, a tile a workgroup. See `penalties.wgsl` for the method and
// its bounds.

#import sample/penalties

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    if (invocation.group.x < tile_count()) {
        open_request();
        _ = patch_tile(invocation.group.x);
    }
}
