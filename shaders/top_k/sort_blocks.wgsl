// Sorts each block of up to CAPACITY winners into rank order, in place. The winners are columns
// that `top_k/radix_scatter` wrote, so they lie inside the row.

#import select/device_select
#import select/candidates

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    let first = invocation.group.x * CAPACITY;
    if (first >= winner_count()) {
        return;
    }
    let count = min(winner_count() - first, CAPACITY);
    for (var entry = thread; entry < count; entry += THREADS) {
        let column = load_winner(params.list_in_scratch, first + entry);
        list_columns[entry] = column;
        list_keys[entry] = load_key(column);
    }
    sort_list(count);
    for (var entry = thread; entry < count; entry += THREADS) {
        store_winner(params.list_in_scratch, first + entry, list_columns[entry]);
    }
}
