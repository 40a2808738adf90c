// One workgroup merges the shards' ranked lists, one after another. A token's new rank is its own and
// the count of the other list's that are ahead, by a binary search.
//
// Each count is clamped to k, which is at most the list's room and the threads.

#import select/best_tokens
#import shard/gathered
#import shard/parts

struct SentList {
    // Where a record has its first token, and its count.
    offset: u32,
    count_word: u32,
    // At least 1.
    k: u32,
}

// This thread's token of a shard's list, and the list's count.
fn fetch_sent(all: Gathered, list: SentList, shard: u32, batch_row: u32) -> vec3<u32> {
    let at = sent_at(min(shard, params.shards - 1u), batch_row);
    let place = at + list.offset + 2u * min(thread, list.k - 1u);
    let count = select(0u, min(gathered[at + list.count_word], list.k), is_counted(all, at));
    return vec3(gathered[place], gathered[place + 1u], count);
}

fn is_ranked_ahead(token: vec2<u32>, other: vec2<u32>) -> bool {
    return keeps(Cutoff(other.x, other.y), token.x, token.y);
}

// Leaves the best k in `by_rank`, and returns how many there are.
fn merge_lists(all: Gathered, list: SentList, batch_row: u32) -> u32 {
    var held = 0u;
    var next = fetch_sent(all, list, 0u, batch_row);
    for (var shard = 0u; shard < params.shards; shard++) {
        let sent = next;
        next = fetch_sent(all, list, shard + 1u, batch_row);
        listed_tokens[thread] = sent.xy;
        workgroupBarrier();
        let old = by_rank[thread];
        // How many held tokens are ahead of the sent one, and how many sent ones of the held.
        var ahead = vec2(0u);
#unroll i 9
        const step = SMALL_K >> i;
        let tried = min(ahead + step, vec2(SMALL_K)) - 1u;
        let passes = vec2(
            is_ranked_ahead(by_rank[tried.x], sent.xy), is_ranked_ahead(listed_tokens[tried.y], old));
        ahead += select(vec2(0u), vec2(step), passes & (ahead + step <= vec2(held, sent.z)));
#endunroll
        workgroupBarrier();
        if ((thread < sent.z) & (thread + ahead.x < list.k)) {
            by_rank[thread + ahead.x] = sent.xy;
        }
        if ((thread < held) & (thread + ahead.y < list.k)) {
            by_rank[thread + ahead.y] = old;
        }
        held = min(held + sent.z, list.k);
    }
    workgroupBarrier();
    // It is the same in every thread, but a compiler cannot see that.
    return workgroup_max(held);
}

// The key of a token that was offered, and its raw one.
fn offered_keys(token: u32, batch_row: u32) -> vec2<u32> {
    let range = shard_ranges[thread];
    let at = sent_at(workgroup_max(select(0u, own_shard(), token - range.x < range.y)), batch_row);
    let entry = min(thread, MOST_OFFERS - 1u);
    let place = at + SENT_HEADER + 2u * entry;
    let raw = select(place, at + RAWS_OFFSET + entry, HAS_RAWS);
    let is_own = (thread < gathered[at + SENT_OFFERS]) & (gathered[place + 1u] == token);
    return workgroup_max_pair(select(vec2(0u), vec2(gathered[place], gathered[raw]), is_own));
}
