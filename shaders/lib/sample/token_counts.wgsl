// Counts, in workgroup memory, how often each token of a tile is in a request's penalty window, and
// flags those that its bias, its minimum length or its rules name.
//
// Every tile reads the whole of the lists, and drops the ids outside it. Of a long history, it reads
// only its own counts and the tokens since. The window is clamped to the ring's capacity, and a
// draft to the rows of its sequence. The list of tokens wraps around, and is then not used.

#import workgroup/reduce_scan
#import load/tile
#import sample/count_table
#import sample/min_length
#import sample/request

// A token's word is these flags, and how often it came after the prompt.
const IN_PROMPT = 0x10000000u;
const STOPS_TOO_SOON = 0x20000000u;
const IS_RULED = 0x40000000u;
const HAS_BIAS = 0x80000000u;

// A tile's first token, and how many of its tokens the row has.
struct Tokens {
    first: u32,
    size: u32,
    // Whether each is listed when it is first noted. A long history has too many.
    lists: bool,
}

const_assert TILE == ENTRY_PLACES;

var<workgroup> token_counts: array<atomic<u32>, TILE>;
// A bit for each token whose word is not 0.
var<workgroup> chunk_bits: array<atomic<u32>, TILE_CHUNKS>;
// How many bits the earlier chunks have set.
var<workgroup> chunk_ranks: array<u32, TILE_CHUNKS>;
// Most tiles have no more tokens noted than this, and need no ranks.
const FEW_NOTED = 64u;
var<workgroup> listed_places: array<u32, FEW_NOTED>;

struct Noted {
    // Of this thread's octet, and of its chunk.
    own_bits: u32,
    bits: u32,
    total: u32,
    is_listed: bool,
}

// Numbers the tokens that have been noted, so that they can be dealt out evenly.
fn rank_noted() -> Noted {
    var own_bits = 0u;
#unroll i 8
    own_bits |= min(atomicLoad(&token_counts[8u * thread + i]), 1u) << i;
#endunroll
    let bits = quad_add(own_bits << (thread % CHUNK_OCTETS * 8u));
    let ranks = workgroup_scan(countOneBits(own_bits));
    if (thread % CHUNK_OCTETS == 0u) {
        atomicStore(&chunk_bits[thread / CHUNK_OCTETS], bits);
        chunk_ranks[thread / CHUNK_OCTETS] = ranks.before;
    }
    workgroupBarrier();
    return Noted(own_bits, bits, ranks.total, false);
}

// The place in the tile of the set bit that has `rank` before it.
fn place_of_rank(rank: u32) -> u32 {
    var chunk = 0u;
    for (var step = TILE_CHUNKS / 2u; step > 0u; step /= 2u) {
        chunk += select(0u, step, chunk_ranks[chunk + step] <= rank);
    }
    let bits = atomicLoad(&chunk_bits[chunk]);
    let wanted = rank - chunk_ranks[chunk];
    var bit = 0u;
#unroll i 5
    const step = 16u >> i;
    bit += select(0u, step, countOneBits(bits << (32u - bit - step)) <= wanted);
#endunroll
    return 32u * chunk + bit;
}

// A flag of 0 counts the token so many times.
fn note_token(tile: Tokens, token: u32, flag: u32, times: u32) {
    let place = token - tile.first;
    if (place < tile.size) {
        if (flag == 0u) {
            atomicAdd(&token_counts[place], times);
        } else {
            atomicOr(&token_counts[place], flag);
        }
        let bit = 1u << (place % 32u);
        if (tile.lists && (atomicOr(&chunk_bits[place / 32u], bit) & bit) == 0u) {
            listed_places[claim(1u) % FEW_NOTED] = place;
        }
    }
}

// `index` counts from the start of the whole history.
fn note_history(slot: Slot, tile: Tokens, token: u32, index: u32) {
    note_token(tile, token, select(0u, IN_PROMPT, index < slot.header.prompt_length), 1u);
}

// Some of the ring's tokens. Few are in the tile, so they are sifted sixteen at a time first.
// Returns how many of the words that this thread read are for earlier tiles.
fn note_ring(slot: Slot, tile: Tokens, oldest: u32, count: u32) -> u32 {
    let capacity = params.ring_capacity;
    var earlier = 0u;
    let oldest_place = oldest % capacity;
    // The first and last quads of the window, and the last of the ring, may be used only in part.
    let ring_quads = divide_up(capacity, 4u);
    let quads = min(count / 4u + 3u, ring_quads);
    for (var first = thread; first < quads; first += 4u * THREADS) {
        var inside = 0u;
#unroll step 4
        let unwrapped = oldest_place / 4u + min(first + step * THREADS, quads - 1u);
        let quad = min(unwrapped, unwrapped - ring_quads);
        let loaded = slots[first_ring_quad(slot) + quad];
        let tokens = select(vec4(NONE), loaded, first + step * THREADS < quads);
#unroll i 4
        inside |= select(0u, 1u << (4u * step + i), tokens[i] - tile.first < tile.size);
        earlier += u32(tokens[i] < tile.first);
#endunroll
#endunroll
        for (; inside != 0u; inside &= inside - 1u) {
            let bit = firstTrailingBit(inside);
            let unwrapped = oldest_place / 4u + first + bit / 4u * THREADS;
            let quad = min(unwrapped, unwrapped - ring_quads);
            let place = 4u * quad + bit % 4u;
            let age = min(place - oldest_place, place - oldest_place + capacity);
            if ((place < capacity) & (age < count)) {
                let token = slots[first_ring_quad(slot) + quad][bit % 4u];
                note_history(slot, tile, token, oldest + age);
            }
        }
    }
    return earlier;
}

// A tile has no more entries than the history has of its tokens, so counting those of earlier tiles
// finds it room.
fn recount(slot: Slot, tile: Tokens) {
    let oldest = min(slot.header.first_penalised, counted_length(slot));
    let earlier = note_ring(slot, tile, oldest, counted_length(slot) - oldest);
    let start = workgroup_add(earlier) / 4u + tile.first / TILE;
    let total = rank_noted().total;
    for (var quad = thread; 4u * quad < total; quad += THREADS) {
        var entries = vec4(0u);
        for (var i = 0u; i < 4u; i++) {
            let place = place_of_rank(min(4u * quad + i, total - 1u));
            let times = atomicLoad(&token_counts[place]) % IN_PROMPT;
            entries = vec4(entries.yzw, place + times * ENTRY_PLACES);
        }
        slots[entry_quad(slot, start + quad)] = entries;
    }
    if (thread == 0u) {
        slots[table_quad(slot) + tile.first / TILE] = vec4(start, total, 0u, 0u);
    }
    workgroupBarrier();
}

fn note_table(slot: Slot, tile: Tokens) {
    let own = slots[table_quad(slot) + tile.first / TILE];
    for (var quad = thread; 4u * quad < min(own.y, TILE); quad += THREADS) {
        let entries = slots[entry_quad(slot, own.x + quad)];
#unroll i 4
        let times = entries[i] / ENTRY_PLACES;
        if (4u * quad + i < own.y) {
            let token = tile.first + entries[i] % ENTRY_PLACES;
            note_token(tile, token, select(0u, IN_PROMPT, times == 0u), times);
        }
#endunroll
    }
}

// The window is the end of the ring's tokens, and then the draft's earlier ones.
fn count_tokens(request: Request, tile: Tokens) -> Noted {
#unroll step 8
    atomicStore(&token_counts[step * THREADS + thread], 0u);
#endunroll
    atomicStore(&chunk_bits[thread % TILE_CHUNKS], 0u);
    atomicStore(&has_other_token, 0u);
    workgroupBarrier();

    let slot = request.slot;
    let length = history_length(slot);
    let window = min(slot.header.window, params.ring_capacity);
    let from_draft = min(slot.drafted, window);
    let from_ring = min(window - from_draft, slot.header.length);
    let recent = min(from_ring, slot.header.length - counted_length(slot));
    if (as_uniform(has_stale_counts(slot))) {
        recount(slot, tile);
    } else if (counted_length(slot) != 0u) {
        note_table(slot, tile);
    }
    if (recent > THREADS) {
        _ = note_ring(slot, tile, slot.header.length - recent, recent);
    } else if (thread < recent) {
        let index = slot.header.length - recent + thread;
        let place = index % params.ring_capacity;
        note_history(slot, tile, slots[first_ring_quad(slot) + place / 4u][place % 4u], index);
    }
#if READS_DRAFTS
    if (thread < from_draft) {
        note_history(slot, tile, drafted_token(request.batch_row, thread), length - thread - 1u);
    }
#endif
    if (length < slot.header.min_length && has_stop_token(slot, tile.first, tile.size)) {
        seek_other_token(request.row, slot);
        for (var entry = thread; entry < slot.header.stop_count; entry += THREADS) {
            note_token(tile, stop_token(slot, entry), STOPS_TOO_SOON, 0u);
        }
    }
    for (var entry = thread; entry < bias_count(slot); entry += THREADS) {
        note_token(tile, bias_token(slot, entry), HAS_BIAS, 0u);
    }
#if RULES
    if (has_rules(slot.header) & (8u * thread < tile.size)) {
        let chunk = (tile.first - token_base() + 8u * thread) / 32u;
        let word = scratch_word(request.row.scratch + params.adjusted_bits_offset + chunk);
        for (var bits = (word >> (8u * thread % 32u)) & 0xFFu; bits != 0u; bits &= bits - 1u) {
            note_token(tile, tile.first + 8u * thread + firstTrailingBit(bits), IS_RULED, 0u);
        }
    }
#endif
    let listed = finish_claims();
    if (as_uniform(!tile.lists | (listed > FEW_NOTED))) {
        return rank_noted();
    }
    let bits = atomicLoad(&chunk_bits[thread / CHUNK_OCTETS]);
    return Noted((bits >> (thread % CHUNK_OCTETS * 8u)) & 0xFFu, bits, listed, true);
}

// That of each token in turn.
fn noted_place(noted: Noted, number: u32) -> u32 {
    if (noted.is_listed) {
        return listed_places[number];
    }
    return place_of_rank(number);
}
