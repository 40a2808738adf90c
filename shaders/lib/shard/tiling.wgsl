// Whether the shards' tokens make up the vocabulary, which the columns count here. Each shard has a thread.

#import workgroup/reduce_scan

// Each one's first token and their count, cut to the vocabulary.
var<workgroup> shard_ranges: array<vec2<u32>, THREADS>;

// Threads past the last shard stand for that one.
fn own_shard() -> u32 {
    return min(thread, params.shards - 1u);
}

// `header` is where that of the thread's shard starts. Returns whether its range had to be cut.
fn note_ranges(header: u32) -> bool {
    let sent = vec2(gathered[header + SENT_FIRST], gathered[header + SENT_TOKENS]);
    let first = min(sent.x, params.columns);
    let own = vec2(first, min(sent.y, params.columns - first));
    shard_ranges[thread] = own;
    workgroupBarrier();
    return any(own != sent);
}

// With no overlap, the counts add up to at most the vocabulary. `differs` is this thread's own doubt.
fn are_bad_shards(differs: bool) -> bool {
    let own = shard_ranges[thread];
    var is_bad = differs;
    for (var shard = 0u; shard < params.shards; shard++) {
        let other = shard_ranges[shard];
        is_bad |= (shard != own_shard()) & (own.y != 0u) & (own.x - other.x < other.y);
    }
    let found = workgroup_max_and_add(u32(is_bad), select(0u, own.y, thread < params.shards));
    return (found.x != 0u) | (found.y != params.columns);
}
