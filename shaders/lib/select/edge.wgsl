// Lists exactly the best k of the keys in a workgroup's registers, in any order.
//
// Radix selection stops at the edge: a range that holds the k-th best and at most EDGE keys, which
// one pass usually finds. The keys above it claim their slots, and its own are ranked by counting.
// So k slots of `candidate_columns` are written. The edge borrows `candidate_keys`, and the bins must
// be clear.

#import select/workgroup_select

const_assert 2u * EDGE <= CAPACITY && 4u * EDGE <= THREADS;

fn is_edge(range: KeyRange, k: u32) -> bool {
    return is_narrow(range, k) | (range.inside <= EDGE);
}

// Flags for (above the edge, in it) get their first places in those two lists.
fn claim_places(flags: Flags) -> vec2<u32> {
    return unpack_counts(claim(pack_counts(flags)));
}

fn flag_beside(edge: KeyRange, key: u32, bit: u32) -> Flags {
    let sides = vec2(key > edge.high, (key >= edge.low) & (key <= edge.high));
    return select(Flags(0u), Flags(1u << bit), sides);
}

fn list_in_edge(place: u32, key: u32, column: u32) {
    candidate_keys[2u * place] = key;
    candidate_keys[2u * place + 1u] = column;
}

// Four threads count what is ahead of each of its keys.
fn settle_edge(edge: KeyRange, k: u32) {
    finish_claims();
    let place = min(thread / 4u, EDGE - 1u);
    let key = candidate_keys[2u * place];
    let column = candidate_keys[2u * place + 1u];
    var ahead = 0u;
    if (thread / 4u < edge.inside) {
        for (var four = thread % 4u * 4u; four < edge.inside; four += 16u) {
#unroll i 4
            let is_earlier = candidate_keys[2u * (four + i) + 1u] < column;
            let is_ahead = candidate_keys[2u * (four + i)] + u32(is_earlier) > key;
            ahead += u32(is_ahead & (four + i < edge.inside));
#endunroll
        }
    }
    let slot = edge.above + quad_add(ahead);
    if ((thread / 4u < edge.inside) & (slot < k) & (thread % 4u == 0u)) {
        candidate_columns[slot] = column;
    }
}

// An empty edge, below all of a range.
fn below(range: KeyRange, k: u32) -> KeyRange {
    return KeyRange(range.low, range.low - 1u, k, 0u, 0u);
}

// Of a tie that is too long for the edge, those that lose are found by selecting among their columns.
fn drop_later_ties(row: Row, own: OwnCandidates, key: u32, ties: u32) -> Items {
    var inverted = Items();
#unroll i ITEMS_PER_THREAD
    inverted[i] = select(0u, ~own.columns[i], own.keys[i] == key);
#endunroll
    let columns = key_range(0u - row.length, NONE, 0u, 0u);
    let last = radix_select(columns, inverted, ITEMS_PER_THREAD, ties, ties).key;
    var keys = own.keys;
#unroll i ITEMS_PER_THREAD
    keys[i] = select(keys[i], KEY_PADDING, inverted[i] - 1u < last);
#endunroll
    return keys;
}

// The threads have at least k candidates.
fn list_best_candidates(row: Row, own: OwnCandidates, k: u32) {
    var edge = range_of_items(own.keys, ITEMS_PER_THREAD, KEY_PADDING);
    loop {
#unroll i ITEMS_PER_THREAD
        count_key(edge, own.keys[i], 1u);
#endunroll
        edge = narrow_by_bins(edge, k);
        continuing {
            break if is_edge(edge, k);
        }
    }
    var keys = own.keys;
    if (edge.inside > EDGE) {
        if (edge.above + edge.inside > k) {
            keys = drop_later_ties(row, own, edge.low, k - edge.above);
        }
        edge = below(edge, k);
    }
    var flags = Flags(0u);
#unroll i ITEMS_PER_THREAD
    flags |= flag_beside(edge, keys[i], i);
#endunroll
    var places = claim_places(flags);
#unroll i ITEMS_PER_THREAD
    if ((flags.x & (1u << i)) != 0u) {
        candidate_columns[places.x] = own.columns[i];
        places.x++;
    }
    if ((flags.y & (1u << i)) != 0u) {
        list_in_edge(places.y, keys[i], own.columns[i]);
        places.y++;
    }
#endunroll
    settle_edge(edge, k);
}

#if ONE_ROUND
fn column_of(bit: u32) -> u32 {
    return 8u * (bit / 8u * THREADS + thread) + bit % 8u;
}

// The same for a whole row, with no guess. It fails if the k-th best is more than EDGE_OCTAVES below
// the best, or in a crowd.
fn list_best_of_row(input: Input, k: u32) -> bool {
    const WINDOW = EDGE_OCTAVES << firstTrailingBit(INFINITY_BITS);
    let source = row_source(input.row);
    var own = KEY_PADDING;
#unroll step SPAN
    own = max(own, octet_max(input.keys[step]));
#endunroll
    let top = workgroup_max(own);
    var edge = key_range(max(top, WINDOW) - WINDOW + 1u, top, 0u, 0u);
    loop {
#unroll step SPAN
        if (has_step(source, 0u, step)) {
            count_octet(edge, input.keys[step]);
        }
#endunroll
        edge = narrow_by_bins(edge, k);
        continuing {
            break if is_edge(edge, k) | (edge.inside > source.octets);
        }
    }
    if (edge.inside - 1u >= EDGE) {
        return false;
    }
    var flags = Flags(0u);
#unroll step SPAN
    if (has_step(source, 0u, step)) {
        flags.x |= flag_octet(input.keys[step], Threshold(edge.high, 0u), 8u * step).x;
        flags.y |= flag_octet(input.keys[step], Threshold(edge.low - 1u, 0u), 8u * step).x;
    }
#endunroll
    flags.y ^= flags.x;
    var places = claim_places(flags);
    for (var bits = flags.y; bits != 0u; bits &= bits - 1u) {
        let column = column_of(firstTrailingBit(bits));
        list_in_edge(places.y, load_key(input.row, column), column);
        places.y++;
    }
    for (var bits = flags.x; bits != 0u; bits &= bits - 1u) {
        candidate_columns[places.x] = column_of(firstTrailingBit(bits));
        places.x++;
    }
    settle_edge(edge, k);
    return true;
}
#endif
