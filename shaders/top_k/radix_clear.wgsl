// Clears a row's histograms: one bin a thread for each byte of the key, which is what the plan
// reserves.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    for (var round = 0u; round < ELEMENT_BYTES; round++) {
        atomicStore(&scratch[own_bin_at(row, round)], 0u);
    }
}
