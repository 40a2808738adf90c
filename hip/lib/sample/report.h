// What a row's result has beside its token, for those who ask: how many tokens were kept, and
// log-probabilities. It asks for no more best tokens than the row and the results hold. The other
// bounds are those of `select/chunk_list` and `select/best_tokens`.
#pragma once

#include "log_probs.h"
#include "partials.h"
#include "results.h"
#include "routes.h"

template <class Surveyed> DEVICE u32 count_kept(const Surveyed& surveyed, Cutoff cutoff) {
    u32 count = 0;
    surveyed.for_octets(surveyed.chunks_within(cutoff), [&](u32 octet, const Keys<1>& keys) {
        count += count_ones(cutoff.kept_bits(keys, octet));
    });
    return surveyed.group.sum(count);
}

template <class Surveyed>
DEVICE ExpSum sum_kept(const Surveyed& surveyed, const MaxScore& max_score, Cutoff cutoff) {
    // A float would lose the small terms of a long row.
    u64 sum = 0;
    surveyed.for_octets(surveyed.chunks_within(cutoff), [&](u32 octet, const Keys<1>& keys) {
        KEEP_ROLLED
        for (u32 bits = cutoff.kept_bits(keys, octet); bits != 0; bits &= bits - 1) {
            sum += mass_at(max_score.distance(keys.at(lowest_bit(bits))));
        }
    });
    return {max_score.top, float(surveyed.group.sum(sum)) * 0x1p-40f};
}

template <bool LONG_ROWS>
DEVICE void report_log_probs(const Routes<LONG_ROWS>& routes, Outcome outcome) {
    Claimant& group = routes.group;
    auto open_distribution = [&] {
        auto stage = routes.open();
        Distribution distribution(stage.request);
        stage.surveyed.row = distribution.row;
        stage.surveyed.maxima = distribution.is_raw ? RAW_MAXIMA : MAXIMA;
        return stage;
    };
    u32 count;
    {
        auto [request, surveyed] = open_distribution();
        count = lesser(request.header[SLOT_BEST_COUNT], request.args.params.most_best);
        count = lesser(count, request.row.length);
        if (count > (surveyed.maxima == MAXIMA ? uniform(routes.ranked) : 0)) {
            count = rank_listed(find_best(surveyed, strided_maxima(surveyed), count).count, count);
        }
    }

    auto [request, surveyed] = open_distribution();
    Distribution distribution(request);
    const Row& row = distribution.row;
    Cutoff cutoff = distribution.is_cut ? outcome.cutoff : Cutoff::keep_all();
    u32 drawn = row.key(outcome.token);
    ExpSum total;
    if (LONG_ROWS && !distribution.is_cut) {
        u32 tiles = divide_up(row.length, request.args.constants.tile_values);
        total = merge_exp_sums(
            group, distribution.scale, tile_exp_sum_words(row, 0), PARTIAL_WORDS, tiles);
    } else {
        u32 top = routes.summary.top;
        if constexpr (!LONG_ROWS) {
            Quad best = strided_maxima(surveyed);
            top = group.max(
                greater(greater(best.word[0], best.word[1]), greater(best.word[2], best.word[3])));
        }
        total = sum_kept(surveyed, {distribution.scale, top}, cutoff);
    }

    Candidate candidate;
    Token own = by_rank()[group.thread];
    if (group.thread < count && cutoff.keeps(own.key, own.column())) {
        candidate = {
            own.column(), key_float(own.key), log_prob(own.key, total, distribution.temperature)};
    }
    write_log_probs(
        request.args, request.batch_row, log_prob(drawn, total, distribution.temperature),
        candidate);
}
