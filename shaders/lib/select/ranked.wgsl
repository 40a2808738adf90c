// One workgroup ranks a row's best k, so that each can have a thread. k is from 1 to the row's
// length, and at most SMALL_K, which is at most THREADS.

#import select/workgroup_select
#import select/rank

struct Ranked {
    key: u32,
    column: u32,
}

var<workgroup> by_rank: array<Ranked, SMALL_K>;

fn keep_ranked(rank: u32, key: u32, column: u32) {
    by_rank[rank] = Ranked(key, column);
}

fn rank_best(k: u32) {
    atomicStore(&bins[thread], 0u);
    pad_list();
    rank_list(shortlist(k), k);
    workgroupBarrier();
}

// For a rank below k.
fn ranked(rank: u32) -> Ranked {
    return by_rank[rank];
}
