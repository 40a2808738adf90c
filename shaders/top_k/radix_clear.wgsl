// Clears a row's histograms: one bin a thread for each byte of the key, which is what the plan
// reserves.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    for (var round = 0u; round < ELEMENT_BYTES; round++) {
        atomicStore(&scratch[histogram_place(round)], 0u);
    }
}
