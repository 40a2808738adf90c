// One round of radix selection over the whole device: adds the keys of one or more tiles that are
// still in the window to the row's histogram of their next byte.
//
// Padding is counted too. It ranks last, and k is clamped to the length, so it is never chosen.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    if (invocation.group.x >= tile_count()) {
        return;
    }
    atomicStore(&bins[thread], 0u);
    let window = window_after(params.round);
    workgroupBarrier();
    for (var tile = invocation.group.x; tile < tile_count(); tile += groups_across()) {
#unroll step OCTETS
        tally_octet(window, load_octet(tile_octet(tile, step)));
#endunroll
    }
    workgroupBarrier();
    let count = atomicLoad(&bins[thread]);
    if (count != 0u) {
        atomicAdd(&scratch[histogram_place(params.round)], count);
    }
}
