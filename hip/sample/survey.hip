// The sampler's pass over a tile of a long row. It writes the chunks' records and the tile's
// summary, and for log-probabilities the sum of its exponentials. It may apply bias and penalties
// first, and record the tile's moments.
//
// The bounds are those of `select/records` and `sample/penalties` in the library.

#include "../lib/load/tile.h"
#include "../lib/sample/log_probs.h"
#include "../lib/sample/partials.h"
#include "../lib/sample/penalties.h"
#include "../lib/samplers/mass_estimate.h"
#include "../lib/samplers/moments.h"
#include "../lib/softmax/mass_histogram.h"

template <u32 OCTETS>
DEVICE void survey_distribution(Workgroup& group, const Request& request, Keys<OCTETS> keys) {
    Distribution distribution(request);
    if (distribution.is_cut) return;
    if (distribution.is_raw) {
        Octets<OCTETS> places = tile_octets<OCTETS>(group, group_x());
        Records<true> records(request.args, request.row);
        keys = distribution.row.load(places);
        UNROLL(step, OCTETS)
            records.store(RAW_MAXIMA, places.octet[step], quad_max(keys.max_of(step)));
    }
    ExpSum total = tile_exp_sum(group, distribution.scale, keys);
    if (group.thread == 0) store_exp_sum(tile_exp_sum_words(request.row, group_x()), total);
}

// EXTRAS is for both rules and ranges, which halves the variants.
template <u32 OCTETS, bool ADJUSTS_HERE, bool LOG_PROBS, bool EXTRAS>
DEVICE void sample_survey(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request opened(args);
    u32 tile = group_x();
    // Even a refused row is surveyed, so that its loads need not wait for its slot.
    if (!is_in_row<OCTETS>(group, tile, opened.row) || opened.slot.is_padding()) return;
    Octets<OCTETS> places = tile_octets<OCTETS>(group, tile);
    Numbers<OCTETS> numbers = [&]() -> Numbers<OCTETS> {
        if constexpr (ADJUSTS_HERE) {
            return {opened.row, places, bits_of_keys(load_and_adjust_tile<EXTRAS>(opened, tile))};
        }
        return decode_numbers(opened.row, opened.row.fetch(places));
    }();
    Request request = ADJUSTS_HERE ? opened.reopened() : opened;
    u32 first_octet = request.args.params.token_base / 8;
    Summary summary =
        group.max(survey(request, Records<true>(request.args, request.row), numbers, first_octet));
    if (group.thread == 0) tile_summary(request.row, tile) = summary;
    if constexpr (EXTRAS) {
        if (estimates_mass(request)) {
            record_mass(request, {request.args, request.row}, numbers);
        } else if (request.asks_for(FLAG_RANGED) && has_top_n_sigma(request.slot)) {
            record_moments(group, Records<true>(request.args, request.row), tile, numbers.bits);
        }
    }
    if (args.constants.has_histogram && tile == 0) Bins::in_scratch(request).clear(group.thread);
    if (LOG_PROBS && request.asks_for(FLAG_LOG_PROBS)) {
        survey_distribution(group, request.reopened(), numbers.keys());
    }
}

// Reading the penalty window is bound by latency, which only more workgroups hide.
template <> constexpr u32 RESIDENT_GROUPS<sample_survey<1, true, false, false>> = 5;
