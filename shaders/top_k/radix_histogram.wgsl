// One round of radix selection over the whole device: adds the keys of one or more tiles that are
// still in the range to the row's histogram of their next byte.
//
// Padding is counted too. It ranks last, and k is clamped to the length, so it is never selected.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    if (as_uniform(invocation.group.x >= tile_count(row))) {
        return;
    }
    atomicStore(&bins[thread], 0u);
    let range = range_after(row, params.round);
    workgroupBarrier();
    for (var tile = invocation.group.x; tile < tile_count(row); tile += grid_stride()) {
#unroll step OCTETS
        count_octet(range, load_octet(row, tile_octet(tile, step)));
#endunroll
    }
    workgroupBarrier();
    let count = atomicLoad(&bins[thread]);
    if (count != 0u) {
        atomicAdd(&scratch[own_bin_at(row, params.round)], count);
    }
}
