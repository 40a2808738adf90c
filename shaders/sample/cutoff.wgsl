// One workgroup finds a row's cutoff, and leaves it in scratch for Gumbel-max.
//
// The bounds are those of `softmax/cutoff`, `softmax/cutoff_refine` and `sample/request`.

#import softmax/cutoff
#import sample/partials
#import sample/request

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(row);
    let route = route_of(request);
#if CHUNKED
    let partials = own_partials(row);
#endif
    if (route < ROUTE_CUTOFF) {
        return;
    }
    var cutoff = KEEP_ALL;
    if (route == ROUTE_CUTOFF) {
#if CHUNKED
        cutoff = find_cutoff(row, request.filters, max(partials[0].x, partials[1].x));
#else
        cutoff = find_cutoff(row, request.filters, own_summary(row).x);
#endif
    }
    if (thread == 0u) {
        store_cutoff(row, cutoff);
    }
}
