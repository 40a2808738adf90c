// One workgroup ranks a row's best k, so that each can have a thread. k is from 1 to the row's
// length, and at most SHORTLIST_MAX_K, which is at most THREADS.

#import shortlist

struct Ranked {
    key: u32,
    column: u32,
}

var<workgroup> entry_of_rank: array<u32, SHORTLIST_MAX_K>;

fn rank_best(k: u32) {
    atomicStore(&bins[thread], 0u);
    let count = settle_list(shortlist(k), k, max(k, COUNTING_MAX));
    for (var first = 0u; first < count; first += THREADS / 4u) {
        let entry = first + thread / 4u;
        let rank = rank_by_counting(entry, count);
        if (entry < count && rank < k && thread % 4u == 0u) {
            entry_of_rank[rank] = entry;
        }
    }
    workgroupBarrier();
}

// For a rank below k.
fn ranked(rank: u32) -> Ranked {
    let entry = entry_of_rank[rank];
    return Ranked(list_keys[entry], list_columns[entry]);
}
