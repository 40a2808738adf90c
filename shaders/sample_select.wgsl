// One workgroup a row ends its draw. A row with a small top-k is drawn here. Any other races
// here if it is short, and otherwise only merges its tiles' standings.
//
// The bounds are those of `shortlist.wgsl` and `request.wgsl`.

#import settle
#import route
#import records
#if HAS_SHORTLIST
#import draw
#endif
#import scratch_quads

#if RACES_HERE
#import race

fn race_row() -> Standing {
    var prefix = WHOLE_ROW;
#if HAS_PREFIX
    prefix = load_prefix();
#else
    if (REPORTS == 1u && thread == 0u) {
        scratch[prefix_record()] = vec4(prefix.key, prefix.end_column, 0u, 0u);
    }
#endif
    var standing = Standing(0u);
    for (var tile = 0u; tile < tile_count(); tile++) {
        standing = merge_standings(standing, run_field(tile, screen_tile(tile, prefix)));
        standing.w = clamp_tally(standing.w);
    }
    return standing;
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
#if LONG_ROWS
    // They hold standings if the row has raced.
    let records = own_tile_records();
    let summary = max(records[0].xy, records[1].xy);
    var standing = merge_standings(records[0], records[1]);
#else
    var summary = vec2(0u);
    var standing = Standing(0u);
#if HAS_SHORTLIST
    if (ONE_ROUND == 0u && (HAS_PREFIX == 0u || route == ROUTE_SHORTLIST)) {
        summary = own_summary();
    }
#endif
#endif
    if (route == ROUTE_REFUSED) {
        refuse_row();
        return;
    }
    if (route == ROUTE_SHORTLIST || HAS_SHORTLIST > HAS_PREFIX) {
#if HAS_SHORTLIST
        standing = draw_from_shortlist();
        standing.w += (summary.y | u32(only_round_has_nan())) * NAN_TALLY;
#endif
    } else {
#if RACES_HERE
        standing = race_row();
#endif
    }
    settle_row(standing);
}
