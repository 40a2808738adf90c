// Clears a row's histograms: one bin a thread for each byte of the key, which is what the plan
// reserves. In a paged top-k it also clears the status, which several workgroups may set.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    for (var round = 0u; round < ELEMENT_BYTES; round++) {
        atomicStore(&scratch[own_bin_at(row, round)], 0u);
    }
#if PAGED
    if (thread == 0u) {
        clear_status(row.index);
    }
#endif
}
