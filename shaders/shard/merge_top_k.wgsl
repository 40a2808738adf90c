// Merges the shards' top-k of a row. Each entry has a thread, and its rank is its own place and the count
// of each other shard's entries that are ahead, by a binary search. A tie goes to the shard with the lower
// tokens. The first k threads also fill the spare slots.
//
// A shard's count is clamped to its room, and only a rank below k is written.

#import select/values
#import softmax/log_sum_exp
#import shard/tiling

fn record_of(shard: u32) -> u32 {
    return params.gathered_at + shard * params.record_words;
}

fn most_offers() -> u32 {
    return min(params.k, params.columns);
}

fn offered_count(shard: u32) -> u32 {
    return min(shard_ranges[shard].y, most_offers());
}

// `entry` counts through all the rows.
fn offered_bits(shard: u32, entry: u32) -> u32 {
    const PER_WORD = 4u / ELEMENT_BYTES;
    let word = gathered[record_of(shard) + params.values_offset + entry / PER_WORD];
    return select(word, (word >> (entry % 2u * 16u)) & 0xFFFFu, PER_WORD == 2u);
}

fn offered_key(shard: u32, entry: u32) -> u32 {
    return keys_of(key_bits(vec4(offered_bits(shard, entry)))).x;
}

fn write_entry(slot: u32, token: u32, bits: u32) {
    let at = params.indices_at + (slot << params.wide_ids);
    indices[at] = token;
    if (params.wide_ids != 0u) {
        indices[at + 1u] = select(0u, NONE, token == NONE);
    }
    if (params.values_at != NONE) {
        store_value(params.values_at + slot, bits);
    }
}

fn rank_of(own: u32, first_entry: u32, place: u32) -> u32 {
    let key = offered_key(own, first_entry + place);
    var rank = place;
    for (var shard = 0u; (shard < params.shards) & (rank < params.k); shard++) {
        let count = select(offered_count(shard), 0u, shard == own);
        let bar = key - u32(shard_ranges[shard].x < shard_ranges[own].x);
        var ahead = 0u;
        for (var step = 1u << firstLeadingBit(count | 1u); step > 0u; step /= 2u) {
            if (ahead + step <= count && offered_key(shard, first_entry + ahead + step - 1u) > bar) {
                ahead += step;
            }
        }
        rank += ahead;
    }
    return rank;
}

fn merge_log_sum_exp(index: u32, is_bad: bool) {
    let at = record_of(own_shard()) + params.log_sum_exp_offset + 2u * (params.first_row + index);
    let is_own = (thread < params.shards) & !is_bad;
    let own = select(0u, keys_of(vec4(gathered[at] ^ FLIP)).x, is_own);
    let top = workgroup_max(own);
    let log_sum = bitcast<f32>(select(0u, gathered[at + 1u], own > KEY_WORST_INFINITY));
    let factor = relative_exp(asked_scale(), score_of(asked_scale(), top), own);
    let total = ExpSum(top, workgroup_add_exps(exp(log_sum) * factor));
    if (thread == 0u) {
        write_log_sum_exp(index, total);
    }
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    let index = invocation.group.y;
    let differs = gathered[record_of(own_shard()) + SENT_SETTINGS] != params.agreed;
    let is_bad = are_bad_shards(note_ranges(record_of(own_shard())) | differs);
    if (as_uniform((invocation.group.x == 0u) & (params.log_sum_exp_at != NONE))) {
        merge_log_sum_exp(index, is_bad);
    }
    let own = invocation.group.x * THREADS + thread;
    if (own == 0u) {
        status[params.statuses_at + index] = select(0u, STATUS_BAD_SHARDS, is_bad);
    }
    if ((own < params.k) & (is_bad | (own >= params.columns))) {
        let infinity = select(0x7F800000u >> (32u - 8u * ELEMENT_BYTES), 0x7C00u, IS_F16 == 1u);
        let sign = (1u - SMALLEST) << (8u * ELEMENT_BYTES - 1u);
        write_entry(index * params.k + own, NONE, sign | infinity);
    }
    let shard = own / max(most_offers(), 1u);
    let place = own % max(most_offers(), 1u);
    if (!is_bad && shard < params.shards && place < offered_count(shard)) {
        let first_entry = (params.first_row + index) * most_offers();
        let rank = rank_of(shard, first_entry, place);
        if (rank < params.k) {
            let column = gathered[record_of(shard) + TOP_K_HEADER + first_entry + place];
            let bits = offered_bits(shard, first_entry + place);
            write_entry(index * params.k + rank, shard_ranges[shard].x + column, bits);
        }
    }
}
