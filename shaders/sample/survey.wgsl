// The sampler's pass over a tile of a long row. It writes the chunks' records and the tile's
// summary, and for log-probabilities the sum of its exponentials. It may apply bias and penalties
// first, and record what the extra samplers need.
//
// The bounds are those of `select/records` and `sample/penalties` in the library.

#import load/tile
#import sample/log_probs
#import sample/partials
#if ADJUSTS_HERE
#import sample/penalties
#endif
#if RANGED
#import samplers/mass_estimate
#import samplers/moments
#endif
#if HAS_HISTOGRAM
#import softmax/mass_histogram
#endif

#if LOG_PROBS
fn survey_distribution(
    distribution: Distribution, tile: u32, adjusted: TileKeys, adjusted_top: u32
) {
    let row = distribution.row;
    var keys = adjusted;
    var top = adjusted_top;
    if (as_uniform(!row.adjustments.are_on)) {
        keys = load_tile(row, tile);
#unroll step OCTETS
        record_raw_maximum(row, tile_octet(tile, step), keys[step]);
#endunroll
        top = workgroup_max(thread_max(keys));
    }
    let sum = tile_exp_sum(distribution.scale, keys, top).sum;
    if (thread < 2u) {
        scratch[exp_sum_at(row, tile) + thread] = select(top, bitcast<u32>(sum), thread == 1u);
    }
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let tile = invocation.group.x;
    if (as_uniform(tile >= tile_count(row) || is_padding(slot_of(params.first_row + row.index)))) {
        return;
    }
    // Even a refused row is surveyed, so that its loads need not wait for its slot.
    let request = open_request(row);
#if ADJUSTS_HERE
    let keys = load_and_adjust_tile(request, tile);
    let octet = tile_octet(tile, 0u);
    let own = survey_octet(request, octet, numbers_of_keys(row, octet, keys[0]));
#else
    var raw: array<RawOctet, OCTETS>;
    var keys: TileKeys;
    var own = Summary();
#unroll step OCTETS
    raw[step] = fetch_octet(row, tile_octet(tile, step));
#endunroll
#unroll step OCTETS
    let octet = tile_octet(tile, step);
    own = merge_summaries(own, survey_octet(request, octet, decode_numbers(row, raw[step], octet)));
    if (LOG_PROBS + RANGED != 0u) {
        keys[step] = decode_octet(row, raw[step], octet);
    }
#endunroll
#endif
    let summary = workgroup_summary(own);
    if (thread == 0u) {
        scratch[summary_at(row, tile)] = summary.top;
        scratch[summary_at(row, tile) + 1u] = summary.lead;
        scratch[summary_at(row, tile) + 2u] = summary.count;
    }
#if RANGED
    if (as_uniform(estimates_mass(request))) {
        record_mass(request, tile_octet(tile, 0u),
            numbers_of_keys(row, tile_octet(tile, 0u), keys[0]));
    } else if (as_uniform(is_ranged(request) && has_top_n_sigma(request.slot))) {
        record_moments(row, tile, keys[0]);
    }
#endif
#if HAS_HISTOGRAM
    if (tile == 0u) {
#unroll part 3
        scratch[histogram_at(row, part, thread)] = 0u;
#endunroll
    }
#endif
#if LOG_PROBS
    let distribution = open_distribution(request);
    if (as_uniform(wants_log_probs(request) & !distribution.is_cut)) {
        survey_distribution(distribution, tile, keys, summary.top);
    }
#endif
}
