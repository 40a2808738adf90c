// One round of radix selection over the whole device: adds a tile's keys that are still in the
// window to the row's histogram of their next byte.
//
// Padding is counted too. It ranks last, and k is clamped to the length, so it is never chosen.

#import radix

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let tile = invocation.group.x;
    if (tile * TILE >= row.length) {
        return;
    }
    atomicStore(&bins[thread], 0u);
    let window = window_after(params.round);
    workgroupBarrier();
#unroll step OCTETS
    tally_octet(window, load_octet((tile * OCTETS + step) * THREADS + thread));
#endunroll
    workgroupBarrier();
    let count = atomicLoad(&bins[thread]);
    if (count != 0u) {
        atomicAdd(&scratch[histogram_place(params.round)], count);
    }
}
