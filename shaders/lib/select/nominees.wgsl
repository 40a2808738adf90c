// Nominees spare a large k its search of the chunks. A row is dealt out to its tiles a chunk at a
// time, so that winners that crowd together spread evenly. Each tile lists its keys above a bar
// that passes a little more than its share of k. If k of all those lie above every bar, the best k
// are among them. Otherwise the chunks are searched after all.
//
// Scratch has a bar for each tile, and then room for NOMINEES or for all that `has_nominees`
// allows.

#import base/fixed
#import base/scratch
#import select/chunk_max
#import select/radix_select

struct Ballot {
    tiles: u32,
    // The winners that a tile has on average.
    share: u32,
    // Each tile has room for 2 to this power of (key, column).
    room_bits: u32,
}

fn ballot_of(row: Row) -> Ballot {
    let tiles = divide_up(row.length, TILE_VALUES);
    let share = divide_up(params.k, max(tiles, 1u));
    return Ballot(tiles, share, firstLeadingBit(2u * share + SPARE_NOMINEES - 1u) + 1u);
}

fn has_nominees(row: Row) -> bool {
    let ballot = ballot_of(row);
    return needs_maxima(row, params.k) & ((ballot.tiles << ballot.room_bits) <= NOMINEES);
}

fn nominee_at(row: Row, slot: u32) -> u32 {
    return row.scratch + params.bins_offset + 2u * slot;
}

#if SCRATCH_QUADS
#import select/candidates

// Fills the candidates and their keys, in any order. Returns how many, or 0 if that proves nothing.
fn collect_nominees(row: Row) -> u32 {
    let ballot = ballot_of(row);
    let pairs = ballot.tiles << (ballot.room_bits - 1u);
    var own: array<vec4<u32>, 4>;
#unroll step 4
    let pair = step * THREADS + thread;
    let words = scratch_quad(nominee_at(row, 2u * min(pair, pairs - 1u)));
    own[step] = select(vec4(0u), words, pair < pairs);
#endunroll
    let bar = workgroup_max(scratch_word(row.scratch + min(thread, ballot.tiles - 1u)));
    var passed = 0u;
#unroll step 4
    passed += u32(own[step].x > bar) + u32(own[step].z > bar);
#endunroll
    var slot = claim(passed);
#unroll step 4
#unroll i 2
    if (own[step][2u * i] > bar) {
        candidate_keys[slot % CAPACITY] = own[step][2u * i];
        candidate_columns[slot % CAPACITY] = own[step][2u * i + 1u];
        slot++;
    }
#endunroll
#endunroll
    let count = finish_claims();
    return select(0u, count, (params.k <= count) & (count <= CAPACITY));
}
#else
fn dealt_octet(ballot: Ballot, tile: u32, step: u32) -> u32 {
    let chunk = (step * THREADS + thread) / CHUNK_OCTETS * ballot.tiles + tile;
    return chunk * CHUNK_OCTETS + thread % CHUNK_OCTETS;
}

// The bins must be clear. The quota is passed by chance in about one tile of 10,000.
fn nominate(row: Row, ballot: Ballot, tile: u32, keys: TileKeys) {
    var best = vec4(KEY_PADDING);
#unroll step OCTETS
    best = max(best, max(keys[step][0], keys[step][1]));
#endunroll
    let quota = ballot.share + u32(3.75 * sqrt(f32(ballot.share))) + 3u;
    let bar = select_among_maxima(best, quota, quota + quota / 4u + 4u).threshold.key;
    var bits = 0u;
#unroll step OCTETS
    bits |= flag_octet(keys[step], Threshold(bar, 0u), 8u * step).x;
#endunroll
    let room = 1u << ballot.room_bits;
    for (var slot = claim(countOneBits(bits)); (bits != 0u) & (slot < room); slot++) {
        let bit = firstTrailingBit(bits);
        let column = 8u * dealt_octet(ballot, tile, bit / 8u) + bit % 8u;
        scratch[nominee_at(row, tile * room + slot)] = load_key(row, column);
        scratch[nominee_at(row, tile * room + slot) + 1u] = column;
        bits &= bits - 1u;
    }
    let count = finish_claims();
    for (var slot = count + thread; slot < room; slot += THREADS) {
        scratch[nominee_at(row, tile * room + slot)] = KEY_PADDING;
    }
    if (thread == 0u) {
        scratch[row.scratch + tile] = select(bar, KEY_MAX, count > room);
    }
}
#endif
