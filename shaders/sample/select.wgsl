// One workgroup a row ends its draw. A row with a small top-k is drawn here. Any other gets its
// Gumbel-max here if it is short, and otherwise only merges its tiles' draws.
//
// The bounds are those of `select/workgroup_select` and `sample/request`.

#import sample/finalize
#import sample/partials
#if HAS_FILTERS
#import sample/small_k
#endif

#if GUMBEL_MAX_HERE
#import sample/gumbel_max

fn draw_from_row(request: Request) -> Draw {
    var cutoff = KEEP_ALL;
#if HAS_CUTOFF
    cutoff = load_cutoff(request.row);
#else
    if (LOG_PROBS == 1u && thread == 0u) {
        store_cutoff(request.row, cutoff);
    }
#endif
    var best = Draw(0u);
    for (var tile = 0u; tile < tile_count(request.row); tile++) {
        let contenders = find_contenders(request, tile, cutoff);
        best = merge_draws(best, draw_contenders(request, tile, contenders));
        best.w = clamp_count(best.w);
    }
    return best;
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(row);
    let route = route_of(request);
#if LONG_ROWS
    // They hold draws if the row has been through `sample/gumbel_max`.
    let partials = own_partials(row);
    let summary = max(partials[0].xy, partials[1].xy);
    var draw = merge_draws(partials[0], partials[1]);
#else
    var summary = vec2(0u);
    var draw = Draw(0u);
#if HAS_FILTERS
    if (ONE_ROUND == 0u && (HAS_CUTOFF == 0u || route == ROUTE_SMALL_K)) {
        summary = own_summary(row);
    }
#endif
#endif
    if (route == ROUTE_REFUSED) {
        refuse_row(request);
        return;
    }
    if (route == ROUTE_SMALL_K || HAS_FILTERS > HAS_CUTOFF) {
#if HAS_FILTERS
        draw = draw_from_small_k(request);
        draw.w += summary.y * SAW_NAN;
#endif
    } else {
#if GUMBEL_MAX_HERE
        draw = draw_from_row(request);
#endif
    }
    finalize_row(request, draw);
}
