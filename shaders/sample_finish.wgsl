// One workgroup a row merges its tiles' standings into the result. A row has at most 512 tiles,
// so the tally has room for a NaN from each.

#import settle
#import route
#import records
#import scratch_quads

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    var standing = Standing(0u);
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        standing = merge_standings(standing, scratch[tile_record(tile)]);
    }
    open_route();
    if (route >= ROUTE_PREFIX) {
        settle_row(standing);
    } else if (HAS_SHORTLIST == 0u) {
        // Otherwise `sample_select` has settled the row, and may have stopped its slot since.
        refuse_row();
    }
}
