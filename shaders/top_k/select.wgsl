// One workgroup a row finds candidates, orders the best k of them, and writes all k slots.
//
// They never grow past CAPACITY: see `select/workgroup_select`.

#import select/output

#if RANK_BY_COUNTING
#import select/rank
#else
#import select/workgroup_select

// Keeps exactly the best k, in column order, once all have been read.
fn trim_candidates(row: Row, count: u32, k: u32) {
    let own = load_own_candidates(row, thread * ITEMS_PER_THREAD, 1u, count);
    var threshold = Threshold(KEY_PADDING, 0u);
    if (count > k) {
        let range = range_of_items(own.keys, ITEMS_PER_THREAD, KEY_PADDING);
        threshold = radix_select(range, own.keys, ITEMS_PER_THREAD, k, k);
    }
    var flags = Flags(0u);
#unroll i ITEMS_PER_THREAD
    flags |= flag_key(own.keys[i], threshold, i);
#endunroll
    let placement = scan_flags(flags, threshold, vec2(0u));
    var slot = placement.first_slot;
#unroll i ITEMS_PER_THREAD
    if ((placement.selected & (1u << i)) != 0u) {
#if RANK_BY_SORTING
        candidate_keys[slot] = own.keys[i];
        candidate_columns[slot] = own.columns[i];
#else
        write_entry(row, slot, own.columns[i]);
#endif
        slot++;
    }
#endunroll
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let k = min(params.k, row.length);
    for (var slot = k + thread; slot < params.k; slot += THREADS) {
        write_entry(row, slot, NONE);
    }
    if (k == 0u) {
        return;
    }
#if RANK_BY_COUNTING
    start_ranking();
    rank_best(open_input(row), k);
#else
    atomicStore(&bins[thread], 0u);
    trim_candidates(row, find_candidates(open_input(row), k, false), k);
#endif
#if RANK_BY_SORTING
    sort_candidates(k);
    for (var slot = thread; slot < k; slot += THREADS) {
        write_entry(row, slot, candidate_columns[slot]);
    }
#endif
}
