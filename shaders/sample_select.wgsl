// One workgroup a row applies its filters. A row with a small top-k is drawn here. For any other,
// it finds the kept prefix: a short row then races here, and a long one leaves it in scratch.
//
// The bounds are those of `shortlist.wgsl`, `prefix.wgsl` and `request.wgsl`.

#import standing
#if HAS_SHORTLIST
#import draw
#endif
#if HAS_PREFIX
#import prefix
#endif
#if RACES_HERE
#import race
#endif

@group(0) @binding(3) var<storage, read_write> scratch: array<vec4<u32>>;

// This thread's share of the row's best key, and of whether it holds a NaN.
fn own_summary() -> vec2<u32> {
    var summary = vec2(0u);
#if RUNS
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        summary = max(summary, scratch[tile_record(tile)].xy);
    }
#else
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        let keys = load_octet(octet);
        summary = max(summary, vec2(octet_max(keys), u32(octet_has_nan(keys))));
    }
#endif
    return summary;
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_request();
    if (request.route == ROUTE_REFUSED) {
        write_result(NONE, request.refusal, 0u);
        return;
    }

    var standing = Standing(0u);
    var prefix = WHOLE_ROW;
#if HAS_SHORTLIST
    if (request.route == ROUTE_SHORTLIST) {
        let saw_nan = own_summary().y;
        standing = draw_from_shortlist() + Standing(0u, 0u, 0u, saw_nan * NAN_TALLY);
    }
#endif
#if HAS_PREFIX
    if (request.route == ROUTE_PREFIX) {
        prefix = find_prefix(own_summary().x);
    }
#endif
    if (request.route != ROUTE_SHORTLIST) {
#if RACES_HERE
        for (var tile = 0u; tile < tile_count(); tile++) {
            standing = merge_standings(standing, race_tile(tile, prefix));
            standing.w = clamp_tally(standing.w);
        }
#else
        if (thread == 0u) {
            scratch[prefix_record()] = vec4(prefix.key, prefix.last_column, 0u, 0u);
        }
        return;
#endif
    }
    finish_row(standing);
}
