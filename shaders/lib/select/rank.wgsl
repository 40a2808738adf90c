// One workgroup ranks a row's best k, for k from 1 to the row's length and at most SMALL_K. A rank
// is the number of candidates that are ahead, so each is given once, whatever their order.

#import select/workgroup_select
#import select/output

// Counting reads a little past the last candidate.
fn start_ranking() {
    atomicStore(&bins[thread], 0u);
#unroll i ITEMS_PER_THREAD
    candidate_columns[i * THREADS + thread] = NONE;
#endunroll
}

// After `start_ranking`.
fn rank_best(input: Input, k: u32) {
    let count = find_candidates(input, k, true);
    let own = load_own_candidates(input.row, thread, THREADS, count);
    if (as_uniform(count <= COUNTING_MAX)) {
        share_keys(own);
        rank_among_all(input.row, count, k);
    } else {
        rank_within_bins(input.row, own, count, k);
    }
}

fn share_keys(own: OwnCandidates) {
#unroll i ITEMS_PER_THREAD
    candidate_keys[i * THREADS + thread] = own.keys[i];
#endunroll
    workgroupBarrier();
}

fn is_ahead(entry: u32, key: u32, column: u32) -> bool {
    let other = candidate_keys[entry];
    return (other > key) | ((other == key) & (candidate_columns[entry] < column));
}

// Four threads count what is ahead of an entry.
fn rank_among_all(row: Row, count: u32, k: u32) {
    for (var first = 0u; as_uniform(first < count); first += THREADS / 4u) {
        let entry = min(first + thread / 4u, count - 1u);
        let key = candidate_keys[entry];
        let column = candidate_columns[entry];
        var ahead = 0u;
        if (first + thread / 4u < count) {
            for (var four = thread % 4u * 4u; four < count; four += 16u) {
#unroll i 4
                ahead += u32(is_ahead(four + i, key, column));
#endunroll
            }
        }
        let rank = quad_add(ahead);
        if ((first + thread / 4u < count) & (rank < k) & (thread % 4u == 0u)) {
            write_entry(row, rank, column);
        }
    }
}

fn bins_by_key(own: OwnCandidates) -> Items {
    let range = range_of_items(own.keys, ITEMS_PER_THREAD, KEY_PADDING);
    var own_bins = Items();
#unroll i ITEMS_PER_THREAD
    own_bins[i] = (range.high - own.keys[i]) >> range.shift;
#endunroll
    return own_bins;
}

// An entry's bin is the number of splitters that are ahead of it: candidates at even steps
// through the list. Those divide ties too, whatever the keys' range.
fn bins_by_splitters(own: OwnCandidates, count: u32) -> Items {
    const_assert SPLITTERS < BINS;
    share_keys(own);
    var own_bins = Items();
    if (thread < count) {
        for (var splitter = 1u; splitter <= SPLITTERS; splitter++) {
            let entry = splitter * count / (SPLITTERS + 1u);
#unroll i ITEMS_PER_THREAD
            own_bins[i] += u32(is_ahead(entry, own.keys[i], own.columns[i]));
#endunroll
        }
    }
    return own_bins;
}

// A counting sort by bin leaves an entry only its own bin's few to compare with. Where ties or an
// outlier crowd the winners into one bin, it starts again with splitters.
fn rank_within_bins(row: Row, own: OwnCandidates, count: u32, k: u32) {
    var own_bins = bins_by_key(own);
    var arrivals = Items();
    var crowd = CROWDED_BIN;
    loop {
#unroll i ITEMS_PER_THREAD
        if (own.keys[i] != KEY_PADDING) {
            arrivals[i] = atomicAdd(&bins[own_bins[i]], 1u);
        }
#endunroll
        workgroupBarrier();
        let size = atomicLoad(&bins[thread]);
        let start = workgroup_scan(size).before;
        atomicStore(&bins[thread], start | (size << 16u));
        if (as_uniform(workgroup_max(select(0u, size, start < k)) <= crowd)) {
            break;
        }
        atomicStore(&bins[thread], 0u);
        own_bins = bins_by_splitters(own, count);
        crowd = CAPACITY;
    }

    var starts_and_sizes = Items();
#unroll i ITEMS_PER_THREAD
    if (own.keys[i] != KEY_PADDING) {
        starts_and_sizes[i] = atomicLoad(&bins[own_bins[i]]);
        let place = (starts_and_sizes[i] & 0xFFFFu) + arrivals[i];
        candidate_keys[place] = own.keys[i];
        candidate_columns[place] = own.columns[i];
    }
#endunroll
    workgroupBarrier();
#unroll i ITEMS_PER_THREAD
    let start = starts_and_sizes[i] & 0xFFFFu;
    if ((own.keys[i] != KEY_PADDING) & (start < k)) {
        var rank = start;
        for (var other = start; other < start + (starts_and_sizes[i] >> 16u); other++) {
            rank += u32(is_ahead(other, own.keys[i], own.columns[i]));
        }
        if (rank < k) {
            write_entry(row, rank, own.columns[i]);
        }
    }
#endunroll
}
