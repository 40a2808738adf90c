// One workgroup merges the shards' ranked lists, one after another. A token's new rank is its own
// and the count of the other list's that are ahead, by a binary search.
//
// Each count is clamped to k, which is at most the list's room and the threads.
#pragma once

#include "../select/best_tokens.h"
#include "gathered.h"
#include "parts.h"

struct SentList {
    // Where a record has its first token, and its count.
    u32 offset, count_word;
    // At least 1.
    u32 k;

    // This thread's token of a shard's list. It gives the list's count too.
    DEVICE Token fetch(const Arguments& args, Gathered all, u32 shard, u32& count) const {
        const u32* sent = sent_by(args, lesser(shard, args.params.shards - 1));
        const u32* own = sent + (offset + 2 * lesser(thread_index(), k - 1));
        count = lesser(sent[count_word], k) * all.counts(sent);
        return {~own[1], own[0]};
    }

    // Leaves the best k in `by_rank`, and returns how many there are.
    DEVICE u32 merge(const Arguments& args, Gathered all) const {
        u32 thread = thread_index(), held = 0, next_count;
        Token next = fetch(args, all, 0, next_count);
        KEEP_ROLLED
        for (u32 shard = 0; shard < args.params.shards; shard++) {
            Token sent = next;
            u32 count = next_count;
            next = fetch(args, all, shard + 1, next_count);
            listed_tokens()[thread] = sent;
            barrier();
            Token old = by_rank()[thread];
            u32 sent_rank = thread + count_ahead(by_rank(), held, sent);
            u32 old_rank = thread + count_ahead(listed_tokens(), count, old);
            barrier();
            if (thread < count && sent_rank < k) by_rank()[sent_rank] = sent;
            if (thread < held && old_rank < k) by_rank()[old_rank] = old;
            held = lesser(held + count, k);
        }
        barrier();
        return uniform(held);
    }

    static DEVICE u32 count_ahead(const Token* ranked, u32 count, Token token) {
        u32 ahead = 0;
        UNROLL(i, 9) {
            u32 tried = ahead + (SMALL_K >> i);
            bool passes =
                (ranked[lesser(tried, SMALL_K) - 1].order() > token.order()) & (tried <= count);
            ahead = opaque_vector(passes ? tried : ahead);
        }
        return ahead;
    }
};

// The key of a token that was offered, and its raw one.
DEVICE Pair offered_keys(Workgroup& group, const Arguments& args, u32 token) {
    u32 thread = group.thread, entry = lesser(thread, args.constants.most_offers - 1);
    const u32* sent =
        sent_by(args, group.max(shard_ranges()[thread].has(token) ? own_shard(args) : 0));
    u32 place = SENT_HEADER + 2 * entry;
    Pair keys = {sent[place], sent[has_raws(args) ? raws_offset(args) + entry : place]};
    bool is_own = (thread < sent[SENT_OFFERS]) & (sent[place + 1] == token);
    return group.max(is_own ? keys : Pair{});
}
