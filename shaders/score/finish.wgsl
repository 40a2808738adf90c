// One workgroup a row merges what `score/reduce` left for the tiles of the row's length, and a
// thread writes each named token's log-probability and rank. An id outside the row is not looked up.

#import softmax/log_sum_exp
#import softmax/scored

var<workgroup> ranks_so_far: array<atomic<u32>, MAX_SCORED>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    atomicStore(&ranks_so_far[thread], 1u);
    start_workgroup();
    let tiles = divide_up(row.length, TILE_VALUES);
    for (var place = thread; place < tiles * params.k; place += THREADS) {
        let at = row.scratch + place / params.k * scored_tile_words() + 2u + place % params.k;
        atomicAdd(&ranks_so_far[place % params.k], scratch[at]);
    }
    let total = merge_exp_sums(asked_scale(), row.scratch, scored_tile_words(), tiles);
    if (thread >= params.k) {
        return;
    }
    var result = vec2(NONE);
    if (named_id(row) < row.length) {
        let key = scored_key(asked_transform(), load_key(row, named_id(row)));
        let own = log_prob(key, total, params.temperature);
        result.x = select(FLOAT_SIGN | FLOAT_INFINITY, own, key > KEY_WORST_INFINITY);
        result.y = atomicLoad(&ranks_so_far[thread]);
    }
    log_probs[params.log_probs_at + row.index * params.k + thread] = result.x;
    ranks[params.ranks_at + row.index * params.k + thread] = result.y;
}
