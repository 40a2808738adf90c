// One workgroup finds where a row's kept prefix ends, and leaves that in scratch for the race.
//
// The bounds are those of `cutoff.wgsl`, `cutoff_refine.wgsl` and `request.wgsl`.

#import softmax/cutoff
#import base/scratch

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
#if CHUNKED
    let records = own_tile_records();
#endif
    if (route < ROUTE_PREFIX) {
        return;
    }
    var prefix = WHOLE_ROW;
    if (route == ROUTE_PREFIX) {
#if CHUNKED
        prefix = find_prefix(max(records[0].x, records[1].x));
#else
        prefix = find_prefix(own_summary().x);
#endif
    }
    if (thread == 0u) {
        scratch[prefix_record()] = vec4(prefix.key, prefix.end_column, 0u, 0u);
    }
}
