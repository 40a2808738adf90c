// Fills a row's spare slots, and writes the values of all k. A workgroup takes CAPACITY slots.
// Slots stop at k, and the winners are columns of the row.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    let end = min((invocation.group.x + 1u) * CAPACITY, params.k);
    for (var slot = invocation.group.x * CAPACITY + thread; slot < end; slot += THREADS) {
        if (slot < winner_count()) {
            write_value(slot, indices[index_place(slot)]);
        } else {
            write_entry(slot, NONE);
        }
    }
}
