// One workgroup a row finds candidates, orders the best k of them, and writes all k slots.
//
// They never grow past CAPACITY: see `select/workgroup_select`.

#import select/output

#if RANK_BY_COUNTING
#import select/rank
#else
#import select/workgroup_select

#if NOMINEES
#import select/nominees
#endif

// This thread's candidates, and how many there are in all.
fn own_candidates(row: Row, k: u32, count: ptr<function, u32>) -> OwnCandidates {
#if NOMINEES
    if (has_nominees(row)) {
        *count = collect_nominees(row);
    }
    if (*count != 0u) {
        var own = OwnCandidates();
#unroll i ITEMS_PER_THREAD
        let entry = i * THREADS + thread;
        own.keys[i] = select(KEY_PADDING, candidate_keys[entry], entry < *count);
        own.columns[i] = candidate_columns[entry];
#endunroll
        return own;
    }
#endif
    *count = find_candidates(open_input(row), k, ANY_ORDER == 1u);
    return load_own_candidates(row, thread * ITEMS_PER_THREAD, 1u, *count);
}

// Out of column order, the ties that lose are found by selecting among their columns.
fn drop_later_ties(row: Row, own: OwnCandidates, threshold: Threshold) -> Items {
    var inverted = Items();
#unroll i ITEMS_PER_THREAD
    inverted[i] = select(0u, ~own.columns[i], own.keys[i] == threshold.key);
#endunroll
    let columns = key_range(0u - row.length, NONE, 0u, 0u);
    let ties = threshold.ties;
    let last = radix_select(columns, inverted, ITEMS_PER_THREAD, ties, ties).key;
    var keys = own.keys;
#unroll i ITEMS_PER_THREAD
    keys[i] = select(keys[i], KEY_PADDING, inverted[i] - 1u < last);
#endunroll
    return keys;
}

// Keeps exactly the best k, in the candidates' order, once all have been read.
fn trim_candidates(row: Row, k: u32) {
    var count = 0u;
    var own = own_candidates(row, k, &count);
    var threshold = Threshold(KEY_PADDING, 0u);
    if (count > k) {
        let range = range_of_items(own.keys, ITEMS_PER_THREAD, KEY_PADDING);
        threshold = radix_select(range, own.keys, ITEMS_PER_THREAD, k, k);
    }
    if ((ANY_ORDER == 1u) & (threshold.ties != 0u)) {
        own.keys = drop_later_ties(row, own, threshold);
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
    trim_candidates(row, k);
#endif
#if RANK_BY_SORTING
    sort_candidates(k);
    for (var slot = thread; slot < k; slot += THREADS) {
        write_entry(row, slot, candidate_columns[slot]);
    }
#endif
}
