// As `top_k/chunk_max`, but its tiles are dealt out, and each also lists its nominees.
//
// Dealt tiles cover the same chunks. The other bounds are those of `select/nominees`.

#import select/nominees

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    if (as_uniform(!needs_maxima(row, params.k))) {
        return;
    }
    let ballot = ballot_of(row);
    atomicStore(&bins[thread], 0u);
    for (var tile = invocation.group.x; as_uniform(tile < ballot.tiles); tile += grid_stride()) {
        var raw: array<RawOctet, OCTETS>;
        var keys: TileKeys;
#unroll step OCTETS
        raw[step] = fetch_octet(row, dealt_octet(ballot, tile, step));
#endunroll
#unroll step OCTETS
        keys[step] = decode_octet(row, raw[step], dealt_octet(ballot, tile, step));
        write_chunk_maximum(row, dealt_octet(ballot, tile, step), keys[step]);
#endunroll
        if (as_uniform(has_nominees(row))) {
            nominate(row, ballot, tile, keys);
        }
    }
}
