// One workgroup a row finds the best k through a shortlist, orders them, and writes all k slots.
//
// The list never grows past CAPACITY: see `shortlist.wgsl`.

#import shortlist
#import output
#import scratch_quads

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let k = min(params.k, row.length);
    for (var slot = k + thread; slot < params.k; slot += THREADS) {
        write_entry(slot, NONE);
    }
    if (k == 0u) {
        return;
    }
    atomicStore(&bins[thread], 0u);
    let listed = shortlist(k);

#if RANK_BY_COUNTING
    let count = settle_list(listed, k, max(k, COUNTING_MAX));
    for (var first = 0u; first < count; first += THREADS / 4u) {
        let entry = first + thread / 4u;
        let rank = rank_by_counting(entry, count);
        if (entry < count && rank < k && thread % 4u == 0u) {
            write_entry(rank, list_columns[entry]);
        }
    }
#else
    settle_list(listed, k, k);
#if RANK_BY_SORTING
    sort_list(k);
#endif
    for (var slot = thread; slot < k; slot += THREADS) {
        write_entry(slot, list_columns[slot]);
    }
#endif
}
