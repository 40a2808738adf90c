// One workgroup a row finds candidates, orders the best k of them, and writes all k slots.
//
// They never grow past CAPACITY: see `select/workgroup_select`.

#import select/output

#if RANK_BY_COUNTING
#import select/rank
#else
#if ANY_ORDER
#import select/edge
#if NOMINEES
#import select/nominees
#endif

fn own_candidates(input: Input, k: u32) -> OwnCandidates {
#if NOMINEES
    var count = 0u;
    if (as_uniform(has_nominees(input.row))) {
        count = collect_nominees(input.row);
    }
    if (as_uniform(count != 0u)) {
        var own = OwnCandidates();
#unroll i ITEMS_PER_THREAD
        let entry = i * THREADS + thread;
        own.keys[i] = select(KEY_PADDING, candidate_keys[entry], entry < count);
        own.columns[i] = candidate_columns[entry];
#endunroll
        return own;
    }
#endif
    return load_own_candidates(input.row, thread, THREADS, find_candidates(input, k, true));
}

// Leaves exactly the best k in `candidate_columns`.
fn list_best(input: Input, k: u32) {
#if ONE_ROUND
    list_best_of_row(input, k);
#else
    list_best_candidates(input.row, own_candidates(input, k), k);
#endif
}
#else
#import select/workgroup_select

// Leaves exactly the best k in `candidate_columns`, in their order.
fn list_best(input: Input, k: u32) {
    let count = find_candidates(input, k, false);
    let own = load_own_candidates(input.row, thread * ITEMS_PER_THREAD, 1u, count);
    var threshold = Threshold(KEY_PADDING, 0u);
    if (as_uniform(count > k)) {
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
        candidate_columns[slot] = own.columns[i];
        slot++;
    }
#endunroll
}
#endif
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
#if PAGED
    if (thread == 0u) {
        clear_status(invocation.group.y);
    }
#endif
    let row = open_row(invocation.group.y);
    start_workgroup();
#if PAGED
    storageBarrier();
#endif
    let k = min(params.k, row.length);
    for (var slot = k + thread; slot < params.k; slot += THREADS) {
        write_entry(row, slot, NONE);
    }
    if (as_uniform(k == 0u)) {
        return;
    }
#if RANK_BY_COUNTING
    start_ranking();
    rank_best(open_input(row), k);
#else
    atomicStore(&bins[thread], 0u);
    list_best(open_input(row), k);
    workgroupBarrier();
#if RANK_BY_SORTING
    for (var slot = thread; slot < k; slot += THREADS) {
        candidate_keys[slot] = load_key(row, candidate_columns[slot]);
    }
    sort_candidates(k);
#endif
    for (var place = thread; place < k; place += THREADS) {
        write_entry(row, place, candidate_columns[place]);
    }
#endif
}
