// One workgroup a row applies its filters. A row with a small top-k is drawn here. For any other,
// it finds the kept prefix: a short row then races here, and a long one leaves it in scratch.
//
// The bounds are those of `shortlist.wgsl`, `prefix.wgsl` and `request.wgsl`.

#import settle
#import route
#import records
#if HAS_SHORTLIST
#import draw
#endif
#if HAS_PREFIX
#import prefix
#endif
#if RACES_HERE
#import race
#endif
#import scratch_quads

// This thread's share of the row's best key, and of whether it holds a NaN.
fn own_summary() -> vec2<u32> {
    var summary = vec2(0u);
#if RUNS
    let records = own_tile_records();
    summary = max(records[0].xy, records[1].xy);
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
    open_route();
#if HAS_SHORTLIST
    let summary = own_summary();
#endif
    if (route == ROUTE_REFUSED) {
        refuse_row();
        return;
    }

    var standing = Standing(0u);
    var prefix = WHOLE_ROW;
#if HAS_SHORTLIST
    if (route == ROUTE_SHORTLIST) {
        standing = draw_from_shortlist() + Standing(0u, 0u, 0u, summary.y * NAN_TALLY);
    }
#endif
#if HAS_PREFIX
    if (route == ROUTE_PREFIX) {
        prefix = find_prefix(summary.x);
    }
#endif
    if (route != ROUTE_SHORTLIST) {
        if (LONG_ROWS + REPORTS != 0u && thread == 0u) {
            scratch[prefix_record()] = vec4(prefix.key, prefix.end_column, 0u, 0u);
        }
#if RACES_HERE
        for (var tile = 0u; tile < tile_count(); tile++) {
            standing = merge_standings(standing, race_tile(tile, prefix));
            standing.w = clamp_tally(standing.w);
        }
#else
        return;
#endif
    }
    settle_row(standing);
}
