// Ranks the best k of a shortlist, and calls `keep_ranked(rank, key, column)` for each. A rank is
// the number of entries that are ahead, so each is given once.

#import list
#import held

fn rank_list(count: u32, k: u32) {
    var keys = Held();
    var columns = Held();
#unroll i HELD
    if (i * THREADS + thread < count) {
        columns[i] = list_columns[i * THREADS + thread];
        keys[i] = load_key(columns[i]);
    }
#endunroll
    if (count <= COUNTING_MAX) {
#unroll i HELD
        if (i * THREADS < COUNTING_MAX) {
            list_keys[i * THREADS + thread] = keys[i];
        }
#endunroll
        workgroupBarrier();
        rank_among_all(count, k);
    } else {
        rank_within_bins(keys, columns, count, k);
    }
}

// Four threads count what is ahead of an entry. The list is in column order, and ends in padding.
fn rank_among_all(count: u32, k: u32) {
    for (var first = 0u; first < count; first += THREADS / 4u) {
        let entry = min(first + thread / 4u, count - 1u);
        let key = list_keys[entry];
        // Ties are ahead in earlier fours, and in the entry's own four up to the entry.
        let own_four = entry & ~3u;
        var ahead = u32((thread % 4u < entry % 4u) & (list_keys[own_four + thread % 4u] == key));
        if (first + thread / 4u < count) {
            for (var four = thread % 4u * 4u; four < count; four += 16u) {
                let bar = key - u32(four < own_four);
#unroll i 4
                ahead += u32(list_keys[four + i] > bar);
#endunroll
            }
        }
        let rank = quad_add(ahead);
        if ((first + thread / 4u < count) & (rank < k) & (thread % 4u == 0u)) {
            keep_ranked(rank, key, list_columns[entry]);
        }
    }
}

// A counting sort by bin leaves an entry only its own bin's few to compare with. Where ties or an
// outlier crowd one bin, a sort is faster.
fn rank_within_bins(keys: Held, columns: Held, count: u32, k: u32) {
    let window = held_window(keys, HELD, KEY_PADDING);
    var arrivals = Held();
#unroll i HELD
    if (keys[i] != KEY_PADDING) {
        arrivals[i] = atomicAdd(&bins[(window.high - keys[i]) >> window.shift], 1u);
    }
#endunroll
    workgroupBarrier();
    let own_count = atomicLoad(&bins[thread]);
    let scan = workgroup_scan(own_count | (u32(own_count > CROWDED_BIN) << 16u));
    atomicStore(&bins[thread], (scan.before & 0xFFFFu) | (own_count << 16u));
    workgroupBarrier();

    var starts_and_counts = Held();
#unroll i HELD
    if (keys[i] != KEY_PADDING) {
        starts_and_counts[i] = atomicLoad(&bins[(window.high - keys[i]) >> window.shift]);
        let place = (starts_and_counts[i] & 0xFFFFu) + arrivals[i];
        list_keys[place] = keys[i];
        list_columns[place] = columns[i];
    }
#endunroll
    if (scan.total > 0xFFFFu) {
        sort_list(count);
        for (var rank = thread; rank < k; rank += THREADS) {
            keep_ranked(rank, list_keys[rank], list_columns[rank]);
        }
        return;
    }
    workgroupBarrier();
#unroll i HELD
    let start = starts_and_counts[i] & 0xFFFFu;
    if ((keys[i] != KEY_PADDING) & (start < k)) {
        var rank = start;
        for (var other = start; other < start + (starts_and_counts[i] >> 16u); other++) {
            rank += u32(list_keys[other] + u32(list_columns[other] < columns[i]) > keys[i]);
        }
        if (rank < k) {
            keep_ranked(rank, keys[i], columns[i]);
        }
    }
#endunroll
}
