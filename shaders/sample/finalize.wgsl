// Without filters, one workgroup a row merges its tiles' draws into the result. A row has at most
// 512 tiles, so the count has room for a NaN from each.

#import sample/finalize
#import sample/partials

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(row);
    let route = route_of(request);
    let partials = own_partials(row);
    let draw = merge_draws(partials[0], partials[1]);
    if (route >= ROUTE_CUTOFF) {
        finalize_row(request, draw);
    } else {
        refuse_row(request);
    }
}
