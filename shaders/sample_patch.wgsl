// Applies a row's bias and penalties, a span of tokens a workgroup. See `patching.wgsl` for the
// method and its bounds.

#import patching

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    if (invocation.group.x * PATCH_SPAN < row.length) {
        open_request();
        patch_span(invocation.group.x);
    }
}
