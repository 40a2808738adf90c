// Whether the shards' tokens make up the vocabulary, which the columns count here. Each shard has a
// thread.
#pragma once

#include "../workgroup/reduce_scan.h"

struct alignas(8) ShardRange {
    u32 first, count;

    DEVICE bool has(u32 token) const { return token - first < count; }
};

// Each one's tokens, cut to the vocabulary.
DEVICE ShardRange* shard_ranges() {
    static LDS ShardRange ranges[SAMPLER_THREADS];
    return ranges;
}

// Threads past the last shard stand for that one.
DEVICE u32 own_shard(const Arguments& args) {
    return lesser(thread_index(), args.params.shards - 1);
}

// `header` is that of the thread's shard. Returns whether its range had to be cut.
DEVICE bool note_ranges(const Arguments& args, const u32* header) {
    ShardRange sent = {header[SENT_FIRST], header[SENT_TOKENS]};
    u32 first = lesser(sent.first, args.params.columns);
    ShardRange own = {first, lesser(sent.count, args.params.columns - first)};
    shard_ranges()[thread_index()] = own;
    barrier();
    return (own.first != sent.first) | (own.count != sent.count);
}

// With no overlap, the counts add up to at most the vocabulary. `differs` is this thread's own
// doubt.
DEVICE bool are_bad_shards(Workgroup& group, const Arguments& args, bool differs) {
    ShardRange own = shard_ranges()[group.thread];
    u32 is_bad = differs, shards = args.params.shards;
    KEEP_ROLLED
    for (u32 shard = 0; shard < shards; shard++)
        is_bad |=
            (shard != own_shard(args)) & (own.count != 0) & shard_ranges()[shard].has(own.first);
    CountedPair found = group.max(CountedPair{{is_bad}, group.thread < shards ? own.count : 0});
    return (found.pair.first != 0) | (found.count != args.params.columns);
}
