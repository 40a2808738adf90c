// Lists exactly the best k of the keys in a workgroup's registers, in any order: a whole row's, or
// its candidates'.
//
// Radix selection stops at the edge: a range that holds the k-th best and at most EDGE keys, which
// one pass usually finds. A longer tie goes on by its columns. The keys above the edge claim their
// slots, and its own are ranked by counting. So k slots of `candidate_columns` are written. The edge
// borrows `candidate_keys`, and the bins must be clear.

#import select/workgroup_select

const_assert 2u * EDGE <= CAPACITY && 4u * EDGE <= THREADS;

// A key in the place of one, in the same order, that tells the keys of a tie apart. It may be
// above KEY_MAX.
fn untied(row: Row, tie: KeyRange, key: u32, column: u32) -> u32 {
    return select(select(KEY_PADDING, NONE, key > tie.low), row.length - column, key == tie.low);
}

fn untied_range(row: Row, tie: KeyRange) -> KeyRange {
    return key_range(1u, row.length, tie.above, tie.inside);
}

// Flags for (above the edge, in it) get their first places in those two lists.
fn claim_places(flags: Flags) -> vec2<u32> {
    return unpack_counts(claim(pack_counts(flags)));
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

#if ONE_ROUND
fn column_of(bit: u32) -> u32 {
    return 8u * (bit / 8u * THREADS + thread) + bit % 8u;
}

// The first pass spreads only the EDGE_OCTAVES below the best key, where the k-th usually is.
fn list_best_of_row(input: Input, k: u32) {
    const WINDOW = EDGE_OCTAVES << firstTrailingBit(INFINITY_BITS);
    let source = row_source(input.row);
    var keys = input.keys;
    var own = KEY_PADDING;
#unroll step SPAN
    own = max(own, octet_max(keys[step]));
#endunroll
    let top = workgroup_max(own);
    var edge = key_range(max(top, WINDOW) - WINDOW + 1u, top, 0u, 0u);
    loop {
#unroll step SPAN
        if (has_step(source, 0u, step)) {
            count_octet(edge, keys[step]);
        }
#endunroll
        edge = narrow_by_bins(edge, k);
        if (as_uniform(edge.inside == 0u)) {
            edge = key_range(KEY_NAN, top, 0u, 0u);
        } else if (as_uniform(edge.inside <= EDGE)) {
            break;
        } else if (edge.low == edge.high) {
#unroll step SPAN
#unroll i 8
            let key = keys[step][i / 4u][i % 4u];
            keys[step][i / 4u][i % 4u] = untied(input.row, edge, key, column_of(8u * step + i));
#endunroll
#endunroll
            edge = untied_range(input.row, edge);
        }
    }
    var flags = Flags(0u);
#unroll step SPAN
    if (has_step(source, 0u, step)) {
        flags.x |= flag_octet(keys[step], Threshold(edge.high, 0u), 8u * step).x;
        flags.y |= flag_octet(keys[step], Threshold(edge.low - 1u, 0u), 8u * step).x;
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
}
#else
// The threads have at least k.
fn list_best_candidates(row: Row, own: OwnCandidates, k: u32) {
    var keys = own.keys;
    var edge = range_of_items(keys, ITEMS_PER_THREAD, KEY_PADDING);
    loop {
#unroll i ITEMS_PER_THREAD
        count_key(edge, keys[i], 1u);
#endunroll
        edge = narrow_by_bins(edge, k);
        if (as_uniform(edge.inside <= EDGE)) {
            break;
        }
        if (edge.low == edge.high) {
#unroll i ITEMS_PER_THREAD
            keys[i] = untied(row, edge, keys[i], own.columns[i]);
#endunroll
            edge = untied_range(row, edge);
        }
    }
    var flags = Flags(0u);
#unroll i ITEMS_PER_THREAD
    flags |= select(Flags(0u), Flags(1u << i), vec2(keys[i] > edge.high, keys[i] >= edge.low));
#endunroll
    var places = claim_places(Flags(flags.x, flags.y ^ flags.x));
#unroll i ITEMS_PER_THREAD
    if (keys[i] > edge.high) {
        candidate_columns[places.x] = own.columns[i];
        places.x++;
    } else if (keys[i] >= edge.low) {
        list_in_edge(places.y, keys[i], own.columns[i]);
        places.y++;
    }
#endunroll
    settle_edge(edge, k);
}
#endif
