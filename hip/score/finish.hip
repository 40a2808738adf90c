// One workgroup a row merges what `score/reduce` left for the tiles of the row's length, and a
// thread writes each named token's log-probability and rank. An id outside the row is not looked
// up.

#include "../lib/softmax/log_sum_exp.h"
#include "../lib/softmax/scored.h"

DEVICE void score_finish(const Arguments& args) {
    static LDS u32 ranks[MAX_SCORED];
    Workgroup group(STREAM_THREADS);
    ScoredRow scored = {args};
    const Row& row = scored.row;
    ranks[group.thread] = 1;
    barrier();
    u32 tiles = divide_up(row.length, args.constants.tile_values);
    KEEP_ROLLED
    for (u32 place = group.thread; place < tiles * scored.named; place += group.threads) {
        u32 entry = place % scored.named;
        lds_add(&ranks[entry], row.scratch[place / scored.named * scored.tile_words + 2 + entry]);
    }
    ExpSum total = merge_exp_sums(group, asked_scale(args), row.scratch, scored.tile_words, tiles);
    if (group.thread >= scored.named) return;
    u32 id = args.ids[scored.place()], own = NONE;
    if (id < row.length) {
        u32 key = scored.key(id);
        own = key > KEY_WORST_INFINITY ? log_prob(key, total, args.params.temperature)
                                       : FLOAT_MINUS_INFINITY;
    }
    args.log_probs[scored.place()] = own;
    args.ranks[scored.place()] = id < row.length ? ranks[group.thread] : NONE;
}
