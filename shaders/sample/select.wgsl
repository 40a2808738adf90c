// One workgroup a row ends its draw. A row with a small top-k is drawn here. Any other races
// here if it is short, and otherwise only merges its tiles' standings.
//
// The bounds are those of `workgroup_select.wgsl` and `request.wgsl`.

#import sample/finalize
#import sample/route
#import sample/partials
#if HAS_FILTERS
#import sample/small_k
#endif
#import base/scratch

#if GUMBEL_MAX_HERE
#import sample/gumbel_max

fn race_row() -> Standing {
    var prefix = WHOLE_ROW;
#if HAS_CUTOFF
    prefix = load_prefix();
#else
    if (LOG_PROBS == 1u && thread == 0u) {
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
#if HAS_FILTERS
    if (ONE_ROUND == 0u && (HAS_CUTOFF == 0u || route == ROUTE_SHORTLIST)) {
        summary = own_summary();
    }
#endif
#endif
    if (route == ROUTE_REFUSED) {
        refuse_row();
        return;
    }
    if (route == ROUTE_SHORTLIST || HAS_FILTERS > HAS_CUTOFF) {
#if HAS_FILTERS
        standing = draw_from_shortlist();
        standing.w += (summary.y | u32(only_round_has_nan())) * NAN_TALLY;
#endif
    } else {
#if GUMBEL_MAX_HERE
        standing = race_row();
#endif
    }
    settle_row(standing);
}
