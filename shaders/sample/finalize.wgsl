// Without filters, one workgroup a row merges its tiles' standings into the result. A row has at
// most 512 tiles, so the tally has room for a NaN from each.

#import sample/finalize
#import sample/route
#import sample/partials
#import base/scratch

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
    let records = own_tile_records();
    let standing = merge_standings(records[0], records[1]);
    if (route >= ROUTE_PREFIX) {
        settle_row(standing);
    } else {
        refuse_row();
    }
}
