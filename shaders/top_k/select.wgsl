// One workgroup a row finds the best k through a shortlist, orders them, and writes all k slots.
//
// The list never grows past CAPACITY: see `workgroup_select.wgsl`.

#import select/workgroup_select
#import select/output
#import base/scratch

#if RANK_BY_COUNTING
#import select/rank

fn keep_ranked(rank: u32, key: u32, column: u32) {
    write_entry(rank, column);
}
#else
#import select/trim

fn keep_entry(slot: u32, key: u32, column: u32) {
#if RANK_BY_SORTING
    list_keys[slot] = key;
    list_columns[slot] = column;
#else
    write_entry(slot, column);
#endif
}
#endif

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
#if RANK_BY_COUNTING
    pad_list();
    rank_list(shortlist(k), k);
#else
    trim_list(shortlist(k), k);
#endif
#if RANK_BY_SORTING
    sort_list(k);
    for (var slot = thread; slot < k; slot += THREADS) {
        write_entry(slot, list_columns[slot]);
    }
#endif
}
