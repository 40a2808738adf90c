// Completes all k of a row's entries, and fills the spare ones. A workgroup takes CAPACITY slots.
// Slots stop at k, and the winners are columns of the row.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    let end = min((invocation.group.x + 1u) * CAPACITY, params.k);
    for (var slot = invocation.group.x * CAPACITY + thread; slot < end; slot += THREADS) {
        if (slot < winner_count(row)) {
            write_entry(row, slot, indices[index_at(row, slot)]);
        } else {
            write_entry(row, slot, NONE);
        }
    }
}
