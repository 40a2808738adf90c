// One workgroup a row merges its tiles' standings into the result. A row has at most 512 tiles,
// so the tally has room for a NaN from each.

#import standing

@group(0) @binding(3) var<storage, read_write> scratch: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    var standing = Standing(0u);
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        standing = merge_standings(standing, scratch[tile_record(tile)]);
    }
    open_request();
    if (request.route == ROUTE_REFUSED) {
        write_result(NONE, request.refusal, 0u);
    } else if (request.route != ROUTE_SHORTLIST) {
        finish_row(standing);
    }
}
