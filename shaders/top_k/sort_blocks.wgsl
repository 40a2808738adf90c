// Sorts each block of up to CAPACITY winners into rank order, in place. The winners are columns
// that `top_k/radix_scatter` wrote, so they lie inside the row.

#import select/candidates
#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    let first = invocation.group.x * CAPACITY;
    if (as_uniform(first >= winner_count(row))) {
        return;
    }
    let count = min(winner_count(row) - first, CAPACITY);
    for (var entry = thread; entry < count; entry += THREADS) {
        let column = load_winner(row, params.winners_in_scratch, first + entry);
        candidate_columns[entry] = column;
        candidate_keys[entry] = load_key(row, column);
    }
    sort_candidates(count);
    for (var entry = thread; entry < count; entry += THREADS) {
        store_winner(row, params.winners_in_scratch, first + entry, candidate_columns[entry]);
    }
}
