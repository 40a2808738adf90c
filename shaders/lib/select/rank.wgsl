// Ranks the best k of a shortlist, and calls `keep_ranked(rank, key, column)` for each. A rank is
// the number of entries that are ahead, so each is given once, whatever the list's order.

#import select/entries

const ANY_ORDER = true;

// Before the list is made. Counting reads a little past its end.
fn pad_list() {
#unroll i ITEMS_PER_THREAD
    list_columns[i * THREADS + thread] = NONE;
#endunroll
}

fn rank_list(count: u32, k: u32) {
    let own = load_entries(thread, THREADS, count);
    if (count <= COUNTING_MAX) {
        share_keys(own);
        rank_among_all(count, k);
    } else {
        rank_within_bins(own, count, k);
    }
}

fn share_keys(own: Entries) {
#unroll i ITEMS_PER_THREAD
    list_keys[i * THREADS + thread] = own.keys[i];
#endunroll
    workgroupBarrier();
}

fn is_ahead(entry: u32, key: u32, column: u32) -> bool {
    let other = list_keys[entry];
    return (other > key) | ((other == key) & (list_columns[entry] < column));
}

// Four threads count what is ahead of an entry.
fn rank_among_all(count: u32, k: u32) {
    for (var first = 0u; first < count; first += THREADS / 4u) {
        let entry = min(first + thread / 4u, count - 1u);
        let key = list_keys[entry];
        let column = list_columns[entry];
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
            keep_ranked(rank, key, column);
        }
    }
}

fn bins_by_key(own: Entries) -> Held {
    let window = held_window(own.keys, ITEMS_PER_THREAD, KEY_PADDING);
    var own_bins = Held();
#unroll i ITEMS_PER_THREAD
    own_bins[i] = (window.high - own.keys[i]) >> window.shift;
#endunroll
    return own_bins;
}

// An entry's bin is the number of splitters that are ahead of it: entries at even steps through
// the list. Those divide ties too, whatever the keys' range.
fn bins_by_splitters(own: Entries, count: u32) -> Held {
    const_assert SPLITTERS < BINS;
    share_keys(own);
    var own_bins = Held();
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
fn rank_within_bins(own: Entries, count: u32, k: u32) {
    var own_bins = bins_by_key(own);
    var arrivals = Held();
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
        if (workgroup_max(select(0u, size, start < k)) <= crowd) {
            break;
        }
        atomicStore(&bins[thread], 0u);
        own_bins = bins_by_splitters(own, count);
        crowd = CAPACITY;
    }

    var starts_and_sizes = Held();
#unroll i ITEMS_PER_THREAD
    if (own.keys[i] != KEY_PADDING) {
        starts_and_sizes[i] = atomicLoad(&bins[own_bins[i]]);
        let place = (starts_and_sizes[i] & 0xFFFFu) + arrivals[i];
        list_keys[place] = own.keys[i];
        list_columns[place] = own.columns[i];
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
            keep_ranked(rank, own.keys[i], own.columns[i]);
        }
    }
#endunroll
}
