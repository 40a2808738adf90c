// Merges the shards' top-k of a row. Each entry has a thread, and its rank is its own place and the
// count of each other shard's entries that are ahead, by a binary search. A tie goes to the shard
// with the lower tokens. The first k threads also fill the spare slots.
//
// A shard's count is clamped to its room, and only a rank below k is written.

#include "../lib/select/output.h"
#include "../lib/shard/tiling.h"
#include "../lib/softmax/log_sum_exp.h"

namespace merge_top_k {

DEVICE const u32* record_of(const Arguments& args, u32 shard) {
    return args.gathered + shard * args.params.record_words;
}

DEVICE u32 most_offers(const Arguments& args) { return lesser(args.params.k, args.params.columns); }

DEVICE u32 first_entry(const Arguments& args) {
    return (args.params.first_row + group_y()) * most_offers(args);
}

// A shard's values for the workgroup's row.
DEVICE Row offered(const Arguments& args, u32 shard) {
    u32 element = args.constants.element,
        skipped = first_entry(args) << (element == ELEMENT_F32 ? 2 : 1);
    const u8* values =
        reinterpret_cast<const u8*>(record_of(args, shard) + args.params.values_offset);
    u32 count = lesser(shard_ranges()[shard].count, most_offers(args));
    return {group_y(), values + skipped, element, count, args.constants.smallest ? FLOAT_SIGN : 0};
}

DEVICE u32 rank_of(const Arguments& args, u32 own, u32 place) {
    u32 key = offered(args, own).key(place), rank = place;
    KEEP_ROLLED
    for (u32 shard = 0; shard < args.params.shards && rank < args.params.k; shard++) {
        Row other = offered(args, shard);
        u32 count = shard == own ? 0 : other.length, ahead = 0;
        u32 bar = key - (shard_ranges()[shard].first < shard_ranges()[own].first);
        KEEP_ROLLED
        for (u32 step = 1u << highest_bit(count | 1); step > 0; step /= 2) {
            if (ahead + step <= count && other.key(ahead + step - 1) > bar) ahead += step;
        }
        rank += ahead;
    }
    return rank;
}

DEVICE void merge_log_sum_exp(Workgroup& group, const Arguments& args, bool is_bad) {
    const Params& params = args.params;
    const u32* sent = record_of(args, own_shard(args))
        + (params.log_sum_exp_offset + 2 * (params.first_row + group_y()));
    u32 own = group.thread < params.shards && !is_bad ? key_of(sent[0]) : KEY_PADDING;
    float sum = own > KEY_WORST_INFINITY ? rough_exp2(float_of(sent[1]) * 1.442695f) : 0.0f;
    MaxScore max_score = {asked_scale(args), group.max(own)};
    ExpSum total = {max_score.top, sum_exps(group, sum * relative_exp(max_score, own))};
    if (group.thread == 0) write_log_sum_exp(args, Row{group_y()}, total);
}

}  // namespace merge_top_k

DEVICE void shard_merge_top_k(const Arguments& args) {
    using namespace merge_top_k;
    Workgroup group(SAMPLER_THREADS);
    const Params& params = args.params;
    const u32* header = record_of(args, own_shard(args));
    bool differs = header[SENT_SETTINGS] != params.agreed;
    bool is_bad = are_bad_shards(group, args, note_ranges(args, header) | differs);
    if (group_x() == 0 && args.log_sum_exp) merge_log_sum_exp(group, args, is_bad);
    u32 own = group_x() * SAMPLER_THREADS + group.thread;
    if (own == 0) args.status[group_y()] = is_bad ? STATUS_BAD_SHARDS : 0;
    if (own < params.k && (is_bad || own >= params.columns))
        write_entry<false>(args, offered(args, 0), own, NONE);

    u32 shard = own / greater(most_offers(args), 1u), place = own % greater(most_offers(args), 1u);
    if (is_bad || shard >= params.shards || place >= offered(args, shard).length) return;
    u32 rank = rank_of(args, shard, place);
    if (rank >= params.k) return;
    Row row = offered(args, shard);
    u32 column = record_of(args, shard)[TOP_K_HEADER + first_entry(args) + place];
    row_indices(args, row).write(rank, shard_ranges()[shard].first + column);
    write_value(args, row, rank, place);
}
